"""Finds a cluster's costs from its logs."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from .. import _core
from .._arguments import Rng, Whole, instance, seed_from
from .._config.keys import server_title
from .._execution import Execution
from .._failover.cluster import Cluster
from .._failover.distributions import LogNormal, median
from .._text import counted, duration
from .calibration import LOGGERS, Calibration, Comparison, Cost
from .history import History


def calibrate(
    history: History,
    cluster: Cluster,
    *,
    rng: Rng = None,
    threads: Whole | None = None,
    progress: bool | None = None,
) -> Calibration:
    """Find the `compute`, `disk` and `apply` costs of a cluster from its logs.

    A cost is measured where DEBUG lines state it. Otherwise its range holds each value at which
    simulated nodes would log the gaps between lines that the real ones did.

    Args:
        history: From `read_logs`.
        cluster: The cluster that wrote them. Its size, latency and settings are taken as given, and
            a cost that the logs do not tell is left as it is, unless they show it to be too high.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        threads: By default, every core. No result depends on it.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        Each cost's range in ms, and the cluster with those costs, ready for `tune`.

    Raises:
        TypeError: If `history` or `cluster` has another type.

    Examples:
        >>> import splitvote as sv
        >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, latency=1), rng=1)
        >>> round(fit.cluster.compute.median)
        1016
    """
    instance("history", history, History)
    instance("cluster", cluster, Cluster)
    return fit(history, cluster, seed_from(rng), Execution(threads, None, progress, "failovers"))


def fit(
    history: History,
    cluster: Cluster,
    seed: int,
    execution: Execution,
    *,
    longest_latency: float | None = None,
    kept: Collection[str] = (),
    guesses: Sequence[str] = (),
) -> Calibration:
    """Does the work of `calibrate`, with further options for the command line.

    If the cluster's latency is only a guess, `longest_latency` is the most that it may be, in ms.
    The costs named in `kept` were given by the user, and stay whatever the logs say. `guesses` are
    sentences for the report on what else had to be assumed.
    """
    with execution:
        found, compared = _core.calibrate(
            history._evidence, cluster._native, longest_latency, seed, execution.how
        )
    notes, costs = [*guesses, *_mismatches(history, cluster)], {}
    for name, (low, high, fitted, source, samples, guarded) in zip(LOGGERS, found, strict=True):
        own = getattr(cluster, name)
        value = own if fitted is None else LogNormal(*(float(f"{ms:.4g}") for ms in fitted))
        if isinstance(value, LogNormal) and guarded:
            value = value._uncertain(*guarded)
        costs[name] = Cost(min(max(median(value), low), high), low, high, source, samples)
        if name in kept:
            notes.append(f"What follows uses the {name} that you gave, {duration(median(own))}.")
        else:
            cluster = cluster.replace(**{name: value})
    if longest_latency is not None:
        notes.append(
            "The latency is a guess. The ranges allow for any that the logs do, up to "
            f"{duration(longest_latency)}. Pass --ping for narrower ones and a true prediction."
        )
    comparisons = tuple(
        Comparison(cause, tuple(a), tuple(b), tuple(c), tuple(d), horizon, is_explained)
        for cause, (a, b, c, d), horizon, is_explained in compared
    )
    return Calibration(
        cluster, seed, tuple(costs.values()), comparisons, history._product, tuple(notes)
    )


def _mismatches(history: History, cluster: Cluster) -> list[str]:
    """Warnings for the report, if the logs show more eligible nodes or another server."""
    notes, server = [], cluster.settings.server
    if history._size > cluster.nodes:
        notes.append(
            f"Take care: the logs name {counted(history._size, 'eligible node')}, "
            f"but the cluster was given {cluster.nodes}."
        )
    logged = history.server or history._product
    # Compare only the parts that both names have: "opensearch 2" agrees with "opensearch 2.19".
    parts = zip(*(re.split("[ .]", name) for name in (logged, server)), strict=False)
    if any(ours != theirs for ours, theirs in parts):
        notes.append(
            f"Take care: these are logs of {server_title(logged)}, but the settings are for "
            f"{server_title(server)}. Name the server, since elections differ between them."
        )
    return notes
