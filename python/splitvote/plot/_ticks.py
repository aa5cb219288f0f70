"""Chooses round, readable ticks. It loads Matplotlib, so import it only inside functions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import (
    LogFormatterSciNotation,
    LogLocator,
    MaxNLocator,
    NullFormatter,
)
from numpy.typing import ArrayLike, NDArray

from ._slices import coordinate
from ._style import literal, uses_tex

# Outside this range, numbers are written with a power of ten.
PLAIN = (1e-3, 1e5)
# A map's axis with up to this many cells is always labelled with the cells' own values.
FEW_CELLS = 8


def x_scale(ax: Axes, xs: NDArray[Any]) -> None:
    """Makes the x axis logarithmic if `xs` are spaced that way, or gives integers whole ticks."""
    if _is_geometric(xs):
        ax.set_xscale("log")
        log_ticks(ax.xaxis)
    elif xs.dtype.kind != "f":
        whole_ticks(ax.xaxis)


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def log_ticks(axis: Axis) -> None:
    """Gives a log axis round ticks. They are chosen at each drawing, so they follow a zoom."""
    axis.set_major_locator(_RoundNumbers())
    axis.set_major_formatter(_Plain(minor_thresholds=(math.inf, math.inf)))
    axis.set_minor_formatter(NullFormatter())


def cell_ticks(axis: Axis, values: NDArray[Any]) -> None:
    """Labels an axis whose cell i stands for ``values[i]``, with as many labels as fit."""
    if len(values) > FEW_CELLS and values.dtype.kind in "iuf" and _is_geometric(values):
        # Geometrically spaced values are seldom round, so put ticks at round numbers between them.
        subs = (1, 2, 5) if values[-1] < 30 * values[0] else (1,)
        ticks = LogLocator(subs=subs, numticks=6).tick_values(values[0], values[-1])
        inside = [tick for tick in ticks if values[0] <= tick <= values[-1]]
        if len(inside) > 1:
            between = np.interp(np.log(inside), np.log(values), range(len(values)))
            named_ticks(axis, between, [coordinate(tick, 1e7) for tick in inside])
            return
    labels = [coordinate(value, 1e7) for value in values]
    # Matplotlib's estimate of the room is for labels of about five characters.
    room = axis.get_tick_space() * (4 / max(4, *map(len, labels)) if axis.axis_name == "x" else 1)  # type: ignore[attr-defined]
    least = math.ceil(len(values) / min(max(room, 2), 8))
    steps = range(least, least + min(least // 2, 50) + 1)
    choices = (range(start, len(values), step) for step in steps for start in range(min(step, 50)))
    digits = [len(label.replace(",", "").rstrip("0")) for label in labels]
    # Take the evenly spaced labels with the fewest significant digits: 100, 200, 300 rather than
    # 10, 110, 210.
    places = min(filter(None, choices), key=lambda places: np.mean([digits[i] for i in places]))
    named_ticks(axis, places, [labels[i] for i in places])


def named_ticks(axis: Axis, places: ArrayLike, names: Iterable[str]) -> None:
    """Sets ticks with these names, which are never read as maths or LaTeX."""
    axis.set_ticks(
        places, [literal(name) if uses_tex() else name for name in names], parse_math=False
    )


def _is_geometric(values: NDArray[Any]) -> bool:
    """Whether these sorted values are closer to a geometric series than to an even one."""
    return bool(values[0] > 0 and np.median(values) < values[-1] / 4)


class _RoundNumbers(LogLocator):
    """Ticks at powers of ten. A short axis also gets 2 and 5, or 3, times each, or even steps."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        low, high = sorted([vmin, vmax])
        if low <= 0 or not isinstance(self.axis, Axis):
            return super().tick_values(vmin, vmax)
        decades, room = math.log10(high / low), min(max(self.axis.get_tick_space(), 3), 9)
        if decades < 0.8:
            ticks = MaxNLocator(min(room, 5), steps=[1, 2, 5, 10]).tick_values(low, high)
        elif decades < 3 and 2 * decades <= room + 1:
            subs = (1, 2, 5) if 3 * decades <= room else (1, 3)
            ticks = LogLocator(subs=subs, numticks=99).tick_values(low, high)
        else:
            ticks = LogLocator(numticks=room + 1).tick_values(low, high)
        return [tick for tick in ticks if low * (1 - 1e-9) <= tick <= high * (1 + 1e-9)]


class _Plain(LogFormatterSciNotation):
    """Writes numbers within `PLAIN` in full, and others with a power of ten."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:,.10g}" if PLAIN[0] <= x <= PLAIN[1] else super().__call__(x, pos)

    def format_ticks(self, values: list[float]) -> list[str]:
        """Uses powers of ten for every tick if any needs them, so that an axis has one notation."""
        self.set_locs(values)
        is_plain = all(PLAIN[0] <= value <= PLAIN[1] for value in values)
        write = self if is_plain else super().__call__
        return [write(value, place) for place, value in enumerate(values)]
