"""A sweep of failovers: a quantile along one axis, or as a map over two."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arguments import choice, instance, real
from .._deferred import matplotlib, xarray
from .._failover.failovers import TIMES
from .._failover.sweep.dataset import ENDS, QUANTILES_OF, SweptTime, headline
from .._failover.wording import level_name
from .._text import duration
from ._canvas import inches, label_axes, wrapped
from ._cells import Cells
from ._legend import key, legend
from ._series import series_looks
from ._slices import Names, Slices, axis_label, checked, hue_axes, others
from ._style import Inks, Look, literal, next_colours, scaled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray
    from xarray import Dataset

# Marks for unsettled points stand this share of the height apart, so that none hides another.
MARKER_STEP = 0.025


def failover_curve(
    ds: xarray.Dataset,
    x: str | None = None,
    *,
    quantile: float | None = None,
    of: SweptTime | None = None,
    ax: matplotlib.axes.Axes | None = None,
    hue: Names = None,
    panels: Names = None,
) -> matplotlib.axes.Axes:
    """Plot a quantile of a sweep of failovers along one axis, in seconds and with its 95% band.

    A point whose quantile is unsettled stands at the top edge.

    Args:
        ds: From `sweep_failover`, whole or sliced.
        x: The name of the horizontal axis. By default, the one with the most values.
        quantile: One of the sweep's. By default, the highest that it had the trials for.
        of: "serving", "stable_commit" or "leaderless". By default it is "serving", or "leaderless"
            if the sweep has a script.
        ax: Where to draw, if there is only one panel. By default, on a new figure.
        hue: The axis or axes that colour stands for. By default, all the others.
        panels: The axis or axes that panels stand for. What only one of these two leaves over goes
            to the other.

    Returns:
        The axes of the first panel, whose ``figure`` holds them all.

    Raises:
        ValueError: If `ds` lacks that axis or quantile, or needs several panels while `ax` is
            given.

    Warns:
        UserWarning: If values are left out, beyond 24 panels or 100 colours (12 for labels or
            combinations). The title says so too.

    Examples:
        >>> import splitvote as sv
        >>> axes = {"nodes": [3, 5], "latency": [1, 10, 100]}
        >>> ds = sv.sweep_failover(sv.Cluster(3, 1), axes, trials=200, rng=1)
        >>> ax = sv.plot.failover_curve(ds, "latency", quantile=0.9)
    """
    from ._ticks import log_ticks, named_ticks, x_scale

    of = headline(instance("ds", ds, xarray.Dataset)) if of is None else of
    ds, [x], title = _chosen(ds, [x], quantile, of)
    ds = checked(ds, [x], [of + end for end in ENDS], "sweep_failover")
    slices = Slices.of(ds, [x], hue_axes(ds, x, hue, panels, others(ds, [x])))
    filled = slices.panels(ax)
    drawn, labels = [panel for panel, _ in filled], ds[x].values
    is_numeric = labels.dtype.kind in "iuf"
    xs = labels.astype(float) if is_numeric else np.arange(len(labels))
    if slices.hue:
        looks = series_looks(drawn, slices)
    else:
        [colour] = next_colours(drawn[0], 1)
        looks = [{"color": colour, "marker": "o", "markersize": scaled("markersize", 0.6)}]
    seconds = [
        [[p[of + end].values / 1000 for end in ENDS] for p in pieces] for _, pieces in filled
    ]
    for panel, curves in zip(drawn, seconds, strict=True):
        for (value, low, high), look in zip(curves, looks, strict=True):
            panel.plot(xs, value, linestyle="-" if is_numeric else "", **look)
            panel.update_datalim(np.transpose([np.tile(xs, 2), np.concatenate([low, high])]))
    for panel in drawn:
        if np.isfinite(ds[of]).any() and (ds[f"{of}_low"] > 0).all():
            panel.set_yscale("log")
            log_ticks(panel.yaxis)
        if is_numeric:
            x_scale(panel, labels)
        else:
            named_ticks(panel.xaxis, xs, labels)
            panel.set_xlim(-0.5, len(xs) - 0.5)
        panel.autoscale_view()
    for panel, curves in zip(drawn, seconds, strict=True):
        _draw_uncertainty(panel, xs, curves, looks, is_numeric and len(xs) > 1)
    for panel in drawn if (np.isfinite(ds[of]) & np.isinf(ds[f"{of}_high"])).any() else []:
        look = {"linestyle": ":", "marker": "", "color": Inks.of(panel).tint(0.6)}
        key(panel, "no upper limit: needs more trials", look)
    for panel in drawn if np.isinf(ds[of]).any() else []:
        key(panel, "unsettled", {"marker": "^", "color": Inks.of(panel).tint(0.6)})
    label_axes(drawn, axis_label(ds, x), literal(wrapped(f"{title} (s)", inches(drawn[0])[1])))
    legend(drawn[0])
    return drawn[0]


def _draw_uncertainty(
    ax: Axes,
    xs: NDArray[Any],
    curves: Sequence[Sequence[NDArray[np.float64]]],
    looks: Sequence[Look],
    as_band: bool,
) -> None:
    """Draws the intervals, and marks unsettled points at the top edge.

    Call it once the axes are scaled: it fixes their vertical limits, and cuts endless intervals
    there.
    """
    top, stacked = ax.set_ylim(ax.get_ylim())[1], np.zeros(len(xs), int)
    for (value, low, high), look in zip(curves, looks, strict=True):
        is_open, colour = np.isfinite(value) & np.isinf(high), look["color"]
        # Bands up to the top edge would cover each other, so a dotted line stands for that part.
        if is_open.any():
            ax.vlines(xs[is_open], value[is_open], top, color=colour, linestyle=":", alpha=0.5)
        high = np.where(np.isfinite(value), np.where(is_open, value, high).clip(max=top), np.nan)
        if as_band:
            ax.fill_between(xs, low, high, color=colour, alpha=0.2, linewidth=0)
        else:
            ax.vlines(xs, low, high, color=colour, alpha=0.5)
        if (unsettled := np.isinf(value)).any():
            heights, edge = 1 - MARKER_STEP * stacked[unsettled], ax.get_xaxis_transform()
            mark = {"marker": "^", "linestyle": "", "color": colour, "clip_on": False}
            ax.plot(xs[unsettled], heights, transform=edge, **mark)
            stacked += unsettled


def failover_map(
    ds: xarray.Dataset,
    x: str | None = None,
    y: str | None = None,
    *,
    quantile: float | None = None,
    of: SweptTime | None = None,
    ax: matplotlib.axes.Axes | None = None,
) -> matplotlib.axes.Axes:
    """Plot a quantile of a sweep of failovers as colour over two axes.

    The cells in which over one trial in ten loops are hatched, and those whose quantile is
    unsettled have a cross. Each combination of the other axes gets a panel.

    Args:
        ds: From `sweep_failover`, whole or sliced.
        x: The name of the horizontal axis. By default, the one with the most values.
        y: That of the vertical axis. By default, the one with the most of those left.
        quantile: One of the sweep's. By default, the highest that it had the trials for.
        of: "serving", "stable_commit" or "leaderless". By default it is "serving", or "leaderless"
            if the sweep has a script.
        ax: Where to draw, if there is only one panel. By default, on a new figure.

    Returns:
        The axes of the first panel, whose ``figure`` holds them all.

    Raises:
        ValueError: If `ds` lacks that axis or quantile, or needs several panels while `ax` is
            given.

    Warns:
        UserWarning: If values are left out, beyond 24 panels. The title says so too.

    Examples:
        >>> import splitvote as sv
        >>> axes = {"nodes": [3, 5], "latency": [1, 10, 100]}
        >>> ds = sv.sweep_failover(sv.Cluster(3, 1), axes, trials=200, rng=1)
        >>> ax = sv.plot.failover_map(ds, "latency", "nodes")
    """
    from matplotlib.patches import Rectangle

    of = headline(instance("ds", ds, xarray.Dataset)) if of is None else of
    ds, [x, y], title = _chosen(ds, [x, y], quantile, of)
    ds = checked(ds, [y, x], [of, "looping", "trials"], "sweep_failover")
    cells = Cells(Slices.of(ds, [y, x], []), ax)
    # A time of 0, where the leader stayed, is drawn as 1 ms. It would otherwise get the cross that
    # means unsettled.
    bar = cells.paint([piece[of].values.clip(1) for piece in cells.pieces], title)
    bar.ax.yaxis.set_major_formatter(lambda millis, _: duration(millis))
    loops = [(piece["looping"] > _core.LOOPING * piece["trials"]).values for piece in cells.pieces]
    cells.outline(loops)
    hatched = {"facecolor": "none", "hatch": "///", "edgecolor": cells.inks.tint(0.55)}
    for panel, inside in zip(cells.panels, loops, strict=True):
        for row, column in np.argwhere(inside):
            panel.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, linewidth=0, **hatched))
    first = cells.panels[0]
    if np.any(loops):
        key(first, "elections loop", hatched)
    if np.isinf(ds[of]).any():
        key(first, "unsettled", cells.cross)
    legend(first, strip=0.2)
    return first


def _chosen(
    ds: Dataset, wanted: Sequence[str | None], quantile: float | None, of: SweptTime
) -> tuple[Dataset, list[str], str]:
    """The dataset at one quantile, the names of the axes to draw, and a label for the quantile.

    Each None in `wanted` becomes the longest axis that is not taken.
    """
    from xarray import Dataset

    choice("of", of, QUANTILES_OF)
    if "quantile" not in instance("ds", ds, Dataset).coords or of not in ds:
        raise ValueError(f"ds must come from sweep_failover, but it has no {of} by quantile")
    levels = np.atleast_1d(ds["quantile"].values).tolist()
    level = _highest_with_values(ds, of, levels) if quantile is None else real("quantile", quantile)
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


def _highest_with_values(ds: Dataset, of: SweptTime, levels: Sequence[float]) -> float:
    """The highest quantile that the sweep had the trials for, or the highest of all if none."""
    has_gaps = ds[of].isnull().any([name for name in ds[of].dims if name != "quantile"])
    return float(
        max(np.compress(~np.broadcast_to(has_gaps, len(levels)), levels).tolist() or levels)
    )
