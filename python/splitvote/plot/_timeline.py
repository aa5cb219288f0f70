"""One failover, with a lane for each node."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._arguments import instance
from .._failover.wording import counted
from .._text import duration
from ._canvas import BLACK, BLUE, GREEN, GREY, VERMILION, canvas, has_room_outside, legend_below

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from pandas import DataFrame

    from ._folds import Fold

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
    "deposed": ("is deposed before it commits", {"marker": "x", "color": VERMILION, "ms": 13}),
}
# What default logs show. Beside the marks above, these would only crowd the lanes.
PLAIN_MARKS: dict[str, tuple[str, dict[str, Any]]] = {
    "leader_lost": ("gives up on the leader", {"marker": "|", "color": BLACK, "markersize": 12}),
    "leader": ("has won (term)", {"marker": "^", "color": BLUE, "markersize": 7}),
    "apply": ("applies a state", {"marker": "o", "color": BLACK, "markersize": 4}),
}
# The events of a script that name the leader of the time.
FAULTS = ["down", "cut", "lossy", "slow", "excluded"]
# A wait is no less of one for these.
ROUTINE = ["schedule", "pre_vote_refused", "follower_lost"]
# With more nodes than this, those that take no part in elections get no lane.
MOST_LANES = 12
# Of more elections than this, only so many at each end are drawn to scale.
MOST_ELECTIONS, AT_EACH_END = 20, 6
HALF_LANE = 0.22


def timeline(trace: DataFrame, ax: Axes | None = None) -> Axes:
    """A trace from `Failovers.trace` or `History.trace`, as a lane for each node.

    Arrows run from a call for votes to each node that gave its vote. A duel shows as timers that
    fire before the first candidate's arrows arrive. A long wait, and the middle of a loop, are
    folded into a narrow band that says what it holds. The view ends when the last leader serves;
    to change it, use ``set_xlim`` on the result.
    """
    from pandas import DataFrame

    from ._folds import fold, waits

    instance("trace", trace, DataFrame)
    if missing := [name for name in COLUMNS if name not in trace.columns]:
        raise ValueError(
            "trace must come from Failovers.trace or History.trace, "
            f"but has no {', '.join(missing)}"
        )
    if trace.empty:
        raise ValueError("trace has no events")
    nodes = _lanes(trace)
    eligible = trace.attrs.get("nodes", len(nodes))
    shown = trace[trace["node"] < len(nodes)] if len(nodes) else trace
    own, [ax] = ax is None, canvas(ax, size=(10, min(2.2 + 0.55 * len(nodes), 24)))

    # Default logs have no calls for votes, so there the wins stand for them.
    call = "election" if (shown["event"] == "election").any() else "leader"
    loop, time = _loop(shown, call), shown["time"]
    start, end = min(time.min(), 0), _end(shown)
    news = time[(time <= end) & ~shown["event"].isin(ROUTINE)]
    folds = [*waits(np.unique([start, *news, end]), loop), *filter(None, [loop])]
    apart = shown
    for band in folds:
        apart = apart[~apart["time"].between(band.start, band.end)]
    end += 0.05 * (end - start - sum(band.end - band.start for band in folds)) or 1

    keys = _draw_modes(ax, shown, nodes, (start, max(end, time.max())))
    keys |= _draw_marks(ax, apart, call)
    keys |= _draw_votes(ax, apart[apart["node"] < eligible])  # a data node's counts for nothing
    if loop:
        inside = shown[(shown["event"] == call) & time.between(loop.start, loop.end)]
        ax.plot(inside["time"], inside["node"], "|", color=BLUE, markersize=5, markeredgewidth=0.5)
    if folds:
        fold(ax, folds, (start, end))
    bottom = len(nodes) * (1 if has_room_outside(ax) else 1.45) - 0.5  # or room for the legend
    ax.set(xlim=(start, end), ylim=(bottom, -0.7), xlabel=f"{_origin(trace)} (ms)")
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.set_yticks(nodes, _names(trace, nodes, eligible), parse_math=False, usetex=False)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    if len(shown) < len(trace):
        title = f"Without the data nodes: {len(shown):,} of {len(trace):,} events"
        ax.set_title(title, fontsize="medium", pad=32 if folds else None)
    legend_below(ax, list(keys.items()), 4, own)
    return ax


def _origin(trace: DataFrame) -> str:
    if "name" in trace.columns:
        return "time since the election began"
    is_late = (trace["time"][trace["event"].isin(FAULTS)] > 0).any()
    return "time in the script" if is_late else "time since the failure"


def _names(trace: DataFrame, nodes: range, eligible: int) -> list[str]:
    names = dict(enumerate(trace.attrs.get("names", ())))
    if "name" in trace.columns:
        names |= dict(zip(trace["node"], trace["name"].map(str), strict=True))
    whole = [names.get(node, f"{'data ' * (node >= eligible)}node {node}") for node in nodes]
    return [name if len(name) <= 40 else f"{name[:18]}...{name[-18:]}" for name in whole]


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


def _loop(trace: DataFrame, call: str) -> Fold | None:
    """The middle of the longest run of elections, if there are too many to draw."""
    from ._folds import LOOP_WIDTH, Fold

    calls = trace[trace["event"] == call]
    if len(calls) <= MOST_ELECTIONS:
        return None
    times, middle = calls["time"].to_numpy(), calls["term"][AT_EACH_END:-AT_EACH_END]
    start = (times[AT_EACH_END - 1] + times[AT_EACH_END]) / 2
    end = (times[-AT_EACH_END - 1] + times[-AT_EACH_END]) / 2
    label = f"{counted(int(middle.max() - middle.min()) + 1, 'term')}\nin {duration(end - start)}"
    return Fold(start, end, label, LOOP_WIDTH) if start < end else None


def _end(trace: DataFrame) -> float:
    """When the last leader serves, or failing that the last event. Later faults count too."""
    time, event = trace["time"], trace["event"]
    is_own = (event == "apply") & (trace["peer"].fillna(-1) == trace["node"])
    serving = time[is_own & (trace["term"] == trace["term"].max())]
    if serving.empty or not (event == "leader").any():
        return float(time.max())
    return float(max([serving.min(), *time[event.isin([*FAULTS, "up", "healed"])]]))


def _draw_modes(
    ax: Axes, trace: DataFrame, nodes: range, span: tuple[float, float]
) -> dict[str, Artist]:
    from matplotlib.patches import Patch

    # The first fault names the leader of the time. Without it, a node's first mode is unknown.
    leaders = set(trace["peer"][trace["event"].isin(FAULTS)].dropna()[:1])
    changes, seen = trace[trace["event"].isin([*MODES, "up"])], set()
    for node in nodes:
        own = changes[changes["node"] == node]
        times, modes = list(own["time"]), list(own["event"])
        # Of a real node that has no line, nothing is known.
        if leaders and (modes or "name" not in trace.columns):
            times, modes = [span[0], *times], ["leader" if node in leaders else "follower", *modes]
        for place, mode in enumerate(modes):
            if mode == "up":  # back in the mode that it had
                earlier = (mode for mode in reversed(modes[:place]) if mode != "down")
                modes[place] = next(earlier, "candidate")
        spells = list(zip(modes, times, np.diff([*times, span[1]]), strict=True))
        for mode in set(modes):
            bars = [(since, length) for its, since, length in spells if its == mode]
            ax.broken_barh(bars, (node - HALF_LANE, 2 * HALF_LANE), linewidth=0, **MODES[mode])
        seen.update(modes)
    return {mode: Patch(linewidth=0, **look) for mode, look in MODES.items() if mode in seen}


def _draw_marks(ax: Axes, trace: DataFrame, call: str) -> dict[str, Artist]:
    keys: dict[str, Artist] = {}
    for event, (label, look) in (MARKS if call == "election" else MARKS | PLAIN_MARKS).items():
        rows = trace[trace["event"] == event]
        if len(rows):
            layer = 2 if event in ("term_bump", "deposed") else 3  # another comes at that moment
            [keys[label]] = ax.plot(rows["time"], rows["node"], linestyle="", zorder=layer, **look)
    look = {"ha": "center", "va": "bottom", "color": BLUE, "fontweight": "bold"}
    for time, node, term in trace[trace["event"] == call][["time", "node", "term"]].values:
        size = "medium" if term < 100 else "x-small"
        ax.annotate(f"{term:.0f}", (time, node - HALF_LANE), fontsize=size, **look)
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
