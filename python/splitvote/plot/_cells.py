"""Maps with a cell for each point of a sweep, however unevenly its axes are spaced."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ._canvas import inches, label_axes, wrapped
from ._slices import Slices, axis_label
from ._style import Inks, Look, colour_map, literal, marker, scaled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colorbar import Colorbar
    from numpy.typing import NDArray


class Cells:
    """The panels of a map. Cells are placed by index, so they are all the same size."""

    def __init__(self, slices: Slices, ax: Axes | None) -> None:
        filled = slices.panels(ax)
        self.panels = [panel for panel, _ in filled]
        self.pieces = [piece for _, [piece] in filled]
        self.inks = Inks.of(self.panels[0])
        # A cell with no value gets a cross that fits it. Left blank, it would look like one end of
        # a grey colour map.
        cell = min(inches(self.panels[0])) / max(slices.ds.sizes[name] for name in slices.along)
        size = min(scaled("markersize", 1), 50 * cell)
        self.cross: Look = marker("x") | {
            "linestyle": "",
            "color": self.inks.ink,
            "markersize": size,
        }
        self._slices = slices

    def paint(self, values: Sequence[NDArray[np.float64]], label: str) -> Colorbar:
        """Colours each panel's cells by its array in `values`, on one shared logarithmic scale.

        A cell whose value is 0, infinite or NaN has no place on that scale, and gets a cross.
        """
        from matplotlib.colors import LogNorm

        from ._ticks import cell_ticks, log_ticks

        stacked = np.stack(values)
        cells = np.ma.masked_where(~((stacked > 0) & np.isfinite(stacked)), stacked)
        low, high = (cells.min(), cells.max()) if cells.count() else (1, 1)
        scale, (y, x), ds = LogNorm(min(low, high / 2), high), self._slices.along, self._slices.ds
        for panel, own in zip(self.panels, cells, strict=True):
            image = panel.imshow(
                own, colour_map(), scale, aspect="auto", origin="lower", interpolation="nearest"
            )
            panel.grid(visible=False, which="both")  # its lines would cut through the cells
            panel.minorticks_off()
            rows, columns = np.nonzero(np.ma.getmaskarray(own))
            panel.plot(columns, rows, scalex=False, scaley=False, **self.cross)
        bar = self.panels[0].figure.colorbar(image, ax=self.panels)
        bar.set_label(literal(wrapped(label, inches(bar.ax)[1])))
        log_ticks(bar.ax.yaxis)
        for panel in self.panels:
            cell_ticks(panel.xaxis, ds[x].values)
            cell_ticks(panel.yaxis, ds[y].values)
        label_axes(self.panels, axis_label(ds, x), axis_label(ds, y))
        return bar

    def outline(self, regions: Sequence[NDArray[np.bool_]]) -> Look:
        """Draws the border of a region in each panel, and returns the look of that line."""
        from matplotlib.collections import LineCollection
        from matplotlib.patheffects import withStroke

        # A line of ink with a border of paper is visible on every colour of any colour map.
        edged = [withStroke(linewidth=scaled("linewidth", 2), foreground=self.inks.paper)]
        look = {"color": self.inks.ink, "linestyle": "-", "path_effects": edged}
        for panel, inside in zip(self.panels, regions, strict=True):
            sides, tops = np.argwhere(np.diff(inside)), np.argwhere(np.diff(inside, axis=0))
            upright = [[(x + 0.5, y - 0.5), (x + 0.5, y + 0.5)] for y, x in sides]
            level = [[(x - 0.5, y + 0.5), (x + 0.5, y + 0.5)] for y, x in tops]
            for colour, width in [(self.inks.paper, 2), (self.inks.ink, 1)]:
                lines = LineCollection(upright + level, color=colour, capstyle="projecting")
                lines.set_linewidth(scaled("linewidth", width))
                panel.add_collection(lines, autolim=False)
        return look
