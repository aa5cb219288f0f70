"""The kinds of schedule. In `BackOff` and `Adversary`, a round depends on the earlier draws."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import (
    UINT64,
    Integer,
    Whole,
    instance,
    is_several,
    real,
    several,
    whole,
    whole_array,
    wrong_type,
)
from .._timers.race import Race, Timers, timers
from .._timers.round import Round
from .._timers.settings import Settings
from .._value import Value, read_only

Choose: TypeAlias = Callable[[NDArray[np.uint64]], tuple[ArrayLike, ArrayLike]]


@dataclass(frozen=True, init=False, repr=False)
class BackOff(Value):
    """A schedule of rounds that follows the server's own back-off, on nodes that start together.

    Round k is every node's attempt k, offset by that node's previous firing plus `duration`. Pass
    it to `estimate_all_contested`, `rounds_until_uncontested` or `time_until_uncontested`.

    Args:
        settings: The election settings of all the nodes.
        n: The number of nodes, up to 100,000.
        growth: For an exponential back-off, such as 2. Attempt k then has the bound
            `initial_timeout` × growth**k, to the nearest ms and up to `max_timeout`. By default
            each attempt adds `back_off_time`, as on the server.

    Raises:
        ValueError: If `n` is out of range, or `growth` is below 1.

    Examples:
        >>> import splitvote as sv
        >>> backing_off = sv.BackOff(sv.Settings(), n=3)
        >>> f"{sv.estimate_all_contested(backing_off, delta=25, rounds=2, rng=1):.3f}"
        '0.170'
    """

    settings: Settings
    n: int
    growth: float | None

    def __init__(self, settings: Settings, n: Whole, growth: float | None = None) -> None:
        settings = instance("settings", settings, Settings)
        self._set(settings=settings, n=whole("n", n, _core.CANDIDATES))
        self._set(growth=None if growth is None else real("growth", growth))
        native_schedule(self, 0)  # checks the growth

    def __repr__(self) -> str:
        growth = "" if self.growth is None else f", growth={self.growth}"
        return f"BackOff(settings={self.settings!r}, n={self.n}{growth})"

    def max_delay(self, attempt: Whole) -> int:
        """The bound on an attempt's random delay, which is `Settings.max_delay` without `growth`.

        Args:
            attempt: Counted from 0.

        Returns:
            The bound, in ms.

        Raises:
            ValueError: If `attempt` is negative.

        Examples:
            >>> import splitvote as sv
            >>> [sv.BackOff(sv.Settings(), 3, growth=2).max_delay(k) for k in (0, 3, 9)]
            [100, 800, 10000]
        """
        bound = native_schedule(self, 0).bound(whole("attempt", attempt, UINT64))
        assert bound is not None
        return bound


@dataclass(frozen=True, init=False)
class Adversary(Value):
    """A schedule in which your function sets each round, knowing the draws of the earlier ones.

    The conditional method samples typical contested histories. If the answer turns on a history
    that is rare even among those, it misses that, and its estimate and error are both too low.

    Args:
        n: The number of candidates.
        choose: It is called as ``choose(history)``, once for each batch of trials and round. It
            gets the read-only uint64 draws of the k rounds so far, of shape (batch, k, n). It
            returns ``(offsets, bounds)`` in ms: integers that broadcast to (batch, n). Each row of
            its answer must depend on that row of the history alone. Its exceptions reach the
            caller.

    Raises:
        ValueError: If `n` is not from 0 to 100,000.
        TypeError: If `choose` is no function.

    Examples:
        >>> import splitvote as sv
        >>> doubling = sv.Adversary(3, lambda history: (0, 100 * 2 ** history.shape[1]))
        >>> f"{sv.estimate_all_contested(doubling, 25, rounds=3, trials=10**5, rng=1):.3f}"
        '0.032'
    """

    n: int
    choose: Choose

    def __init__(self, n: Whole, choose: Choose) -> None:
        if not callable(choose):
            raise wrong_type("choose", "a function", choose)
        self._set(n=whole("n", n, _core.CANDIDATES), choose=choose)


Schedule: TypeAlias = Timers | tuple[Timers, ...] | BackOff | Adversary


def schedule_from(given: object) -> Schedule:
    if isinstance(given, Round | Race | BackOff | Adversary):
        return given
    if not is_several(given):
        raise wrong_type(
            "schedule", "a Round or a Race, a sequence of them, a BackOff or an Adversary", given
        )
    listed = several(
        "schedule", given, lambda r: timers("each round of schedule", r), _core.ROUNDS[1]
    )
    if not listed:
        raise ValueError("schedule must hold at least one round, got none")
    return listed


def native_schedule(
    schedule: Schedule, rounds: int, least_bounds: dict[int, int] | None = None
) -> _core.Schedule:
    """The schedule for the core. An adversary notes each round's least bound in `least_bounds`."""
    match schedule:
        case Round() | Race():
            return _core.Schedule.repeat(schedule._native, rounds)
        case BackOff(settings, n, growth):
            return _core.Schedule.back_off(settings._native, n, growth, rounds)
        case Adversary(n):
            return _core.Schedule.adversary(partial(Game, schedule, least_bounds), n, rounds)
        case listed:
            return _core.Schedule.sequence([each._native for each in listed])


