"""`check`: puts a cluster through every kind of failure, and passes it only if all rows hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from .. import _core
from .._arguments import Misuse, Rng, Time, Whole, choice, instance, ms, real, seed_from, wrong_type
from .._evidence.comparison import axes_of, cluster_at, product
from .._evidence.evidence import Evidence
from .._evidence.subject import DOUBTS, grounds, is_contradicted, warn_if_contradicted
from .._execution import Execution
from .._failover.assemble import warn_of_overrides
from .._failover.cluster import Cluster
from .._failover.findings.assumptions import assumed, assumptions, not_covered, read_from
from .._failover.scenario import Scenario
from .._failover.sweep.grid import Axis
from .._finding import of_kind
from .._logs.calibration import Calibration
from .result import Check, Layout
from .rows import Rows

if TYPE_CHECKING:
    from .._core import _Criteria

# Each takes seconds.
MOST_LAYOUTS = 100


def check(
    cluster: Cluster | Calibration | Evidence,
    limits: Mapping[str, Time] | None = None,
    *,
    quantile: float = _core.GOAL["quantile"],
    pause: Time = _core.GOAL["pause"],
    axes: Mapping[str, Any] | None = None,
    rng: Rng = None,
    threads: Whole | None = None,
    progress: bool | None = None,
) -> Check:
    """Check that a cluster recovers in time from every kind of failure, and survives a pause.

    The rows are "crash", "silent", "rolling_restart", "cold_start", "zone" if there are zones, and
    "pause". A row holds only if the whole interval of its quantile is within its limit, at all the
    costs that may be true. So without logs or given costs, most rows are "unknown".

    Args:
        cluster: The nodes, their settings, and what their work costs. An `Evidence` or a
            `Calibration` brings the costs that its logs allow. Any node may be the leader.
        limits: The longest outage by the name of a row, in ms or as a time such as ``"5s"``, up to
            an hour. A row with no limit must settle within ten minutes.
        quantile: The share of outages that must stay within a limit, from 0.01 to 0.999.
        pause: The pause, such as a garbage collection, that the leader and every follower must
            survive, in ms or as a time.
        axes: Values to compare, by the name of an argument of `Evidence.cluster`, such as
            ``{"nodes": [3, 5]}``. Every combination is checked, up to 100.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one, or that of an `Evidence`.
        threads: By default, every core. No result depends on it.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The verdict on each row. Print it for the table, and for what would mend a row.

    Raises:
        ValueError: If a number is out of range, a limit names no row, or the latency or the number
            of nodes is not known.

    Warns:
        UserWarning: If a value contradicts the settings files, and so overrides them.
        RuntimeWarning: If the simulation does not match the logs. No row then holds.

    Examples:
        >>> import splitvote as sv
        >>> cluster = sv.Cluster(nodes=3, latency=1, compute=20, disk=5, apply=10)
        >>> result = sv.check(cluster, limits={"crash": "5s", "silent": "40s"}, rng=1)
        >>> result.passed, result.table.verdict["crash"], result.table.verdict["silent"]
        (False, 'holds', 'missed')
    """
    criteria: _Criteria = {
        "limits": _limits(limits),
        "quantile": real("quantile", quantile),
        "pause": ms("pause", pause),
    }
    _core.check_criteria(criteria)
    execution = Execution(threads, None, progress, "failovers", task="Checking")
    seed = cluster._seed if isinstance(cluster, Evidence) and rng is None else seed_from(rng)
    grid = axes_of(axes, MOST_LAYOUTS)
    clusters, fit = _clusters(cluster, grid)
    if "zone" in dict(criteria["limits"]) and not any(each.zones for each in clusters):
        raise Misuse("a limit for the loss of a zone needs a cluster in zones: pass ", "zones")
    warn_if_contradicted(fit)
    basis = list(grounds(_core.CHECKED, fit, clusters[0], [axis.name for axis in grid]))
    doubts = of_kind([*(fit.findings if fit else ()), *basis], *DOUBTS)

    layouts: list[Layout] = []
    scenarios: list[Scenario] = []
    with execution:
        execution.progress.report(0)
        for at, each in zip(product(grid, "labels"), clusters, strict=True):
            found = _core.check(each._native, criteria, seed, execution.how)
            rows = Rows(each, criteria, seed, found, fit, doubts)
            layouts.append(Layout(at, each, rows.judged()))
            scenarios += (failovers._scenario for failovers in rows.failovers.values())
    kept = {} if grid or is_contradicted(fit) else rows.failovers
    if kept:
        basis += assumptions(*kept.values())
    else:
        basis += [*read_from(clusters[0]), assumed(scenarios[0]), *not_covered(scenarios)]
    return Check(criteria["quantile"], seed, kept, tuple(grid), tuple(layouts), tuple(basis), fit)


def _limits(limits: object) -> list[tuple[str, float]]:
    if limits is None:
        return []
    if not isinstance(limits, Mapping):
        raise wrong_type("limits", 'a dict such as {"crash": "5s"}', limits)
    if "pause" in limits:
        raise Misuse(
            "the pause takes no limit. To say how long a pause nodes must survive, pass ", "pause"
        )
    names = [choice("the name of each limit", name, _core.CHECKED) for name in limits]
    return [(name, ms(f"the limit for {name}", limits[name])) for name in names]


def _clusters(subject: object, grid: list[Axis]) -> tuple[list[Cluster], Calibration | None]:
    """The cluster of each point, and the fit to any logs."""
    fit = subject if isinstance(subject, Calibration) else None
    if isinstance(subject, Evidence):
        evidence = subject
    else:
        cluster = instance("cluster", fit.cluster if fit else subject, Cluster)
        if not grid:
            return [cluster], fit
        given = {field.name: getattr(cluster, field.name) for field in fields(cluster)}
        resized = {"nodes", "leader"} if any(axis.name == "zones" for axis in grid) else {"leader"}
        if "nodes" in resized and isinstance(cluster.latency, tuple):
            raise ValueError(
                "a matrix of latencies fits only its own nodes. To compare layouts of zones, pass "
                "an Evidence with within and between"
            )
        evidence = Evidence(**{name: given[name] for name in given.keys() - resized})
    clusters = [cluster_at(evidence, grid, point) for point in product(grid, "values")]
    warn_of_overrides(clusters)
    return clusters, fit or evidence.calibration
