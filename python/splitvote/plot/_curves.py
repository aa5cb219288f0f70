"""A sweep's estimates, exact values and bounds along one axis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .._arguments import choice
from ._canvas import BLACK, BLUE, GREEN, GREY, PALETTE, VERMILION, canvas, legend_below, tidy
from ._slices import AXES, Slices, event_name

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from numpy.typing import NDArray
    from xarray import Dataset

Keys: TypeAlias = "dict[str, Artist | tuple[Artist, ...]]"
# Draws one piece at these x, all in one colour if one is given, and returns its legend entries.
Draw: TypeAlias = "Callable[[Axes, NDArray[np.float64], Dataset, str | None], Keys]"

BOUNDS = {
    "contested_bound": ("contestedBound (machine-checked)", VERMILION, "--"),
    "linear_bound": ("linear bound (proved on paper)", GREEN, "-."),
}
MOST_MARKERS = 60


def contention(ds: Dataset, x: str = "delta", ax: Axes | None = None) -> Axes:
    """A sweep's estimate with its 95% band, the exact probability and both bounds, against `x`.

    Each combination of the other two axes gets a panel, or a colour if `ax` is given. Of a long
    axis, a few evenly spaced values are shown. Above 1, where a bound says nothing, it is shaded.
    """
    variables = ["estimate", "low", "high", "exact", *BOUNDS]
    panels = _curves(ds, x, ax, variables, _draw_contention, event_name)
    # A bound may be astronomical, and its height above 1 tells nothing more.
    values = ds[variables].drop_vars("low").to_dataarray().values
    values = np.clip(values[values > 0], 1e-300, 20)
    if values.size:
        margin = (2 * values.max() / values.min()) ** 0.05
        panels[0].set_ylim(values.min() / margin, values.max() * margin)
    return panels[0]


def tightness(ds: Dataset, x: str = "delta", ax: Axes | None = None) -> Axes:
    """Each bound divided by the exact probability, against `x`, laid out as `contention` is.

    A curve turns faint where its bound is above 1.
    """
    return _curves(ds, x, ax, ["exact", *BOUNDS], _draw_tightness, lambda _: "bound / truth")[0]


def _curves(
    ds: Dataset,
    x: str,
    ax: Axes | None,
    variables: Sequence[str],
    draw: Draw,
    y_label: Callable[[Dataset], str],
) -> list[Axes]:
    own = ax is None
    slices = Slices.of(ds, [choice("x", x, AXES)], variables, (3, 4) if own else (2, 4))
    panels = canvas(ax, slices.rows, slices.columns)
    from matplotlib.patches import Patch

    xs = slices.pieces[0][1][x].values.astype(np.float64)
    for panel in panels:
        _frame(panel, xs, AXES[x], y_label(ds))
    overlaid = len(panels) < len(slices.pieces)
    keys: Keys = {}
    colours: Keys = {}
    for index, (label, piece) in enumerate(slices.pieces):
        if overlaid:
            keys = draw(panels[0], xs, piece, PALETTE[index]) | keys
            colours[label] = Patch(color=PALETTE[index])
        else:
            keys |= draw(panels[index], xs, piece, None)
            panels[index].set_title(label, fontsize="medium")
    if own:
        for panel in panels:
            panel.label_outer()
    if slices.caveat:
        (panels[0].figure.suptitle if own else panels[0].set_title)(slices.caveat)
    legend_below(panels[0], list((keys | colours).items()), 3, own)
    return panels


def _frame(ax: Axes, xs: NDArray[np.float64], x_label: str, y_label: str) -> None:
    from matplotlib.ticker import MaxNLocator

    tidy(ax)
    ax.set(xlabel=x_label, ylabel=y_label, yscale="log")
    if xs[0] > 0 and np.median(xs) < xs[-1] / 4:  # closer to a geometric series than an even one
        ax.set_xscale("log")
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def _line(ax: Axes, xs: NDArray[np.float64], ys: NDArray[np.float64], **style: Any) -> Artist:
    """A curve without the values that a log scale has no place for."""
    if len(xs) == 1:
        style = {"marker": "_", "markersize": 24, **style}
    return ax.plot(xs, np.where((ys > 0) & (ys < 1e100), ys, np.nan), **style)[0]


def _draw_contention(ax: Axes, xs: NDArray[np.float64], ds: Dataset, colour: str | None) -> Keys:
    estimate, low, high = (ds[name].values for name in ("estimate", "low", "high"))
    dots = {"color": colour or BLUE, "linestyle": "", "markevery": -(-len(xs) // MOST_MARKERS)}
    band = ax.fill_between(xs, low, high, color=colour or BLUE, alpha=0.25, linewidth=len(xs) == 1)
    points = _line(ax, xs, estimate, marker="o", markersize=3, zorder=4, **dots)
    keys: Keys = {
        "estimate with 95% band": (band, points),
        "exact": _line(ax, xs, ds["exact"].values, color=colour or BLACK, linewidth=1, zorder=3),
    }
    for name, (label, own_colour, dashes) in BOUNDS.items():
        keys[label] = _line(ax, xs, ds[name].values, color=colour or own_colour, linestyle=dashes)
    if (estimate == 0).any():
        limits = np.where(estimate == 0, high, 0)
        keys["no hits: upper limit"] = _line(ax, xs, limits, marker="v", markersize=4, **dots)
    shade = ax.axhspan(1, 1e20, color="0.9", linewidth=0, zorder=0)
    ax.axhline(1, color=GREY, linewidth=0.8, zorder=1)
    if (ds["contested_bound"] > 1).any():
        keys["above 1, a bound says nothing"] = shade
    return keys


def _draw_tightness(ax: Axes, xs: NDArray[np.float64], ds: Dataset, colour: str | None) -> Keys:
    from matplotlib.ticker import LogFormatter

    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
    keys: Keys = {"tight": ax.axhline(1, color=GREY, linewidth=0.8)}
    for name, (label, own_colour, dashes) in BOUNDS.items():
        bound, style = ds[name].values, {"color": colour or own_colour, "linestyle": dashes}
        with np.errstate(all="ignore"):
            ratio = bound / ds["exact"].values
        keys[label] = _line(ax, xs, np.where(bound <= 1, ratio, 0), linewidth=2, **style)
        if (bound > 1).any():
            faint = _line(ax, xs, ratio, alpha=0.35, linewidth=1.2, **style)
            keys.setdefault("faint: above 1, so it says nothing", faint)
    return keys
