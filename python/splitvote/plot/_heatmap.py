"""A sweep as colour over the margin and the timer bound."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._arguments import choice
from ._canvas import VERMILION, canvas, legend_below
from ._slices import AXES, Slices, coordinate, event_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.collections import LineCollection
    from numpy.typing import NDArray
    from xarray import Dataset

VARIABLES = ("estimate", "exact", "low", "high", "contested_bound", "linear_bound")
MOST_TICKS = 6


def heatmap(ds: Dataset, variable: str = "estimate", ax: Axes | None = None) -> Axes:
    """One of a sweep's probabilities or bounds over δ and Mmin, with a panel for each n.

    A line marks where `contested_bound` passes 1. Cells that hold 0 or NaN are grey.
    """
    variables = {choice("variable", variable, VARIABLES), "contested_bound"}
    slices = Slices.of(ds, ["m_min", "delta"], sorted(variables), (1, 4))
    if ax is not None and slices.columns > 1:
        raise ValueError("ax holds the map of one n: select it first, as in ds.sel(n=5)")
    panels = canvas(ax, 1, slices.columns, size=(7.5, 4))
    from matplotlib import colormaps
    from matplotlib.colors import LogNorm

    values = np.stack([piece[variable].values for _, piece in slices.pieces])
    values = np.ma.masked_where(~(values > 0), np.minimum(values, 1e100))
    low, high = (values.min(), values.max()) if values.count() else (1, 1)
    scale = LogNorm(min(low, high / 2), high)
    colours = colormaps["viridis"].with_extremes(bad="0.85")
    for panel, (label, piece), cells in zip(panels, slices.pieces, values, strict=True):
        # A cell for each point, however unevenly the axes are spaced.
        image = panel.imshow(
            cells, colours, scale, aspect="auto", origin="lower", interpolation="nearest"
        )
        tick(panel.xaxis, piece["delta"].values)
        tick(panel.yaxis, piece["m_min"].values)
        panel.set(xlabel=AXES["delta"], ylabel=AXES["m_min"])
        panel.set_title(label, fontsize="medium")
        edge = panel.add_collection(border(piece["contested_bound"].values > 1), autolim=False)
        if ax is None:
            panel.label_outer()
    panels[0].figure.colorbar(image, ax=panels, label=f"{event_name(ds)}: {variable}")
    if slices.caveat:
        panels[0].figure.suptitle(slices.caveat)
    if ax is None and (ds["contested_bound"] > 1).any():
        legend_below(panels[0], [("contestedBound passes 1", edge)], 1, own=True)
    return panels[0]


def tick(axis: Axis, values: NDArray[Any]) -> None:
    places = range(0, len(values), -(-len(values) // MOST_TICKS))
    axis.set_ticks(places, [coordinate(values[i], 1e7) for i in places], parse_math=False)


def border(inside: NDArray[np.bool_]) -> LineCollection:
    """The edges between the cells that are inside and those that are not."""
    from matplotlib.collections import LineCollection

    upright = [[(x + 0.5, y - 0.5), (x + 0.5, y + 0.5)] for y, x in np.argwhere(np.diff(inside))]
    steps = np.argwhere(np.diff(inside, axis=0))
    level = [[(x - 0.5, y + 0.5), (x + 0.5, y + 0.5)] for y, x in steps]
    return LineCollection(upright + level, color=VERMILION, linewidth=2, capstyle="projecting")
