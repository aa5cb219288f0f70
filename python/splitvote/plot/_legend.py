"""Makes an ordinary Matplotlib legend, and shrinks it or makes room so that it hides no data."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._canvas import figure_of, points
from ._style import Look, literal, uses_tex

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend
    from matplotlib.transforms import Bbox

# The share of the axes that a legend may cover.
MOST_AREA = 0.2
READABLE_FONT, SMALLEST_FONT = 7, 5.5
TIGHT = {"labelspacing": 0.25, "handletextpad": 0.5, "columnspacing": 0.9, "borderpad": 0.3}


def label_for(text: str) -> str:
    """Makes the user's text safe as a label. A legend would skip one that begins with "_"."""
    return literal(f" {text}" if text.startswith("_") else text)


def key(ax: Axes, label: str, look: Look) -> None:
    """Adds a legend entry that belongs to no single curve, unless the label is there already.

    The entry is an empty artist on the axes, so it survives if the user calls ``ax.legend`` again.
    """
    if label in ax.get_legend_handles_labels()[1]:
        return
    if "facecolor" in look:
        ax.fill_between([], [], label=label, **{"linewidth": 0, **look})
    else:
        ax.plot([], [], label=label, **{"linestyle": "", "marker": "", **look})


def legend(ax: Axes, texts: Iterable[str] = (), *, strip: float = 0) -> None:
    """Draws the largest legend that fits. Call it last, once the axes have labels and limits.

    Args:
        texts: The labels that went through `label_for`. The legend shows them without its escapes.
        strip: For a map or a timeline, which has no free corner. If above 0, the axes are extended
            downwards by a strip for the legend, which should take at most this share of the height.
    """
    entries = len(ax.get_legend_handles_labels()[1])
    if not entries:
        return
    if engine := figure_of(ax).get_layout_engine():
        engine.execute(figure_of(ax))  # the size of the axes decides that of the legend
    originals = {} if uses_tex() else {label_for(text): text for text in texts}

    def make(**options: Any) -> Legend:
        made = ax.legend(**options)
        for text in made.get_texts():
            if text.get_text() in originals:
                text.set(text=originals[text.get_text()], parse_math=False)
        return made

    to_shares = ax.transAxes.inverted()
    for options in _ever_smaller(entries, strip > 0):
        box = make(**options).get_window_extent()
        share = box.transformed(to_shares)
        fits = share.y1 < strip if strip else share.width * share.height < MOST_AREA
        # Shrink the legend to keep it clear of the curves, but only until its font is hard to read.
        is_small = options.get("fontsize", math.inf) < READABLE_FONT
        if fits and share.width < 0.98 and (strip or is_small or _is_clear(ax, box)):
            break
    if strip:
        _extend_downwards(ax, max(0.98 - share.y1, 0.3))
    elif not _is_clear(ax, box):
        _make_room(ax)


def _make_room(ax: Axes) -> None:
    """Extends the axes downwards in steps until the legend is clear, or else restores them."""
    limits, drawn = ax.get_ylim(), ax.get_legend()
    assert drawn is not None
    for _ in range(4):
        _extend_downwards(ax, 0.88)
        if _is_clear(ax, drawn.get_window_extent()):
            return
    ax.set_ylim(limits)


def _extend_downwards(ax: Axes, share: float) -> None:
    """Lowers the bottom limit, so that the range shown so far takes this share of the height."""
    scale = ax.yaxis.get_transform()
    bottom, top = scale.transform(np.array(ax.get_ylim()))
    ax.set_ylim(*scale.inverted().transform(np.array([top + (bottom - top) / share, top])))


def _is_clear(ax: Axes, box: Bbox) -> bool:
    """Whether no line passes through `box`, which is in display coordinates."""
    paths = (line.get_transform().transform_path(line.get_path()) for line in ax.lines)
    return not any(len(path) and path.intersects_bbox(box, filled=False) for path in paths)


def _ever_smaller(entries: int, in_strip: bool) -> Iterable[dict[str, Any]]:
    """Options for ``ax.legend`` to try in turn: the style's own, then ever tighter and smaller.

    In a strip, each size is tried with the most columns first, since that takes the least height.
    """
    columns = range(min(entries, 5), 0, -1) if in_strip else [1 + (entries > 8)]
    place, size = {"loc": "lower center"} if in_strip else {}, points("legend.fontsize")
    yield from ({"ncols": count, **place} for count in columns)
    while True:
        yield from ({"ncols": count, "fontsize": size, **place, **TIGHT} for count in columns)
        if size <= SMALLEST_FONT:
            break
        size = max(0.88 * size, SMALLEST_FONT)
    if in_strip:  # nothing fitted; do not end on a single column, which is the tallest
        yield {"ncols": min(entries, 2), "fontsize": size, **place, **TIGHT}
