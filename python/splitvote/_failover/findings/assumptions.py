"""What an answer took for granted, and whether real clusters have been recorded in that regime."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ... import _core
from ..._config.keys import server_title, specs_on
from ..._finding import Finding
from ..._laws.distributions import Distribution, LogNormal, Samples, fits, median, median_range, p99
from ..._laws.table import Table
from ..._text import counted, duration, listed
from ..._timers.settings import Settings
from ...faults import Freeze, Heal, Partition
from ..cluster import COSTS, Cluster
from ..latency import link_medians
from ..scenario import Scenario
from ..wording import RECORDED_SERVERS, span

if TYPE_CHECKING:
    from ..failovers import Failovers

# The kinds of finding that say what an answer rests on, and not what it shows.
BASIS = ("read_from", "assumed", "shared_samples", "old_model", "only_modelled", "validated")
# The ranges that the recordings in docs/validation.md cover. Times are ms.
RECORDED_NODES = range(3, 8)
RECORDED_DATA_NODES = 2
RECORDED_LATENCY = 100
# The longest sleep that a recording added to each step, on top of the step's own cost.
RECORDED_SLEEPS = {"disk": 100, "compute": 1000, "apply": 800}
# Roughly the highest median that each cost has been fitted at, from the logs of a recording.
RECORDED_FITS = {"disk": 130, "compute": 1100, "apply": 900, "full_write": 150, "processing": 0.8}
# The lowest and highest value of each setting that a recording changed.
RECORDED_SETTINGS = {
    "initial_timeout": (100, 10_000),
    "back_off_time": (100, 400),
    "duration": (200, 5000),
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
# Where elections average more terms than this, their length turns on how fast the hosts handle
# messages. A summary then calls its figures rough.
SENSITIVE_TERMS = 10


def assumptions(*results: Failovers) -> Iterator[Finding]:
    """What these failures of one cluster assume, and how far real clusters confirm the results."""
    scenario = results[0]._scenario
    yield from read_from(scenario.cluster)
    yield assumed(scenario)
    yield from _shared_samples(scenario.cluster)
    if scenario.model_version != _core.MODEL_VERSION:
        yield Finding(
            "old_model",
            "warning",
            f"These results come from version {scenario.model_version} of the model, and this "
            f"release has version {_core.MODEL_VERSION}.",
            "Simulate again before you act on them.",
            {"model_version": scenario.model_version},
        )
    elif beyond := list(not_covered(found._scenario for found in results)):
        yield from beyond
    elif any(f.terms.mean() > SENSITIVE_TERMS * max(len(f._scenario.faults), 1) for f in results):
        text = (
            "Validated only roughly: real clusters like this one also need many terms. How long "
            "that takes turns on how busy their hosts are, and has been about 30% off either way."
        )
        yield Finding("validated", "warning", text)
    else:
        text = "Validated: the simulation matches recordings of real clusters like this one."
        yield Finding("validated", "info", text)


def read_from(cluster: Cluster) -> Iterator[Finding]:
    """The files that the settings came from, if any, and where the cluster differs from them."""
    if lines := [*cluster.settings._provenance(), *cluster._contradictions()]:
        yield Finding("read_from", "info", "\n".join(lines))


def assumed(scenario: Scenario) -> Finding:
    cluster = scenario.cluster
    # Version 1 of the model had no cost for applying a state.
    absent = {"apply": scenario.model_version == 1, "full_write": cluster.full_write == 0}
    names = [name for name in COSTS if not absent.get(name)]
    costs = "; ".join(_cost(name, getattr(cluster, name)) for name in names)
    trips = counted(cluster.probe_round_trips, "round trip")
    text = f"Assumed: {_server(cluster)}. Costs: {costs}. Connecting to a node takes {trips}."
    medians = {name: median(getattr(cluster, name)) for name in names}
    return Finding("assumed", "info", text, numbers=medians)


def not_covered(scenarios: Iterable[Scenario]) -> Iterator[Finding]:
    if beyond := only_modelled(*scenarios):
        text = f"Only modelled: no recording of a real cluster covers {listed(beyond, 'or')}."
        yield Finding("only_modelled", "warning", text)


def only_modelled(*scenarios: Scenario) -> list[str]:
    """Each way in which any of the scenarios lies outside the recordings."""
    return list(dict.fromkeys(what for each in scenarios for what in _unrecorded(each)))


def _unrecorded(scenario: Scenario) -> list[str]:
    cluster = scenario.cluster
    is_recorded = {
        server_title(cluster.settings.server): cluster.settings.server in RECORDED_SERVERS,
        counted(cluster.nodes, "eligible node"): cluster.nodes in RECORDED_NODES,
        counted(cluster.data_nodes, "data node"): cluster.data_nodes <= RECORDED_DATA_NODES,
        "unequal or varying latencies": _is_steady(cluster),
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
    if fits(cost):
        # Fitted costs have been checked as a whole, by recording clusters again with the advice.
        return median(cost) <= RECORDED_FITS[name]
    if name not in RECORDED_SLEEPS:
        return cost == default
    # The recordings added a fixed sleep, so their costs hardly vary.
    is_narrow = p99(cost) - median(cost) <= p99(default)
    return is_narrow and median(cost) <= RECORDED_SLEEPS[name] + p99(default)


def _are_recorded_settings(settings: Settings) -> bool:
    def is_recorded(name: str, default: int) -> bool:
        low, high = RECORDED_SETTINGS.get(name, (default, default))
        return bool(low <= getattr(settings, name) <= high)

    return all(is_recorded(name, spec.default) for name, spec in specs_on(settings.server).items())


def _is_recorded_failure(scenario: Scenario) -> bool:
    match scenario.failure:
        case str() | (Partition(),) | (Partition(silent=False), Heal()) | (Freeze(), Heal()):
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
    if isinstance(cost, Table):
        return f"{name} {cost.label}, with a median of {duration(median(cost))}"
    if fits(cost) and (limits := median_range(cost)):
        within = span(*limits) if limits[0] else f"up to {duration(limits[1])}"
        return f"{name} {duration(median(cost))} (from the logs, {within})"
    if isinstance(cost, LogNormal):
        is_default = (median(cost), p99(cost)) == (median(COSTS[name]), p99(COSTS[name]))
        how = "default, " if is_default else "estimated, " if cost.median_range else ""
        return f"{name} {duration(cost.median)} ({how}p99 {duration(cost.p99)})"
    return f"{name} {duration(cost)}"


def _shared_samples(cluster: Cluster) -> Iterator[Finding]:
    """A cost with as many samples as there are nodes was probably meant as one for each node."""
    sizes = (cluster.nodes, cluster.nodes + cluster.data_nodes)
    for name in RECORDED_SLEEPS:
        cost = getattr(cluster, name)
        if isinstance(cost, Samples) and len(cost.values) in sizes and cluster.nodes > 1:
            slowest = f"{cost.values.argmax()}, {name}={cost.values.max():g}"
            yield Finding(
                "shared_samples",
                "warning",
                f"Every node draws its {name} from the same {len(cost.values)} values. They are "
                "not taken as one value for each node.",
                f"To slow a single node, put faults.Slow({slowest}) in the failure.",
                {"samples": len(cost.values)},
            )
