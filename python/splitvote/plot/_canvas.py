"""Figures, colours and legends that all the plots share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._arguments import instance

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

# Okabe and Ito's palette, whose colours stay apart in every common kind of colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK, GREY = PALETTE


def canvas(
    ax: Axes | None, rows: int = 1, columns: int = 1, size: tuple[float, float] = (7.5, 4.6)
) -> list[Axes]:
    """The caller's axes, or the panels of a new figure, which is `size` inches if it has one."""
    from matplotlib.axes import Axes

    if ax is not None:
        return [instance("ax", ax, Axes)]
    from matplotlib import pyplot

    inches = max(size[0], 3.3 * columns + 0.6), max(size[1], 2.6 * rows + 1.2)
    _, panels = pyplot.subplots(
        rows, columns, sharex=True, sharey=True, squeeze=False, figsize=inches, layout="constrained"
    )
    return list(panels.flat)


def tidy(ax: Axes) -> None:
    ax.grid(alpha=0.25, linewidth=0.6)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)


def legend(
    owner: Axes | Figure | SubFigure,
    entries: Sequence[tuple[str, Artist | tuple[Artist, ...]]],
    **options: Any,
) -> None:
    """Labels appear as given, where Matplotlib would read "$" as maths and skip "_name"."""
    handles: list[Any] = [handle for _, handle in entries]
    options.setdefault("fontsize", "small")
    drawn = owner.legend(handles, ["-"] * len(entries), **options)
    for text, (label, _) in zip(drawn.get_texts(), entries, strict=True):
        text.set(text=label, parse_math=False, usetex=False)


def has_room_outside(ax: Axes) -> bool:
    """With no layout engine to make room, a legend outside the axes would be cut off."""
    figure = ax.get_figure(root=True)
    return figure is not None and figure.get_layout_engine() is not None


def legend_below(
    ax: Axes, entries: Sequence[tuple[str, Artist | tuple[Artist, ...]]], columns: int, own: bool
) -> None:
    """Under the figure, if it is our `own`. Otherwise we may touch only the axes."""
    if own:
        legend(ax.figure, entries, loc="outside lower center", ncols=columns, frameon=False)
    elif has_room_outside(ax):
        legend(ax, entries, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
    else:
        legend(ax, entries, loc="best", ncols=1 + (len(entries) > 7), fontsize="x-small")
