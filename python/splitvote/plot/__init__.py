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
