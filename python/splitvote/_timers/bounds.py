"""Upper bounds on collisions, as exact fractions. None is capped at 1.

Each holds for any offsets, if `delta` is at least 1 and every bound is at least `m_min`. Below,
p is ceil(2**63 / m_min) / 2**63, which is about 1 / m_min.
"""

from fractions import Fraction

from .. import _core
from .._arguments import UINT64, Time, Whole, margin, whole, whole_ms


def close_pair_bound(delta: Time, m_min: Time) -> Fraction:
    """`close_pair_prob`: two timers fire less than `delta` apart with at most (2δ − 1)p."""
    return _core.close_pair_bound(margin(delta), _m_min(m_min))


def contested_bound(n: Whole, delta: Time, m_min: Time) -> Fraction:
    """`contestedBound`: C(n, 2)(2δ − 1)p, the machine-checked bound on a contested round.

    >>> contested_bound(n=3, delta=2, m_min=1024)
    Fraction(9, 1024)
    """
    return _core.contested_bound(whole("n", n, UINT64), margin(delta), _m_min(m_min))


def linear_bound(n: Whole, delta: Time, m_min: Time) -> Fraction:
    """(nδ − 1)p: tighter than `contested_bound`, but proved on paper only. 0 where that is."""
    return _core.linear_bound(whole("n", n, UINT64), margin(delta), _m_min(m_min))


def all_contested_bound(n: Whole, delta: Time, m_min: Time, rounds: Whole) -> Fraction:
    """`all_contested_prob_le`: `contested_bound` to the power `rounds`, whoever sets the rounds."""
    rounds = whole("rounds", rounds, _core.ROUNDS)
    return contested_bound(n, delta, m_min) ** rounds


def _m_min(value: Time) -> int:
    return whole_ms("m_min", value, (0, _core.BOUND[1]))
