"""`Table`: a law as its times, each with a probability."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import _core
from .._arrays import Floats
from .._value import Value, read_only


@dataclass(frozen=True, repr=False, eq=False)
class Table(Value):
    """It needs no SciPy to be unpickled, and gives the same trials wherever it is."""

    # What the user gave, as text.
    label: str
    # In ms, and in ascending order.
    times: Floats
    chances: Floats
    # The probability beyond the last time, where the law was cut. It counts as that time.
    left_out: float

    @classmethod
    def of(
        cls, name: str, label: str, times: Floats, chances: Floats, left_out: float = 0
    ) -> Table:
        """A checked table. `name` is the argument that it comes from."""
        order = np.argsort(times, kind="stable")
        table = cls(label, read_only(times[order] + 0.0), read_only(chances[order] + 0.0), left_out)
        try:
            _ = table._native
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        return table

    def __repr__(self) -> str:
        return self.label

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        numbers = np.concatenate([self.times, self.chances, [self.left_out]], dtype="<f8")
        return hashlib.sha256(numbers.tobytes()).hexdigest()

    @cached_property
    def _native(self) -> _core.Law:
        return _core.Law(self.times, self.chances, self.left_out)
