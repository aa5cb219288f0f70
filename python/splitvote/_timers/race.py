"""`Race`: a round in which each timer has a law of its own."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from .. import _core
from .._arguments import INT64, Time, is_several, several, whole_ms, wrong_type
from .._laws.distributions import LawLike, law
from .._laws.table import Table
from .._value import Value
from .round import Round, offsets_from

# The times in all of a race's different laws. Each takes 48 bytes.
MOST_TIMES = 3 * 10**7


@dataclass(frozen=True, init=False)
class Race(Value):
    """The timers of one round. Candidate i fires a draw of ``laws[i]`` after ``offsets[i]``.

    It stands wherever a `Round` does in `contested_probability`, `split_vote_probability`, the
    estimators, `rounds_until_uncontested` and `time_until_uncontested`.

    Times are rounded up to whole ms. A law with no upper end is cut where at most 1e-20 of it is
    left, or else 70 minutes after its shortest time. The rest counts as that time: see `left_out`.

    Args:
        laws: One for each candidate, up to 1,000: a frozen SciPy distribution of ms, a `LogNormal`,
            `Samples`, or a dict from times to their probabilities.
        offsets: When each candidate's timer is set, in whole ms or as times such as ``"1s"``. A
            single time is that between the starts of consecutive candidates, as in `sweep`.

    Raises:
        ValueError: If a law has a negative time or a NaN, its probabilities do not add up to 1, or
            the lengths differ.

    Examples:
        >>> import splitvote as sv
        >>> race = sv.Race([{100: 0.5, 200: 0.5}] * 2, offsets=5)
        >>> race.offsets, sv.contested_probability(race, delta=10)
        ((0, 5), 0.5)
    """

    laws: tuple[Table, ...]
    offsets: tuple[int, ...]

    def __init__(self, laws: Iterable[LawLike], offsets: Time | Iterable[Time] | None = 0) -> None:
        if not is_several(laws) or isinstance(laws, dict):
            raise wrong_type("laws", "a list with a law for each candidate, as in [law] * 5", laws)
        given = several("laws", laws, lambda each: each, _core.LAWS[1])
        # Equal laws share one table, which is quicker to make and to sample.
        tables: dict[int, Table] = {}
        distinct: dict[Table, Table] = {}
        for each in given:
            if id(each) not in tables:
                table = law("laws", each, "whole")
                tables[id(each)] = distinct.setdefault(table, table)
                if sum(len(table.times) for table in distinct) > MOST_TIMES:
                    raise ValueError(f"laws must have at most {MOST_TIMES:,} times in all")
        if not is_several(offsets):
            stagger = whole_ms("offsets", 0 if offsets is None else offsets, INT64)
            offsets = [place * stagger for place in range(len(given))]
        self._set(laws=tuple(tables[id(each)] for each in given), offsets=offsets_from(offsets))
        _ = self._native  # checks that the lengths agree

    @property
    def n(self) -> int:
        """The number of candidates.

        Examples:
            >>> import splitvote as sv
            >>> sv.Race([sv.LogNormal(100, 400)] * 3).n
            3
        """
        return len(self.laws)

    @property
    def left_out(self) -> float:
        """The chance that any timer lies beyond its law's cut, which no probability is off by more.

        A question that the cut could change by over 1e-9 is refused. That needs the first firing to
        come near the cut too, so even a heavy tail is seldom refused.

        Examples:
            >>> import splitvote as sv
            >>> sv.Race([sv.LogNormal(100, 400)] * 3).left_out < 3e-20
            True
        """
        return min(sum(table.left_out for table in self.laws), 1.0)

    @cached_property
    def _native(self) -> _core.Race:
        return _core.Race([table._native for table in self.laws], self.offsets)


Timers: TypeAlias = Round | Race


def timers(name: str, value: object) -> Timers:
    if not isinstance(value, Round | Race):
        raise wrong_type(name, "a Round or a Race", value)
    return value
