"""A sweep as colour over the margin and the timer bound."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from .._arguments import choice
from .._deferred import matplotlib, xarray
from ._cells import Cells
from ._legend import key, legend
from ._slices import Slices, checked, event_name, is_of_votes

Variable: TypeAlias = Literal["estimate", "exact", "low", "high", "contested_bound", "linear_bound"]
VARIABLES: dict[Variable, str] = {
    "estimate": "estimate",
    "exact": "exact",
    "low": "lower 95% limit",
    "high": "upper 95% limit",
    "contested_bound": "contestedBound",
    "linear_bound": "linear bound",
}


def heatmap(
    ds: xarray.Dataset, variable: Variable = "estimate", ax: matplotlib.axes.Axes | None = None
) -> matplotlib.axes.Axes:
    """Plot one of a sweep's variables as colour over δ and Mmin (in ms), with a panel for each n.

    A line marks where `contested_bound` passes 1. Cells that hold 0 or NaN have a cross.

    Args:
        ds: From `sweep`, whole or sliced.
        variable: "estimate", "low", "high", "exact", "contested_bound" or "linear_bound". Of a
            sweep that sampled nothing, the exact probability stands in for the estimate.
        ax: Where to draw, if there is only one panel. By default, on a new figure.

    Returns:
        The axes of the first panel, whose ``figure`` holds them all.

    Raises:
        ValueError: If `ds` lacks what is to be drawn, or needs several panels while `ax` is given.

    Warns:
        UserWarning: If values of n are left out, beyond 24 panels. The title says so too.

    Examples:
        >>> import splitvote as sv
        >>> ax = sv.plot.heatmap(sv.sweep(5, [1, 10, 100], ["1s", "3s", "10s"], method="exact"))
    """
    variable, along = choice("variable", variable, VARIABLES), ["m_min", "delta"]
    if variable == "estimate" and getattr(ds, "attrs", {}).get("method") == "exact":
        variable = "exact"
    bounds = set() if is_of_votes(ds) else {"contested_bound"}
    ds = checked(ds, along, sorted({variable, *bounds}), "sweep")
    label = f"{event_name(ds)}, {VARIABLES[variable]}"
    cells = Cells(Slices.of(ds, along, []), ax)
    cells.paint([np.minimum(piece[variable].values, 1e100) for piece in cells.pieces], label)
    if not bounds:
        return cells.panels[0]
    vacuous = [piece["contested_bound"].values > 1 for piece in cells.pieces]
    look = cells.outline(vacuous)
    if any(inside.any() and not inside.all() for inside in vacuous):
        key(cells.panels[0], "contestedBound passes 1", look)
    legend(cells.panels[0], strip=0.15)
    return cells.panels[0]
