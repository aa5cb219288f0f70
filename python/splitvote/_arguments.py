"""Checks the arguments that users pass, and converts them to what the Rust core takes.

Most functions here take the argument's name first, so that an error can name it. A wrong type
raises TypeError, and a bad value ValueError.
"""

from __future__ import annotations

import itertools
import math
import numbers
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set, Sized
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.random import BitGenerator, Generator, SeedSequence
from numpy.typing import NDArray

from . import _core
from ._number import Number
from ._text import encodable, shown

T = TypeVar("T")
Option = TypeVar("Option", bound=str)
Integer = TypeVar("Integer", np.int64, np.uint64)

Whole: TypeAlias = int | float | np.integer[Any]
Time: TypeAlias = Whole | np.floating[Any] | str | timedelta | np.timedelta64
Rng: TypeAlias = (
    int | np.integer[Any] | Sequence[int] | SeedSequence | BitGenerator | Generator | None
)
# The least and the greatest value allowed. The core exports its own limits in this form.
Limit: TypeAlias = tuple[int, int]

INT64: Limit = (-(2**63), 2**63 - 1)
UINT64: Limit = (0, 2**64 - 1)
# Floats cannot hold every integer above this, so a larger one may have been rounded.
LARGEST_EXACT_FLOAT = 2**53
MOST_SEED_WORDS = 10_000
_NANOSECOND = np.timedelta64(1, "ns")


class Misuse(ValueError):
    """An argument is missing or cannot be parsed. Its name is kept apart from the rest of the
    message, so that the command line can put its own flag there."""

    def __init__(self, before: str, argument: str, after: str = "") -> None:
        super().__init__(before, argument, after)
        self.before, self.argument, self.after = before, argument, after

    def __str__(self) -> str:
        return self.before + self.argument + self.after


def wrong_type(name: str, allowed: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {allowed}, got {shown(value)} ({type(value).__name__})")


def instance(name: str, value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise wrong_type(name, f"of type {kind.__name__}", value)
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def choice(name: str, value: object, options: Collection[Option]) -> Option:
    if isinstance(value, str) and value in options:
        return cast(Option, value)
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"{name} must be one of {', '.join(map(repr, options))}, got {shown(value)}")


def _number(name: str, value: object, allowed: str) -> Any:
    """Unwraps a real number from a 0-d array or an `Estimate`, without rounding it.

    A bool and a ``timedelta64`` are refused, although they count as integers elsewhere. `allowed`
    tells the error message what the argument may be.
    """
    if getattr(value, "dims", None) == ():
        value = np.asarray(value)  # a single entry of an xarray dataset
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, Number):
        value = value.value
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, numbers.Real | Decimal):
        raise wrong_type(name, allowed, value)
    return math.nan if isinstance(value, Decimal) and value.is_nan() else value


def real(name: str, value: object, allowed: str = "a number") -> float:
    """A number as a float. One that is too large becomes infinite, for the caller to refuse."""
    number = _number(name, value, allowed)
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def share(name: str, value: object) -> float:
    """A number strictly between 0 and 1."""
    number = real(name, value)
    if not 0 < number < 1:
        raise ValueError(f"{name} must be above 0 and below 1, got {shown(value)}")
    return number


def probability(name: str, value: object) -> Fraction:
    """A number from 0 to 1, with no rounding."""
    number = _number(name, value, "a number")
    if not 0 <= number <= 1:
        raise ValueError(f"{name} must be from 0 to 1, got {shown(value)}")
    is_exact = isinstance(number, Fraction | Decimal)
    return Fraction(number if is_exact else float(number))


def whole(name: str, value: object, limit: Limit, allowed: str = "an integer") -> int:
    """An integer within `limit`. A float such as 1e6 counts, unless it may have been rounded."""
    if type(value) is not int:
        number = _number(name, value, allowed)
        exact = isinstance(number, numbers.Rational) or abs(float(number)) <= LARGEST_EXACT_FLOAT
        if not exact:
            raise ValueError(
                f"{name} must be an integer, or a whole float up to 2**53, got {shown(value)}"
            )
        if number != int(number):
            raise ValueError(f"{name} must be a whole number, got {shown(value)}")
        value = int(number)
    low, high = limit
    if not low <= value <= high:
        raise ValueError(f"{name} must be from {low} to {high}, got {shown(value)}")
    return value


