"""Checks the axes of a grid, for both `sweep` and `sweep_failover`."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import numpy as np

from ._arguments import is_several, several

MOST_POINTS = 10**6
H = TypeVar("H", bound=Hashable)


def axis(name: str, values: object, convert: Callable[[Any], H]) -> tuple[H, ...]:
    """The converted values of one axis, which must be distinct. A single value is an axis too."""
    found = several(name, values if is_several(values) else [values], convert, MOST_POINTS)
    if not found:
        raise ValueError(f"{name} must have at least one value, got an empty axis")
    [(commonest, count)] = Counter(found).most_common(1)
    if count > 1:
        raise ValueError(f"{name} must not have repeated values, got {commonest} {count} times")
    return found


def check_size(sizes: Mapping[str, int], most: int) -> None:
    """Refuses a grid of over `most` points. `sizes` has the length of each axis, by its name."""
    if (points := math.prod(sizes.values())) > most:
        axes = " by ".join(f"{size:,} of {name}" for name, size in sizes.items() if size > 1)
        raise ValueError(f"the values ({axes}) make {points:,} points; the limit is {most:,}")


def in_whole_steps(values: object) -> object:
    """Rounds a geometrically spaced array to distinct whole numbers. Other values are unchanged.

    Whoever writes ``numpy.geomspace`` cares for the spacing and not the exact values, and the
    result's coordinates show what was used. In any other axis, a fraction or a repeat is likely a
    mistake, and is left to be refused.
    """
    if not (isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and values.ndim == 1):
        return values
    if np.ma.is_masked(values) or not 3 <= values.size <= MOST_POINTS:
        return values
    floats = values.astype(np.float64)
    if not ((floats > 0.999) & (floats < 2.0**63)).all() or floats[0] == floats[-1]:
        return values
    # An array that was rounded already, by its dtype or by hand, may be off by up to 1.
    slack = 1 if (floats == floats.round()).all() else 0
    if not np.allclose(floats, np.geomspace(floats[0], floats[-1], len(floats)), 1e-5, slack):
        return values
    return list(dict.fromkeys(map(round, values.tolist())))
