"""The answer of `calibrate`, and how it is put into words."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from .._config.keys import server_title
from .._failover.assumptions import read_from
from .._failover.cluster import Cluster
from .._failover.wording import describe, span
from .._report import Report
from .._text import counted, duration, listed
from .._value import Value

# Each cost that logs can tell, in the core's order, with the logger that states it.
LOGGERS = {"compute": "cluster.service", "disk": "gateway", "apply": "cluster.service"}


@dataclass(frozen=True)
class Cost(Value):
    """What the logs say of one cost, in milliseconds. `Calibration.costs` holds these.

    Attributes:
        median: The value that the calibrated cluster has. Where the logs only cap a cost, that is
            the cluster's own, unless it lies above the cap.
        low: The true median is at least this.
        high: And at most this, which may be inf. The range is meant to hold 19 times in 20.
        source: "measured" if DEBUG lines state it, "inferred" from gaps between lines, or "unknown"
            if the logs do not tell whether it is small or large.
        samples: How many times in the logs it rests on.

    Examples:
        >>> import splitvote as sv
        >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, latency=1), rng=1)
        >>> compute = fit.costs["compute"]
        >>> round(compute.low), round(compute.high), compute.source
        (928, 1113, 'inferred')
    """

    median: float
    low: float
    high: float
    source: Literal["measured", "inferred", "unknown"]
    samples: int


class Comparison(NamedTuple):
    """The logged elections after one kind of failure, beside simulated ones.

    `observed` and `predicted` are their lengths in ms, with inf for one that did not end.
    """

    cause: str
    observed: tuple[float, ...]
    observed_terms: tuple[float, ...]
    predicted: tuple[float, ...]
    predicted_terms: tuple[float, ...]
    horizon: float
    is_explained: bool


@dataclass(frozen=True, repr=False)
class Calibration(Value):
    """The answer of `calibrate`. Print it for the costs, and for how well they explain the logs.

    `plot.failover` draws its observed and predicted elections.

    Attributes:
        cluster: The cluster that was given, with the costs from the logs.
        seed: Passing it as `rng` repeats this result.

    Examples:
        >>> import splitvote as sv
        >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, latency=1), rng=1)
        >>> round(sv.simulate_failover(fit.cluster, 1000, rng=1).quantile(0.5, "serving"))
        1100
    """

    cluster: Cluster
    seed: int
    _costs: tuple[Cost, ...]
    _comparisons: tuple[Comparison, ...]
    _product: str
    _notes: tuple[str, ...]

    @property
    def costs(self) -> dict[str, Cost]:
        """What the logs say of "compute", "disk" and "apply", as a dict with a `Cost` for each.

        Examples:
            >>> import splitvote as sv
            >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, latency=1), rng=1)
            >>> {name: cost.source for name, cost in fit.costs.items()}
            {'compute': 'inferred', 'disk': 'inferred', 'apply': 'inferred'}
        """
        return dict(zip(LOGGERS, self._costs, strict=True))

    @property
    def explained(self) -> bool | None:
        """Whether the model, with costs in their ranges, gives elections like those in the logs.

        Their lengths and their terms are compared. It is None if the logs have no crash or silent
        failure to compare.

        Examples:
            >>> import splitvote as sv
            >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, latency=1), rng=1)
            >>> fit.explained
            True
        """
        return all(seen.is_explained for seen in self._comparisons) if self._comparisons else None

    def __repr__(self) -> str:
        return self._text(with_files=True)

    def _text(self, *, with_files: bool) -> str:
        """The report. If another follows that lists the settings' files, `with_files` is false."""
        return "\n\n".join(report.text() for report in self._reports(with_files))

    def _repr_html_(self) -> str:
        return "".join(report.html() for report in self._reports())

    def _reports(self, with_files: bool = True) -> list[Report]:
        server = server_title(self.cluster.settings.server)
        heading = f"Costs from the logs, for {describe(self.cluster)}, {server}. Seed {self.seed}."
        rows = [["", "used", "range", "source", "samples"]]
        rows += ([name, *_cells(cost)] for name, cost in self.costs.items())
        notes = [self._how_to_know_more(), *self._notes]
        notes += read_from(self.cluster) if with_files else []
        costs = Report(heading, rows, list(filter(None, notes)))
        if not self._comparisons:
            return [
                costs,
                Report("The logs have no crash or silent failure to check the model by."),
            ]
        rows = [["", "elections", "shortest", "median", "longest", "terms, median"]]
        for seen in self._comparisons:
            rows.append(_row(f"{seen.cause}, in the logs", seen.observed, seen.observed_terms, 0))
            # The extremes of many simulated elections would lie far beyond those of a few real
            # ones. So show the quantiles at which the shortest and longest of that few are
            # expected.
            tail = 1 / (len(seen.observed) + 1)
            rows.append(
                _row(f"{seen.cause}, predicted", seen.predicted, seen.predicted_terms, tail)
            )
        heading = (
            "From a lost leader to serving again. The predicted shortest and longest are those "
            "to expect among as few elections as the logs have."
        )
        return [costs, Report(heading, rows, [self._verdict()])]

    def _how_to_know_more(self) -> str:
        unknown = [name for name, cost in self.costs.items() if cost.source == "unknown"]
        if not unknown:
            return ""
        loggers = sorted({f"logger.org.{self._product}.{LOGGERS[name]}" for name in unknown})
        return (
            f"The logs do not tell {listed(unknown, 'or')}, so the cluster keeps what it was "
            "given. The logs of a winner and a follower after a crash would, or "
            f"{listed(loggers)} at DEBUG."
        )

    def _verdict(self) -> str:
        if odd := [seen for seen in self._comparisons if not seen.is_explained]:
            after = {"crash": "a crash", "silent": "a silent failure"}
            return (
                f"The model does not explain the elections after "
                f"{listed([after[seen.cause] for seen in odd], 'or')}. Check the settings, the "
                "latency and the number of nodes that it was given: they must be those of the time "
                "of the logs. A cost may be unknown, or more "
                "may have gone wrong than one lost leader: see the findings."
            )
        count = sum(len(seen.observed) for seen in self._comparisons)
        caveat = f" But {counted(count, 'election')} can show little." if count < 3 else ""
        return f"With costs in these ranges, the model gives such elections.{caveat}"


def _cells(cost: Cost) -> list[str]:
    ends = span(cost.low, cost.high)
    if not cost.low:
        ends = "" if math.isinf(cost.high) else f"up to {duration(cost.high)}"
    return [duration(cost.median), ends, cost.source, f"{cost.samples:,}"]


def _row(label: str, times: tuple[float, ...], terms: tuple[float, ...], tail: float) -> list[str]:
    """A row of the comparison. Its shortest and longest are the quantiles `tail` from each end."""
    levels = np.quantile(times, [tail, 0.5, 1 - tail], method="inverted_cdf")
    typical = f"{np.quantile(terms, 0.5, method='inverted_cdf'):,.0f}" if terms else "?"
    return [label, f"{len(times):,}", *map(duration, levels), typical]
