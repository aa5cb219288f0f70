"""Simulates a cluster from a failure to a stable commit."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arguments import Rng, Time, Whole, whole
from .._execution import DaskClient, Execution
from .cluster import Cluster
from .failovers import NO_QUORUM, Failovers
from .scenario import Scenario

if TYPE_CHECKING:
    from numpy.typing import NDArray

DEFAULT_TRIALS = 10_000


def simulate_failover(
    cluster: Cluster,
    trials: Whole = DEFAULT_TRIALS,
    *,
    failure: str = "crash",
    down: Whole | Iterable[Whole] = 0,
    horizon: Time = _core.HORIZON,
    rng: Rng = None,
    threads: Whole | None = None,
    executor: Executor | DaskClient | None = None,
    progress: bool | None = None,
) -> Failovers:
    """Simulate `trials` failovers of `cluster`.

    Args:
        failure: "crash" (the leader's connections close), "silent" (only timeouts reveal it) or
            "rejoin" (a follower is cut off and returns).
        down: Further nodes that crash at the same moment: how many voters, or a list of nodes.
            If no quorum is left, a RuntimeWarning says so at once and every time is inf.
        horizon: A trial with no stable commit by then counts as unsettled.
        rng, threads, executor, progress: As for `estimate_contested`.

    >>> failovers = simulate_failover(Cluster(nodes=3, latency=25), trials=1000, rng=1)
    >>> 500 < failovers.quantile(0.5).value < 1000
    True
    """
    trials = whole("trials", trials, _core.FAILOVERS)
    scenario = Scenario.of(cluster, failure, down, horizon, rng)
    if not scenario.native.has_quorum():
        warnings.warn(NO_QUORUM, RuntimeWarning, stacklevel=2)
    columns: dict[str, NDArray[Any]] = {}

    def receive(results: list[tuple[Scenario, range, dict[str, NDArray[Any]]]]) -> None:
        for _, part, arrays in results:
            for name, array in arrays.items():
                if name not in columns:
                    columns[name] = np.empty(trials, array.dtype)
                columns[name][part.start : part.stop] = array

    with Execution(threads, executor, progress, "failovers") as execution:
        execution.progress.total = trials
        execution.run([(scenario, range(trials))], receive)
    return Failovers._of(scenario, columns)
