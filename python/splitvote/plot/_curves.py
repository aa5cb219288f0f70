"""`contention` and `tightness`: a sweep's estimates, exact values and bounds along one axis."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np

from .._arguments import choice
from .._deferred import matplotlib, xarray
from .._timers.bounds import linear_bound, worst_case_bound
from ._canvas import inches, is_one_column, label_axes, wrapped
from ._legend import key, legend
from ._series import series_looks
from ._slices import (
    SYMBOLS,
    USUAL,
    Names,
    Slices,
    axis_label,
    checked,
    chosen,
    event_name,
    hue_axes,
    is_of_votes,
    others,
    with_offsets,
)
from ._style import Colour, Inks, Look, marker, next_colours, scaled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray
    from xarray import DataArray, Dataset

AxisName: TypeAlias = Literal["delta", "m_min", "n", "rounds", "stagger", "servers"]
Bound: TypeAlias = Literal["contested_bound", "linear_bound", "worst_case_bound"]
Curve: TypeAlias = Literal["estimate", "exact", Bound]

# Each curve's label and dashes.
CURVES = {
    "estimate": ("estimate, 95% band", ""),
    "exact": ("exact", "-"),
    "contested_bound": ("contestedBound (machine-checked)", "--"),
    "linear_bound": ("linear bound (paper proof)", ":"),
    "worst_case_bound": ("worst case (paper proof)", "-."),
}
# The exact curve's label where the candidates start together.
EXACT_IS_WORST = "exact = worst case (paper proof)"
# It counts as the worst case from this share of it. Modulo bias sets the two apart, but for real
# bounds by far less than a plot can show.
AS_BAD_AS_WORST = 0.999
# These take the style's colours in this order, whichever of them are drawn. The others are in ink.
COLOURED = ("estimate", "contested_bound", "linear_bound")
BOUNDS: tuple[Bound, ...] = get_args(Bound)
SAYS_NOTHING = "above 1: says nothing"
# By default each piece gets a panel, up to this many. Beyond that, the longest axis becomes the
# hue.
USUAL_PANELS = 12
MARKERS_PER_INCH = 9


def contention(
    ds: xarray.Dataset,
    x: AxisName | None = None,
    ax: matplotlib.axes.Axes | None = None,
    *,
    curves: Curve | Sequence[Curve] | None = None,
    hue: Names = None,
    panels: Names = None,
) -> matplotlib.axes.Axes:
    """Plot a sweep's estimate with its 95% band, the exact probability and the bounds.

    Above 1, where a bound says nothing, the plot is shaded. If the candidates start together, the
    exact curve is also `worst_case_bound`, and the legend says so.

    Args:
        ds: From `sweep`, whole or sliced.
        x: The horizontal axis: "delta", "m_min" or "stagger", which are in ms, or "n", "rounds"
            or "servers". By default, the one with the most values that `hue` and `panels` leave.
        ax: Where to draw, if there is only one panel. By default, on a new figure.
        curves: Any of "estimate", "exact", "contested_bound", "linear_bound" and
            "worst_case_bound". By default all that `ds` has, and the last where it is not "exact".
        hue: The axis or axes that colour stands for. With ``[]``, it tells the `curves` apart.
        panels: The axis or axes that panels stand for. What only one of these two leaves over goes
            to the other. By default it is panels if they fit, and otherwise colour.

    Returns:
        The axes of the first panel, whose ``figure`` holds them all.

    Raises:
        ValueError: If `ds` lacks what is to be drawn, or needs several panels while `ax` is given.

    Warns:
        UserWarning: If values are left out, beyond 24 panels or 100 colours (12 for labels or
            combinations). The title says so too.

    Examples:
        >>> import splitvote as sv
        >>> ds = sv.sweep([3, 5], range(10, 501, 10), "10s", rng=1)
        >>> ax = sv.plot.contention(ds, hue="n")
    """
    ds, x, is_worst = _prepared(ds, x, hue, panels)
    shown = _curves_shown(curves, CURVES, ds, is_worst)
    variables = [*shown, *(["low", "high"] if "estimate" in shown else [])]
    before = shown_so_far(ax)
    drawn, pieces = _laid_out(ds, x, ax, variables, hue, panels, _labels(shown, is_worst))
    for piece in pieces:
        _draw_contention(piece, shown)
    # The vertical limits follow the data, but only up to 20: a bound may be astronomical, and says
    # nothing once it is above 1.
    values = np.concatenate([p.ds[name].values for p in pieces for name in {*variables} - {"low"}])
    values = np.clip(values[values > 0], 1e-300, 20)
    if values.size:
        margin = (2 * values.max() / values.min()) ** 0.05
        limits = [values.min() / margin, values.max() * margin, *before]
        drawn[0].set_ylim(min(limits), max(limits))
    for panel in drawn:
        shade_above_one(panel, explain=bool((values > 1).any()))
    return _finished(drawn, axis_label(ds, x), event_name(ds))


def tightness(
    ds: xarray.Dataset,
    x: AxisName | None = None,
    ax: matplotlib.axes.Axes | None = None,
    *,
    curves: Bound | Sequence[Bound] | None = None,
    hue: Names = None,
    panels: Names = None,
) -> matplotlib.axes.Axes:
    """Plot each bound of a sweep divided by the exact probability.

    A curve turns faint where its bound is above 1, and so says nothing.

    Args:
        ds: From `sweep`, whole or sliced.
        x: The horizontal axis: "delta", "m_min" or "stagger", which are in ms, or "n", "rounds"
            or "servers". By default, the one with the most values that `hue` and `panels` leave.
        ax: Where to draw, if there is only one panel. By default, on a new figure.
        curves: Any of "contested_bound", "linear_bound" and "worst_case_bound". By default the
            first two, and the last where it is not the exact probability.
        hue: The axis or axes that colour stands for. With ``[]``, it tells the `curves` apart.
        panels: The axis or axes that panels stand for. What only one of these two leaves over goes
            to the other. By default it is panels if they fit, and otherwise colour.

    Returns:
        The axes of the first panel, whose ``figure`` holds them all.

    Raises:
        ValueError: If `ds` lacks what is to be drawn, or needs several panels while `ax` is given.

    Warns:
        UserWarning: If values are left out, beyond 24 panels or 100 colours (12 for labels or
            combinations). The title says so too.

    Examples:
        >>> import splitvote as sv
        >>> ax = sv.plot.tightness(sv.sweep(range(2, 10), 100, "10s", method="exact"))
    """
    ds, x, is_worst = _prepared(ds, x, hue, panels)
    shown = _curves_shown(curves, BOUNDS, ds, is_worst)
    drawn, pieces = _laid_out(ds, x, ax, ["exact", *shown], hue, panels, _labels(shown, is_worst))
    for piece in pieces:
        for name in shown:
            bound = piece.ds[name].values
            with np.errstate(all="ignore"):
                ratio = bound / piece.ds["exact"].values
            piece.draw(name, np.where(bound <= 1, ratio, 0))
            if (bound > 1).any():
                piece.draw(name, ratio, alpha=0.35, label=None)
    inks = Inks.of(drawn[0])
    has_faint = any((piece.ds[name] > 1).any() for piece in pieces for name in shown)
    for panel in drawn:
        panel.axhline(1, color=inks.tint(0.45), linewidth=scaled("linewidth", 0.5), linestyle="-")
        if has_faint:
            key(panel, f"bound {SAYS_NOTHING}", {"color": inks.tint(0.35), "linestyle": "--"})
    return _finished(
        drawn,
        axis_label(ds, x),
        "bound / worst case" if is_worst else with_offsets(ds, "bound / exact"),
    )


def curve_colours(ax: Axes) -> dict[str, Colour]:
    return dict(zip(COLOURED, next_colours(ax, len(COLOURED)), strict=True))


def shown_so_far(ax: object) -> list[float]:
    """The vertical limits that an earlier plot on `ax`, or on axes that share its y, needs kept."""
    from matplotlib.axes import Axes

    if not isinstance(ax, Axes):
        return []
    is_used = any(each.has_data() for each in ax.get_shared_y_axes().get_siblings(ax))
    return [limit for limit in ax.get_ylim() if is_used and limit > 0]


def shade_above_one(ax: Axes, *, explain: bool) -> None:
    """Shades the region where a bound on a probability says nothing. `explain` adds a key."""
    from matplotlib.patches import Rectangle

    look: Look = {"facecolor": Inks.of(ax).tint(0.12), "linewidth": 0}
    # Added as a bare artist, it does not count as data when the axes are scaled.
    ax.add_artist(Rectangle((0, 1), 1, 1e20, transform=ax.get_yaxis_transform(), zorder=0, **look))
    if explain:
        key(ax, SAYS_NOTHING, look)


@dataclass(frozen=True)
class _Piece:
    """The curves of one panel that share their values of the other axes."""

    ax: Axes
    ds: Dataset
    xs: NDArray[np.float64]
    looks: dict[str, Look]

    def draw(self, name: str, ys: NDArray[np.float64], **changes: Any) -> None:
        look = self.looks[name] | changes
        if len(self.xs) == 1 and look["linestyle"]:  # a line through one point would not show
            look |= marker("_", 2.5) | {"markevery": 1}
        # Leave gaps for values that a log scale cannot show. Callers pass 0 to hide a point.
        self.ax.plot(self.xs, np.where((ys > 0) & (ys < 1e100), ys, np.nan), **look)


def _prepared(
    ds: Dataset, x: AxisName | None, hue: Names, panels: Names
) -> tuple[Dataset, AxisName, bool]:
    """Returns `ds` with its worst case, the horizontal axis, and whether `exact` is that case."""
    checked(ds, [], [], "sweep")
    sizes = {name: ds[name].size if name in ds.coords else 0 for name in get_args(AxisName)}
    taken = {*chosen("hue", hue, SYMBOLS), *chosen("panels", panels, SYMBOLS)}
    longest = max(sizes, key=lambda name: 0 if name in taken else sizes[name])
    x = longest if x is None else choice("x", x, sizes)
    worst = _worst_case(ds)
    if worst is None:
        return ds, x, False
    is_worst = not (ds["exact"] < AS_BAD_AS_WORST * worst).any()
    return ds.assign(worst_case_bound=worst), x, is_worst


def _worst_case(ds: Dataset) -> DataArray | None:
    """The worst case at each point, or None if the user has dropped or rescaled what it needs."""
    if not {*USUAL, "exact", "linear_bound"} <= set(ds.variables):
        return None
    if any(ds[name].dtype.kind not in "iu" for name in USUAL):
        return None
    grid = ds["n"], ds["delta"], ds["m_min"]
    rounds = ds["rounds"] if "rounds" in ds.coords else int(ds.attrs.get("rounds", 1))
    with np.errstate(all="ignore"):
        linear, worst = (
            xarray.DataArray(bound(*grid)) ** rounds for bound in (linear_bound, worst_case_bound)
        )
        return (
            None
            if (abs(ds["linear_bound"] / linear - 1) > 1e-9).any()
            else worst.broadcast_like(ds["exact"])
        )


def _labels(shown: Sequence[str], is_worst: bool) -> dict[str, str]:
    return {
        name: EXACT_IS_WORST if is_worst and name == "exact" else CURVES[name][0] for name in shown
    }


def _curves_shown(
    curves: Names, allowed: Collection[str], ds: Dataset, is_worst: bool
) -> list[str]:
    optional = {"estimate", "exact", "worst_case_bound"}
    if is_of_votes(ds) and "exact" in allowed:
        optional |= set(BOUNDS)
    left_out = (optional - set(ds)) | ({"worst_case_bound"} if is_worst else set())
    usual = [name for name in allowed if name not in left_out]
    names = chosen("curves", usual if curves is None else curves, allowed)
    if not names:
        raise ValueError("curves must name at least one curve, got none")
    return [name for name in allowed if name in names]


def _laid_out(
    ds: Dataset,
    x: str,
    ax: Axes | None,
    variables: Sequence[str],
    hue: Names,
    panels: Names,
    labels: Mapping[str, str],
) -> tuple[list[Axes], list[_Piece]]:
    """Checks the dataset, sets up the panels and their scales, and returns them with the pieces."""
    from ._ticks import log_ticks, x_scale

    ds = checked(ds, [x], variables, "sweep")
    usual = others(ds, [x])
    if ax is None:
        fits = math.prod(ds.sizes[name] for name in usual) <= USUAL_PANELS and not is_one_column()
        usual = [] if fits or not usual else [max(usual, key=lambda name: ds.sizes[name])]
    slices = Slices.of(ds, [x], hue_axes(ds, x, hue, panels, usual))
    filled = slices.panels(ax)
    drawn, xs = [panel for panel, _ in filled], ds[x].values
    for panel in drawn:
        panel.set_yscale("log")
        log_ticks(panel.yaxis)
        x_scale(panel, xs)
    looks = list(_looks(drawn, slices, labels, len(xs)))
    return drawn, [
        _Piece(panel, piece, xs.astype(np.float64), look)
        for panel, pieces in filled
        for piece, look in zip(pieces, looks, strict=True)
    ]


def _looks(
    panels: Sequence[Axes], slices: Slices, labels: Mapping[str, str], points: int
) -> Iterator[dict[str, Look]]:
    """For each colour, how each curve looks. Dashes always tell the curves apart."""
    inks, every = Inks.of(panels[0]), math.ceil(points / (MARKERS_PER_INCH * inches(panels[0])[0]))
    plain: dict[str, Look] = {name: {"linestyle": CURVES[name][1], "marker": ""} for name in labels}
    if "estimate" in plain:
        plain["estimate"] |= {"marker": "o", "markersize": scaled("markersize", 0.6)}
        plain["estimate"] |= {"markevery": every, "zorder": 3}
    if "exact" in plain:
        plain["exact"] |= {"linewidth": scaled("linewidth", 0.7)}
    if not slices.hue:
        colours = curve_colours(panels[0])
        yield {
            name: look | {"color": colours.get(name, inks.ink), "label": labels[name]}
            for name, look in plain.items()
        }
        return
    for series in series_looks(panels, slices):
        # Hollow markers on a few points tell the series apart when printed without colour.
        hollow = {"markevery": max(points // 4, 1), "markerfacecolor": inks.paper}
        on_exact = {"marker": ""} if "estimate" in labels else hollow
        extras: dict[str, Look] = {"estimate": {}, "exact": on_exact}
        yield {name: look | series | extras.get(name, hollow) for name, look in plain.items()}
    for panel in panels:
        for name, look in plain.items():
            key(panel, labels[name], look | {"color": inks.ink})


def _draw_contention(piece: _Piece, shown: Sequence[str]) -> None:
    for name in shown:
        piece.draw(name, piece.ds[name].values)
    if "estimate" not in shown:
        return
    ax, colour = piece.ax, piece.looks["estimate"]["color"]
    estimate, low, high = (piece.ds[name].values for name in ("estimate", "low", "high"))
    ax.fill_between(piece.xs, low, high, color=colour, alpha=0.25, linewidth=len(piece.xs) == 1)
    # An estimate of 0 cannot be drawn on a log scale, so mark the top of its interval instead.
    if (estimate == 0).any():
        piece.draw("estimate", np.where(estimate == 0, high, 0), marker="v", label=None)
        look = {"marker": "v", "markersize": scaled("markersize", 0.6), "color": Inks.of(ax).ink}
        key(ax, "no hits: upper limit", look)


def _finished(panels: Sequence[Axes], x_label: str, y_label: str) -> Axes:
    label_axes(panels, x_label, wrapped(y_label, inches(panels[0])[1]))
    legend(panels[0])
    return panels[0]
