"""Colours, markers and text that follow the caller's Matplotlib style."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._canvas import figure_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap

Colour: TypeAlias = Any
# Keywords for a line, or for a patch if they have a facecolor.
Look: TypeAlias = dict[str, Any]

# Series differ in marker or dashes as well as colour, so that a figure can be printed in grey.
# Triangles that point up or down are left out, since they mark values beyond the plot's edge.
MARKERS = "osDPX<>ph*dH"
DASHES = ("-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1)))
# The least difference in lightness, from 0 to 1, at which a thin line shows.
CONTRAST = 0.25
_TEX = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "<": "$<$", ">": "$>$", "|": "$|$"}


@dataclass(frozen=True)
class Inks:
    """The style's foreground and background, used for black and white so that dark styles work."""

    ink: Colour
    paper: Colour

    @classmethod
    def of(cls, ax: Axes) -> Inks:
        from matplotlib.colors import to_rgb, to_rgba

        ink = np.array(to_rgb(ax.xaxis.label.get_color()))
        grounds = (to_rgba(layer.get_facecolor()) for layer in (ax, figure_of(ax)))
        paper = next((np.array(ground[:3]) for ground in grounds if ground[3]), 1 - ink)
        # If only the background was changed, the text's colour may not show: use black or white.
        if abs(_lightness(ink) - _lightness(paper)) < CONTRAST:
            ink = np.full(3, float(_lightness(paper) < 0.5))
        return cls(tuple(ink.tolist()), tuple(paper.tolist()))

    def tint(self, strength: float, colour: Colour = None) -> Colour:
        """A blend from the paper, at `strength` 0, to `colour` or by default the ink, at 1."""
        from matplotlib.colors import to_rgb

        full = to_rgb(self.ink if colour is None else colour)
        return tuple(p + strength * (c - p) for p, c in zip(self.paper, full, strict=True))

    def gradient(self, count: int) -> list[Colour]:
        """Even steps along the part of the style's colour map that shows on this paper."""
        shades = colour_map()(np.linspace(0, 1, 256))[:, :3]
        visible = abs(_lightness(shades) - _lightness(self.paper)) >= CONTRAST
        shades = shades[visible] if visible.any() else shades
        return [tuple(shades[i]) for i in np.linspace(0, len(shades) - 1, count).astype(int)]


def _lightness(rgb: Any) -> Any:
    return np.dot(rgb, [0.299, 0.587, 0.114])


def next_colours(ax: Axes, count: int) -> list[Colour]:
    """Takes the next colours from the axes' cycle, as `count` calls of ``plot`` would."""
    # Matplotlib has no public way to advance the cycle, so draw empty lines and remove them.
    probes = [ax.plot([], [])[0] for _ in range(count)]
    for probe in probes:
        probe.remove()
    return [probe.get_color() for probe in probes]


def colour_map() -> Colormap:
    from matplotlib import colormaps, rcParams

    return colormaps.get_cmap(rcParams["image.cmap"])


def scaled(key: str, factor: float) -> float:
    """A multiple of the style's "lines.linewidth", "lines.markersize" or the like."""
    from matplotlib import rcParams

    return factor * float(rcParams[f"lines.{key}"])  # type: ignore[index]


def marker(shape: str, size: float = 0.6) -> Look:
    """The look of a marker, with `size` as a multiple of the style's.

    It always has an edge. Some styles draw none, which would hide a cross or a hollow marker.
    """
    edge = max(scaled("markeredgewidth", 1), 0.8)
    return {"marker": shape, "markersize": scaled("markersize", size), "markeredgewidth": edge}


def uses_tex() -> bool:
    from matplotlib import rcParams

    return bool(rcParams["text.usetex"])


def literal(text: str) -> str:
    """Escapes text, so that neither Matplotlib's maths nor LaTeX takes any of it for markup."""
    if uses_tex():
        return re.sub(r"[\\^~<>|{}$&#%_]", lambda c: _TEX.get(c[0], f"\\{c[0]}"), text)
    return text.replace("$", r"\$")
