"""One failover, with a lane for each node."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._arguments import instance
from ._canvas import BLACK, BLUE, GREEN, GREY, VERMILION, canvas, has_room_outside, legend_below

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from pandas import DataFrame

COLUMNS = ("time", "node", "event", "term", "peer")
# The event that begins each mode, with the mode's look.
MODES: dict[str, dict[str, Any]] = {
    "follower": {"facecolor": "#BFE2F6"},
    "candidate": {"facecolor": "#FBEFC5"},
    "leader": {"facecolor": "#5CC4A7"},
    "down": {"facecolor": "0.93", "hatch": "///", "edgecolor": "0.75"},
}
MARKS: dict[str, tuple[str, dict[str, Any]]] = {
    "schedule": ("sets its timer", {"marker": "|", "color": GREY, "markersize": 9}),
    "pre_vote": ("timer fires: pre-vote", {"marker": "o", "color": BLACK, "mfc": "white"}),
    "election": ("asks for votes (term)", {"marker": "^", "color": BLUE, "markersize": 8}),
    "vote_refused": ("refuses a fresher voter", {"marker": "X", "color": VERMILION, "ms": 8}),
    "resend": ("resends the whole state", {"marker": "s", "color": GREEN, "mec": BLACK}),
    "commit": ("commits", {"marker": "*", "color": BLACK, "markersize": 13}),
    "term_bump": ("bumps the term", {"marker": "D", "color": VERMILION, "markersize": 9}),
    "abdicate": ("abdicates", {"marker": "v", "color": BLUE, "markersize": 8}),
    "scheduler_closed": ("loses its timer", {"marker": "x", "color": VERMILION, "ms": 9}),
    "cut": ("is partitioned", {"marker": "4", "color": VERMILION, "markersize": 12}),
    "lossy": ("begins to lose packets", {"marker": "1", "color": VERMILION, "markersize": 12}),
    "slow": ("turns slow", {"marker": "2", "color": VERMILION, "markersize": 12}),
    "excluded": ("is excluded", {"marker": "P", "color": GREY, "markersize": 8}),
    "healed": ("is healed", {"marker": "+", "color": GREEN, "markersize": 11}),
}
# The events of a script that name the leader of the time.
FAULTS = ["down", "cut", "lossy", "slow", "excluded"]
# With more nodes than this, those that take no part in elections get no lane.
MOST_LANES = 12
# A trace that loops has thousands of elections, and the first few tell the story.
MOST_ELECTIONS = 40
HALF_LANE = 0.22


def timeline(trace: DataFrame, ax: Axes | None = None) -> Axes:
    """A trace from `Failovers.trace`, as a lane for each node.

    Arrows run from a call for votes to each node that gave its vote. A duel shows as timers that
    fire before the first candidate's arrows arrive. The view leaves out long waits before and after
    the elections; to change it, use ``set_xlim`` on the result.
    """
    from pandas import DataFrame

    instance("trace", trace, DataFrame)
    if missing := [name for name in COLUMNS if name not in trace.columns]:
        raise ValueError(f"trace must come from Failovers.trace, but has no {', '.join(missing)}")
    if trace.empty:
        raise ValueError("trace has no events")
    nodes = _lanes(trace)
    eligible = trace.attrs.get("nodes", len(nodes))
    is_early = (trace["event"] == "election").cumsum() <= MOST_ELECTIONS
    shown = trace[is_early & (trace["node"] < len(nodes))]
    own, [ax] = ax is None, canvas(ax, size=(10, min(2 + 0.55 * len(nodes), 24)))
    start, last = shown["time"].min(), shown["time"].max()
    end = last + 0.03 * (last - start) if last > start else last + 1

    keys = _draw_modes(ax, shown, nodes, end) | _draw_marks(ax, shown)
    keys |= _draw_votes(ax, shown[shown["node"] < eligible])  # a data node's counts for nothing
    bottom = len(nodes) * (1 if has_room_outside(ax) else 1.45) - 0.5  # or room for the legend
    is_late = (trace["time"][trace["event"].isin(FAULTS)] > 0).any()
    label = "time in the script (ms)" if is_late else "time since the failure (ms)"
    ax.set(xlim=_view(shown, start, end), ylim=(bottom, -0.7), xlabel=label)
    ax.set_yticks(nodes, [f"{'data ' * (node >= eligible)}node {node}" for node in nodes])
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    if len(shown) < len(trace):
        which = "Without the data nodes: " if is_early.all() else "The first "
        ax.set_title(f"{which}{len(shown):,} of {len(trace):,} events", fontsize="medium")
    legend_below(ax, list(keys.items()), 4, own)
    return ax


def _lanes(trace: DataFrame) -> range:
    """Eligible nodes are numbered first, so the rest can be left off the end."""
    if eligible := trace.attrs.get("nodes"):
        count = eligible + trace.attrs["data_nodes"]
        return range(count if count <= MOST_LANES else eligible)
    # A trace that was saved as CSV has lost its attributes.
    count = int(max(trace["node"].max(), trace["peer"].fillna(0).max())) + 1
    timers = trace["node"][trace["event"] == "schedule"]
    if count <= MOST_LANES or timers.empty:
        return range(count)
    leaders = trace["peer"][trace["event"].isin([*FAULTS, "follower"])]
    return range(int(max([timers.max(), *leaders.dropna()])) + 1)


def _view(trace: DataFrame, start: float, end: float) -> tuple[float, float]:
    """From a little before the first candidate to a little after the stable commit."""
    time, event = trace["time"], trace["event"]
    if not (event == "election").any():
        return start, end
    first = min(time[event.isin(["candidate", "election"])])
    stable = min(time[(event == "commit") & (trace["term"] == trace["term"].max())], default=end)
    span = max(stable - first, 1)
    return max(start, first - 0.1 * span), min(end, stable + 0.3 * span)


def _draw_modes(ax: Axes, trace: DataFrame, nodes: range, end: float) -> dict[str, Artist]:
    from matplotlib.patches import Patch

    # The first fault names the leader of the time. Without it, a node's first mode is unknown.
    leaders = set(trace["peer"][trace["event"].isin(FAULTS)][:1])
    changes, seen = trace[trace["event"].isin([*MODES, "up"])], set()
    for node in nodes:
        own = changes[changes["node"] == node]
        times, modes = list(own["time"]), list(own["event"])
        if leaders:
            times, modes = [0, *times], ["leader" if node in leaders else "follower", *modes]
        for place, mode in enumerate(modes):
            if mode == "up":  # back in the mode that it had
                earlier = (mode for mode in reversed(modes[:place]) if mode != "down")
                modes[place] = next(earlier, "candidate")
        for mode, since, until in zip(modes, times, [*times[1:], end], strict=False):
            ax.barh(node, until - since, 2 * HALF_LANE, since, linewidth=0, **MODES[mode])
        seen.update(modes)
    return {mode: Patch(linewidth=0, **look) for mode, look in MODES.items() if mode in seen}


def _draw_marks(ax: Axes, trace: DataFrame) -> dict[str, Artist]:
    keys: dict[str, Artist] = {}
    for event, (label, look) in MARKS.items():
        rows = trace[trace["event"] == event]
        if len(rows):
            layer = 2 if event == "term_bump" else 3  # its election comes at the same moment
            [keys[label]] = ax.plot(rows["time"], rows["node"], linestyle="", zorder=layer, **look)
    for time, node, term in trace[trace["event"] == "election"][["time", "node", "term"]].values:
        place = time, node - HALF_LANE
        ax.annotate(f"{term:.0f}", place, ha="center", va="bottom", color=BLUE, fontweight="bold")
    return keys


def _draw_votes(ax: Axes, trace: DataFrame) -> dict[str, Artist]:
    from matplotlib.lines import Line2D

    calls = trace[trace["event"] == "election"].drop_duplicates(["node", "term"])
    votes = trace[trace["event"] == "vote"].merge(
        calls, left_on=["peer", "term"], right_on=["node", "term"], suffixes=("", "_called")
    )
    votes = votes[votes["node"] != votes["node_called"]]
    arrow = {"arrowstyle": "-|>", "color": BLUE, "linewidth": 0.8, "alpha": 0.7, "shrinkB": 0}
    for row in votes[["time", "node", "time_called", "node_called"]].values:
        ax.annotate("", (row[0], row[1]), (row[2], row[3]), arrowprops=arrow)
    return (
        {"gets this node's vote": Line2D([], [], color=BLUE, linewidth=0.8)} if len(votes) else {}
    )
