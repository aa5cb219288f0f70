"""The cluster and the failure, as `failover` and `tune` read and report them."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from .._failover.assumptions import only_modelled
from .._failover.causes import causes
from .._failover.failovers import Failovers
from .._failover.outcomes import LEVELS, TIMES
from .._failover.scenario import FAILURES
from . import cluster, values


def add_arguments(parser: ArgumentParser) -> None:
    cluster.add_arguments(parser)
    parser.set_defaults(missing=cluster.missing)
    add = parser.add_argument_group("failure").add_argument
    kinds = "; ".join(f"{name}: {story}" for name, story in FAILURES.items())
    add("--failure", choices=FAILURES, default="crash", help=f"{kinds} (default: crash)")
    about = "further nodes that crash too (default: 0)"
    add("--down", type=values.number, default=0, metavar="N", help=about)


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
        "model_version": failovers.model_version,
        "only_modelled": only_modelled(failovers._scenario),
    }


def found(failovers: Failovers) -> dict[str, Any]:
    def quantile(level: float, of: str) -> dict[str, float]:
        estimate = failovers.quantile(level, of)
        return {"value": estimate.value, **estimate.confidence_interval()._asdict()}

    return {
        "trials": failovers.trials,
        "horizon": failovers.horizon,
        "unsettled": failovers.unsettled,
        "abandoned": int(failovers.abandoned.sum()),
        "causes": causes(failovers),
        "mean_terms": float(failovers.terms.mean()),
        **{of: {name: quantile(level, of) for name, level in LEVELS.items()} for of in TIMES},
    }
