"""Simulates a cluster from a failure until a leader serves."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arguments import Rng, Time, Whole, whole
from .._execution import DaskClient, Execution
from .._pace import Pace
from .._warn import warn
from .cluster import Cluster
from .failovers import Failovers
from .findings.causes import no_quorum
from .scenario import FailureLike, Scenario

if TYPE_CHECKING:
    from numpy.typing import NDArray

DEFAULT_TRIALS = 10_000


def simulate_failover(
    cluster: Cluster,
    trials: Whole = DEFAULT_TRIALS,
    *,
    failure: FailureLike = "crash",
    down: Whole | Iterable[Whole] = 0,
    horizon: Time = _core.HORIZON,
    rng: Rng = None,
    threads: Whole | None = None,
    executor: Executor | DaskClient | None = None,
    progress: bool | None = None,
) -> Failovers:
    """Simulate failovers of `cluster`, message by message, from a failure until a leader serves.

    Args:
        cluster: The nodes, their settings, and what their work costs.
        trials: How many failovers, up to ten million.
        failure: "crash" (the leader's connections close), "silent" (only timeouts reveal its
            failure), "rejoin" (a follower is cut off and returns), "cold_start" (every node boots
            within a second), "zone" (the leader's zone falls silent), "rolling_restart" (each
            eligible node restarts in turn), or a list of `faults`.
        down: Further nodes that crash at time 0: how many voters, or a list of indices.
        horizon: A trial with no stable commit by then counts as unsettled. It is in ms, or a time
            such as ``"10m"``.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        threads: By default every core, or one for each task of an executor. No result depends on
            it.
        executor: A ``concurrent.futures`` executor or a Dask ``Client`` to run on.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        Each trial's times. Print it for their quantiles, what made them slow, and what was assumed.

    Raises:
        ValueError: If a number is out of range, or the failure does not suit the cluster, as when a
            script names a node that is not there.

    Warns:
        RuntimeWarning: If trials are left with no quorum, and within seconds if the run will take
            over five minutes.

    Examples:
        >>> import splitvote as sv
        >>> failovers = sv.simulate_failover(sv.Cluster(nodes=3, latency=25), 1000, rng=1)
        >>> f"{failovers.quantile(0.5):.0f} ms"
        '843 ms'
    """
    trials = whole("trials", trials, _core.FAILOVERS)
    scenario = Scenario.of(cluster, failure, down, horizon, rng)
    failovers = run_trials(scenario, trials, threads, executor, progress)
    for finding in no_quorum(failovers):
        warn(str(finding))
    return failovers


def run_trials(
    scenario: Scenario,
    trials: int,
    threads: Whole | None,
    executor: Executor | DaskClient | None,
    progress: bool | None,
) -> Failovers:
    columns: dict[str, NDArray[Any]] = {}

    def receive(results: list[tuple[Scenario, range, dict[str, NDArray[Any]]]]) -> None:
        for _, part, arrays in results:
            for name, array in arrays.items():
                if name not in columns:
                    columns[name] = np.empty(trials, array.dtype)
                columns[name][part.start : part.stop] = array

    pace = Pace("Ask for fewer trials or a shorter horizon.")
    with Execution(threads, executor, progress, "failovers", pace) as execution:
        execution.progress.total = trials
        execution.run([(scenario, range(trials))], receive)
    return Failovers._of(scenario, columns)
