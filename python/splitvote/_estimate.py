"""`Estimate`, in which sampled probabilities, means and quantiles are returned with their error."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import _core
from ._arguments import Whole, share, whole
from ._number import Number
from ._timers.generators import GeneratorName
from ._value import Value

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._arrays import Floats


class Interval(NamedTuple):
    """A confidence interval, as `Estimate.confidence_interval` returns it. It unpacks as a pair.

    Attributes:
        low: The lower end, in the units of the estimate.
        high: The upper end, which may be inf.

    Examples:
        >>> import splitvote as sv
        >>> low, high = sv.Estimate.from_counts(50, 100).confidence_interval()
        >>> round(low, 3), round(high, 3)
        (0.398, 0.602)
    """

    low: float
    high: float


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(Value, Number):
    """A Monte Carlo estimate of a probability, a mean or a quantile.

    It formats, compares, converts and calculates as its `value` does, and the results are plain
    numbers. But two estimates are equal only if their counts and seeds are too, and even 0 is true.
    It is no float, so call ``float`` on it for JSON, or before you gather several into an array.

    Attributes:
        value: The estimate. That of a time is in ms.
        stderr: Its standard error. For counts it is 0 if no trial or every trial saw the event, so
            use `confidence_interval`. Otherwise it is inf if the trials are too few to show it.
        trials: How many trials it rests on.
        hits: How many of them saw the event; None unless they were simply counted.
        seed: Pass it as `rng` to get the same result again.
        precision_reached: Whether `rel_error` was met; None if none was asked for.
        generator: Pass it with `seed` to get the same result again. It is None for a quantile of
            failovers, for your own counts, and in a pickle from before version 0.2.

    Examples:
        >>> import splitvote as sv
        >>> estimate = sv.Estimate.from_counts(3, 200)
        >>> f"{estimate:.1%}", estimate < 0.05, 1 - estimate
        ('1.5%', True, 0.985)
    """

    value: float
    stderr: float
    trials: int
    hits: int | None = None
    seed: int | None = None
    precision_reached: bool | None = None
    generator: GeneratorName | None = field(default=None, compare=False)

    @classmethod
    def from_counts(cls, hits: Whole, trials: Whole) -> Estimate:
        """Estimate a probability from counts of your own.

        Args:
            hits: In how many trials the event was seen.
            trials: The number of independent trials, up to 10**15.

        Returns:
            The estimate, whose intervals are exact.

        Raises:
            ValueError: If there are no trials, or more hits than trials.

        Examples:
            >>> import splitvote as sv
            >>> sv.Estimate.from_counts(3, 200)
            Estimate(value=0.015, stderr=0.0086, trials=200, hits=3)
        """
        trials = whole("trials", trials, _core.TRIALS)
        hits = whole("hits", hits, (0, trials))
        return Estimate(*_core.proportion(hits, trials), trials, hits)

    def confidence_interval(self, confidence_level: float = 0.95) -> Interval:
        """A two-sided interval for the true value.

        It is exact (Clopper–Pearson) for counts, Student's for the conditional method and for a
        mean, and distribution-free for a quantile. It covers the error of sampling, not that of the
        model.

        Args:
            confidence_level: The chance that such an interval holds the truth.

        Returns:
            Its ``low`` and ``high`` ends, in the units of `value`. A quantile has the upper end inf
            if the trials are too few to bound it: a p99 at 95% needs 368.

        Raises:
            ValueError: If the level is not above 0 and below 1.

        Examples:
            >>> import splitvote as sv
            >>> round(sv.Estimate.from_counts(0, 100).confidence_interval().high, 4)
            0.0362
        """
        return Interval(*self._interval((1 - share("confidence_level", confidence_level)) / 2))

    def _interval(self, tail: float) -> tuple[float, float]:
        """The limits that each leave the probability `tail` outside. Subclasses override this."""
        # Without a count of hits, the estimate comes from the conditional method.
        if self.hits is None:
            return _core.weighted_interval(self.value, self.stderr, int(self.trials), tail)
        return _core.exact_interval(self.hits, self.trials, tail)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Estimate):
            return self.value == other
        compared = (each.name for each in fields(self) if each.compare)
        same = (getattr(self, name) == getattr(other, name) for name in compared)
        return type(self) is type(other) and all(same)

    def __hash__(self) -> int:
        # An estimate equals its plain value, so it must hash as that does.
        return hash(self.value)

    def __repr__(self) -> str:
        parts = [f"value={self.value:.6g}", f"stderr={self.stderr:.2g}"]
        # With no hits, a value and an error of 0 would read as a certain zero.
        if self.hits == 0 and 1 <= self.trials <= _core.TRIALS[1]:
            parts.append(f"high={_core.exact_interval(0, int(self.trials), 0.025)[1]:.2g}")
        for name in ("trials", "hits", "seed", "precision_reached", "generator"):
            if getattr(self, name) is not None:
                parts.append(f"{name}={getattr(self, name)!r}")
        return f"Estimate({', '.join(parts)})"


class Mean(Estimate):
    """An estimate of the mean number of rounds. Its interval is Student's, and never below 1."""

    def _interval(self, tail: float) -> tuple[float, float]:
        reach = _core.student_reach(self.stderr, max(self.trials - 1, 1), tail)
        # Trials that all agree have no spread, but may have missed an outcome with a probability of
        # up to about -ln(tail) / trials. So the interval reaches at least that far.
        reach = max(reach, -math.log(tail) / self.trials)
        return max(self.value - reach, 1), self.value + reach


def exact_intervals(hits: ArrayLike, trials: ArrayLike, tail: float) -> tuple[Floats, Floats]:
    """Clopper–Pearson limits that each leave `tail` outside."""
    counts = np.broadcast(np.asarray(hits), np.asarray(trials))
    low, high = np.array([_core.exact_interval(seen, of, tail) for seen, of in counts]).T
    return low, high
