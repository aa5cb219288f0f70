"""What the immutable classes have in common."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

A = TypeVar("A", bound=np.ndarray[Any, Any])


@dataclass(frozen=True, eq=False)
class Value:
    """A frozen dataclass that pickles as its fields, without the native objects that it caches."""

    def _set(self, **values: object) -> None:
        vars(self).update(values)

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, object]) -> None:
        for name, value in state.items():
            vars(self)[name] = read_only(value) if isinstance(value, np.ndarray) else value


def read_only(array: A) -> A:
    array.flags.writeable = False
    return array
