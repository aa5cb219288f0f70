"""What would mend a row that does not hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._config.keys import specs_on
from .._failover.cluster import COSTS, Cluster
from .._failover.findings.causes import vital_zones
from .._failover.wording import room
from .._finding import Finding
from .._laws.distributions import fits, median, median_range
from .._text import counted, listed
from .result import Row

if TYPE_CHECKING:
    from .._core import _Mend

# Fewer eligible nodes, or fewer zones, have no quorum once the wrong one is lost.
FEWEST = 3
LEARN_COSTS = (
    "To learn the costs, add the nodes' logs of a failover, such as a restart of the leader. Or "
    "give the times for compute, disk and apply."
)
NARROW_COSTS = (
    "To narrow the costs, add the logs of more failovers, from the new leader and a follower. "
    "DEBUG lines of the loggers cluster.service and gateway state them."
)
FOR_A_CLOSE_CALL = "Leave more room between the outage and the limit."
FOR_FEW_TRIALS = "Check a lower quantile, which needs fewer trials."
FOR_A_LOOP = "Run tune for timers that end the loop. To fail such a cluster, give it a lower limit."
FOR_DATA_NODES = (
    "To mend it, give those nodes the same cluster.fault_detection.leader_check settings as the "
    "eligible ones."
)
GIVE_ZONES = (
    "Give the eligible nodes in each zone, as in --zones a=1,b=1,c=1, or as zones= in Python."
)
MORE_NODES = "Run at least three eligible nodes."


def for_a_quorum(name: str, cluster: Cluster) -> tuple[str, str]:
    """Why no quorum is left after that failure, and the remedy."""
    if name != "zone" or cluster.nodes < FEWEST:
        nodes = counted(cluster.nodes, "eligible node")
        return f"With {nodes}, no quorum is left once the leader is lost.", MORE_NODES
    zones = next(vital_zones(cluster))
    more = " That takes at least three zones." if len(set(cluster.zones or ())) < FEWEST else ""
    return zones.text, zones.advice + more


def for_a_row(row: Row, cluster: Cluster, mend: _Mend | None, cause: Finding | None) -> str:
    """For a row that takes too long. `cause` is the simulation's finding on why, if it has one."""
    if mend and row.name in mend["mended"]:
        return _change(cluster, mend)
    if cluster.nodes < FEWEST:
        return MORE_NODES
    if cause and cause.kind != "loop":
        return cause.advice
    ways = []
    if 0 < row.headroom < median(cluster.compute):
        ways.append(f"It should hold if computing a cluster state took under {room(row.headroom)}.")
    if row.name in ("silent", "zone") and not cause:
        ways.append(
            "No timeouts were found that meet the limit and also outlast the pause. Ask nodes to "
            "survive a shorter pause, or raise the limit."
        )
    else:
        ways.append("Run tune for the timers with the shortest outage, or raise the limit.")
    return " ".join(ways)


def for_the_pause(cluster: Cluster, mend: _Mend | None) -> str:
    assert mend
    if not mend["harmed"]:
        return _change(cluster, mend)
    rows = f"row{'s' * (len(mend['harmed']) > 1)} {listed(mend['harmed'])}"
    return (
        f"{_change(cluster, mend)} The {rows} would then no longer hold, so raise that limit too, "
        "or ask nodes to survive a shorter pause."
    )


def _change(cluster: Cluster, mend: _Mend) -> str:
    """The same words for every row that the change mends, so that reports can say them once."""
    now, then = cluster.settings, cluster.settings._with_values_of(mend["settings"])
    values = [
        f"{spec.key} to {spec.format(getattr(then, name))} (now {spec.format(getattr(now, name))})"
        for name, spec in specs_on(now.server).items()
        if getattr(then, name) != getattr(now, name)
    ]
    costs = [getattr(cluster, name) for name in COSTS]
    is_guess = mend["mended"] and any(median_range(cost) and not fits(cost) for cost in costs)
    doubt = " Whether that is enough depends on the costs, which are guesses." if is_guess else ""
    return f"To mend it, set {listed(values)}.{doubt}"
