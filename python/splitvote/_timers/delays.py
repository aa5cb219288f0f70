"""From a 64-bit draw to a delay, as the server does it."""

from __future__ import annotations

from .. import _core
from .._arguments import INT64, UINT64, Time, Whole, whole, whole_ms


def non_negative(x: Whole) -> int:
    """`nonNegative`: the absolute value of a Java long, and 0 for Long.MIN_VALUE."""
    return _core.non_negative(whole("x", x, INT64))


def to_positive_long_at_most(x: Whole, upper: Time) -> int:
    """`toPositiveLongAtMost`: a value from 1 to `upper` for the Java long `x`, with modulo bias."""
    upper = whole_ms("upper", upper, _core.BOUND)
    return _core.to_positive_long_at_most(whole("x", x, INT64), upper)


def to_long(x: Whole) -> int:
    """`toLong`: the Java long x − 2**63 that the draw `x`, from 0 to 2**64 − 1, stands for."""
    return _core.to_long(whole("x", x, UINT64))


def random_delay(bound: Time, x: Whole) -> int:
    """`randomDelay`: the delay, from 1 to `bound`, that the draw `x` gives."""
    return _core.random_delay(whole_ms("bound", bound, _core.BOUND), whole("x", x, UINT64))


def delay_count(bound: Time, delay: Time) -> int:
    """`randomDelay_card`: how many of the 2**64 draws give `delay`. Outside 1 to `bound`, none."""
    bound = whole_ms("bound", bound, _core.BOUND)
    return _core.delay_count(bound, whole_ms("delay", delay, UINT64))


class JavaRandom:
    """`java.util.Random`, the generator behind a real node's timers.

    >>> JavaRandom(0).next_long()
    -4962768465676381896
    """

    __slots__ = ("_native",)

    def __init__(self, seed: Whole) -> None:
        self._native = _core.JavaRandom(whole("seed", seed, INT64))

    def next_long(self) -> int:
        """The next signed 64-bit value."""
        return self._native.next_long()

    def __repr__(self) -> str:
        return f"JavaRandom({self._native.seed()})"

    def __reduce__(self) -> tuple[type[JavaRandom], tuple[int]]:
        return JavaRandom, (self._native.seed(),)
