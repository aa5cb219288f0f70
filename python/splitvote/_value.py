"""`Value`, the base of the package's immutable classes, and how those are pickled."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

A = TypeVar("A", bound=np.ndarray[Any, Any])
# For each class whose fields have changed, a function from the fields in a pickle of any age to
# today's. `_upgrade.install` fills this in.
UPGRADES: dict[type, Callable[[dict[str, Any]], dict[str, Any]]] = {}


@dataclass(frozen=True, eq=False)
class Value:
    """A frozen dataclass that pickles as its fields alone.

    Many subclasses cache their counterpart in the Rust core as `_native`. That is left out of the
    pickle, and is built again on first use.
    """

    def _set(self, **values: object) -> None:
        """Sets attributes while a value is being made, which a frozen dataclass would refuse."""
        vars(self).update(values)

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, object]) -> None:
        for kind in UPGRADES.keys() & type(self).__mro__:
            state = UPGRADES[kind](state)
        for name, value in state.items():
            if isinstance(value, np.ndarray):
                # Dask unpickles an array as a view of its network buffer, which may not be aligned
                # for its type. Such an array is copied.
                value = read_only(np.require(value, requirements=["ALIGNED"]))
            vars(self)[name] = value


def read_only(array: A) -> A:
    array.flags.writeable = False
    return array
