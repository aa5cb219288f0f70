"""The cluster to simulate."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from .. import _core
from .._arguments import Whole, instance, whole
from .._timers.settings import Settings
from .._value import Value
from .distributions import Distribution, DistributionLike, LogNormal, distribution, native
from .latency import Matrix, checked_latency

DEFAULT_SETTINGS = Settings()
DISK, COMPUTE, PROCESSING = (LogNormal(*c) for c in (_core.DISK, _core.COMPUTE, _core.PROCESSING))


@dataclass(frozen=True, init=False)
class Cluster(Value):
    """The cluster-manager-eligible nodes of a cluster, and what their work costs.

    A latency or cost is a time, a `LogNormal` or `Samples` (or just a list of samples). The default
    costs are fitted to recordings of small, idle clusters.

    Args:
        nodes: How many are eligible, the lost leader included.
        latency: One way, which is half a ping. A matrix has the link from node i to node j in row
            i, column j; its diagonal is ignored.
        settings: The same on every node.
        disk: A durable write.
        compute: Computing a new cluster state.
        processing: Sending or handling a message.
        probe_round_trips: To find a peer: 2 handshakes, 1 for TCP, and more with TLS.
        leader: The leader before the failure, counted from 0. By default each trial draws one.
    """

    nodes: int
    latency: Distribution | Matrix
    settings: Settings
    disk: Distribution
    compute: Distribution
    processing: Distribution
    probe_round_trips: int
    leader: int | None

    def __init__(
        self,
        nodes: Whole,
        latency: DistributionLike | Iterable[Iterable[DistributionLike]],
        settings: Settings = DEFAULT_SETTINGS,
        *,
        disk: DistributionLike = DISK,
        compute: DistributionLike = COMPUTE,
        processing: DistributionLike = PROCESSING,
        probe_round_trips: Whole = _core.DEFAULT_PROBE_ROUND_TRIPS,
        leader: Whole | None = None,
    ) -> None:
        nodes = whole("nodes", nodes, _core.NODES)
        self._set(
            nodes=nodes,
            latency=checked_latency(latency),
            settings=instance("settings", settings, Settings),
            disk=distribution("disk", disk),
            compute=distribution("compute", compute),
            processing=distribution("processing", processing),
            probe_round_trips=whole(
                "probe_round_trips", probe_round_trips, _core.PROBE_ROUND_TRIPS
            ),
            leader=None if leader is None else whole("leader", leader, (0, nodes - 1)),
        )
        _ = self._native  # checks the shape of a matrix

    @cached_property
    def _native(self) -> _core.Cluster:
        latency = (
            [list(map(native, row)) for row in self.latency]
            if isinstance(self.latency, tuple)
            else native(self.latency)
        )
        costs = [native(cost) for cost in (self.disk, self.compute, self.processing)]
        return _core.Cluster(
            self.nodes, latency, self.settings._native, costs, self.probe_round_trips, self.leader
        )
