"""Turns a random 64-bit draw into a timer's delay, with the server's own arithmetic."""

from __future__ import annotations

from .. import _core
from .._arguments import INT64, UINT64, Time, Whole, whole, whole_ms


def non_negative(x: Whole) -> int:
    """Lean's `nonNegative`: the absolute value of a Java long, as the server takes it.

    Args:
        x: A signed 64-bit integer.

    Returns:
        The absolute value, or 0 for ``Long.MIN_VALUE``, whose own does not fit a long.

    Raises:
        ValueError: If `x` does not fit a long.

    Examples:
        >>> import splitvote as sv
        >>> sv.non_negative(-7), sv.non_negative(-(2**63))
        (7, 0)
    """
    return _core.non_negative(whole("x", x, INT64))


def to_positive_long_at_most(x: Whole, upper: Time) -> int:
    """Lean's `toPositiveLongAtMost`: the delay that the server makes of a random Java long.

    Args:
        x: A signed 64-bit integer.
        upper: The largest delay, in ms or as a time such as ``"10s"``.

    Returns:
        ``non_negative(x) % upper + 1``, in ms. Low values are slightly more likely than high ones.

    Raises:
        ValueError: If `x` does not fit a long, or `upper` is not from 1 to 2**63.

    Examples:
        >>> import splitvote as sv
        >>> sv.to_positive_long_at_most(-1234, upper=100)
        35
    """
    upper = whole_ms("upper", upper, _core.BOUND)
    return _core.to_positive_long_at_most(whole("x", x, INT64), upper)


def to_long(x: Whole) -> int:
    """Lean's `toLong`: the Java long that one of the model's unsigned draws stands for.

    Args:
        x: A draw, from 0 to 2**64 − 1.

    Returns:
        ``x - 2**63``.

    Raises:
        ValueError: If `x` is out of that range.

    Examples:
        >>> import splitvote as sv
        >>> sv.to_long(2**63 + 5)
        5
    """
    return _core.to_long(whole("x", x, UINT64))


def random_delay(bound: Time, x: Whole) -> int:
    """Lean's `randomDelay`: the delay that one of the model's unsigned draws gives.

    Args:
        bound: The largest delay, in ms or as a time such as ``"10s"``.
        x: A draw, from 0 to 2**64 − 1.

    Returns:
        The delay in ms, from 1 to `bound`.

    Raises:
        ValueError: If `bound` is not from 1 to 2**63, or `x` is no draw.

    Examples:
        >>> import splitvote as sv
        >>> sv.random_delay(100, 2**63 + 1234)
        35
    """
    return _core.random_delay(whole_ms("bound", bound, _core.BOUND), whole("x", x, UINT64))


def delay_count(bound: Time, delay: Time) -> int:
    """Lean's `randomDelay_card`: how many of the 2**64 draws give one delay.

    Args:
        bound: The largest delay, in ms or as a time such as ``"10s"``.
        delay: The delay to count, likewise.

    Returns:
        The number of draws, which is 0 unless `delay` is from 1 to `bound`.

    Raises:
        ValueError: If `bound` is not from 1 to 2**63, or `delay` is negative.

    Examples:
        >>> import splitvote as sv
        >>> sv.delay_count(3, 1) - sv.delay_count(3, 3)  # the modulo bias
        2
    """
    bound = whole_ms("bound", bound, _core.BOUND)
    return _core.delay_count(bound, whole_ms("delay", delay, UINT64))


class JavaRandom:
    """A copy of ``java.util.Random``, the generator behind a real node's timers.

    Args:
        seed: A signed 64-bit integer, as for Java's constructor.

    Raises:
        ValueError: If `seed` does not fit a long.

    Examples:
        >>> import splitvote as sv
        >>> sv.Settings().attempt_delay(0, sv.JavaRandom(42).next_long())
        34
    """

    __slots__ = ("_native",)

    def __init__(self, seed: Whole) -> None:
        self._native = _core.JavaRandom(whole("seed", seed, INT64))

    def next_long(self) -> int:
        """Advance the generator, as Java's ``nextLong`` does.

        Returns:
            A signed 64-bit integer.

        Examples:
            >>> import splitvote as sv
            >>> sv.JavaRandom(0).next_long()
            -4962768465676381896
        """
        return self._native.next_long()

    def __repr__(self) -> str:
        return f"JavaRandom({self._native.seed()})"

    def __reduce__(self) -> tuple[type[JavaRandom], tuple[int]]:
        return JavaRandom, (self._native.seed(),)
