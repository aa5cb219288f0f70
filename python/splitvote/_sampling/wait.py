"""How long it takes until a round is uncontested."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from .. import _core
from .._answer import Printable
from .._arguments import Rng, Time, Whole, any_ms, probability, seed_from, whole, wrong_type
from .._arrays import Argument, Floats, Many, any_array, each
from .._estimate import Estimate
from .._execution import Execution
from .._pace import Pace
from .._timers.exact import contested_probability
from .._timers.race import Race, Timers
from .._timers.round import Round, margin
from .._value import Value
from .._warn import warn
from .rounds import DEFAULT_MAX_ROUNDS, DEFAULT_TRIALS
from .schedules import Adversary, BackOff, native_schedule, schedule_from

Question: TypeAlias = Literal["sf", "cdf", "ppf", "mean"]
MOST_CHECKED = 100
MORE_ROUNDS = f"To follow them further, raise max_rounds, up to {_core.ROUNDS[1]:,}."


@dataclass(frozen=True, repr=False, eq=False)
class Wait(Printable, Value):
    """The distribution of the wait in ms, as `time_until_uncontested` returns it.

    A single value gives an `Estimate`, with its interval, and an array gives floats. With the
    default trials, `sf` is within a few percent down to 1e-9. Below 1e-12 it gives 0.

    Attributes:
        schedule: The rounds, or the `BackOff`.
        delta: The margin, in ms.
        trials: How many were sampled.
        seed: Pass it as `rng` to get the same result again.

    Examples:
        >>> import splitvote as sv
        >>> wait = sv.time_until_uncontested(sv.Round.equal(3, 100), 25, 10_000, rng=1)
        >>> f"{wait.mean():.0f} ms"
        '59 ms'
    """

    schedule: tuple[Timers, ...] | BackOff
    delta: int
    trials: int
    seed: int
    # As the core's `sample_wait` gives it.
    _curve: Any

    @overload
    def sf(self, ms: Time) -> Estimate: ...
    @overload
    def sf(self, ms: Many) -> Floats: ...
    def sf(self, ms: Time | Many) -> Estimate | Floats:
        """The probability of waiting longer than `ms`.

        Args:
            ms: A time in ms or such as ``"10s"``, or an array of them.

        Returns:
            An `Estimate`. An array gives floats.

        Raises:
            ValueError: If the time is negative, or beyond where trials were given up or a law is
                cut.

        Examples:
            >>> import splitvote as sv
            >>> wait = sv.time_until_uncontested(sv.BackOff(sv.Settings(), 5), 75, 10_000, rng=1)
            >>> f"{wait.sf('10s'):.0e}"
            '1e-06'
        """
        return self._ask("sf", Argument("ms", ms, partial(any_ms, "ms"), float))

    @overload
    def cdf(self, ms: Time) -> Estimate: ...
    @overload
    def cdf(self, ms: Many) -> Floats: ...
    def cdf(self, ms: Time | Many) -> Estimate | Floats:
        """The probability of waiting at most `ms`, which is 1 − `sf`.

        Args:
            ms: A time in ms or such as ``"10s"``, or an array of them.

        Returns:
            An `Estimate`. An array gives floats.

        Raises:
            ValueError: If the time is negative, or beyond where trials were given up or a law is
                cut.

        Examples:
            >>> import splitvote as sv
            >>> wait = sv.time_until_uncontested(sv.Round.equal(3, 100), 25, 10_000, rng=1)
            >>> wait.cdf([50, 200]).round(1)
            array([0.6, 1. ])
        """
        return self._ask("cdf", Argument("ms", ms, partial(any_ms, "ms"), float))

    @overload
    def ppf(self, q: float) -> Estimate: ...
    @overload
    def ppf(self, q: Many) -> Floats: ...
    def ppf(self, q: float | Many) -> Estimate | Floats:
        """The shortest time, in ms, that the wait stays within with probability `q`.

        Args:
            q: A probability above 0 and up to 1 − 1e-12, or an array of them.

        Returns:
            An `Estimate`. An array gives floats.

        Raises:
            ValueError: If `q` is out of range, or the answer is beyond where trials were given up
                or a law is cut.

        Examples:
            >>> import splitvote as sv
            >>> wait = sv.time_until_uncontested(sv.BackOff(sv.Settings(), 5), 75, 10_000, rng=1)
            >>> f"{wait.ppf(0.99) / 1000:.0f} s"
            '4 s'
        """
        return self._ask("ppf", Argument("q", q, lambda q: float(probability("q", q)), float))

    def mean(self) -> Estimate:
        """The expected wait, in ms.

        Returns:
            An `Estimate`.

        Raises:
            ValueError: If trials outlasted `max_rounds`, so that the mean is unknown.

        Examples:
            >>> import splitvote as sv
            >>> wait = sv.time_until_uncontested(sv.Round.equal(1, 99), delta=25, rng=1)
            >>> round(wait.mean())
            50
        """
        return self._estimate("mean", 0)

    def _ask(self, question: Question, argument: Argument) -> Estimate | Floats:
        if any_array(argument):
            return np.asarray(each(lambda at: self._native.answer(question, at)[0], argument))
        return self._estimate(question, argument.convert(argument.value))

    def _estimate(self, question: Question, at: float) -> Estimate:
        found = self._native.answer(question, at)
        return WaitEstimate(*found, self.trials, seed=self.seed, _source=(self, question, at))

    @cached_property
    def _native(self) -> _core.Wait:
        return _core.Wait(self._curve)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class WaitEstimate(Estimate):
    """It keeps the wait and the question, for an interval at any confidence."""

    _source: tuple[Wait, Question, float] = field(compare=False)

    def _interval(self, tail: float) -> tuple[float, float]:
        wait, question, at = self._source
        return wait._native.interval(question, at, tail)


def time_until_uncontested(
    schedule: Round | Race | Sequence[Round | Race] | BackOff,
    delta: Time,
    trials: Whole = DEFAULT_TRIALS,
    *,
    rng: Rng = None,
    max_rounds: Whole = DEFAULT_MAX_ROUNDS,
    threads: Whole | None = None,
    progress: bool | None = None,
) -> Wait:
    """The distribution of the time of the first firing of the first uncontested round.

    Under a `BackOff` it counts from the moment that the schedulers start, and includes each
    `duration`. A `Round` or a `Race` starts anew at its own first firing whenever it is contested,
    so give it offsets for a fixed wait between rounds.

    Args:
        schedule: A `BackOff`, a `Round` or a `Race` to repeat, or a sequence of those, whose last
            repeats. There may be up to 1,000 candidates.
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``.
        trials: How many to sample, up to 10**8. At least 8,192 are run.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        max_rounds: Where a trial is given up, up to 10,000.
        threads: By default, every core. No result depends on it.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The distribution, with its ``mean``, ``sf``, ``cdf`` and ``ppf``.

    Raises:
        ValueError: If a number is out of range, a timer could fire before its round starts, or
            every round is sure to be contested.

    Warns:
        RuntimeWarning: If trials were still contested at `max_rounds`, and if the run's pace shows
            that it will take over five minutes.

    Examples:
        >>> import splitvote as sv
        >>> wait = sv.time_until_uncontested(sv.BackOff(sv.Settings(), 5), 75, 10_000, rng=1)
        >>> f"{wait.mean() / 1000:.1f} s"
        '1.7 s'
    """
    given, delta = schedule_from(schedule), margin(delta)
    if isinstance(given, Adversary):
        allowed = "a BackOff, a Round or a Race, since an Adversary's rounds share no clock"
        raise wrong_type("schedule", allowed, given)
    trials, seed = whole("trials", trials, _core.WAITS), seed_from(rng)
    rounds = whole("max_rounds", max_rounds, (1, _core.ROUNDS[1]))
    played = (*given, *given[-1:] * rounds)[:rounds] if isinstance(given, tuple) else given
    listed = (given,) if isinstance(given, Round | Race) else given
    if isinstance(listed, tuple) and listed and all(_never_ends(each, delta) for each in listed):
        raise ValueError(
            f"the wait never ends: no timer in the schedule can lead by a delta of {delta:,} ms"
        )
    pace = Pace(
        "Ask for fewer trials, or a lower max_rounds.", batch=-(-trials // _core.WAIT_GROUPS)
    )
    with Execution(threads, None, progress, "trials", pace) as execution:
        execution.progress.total = trials
        native = native_schedule(played, rounds)
        curve = _core.sample_wait(native, delta, trials, seed, execution.how)
    wait = Wait(listed, delta, curve["trials"], seed, curve)
    if curve["unfinished"]:
        warn(f"{wait._native.given_up()}. The mean is unknown too. {MORE_ROUNDS}")
    return wait


def _never_ends(timers: Timers, delta: int) -> bool:
    # The exact value of a large round is costly, and so is left to the sampling.
    return 0 < timers.n <= MOST_CHECKED and contested_probability(timers, delta) == 1
