"""Checks the axes and offsets of `sweep`, and makes the round for each `n` and `m_min`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from .. import _core
from .._arguments import INT64, Time, is_several, margin, several, whole, whole_ms
from .._axes import MOST_POINTS, axis, check_size, in_whole_ms, in_whole_steps, rounded
from .._text import shown
from .._timers.round import Round, offsets_from

Offsets: TypeAlias = Time | Iterable[Time] | Callable[[int], Iterable[Time]] | None

# The most candidates, summed over every n and m_min. A sweep holds all their rounds in memory.
MOST_TIMERS = 2 * 10**7


@dataclass(frozen=True)
class Grid:
    n: tuple[int, ...]
    delta: tuple[int, ...]
    m_min: tuple[int, ...]
    # The candidates' offsets, for each n.
    offsets: dict[int, tuple[int, ...]]
    # The milliseconds between consecutive candidates, if the offsets were given that way.
    stagger: int | None

    @classmethod
    def of(cls, n: object, delta: object, m_min: object, offsets: Offsets) -> Grid:
        ns = axis("n", in_whole_steps(n), lambda value: whole("n", value, (1, _core.CANDIDATES[1])))
        deltas = axis("delta", in_whole_ms("delta", delta), margin)
        bounds = axis(
            "m_min",
            in_whole_ms("m_min", m_min),
            lambda value: whole_ms("m_min", value, _core.BOUND),
        )
        check_size({"n": len(ns), "delta": len(deltas), "m_min": len(bounds)}, MOST_POINTS)
        timers = sum(ns) * len(bounds)
        if timers > MOST_TIMERS:
            raise ValueError(
                f"n and m_min make {timers:,} candidates in all; the limit is {MOST_TIMERS:,}"
            )
        stagger = None
        # Such text is the JSON in an earlier result's attribute `offsets`. Other text is a time.
        if isinstance(offsets, str) and offsets.startswith("{"):
            offsets = _recorded(offsets)
        if callable(offsets):
            by_n = {size: _in_whole_ms(offsets(size)) for size in ns}
        elif is_several(offsets):
            by_n = dict.fromkeys(ns, _in_whole_ms(offsets))
        else:
            [given_stagger] = in_whole_ms("offsets", 0 if offsets is None else offsets)
            stagger = whole_ms("offsets", given_stagger, INT64)
            by_n = {size: offsets_from(i * stagger for i in range(size)) for size in ns}
        for size, given in by_n.items():
            if len(given) != size:
                raise ValueError(
                    f"offsets must have {size} entries for n = {size}, got {len(given)}"
                )
        return cls(ns, deltas, bounds, by_n, stagger)

    def recorded_offsets(self) -> int | str:
        """The offsets as an attribute that netCDF can store, and that `of` takes back."""
        return json.dumps(self.offsets) if self.stagger is None else self.stagger

    def rounds(self) -> list[Round]:
        """One for each n and m_min, with m_min changing fastest."""
        return [Round([bound] * n, self.offsets[n]) for n in self.n for bound in self.m_min]


def _in_whole_ms(offsets: object) -> tuple[int, ...]:
    return offsets_from(several("offsets", offsets, rounded, _core.CANDIDATES[1]))


def _recorded(text: str) -> Callable[[int], Iterable[Time]]:
    """Turns the JSON from `Grid.recorded_offsets` back into a function from n to its offsets."""
    try:
        records: dict[str, list[int]] = json.loads(text)
    except (ValueError, RecursionError):
        records = {}

    def offsets(n: int) -> list[int]:
        if str(n) not in records:
            raise ValueError(f"offsets has no record for n = {n}, got {shown(text)}")
        return records[str(n)]

    return offsets
