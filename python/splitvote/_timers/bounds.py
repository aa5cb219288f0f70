"""Upper bounds on collisions. Only the worst case is capped at 1.

Each holds for any offsets, if `delta` is at least 1 and every bound is at least `m_min`. Below,
p is ceil(2**63 / m_min) / 2**63, which is about 1 / m_min.

Single values give an exact fraction. If any argument is an array, they broadcast and give floats.
"""

# A single value also fits the overload for arrays, which may mix the two. The first match wins.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any, overload

import numpy as np

from .. import _core
from .._arguments import UINT64, Time, Whole, whole, whole_ms
from .._arrays import Argument, Floats, Many, any_array, over_columns
from .._warn import warn
from .round import margin


@overload
def close_pair_bound(delta: Time, m_min: Time) -> Fraction: ...
@overload
def close_pair_bound(delta: Time | Many, m_min: Time | Many) -> Floats: ...
def close_pair_bound(delta: Time | Many, m_min: Time | Many) -> Fraction | Floats:
    """Lean's `close_pair_prob`: a bound on the chance that two timers fire under `delta` apart.

    It is (2δ − 1)p, where p = ceil(2**63 / m_min) / 2**63 is about 1 / m_min. It is
    machine-checked, and holds for any offsets.

    Args:
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``.
        m_min: The smallest of the timers' bounds, likewise.

    Returns:
        An exact `Fraction`, which is not capped at 1. If any argument is an array, they broadcast
        and give floats.

    Raises:
        ValueError: If a value is negative, fractional or too large, or arrays do not broadcast.

    Examples:
        >>> import splitvote as sv
        >>> sv.close_pair_bound(delta=2, m_min=1024)
        Fraction(3, 1024)
    """
    return contested_bound(2, delta, m_min)


@overload
def contested_bound(n: Whole, delta: Time, m_min: Time) -> Fraction: ...
@overload
def contested_bound(n: Whole | Many, delta: Time | Many, m_min: Time | Many) -> Floats: ...
def contested_bound(n: Whole | Many, delta: Time | Many, m_min: Time | Many) -> Fraction | Floats:
    """Lean's `contestedBound`: the machine-checked bound on the chance of a contested round.

    It is C(n, 2)(2δ − 1)p, where p = ceil(2**63 / m_min) / 2**63 is about 1 / m_min. It holds for
    any offsets. `contested_probability` gives the true value, and `worst_case_bound` the best
    possible bound.

    Args:
        n: The number of candidates.
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``.
        m_min: The smallest of the timers' bounds, likewise.

    Returns:
        An exact `Fraction`, which is not capped at 1. If any argument is an array, they broadcast
        and give floats.

    Raises:
        ValueError: If a value is negative, fractional or too large, or arrays do not broadcast.

    Examples:
        >>> import splitvote as sv
        >>> sv.contested_bound(n=3, delta=2, m_min=1024)
        Fraction(9, 1024)
        >>> sv.contested_bound(n=[2, 5], delta=100, m_min="10s")
        array([0.0199, 0.199 ])
    """
    return _bound(_core.contested_bound, _core.contested_bounds, _arguments(n, delta, m_min))


@overload
def linear_bound(n: Whole, delta: Time, m_min: Time) -> Fraction: ...
@overload
def linear_bound(n: Whole | Many, delta: Time | Many, m_min: Time | Many) -> Floats: ...
def linear_bound(n: Whole | Many, delta: Time | Many, m_min: Time | Many) -> Fraction | Floats:
    """A tighter bound than `contested_bound` on the chance of a contested round, proved on paper.

    It is (nδ − 1)p, where p is about 1 / m_min, and holds for any offsets. Like `contested_bound`,
    it is 0 if `n` is below 2, or if `delta` or `m_min` is 0.

    Args:
        n: The number of candidates.
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``.
        m_min: The smallest of the timers' bounds, likewise.

    Returns:
        An exact `Fraction`, which is not capped at 1. If any argument is an array, they broadcast
        and give floats.

    Raises:
        ValueError: If a value is negative, fractional or too large, or arrays do not broadcast.

    Examples:
        >>> import splitvote as sv
        >>> float(sv.linear_bound(n=5, delta=100, m_min=2**13))
        0.0609130859375
    """
    return _bound(_core.linear_bound, _core.linear_bounds, _arguments(n, delta, m_min))