def _with_unit(name: str, value: object) -> Fraction | None:
    """The exact milliseconds in text or a timedelta. None for a value of any other type."""
    if isinstance(value, str):
        return _core.parse_time(name, encodable(value))
    if isinstance(value, timedelta):
        return Fraction(value // timedelta(microseconds=1), 1000)
    if not isinstance(value, np.timedelta64):
        return None
    unit, step = np.datetime_data(value.dtype)
    if np.isnat(value) or unit not in {"W", "D", "h", "m", "s", "ms", "us", "ns"}:
        raise ValueError(f"{name} must be a time in weeks to nanoseconds, got {shown(value)}")
    nanos = int(np.array(1, dtype=f"m8[{unit}]") // _NANOSECOND)
    return Fraction(int(value.astype(np.int64)) * step * nanos, 10**6)


_A_TIME = 'milliseconds, a time such as "10s", or a timedelta'


def whole_ms(name: str, value: object, limit: Limit) -> int:
    """A time in whole milliseconds."""
    millis = None if type(value) is int else _with_unit(name, value)
    if millis is not None and millis.denominator != 1:
        raise ValueError(f"{name} must be a whole number of milliseconds, got {shown(value)}")
    return whole(name, value if millis is None else int(millis), limit, _A_TIME)


def ms(name: str, value: object) -> float:
    """A time from 0 to a day, in milliseconds that need not be whole."""
    millis = _millis(name, value)
    _core.check_time(name, millis)
    return millis


def any_ms(name: str, value: object) -> float:
    """As `ms`, but of any length."""
    if not (millis := _millis(name, value)) >= 0:
        raise ValueError(f"{name} must be a time of 0 or more, got {shown(value)}")
    return millis


def _millis(name: str, value: object) -> float:
    with_unit = _with_unit(name, value)
    return real(name, value if with_unit is None else with_unit, _A_TIME)


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with a leading ~ expanded. As in a shell, the ~name of an unknown user stays."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises RuntimeError)


def is_several(value: object) -> bool:
    """Whether `value` is a collection. Text, bytes and 0-d arrays count as single values."""
    if isinstance(value, (int, str, bytes, bytearray)) or getattr(value, "ndim", 1) == 0:
        return False
    return isinstance(value, Iterable)


def several(
    name: str, values: Any, convert: Callable[[Any], T], most: int, *, ordered: bool = True
) -> tuple[T, ...]:
    """Converts each entry of a collection, which may have at most `most` of them.

    A set is accepted only if `ordered` is false. An endless iterator is refused, not exhausted.
    """
    if not is_several(values) or isinstance(values, Mapping | Set if ordered else Mapping):
        raise wrong_type(name, "a sequence", values)
    if isinstance(values, range):
        values = values[: most + 1]  # since `len` overflows on a very long one
    known_long = isinstance(values, Sized) and len(values) > most
    taken = [] if known_long else list(itertools.islice(values, most + 1))
    if known_long or len(taken) > most:
        raise ValueError(f"{name} must have at most {most:,} entries")
    return tuple(map(convert, taken))


def whole_array(name: str, values: object, dtype: type[Integer]) -> NDArray[Integer]:
    """An array of integers of any shape, with no value rounded or wrapped on the way."""
    limit = INT64 if dtype is np.int64 else UINT64
    most = _core.SAMPLED_TIMES[1]
    if isinstance(values, range) and values[most:]:
        raise ValueError(f"{name} must have at most {most:,} entries")
    # NumPy would turn a list that holds both -1 and 2**63 into floats.
    array = np.asarray(values, dtype=None if hasattr(values, "__array__") else object)
    if array.size > most:
        raise ValueError(f"{name} must have at most {most:,} entries")
    if array.dtype.kind not in "iuf":
        entries = [whole(name, entry, limit, "integers") for entry in array.flat]
        return np.array(entries, dtype).reshape(array.shape)
    if array.dtype != dtype:
        check_numbers(array, lambda entry: whole(name, entry, limit))
    return array.astype(dtype, copy=False)


def check_numbers(array: NDArray[Any], check: Callable[[Any], int]) -> None:
    """Checks that a numeric array holds whole numbers within a range, without a Python loop.

    `check` tests one entry. It need only see the first fraction, the minimum and the maximum.
    """
    if array.dtype.kind == "f":
        for fraction in array[np.floor(array) < array][:1]:
            try:
                check(fraction.item())
            except ValueError as error:
                raise ValueError(f"{error}: round the array first, with its .round()") from None
    for extreme in [array.min(), array.max()] if array.size else []:
        check(extreme.item())


def seed_from(rng: Rng) -> int:
    """The 63-bit seed that `rng` stands for. Passing that seed as `rng` gives the same results."""
    if type(rng) is int and 0 <= rng < 2**63:
        return rng
    allowed = "None, a non-negative integer, a SeedSequence or a NumPy generator"
    if isinstance(rng, bool):
        raise wrong_type("rng", allowed, rng)
    if is_several(rng):
        several("rng", rng, id, MOST_SEED_WORDS)  # NumPy would try to hash any number of them
    try:
        generator = np.random.default_rng(rng)
    except TypeError:
        raise wrong_type("rng", allowed, rng) from None
    except ValueError:
        raise ValueError(f"rng must be {allowed}, got {shown(rng)}") from None
    # As in SciPy, rng=1 and rng=default_rng(1) give the same results, so a generator that has not
    # been used yet stands for its own seed. It is drawn from in any case, so that passing it again
    # gives new results.
    entropy = getattr(generator.bit_generator.seed_seq, "entropy", None)
    own_seed = int(entropy) if isinstance(entropy, int | np.integer) and entropy < 2**63 else None
    unused = generator.bit_generator.state == np.random.PCG64(own_seed).state
    drawn = int(generator.integers(2**63))
    return own_seed if own_seed is not None and unused else drawn
