"""Samples any number of points until their `Plan` is met. One estimate is a study of one point."""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._estimate import exact_intervals
from .._execution import Execution
from .._warn import warn
from . import tallies
from .experiment import Experiment, Pass, Tally
from .plan import Plan

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._checkpoint import Checkpoint

# Not 0.025: this rounds as `Estimate.confidence_interval` does, so that the intervals are equal.
TAIL = (1 - 0.95) / 2


@dataclass(slots=True)
class Point:
    """The running totals of one experiment at one margin."""

    trials: int = 0
    tally: Tally = ()
    # Whether `rel_error` was met at the last look. None if no precision was asked for.
    precise: bool | None = None
    # Whether a run to a precision needs no more trials here, whatever budget is left.
    finished: bool = False
    # The fewest trials that could bring it to that precision, judging by the last look.
    needed: float = 0

    def add(self, trials: range, tally: Tally) -> None:
        self.trials += len(trials)
        self.tally = tuple(map(operator.add, self.tally, tally)) if self.tally else tally

    @property
    def hits(self) -> int | None:
        """The contested trials, or None for the conditional method, which counts none."""
        return self.tally[0] if len(self.tally) == 1 else None

    def estimate(self) -> tuple[float, float]:
        """The value and its standard error."""
        hits = self.hits
        return _core.summarise(*self.tally) if hits is None else _core.proportion(hits, self.trials)

    def estimate_or_nan(self) -> tuple[float, float]:
        """As `estimate`, but NaN if the probability is too small, so that a sweep need not fail."""
        try:
            return self.estimate()
        except ValueError:
            return math.nan, math.nan


def summarise(points: Sequence[Point]) -> dict[str, NDArray[np.float64]]:
    """Each point's estimate, standard error and 95% interval."""
    value, stderr = np.array([point.estimate_or_nan() for point in points]).T
    trials = [point.trials for point in points]
    if points[0].hits is None:
        rows = zip(value, stderr, trials, strict=True)
        low, high = np.array([_core.weighted_interval(*row, TAIL) for row in rows]).T
    else:
        low, high = exact_intervals([point.tally[0] for point in points], trials, TAIL)
    return {"estimate": value, "low": low, "high": high, "stderr": stderr}


class Study:
    """Runs every experiment at every margin, reusing and extending a checkpoint if it has one."""

    def __init__(
        self,
        experiments: Sequence[Experiment],
        deltas: Sequence[int],
        plan: Plan,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self._plan, self._checkpoint = plan, checkpoint
        self._points = {e: {delta: Point() for delta in deltas} for e in experiments}

    def run(self, execution: Execution) -> list[Point]:
        """The finished points, experiment by experiment and margin by margin."""
        everything = [point for points in self._points.values() for point in points.values()]
        if self._plan.rel_error is None:
            # With the cheapest first, the pace so far cannot overstate how long the rest will take.
            work = sorted(self._next_work(), key=lambda part: part[0].cost)
            execution.progress.total = sum(len(trials) for _, trials in work)
            execution.run(work, self._receive)
        else:
            self._run_to_precision(execution, everything, self._plan.rel_error)
        _warn_if_unsure(everything)
        return everything

    def _run_to_precision(
        self, execution: Execution, everything: Sequence[Point], rel_error: float
    ) -> None:
        """Takes the unfinished points from look to look, until each is precise or out of budget."""
        while True:
            before = [(point, point.trials) for point in everything if not point.finished]
            execution.run(list(self._next_work()), self._receive)
            advanced = [point for point, trials in before if point.trials > trials]
            if not advanced:
                _warn_if_short(everything, rel_error, is_vote=any(e.vote for e in self._points))
                return
            _judge(advanced, rel_error)
            execution.expected = sum(
                int(min(point.needed, self._plan.most(experiment)))
                for experiment, points in self._points.items()
                for point in points.values()
                if not point.finished
            )

    def _next_work(self) -> Iterator[tuple[Pass, range]]:
        """The work that brings each unfinished point to its next look.

        Tallies that the checkpoint holds are added on the way, and only the gaps are yielded.
        """
        for experiment, points in self._points.items():
            needed_by = defaultdict(list)
            for delta, point in points.items():
                if not point.finished:
                    trials = range(point.trials, self._plan.next_look(experiment, point.trials))
                    for gap in self._take_stored(experiment, delta, trials):
                        needed_by[gap].append(delta)
            for gap, deltas in needed_by.items():
                # The direct method counts all margins in one pass over the draws. The conditional
                # method needs a pass for each.
                direct = experiment.method == "direct"
                for group in [tuple(deltas)] if direct else zip(deltas):
                    yield Pass(experiment, group), gap

    def _take_stored(self, experiment: Experiment, delta: int, trials: range) -> list[range]:
        """Add the stored tallies that fit within `trials`, and return the gaps between them."""
        if self._checkpoint is None:
            return [trials] if trials else []
        parts, gaps = self._checkpoint.take(tallies.key(experiment, delta, trials), trials)
        for stored, text in parts:
            self._points[experiment][delta].add(stored, tallies.decode(text))
        return gaps

    def _receive(self, results: list[tuple[Pass, range, list[Tally]]]) -> None:
        segments = [
            (job.experiment, delta, trials, tally)
            for job, trials, found in results
            for delta, tally in zip(job.deltas, found, strict=True)
        ]
        if self._checkpoint is not None:
            self._checkpoint.store(
                (tallies.key(experiment, delta, trials), trials, tallies.encode(tally))
                for experiment, delta, trials, tally in segments
            )
        for experiment, delta, trials, tally in segments:
            self._points[experiment][delta].add(trials, tally)


def _judge(points: Sequence[Point], rel_error: float) -> None:
    """Marks the points whose 95% interval lies within `rel_error` of their estimate."""
    found = summarise(points)
    value = found["estimate"]
    reach = np.maximum(found["high"] - value, value - found["low"])
    precise = reach <= rel_error * value
    # More trials cannot help a probability that is too small to estimate.
    finished = precise | np.isnan(value)
    # An interval narrows with the square root of the trials, and the truth is at most its top.
    with np.errstate(all="ignore"):
        growth = np.nan_to_num((reach / (rel_error * found["high"])) ** 2)
    rows = zip(points, precise.tolist(), finished.tolist(), growth.tolist(), strict=True)
    for point, is_precise, is_finished, factor in rows:
        point.precise, point.finished = is_precise, is_finished
        point.needed = point.trials * factor


def _warn_if_short(points: Sequence[Point], rel_error: float, *, is_vote: bool) -> None:
    short = [point for point in points if not point.finished]
    if short:
        remedy = "" if short[0].hits is None or is_vote else ', or use method="conditional"'
        warn(
            f"the precision rel_error={rel_error:g} was not reached{_where(short, points)} within "
            f"the budget of {max(point.trials for point in short):,} trials: raise max_trials"
            f"{remedy}"
        )


def _warn_if_unsure(points: Sequence[Point]) -> None:
    """Warns of an infinite error, by which the core says that a few trials carry the estimate."""
    unsure = [p for p in points if p.hits is None and math.isinf(p.estimate_or_nan()[1])]
    if unsure:
        warn(
            f"the conditional estimate{_where(unsure, points)} rests on too few of its trials, and "
            "may be far too low, so its interval is 0 to 1: use more trials or fewer rounds"
        )


def _where(some: Sequence[Point], points: Sequence[Point]) -> str:
    return f" at {len(some)} of {len(points)} points" if len(points) > 1 else ""
