"""Searches for better settings."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import replace

from .. import _core
from .._arguments import Rng, Time, Whole, ms, real
from .._execution import Execution
from .._timers.settings import Settings
from .advice import Advice, Margins
from .cluster import Cluster
from .failovers import Failovers
from .reasons import Goal, Reasons, Side, Three
from .scenario import FailureLike, Scenario

QUANTILE, MIN_GAIN, MIN_RELATIVE_GAIN, PAUSE = _core.GOAL
# Beyond this many eligible nodes, even the fewest trials that a search needs are costly.
MANY_NODES = 50


def tune(
    cluster: Cluster,
    *,
    quantile: float = QUANTILE,
    failure: FailureLike = "crash",
    down: Whole | Iterable[Whole] = 0,
    min_gain: Time = MIN_GAIN,
    min_relative_gain: float = MIN_RELATIVE_GAIN,
    pause: Time = PAUSE,
    rng: Rng = None,
    threads: Whole | None = None,
    progress: bool | None = None,
) -> Advice:
    """Search round values of ``cluster.election.*`` for the lowest quantile of ``serving``.

    For a script it is that of ``leaderless``, which leaves out the healthy time between faults.
    Other settings are advised only if they gain at least `min_gain` and `min_relative_gain`, and
    are no worse than the current ones: when latency and local costs are three times as high, after
    a cold start, and over the whole range of each cost that was not given or came from logs.

    If nodes fall silent, it also shortens the leader check and the publish timeout, as far as lets
    a healthy leader survive that `pause`. The remaining arguments are those of `simulate_failover`.

    >>> tune(Cluster(nodes=3, latency=0.5), rng=1).keep_current
    True
    """
    goal = Goal(
        real("quantile", quantile),
        ms("min_gain", min_gain),
        real("min_relative_gain", min_relative_gain),
        ms("pause", pause),
    )
    scenario = Scenario.of(cluster, failure, down, "1d", rng)  # the core picks its own horizon
    if cluster.nodes > MANY_NODES:
        warnings.warn(
            f"A search for {cluster.nodes} eligible nodes can take minutes, and rests on few "
            "trials. If most of them only hold data, count those as data_nodes.",
            RuntimeWarning,
            stacklevel=2,
        )
    with Execution(threads, None, progress, "failovers") as execution:
        execution.progress.report(0)
        verdict, native, (now, advised), if_known, three = scenario.native.tune(goal, execution.how)
    settings = cluster.settings._with_values_of(native)

    def read(settings: Settings, prediction: _core._Prediction) -> Side:
        columns, (horizon, value, stressed, *margins) = prediction
        changed = replace(scenario, cluster=cluster.replace(settings=settings), horizon=horizon)
        return Side(Failovers._of(changed, columns), value, stressed, Margins(*margins))

    before, after = read(cluster.settings, now), read(settings, advised)
    return Advice(
        settings,
        verdict != "Change",
        Reasons(verdict, goal, before, after, if_known, Three(*three) if three else None).text(),
        goal.quantile,
        before.failovers,
        after.failovers,
        before.stressed,
        after.stressed,
        (before.margins, after.margins),
    )
