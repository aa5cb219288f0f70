"""What an answer took for granted, and whether real clusters have been recorded in that regime."""

from __future__ import annotations

from .. import _core
from .._config.keys import server_title, specs_on
from .._text import counted, duration, listed
from .._timers.settings import Settings
from ..faults import Heal, Partition
from .cluster import COSTS, Cluster
from .distributions import Distribution, LogNormal, Samples, median, p99
from .latency import link_medians
from .outcomes import Outcomes
from .scenario import Scenario
from .wording import span

# The ranges that the recordings in docs/validation.md cover. Times are ms.
RECORDED_NODES = range(3, 8)
RECORDED_DATA_NODES = 2
RECORDED_LATENCY = 100
# The longest sleep that a recording added to each step, on top of the step's own cost.
RECORDED_SLEEPS = {"disk": 100, "compute": 1000, "apply": 800}
# The lowest and highest value of each setting that a recording changed.
RECORDED_SETTINGS = {
    "initial_timeout": (100, 2000),
    "back_off_time": (100, 400),
    "duration": (200, 500),
    "publish_timeout": (2000, 30_000),
    **{
        f"{check}_check_{part}": span
        for check in ("leader", "follower")
        for part, span in [
            ("interval", (500, 1000)),
            ("timeout", (1000, 10_000)),
            ("retry_count", (2, 3)),
        ]
    },
}
# Where elections average more terms than this, the simulator matches a recording only if the slowed
# cost is adjusted a little. A summary then calls its figures rough.
SENSITIVE_TERMS = 10


def assumptions(found: Outcomes) -> list[str]:
    """The sentences that end a summary: what was read and assumed, and how far it is validated."""
    scenario = found._scenario
    is_sensitive = found.terms.mean() > SENSITIVE_TERMS * max(len(scenario.faults), 1)
    cluster, is_current = scenario.cluster, scenario.model_version == _core.MODEL_VERSION
    notes = [*read_from(cluster), assumed(scenario)]
    notes += (_not_one_a_node(name, cluster) for name in RECORDED_SLEEPS)
    if not is_current:
        notes.append(
            f"These results come from version {scenario.model_version} of the model, and this "
            f"release has version {_core.MODEL_VERSION}. Simulate again before you act on them."
        )
    elif beyond := only_modelled(scenario):
        notes.append(not_covered(beyond))
    elif is_sensitive:
        notes.append(
            "Validated only roughly: real clusters in this range need many terms too, but have "
            "taken up to half as many again as predicted. Trust that it loops, not for how long."
        )
    else:
        notes.append("Validated: real clusters were recorded within this range, and they match.")
    return list(filter(None, notes))


def read_from(cluster: Cluster) -> list[str]:
    """Notes on the files that the settings came from, if any, and on where the cluster differs."""
    return [*cluster.settings._provenance(), *cluster._contradictions()]


def assumed(scenario: Scenario) -> str:
    cluster = scenario.cluster
    # Version 1 of the model had no cost for applying a state.
    names = [name for name in COSTS if name != "apply" or scenario.model_version > 1]
    costs = "; ".join(_cost(name, getattr(cluster, name)) for name in names)
    trips = counted(cluster.probe_round_trips, "round trip")
    return f"Assumed: {_server(cluster)}. Costs: {costs}. A probe takes {trips}."


def not_covered(beyond: list[str]) -> str:
    return f"Only modelled: no recording of a real cluster covers {listed(beyond, 'or')}."


def only_modelled(scenario: Scenario) -> list[str]:
    """Each way in which the scenario lies outside the recordings."""
    cluster = scenario.cluster
    is_recorded = {
        server_title(cluster.settings.server): cluster.settings.server == _core.SERVER,
        counted(cluster.nodes, "eligible node"): cluster.nodes in RECORDED_NODES,
        counted(cluster.data_nodes, "data node"): cluster.data_nodes <= RECORDED_DATA_NODES,
        "unequal or jittering links": _is_steady(cluster),
        "this latency": max(link_medians(cluster.latency)) <= RECORDED_LATENCY,
        "TLS": cluster.probe_round_trips <= _core.DEFAULT_PROBE_ROUND_TRIPS,
        **{
            f"this cost of {name}": _is_recorded_cost(name, getattr(cluster, name))
            for name in COSTS
        },
        "these settings": _are_recorded_settings(cluster.settings),
        "this failure": _is_recorded_failure(scenario),
        "further nodes down": not scenario.others_down,
    }
    return [what for what, recorded in is_recorded.items() if not recorded]


def _is_steady(cluster: Cluster) -> bool:
    """Whether every link has the same constant latency, as in the recordings."""
    links = link_medians(cluster.latency)
    rows = cluster.latency if isinstance(cluster.latency, tuple) else [[cluster.latency]]
    return min(links) == max(links) and all(median(t) == p99(t) for row in rows for t in row)


def _is_recorded_cost(name: str, cost: Distribution) -> bool:
    default = COSTS[name]
    if name not in RECORDED_SLEEPS:
        return cost == default
    # The recordings added a fixed sleep, so their costs hardly vary.
    is_narrow = p99(cost) - median(cost) <= default.p99
    # A cost that is fitted to the logs of a recording lies a little above its sleep.
    return is_narrow and median(cost) <= 1.05 * RECORDED_SLEEPS[name] + default.p99


def _are_recorded_settings(settings: Settings) -> bool:
    def is_recorded(name: str, default: int) -> bool:
        low, high = RECORDED_SETTINGS.get(name, (default, default))
        return bool(low <= getattr(settings, name) <= high)

    return all(is_recorded(name, spec.default) for name, spec in specs_on(settings.server).items())


def _is_recorded_failure(scenario: Scenario) -> bool:
    match scenario.failure:
        case "crash" | "silent" | (Partition(silent=False),) | (Partition(silent=False), Heal()):
            return True
    return False


def _server(cluster: Cluster) -> str:
    settings = cluster.settings
    values = ((spec, getattr(settings, name)) for name, spec in specs_on(settings.server).items())
    changed = [f"{spec.key} {spec.format(v)}" for spec, v in values if v != spec.default]
    rest = f"{', '.join(changed)}, and otherwise its" if changed else "its"
    return f"{server_title(settings.server)}, with {rest} default settings"


def _cost(name: str, cost: Distribution) -> str:
    if isinstance(cost, Samples):
        ends = span(cost.values.min(), cost.values.max())
        return f"{name} drawn from {counted(len(cost.values), 'sample')} of {ends} on every node"
    if isinstance(cost, LogNormal):
        default = "default, " if cost == COSTS[name] else ""
        return f"{name} {duration(cost.median)} ({default}p99 {duration(cost.p99)})"
    return f"{name} {duration(cost)}"


def _not_one_a_node(name: str, cluster: Cluster) -> str:
    """A note if a cost has as many samples as there are nodes, and otherwise "".

    Such a list was probably meant as one cost for each node, which is not how it is used.
    """
    cost, sizes = getattr(cluster, name), (cluster.nodes, cluster.nodes + cluster.data_nodes)
    if not isinstance(cost, Samples) or len(cost.values) not in sizes or cluster.nodes == 1:
        return ""
    slowest = f"{cost.values.argmax()}, {name}={cost.values.max():g}"
    return (
        f"The {len(cost.values)} values of {name} are samples that all nodes draw from, not one "
        f"cost a node. To slow a single node, put faults.Slow({slowest}) in the failure."
    )
