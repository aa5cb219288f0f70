"""How many rounds it takes until one is uncontested."""

from __future__ import annotations

import bisect
import itertools
import math
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import overload

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._answer import Printable
from .._arguments import UINT64, Rng, Time, Whole, choice, probability, seed_from, whole
from .._arrays import Argument, Floats, Many, any_array, each, over_columns
from .._estimate import Estimate, Mean
from .._execution import DaskClient, Execution
from .._pace import Pace
from .._timers.generators import GENERATORS, GeneratorName
from .._timers.race import Race, Timers
from .._timers.round import Round, margin
from .._value import Value
from .._warn import warn
from .experiment import Experiment, Pass
from .schedules import Adversary, BackOff, fingerprint, schedule_from
from .survival import Survival, count

DEFAULT_TRIALS = 100_000
# Ten times the attempts that the default back-off takes to reach its cap.
DEFAULT_MAX_ROUNDS = 1000


@dataclass(frozen=True, repr=False)
class RoundCount(Printable, Value):
    """The distribution of the first uncontested round, as `rounds_until_uncontested` returns it.

    The first round is k = 1. An exact answer is a float, and a sampled one is an `Estimate`.
    `plot.rounds` draws it.

    Where too few trials get that far, a method for rare events takes over. With the default trials,
    a sampled `sf` is then within about 10% however small it is, or else is refused. That part is
    worked out when you first ask for it. It is usually quick, but can take up to a minute for
    hundreds of rounds or nodes, or for an adversary that acts on rare histories.

    Attributes:
        schedule: The rounds, the `BackOff` or the `Adversary`.
        delta: The margin, in ms.
        trials: How many were sampled; None if the answers are exact.
        seed: Pass it as `rng` to get the same result again; None if the answers are exact.
        generator: Pass it with `seed`. It is None if the answers are exact, and in a pickle from
            before version 0.2.

    Examples:
        >>> import splitvote as sv
        >>> found = sv.rounds_until_uncontested(sv.Round.equal(3, 100), delta=25)
        >>> found.pmf([1, 2, 3]).round(3)
        array([0.43 , 0.245, 0.14 ])
    """

    schedule: tuple[Timers, ...] | BackOff | Adversary
    delta: int
    trials: int | None
    seed: int | None
    # Entry k counts the trials whose first k rounds were all contested. It ends at the first 0, or
    # at `max_rounds`.
    _contested: tuple[int, ...]
    generator: GeneratorName | None = field(default=None, compare=False)
    # As in `Survival`.
    _most_rounds: int = field(default=_core.ROUNDS[1], compare=False)
    _least_bounds: dict[int, int] = field(default_factory=dict, compare=False)
    _fingerprint: int | None = field(default=None, compare=False)
    # The arguments `threads` and `progress`, for working out the tail.
    _how: tuple[int | None, bool | None] = field(default=(None, None), compare=False)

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
            ValueError: If `k` is negative, or beyond what was sampled.

        Examples:
            >>> import splitvote as sv
            >>> round(sv.rounds_until_uncontested(sv.Round.equal(3, 100), delta=25).pmf(2), 4)
            0.2451
        """
        if self.trials is None:
            return each(self._native.pmf, _rounds(k))
        return self._each(self._sampled_pmf, k)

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
            ValueError: If `k` is negative, or beyond what was sampled.

        Examples:
            >>> import splitvote as sv
            >>> found = sv.rounds_until_uncontested(sv.BackOff(sv.Settings(), 5), delta=75, rng=1)
            >>> [f"{chance:.1e}" for chance in found.sf([2, 10, 20])]
            ['8.5e-01', '1.1e-04', '1.7e-13']
        """
        if self.trials is None:
            return each(self._native.sf, _rounds(k))
        return self._each(self._curve.at, k)

    @overload
    def cdf(self, k: Whole) -> float | Estimate: ...
    @overload
    def cdf(self, k: Many) -> Floats: ...
    def cdf(self, k: Whole | Many) -> float | Estimate | Floats:
        """The probability of needing at most `k` rounds, which is 1 − `sf`.

        Args:
            k: A number of rounds, or an array of them.

        Returns:
            A float if it is exact, and an `Estimate` if it was sampled. An array gives floats.

        Raises:
            ValueError: If `k` is negative, or beyond what was sampled.

        Examples:
            >>> import splitvote as sv
            >>> round(sv.rounds_until_uncontested(sv.Round.equal(3, 100), delta=25).cdf(2), 4)
            0.6755
        """
        if self.trials is None:
            return each(self._native.cdf, _rounds(k))
        return self._each(partial(self._between, 0), k)

    @overload
    def ppf(self, q: float) -> float: ...
    @overload
    def ppf(self, q: Many) -> Floats: ...
    def ppf(self, q: float | Many) -> float | Floats:
        """The fewest rounds that are enough with probability `q`: the inverse of `cdf`.

        Args:
            q: A probability, or an array of them.

        Returns:
            A whole number, or inf if no number of rounds is enough. An array gives floats. A
            sampled answer is that of the estimated `cdf`, so may be off where that is near `q`.

        Raises:
            ValueError: If `q` is not from 0 to 1, or the answer lies beyond what was sampled.

        Examples:
            >>> import splitvote as sv
            >>> found = sv.rounds_until_uncontested(sv.BackOff(sv.Settings(), 5), delta=75, rng=1)
            >>> found.ppf(0.99), found.ppf(1 - 1e-9)
            (8, 17)
        """
        levels = Argument("q", q, lambda level: float(probability("q", level)), float)
        return each(self._exact_ppf if self.trials is None else self._sampled_ppf, levels)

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
                f"the mean is over {total / self.trials:.4g}, but {self._curve.unfinished()}"
            )
        # This sums K² over the trials, for the variance. A trial of K rounds is counted at each k
        # below K, and 1 + 3 + … + (2K − 1) is K².
        squares = sum((2 * k + 1) * left for k, left in enumerate(self._contested))
        spread, pairs = squares * self.trials - total**2, self.trials**2 * (self.trials - 1)
        stderr = math.sqrt(spread / pairs) if pairs else math.inf
        return Mean(
            total / self.trials, stderr, self.trials, seed=self.seed, generator=self.generator
        )

    def _known(self, k: int) -> int:
        """The largest number of rounds, up to `k`, for which there is an answer."""
        return k if self.trials is None else self._curve.known(k)

    def _each(self, answer: Callable[[int], Estimate], k: Whole | Many) -> Estimate | Floats:
        def for_column(ks: NDArray[np.uint64]) -> Floats:
            # Asking for the furthest first estimates the tail only once.
            self._known(int(ks.max(initial=0)))
            return np.fromiter(map(answer, ks.tolist()), np.float64)

        rounds = _rounds(k)
        return over_columns(for_column, rounds) if any_array(rounds) else each(answer, rounds)

    def _sampled_pmf(self, k: int) -> Estimate:
        return self._between(max(k - 1, 0), k)

    def _between(self, after: int, upto: int) -> Estimate:
        """The chance of needing more than `after` rounds, but at most `upto`."""
        later, earlier = self._curve.at(upto), self._curve.at(after)
        if earlier.hits is not None and later.hits is not None:
            return self._curve.share(earlier.hits - later.hits)
        # The two are correlated, so their errors are added, which can only overstate the result's.
        value, stderr = max(earlier.value - later.value, 0), earlier.stderr + later.stderr
        return self._curve.estimate(value, stderr, later.trials)

    def _exact_ppf(self, q: float) -> float:
        if q == 1:
            return self._native.most() or math.inf
        # A range's length must fit a signed word.
        k = bisect.bisect_left(range(sys.maxsize), q, key=self._native.cdf)
        return k if k < sys.maxsize else math.inf

    def _sampled_ppf(self, q: float) -> float:
        if q == 1 and isinstance(self.schedule, BackOff):
            # Nodes that can contest one round can contest them all.
            return 1 if self._curve.at(1).value == 0 else math.inf
        if q == 1 and self._curve.at(self._known(len(self._contested))).value > 0:
            raise ValueError(
                "q must be below 1: sampling cannot show that an adversary's contests ever end"
            )
        for k in itertools.count():
            if self._known(k) < k:
                raise ValueError(f"q={q} needs over {k - 1:,} rounds: {self._curve.why_unknown()}")
            if self._between(0, k).value >= q if q < 1 else self._curve.at(k).value == 0:
                break
        if q < 0.5 and k > 1:  # an earlier round may be enough, in too few trials to have shown
            _core.check_reach(q, self._contested[0])
        return k

    @cached_property
    def _curve(self) -> Survival:
        assert self.seed is not None
        assert not isinstance(self.schedule, tuple)
        source = self.schedule, self.seed, self.generator
        adversary = self._most_rounds, dict(self._least_bounds), self._fingerprint
        return Survival(*source, self.delta, self._contested, *adversary, *self._how)

    @cached_property
    def _native(self) -> _core.RoundsUntilUncontested:
        assert isinstance(self.schedule, tuple)
        return _core.RoundsUntilUncontested([r._native for r in self.schedule], self.delta)


