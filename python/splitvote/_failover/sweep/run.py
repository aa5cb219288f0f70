"""`sweep_failover`: runs each point of a grid, apart from the trials that a checkpoint holds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ... import _core
from ..._arguments import Rng, Time, Whole, share, whole
from ..._axes import axis
from ..._checkpoint import Checkpoint
from ..._deferred import xarray
from ..._execution import DaskClient, Execution, How
from ..._pace import Pace
from ..._warn import warn
from ..cluster import Cluster
from ..failovers import LEVELS
from ..scenario import FailureLike, Scenario
from . import tallies
from .dataset import Summary, dataset, summarise
from .grid import axes_of, points
from .key import key

if TYPE_CHECKING:
    from numpy.typing import NDArray

MOST_QUANTILES = 1000
# A trial that loops costs far more than `Scenario.cost` says, and a sweep often has such points. So
# the cost is multiplied by this, which cuts the work into smaller tasks.
FINER = 32


def sweep_failover(
    cluster: Cluster,
    axes: Mapping[str, Any],
    trials: Whole = 2000,
    *,
    quantiles: float | Iterable[float] = tuple(LEVELS.values()),
    failure: FailureLike = "crash",
    down: Whole | Iterable[Whole] = 0,
    horizon: Time = _core.HORIZON,
    rng: Rng = None,
    threads: Whole | None = None,
    executor: Executor | DaskClient | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> xarray.Dataset:
    """Simulate failovers of `cluster` at every combination of the values in `axes`.

    A point gets the trials that `simulate_failover` gives it for the same seed.

    Args:
        cluster: It supplies whatever the axes do not vary.
        axes: Values by the name of an argument of `Cluster` or `Settings`, or by "failure", "down"
            or "cluster". Times become coordinates in ms, and a `LogNormal` goes by its median. For
            values that are no numbers, such as matrices or whole clusters, give a dict by label.
        trials: How many failovers at each point.
        quantiles: The levels to report, each between 0 and 1. One that the trials are far too few
            for is refused, as by `Failovers.quantile`; a p99 of up to ten trials is NaN.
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
        checkpoint: A file that keeps finished work, so that the same call resumes. With
            ``rng=None``, an existing file supplies the seed.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        A dataset. ``serving``, ``stable_commit`` and ``leaderless`` are quantiles in ms, each with
        the ``_low`` and ``_high`` ends of its 95% interval. ``terms`` is a mean. ``unsettled``,
        ``looping``, ``no_quorum`` and ``trials`` are numbers of trials. `plot.failover_curve` and
        `plot.failover_map` draw it.

    Raises:
        ValueError: If an axis is unknown, empty or has a repeated value, if any point is not valid,
            or if the checkpoint is damaged or has another seed. Nothing has been run by then.
        OSError: If the checkpoint cannot be written.

    Warns:
        RuntimeWarning: If trials are left with no quorum, and within seconds if the run will take
            over five minutes.

    Examples:
        >>> import splitvote as sv
        >>> axes = {"nodes": [3, 5], "duration": ["200ms", "2s"]}
        >>> ds = sv.sweep_failover(sv.Cluster(3, 25), axes, rng=1)
        >>> ds.serving.sel(nodes=3, quantile=0.99).round().values
        array([1540., 6622.])
    """
    grid, trials = axes_of(axes), whole("trials", trials, _core.FAILOVERS)
    levels = axis("quantiles", quantiles, lambda level: share("quantiles", level))
    if len(levels) > MOST_QUANTILES:
        raise ValueError(f"quantiles must have at most {MOST_QUANTILES:,} entries")
    # The usual levels are not refused, so that a quick try with a few trials works.
    for level in set(levels) - set(LEVELS.values()):
        try:
            _core.check_reach(level, trials)
        except ValueError as error:
            raise ValueError(f"quantiles: {error}") from None
    base = Scenario.unchecked(cluster, failure, down, horizon, rng)
    # Making the points checks them, so a bad one raises before a file is made or a trial is run.
    scenarios = list(points(base, grid))
    pace = Pace("Ask for fewer points or trials, or a shorter horizon.")
    with (
        Execution(threads, executor, progress, "failovers", pace) as execution,
        ExitStack() as stack,
    ):
        store = None
        if checkpoint is not None:
            store = stack.enter_context(closing(Checkpoint(checkpoint, tallies.LAYOUT)))
            seed = store.agree_on({"seed": base.seed}, ["seed"] if rng is None else [])["seed"]
            if seed != base.seed:
                base = replace(base, seed=seed)
                scenarios = list(points(base, grid))
        summaries = _Study(scenarios, trials, levels, store).run(execution)
    if lost := sum(bool(summary["no_quorum"]) for summary in summaries):
        words = f"No quorum is left in some trials at {lost} of {len(summaries)} points."
        warn(words)
    return dataset(base, grid, levels, scenarios, summaries)


@dataclass(frozen=True)
class _Point:
    """The `Job` for one point. `place`, its index in the grid, tells equal scenarios apart."""

    place: int
    scenario: Scenario
    alignment = Scenario.alignment

    @property
    def cost(self) -> int:
        return FINER * self.scenario.cost

    def run(self, trials: range, how: How) -> NDArray[np.void]:
        return tallies.kept(self.scenario.run(trials, how))


class _Study:
    """Runs the points, and sums each up as soon as it is complete, to free its trials' memory."""

    def __init__(
        self,
        scenarios: Sequence[Scenario],
        trials: int,
        levels: Sequence[float],
        checkpoint: Checkpoint | None,
    ) -> None:
        self._points = [_Point(*both) for both in enumerate(scenarios)]
        self._trials, self._levels, self._checkpoint = trials, levels, checkpoint
        self._parts: dict[int, list[NDArray[np.void]]] = {}
        self._missing = [trials] * len(scenarios)
        self._summaries: dict[int, Summary] = {}

    def run(self, execution: Execution) -> list[Summary]:
        work = [(point, gap) for point in self._points for gap in self._take_stored(point)]
        execution.progress.total = sum(self._missing)
        execution.run(work, self._receive)
        return [self._summaries[point.place] for point in self._points]

    def _take_stored(self, point: _Point) -> list[range]:
        if self._checkpoint is None:
            return [range(self._trials)]
        parts, gaps = self._checkpoint.take(key(point.scenario), range(self._trials))
        for _, text in parts:
            self._add(point, tallies.decode(text))
        return gaps

    def _receive(self, results: list[tuple[_Point, range, NDArray[np.void]]]) -> None:
        if self._checkpoint is not None:
            self._checkpoint.store(
                (key(point.scenario), trials, tallies.encode(found))
                for point, trials, found in results
            )
        for point, _, found in results:
            self._add(point, found)

    def _add(self, point: _Point, found: NDArray[np.void]) -> None:
        self._parts.setdefault(point.place, []).append(found)
        self._missing[point.place] -= len(found)
        if not self._missing[point.place]:
            trials = np.concatenate(self._parts.pop(point.place))
            self._summaries[point.place] = summarise(point.scenario, trials, self._levels)
