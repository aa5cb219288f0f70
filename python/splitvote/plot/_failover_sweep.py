"""A sweep of failovers: a quantile along one axis, or as a map over two."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arguments import choice, instance, real
from .._failover.outcomes import TIMES
from .._failover.sweep.dataset import QUANTILES_OF
from .._failover.wording import level_name
from .._text import duration
from ._canvas import BLACK, GREY, PALETTE, VERMILION, canvas, legend_below, tidy
from ._heatmap import border, tick
from ._slices import Slices, axis_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.ticker import Locator
    from xarray import Dataset

    from ._curves import Keys

# Marks for unsettled points stand this share of the height apart, so that none hides another.
MARKER_STEP = 0.025


def failover_curve(
    ds: Dataset,
    x: str | None = None,
    *,
    quantile: float | None = None,
    of: str = "serving",
    ax: Axes | None = None,
) -> Axes:
    """A quantile from `sweep_failover` with its 95% band against `x`, by default the longest axis.

    Each combination of up to two other axes gets a curve. `quantile` is by default the highest.
    A point whose quantile is unsettled stands at the top edge.
    """
    ds, [x], title = _chosen(ds, [x], quantile, of)
    slices = Slices.of(ds, [x], [of, f"{of}_low", f"{of}_high"], (2, 4), maker="sweep_failover")
    own, [ax] = ax is None, canvas(ax)
    labels = slices.pieces[0][1][x].values
    is_numeric = labels.dtype.kind in "iuf"
    xs = labels.astype(float) if is_numeric else np.arange(len(labels))
    keys: Keys = {}
    curves = []
    for (label, piece), colour in zip(slices.pieces, PALETTE, strict=False):
        value, low, high = (piece[of + end].values / 1000 for end in ("", "_low", "_high"))
        line = "-" if is_numeric else ""
        [keys[label or title]] = ax.plot(xs, value, "o", ms=4, linestyle=line, color=colour)
        ax.update_datalim(np.transpose([np.tile(xs, 2), np.concatenate([low, high])]))
        curves.append((value, low, high, colour))
    tidy(ax)
    if np.isfinite(ds[of]).any() and (ds[f"{of}_low"] > 0).all():
        ax.set_yscale("log")
        ax.autoscale_view()
        ax.yaxis.set_major_locator(_round_times(*ax.get_ylim()))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.tick_params(axis="y", which="minor", labelleft=False)
    top = ax.set_ylim(ax.get_ylim())[1]
    stacked = np.zeros(len(xs), int)
    for value, low, high, colour in curves:
        # An interval with no upper end runs to the edge.
        high = np.where(np.isfinite(value), high.clip(max=top), np.nan)
        if is_numeric:
            ax.fill_between(xs, low, high, color=colour, alpha=0.2, linewidth=0)
        else:
            ax.vlines(xs, low, high, color=colour, alpha=0.5)
        if (unsettled := np.isinf(value)).any():
            heights, edge = 1 - MARKER_STEP * stacked[unsettled], ax.get_xaxis_transform()
            ax.plot(xs[unsettled], heights, "^", color=colour, transform=edge, clip_on=False)
            stacked += unsettled
    if stacked.any():
        [keys["unsettled"]] = ax.plot([], [], "^", color=GREY)
    if not is_numeric:
        ax.set_xticks(xs, labels, parse_math=False)
        ax.set_xlim(-0.5, len(xs) - 0.5)
    elif xs[0] > 0 and np.median(xs) < xs[-1] / 4:  # closer to a geometric series than an even one
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
    elif labels.dtype.kind != "f":
        ax.locator_params("x", integer=True)
    ax.set(xlabel=axis_label(ds, x), ylabel=f"{title} (s)")
    ax.set_title(slices.caveat, fontsize="medium")
    legend_below(ax, list(keys.items()), 3 if max(map(len, keys)) < 28 else 2, own)
    return ax


def failover_map(
    ds: Dataset,
    x: str | None = None,
    y: str | None = None,
    *,
    quantile: float | None = None,
    of: str = "serving",
    ax: Axes | None = None,
) -> Axes:
    """That quantile as colour over `x` and `y`, by default the two longest axes.

    The cells in which one trial in ten loops are hatched, and those whose quantile is unsettled
    are grey. Each combination of up to two other axes gets a panel.
    """
    ds, [x, y], title = _chosen(ds, [x, y], quantile, of)
    slices = Slices.of(ds, [y, x], [of, "looping", "trials"], (2, 3), maker="sweep_failover")
    if ax is not None and len(slices.pieces) > 1:
        raise ValueError("ax holds one map: select one value of each other axis first")
    panels = canvas(ax, slices.rows, slices.columns, size=(7.5, 4.4))
    from matplotlib import colormaps
    from matplotlib.colors import LogNorm
    from matplotlib.patches import Patch, Rectangle

    values = np.ma.masked_invalid([piece[of].values.clip(1) for _, piece in slices.pieces])
    low, high = (values.min(), values.max()) if values.count() else (1, 1)
    scale, colours = (
        LogNorm(min(low, high / 2), high),
        colormaps["viridis"].with_extremes(bad="0.85"),
    )
    hatching: dict[str, Any] = {"hatch": "///", "fill": False, "edgecolor": VERMILION}
    for panel, (label, piece), cells in zip(panels, slices.pieces, values, strict=True):
        image = panel.imshow(
            cells, colours, scale, aspect="auto", origin="lower", interpolation="nearest"
        )
        loops = (piece["looping"] >= _core.LOOPING * piece["trials"]).values
        for row, column in np.argwhere(loops):
            panel.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, linewidth=0, **hatching))
        panel.add_collection(border(loops), autolim=False)
        tick(panel.xaxis, piece[x].values)
        tick(panel.yaxis, piece[y].values)
        panel.set(xlabel=axis_label(ds, x), ylabel=axis_label(ds, y))
        panel.set_title(label, fontsize="medium", parse_math=False)
        if ax is None:
            panel.label_outer()
    bar = panels[0].figure.colorbar(image, ax=panels, label=title)
    bar.set_ticks(_round_times(low, high))
    bar.ax.yaxis.set_major_formatter(lambda millis, _: duration(millis))
    bar.minorticks_off()
    if slices.caveat:
        panels[0].figure.suptitle(slices.caveat)
    keys: Keys = {"elections loop": Patch(**hatching)}
    if values.count() < values.size:
        keys["unsettled"] = Patch(facecolor="0.85", edgecolor=BLACK, linewidth=0)
    legend_below(panels[0], list(keys.items()), 2, ax is None)
    return panels[0]


def _round_times(low: float, high: float) -> Locator:
    from matplotlib.ticker import LogLocator, MaxNLocator

    if high < 4 * low:
        return MaxNLocator(5)
    return LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,))


def _chosen(
    ds: Dataset, wanted: Sequence[str | None], quantile: float | None, of: str
) -> tuple[Dataset, list[str], str]:
    """The dataset at one quantile, the axes to draw, and a name for that quantile."""
    from xarray import Dataset

    choice("of", of, QUANTILES_OF)
    if "quantile" not in instance("ds", ds, Dataset).coords or of not in ds:
        raise ValueError(f"ds must come from sweep_failover, but it has no {of} by quantile")
    levels = np.atleast_1d(ds["quantile"].values).tolist()
    level = max(levels) if quantile is None else real("quantile", quantile)
    if level not in levels:
        raise ValueError(f"quantile must be one of the sweep's, {levels}, got {level}")
    ds = ds.sel(quantile=level, drop=True) if "quantile" in ds.dims else ds.drop_vars("quantile")
    spare = sorted(map(str, ds.dims), key=lambda name: -ds.sizes[name])
    if len(spare) < len(wanted):
        raise ValueError(f"ds must vary over at least {len(wanted)} of its axes for this plot")
    for argument, name in zip("xy", wanted, strict=False):
        if name is not None:
            spare.remove(choice(argument, name, spare))
    axes = [spare.pop(0) if name is None else name for name in wanted]
    return ds, axes, f"{TIMES[of]}, {level_name(level)}"
