"""A cluster, a failure and a seed: a `Job` whose trials are failovers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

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
)
from .._execution import How
from .._value import Value
from .cluster import Cluster
from .wording import describe

if TYPE_CHECKING:
    from numpy.typing import NDArray

FAILURES = {
    "crash": "the leader crashes",
    "silent": "the leader falls silent",
    "rejoin": "a cut-off follower returns",
}


@dataclass(frozen=True)
class Scenario(Value):
    cluster: Cluster
    failure: str
    down: int | tuple[int, ...]
    horizon: float
    seed: int
    model_version: int = _core.MODEL_VERSION
    alignment = _core.FAILOVER_ALIGNMENT

    @classmethod
    def of(
        cls, cluster: Cluster, failure: str, down: Whole | Iterable[Whole], horizon: Time, rng: Rng
    ) -> Scenario:
        nodes = instance("cluster", cluster, Cluster).nodes

        def index(value: object) -> int:
            return whole("down", value, (0, nodes - 1))

        lost = (
            several("down", down, index, nodes, ordered=False) if is_several(down) else index(down)
        )
        failure = choice("failure", failure, FAILURES)
        scenario = cls(cluster, failure, lost, ms("horizon", horizon), seed_from(rng))
        _ = scenario.native  # checks the arguments against each other
        return scenario

    @cached_property
    def native(self) -> _core.Simulation:
        cluster = self.cluster._native
        return _core.Simulation(cluster, self.failure, self.down, self.horizon, self.seed)

    @property
    def cost(self) -> int:
        return 10_000 * self.cluster.nodes**2

    def run(self, trials: range, how: How) -> dict[str, NDArray[Any]]:
        return self.native.run((trials.start, trials.stop), how)

    def describe(self) -> str:
        others = len(self.down) if isinstance(self.down, tuple) else self.down
        also = f", with {others} more down" if others else ""
        return f"{describe(self.cluster)}; {FAILURES[self.failure]}{also}"
