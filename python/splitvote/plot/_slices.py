"""Cuts a sweep's dataset, which may have been sliced or reloaded, into panels and their curves."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .._arguments import choice, instance, is_several, several
from .._warn import warn
from ._canvas import canvas, inches, wrapped
from ._style import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from xarray import Dataset

Names: TypeAlias = str | Sequence[str] | None

# The axes of `sweep`, of which every dataset has the first three.
SYMBOLS = {"n": "$n$", "delta": r"$\delta$", "m_min": r"$M_\mathrm{min}$"}
SYMBOLS |= {"rounds": "$K$", "stagger": "stagger", "servers": "servers"}
WORDS = {"n": "candidates", "delta": "margin", "m_min": "timer bound", "rounds": "rounds"}
USUAL = ("n", "delta", "m_min")
MOST_PANELS = 24
# The most colours that are drawn with a legend, and with a colour bar, which needs a numeric hue.
MOST_NAMED, MOST_GRADED = 12, 100


@dataclass(frozen=True)
class Slices:
    """How a dataset's axes are shared out between the plot's own axes, colours and panels."""

    ds: Dataset
    along: Sequence[str]
    # The axes that colour stands for, and those that panels do, each with the indices to show.
    hue: dict[str, list[int]]
    panel: dict[str, list[int]]
    # Says what was left out, if anything.
    caveat: str

    @classmethod
    def of(cls, ds: Dataset, along: Sequence[str], hue: Sequence[str]) -> Slices:
        """Shares out the axes of a `checked` dataset. Those not in `along` or `hue` get panels.

        If there would be too many colours or panels, it picks evenly spaced values, and warns.
        """
        rest = [name for name in others(ds, along, fixed=True) if name not in hue]
        most = MOST_GRADED if is_graded(ds, hue) else MOST_NAMED
        hues, panels = _at_most(ds, hue, most), _at_most(ds, rest, MOST_PANELS)
        left_out = [
            f"{len(shown)} of {ds.sizes[name]:,} values of {name}"
            for name, shown in (hues | panels).items()
            if len(shown) < ds.sizes[name]
        ]
        caveat = f"Showing {' and '.join(left_out)}" if left_out else ""
        if caveat:
            warn(f"{caveat}: choose your own with ds.sel", UserWarning)
        return cls(ds, along, hues, panels, caveat)

    def panels(self, ax: Axes | None) -> list[tuple[Axes, list[Dataset]]]:
        """Makes and titles the panels, and returns each with its data: a piece for each colour."""
        sizes = [len(shown) for shown in self.panel.values() if len(shown) > 1]
        if sizes and ax is not None:
            name = next(name for name, shown in self.panel.items() if len(shown) > 1)
            raise ValueError(f"ax holds one panel: select one {name} first, with ds.sel")
        count = math.prod(sizes)
        # With several axes, the last gives the columns if it is short. Otherwise the panels fill
        # even rows of up to four.
        is_grid = len(sizes) > 1 and sizes[-1] <= 6
        columns = sizes[-1] if is_grid else math.ceil(count / math.ceil(count / 4))
        drawn, found = canvas(ax, count, columns), []
        wholes = [self.ds.isel(place) for place in _places(self.panel)]
        titles = [[_value(whole, name) for name in self.panel] for whole in wholes]
        joint = ", " if all(_fits(drawn[0], ", ".join(parts)) for parts in titles) else "\n"
        for panel, whole, parts in zip(drawn, wholes, titles, strict=True):
            if parts:
                panel.set_title(joint.join(parts))
            pieces = [whole.isel(at).transpose(*self.along) for at in _places(self.hue)]
            found.append((panel, pieces))
        if self.caveat:
            lines = [literal(wrapped(self.caveat, inches(drawn[0])[0])), drawn[0].get_title()]
            drawn[0].set_title("\n".join(filter(None, lines)))
        return found

    def labels(self) -> list[str]:
        """The legend's label for each colour."""
        pieces = (self.ds.isel(at) for at in _places(self.hue))
        return [", ".join(_value(piece, name) for name in self.hue) for piece in pieces]


def checked(ds: Dataset, along: Sequence[str], variables: Sequence[str], maker: str) -> Dataset:
    """Checks that `ds` comes from the function `maker`, and reduces it to `variables`.

    Numeric axes are sorted. An n, delta or m_min that ``ds.sel`` made a scalar is an axis again.
    """
    from xarray import Dataset

    instance("ds", ds, Dataset)
    if missing := [name for name in [*along, *variables] if name not in ds.variables]:
        raise ValueError(f"ds must come from {maker}, but it has no {', '.join(missing)}")
    if maker == "sweep" and (unknown := [str(name) for name in ds.dims if name not in SYMBOLS]):
        raise ValueError(f"ds may vary only over the axes of a sweep: select one {unknown[0]}")
    if empty := [str(name) for name, size in ds.sizes.items() if not size]:
        raise ValueError(f"ds has no points: its {empty[0]} axis is empty")
    ds, restored = ds[list(variables)], SYMBOLS if maker == "sweep" else USUAL
    ds = ds.expand_dims([name for name in restored if name in ds.coords and name not in ds.dims])
    return ds.sortby([name for name in ds.dims if ds[name].dtype.kind in "iuf"])


