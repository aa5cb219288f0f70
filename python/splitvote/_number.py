"""Lets a result such as `Estimate` be compared, formatted and calculated with like a number."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def _plain(thing: Any) -> Any:
    return thing.value if isinstance(thing, Number) else thing


def _on_values(operation: Callable[..., T]) -> Callable[..., T]:
    """Makes a method that applies `operation` with each `Number` replaced by its value."""

    def method(*operands: Any) -> T:
        return operation(*map(_plain, operands))

    return method


def _both_ways(operation: Callable[[Any, Any], Any]) -> tuple[Callable[..., Any], ...]:
    """The methods for ``self + other`` and for ``other + self``."""
    return _on_values(operation), _on_values(lambda own, other: operation(other, own))


class Number:
    """A mixin that acts as its `value`. Arithmetic gives plain numbers, with no uncertainty."""

    value: float

    __lt__, __le__ = _on_values(operator.lt), _on_values(operator.le)
    __gt__, __ge__ = _on_values(operator.gt), _on_values(operator.ge)
    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __divmod__, __rdivmod__ = _both_ways(divmod)
    __pow__, __rpow__ = _both_ways(operator.pow)
    __neg__, __pos__, __abs__ = _on_values(operator.neg), _on_values(operator.pos), _on_values(abs)
    __int__, __round__, __trunc__ = _on_values(int), _on_values(round), _on_values(math.trunc)
    __floor__, __ceil__ = _on_values(math.floor), _on_values(math.ceil)
    # Every numbers.Real must have these two, and Fraction and Decimal use them in comparisons.
    real, imag = property(operator.attrgetter("value"), doc="The value, as for a float."), 0.0

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, spec: str) -> str:
        # As for any object, a bare f"{x}" is str(x), which shows the uncertainty too.
        return format(self.value, spec) if spec else str(self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return getattr(ufunc, method)(*map(_plain, inputs), **keywords)


numbers.Real.register(Number)
