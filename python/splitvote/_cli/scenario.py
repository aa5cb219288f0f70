"""The cluster and the failure, as `failover` and `tune` read and report them."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from io import BufferedReader
from typing import Any, cast

from .. import _core
from .._failover.cluster import COMPUTE, DISK, PROCESSING, Cluster
from .._failover.failovers import LEVELS, TIMES, Failovers
from .._failover.scenario import FAILURES
from .._timers.settings import Settings
from . import values

COSTS = {
    "disk": ("a durable write", DISK),
    "compute": ("computing a cluster state", COMPUTE),
    "processing": ("sending or handling a message", PROCESSING),
}


def add_arguments(parser: ArgumentParser) -> None:
    about = "A TIME is ms, or carries a unit. MEDIAN:P99, as in 25ms:80ms, is log-normal."
    add = parser.add_argument_group("cluster", about).add_argument
    count: dict[str, Any] = {"type": values.number, "metavar": "N"}
    time: dict[str, Any] = {"type": values.distribution, "metavar": "TIME"}
    add("--nodes", required=True, help="cluster-manager-eligible, the leader included", **count)
    add("--latency", required=True, help="one way, which is half a ping", **time)
    add("--config", metavar="FILE", help="opensearch.yml or a settings response; - reads stdin")
    for name, (about, cost) in COSTS.items():
        add(
            f"--{name}",
            default=cost,
            help=f"{about} (default: {cost.median:g}:{cost.p99:g})",
            **time,
        )
    trips = _core.DEFAULT_PROBE_ROUND_TRIPS
    about = f"to find a peer; more with TLS (default: {trips})"
    add("--probe-round-trips", default=trips, help=about, **count)
    kinds = "; ".join(f"{name}: {story}" for name, story in FAILURES.items())
    add("--failure", choices=FAILURES, default="crash", help=f"{kinds} (default: crash)")
    add("--down", default=0, help="further nodes that crash too (default: 0)", **count)


def cluster(options: Namespace) -> Cluster:
    source = options.config
    if source == "-":
        source = cast(BufferedReader, sys.stdin.buffer)
        if not source.peek(1):
            raise ValueError("--config - got nothing on standard input")
    return Cluster(
        options.nodes,
        options.latency,
        Settings() if source is None else Settings.from_file(source),
        probe_round_trips=options.probe_round_trips,
        **{name: getattr(options, name) for name in COSTS},
    )


def keywords(options: Namespace) -> dict[str, Any]:
    """Those that `simulate_failover` and `tune` both take."""
    names = ("failure", "down", "threads", "progress")
    return {"rng": options.seed, **{name: getattr(options, name) for name in names}}


def given(failovers: Failovers) -> dict[str, Any]:
    return {
        "cluster": asdict(failovers.cluster),
        "failure": failovers.failure,
        "down": failovers._scenario.down,
        "seed": failovers.seed,
        "has_quorum": failovers.has_quorum,
    }


def found(failovers: Failovers) -> dict[str, Any]:
    def quantile(level: float, of: str) -> dict[str, float]:
        estimate = failovers.quantile(level, of)
        return {"value": estimate.value, **estimate.confidence_interval()._asdict()}

    return {
        "trials": failovers.trials,
        "horizon": failovers.horizon,
        "unsettled": failovers.unsettled,
        "mean_terms": float(failovers.terms.mean()),
        **{of: {name: quantile(level, of) for name, level in LEVELS.items()} for of in TIMES},
    }
