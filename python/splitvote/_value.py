"""What the immutable classes have in common."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

A = TypeVar("A", bound=np.ndarray[Any, Any])
# By class, the fields that older pickles lack, given those that they have. See _upgrade.py.
ADDED_FIELDS: dict[type, Callable[[dict[str, Any]], dict[str, Any]]] = {}


@dataclass(frozen=True, eq=False)
class Value:
    """A frozen dataclass that pickles as its fields, without the native objects that it caches."""

    def _set(self, **values: object) -> None:
        vars(self).update(values)

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, object]) -> None:
        for kind in ADDED_FIELDS.keys() & type(self).__mro__:
            state = ADDED_FIELDS[kind](state) | state
        for name, value in state.items():
            if isinstance(value, np.ndarray):
                # Dask hands over views of its network buffer, at any address.
                value = read_only(np.require(value, requirements=["ALIGNED"]))
            vars(self)[name] = value


def read_only(array: A) -> A:
    array.flags.writeable = False
    return array
