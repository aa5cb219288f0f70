"""Phrases that summaries, causes and advice share."""

from .._config.keys import SPECS
from .._text import duration
from .._timers.settings import Settings
from .cluster import Cluster
from .latency import link_medians


def describe(cluster: Cluster) -> str:
    """Such as "5 nodes, 25 ms one way"."""
    nodes, links = f"{cluster.nodes} node{'s' * (cluster.nodes > 1)}", link_medians(cluster.latency)
    if not isinstance(cluster.latency, tuple):
        typical = "" if isinstance(cluster.latency, float) else "a median of "
        return f"{nodes}, {typical}{duration(links[0])} one way"
    return f"{nodes}, {duration(min(links))} to {duration(max(links))} one way"


def now(settings: Settings, name: str) -> str:
    """Such as "cluster.publish.timeout (now 30s)"."""
    return f"{SPECS[name].key} (now {SPECS[name].format(getattr(settings, name))})"
