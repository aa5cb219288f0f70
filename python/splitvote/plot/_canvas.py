"""Makes a figure and its panels, and measures and wraps text to fit them."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._arguments import instance

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A panel's width and height in inches: where the figure may grow, and the least that is readable.
ROOMY_PANEL, SMALLEST_PANEL = (3.0, 2.4), (2.0, 1.9)
# The width of an average character, as a share of the font's size.
CHARACTER = 0.55


def canvas(
    ax: Axes | None, count: int = 1, columns: int = 1, size: tuple[float, float] = (0, 0)
) -> list[Axes]:
    """The caller's axes, or `count` panels of a new figure, row by row.

    A style that sets the figure's size is taken to be for a printed page, so its width is kept, and
    panels wrap into more rows. Otherwise the figure grows to fit them. `size` then gives its least
    width and its height, in inches, with 0 for no preference.
    """
    from matplotlib import rcParams, rcParamsDefault
    from matplotlib.axes import Axes

    if ax is not None:
        return [instance("ax", ax, Axes)]
    from matplotlib import pyplot

    width, height = rcParams["figure.figsize"]
    if [width, height] == rcParamsDefault["figure.figsize"]:
        rows = -(-count // columns)
        width = max(width, size[0], ROOMY_PANEL[0] * columns + 0.6)
        height = size[1] or max(height if count == 1 else 0, ROOMY_PANEL[1] * rows + 0.8)
    else:
        columns = max(min(columns, int(width / SMALLEST_PANEL[0])), 1)
        rows = -(-count // columns)
        height = max(height, SMALLEST_PANEL[1] * rows + 0.4) if rows > 1 else height
    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    panels = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    for spare in panels[count:]:
        spare.remove()
    return panels[:count]


def is_one_column() -> bool:
    """Whether a new figure is too narrow for panels side by side."""
    from matplotlib import rcParams

    return bool(rcParams["figure.figsize"][0] < 2 * SMALLEST_PANEL[0])


def label_axes(panels: Sequence[Axes], x: str, y: str) -> None:
    """Labels the first panel of each row, and the lowest of each column."""
    columns = panels[0].get_gridspec().ncols if len(panels) > 1 else 1  # type: ignore[union-attr]
    for index, panel in enumerate(panels):
        if index % columns == 0:
            panel.set_ylabel(y)
        if index + columns >= len(panels):
            panel.set_xlabel(x)
            if len(panels) > 1:
                panel.tick_params(labelbottom=True)


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def inches(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes."""
    box, dots = ax.get_window_extent(), figure_of(ax).dpi
    return box.width / dots, box.height / dots


def wrapped(text: str, width: float, size: str = "axes.labelsize") -> str:
    """Wraps text to about `width` inches, in lines of similar length.

    `size` is the key in ``rcParams`` of the text's font size.
    """
    most = max(int(72 * width / (CHARACTER * points(size))), 16)

    def evenly(line: str) -> str:
        count = len(textwrap.wrap(line, most, break_long_words=False))
        tries = (textwrap.wrap(line, n, break_long_words=False) for n in range(8, most + 1))
        return "\n".join(next(lines for lines in tries if len(lines) <= count))

    return "\n".join(line if len(line) <= most else evenly(line) for line in text.split("\n"))


def points(size: str) -> float:
    """The font size in points for a key of ``rcParams``, whose value may be such as "large"."""
    from matplotlib import rcParams
    from matplotlib.font_manager import FontProperties

    return FontProperties(size=rcParams[size]).get_size_in_points()  # type: ignore[index]
