"""How large a cost or the latency may get."""

from __future__ import annotations

import warnings
from collections.abc import Iterable

from .. import _core
from .._arguments import Rng, Time, Whole, choice, ms, share, whole
from .._execution import Execution
from .._text import duration
from .cluster import Cluster
from .scenario import FailureLike, Scenario
from .wording import level_name


def headroom(
    cluster: Cluster,
    cost: str,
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
    """How many ms `cost` may take before that `quantile` of ``serving`` first passes `limit`.

    For a script it is the quantile of ``leaderless``. The answer is below the present cost if the
    limit is passed already. It is 0, with a warning, if it is passed even without that cost, and
    inf if it is not passed at 64 times the limit.

    Args:
        cost: "compute", "disk", "apply", "processing" or "latency". The answer is its median: a
            distribution keeps its shape, but a compute, disk or apply that was not given is taken
            as constant. Of unequal links it is the slowest, with the others in proportion.
        trials: The most for each value that is tried. Near the answer, all are run.
        failure, down, rng, threads, progress: As for `simulate_failover`.

    >>> 30 < headroom(Cluster(nodes=5, latency=1), "compute", limit="5s", rng=1) < 100
    True
    """
    which = _core.GROWING.index(choice("cost", cost, _core.GROWING))
    goal = ms("limit", limit), share("quantile", quantile), whole("trials", trials, _core.FAILOVERS)
    scenario = Scenario.of(cluster, failure, down, "1d", rng)
    with Execution(threads, None, progress, "failovers") as execution:
        found = scenario.native.headroom(which, *goal, execution.how)
    if not found:
        words = (
            f"the {level_name(goal[1])} passes the limit of {duration(goal[0])} even with no {cost}"
        )
        if not scenario.run(range(1), execution.how)["has_quorum"][0]:
            words = "no quorum is left, whatever the costs are"
        warnings.warn(words, RuntimeWarning, stacklevel=2)
    return found
