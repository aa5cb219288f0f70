"""Phrases that findings, reports and plots share."""

import math
from collections.abc import Sequence

from .. import _core
from .._config.keys import SPECS, server_title
from .._laws.distributions import LogNormal, Samples
from .._laws.table import Table
from .._text import counted, duration, interval, listed
from .._timers.settings import Settings
from .cluster import Cluster
from .latency import link_medians

# The servers whose real failovers are in docs/validation.md.
RECORDED_SERVERS = (_core.SERVER, "opensearch 2.19")
# Each named failure, as it ends a phrase such as "the outage after a crash".
AFTER = {
    "crash": "after a crash",
    "silent": "after a silent leader",
    "rejoin": "when a follower returns",
    "cold_start": "in a cold start",
    "zone": "after the loss of a zone",
    "rolling_restart": "in a rolling restart",
}


def describe(cluster: Cluster) -> str:
    """The cluster in a few words, such as "5 nodes, 25 ms one way"."""
    nodes, links = counted(cluster.nodes, "node"), link_medians(cluster.latency)
    if cluster.data_nodes:
        nodes = f"{cluster.nodes} eligible and {counted(cluster.data_nodes, 'data node')}"
    if cluster.zones:
        nodes += f" in {counted(len(set(cluster.zones)), 'zone')}"
    if min(links) < max(links):
        return f"{nodes}, {span(min(links), max(links))} one way"
    typical = "a median of " if isinstance(cluster.latency, LogNormal | Samples | Table) else ""
    return f"{nodes}, {typical}{duration(links[0])} one way"


def other_server(settings: Settings) -> str:
    """A suffix for a label that names the server, unless it is the default one."""
    doubt = "" if settings.server in RECORDED_SERVERS else " (only modelled)"
    return "" if settings.server == _core.SERVER else f", {server_title(settings.server)}{doubt}"


def now(settings: Settings, name: str) -> str:
    """A setting's key with its current value, such as "cluster.publish.timeout (now 30s)"."""
    return f"{SPECS[name].key} (now {SPECS[name].format(getattr(settings, name))})"


def some_nodes(nodes: Sequence[int], word: str = "and") -> str:
    """Simulated nodes by their indices, such as "node 4" or "nodes 0, 1, 2 and 7 more"."""
    names = [*map(str, nodes[:3]), f"{len(nodes) - 3} more"] if len(nodes) > 4 else map(str, nodes)
    return f"node{'s' * (len(nodes) > 1 and word == 'and')} {listed(list(names), word)}"


def level_name(level: float) -> str:
    return "median" if level == 0.5 else f"p{100 * level:g}"


def room(headroom: float) -> str:
    """A headroom as text, to the two digits that its search is good for.

    An infinite one lies beyond the largest cost that the search tries.
    """
    if math.isinf(headroom):
        return f"over {duration(_core.MOST_HEADROOM)}"
    return duration(float(f"{headroom:.2g}")) if headroom else "0 ms"


def span(low: float, high: float) -> str:
    """A range of times as text. It is "over ..." if `high` is infinite, and "" if both ends are."""
    if math.isinf(high):
        return "" if math.isinf(low) else f"over {duration(low)}"
    return interval(low, high, duration)
