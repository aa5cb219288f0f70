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


def rounded(value: Any) -> Any:
    """A fraction as the nearest integer. Other values are unchanged, and are left to be checked.

    It comes from ``numpy.linspace`` or a slider, whose user cares for the size and not the exact
    value, and the result shows what was used. Halves go up, or 1.5 and 2.5 would both become 2.
    """
    value = _plain(value)
    return math.floor(value + 0.5) if isinstance(value, float) and value % 1 > 0 else value


def in_whole_ms(name: str, values: object) -> list[object]:
    """An axis of times, `rounded`, and without the repeats that this makes."""
    values = in_whole_steps(values)
    given = several(name, values if is_several(values) else [values], _plain, MOST_POINTS)
    times = [rounded(value) for value in given]
    taken = {
        time
        for time, value in zip(times, given, strict=True)
        if time is value and isinstance(time, int | float)
    }
    has_zero, found = 0 in taken, []
    for time, value in zip(times, given, strict=True):
        if time is value:
            found.append(time)
        elif time == 0 and not has_zero:
            raise ValueError(f"{name} is in whole milliseconds, so {value:g} would become 0")
        elif time not in taken:
            taken.add(time)
            found.append(time)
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
    return list(dict.fromkeys(int(rounded(value)) for value in values.tolist()))


def _plain(value: Any) -> Any:
    """A float of NumPy or xarray as Python's own. Other values are unchanged."""
    is_float = getattr(getattr(value, "dtype", None), "kind", "") == "f" and value.ndim == 0
    return value.item() if is_float and not np.ma.is_masked(value) else value
