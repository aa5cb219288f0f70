"""Checks the axes and offsets of `sweep`, and makes the round for each point."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from .. import _core
from .._arguments import INT64, UINT64, Time, is_several, several, whole, whole_ms
from .._axes import MOST_POINTS, axis, check_size, in_whole_ms, in_whole_steps, rounded
from .._text import shown
from .._timers.round import Round, offsets_from

Offsets: TypeAlias = Time | Iterable[Time] | Callable[[int], Iterable[Time]] | None

# The most candidates, summed over every n and m_min. A sweep holds all their rounds in memory.
MOST_TIMERS = 2 * 10**7


class Setup(NamedTuple):
    """All that a point has besides its margin."""

    round: Round
    rounds: int
    # None unless the vote is played.
    servers: int | None
    # Names its values on the further axes, and its servers.
    label: str


@dataclass(frozen=True)
class Grid:
    n: tuple[int, ...]
    delta: tuple[int, ...]
    m_min: tuple[int, ...]
    # The values of "stagger", "servers" and "rounds", in that order. Each has at least one, which
    # may be None.
    more: dict[str, tuple[Any, ...]]
    # Those of them that were given as a collection, and so are axes of the dataset.
    further: tuple[str, ...]
    # The candidates' offsets for each n, if no stagger gives them.
    offsets: dict[int, tuple[int, ...]]

    @classmethod
    def of(cls, n: object, delta: object, m_min: object, offsets: Offsets, **more: object) -> Grid:
        def counts(name: str, values: object, limit: tuple[int, int]) -> tuple[int, ...]:
            return axis(name, in_whole_steps(values), lambda value: whole(name, value, limit))

        def times(name: str, values: object, limit: tuple[int, int]) -> tuple[int, ...]:
            return axis(name, in_whole_ms(name, values), lambda value: whole_ms(name, value, limit))

        ns = counts("n", n, (1, _core.CANDIDATES[1]))
        stagger, servers = more["stagger"], more["servers"]
        # A vote is played in floats, which hold only shorter times exactly.
        longest = UINT64[1] if servers is None else int(_core.LONGEST_IN_LAW)
        deltas = times("delta", delta, (0, longest))
        bounds = times("m_min", m_min, (1, min(_core.BOUND[1], longest)))
        apart = min(INT64[1], longest) // max(max(ns) - 1, 1)
        # Such text is the JSON in an earlier result's attribute `offsets`. Other text is a time.
        if isinstance(offsets, str) and offsets.startswith("{"):
            offsets = _recorded(offsets)
        is_listed = callable(offsets) or is_several(offsets)
        if offsets is not None and stagger is not None:
            raise ValueError("pass offsets or stagger, not both")
        name = "offsets" if stagger is None else "stagger"
        stagger = next(given for given in (stagger, offsets, 0) if given is not None)
        values: dict[str, tuple[Any, ...]] = {
            "stagger": (None,) if is_listed else times(name, stagger, (-apart, apart)),
            "servers": (None,) if servers is None else counts("servers", servers, (1, INT64[1])),
            "rounds": counts("rounds", more["rounds"], (1, _core.ROUNDS[1])),
        }
        if servers is not None and max(ns) > (fewest := min(values["servers"])):
            raise ValueError(f"n must be at most servers, got n = {max(ns)} of {fewest} servers")
        sizes = {"n": ns, "delta": deltas, "m_min": bounds} | values
        check_size({name: len(axis) for name, axis in sizes.items()}, MOST_POINTS)
        timers = sum(ns) * len(bounds) * math.prod(map(len, values.values()))
        if timers > MOST_TIMERS:
            raise ValueError(
                f"n and m_min make {timers:,} candidates in all; the limit is {MOST_TIMERS:,}"
            )
        by_n = {}
        if callable(offsets):
            by_n = {size: _in_whole_ms(offsets(size)) for size in ns}
        elif is_listed:
            by_n = dict.fromkeys(ns, _in_whole_ms(offsets))
        for size, given in by_n.items():
            if len(given) != size:
                raise ValueError(
                    f"offsets must have {size} entries for n = {size}, got {len(given)}"
                )
        further = tuple(name for name in values if is_several(more[name]))
        return cls(ns, deltas, bounds, values, further, by_n)

    def fixed(self) -> dict[str, Any]:
        """The arguments that hold at every point, as netCDF can store them and `of` takes them."""
        single = {name: own[0] for name, own in self.more.items() if name not in self.further}
        if "stagger" in single:
            stagger = single.pop("stagger")
            single["offsets"] = json.dumps(self.offsets) if stagger is None else stagger
        return {name: value for name, value in single.items() if value is not None}

    def offsets_of(self, n: int, stagger: int | None) -> tuple[int, ...]:
        return self.offsets[n] if stagger is None else offsets_from(i * stagger for i in range(n))

    def setups(self) -> list[Setup]:
        """One for each n, m_min, stagger, servers and rounds, with the last changing fastest."""
        found = []
        for n, bound, stagger in itertools.product(self.n, self.m_min, self.more["stagger"]):
            timers = Round([bound] * n, self.offsets_of(n, stagger))
            for servers, rounds in itertools.product(self.more["servers"], self.more["rounds"]):
                values = {"stagger": stagger, "servers": servers, "rounds": rounds}
                named = [name for name in values if name in self.further or name == "servers"]
                label = "".join(f" {x}={values[x]}" for x in named if values[x] is not None)
                found.append(Setup(timers, rounds, servers, label))
        return found


def _in_whole_ms(offsets: object) -> tuple[int, ...]:
    return offsets_from(several("offsets", offsets, rounded, _core.CANDIDATES[1]))


def _recorded(text: str) -> Callable[[int], Iterable[Time]]:
    """Turns the JSON from `Grid.fixed` back into a function from n to its offsets."""
    try:
        records: dict[str, list[int]] = json.loads(text)
    except (ValueError, RecursionError):
        records = {}

    def offsets(n: int) -> list[int]:
        if str(n) not in records:
            raise ValueError(f"offsets has no record for n = {n}, got {shown(text)}")
        return records[str(n)]

    return offsets
