"""Gives each value of the hue its colour, explained in the legend or, for many, on a colour bar."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ._legend import key
from ._slices import Slices, axis_label, is_graded
from ._style import MARKERS, Inks, Look, marker, next_colours, scaled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# With more values than this, a colour bar takes less room than their entries would.
MOST_IN_LEGEND = 6


def series_looks(panels: Sequence[Axes], slices: Slices) -> list[Look]:
    """A look for each value of the hue. It also adds their legend entries, or the colour bar."""
    labels = slices.labels()
    if len(labels) > MOST_IN_LEGEND and is_graded(slices.ds, list(slices.hue)):
        colours = Inks.of(panels[0]).gradient(len(labels))
        _colour_bar(panels, slices, colours)
        return [{"color": colour, "markersize": scaled("markersize", 0.4)} for colour in colours]
    pairs = zip(next_colours(panels[0], len(labels)), itertools.cycle(MARKERS))
    looks = [marker(shape) | {"color": colour} for colour, shape in pairs]
    for panel, (label, look) in itertools.product(panels, zip(labels, looks, strict=True)):
        key(panel, label, look | {"linestyle": "-"})
    return looks


def _colour_bar(panels: Sequence[Axes], slices: Slices, colours: list[object]) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import ListedColormap, Normalize

    from ._ticks import cell_ticks

    [(name, places)] = slices.hue.items()
    steps = ScalarMappable(Normalize(-0.5, len(colours) - 0.5), ListedColormap(colours))  # type: ignore[arg-type]
    bar = panels[0].figure.colorbar(steps, ax=panels, label=axis_label(slices.ds, name))
    cell_ticks(bar.ax.yaxis, slices.ds[name].values[places])
