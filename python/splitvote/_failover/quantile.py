"""Quantiles of simulated times, with distribution-free intervals."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._estimate import Estimate
from .._value import read_only


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Quantile(Estimate):
    """An estimate of a quantile. It keeps the sorted values, for an interval at any confidence."""

    _level: float
    _sorted: NDArray[np.float64] = field(compare=False)

    @classmethod
    def _of(cls, values: NDArray[np.float64], level: float, seed: int) -> Quantile:
        """The nearest-rank quantile. Infinite values count like any other.

        It is NaN if the values are far too few for that level, unless most are infinite.
        """
        ordered = read_only(np.sort(values))
        value, stderr = _core.sorted_quantile(ordered, level)
        if not _core.is_within_reach(level, len(ordered)) and np.isfinite(
            ordered[len(ordered) // 2]
        ):
            value = np.nan
        return cls(value, stderr, len(ordered), seed=seed, _level=level, _sorted=ordered)

    def _interval(self, tail: float) -> tuple[float, float]:
        return _core.quantile_interval(self._sorted, self._level, tail)