@overload
def worst_case_bound(n: Whole, delta: Time, m_min: Time) -> Fraction: ...
@overload
def worst_case_bound(n: Whole | Many, delta: Time | Many, m_min: Time | Many) -> Floats: ...
def worst_case_bound(n: Whole | Many, delta: Time | Many, m_min: Time | Many) -> Fraction | Floats:
    """The greatest chance of a contested round, over all offsets and all bounds of `m_min` or more.

    The worst round is ``Round.equal(n, m_min)``, so no bound can be lower. This is that round's
    probability, raised for modulo bias by a factor of at most about 1 + n × m_min / 2**63. Its Kth
    power bounds K rounds, even against an `Adversary`. It is proved on paper, and unlike
    `contested_bound` is not machine-checked.

    Args:
        n: The number of candidates.
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``.
        m_min: The smallest of the timers' bounds, likewise.

    Returns:
        An exact `Fraction`, which is never above 1 or `linear_bound`. If any argument is an array,
        they broadcast and give floats, with a relative error under 1e-12.

    Raises:
        ValueError: If a value is negative, fractional or too large, or arrays do not broadcast. A
            fraction is limited to 2,000 candidates, and floats are not.

    Examples:
        >>> import splitvote as sv
        >>> sv.worst_case_bound(n=3, delta=1, m_min=4)
        Fraction(11, 32)
        >>> sv.worst_case_bound(n=5, delta=100, m_min=["1s", "10s"]).round(5)
        array([0.40787, 0.04877])
    """
    return _bound(_core.worst_case_bound, _core.worst_case_bounds, _arguments(n, delta, m_min))


@overload
def all_contested_bound(n: Whole, delta: Time, m_min: Time, rounds: Whole) -> Fraction: ...
@overload
def all_contested_bound(
    n: Whole | Many, delta: Time | Many, m_min: Time | Many, rounds: Whole | Many
) -> Floats: ...
def all_contested_bound(
    n: Whole | Many, delta: Time | Many, m_min: Time | Many, rounds: Whole | Many
) -> Fraction | Floats:
    """Lean's `all_contested_prob_le`: a bound on the chance that several rounds are all contested.

    It is `contested_bound` to the power `rounds`. It is machine-checked, and holds even if an
    `Adversary` sets each round from the draws of the earlier ones.

    Args:
        n: The number of candidates.
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``.
        m_min: The smallest of the timers' bounds, likewise.
        rounds: How many rounds in a row, up to 10,000.

    Returns:
        An exact `Fraction`, which is not capped at 1. If any argument is an array, they broadcast
        and give floats.

    Raises:
        ValueError: If a value is negative, fractional or too large, or arrays do not broadcast.

    Warns:
        RuntimeWarning: If an entry of an array is too small for a float, and is given as 0.

    Examples:
        >>> import splitvote as sv
        >>> sv.all_contested_bound(n=3, delta=2, m_min=1024, rounds=2)
        Fraction(81, 1048576)
    """
    count = Argument("rounds", rounds, partial(whole, "rounds", limit=_core.ROUNDS))
    return _bound(
        lambda k, n, delta, m_min: _core.all_contested_bound(n, delta, m_min, k),
        lambda columns: power(_core.contested_bounds(columns[1:]), columns[0]),
        [count, *_arguments(n, delta, m_min)],  # the order of a DataArray's axes follows this
    )


def power(values: Floats, rounds: Any) -> Floats:
    """Raises one round's probabilities or bounds to the power `rounds`, for that many in a row.

    A bound that overflows to infinity still holds. One that underflows to 0 does not, so this
    warns.
    """
    with np.errstate(over="ignore", under="ignore"):
        powers: Floats = values**rounds
    if ((values > 0) & (powers == 0)).any():
        message = "over so many rounds, some values are below 1e-323, and are given as 0"
        warn(message)
    return powers


def _bound(
    as_fraction: Callable[..., Fraction],
    as_floats: Callable[..., Floats],
    arguments: list[Argument],
) -> Fraction | Floats:
    """Computes a bound: as an exact fraction for single values, and as floats for arrays."""
    if not any_array(*arguments):
        return as_fraction(*(argument.convert(argument.value) for argument in arguments))
    floats: Floats = over_columns(lambda *columns: as_floats(columns), *arguments)
    return floats


def _arguments(n: object, delta: object, m_min: object) -> list[Argument]:
    return [
        Argument("n", n, partial(whole, "n", limit=UINT64)),
        Argument("delta", delta, margin),
        Argument("m_min", m_min, partial(whole_ms, "m_min", limit=(0, _core.BOUND[1]))),
    ]
