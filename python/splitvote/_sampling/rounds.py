"""How many rounds it takes until one is uncontested."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import overload

import numpy as np

from .. import _core
from .._arguments import UINT64, Rng, Time, Whole, choice, margin, seed_from, whole
from .._arrays import Argument, Floats, Many, each
from .._estimate import Estimate, Mean
from .._execution import DaskClient, Execution, How
from .._report import Report
from .._text import interval
from .._timers.generators import GENERATORS, GeneratorName
from .._timers.round import Round
from .._value import Value
from .._warn import warn
from .experiment import Experiment, Pass
from .schedules import Adversary, BackOff, schedule_from

DEFAULT_TRIALS = 100_000
# Ten times the attempts that the default back-off takes to reach its cap.
DEFAULT_MAX_ROUNDS = 1000
# The values of k for which a printed result shows the chance of needing more than k rounds.
SUMMARISED = (1, 2, 3, 5, 10)


@dataclass(frozen=True, repr=False)
class RoundCount(Value):
    """The distribution of the first uncontested round, as `rounds_until_uncontested` returns it.

    The first round is k = 1. An exact answer is a float, and a sampled one is an `Estimate`.
    `plot.rounds` draws it.

    Attributes:
        schedule: The rounds, the `BackOff` or the `Adversary`.
        delta: The margin, in ms.
        trials: How many were sampled; None if the answers are exact.
        seed: Pass it as `rng` to get the same result again; None if the answers are exact.

    Examples:
        >>> import splitvote as sv
        >>> found = sv.rounds_until_uncontested(sv.Round.equal(3, 100), delta=25)
        >>> found.pmf([1, 2, 3]).round(3)
        array([0.43 , 0.245, 0.14 ])
    """

    schedule: tuple[Round, ...] | BackOff | Adversary
    delta: int
    trials: int | None
    seed: int | None
    # Entry k counts the trials whose first k rounds were all contested. It ends at the first 0, or
    # at `max_rounds`.
    _contested: tuple[int, ...]

    @overload
    def pmf(self, k: Whole) -> float | Estimate: ...
    @overload
    def pmf(self, k: Many) -> Floats: ...
    def pmf(self, k: Whole | Many) -> float | Estimate | Floats:
        """The probability that round `k` is the first uncontested one.

        Args:
            k: The round, counted from 1, or an array of them.

        Returns:
            A float if it is exact, and an `Estimate` if it was sampled. An array gives floats.

        Raises:
            ValueError: If `k` is negative, or beyond a `max_rounds` that a trial reached.

        Examples:
            >>> import splitvote as sv
            >>> round(sv.rounds_until_uncontested(sv.Round.equal(3, 100), delta=25).pmf(2), 4)
            0.2451
        """
        if self.trials is None:
            return each(self._native.pmf, _rounds(k))
        return each(lambda k: self._share(self._left(max(k - 1, 0)) - self._left(k)), _rounds(k))

    @overload
    def sf(self, k: Whole) -> float | Estimate: ...
    @overload
    def sf(self, k: Many) -> Floats: ...
    def sf(self, k: Whole | Many) -> float | Estimate | Floats:
        """The probability of needing more than `k` rounds: that the first `k` are all contested.

        Args:
            k: A number of rounds, or an array of them.

        Returns:
            A float if it is exact, and an `Estimate` if it was sampled. An array gives floats.

        Raises:
            ValueError: If `k` is negative, or beyond a `max_rounds` that a trial reached.

        Examples:
            >>> import splitvote as sv
            >>> sv.rounds_until_uncontested(sv.BackOff(sv.Settings(), 3), delta=25, rng=1).sf(2)
            Estimate(value=0.17146, stderr=0.0012, trials=100000, hits=17146, seed=1)
        """
        if self.trials is None:
            return each(self._native.sf, _rounds(k))
        return each(lambda k: self._share(self._left(k)), _rounds(k))

    def mean(self) -> float | Estimate:
        """The expected number of rounds, the uncontested one included.

        Returns:
            A float if it is exact, and an `Estimate` if it was sampled. It is inf if the contests
            may never end.

        Raises:
            ValueError: If a sampled trial outlasted `max_rounds`, so that the mean is unknown.

        Examples:
            >>> import splitvote as sv
            >>> round(sv.rounds_until_uncontested(sv.Round.equal(3, 100), delta=25).mean(), 4)
            2.3237
        """
        if self.trials is None:
            return self._native.mean()
        total = sum(self._contested)
        if self._contested[-1]:
            raise ValueError(
                f"the mean is over {total / self.trials:.4g}, but {self._unfinished()}"
            )
        # This sums K² over the trials, for the variance. A trial of K rounds is counted at each k
        # below K, and 1 + 3 + … + (2K − 1) is K².
        squares = sum((2 * k + 1) * left for k, left in enumerate(self._contested))
        spread, pairs = squares * self.trials - total**2, self.trials**2 * (self.trials - 1)
        stderr = math.sqrt(spread / pairs) if pairs else math.inf
        return Mean(total / self.trials, stderr, self.trials, seed=self.seed)

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()

    def _report(self) -> Report:
        found = {f"more than {k}": self.sf(k) for k in SUMMARISED if k <= self._known}
        notes = []
        if math.isinf(self._known):
            found = {"mean": self.mean()} | found
        else:
            notes.append(f"The mean is unknown: {self._unfinished()}.")
        rows = [["rounds", "", "" if self.trials is None else "95% interval"]]
        for label, value in found.items():
            span = interval(*value.confidence_interval()) if isinstance(value, Estimate) else ""
            rows.append([label, f"{value:.4g}", span])
        if isinstance(self.schedule, tuple) and len(self.schedule) > 1:
            notes.append(f"After round {len(self.schedule):,}, the last round repeats.")
        basis = "Exact" if self.trials is None else f"{self.trials:,} trials, seed {self.seed}"
        return Report(f"Until a timer leads by {self.delta:,} ms. {basis}.", rows, notes)

    @property
    def _known(self) -> float:
        """The largest k that can be answered: `max_rounds` if a trial outlasted that, else inf."""
        return len(self._contested) - 1 if self._contested and self._contested[-1] else math.inf

    def _left(self, k: int) -> int:
        """How many trials were still contested after `k` rounds."""
        if k > self._known:
            raise ValueError(f"k must be at most {self._known}, got {k}: {self._unfinished()}")
        return self._contested[min(k, len(self._contested) - 1)]

    def _share(self, hits: int) -> Estimate:
        trials = self._contested[0]
        return Estimate(*_core.proportion(hits, trials), trials, hits, self.seed)

    def _unfinished(self) -> str:
        return (
            f"{self._contested[-1]:,} of {self.trials:,} trials were still contested at "
            f"max_rounds={self._known}"
        )

    @cached_property
    def _native(self) -> _core.RoundsUntilUncontested:
        assert isinstance(self.schedule, tuple)
        return _core.RoundsUntilUncontested([r._native for r in self.schedule], self.delta)


def _rounds(k: object) -> Argument:
    return Argument("k", k, partial(whole, "k", limit=UINT64))


@dataclass(frozen=True)
class _Count:
    """A `Job` that counts, after each round, the trials that are still contested."""

    experiment: Experiment
    delta: int
    alignment = Pass.alignment

    @property
    def cost(self) -> int:
        return self.experiment.cost

    def run(self, trials: range, how: How) -> list[int]:
        span = trials.start, trials.stop
        return _core.count_by_round(*self.experiment.sampler, self.delta, span, how)


def rounds_until_uncontested(
    schedule: Round | Sequence[Round] | BackOff | Adversary,
    delta: Time,
    trials: Whole = DEFAULT_TRIALS,
    *,
    rng: Rng = None,
    max_rounds: Whole | None = None,
    generator: GeneratorName = "pcg",
    threads: Whole | None = None,
    executor: Executor | DaskClient | None = None,
    progress: bool | None = None,
) -> RoundCount:
    """The distribution of the number of rounds up to and including the first uncontested one.

    It is exact for a `Round` or a sequence of them, whose rounds are independent. A `BackOff` or an
    `Adversary` is sampled, and only then do the arguments from `trials` on matter.

    Args:
        schedule: A `Round` to repeat, a sequence of them, a `BackOff` or an `Adversary`. The last
            round of a sequence repeats for as long as it takes.
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``.
        trials: How many to sample.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        max_rounds: Where a trial is given up. By default 1,000, or fewer for an adversary with over
            50 candidates.
        generator: "fast" is the one for new work. "pcg" has the same law and is slower, and is the
            default so that seeds keep their counts. "java" is the server's own.
        threads: By default every core, or one for each task of an executor. No result depends on
            it.
        executor: A ``concurrent.futures`` executor or a Dask ``Client`` to run on.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The distribution, with its ``pmf``, ``sf`` and ``mean``.

    Raises:
        ValueError: If a number is out of range, or the sequence is empty.

    Warns:
        RuntimeWarning: If a trial was still contested at `max_rounds`.

    Examples:
        >>> import splitvote as sv
        >>> found = sv.rounds_until_uncontested(sv.Round.equal(3, 100), delta=25)
        >>> round(found.sf(2), 4), round(found.mean(), 4)
        (0.3245, 2.3237)
    """
    given, delta = schedule_from(schedule), margin(delta)
    trials, seed = whole("trials", trials, _core.TRIALS), seed_from(rng)
    generator = choice("generator", generator, GENERATORS)
    # An adversary is shown every earlier draw, so its candidates × rounds are limited too.
    room = _core.HISTORY[1] // max(given.n, 1) if isinstance(given, Adversary) else _core.ROUNDS[1]
    most = max(min(room, _core.ROUNDS[1]), 1)
    max_rounds = min(DEFAULT_MAX_ROUNDS, most) if max_rounds is None else max_rounds
    max_rounds = whole("max_rounds", max_rounds, (1, most))
    execution = Execution(threads, executor, progress, "trials")
    if isinstance(given, Round | tuple):
        exact = RoundCount(given if isinstance(given, tuple) else (given,), delta, None, None, ())
        _ = exact._native  # so that too large a round raises here, and not later in `pmf` or `sf`
        return exact

    counts = np.zeros(max_rounds, np.int64)

    def receive(results: list[tuple[_Count, range, list[int]]]) -> None:
        counts[:] += np.sum([found for _, _, found in results], axis=0)

    with execution:
        execution.progress.total = trials
        job = _Count(Experiment(given, max_rounds, "direct", generator, seed), delta)
        execution.run([(job, range(trials))], receive)
    # The counts never rise, so this keeps them up to and including the first 0.
    contested = (trials, *counts[: np.count_nonzero(counts) + 1].tolist())
    found = RoundCount(given, delta, trials, seed, contested)
    if contested[-1]:
        message = f"{found._unfinished()}, so the mean and later rounds are unknown"
        warn(message)
    return found