def fingerprint(adversary: Adversary, rounds: int) -> int:
    """A checksum of what it chooses in that many rounds, for a few histories that never change."""
    trials, checksum = 8, 0
    game, bits = Game(adversary, None, trials), np.random.PCG64(0)
    for _ in range(rounds):
        for chosen in game.choose():
            checksum = zlib.crc32(chosen.tobytes(), checksum)
        game.reveal(bits.random_raw(trials * adversary.n))
    return checksum


class Game:
    """Lets the core play an `Adversary` over one batch of trials, and keeps their history.

    For each round the core calls `choose`, and then `reveal` if another round follows. The core's
    arrays are flat, with n entries for each trial.
    """

    def __init__(
        self, adversary: Adversary, least_bounds: dict[int, int] | None, trials: int
    ) -> None:
        self._adversary, self._least_bounds = adversary, least_bounds
        # It has room for more rounds than were played, and doubles when that is used up.
        self._history = np.empty((trials, 4, adversary.n), np.uint64)
        self._played = 0

    def choose(self) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
        answer: object = self._adversary.choose(read_only(self._history[:, : self._played]))
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise wrong_type("the adversary's answer", "a pair (offsets, bounds)", answer)
        offsets = self._spread("offsets", answer[0], np.int64)
        bounds = self._spread("bounds", answer[1], np.uint64)
        if self._least_bounds is not None:
            so_far = self._least_bounds.get(self._played, _core.BOUND[1])
            self._least_bounds[self._played] = int(bounds.min(initial=so_far))
        return offsets, bounds

    def reveal(self, draws: NDArray[np.uint64]) -> None:
        if self._played == self._history.shape[1]:
            self._history = np.concatenate([self._history, np.empty_like(self._history)], axis=1)
        self._history[:, self._played] = draws.reshape(len(self._history), self._adversary.n)
        self._played += 1

    def inherit(self, parents: NDArray[np.uintp]) -> None:
        """Gives trial i the history of trial ``parents[i]``.

        The conditional method calls this when it replaces unlikely trials with likely ones.
        """
        # A new array, since the adversary may have kept a view of the old one.
        self._history = self._history[parents]

    def _spread(self, name: str, values: object, dtype: type[Integer]) -> NDArray[Integer]:
        """Checks the adversary's offsets or bounds, and broadcasts them to every trial's timers."""
        array = whole_array(f"the adversary's {name}", values, dtype)
        spread = np.empty((len(self._history), self._adversary.n), dtype)
        try:
            spread[...] = np.broadcast_to(array, spread.shape)
        except ValueError:
            raise ValueError(
                f"the adversary's {name} must broadcast to (batch, n) = {spread.shape}, "
                f"got shape {array.shape} in round {self._played}"
            ) from None
        return spread.ravel()
