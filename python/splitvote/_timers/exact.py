"""The true probabilities of one round, and the least bound that meets a target."""

# A single value also fits the overload for arrays, which may mix the two. The first match wins.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from fractions import Fraction
from functools import partial
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import (
    UINT64,
    Time,
    Whole,
    choice,
    flag,
    is_several,
    probability,
    whole,
    wrong_type,
)
from .._arrays import Argument, Floats, Many, each
from .race import Race, Timers, timers
from .round import Round, margin

Criterion: TypeAlias = Literal["exact", "contested_bound", "linear_bound"]
CRITERIA: dict[Criterion, _core.Criterion] = {
    "exact": _core.Criterion.exact,
    "contested_bound": _core.Criterion.contested_bound,
    "linear_bound": _core.Criterion.linear_bound,
}
Rounds: TypeAlias = Timers | Many


@overload
def contested_probability(round: Timers, delta: Time, exact: Literal[False] = False) -> float: ...
@overload
def contested_probability(round: Round, delta: Time, exact: Literal[True]) -> Fraction: ...
@overload
def contested_probability(round: Round, delta: Time, exact: bool) -> float | Fraction: ...
@overload
def contested_probability(
    round: Rounds, delta: Time | Many, exact: Literal[False] = False
) -> Floats: ...
@overload
def contested_probability(round: Rounds, delta: Time | Many, exact: bool) -> NDArray[Any]: ...
def contested_probability(
    round: Rounds, delta: Time | Many, exact: bool = False
) -> float | Fraction | NDArray[Any]:
    """The true probability that no candidate fires at least `delta` before every other.

    Nothing is sampled. For a `Round`, the cost does not depend on the size of the bounds.

    Args:
        round: The candidates' timers, as a `Round` or a `Race`, or a list of those.
        delta: The margin, in whole ms or as a time such as ``"1s"``, or an array of margins.
        exact: Whether to return a `Fraction`, which needs a `Round` and is slower.

    Returns:
        A float with a relative error under 1e-11, or a `Fraction`. For a `Race` it may also be off
        by `Race.left_out`, and by a relative 1e-10 for each law that runs to millions of ms.
        Arrays broadcast, and give an array.

    Raises:
        ValueError: If `delta` is negative or fractional, or the round has so many unequal
            candidates that the work would pass its limit.

    Examples:
        >>> import splitvote as sv
        >>> sv.contested_probability(sv.Round([1, 1024], offsets=[100, 0]), delta=2, exact=True)
        Fraction(3, 1024)
        >>> sv.contested_probability(sv.Round.equal(5, "10s"), delta=[10, 100]).round(5)
        array([0.00474, 0.04877])
    """
    # A likely slip is (n, delta, m_min), as for a bound.
    if not (isinstance(round, Round | Race) or is_several(round)):
        raise wrong_type("round", "a Round, such as Round.equal(n, m_min), or a Race", round)
    exact = flag("exact", exact)
    compute = _core.Round.fraction if exact else _probability
    # A shortcut for single values, where the checks in `each` cost more than the computation.
    if isinstance(round, Round) and type(delta) is int:
        return compute(round._native, margin(delta))
    return each(compute, *_contest(round, delta, exact), dtype=object if exact else float)


