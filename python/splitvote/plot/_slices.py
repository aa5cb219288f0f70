"""A sweep's dataset, perhaps sliced or reloaded, cut into the pieces that a plot shows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arguments import instance

if TYPE_CHECKING:
    from xarray import Dataset

AXES = {"n": "candidates n", "delta": "margin δ (ms)", "m_min": "timer bound Mmin (ms)"}
_VALUES = {"n": "n = {:,}", "delta": "δ = {:,} ms", "m_min": "Mmin = {:,} ms"}


@dataclass(frozen=True)
class Slices:
    # Each piece with its label, row by row.
    pieces: list[tuple[str, Dataset]]
    rows: int
    columns: int
    # Says what was left out, if anything.
    caveat: str

    @classmethod
    def of(
        cls,
        ds: Dataset,
        along: Sequence[str],
        variables: Sequence[str],
        most: tuple[int, int],
        maker: str = "sweep",
    ) -> Slices:
        """Pieces that vary only `along` these axes, in at most so many rows and columns."""
        ds, names = _checked(ds, along, variables, maker)
        others = sorted((name for name in names if name not in along), key=lambda n: ds.sizes[n])
        if len(others) > len(most):
            raise ValueError(f"ds varies over too many axes for one plot: select one {others[0]}")
        chosen, left_out = {}, []
        for name, room in zip(others, most[2 - len(others) :], strict=True):
            size = ds.sizes[name]
            chosen[name] = np.linspace(0, size - 1, min(size, room)).round().astype(int)
            if size > room:
                left_out.append(f"{room} of {size:,} values of {name}")
        pieces = []
        for indices in itertools.product(*chosen.values()):
            piece = ds.isel(dict(zip(others, indices, strict=True))).transpose(*along)
            fixed = (_value(piece, name) for name in names if name in others)
            pieces.append((", ".join(fixed), piece))
        rows, columns = [1, 1, *map(len, chosen.values())][-2:]
        return cls(pieces, rows, columns, f"Showing {' and '.join(left_out)}" if left_out else "")


def axis_label(ds: Dataset, name: str) -> str:
    return name + (f" ({unit})" if (unit := ds[name].attrs.get("units")) else "")


def coordinate(value: Any, long: float = np.inf) -> str:
    """From `long` on, a number is rounded."""
    if isinstance(value, str):
        return value
    return (
        f"{value:.2g}" if value >= long else f"{int(value):,}" if value % 1 == 0 else f"{value:.4g}"
    )


def _value(piece: Dataset, name: str) -> str:
    value = piece[name].item()
    if name in _VALUES:
        return _VALUES[name].format(value)
    return f"{name} = {coordinate(value)} {piece[name].attrs.get('units', '')}".rstrip()


def event_name(ds: Dataset) -> str:
    rounds = int(ds.attrs.get("rounds", 1))
    return "P(contested)" if rounds == 1 else f"P({rounds} rounds all contested)"


def _checked(
    ds: Dataset, along: Sequence[str], variables: Sequence[str], maker: str
) -> tuple[Dataset, list[str]]:
    """With its numeric axes in order, and the names of all of them."""
    from xarray import Dataset

    instance("ds", ds, Dataset)
    if missing := [name for name in [*along, *variables] if name not in ds.variables]:
        raise ValueError(f"ds must come from {maker}, but it has no {', '.join(missing)}")
    names = list(AXES) if maker == "sweep" else list(map(str, ds.dims))
    if unknown := [str(name) for name in ds.dims if name not in names]:
        raise ValueError(f"ds may vary over n, delta and m_min only: select one {unknown[0]}")
    if empty := [str(name) for name, size in ds.sizes.items() if not size]:
        raise ValueError(f"ds has no points: its {empty[0]} axis is empty")
    ds = ds[list(variables)]
    ds = ds.expand_dims([name for name in names if name in ds.coords and name not in ds.dims])
    ds = ds.sortby([name for name in ds.dims if ds[name].dtype.kind in "iuf"])
    return ds, [name for name in names if name in ds.dims]
