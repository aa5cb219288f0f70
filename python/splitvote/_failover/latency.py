"""The latency between nodes: one for all links, or a matrix."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._arguments import is_several, several
from .distributions import MOST_SAMPLES, Distribution, distribution, median

Matrix: TypeAlias = tuple[tuple[Distribution, ...], ...]


def link_medians(latency: Distribution | Matrix) -> list[float]:
    if not isinstance(latency, tuple):
        return [median(latency)]
    rows = enumerate(latency)
    return [median(link) for i, row in rows for j, link in enumerate(row) if i != j] or [0]


def checked_latency(value: Any) -> Distribution | Matrix:
    if getattr(value, "ndim", 0) >= 2:
        value = np.asarray(value)  # a DataFrame would iterate over its labels
    elif is_several(value) and not hasattr(value, "dtype"):
        value = several("latency", value, _same, MOST_SAMPLES)
    if not is_several(value) or not is_several(next(iter(value), None)):
        return distribution("latency", value)

    most = _core.NODES[1]
    rows = several(
        "latency", value, lambda row: several("a row of latency", row, _same, most), most
    )
    return tuple(
        tuple(0.0 if i == j else distribution("latency", link) for j, link in enumerate(row))
        for i, row in enumerate(rows)
    )


def _same(value: object) -> object:
    return value
