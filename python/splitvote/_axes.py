"""The axes of any sweep."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from ._arguments import is_several, several

MOST_POINTS = 10**6
H = TypeVar("H", bound=Hashable)


def axis(name: str, values: object, convert: Callable[[Any], H]) -> tuple[H, ...]:
    found = several(name, values if is_several(values) else [values], convert, MOST_POINTS)
    if not found:
        raise ValueError(f"{name} must have at least one value, got an empty axis")
    [(commonest, count)] = Counter(found).most_common(1)
    if count > 1:
        raise ValueError(f"{name} must not have repeated values, got {commonest} {count} times")
    return found
