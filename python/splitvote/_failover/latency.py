"""The latency between nodes: one for all links, or a matrix, which may come from zones."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._arguments import is_several, several
from .._laws.distributions import MOST_SAMPLES, Distribution, distribution, median
from .._text import shown

Matrix: TypeAlias = tuple[tuple[Distribution, ...], ...]


def link_medians(latency: Distribution | Matrix) -> list[float]:
    """The median latency of each link between two different nodes. The list is never empty."""
    if not isinstance(latency, tuple):
        return [median(latency)]
    rows = enumerate(latency)
    return [median(link) for i, row in rows for j, link in enumerate(row) if i != j] or [0]


def checked_latency(value: Any, *, keep_diagonal: bool) -> Distribution | Matrix:
    """Checks a latency. A list of lists is a matrix, and anything else holds for every link.

    The diagonal is set to 0 unless `keep_diagonal`. With zones, it is the latency between an
    eligible node and the data nodes that stand beside it.
    """
    if isinstance(value, Mapping):
        return distribution("latency", value)
    if getattr(value, "ndim", 0) >= 2:
        value = np.asarray(value)  # a DataFrame would iterate over its labels
    elif is_several(value) and not hasattr(value, "dtype"):
        value = several("latency", value, _same, MOST_SAMPLES)
    if not is_several(value) or not is_several(next(iter(value), None)):
        return distribution("latency", value)

    most = _core.NODES[1]
    rows = several(
        "latency", value, lambda row: several("a row of latency", row, _same, most), most
    )

    def link(i: int, j: int, given: object) -> Distribution:
        return distribution("latency", given) if i != j or keep_diagonal else 0.0

    return tuple(tuple(link(i, *entry) for entry in enumerate(row)) for i, row in enumerate(rows))


def zone_matrix(zones: Sequence[str], within: object, between: object) -> Matrix:
    """The latency matrix of nodes whose zones are `zones`, in order.

    A pair of zones in `between` holds in both directions, unless its reverse is given too.
    """
    names = list(dict.fromkeys(zones))
    pairs = list(itertools.permutations(names, 2))
    if isinstance(between, Mapping):
        for pair in between:
            if pair not in pairs:
                raise ValueError(
                    f"between must have pairs of two of the zones {shown(names)} as its keys, "
                    f"got {shown(pair)}"
                )
        given = {pair: distribution("between", time) for pair, time in between.items()}
        links = {(b, a): time for (a, b), time in given.items()} | given
        if missing := [pair for pair in pairs if pair not in links]:
            raise ValueError(f"between has no latency for the zones {shown(missing[0])}")
    else:
        links = dict.fromkeys(pairs, distribution("between", between))
    links |= dict.fromkeys(zip(names, names, strict=True), distribution("within", within))
    return tuple(tuple(links[a, b] for b in zones) for a in zones)


def _same(value: object) -> object:
    return value