@overload
def split_vote_probability(
    round: Timers, delta: Time, servers: Whole, exact: Literal[False] = False
) -> float: ...
@overload
def split_vote_probability(
    round: Round, delta: Time, servers: Whole, exact: Literal[True]
) -> Fraction: ...
@overload
def split_vote_probability(
    round: Rounds, delta: Time | Many, servers: Whole | Many, exact: bool = False
) -> NDArray[Any]: ...
def split_vote_probability(
    round: Rounds, delta: Time | Many, servers: Whole | Many, exact: bool = False
) -> float | Fraction | NDArray[Any]:
    """The probability that a Raft election splits its vote, if every message takes `delta`.

    With s servers alive, it splits if s − ⌊servers/2⌋ others fire less than `delta` after the
    first, since each of those votes for itself. With a bare majority alive, that is a contested
    round. With no majority alive nobody can win, and the answer is 1.

    Args:
        round: The timers of the live servers, as a `Round` or a `Race`, or a list of those.
        delta: The one-way latency, in whole ms or as a time such as ``"1s"``. For one that varies,
            use `estimate_split_vote`.
        servers: The size of the whole cluster, the dead included.
        exact: Whether to return a `Fraction`, which needs a `Round`.

    Returns:
        A float or a `Fraction`. Arrays broadcast, and give an array.

    Raises:
        ValueError: If `round` has more timers than there are servers, or so many that the work
            would pass its limit.

    Examples:
        >>> import splitvote as sv
        >>> four_alive = sv.Round.equal(4, "10s")
        >>> sv.split_vote_probability(four_alive, delta=["1s", "2s"], servers=5).round(3)
        array([0.052, 0.181])
    """
    exact = flag("exact", exact)
    compute = _core.Round.split_fraction if exact else _split_probability
    size = Argument("servers", servers, partial(whole, "servers", limit=UINT64))
    return each(compute, *_contest(round, delta, exact), size, dtype=object if exact else float)


@overload
def smallest_m_min(
    n: Whole, delta: Time, target: float | Fraction, using: Criterion = "exact"
) -> int: ...
@overload
def smallest_m_min(
    n: Whole | Many, delta: Time | Many, target: float | Fraction | Many, using: Criterion = "exact"
) -> NDArray[np.integer[Any]]: ...
def smallest_m_min(
    n: Whole | Many, delta: Time | Many, target: float | Fraction | Many, using: Criterion = "exact"
) -> int | NDArray[np.integer[Any]]:
    """The least timer bound at which a round is contested with a probability of at most `target`.

    `Settings.attempt_reaching` tells at which attempt a server's timers get there.

    Args:
        n: The number of candidates.
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``.
        target: A probability. It is compared exactly, so a float that was rounded down from some
            bound's own probability is not met by that bound.
        using: "exact" is the truth for up to 1,000 candidates that start together with equal
            bounds. That is the worst case (see `worst_case_bound`), so the answer is enough for any
            offsets and any larger bounds too, by a proof on paper. "contested_bound" gives the
            larger answer that is machine-checked, and "linear_bound" one in between.

    Returns:
        The bound in whole ms. Arrays broadcast, and give an array.

    Raises:
        ValueError: If `target` is not from 0 to 1, or no bound up to 2**63 is enough.

    Examples:
        >>> import splitvote as sv
        >>> sv.smallest_m_min(5, delta=100, target=0.05)
        9749
        >>> sv.smallest_m_min(5, delta=100, target=0.05, using="contested_bound")
        39801
    """
    found: int | NDArray[np.uint64] = each(
        partial(_core.smallest_m_min, using=CRITERIA[choice("using", using, CRITERIA)]),
        Argument("n", n, partial(whole, "n", limit=(1, UINT64[1]))),
        Argument("delta", delta, margin),
        Argument("target", target, partial(probability, "target"), object),
        dtype=np.uint64,
    )
    # Return signed integers if they fit: unsigned ones would wrap around in a subtraction.
    return found if isinstance(found, int) or (found >= 2**63).any() else found.astype(np.int64)


def _probability(native: _core.Round | _core.Race, delta: int) -> float:
    return native.probability(delta)


def _split_probability(native: _core.Round | _core.Race, delta: int, servers: int) -> float:
    return native.split_probability(delta, servers)


def _contest(round: object, delta: object, exact: bool) -> tuple[Argument, Argument]:
    def native(given: object) -> _core.Round | _core.Race:
        if exact and isinstance(given, Race):
            raise ValueError("exact=True needs a Round: a Race holds its probabilities as floats")
        return timers("round", given)._native

    return Argument("round", round, native, object), Argument("delta", delta, margin)
