"""A cluster, a failure and a seed: a `Job` whose trials are failovers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from .. import _core
from .._arguments import (
    Rng,
    Time,
    Whole,
    choice,
    instance,
    is_several,
    ms,
    seed_from,
    several,
    whole,
    wrong_type,
)
from .._execution import How
from .._text import counted, listed
from .._value import Value
from ..faults import Fault, likely_slip
from .cluster import Cluster
from .wording import describe, other_server

if TYPE_CHECKING:
    from numpy.typing import NDArray

FailureName: TypeAlias = Literal[
    "crash", "silent", "rejoin", "cold_start", "zone", "rolling_restart"
]
# For each named failure, the words that describe it in a report's heading.
FAILURES: dict[FailureName, str] = {
    "crash": "the leader crashes",
    "silent": "the leader stops answering",
    "rejoin": "a follower is cut off and returns",
    "cold_start": "every node boots within a second",
    "zone": "the leader's zone stops answering",
    "rolling_restart": "each eligible node restarts in turn",
}
FailureLike: TypeAlias = FailureName | Fault | Iterable[Fault]
# A report's heading lists only this many faults of a script.
MOST_FAULTS_SHOWN = 4


@dataclass(frozen=True)
class Scenario(Value):
    """All that decides a simulation's trials. It is pickled for workers, and with results."""

    cluster: Cluster
    failure: FailureName | tuple[Fault, ...]
    # Further nodes that crash at time 0: how many, or which.
    down: int | tuple[int, ...]
    horizon: float
    seed: int
    model_version: int = _core.MODEL_VERSION
    alignment = _core.FAILOVER_ALIGNMENT

    @classmethod
    def of(
        cls,
        cluster: Cluster,
        failure: FailureLike,
        down: Whole | Iterable[Whole],
        horizon: Time,
        rng: Rng,
    ) -> Scenario:
        nodes = instance("cluster", cluster, Cluster).nodes
        scenario = cls.unchecked(cluster, failure, down, horizon, rng, nodes)
        _ = scenario.native  # checks the arguments against each other
        return scenario

    @classmethod
    def unchecked(
        cls,
        cluster: Cluster,
        failure: FailureLike,
        down: Whole | Iterable[Whole],
        horizon: Time,
        rng: Rng,
        nodes: int = _core.NODES[1],
    ) -> Scenario:
        """Checks each argument alone, but not that they fit together: a sweep may replace some."""
        instance("cluster", cluster, Cluster)

        def index(value: object) -> int:
            return whole("down", value, (0, nodes - 1))

        lost = (
            several("down", down, index, nodes, ordered=False) if is_several(down) else index(down)
        )
        return cls(cluster, _checked(failure), lost, ms("horizon", horizon), seed_from(rng))

    @cached_property
    def native(self) -> _core.Simulation:
        steps = [(fault.at, fault._native()) for fault in self.faults]
        faults = self.failure if isinstance(self.failure, str) else steps
        try:
            return _core.Simulation(
                self.cluster._native, faults, self.down, self.horizon, self.seed
            )
        except ValueError as error:
            if hint := next(filter(None, map(likely_slip, self.faults)), ""):
                raise ValueError(f"{error}. {hint}") from None
            raise

    def looping(self, terms: NDArray[Any], leaderless: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Which of the trials with these outcomes looped."""
        return self.native.loops(terms.astype(np.uint32), leaderless.astype(np.float64))

    @property
    def faults(self) -> tuple[Fault, ...]:
        """The user's own script, if any."""
        return () if isinstance(self.failure, str) else self.failure

    @property
    def is_script(self) -> bool:
        return not isinstance(self.failure, str)

    @property
    def headline(self) -> Literal["serving", "leaderless"]:
        """The time that says how long there was no leader. With several faults, `serving` would
        also count the healthy time before the last."""
        return "leaderless" if self.is_script or self.failure == "rolling_restart" else "serving"

    @property
    def others_down(self) -> int:
        return len(self.down) if isinstance(self.down, tuple) else self.down

    @property
    def cost(self) -> int:
        """The rough work in a trial, as `Job.cost`. Each eligible node talks to every node."""
        return 10_000 * self.cluster.nodes * (self.cluster.nodes + self.cluster.data_nodes)

    def run(self, trials: range, how: How) -> dict[str, NDArray[Any]]:
        # On an executor this runs in a worker, whose splitvote may be another release.
        if self.model_version != _core.MODEL_VERSION:
            raise ValueError(
                f"executor has a worker with version {_core.MODEL_VERSION} of the failover model, "
                f"not {self.model_version}: install the same splitvote everywhere"
            )
        return self.native.run((trials.start, trials.stop), how)

    def describe(self) -> str:
        cluster = describe(self.cluster) + other_server(self.cluster.settings)
        also = f", with {self.others_down} more down" if self.others_down else ""
        return f"{cluster}; {self._story()}{also}"

    def _story(self) -> str:
        if isinstance(self.failure, str):
            return FAILURES[self.failure]
        steps = list(map(repr, self.faults[:MOST_FAULTS_SHOWN]))
        if more := len(self.faults) - len(steps):
            steps.append(counted(more, "more fault"))
        return listed(steps) if steps else "no fault"


def _checked(failure: object) -> FailureName | tuple[Fault, ...]:
    def fault(step: object) -> Fault:
        if not isinstance(step, Fault):
            raise wrong_type("failure", "one name alone, or a list of splitvote.faults", step)
        return step

    if isinstance(failure, str):
        return choice("failure", failure, FAILURES)
    return several("failure", failure if is_several(failure) else [failure], fault, _core.FAULTS[1])