def others(ds: Dataset, along: Sequence[str], *, fixed: bool = False) -> list[str]:
    """The axes that are not in `along`. Those with a single value count only if `fixed` is true."""
    names = dict.fromkeys([*(name for name in SYMBOLS if name in ds.dims), *map(str, ds.dims)])
    return [name for name in names if name not in along and (fixed or ds.sizes[name] > 1)]


def chosen(argument: str, given: Names, allowed: Collection[str]) -> list[str]:
    """Checks an argument that is None, one name or several, and lists its distinct names."""
    listed = [] if given is None else given if is_several(given) else [given]
    found = several(argument, listed, lambda name: choice(argument, name, allowed), 32)
    return list(dict.fromkeys(found))


def hue_axes(ds: Dataset, x: str, hue: Names, panels: Names, usual: list[str]) -> list[str]:
    """The axes that colour stands for: `hue`, or else those that `panels` leaves, or `usual`."""
    allowed = others(ds, [x], fixed=True)
    colours, apart = chosen("hue", hue, allowed), chosen("panels", panels, allowed)
    if both := [name for name in colours if name in apart]:
        raise ValueError(f"hue and panels cannot both stand for {both[0]}")
    if hue is not None:
        return colours
    return usual if panels is None else [name for name in others(ds, [x]) if name not in apart]


def is_graded(ds: Dataset, hue: Sequence[str]) -> bool:
    """Whether the hue is a single numeric axis, so that a colour bar can stand for it."""
    return len(hue) == 1 and ds[hue[0]].dtype.kind in "iuf"


def axis_label(ds: Dataset, name: str) -> str:
    words = f"{WORDS[name]} {SYMBOLS[name]}" if name in WORDS else _in_words(name)
    return words + (f" ({unit})" if (unit := _unit(ds, name)) else "")


def coordinate(value: Any, long: float = np.inf) -> str:
    """A coordinate as text. A number of at least `long` is rounded to two digits."""
    if isinstance(value, str):
        return value
    return (
        f"{value:.2g}" if value >= long else f"{int(value):,}" if value % 1 == 0 else f"{value:.4g}"
    )


def is_of_votes(ds: Dataset) -> bool:
    """Whether it is a sweep of split votes, which has no bounds."""
    return any("servers" in getattr(ds, place, ()) for place in ("coords", "attrs"))


def event_name(ds: Dataset) -> str:
    rounds = "K" if "rounds" in ds.coords else int(ds.attrs.get("rounds", 1))
    if is_of_votes(ds):
        name = "P(split vote)" if rounds == 1 else f"P({rounds} votes all split)"
        name += f" of {ds.attrs['servers']} servers" if "servers" in ds.attrs else ""
    else:
        name = "P(contested)" if rounds == 1 else f"P({rounds} rounds all contested)"
    return with_offsets(ds, name)


def with_offsets(ds: Dataset, label: str) -> str:
    """Adds to a label how the candidates start, unless it is together."""
    offsets = ds.attrs.get("offsets", 0)
    if isinstance(offsets, str):
        return f"{label}, with offsets"
    return f"{label}, starts {abs(offsets):,} ms apart" if offsets else label


def _at_most(ds: Dataset, names: Sequence[str], most: int) -> dict[str, list[int]]:
    """Evenly spaced indices along each named axis, which make at most `most` combinations."""
    counts = {name: min(ds.sizes[name], most) for name in names}
    while math.prod(counts.values()) > most:
        counts[max(counts, key=counts.__getitem__)] -= 1
    spread = (np.linspace(0, ds.sizes[name] - 1, count) for name, count in counts.items())
    return {name: [round(x) for x in places] for name, places in zip(counts, spread, strict=True)}


def _places(axes: dict[str, list[int]]) -> list[dict[str, int]]:
    """Every combination of the indices, each in the form that ``ds.isel`` takes."""
    return [dict(zip(axes, place, strict=True)) for place in itertools.product(*axes.values())]


def _fits(ax: Axes, title: str) -> bool:
    # Strip the markup of `SYMBOLS` to get the length as drawn. "$\delta$" leaves just its "d".
    as_drawn = re.sub(r"\\mathrm|elta\$|[\\${}_]", "", title)
    return "\n" not in wrapped(as_drawn, 1.1 * inches(ax)[0], "axes.titlesize")


def _value(piece: Dataset, name: str) -> str:
    value = literal(coordinate(piece[name].item(), 1e10))
    return f"{SYMBOLS.get(name, _in_words(name))} = {value} {_unit(piece, name)}".rstrip()


def _in_words(name: str) -> str:
    return literal(name.replace("_", " "))


def _unit(ds: Dataset, name: str) -> str:
    return "ms" if name in ("delta", "m_min") else literal(ds[name].attrs.get("units", ""))
