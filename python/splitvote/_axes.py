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


def in_whole_ms(name: str, values: object) -> list[object]:
    """Rounds the fractions in an axis of times, and drops the repeats that this makes.

    They come from ``numpy.linspace`` or a slider, whose user cares for the size and not the exact
    value, and the result's coordinates show what was used. Anything else is left to be checked.
    """
    values = in_whole_steps(values)
    given = several(name, values if is_several(values) else [values], _plain, MOST_POINTS)
    fractions = {
        value for value in given if isinstance(value, float) and value > 0 and value % 1 > 0
    }
    if fractions and min(fractions) <= 0.5 and 0 not in given:
        raise ValueError(f"{name} is in whole milliseconds, so {min(fractions):g} would become 0")
    whole = {value for value in given if isinstance(value, int | float)} - fractions
    found: list[object] = []
    for value in given:
        if not (isinstance(value, float) and value in fractions):
            found.append(value)
        elif round(value) not in whole:
            whole.add(round(value))
            found.append(round(value))
    return found


def in_whole_steps(values: object) -> object:
    """Rounds an evenly or geometrically spaced array to distinct whole numbers.

    Other values are unchanged. Among those a repeat is likely a mistake, and so is a fraction of a
    count, so they are left to be refused.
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
    spacings = (space(floats[0], floats[-1], len(floats)) for space in (np.linspace, np.geomspace))
    if not any(np.allclose(floats, spaced, 1e-5, slack) for spaced in spacings):
        return values
    return list(dict.fromkeys(map(round, values.tolist())))


def _plain(value: Any) -> Any:
    """A float of NumPy or xarray as Python's own. Other values are unchanged."""
    is_float = getattr(getattr(value, "dtype", None), "kind", "") == "f" and value.ndim == 0
    return value.item() if is_float and not np.ma.is_masked(value) else value
