"""`Round`: the timers of one election round, and the times at which they fire."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arguments import (
    INT64,
    UINT64,
    Rng,
    Time,
    Whole,
    choice,
    is_several,
    seed_from,
    several,
    whole,
    whole_array,
    whole_ms,
    wrong_type,
)
from .._laws.distributions import is_law
from .._value import Value
from .generators import GENERATORS, GeneratorName


@dataclass(frozen=True, init=False)
class Round(Value):
    """The timers of one round. Candidate i fires 1 to ``bounds[i]`` ms after ``offsets[i]``.

    Args:
        bounds: Each candidate's longest delay, in whole ms or as a time such as ``"10s"``.
        offsets: When each candidate's timer is set, likewise. They may be negative, and are 0 by
            default.

    Raises:
        ValueError: If a bound is not from 1 to 2**63, a time is not a whole number of ms, or the
            lengths differ.

    Examples:
        >>> import splitvote as sv
        >>> sv.Round(bounds=[100, "1s"], offsets=[0, -5])
        Round(bounds=(100, 1000), offsets=(0, -5))
    """

    bounds: tuple[int, ...]
    offsets: tuple[int, ...]

    def __init__(self, bounds: Iterable[Time], offsets: Iterable[Time] | None = None) -> None:
        if not is_several(bounds):
            raise wrong_type("bounds", "a sequence (for n equal ones, use Round.equal)", bounds)
        most = _core.CANDIDATES[1]
        bounds = several("bounds", bounds, lambda b: whole_ms("bounds", b, _core.BOUND), most)
        self._set(bounds=bounds, offsets=(0,) * len(bounds))
        if offsets is not None:
            self._set(offsets=offsets_from(offsets))
            _ = self._native  # checks that the lengths agree

    @classmethod
    def equal(cls, n: Whole, bound: Time) -> Round:
        """A round whose candidates start together and have the same bound.

        Args:
            n: The number of candidates, up to 100,000.
            bound: Their longest delay, in whole ms or as a time such as ``"10s"``.

        Returns:
            The round.

        Raises:
            ValueError: If `n` is out of range, or `bound` is not from 1 to 2**63.

        Examples:
            >>> import splitvote as sv
            >>> sv.Round.equal(3, "1s")
            Round(bounds=(1000, 1000, 1000), offsets=(0, 0, 0))
        """
        return cls([whole_ms("bound", bound, _core.BOUND)] * whole("n", n, _core.CANDIDATES))

    @property
    def n(self) -> int:
        """The number of candidates.

        Examples:
            >>> import splitvote as sv
            >>> sv.Round([100, 200]).n
            2
        """
        return len(self.bounds)

    def fire_times(self, draws: ArrayLike) -> NDArray[np.int64]:
        """Lean's `fireTime`: when each candidate fires, given its random draw.

        Args:
            draws: Unsigned 64-bit integers, of shape (n,) for one trial or (size, n) for several.

        Returns:
            The times in ms, in the same shape.

        Raises:
            ValueError: If `draws` has another shape, or a time does not fit an int64.

        Examples:
            >>> import splitvote as sv
            >>> sv.Round([100, 100], offsets=[0, 1000]).fire_times([2**63 + 41, 2**63 + 6])
            array([  42, 1007])
        """
        draws = self._draws(draws)
        return self._native.fire_times(draws.ravel()).reshape(draws.shape)

    def is_uncontested(self, draws: ArrayLike, delta: Time) -> bool | NDArray[np.bool_]:
        """Lean's `Uncontested`: whether some candidate fires at least `delta` before every other.

        Args:
            draws: Unsigned 64-bit integers, of shape (n,) for one trial or (size, n) for several.
            delta: The margin by which the first timer must lead, in whole ms or as a time such as
                ``"1s"``.

        Returns:
            A bool for one trial, and an array of them for several.

        Raises:
            ValueError: If `draws` has another shape, or `delta` is negative.

        Examples:
            >>> import splitvote as sv
            >>> sv.Round.equal(2, 100).is_uncontested([2**63 + 41, 2**63 + 6], delta=35)
            True
        """
        draws = self._draws(draws)
        trials = whole("the number of draws", math.prod(draws.shape[:-1]), _core.SAMPLED_TIMES)
        answers = self._native.is_uncontested(draws.ravel(), trials, margin(delta))
        return bool(answers[0]) if draws.ndim == 1 else answers

    def sample(
        self, size: Whole, rng: Rng = None, *, generator: GeneratorName = "fast"
    ) -> NDArray[np.int64]:
        """Draw fire times: the very trials that `estimate_contested` counts for the same seed.

        Args:
            size: The number of trials.
            rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a
                fresh one.
            generator: "fast" is the default. "pcg" has the same law, and is the plain, slow code to
                check it against. "java" is the server's own.

        Returns:
            The times in ms, of shape (size, n).

        Raises:
            ValueError: If size × n is over 2**28, or a time does not fit an int64.

        Examples:
            >>> import splitvote as sv
            >>> sv.Round.equal(3, "1s").sample(2, rng=1)
            array([[350, 420, 293],
                   [591,  85, 529]])
        """
        size = whole("size", size, _core.SAMPLED_TIMES)
        source = GENERATORS[choice("generator", generator, GENERATORS)]
        return self._native.sample(source, size, seed_from(rng)).reshape(size, self.n)

    def _draws(self, draws: ArrayLike) -> NDArray[np.uint64]:
        array = whole_array("draws", draws, np.uint64)
        if array.ndim not in (1, 2) or array.shape[-1] != self.n:
            raise ValueError(
                f"draws must have shape ({self.n},) or (size, {self.n}), got {array.shape}"
            )
        # The core reads the array in place, so it must be contiguous ("C") and aligned ("A").
        return np.require(array, requirements=["C", "A"])

    @cached_property
    def _native(self) -> _core.Round:
        return _core.Round(self.bounds, self.offsets)


def offsets_from(values: object) -> tuple[int, ...]:
    return several("offsets", values, lambda o: whole_ms("offsets", o, INT64), _core.CANDIDATES[1])


def margin(value: object) -> int:
    """The argument `delta`: by how many whole milliseconds the first timer must lead."""
    if type(value) is not int and is_law(value):
        raise TypeError(
            "delta must be a time here. It may be a law in estimate_contested, "
            "estimate_all_contested and estimate_split_vote"
        )
    return whole_ms("delta", value, UINT64)
