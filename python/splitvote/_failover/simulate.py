"""Simulates a cluster from a failure until a leader serves."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arguments import Rng, Time, Whole, whole
from .._execution import DaskClient, Execution
from .causes import no_quorum
from .cluster import Cluster
from .failovers import Failovers
from .pace import Pace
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
    """Simulate `trials` failovers of `cluster`.

    Args:
        failure: A list of `faults`, or the name of one such script: "crash" (the leader's
            connections close), "silent" (only timeouts reveal it), "rejoin" (a follower is cut off
            and returns), "cold_start" (every node boots within a second) or "zone" (the leader's
            zone falls silent).
        down: Further nodes that crash at time 0: how many voters, or a list of nodes.
        horizon: A trial with no stable commit by then counts as unsettled.
        rng, threads, executor, progress: As for `estimate_contested`.

    A RuntimeWarning says if trials are left with no quorum, and within seconds if the run will take
    over five minutes.

    >>> failovers = simulate_failover(Cluster(nodes=3, latency=25), trials=1000, rng=1)
    >>> 500 < failovers.quantile(0.5).value < 1000
    True
    """
    trials = whole("trials", trials, _core.FAILOVERS)
    scenario = Scenario.of(cluster, failure, down, horizon, rng)
    columns: dict[str, NDArray[Any]] = {}

    def receive(results: list[tuple[Scenario, range, dict[str, NDArray[Any]]]]) -> None:
        for _, part, arrays in results:
            for name, array in arrays.items():
                if name not in columns:
                    columns[name] = np.empty(trials, array.dtype)
                columns[name][part.start : part.stop] = array

    pace = Pace(trials, f"{trials:,} trials", "Ask for fewer trials or a shorter horizon.")
    with Execution(threads, executor, progress, "failovers", pace) as execution:
        execution.progress.total = trials
        execution.run([(scenario, range(trials))], receive)
    failovers = Failovers._of(scenario, columns)
    if words := no_quorum(failovers):
        warnings.warn(words, RuntimeWarning, stacklevel=2)
    return failovers
