"""Has the core find the clusters that fit some logs, and says what that left out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .. import _core
from .._arguments import Whole
from .._config.keys import server_title
from .._execution import Execution
from .._failover.cluster import COSTS, Cluster
from .._failover.latency import link_medians
from .._failover.wording import span
from .._finding import Finding, of_kind
from .._laws.distributions import LogNormal, fits, median
from .._text import counted, duration
from .calibration import Calibration, Comparison, Cost, Logged
from .causes import causes, timers_matter
from .history import History

if TYPE_CHECKING:
    from .._core import _LogNormal

# Hosts count as busy if they handle messages this many times slower than the default.
BUSY = 2


def fitting(threads: Whole | None, progress: bool | None) -> Execution:
    return Execution(threads, None, progress, "failovers", task="Fitting the costs")


def fit(
    history: History,
    cluster: Cluster,
    seed: int,
    execution: Execution,
    *,
    longest_latency: float | None = None,
    guesses: Sequence[Finding] = (),
) -> Calibration:
    """If the cluster's latency is a guess, `longest_latency` is the most that it may be, in ms.

    `guesses` say what else had to be assumed.
    """
    cluster = _unfitted(cluster)
    outages = [outage._asdict() for outage in history._outages]
    with execution:
        found = _core.calibrate(
            history._timings, outages, cluster._native, longest_latency, seed, execution.how
        )
    costs = {}
    for name, cost in found["costs"]:
        if cost["fitted"]:
            cluster = cluster.replace(**{name: _log_normal(cost["fitted"])})
        low, high = _rounded(cost["low"]), _rounded(cost["high"])
        used = min(max(median(getattr(cluster, name)), low), high)
        costs[name] = Cost(used, low, high, cost["source"], cost["samples"])
    # Every fit varies `processing` a little, which is worth a mention only if the hosts were busy.
    if "processing" in costs and costs["processing"].median <= BUSY * median(COSTS["processing"]):
        del costs["processing"]
    remarks = [*guesses]
    if longest_latency is not None:
        remarks.append(_guessed_latency(cluster, costs.pop("latency", None)))
    remarks += [*_left_out(history), *_mismatches(history, cluster)]
    comparisons = tuple(
        Comparison(
            seen["cause"],
            tuple(seen["observed"]),
            tuple(seen["observed_terms"]),
            tuple(seen["predicted"]),
            tuple(seen["predicted_terms"]),
            seen["horizon"],
            seen["is_explained"],
        )
        for seen in found["comparisons"]
    )
    logged = tuple(
        Logged(spell.cause, spell.seen, spell.is_loop, place >= history._first_recent)
        for place, spell in enumerate(history._spells)
    )
    return Calibration(
        cluster,
        seed,
        costs,
        comparisons,
        history._product,
        tuple(remarks),
        logged,
        causes(history),
        timers_matter(history),
        history._skipped,
    )


def _unfitted(cluster: Cluster) -> Cluster:
    """Without the costs of an earlier calibration, whose set would not be in step with the new."""
    plain = {name: usual for name, usual in COSTS.items() if fits(getattr(cluster, name))}
    if fits(cluster.latency):
        plain["latency"] = link_medians(cluster.latency)[0]
    return cluster.replace(**plain)


def _rounded(time: float) -> float:
    return float(f"{time:.4g}")


def _log_normal(fitted: _LogNormal) -> LogNormal:
    return LogNormal(
        _rounded(fitted["median"]),
        _rounded(fitted["p99"]),
        map(_rounded, fitted["median_range"] or ()),
        (map(_rounded, fit) for fit in fitted["fits"]),
    )


def _guessed_latency(cluster: Cluster, fitted: Cost | None) -> Finding:
    latency = link_medians(cluster.latency)[0]
    text = f"No latency was given, so {duration(latency)} one way is assumed."
    if fitted:
        text = (
            f"No latency was given, so it was fitted too: about {duration(latency)} one way, and "
            f"anything from {span(fitted.low, fitted.high)}."
        )
    advice = "Give the latency for narrower ranges and a reliable prediction."
    return Finding("guessed_latency", "warning", text, advice, {"latency": latency})


def _left_out(history: History) -> Iterator[Finding]:
    """The elections that the costs were not fitted to."""
    if earlier := history._first_recent:
        recent = len(history._spells) - earlier
        is_changed = of_kind(history.findings, "slower", "faster")
        why = "The costs have changed, so they" if is_changed else "The costs"
        last = f"last {recent:,}" if recent > 1 else "last"
        text = f"{why} are those of the {last} of the {earlier + recent:,} elections."
        yield Finding("recent_elections", "info", text, numbers={"elections": recent})
    if hindered := sum(outage.is_hindered for outage in history._outages):
        text = (
            f"In {counted(hindered, 'election')}, more went wrong than one lost leader: other "
            "nodes were missing too, or the old leader was still there. The costs are not fitted "
            "to how long that took, and predictions do not cover it."
        )
        yield Finding("other_trouble", "warning", text, numbers={"elections": hindered})


def _mismatches(history: History, cluster: Cluster) -> Iterator[Finding]:
    """Where the logs show more eligible nodes than the cluster has, or another server."""
    if history._size > cluster.nodes:
        yield Finding(
            "other_size",
            "warning",
            f"The logs name {counted(history._size, 'eligible node')}, but the costs were fitted "
            f"for {cluster.nodes}.",
            "Give the number of nodes at the time of the logs.",
            {"logged": history._size, "given": cluster.nodes},
        )
    logged, server = history.server or history._product, cluster.settings.server
    # Compare only the parts that both names have: "opensearch 2" agrees with "opensearch 2.19".
    parts = zip(*(re.split("[ .]", name) for name in (logged, server)), strict=False)
    if any(ours != theirs for ours, theirs in parts):
        yield Finding(
            "other_server",
            "warning",
            f"These are logs of {server_title(logged)}, but the settings are for "
            f"{server_title(server)}.",
            "Name the right server, since elections differ between them.",
        )
