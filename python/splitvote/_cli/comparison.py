"""The clusters that flags with several values stand for, and their results side by side."""

from __future__ import annotations

import itertools
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .. import plot
from .._axes import check_size
from .._failover.assumptions import assumed, not_covered, only_modelled, read_from
from .._failover.distributions import LogNormal
from .._failover.failovers import Failovers
from .._failover.outcomes import LEVELS
from .._failover.scenario import Scenario
from .._failover.sweep import tallies
from .._failover.sweep.dataset import COUNTS, ENDS, QUANTILES_OF, Summary, dataset, summarise
from .._failover.sweep.grid import MOST_POINTS, Axis
from .._failover.wording import quantile_cells
from .._report import Report
from .._text import duration
from .._warn import warn
from . import scenario
from .values import flag

if TYPE_CHECKING:
    from matplotlib.axes import Axes

QUANTILES = tuple(LEVELS.values())
# `Axis.of` does not know these flags, so each is labelled like a flag with the same kind of values.
ALIKE = {"within": "latency"}
# A plot can vary one flag along its x axis, and two more between its curves.
MOST_PLOTTED = 3


class Comparison:
    """The points to simulate, one for each combination of the flags' values, and their results.

    An axis is a flag with several values. If there is none, there is a single point.
    """

    def __init__(self, options: Namespace) -> None:
        self._options = options
        self._given = {name: values for name, values in options.several.items() if len(values) > 1}
        check_size({flag(name): len(values) for name, values in self._given.items()}, MOST_POINTS)
        self.axes = [
            Axis(name, Axis.of(ALIKE.get(name, name), values).labels, tuple(values))
            for name, values in self._given.items()
        ]
        if options.plot and len(self.axes) > MOST_PLOTTED:
            raise ValueError(f"--plot can show at most {MOST_PLOTTED} flags with several values")
        self._labels = list(itertools.product(*(axis.labels for axis in self.axes)))
        self._scenarios: list[Scenario] = []
        self._summaries: list[Summary] = []
        self._documents: list[dict[str, Any]] = []
        self._verdicts: list[bool] = []
        self.shortfalls: list[str] = []

    def points(self) -> Iterator[Namespace]:
        """A copy of the options for each point, with one value for each flag."""
        for values in itertools.product(*self._given.values()):
            yield Namespace(**vars(self._options) | dict(zip(self._given, values, strict=True)))

    def add(self, failovers: Failovers) -> None:
        """Records the next point's result, in the order of `points`. Only summaries are kept, so
        that many points do not hold all their trials in memory."""
        cells = zip(self._given, self._cells(self._labels[len(self._summaries)]), strict=True)
        where = ", ".join(f"{name} {cell}" for name, cell in cells)
        required = self._options.require
        missed = [(wish, why) for wish in required if (why := wish.shortfall(failovers))]
        self.shortfalls += (f"{wish.text}{where and f' at {where}'}: {why}" for wish, why in missed)
        self._verdicts.append(not missed)
        for doubt in filter(None, (wish.doubt(failovers) for wish in required)):
            warn(doubt)
        trials = tallies.kept(vars(failovers) | {"has_quorum": failovers._has_quorum})
        self._scenarios.append(failovers._scenario)
        self._summaries.append(summarise(failovers._scenario, trials, QUANTILES))
        if self._options.json:
            verdicts = {"requirements": [wish.verdict(failovers) for wish in required]}
            self._documents.append(scenario.given(failovers) | scenario.found(failovers) | verdicts)

    def document(self) -> dict[str, Any]:
        """The answer for ``--json``."""
        if not self.axes:
            return self._documents[0]
        points = (
            {"at": dict(zip(self._given, labels, strict=True)), **document}
            for labels, document in zip(self._labels, self._documents, strict=True)
        )
        return {"seed": self._options.seed, "points": list(points)}

    def rows(self) -> Iterator[dict[str, Any]]:
        """The rows for ``--csv``."""
        for labels, summary, is_met in zip(
            self._labels, self._summaries, self._verdicts, strict=True
        ):
            row: dict[str, Any] = dict(zip(self._given, labels, strict=True))
            for of, (place, level), end in itertools.product(QUANTILES_OF, enumerate(LEVELS), ENDS):
                row[f"{of}_{level}{end}"] = float(summary[of + end][place])
            row |= {name: summary[name] for name in COUNTS} | {"seed": self._options.seed}
            yield row | ({"met": is_met} if self._options.require else {})

    def text(self) -> str:
        head = [*self._given, *LEVELS, "95% interval of p99", "terms", "loop", "trials"]
        rows = [[*head, "required" if self._options.require else ""]]
        for labels, summary, is_met in zip(
            self._labels, self._summaries, self._verdicts, strict=True
        ):
            low, high = (summary[f"serving{end}"][-1] for end in ("_low", "_high"))
            times = quantile_cells(summary["serving"], low, high)
            if summary["no_quorum"]:
                times[-1] = f"no quorum in {summary['no_quorum'] / summary['trials']:.0%}"
            counts = [f"{summary['terms']:,.1f}", f"{summary['looping'] / summary['trials']:.0%}"]
            verdict = ("met" if is_met else "missed") if self._options.require else ""
            rows.append([*self._cells(labels), *times, *counts, f"{summary['trials']:,}", verdict])
        first = self._scenarios[0]
        notes = [f"The first row is {first.describe()}.", *read_from(first.cluster), assumed(first)]
        if beyond := list(
            dict.fromkeys(x for each in self._scenarios for x in only_modelled(each))
        ):
            notes.append(not_covered(beyond))
        return Report(f"Until a leader serves again. Seed {first.seed}.", rows, notes).text()

    def plot(self) -> Axes:
        return plot.failover_curve(
            dataset(self._scenarios[0], self.axes, QUANTILES, self._summaries)
        )

    def _cells(self, labels: tuple[Any, ...]) -> list[str]:
        pairs = zip(self.axes, labels, strict=True)
        return [_cell(axis, label) for axis, label in pairs]


def _cell(axis: Axis, label: Any) -> str:
    value = axis.values[axis.labels.index(label)]
    if isinstance(value, LogNormal):
        return f"{duration(value.median)}, p99 {duration(value.p99)}"
    return duration(label) if axis.is_time else str(label)
