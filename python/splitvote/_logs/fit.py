"""Has the core fit a cluster's costs to its logs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from .. import _core
from .._config.keys import server_title
from .._execution import Execution
from .._failover.cluster import Cluster
from .._failover.distributions import LogNormal, median
from .._finding import Finding
from .._text import counted, duration
from .calibration import LOGGERS, Calibration, Comparison, Cost, Logged
from .history import History


def fit(
    history: History,
    cluster: Cluster,
    seed: int,
    execution: Execution,
    *,
    longest_latency: float | None = None,
    kept: Collection[str] = (),
    guesses: Sequence[Finding] = (),
) -> Calibration:
    """If the cluster's latency is a guess, `longest_latency` is the most that it may be, in ms.

    The costs named in `kept` stay whatever the logs say. `guesses` say what had to be assumed.
    """
    with execution:
        found = _core.calibrate(
            history._timings, cluster._native, longest_latency, seed, execution.how
        )
    remarks, costs = [*guesses, *_mismatches(history, cluster)], {}
    for name in LOGGERS:
        cost, own = found["costs"][name], getattr(cluster, name)
        value, low, high = own, cost["low"], cost["high"]
        if fitted := cost["fitted"]:
            ends = map(_rounded, fitted["median_range"] or ())
            value = LogNormal(_rounded(fitted["median"]), _rounded(fitted["p99"]), ends)
        used = min(max(median(value), low), high)
        costs[name] = Cost(used, low, high, cost["source"], cost["samples"])
        if name in kept:
            text = f"Predictions use the {name} that you gave, {duration(median(own))}."
            remarks.append(Finding("given_cost", "info", text, numbers={name: median(own)}))
        else:
            cluster = cluster.replace(**{name: value})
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
    logged = tuple(Logged(spell.cause, spell.seen, spell.is_loop) for spell in history._spells)
    return Calibration(cluster, seed, costs, comparisons, history._product, tuple(remarks), logged)


def _rounded(time: float) -> float:
    return float(f"{time:.4g}")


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