def _rounds(k: object) -> Argument:
    return Argument("k", k, partial(whole, "k", limit=UINT64))


def rounds_until_uncontested(
    schedule: Round | Race | Sequence[Round | Race] | BackOff | Adversary,
    delta: Time,
    trials: Whole = DEFAULT_TRIALS,
    *,
    rng: Rng = None,
    max_rounds: Whole | None = None,
    generator: GeneratorName = "fast",
    threads: Whole | None = None,
    executor: Executor | DaskClient | None = None,
    progress: bool | None = None,
) -> RoundCount:
    """The distribution of the number of rounds up to and including the first uncontested one.

    It is exact for a `Round`, a `Race` or a sequence of them, whose rounds are independent. A
    `BackOff` or an `Adversary` is sampled, and only then do the arguments from `trials` on matter.

    Args:
        schedule: A `Round` or a `Race` to repeat, a sequence of them, a `BackOff` or an
            `Adversary`. The last round of a sequence repeats for as long as it takes.
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``.
        trials: How many to sample.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        max_rounds: Where a trial is given up. By default 1,000, or fewer for an adversary with over
            50 candidates.
        generator: "fast" is the default. "pcg" has the same law, and is the plain, slow code to
            check it against. "java" is the server's own.
        threads: By default every core, or one for each task of an executor. No result depends on
            it.
        executor: A ``concurrent.futures`` executor or a Dask ``Client`` to run on.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The distribution, with its ``pmf``, ``sf``, ``cdf``, ``ppf`` and ``mean``.

    Raises:
        ValueError: If a number is out of range, or the sequence is empty.

    Warns:
        RuntimeWarning: If a trial was still contested at `max_rounds`, and if the run's
            pace shows that it will take over five minutes.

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
    execution = Execution(
        threads, executor, progress, "trials", Pace("Ask for fewer trials.", batch=Pass.alignment)
    )
    if isinstance(given, Round | Race | tuple):
        exact = RoundCount(given if isinstance(given, tuple) else (given,), delta, None, None, ())
        _ = exact._native  # so that too large a round raises here, and not later in `pmf` or `sf`
        return exact

    with execution:
        experiment = Experiment(given, max_rounds, "direct", generator, seed)
        contested, least_bounds = count(experiment, delta, trials, execution)
    found = RoundCount(
        given, delta, trials, seed, contested, generator, _how=(execution.threads, progress)
    )
    if isinstance(given, Adversary):
        known_by = fingerprint(given, len(contested) - 1)
        found = replace(
            found, _most_rounds=max_rounds, _least_bounds=least_bounds, _fingerprint=known_by
        )
    if contested[-1]:
        warn(f"{found._curve.unfinished()}, so the mean and later rounds are unknown")
    return found
