"""`headroom`: finds how large a cost or the latency may get before failovers take too long."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from .. import _core
from .._arguments import Rng, Time, Whole, choice, ms, share, whole
from .._execution import Execution
from .._text import duration
from .._warn import warn
from .cluster import Cluster
from .scenario import FailureLike, Scenario
from .wording import level_name


def headroom(
    cluster: Cluster,
    cost: Literal["compute", "disk", "apply", "processing", "latency"],
    limit: Time,
    quantile: float = 0.99,
    *,
    trials: Whole = 4000,
    failure: FailureLike = "crash",
    down: Whole | Iterable[Whole] = 0,
    rng: Rng = None,
    threads: Whole | None = None,
    progress: bool | None = None,
) -> float:
    """How large a cost may get before failovers take longer than `limit`.

    They are judged by a quantile of ``serving``, or for a script of ``leaderless``.

    Args:
        cluster: The nodes, their settings, and their other costs.
        cost: "compute", "disk", "apply", "processing" or "latency". A distribution keeps its shape,
            but a compute, disk or apply that was not given is taken as constant. Unequal links grow
            in proportion.
        limit: The longest acceptable failover, in ms or as a time such as ``"5s"``.
        quantile: The share of failovers that must stay within it.
        trials: The most for each value that is tried. Near the answer, all are run.
        failure: "crash" (the leader's connections close), "silent" (only timeouts reveal its
            failure), "rejoin" (a follower is cut off and returns), "cold_start" (every node boots
            within a second), "zone" (the leader's zone falls silent), "rolling_restart" (each
            eligible node restarts in turn), or a list of `faults`.
        down: Further nodes that crash at time 0: how many voters, or a list of indices.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        threads: By default, every core. No result depends on it.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The largest median of that cost in ms, to about 2%; of unequal links, that of the slowest.
        It is below the present cost if the limit is passed already, and inf if it is not passed at
        64 times the limit.

    Raises:
        ValueError: If `limit` is not above 0 and at most a day, `quantile` is not between 0 and 1
            or needs far more `trials`, or the failure does not suit the cluster.

    Warns:
        RuntimeWarning: If the limit is passed even without that cost. The answer is then 0.

    Examples:
        >>> import splitvote as sv
        >>> round(sv.headroom(sv.Cluster(nodes=3, latency=1), "disk", limit="2s", rng=1))
        310
    """
    choice("cost", cost, _core.GROWING)
    goal = ms("limit", limit), share("quantile", quantile), whole("trials", trials, _core.FAILOVERS)
    scenario = Scenario.of(cluster, failure, down, "1d", rng)
    with Execution(threads, None, progress, "failovers") as execution:
        found = scenario.native.headroom(cost, *goal, execution.how)
    if not found:
        name = level_name(goal[1])
        words = f"the {name} is over the limit of {duration(goal[0])} even with no {cost}"
        if not scenario.run(range(1), execution.how)["has_quorum"][0]:
            words = "no quorum is left, whatever the costs are"
        warn(words)
    return found
