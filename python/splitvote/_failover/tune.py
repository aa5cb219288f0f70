"""Searches for better election settings."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import replace

from .. import _core
from .._arguments import Rng, Time, Whole, ms, real
from .._execution import Execution
from .._timers.settings import Settings
from .advice import Advice, explain
from .cluster import Cluster
from .failovers import Failovers
from .pace import Pace
from .scenario import FailureLike, Scenario

QUANTILE, MIN_GAIN, MIN_RELATIVE_GAIN = _core.GOAL
# Even the shortest search takes about this many trials.
LEAST_TRIALS = 1000
# Beyond this many eligible nodes, the first trials say nothing of a search's length: the later
# ones, under stress, loop and cost many times as much.
MANY_NODES = 50


def tune(
    cluster: Cluster,
    *,
    quantile: float = QUANTILE,
    failure: FailureLike = "crash",
    down: Whole | Iterable[Whole] = 0,
    min_gain: Time = MIN_GAIN,
    min_relative_gain: float = MIN_RELATIVE_GAIN,
    rng: Rng = None,
    threads: Whole | None = None,
    progress: bool | None = None,
) -> Advice:
    """Search round values of ``cluster.election.*`` for the lowest quantile of ``serving``.

    For a script it is that of ``leaderless``, which leaves out the healthy time between faults.
    Other settings are advised only if they gain at least `min_gain` and `min_relative_gain`, and
    are no worse than the current ones when latency and local costs are three times as high.
    The remaining arguments are those of `simulate_failover`.

    >>> tune(Cluster(nodes=3, latency=0.5), rng=1).keep_current
    True
    """
    goal = (
        real("quantile", quantile),
        ms("min_gain", min_gain),
        real("min_relative_gain", min_relative_gain),
    )
    scenario = Scenario.of(cluster, failure, down, "1d", rng)  # the core picks its own horizon
    if cluster.nodes > MANY_NODES:
        warnings.warn(
            f"A search for {cluster.nodes} eligible nodes can take from minutes to hours. "
            "If most of them only hold data, count those as data_nodes.",
            RuntimeWarning,
            stacklevel=2,
        )
    pace = Pace(LEAST_TRIALS, "a search", "Each trial of this cluster is that costly.")
    with Execution(threads, None, progress, "failovers", pace) as execution:
        execution.progress.report(0)
        verdict, native, now, advised = scenario.native.tune(goal, execution.how)
    settings = cluster.settings._with_values_of(native)

    def read(settings: Settings, prediction: _core._Prediction) -> tuple[Failovers, float, float]:
        horizon, columns, value, stressed = prediction
        changed = replace(scenario, cluster=cluster.replace(settings=settings), horizon=horizon)
        return Failovers._of(changed, columns), value, stressed

    before, old, stressed_before = read(cluster.settings, now)
    after, new, stressed_after = read(settings, advised)
    reason = explain(verdict, before, after, goal, (old, new), stressed_after)
    keep = verdict != "Change"
    return Advice(settings, keep, reason, goal[0], before, after, stressed_before, stressed_after)
