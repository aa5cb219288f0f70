"""`tune`: has the core search for better settings, and turns its answer into `Advice`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from .. import _core
from .._arguments import Rng, Time, Whole, ms, real
from .._execution import Execution
from .._timers.settings import Settings
from .._warn import warn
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
    """Search round values of ``cluster.election.*`` for the shortest failovers.

    It minimises a quantile of ``serving``, or for a script of ``leaderless``. Other settings are
    advised only if they gain enough, and are no worse than the current ones: when latency and local
    costs are three times as high, after a cold start, and over the whole range of each cost that
    was not given or came from logs. If nodes fall silent, it also shortens the leader check and the
    publish timeout.

    Args:
        cluster: The nodes, their current settings, and what their work costs.
        quantile: The one to minimise, from 0.01 to 0.999.
        failure: "crash" (the leader's connections close), "silent" (only timeouts reveal its
            failure), "rejoin" (a follower is cut off and returns), "cold_start" (every node boots
            within a second), "zone" (the leader's zone falls silent), or a list of `faults`.
        down: Further nodes that crash at time 0: how many voters, or a list of indices.
        min_gain: By how much a change must lower it, in ms or as a time such as ``"1s"``.
        min_relative_gain: By what share of its current value a change must lower it, too.
        pause: The longest pause, such as a garbage collection, that a healthy leader must survive,
            in ms or as a time. It limits how far those two timeouts are shortened.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        threads: By default, every core. No result depends on it.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The advice, which may be to keep the settings. Print it for the reason and the lines to
        paste.

    Raises:
        ValueError: If a number is out of range, or the failure does not suit the cluster.

    Warns:
        RuntimeWarning: Above 50 eligible nodes, where the search can take minutes.

    Examples:
        >>> import splitvote as sv
        >>> advice = sv.tune(sv.Cluster(nodes=3, latency=0.5), rng=1)
        >>> advice.keep_current, round(advice.before.quantile(0.99, "serving"))
        (True, 643)
    """
    goal = Goal(
        real("quantile", quantile),
        ms("min_gain", min_gain),
        real("min_relative_gain", min_relative_gain),
        ms("pause", pause),
    )
    scenario = Scenario.of(cluster, failure, down, "1d", rng)  # the core picks its own horizon
    if cluster.nodes > MANY_NODES:
        warn(
            f"A search for {cluster.nodes} eligible nodes can take minutes, and rests on few "
            "trials. If most of them only hold data, count those as data_nodes."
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
        verdict != _core.Verdict.change,
        Reasons(verdict, goal, before, after, if_known, Three(*three) if three else None).text(),
        goal.quantile,
        before.failovers,
        after.failovers,
        before.stressed,
        after.stressed,
        (before.margins, after.margins),
    )
