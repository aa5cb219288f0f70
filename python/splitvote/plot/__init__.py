"""Plots of sweeps and failovers. Matplotlib is loaded when the first one is drawn.

Each function draws on `ax`, or on a new figure, and returns the axes. A new figure may have several
panels: the first is returned, and its ``figure`` holds them all.

Sizes, fonts, colours and grids come from the Matplotlib style in force. The legend belongs to the
axes that are returned, so ``ax.legend(loc=...)`` moves it.

Examples:
    >>> import splitvote as sv
    >>> ax = sv.plot.contention(sv.sweep(5, range(10, 501, 10), "10s", method="exact"))
    >>> legend = ax.legend(loc="lower right")
"""

# The public functions are in `_curves` and `_heatmap` (for `sweep`), `_rounds`, `_failover_sweep`,
# `_survival` (`failover`) and `_timeline`. The other modules serve those:
#
# - `_canvas` makes the figure and its *panels*, which are Matplotlib axes.
# - `_slices` cuts a dataset into panels, and each of those into *pieces*: one for each value of
#   the *hue*, the dataset's axes that colour stands for. `_series` gives the pieces their colours.
# - `_cells` draws maps. `_lanes` and `_folds` give a timeline its marks and its time axis.
# - `_style` reads the caller's style. A *look* is a dict of Matplotlib keywords, and *ink* and
#   *paper* are the style's foreground and background colours.
# - `_legend` fits the legend, and `_ticks` chooses ticks.
#
# `import splitvote` must not load Matplotlib, so it is imported inside functions. So are `_ticks`
# and `_folds`, which subclass its classes.

from ._curves import contention, tightness
from ._failover_sweep import failover_curve, failover_map
from ._heatmap import heatmap
from ._rounds import rounds
from ._survival import failover
from ._timeline import timeline

__all__ = [
    "contention",
    "failover",
    "failover_curve",
    "failover_map",
    "heatmap",
    "rounds",
    "tightness",
    "timeline",
]
