"""Lets a function of single values take arrays of them, which broadcast as in NumPy."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from ._arguments import T, check_numbers, is_several, several

MOST_ENTRIES = 10**7

Floats: TypeAlias = NDArray[np.float64]


class Array(Protocol):
    """An array of NumPy, pandas or xarray, described without importing the last two."""

    def __array__(self) -> NDArray[Any]: ...
    def __len__(self) -> int: ...


Many: TypeAlias = Array | list[Any] | tuple[Any, ...] | range


class Argument(NamedTuple):
    """One argument as the user passed it, which may be a single value or an array."""

    name: str
    value: Any
    # Checks one entry, and gives it the form that the computation takes.
    convert: Callable[[Any], Any]
    # The type of the array that holds the converted entries.
    dtype: type = np.uint64


def any_array(*arguments: Argument) -> bool:
    return any(is_several(argument.value) for argument in arguments)


def over_columns(compute: Callable[..., Any], *arguments: Argument) -> Any:
    """Broadcasts the arguments, and calls `compute` once with a flat array for each.

    The result has the broadcast shape, and is a DataArray if an argument was one.
    """

    def on_arrays(*values: Any) -> Any:
        arrays = [_entries(a._replace(value=v)) for a, v in zip(arguments, values, strict=True)]
        shapes = " and ".join(
            f"{argument.name} {array.shape}"
            for argument, array in zip(arguments, arrays, strict=True)
            if array.ndim
        )
        try:
            shape = np.broadcast_shapes(*(array.shape for array in arrays))
        except ValueError:
            raise ValueError(f"the shapes of {shapes} do not broadcast together") from None
        if math.prod(shape) > MOST_ENTRIES:
            raise ValueError(f"the shapes of {shapes} make over {MOST_ENTRIES:,} entries")
        return compute(*(np.broadcast_to(array, shape).flatten() for array in arrays)).reshape(
            shape
        )

    # If xarray has not been imported, no value can be a DataArray, and the slow import is saved.
    values, xarray = [argument.value for argument in arguments], sys.modules.get("xarray")
    if xarray and any(isinstance(value, xarray.DataArray) for value in values):
        for name, value, *_ in arguments:
            if is_several(value) and not isinstance(value, xarray.DataArray):
                raise ValueError(
                    f"{name} has no named axes to pair with those of the DataArray beside it: "
                    "make it a DataArray too, or pass the other's .values"
                )
        # Broadcast by the axes' names, so that `ds.n` and `ds.delta` give a grid. As plain arrays
        # they would be paired entry by entry.
        return xarray.apply_ufunc(on_arrays, *values, keep_attrs=False)
    return on_arrays(*values)


def each(
    compute: Callable[..., T], *arguments: Argument, dtype: type = np.float64
) -> T | NDArray[Any]:
    """Calls `compute` for each entry. Single values give a single result."""
    if not any_array(*arguments):
        return compute(*(argument.convert(argument.value) for argument in arguments))

    def row_by_row(*columns: NDArray[Any]) -> NDArray[Any]:
        return np.fromiter(map(compute, *(column.tolist() for column in columns)), dtype)

    return cast("NDArray[Any]", over_columns(row_by_row, *arguments))


def _entries(argument: Argument) -> NDArray[Any]:
    """The checked and converted values of an argument, as an array of its own shape."""
    name, value, convert, dtype = argument
    if not is_several(value):
        return np.array(convert(value), dtype)
    if not hasattr(value, "__array__"):
        # As objects, since NumPy would turn [100, "1s"] into text and round large integers.
        value = np.array(several(name, value, lambda entry: entry, MOST_ENTRIES), object)
    if np.size(value) > MOST_ENTRIES:
        raise ValueError(f"{name} must have at most {MOST_ENTRIES:,} entries")
    if np.ma.is_masked(value):
        raise ValueError(f"{name} must have no masked entries")
    array = np.asarray(value)
    if dtype is np.uint64 and array.dtype.kind in "iuf":
        check_numbers(array, convert)
        return array.astype(dtype)
    return np.fromiter(map(convert, array.flat), dtype).reshape(array.shape)
