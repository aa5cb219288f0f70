"""`Cluster`: the nodes to simulate, with their latency, costs and settings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .. import _core
from .._arguments import Whole, instance, several, whole, wrong_type
from .._config.origin import Size
from .._config.source import Source
from .._laws.distributions import Distribution, DistributionLike, LogNormal, distribution, native
from .._text import encodable
from .._timers.settings import Settings
from .._value import Value
from .latency import Matrix, checked_latency, zone_matrix

DEFAULT_SETTINGS = Settings()
# Each local cost with its default.
COSTS: dict[str, Distribution] = {
    **{name: LogNormal(**cost) for name, cost in _core.COSTS.items()},
    "full_write": 0.0,
}


@dataclass(frozen=True, init=False)
class Cluster(Value):
    """The nodes of a cluster, and what their work costs.

    A latency or cost is a time (in ms, or such as ``"25ms"``), a `LogNormal`, `Samples` (or just a
    list of samples), or a frozen SciPy distribution of ms. Every node draws from the same costs: to
    give one its own, use `faults.Slow`. The default costs are fitted to recordings of small, idle
    clusters. So a `disk`, `compute` or `apply` that you leave out is a guess, which its
    ``median_range`` shows. `calibrate` finds those from logs.

    Args:
        nodes: How many are cluster-manager-eligible, the lost leader included; up to 100.
        latency: One way, which is half a ping. A matrix has the link from node i to node j in row
            i, column j; its diagonal is ignored unless there are `zones`.
        settings: The server and its settings, which are the same on every node.
        disk: The time of a durable write.
        compute: The time to compute a new cluster state.
        processing: The time to send or handle a message.
        probe_round_trips: The round trips to connect to a peer: 1 for TCP, 2 for the server's
            handshakes, and more with TLS.
        leader: The leader before the failure, counted from 0. By default each trial draws one.
        apply: The time to apply a committed state.
        data_nodes: How many more members are not eligible; up to 5,000. They are numbered after the
            eligible ones, and stand beside those in turn, with the same latencies and zone.
        zones: The zone of each eligible node. `in_zones` sets them, with the latencies.
        full_write: The time that writing a whole state takes on top of `disk`. Each node does that
            for the first state of a term. It grows with the number of indices.

    Raises:
        ValueError: If a count is out of range, a time is not from 0 to a day, or the matrix or the
            zones do not fit the number of nodes.

    Examples:
        >>> import splitvote as sv
        >>> cluster = sv.Cluster(nodes=5, latency="25ms", compute=sv.LogNormal(20, 80))
        >>> cluster.latency, cluster.compute
        (25.0, LogNormal(median=20.0, p99=80.0))
    """

    nodes: int
    latency: Distribution | Matrix
    settings: Settings
    disk: Distribution
    compute: Distribution
    processing: Distribution
    probe_round_trips: int
    leader: int | None
    apply: Distribution
    data_nodes: int
    zones: tuple[str, ...] | None
    full_write: Distribution

    def __init__(
        self,
        nodes: Whole,
        latency: DistributionLike | Iterable[Iterable[DistributionLike]],
        settings: Settings = DEFAULT_SETTINGS,
        *,
        disk: DistributionLike = COSTS["disk"],
        compute: DistributionLike = COSTS["compute"],
        processing: DistributionLike = COSTS["processing"],
        probe_round_trips: Whole = _core.DEFAULT_PROBE_ROUND_TRIPS,
        leader: Whole | None = None,
        apply: DistributionLike = COSTS["apply"],
        data_nodes: Whole = 0,
        zones: Iterable[str] | None = None,
        full_write: DistributionLike = COSTS["full_write"],
    ) -> None:
        nodes = whole("nodes", nodes, _core.NODES)
        names = () if zones is None else _zone_names(zones)
        self._set(
            nodes=nodes,
            latency=checked_latency(latency, keep_diagonal=bool(names)),
            settings=instance("settings", settings, Settings),
            disk=distribution("disk", disk),
            compute=distribution("compute", compute),
            processing=distribution("processing", processing),
            probe_round_trips=whole(
                "probe_round_trips", probe_round_trips, _core.PROBE_ROUND_TRIPS
            ),
            leader=None if leader is None else whole("leader", leader, (0, nodes - 1)),
            apply=distribution("apply", apply),
            data_nodes=whole("data_nodes", data_nodes, _core.DATA_NODES),
            zones=names or None,
            full_write=distribution("full_write", full_write),
        )
        _ = self._native  # checks the shape of a matrix, and the number of zones

    @classmethod
    def in_zones(
        cls,
        zones: Mapping[str, Whole],
        within: DistributionLike,
        between: DistributionLike | Mapping[tuple[str, str], DistributionLike],
        **keywords: Any,
    ) -> Cluster:
        """A cluster whose eligible nodes are spread over zones.

        Args:
            zones: The number of eligible nodes in each zone, by its name. Nodes are numbered in
                this order.
            within: The one-way latency inside a zone: a time in ms, or a distribution.
            between: That between any two zones, or a dict with one for each pair of names.
            **keywords: Further arguments of `Cluster`.

        Returns:
            The cluster, which can also be struck by the failure "zone".

        Raises:
            ValueError: If a zone has no node, or `between` lacks a pair or names an unknown zone.

        Examples:
            >>> import splitvote as sv
            >>> sv.Cluster.in_zones({"a": 2, "b": 1}, within=0.2, between=1).zones
            ('a', 'a', 'b')
        """
        if not isinstance(zones, Mapping):
            raise wrong_type("zones", "a dict from names to numbers of nodes", zones)
        sizes = _zone_sizes(zones)
        nodes = whole("the number of nodes in zones", sum(sizes.values()), _core.NODES)
        names = [zone for zone, size in sizes.items() for _ in range(size)]
        return cls(nodes, zone_matrix(names, within, between), zones=names, **keywords)

    @classmethod
    def from_file(
        cls,
        path: Source,
        *more: Source,
        latency: DistributionLike | Iterable[Iterable[DistributionLike]],
        server: str | None = None,
        **keywords: Any,
    ) -> Cluster:
        """A cluster with the settings, nodes and zones that its deployment's files describe.

        Args:
            path: A path or an open file, of any kind that `Settings.from_file` reads.
            *more: Further ones. They combine as they do on the server.
            latency: The one-way latency, which no file knows: a time in ms, a distribution or a
                matrix.
            server: The product and version. By default, the one that the files name.
            **keywords: Further arguments of `Cluster`.

        Returns:
            The cluster. Every report on it says what was read.

        Raises:
            ValueError: If the server would refuse a value, or neither the files nor `keywords` give
                the number of nodes.
            OSError: If a file cannot be read.

        Warns:
            UserWarning: If a keyword contradicts the files, and so overrides them, or if they hold
                none of the settings.

        Examples:
            >>> import io
            >>> import splitvote as sv
            >>> values = "replicas: 5\\nextraEnvs: [{name: cluster.election.duration, value: 2s}]"
            >>> sv.Cluster.from_file(io.StringIO(values), latency="1ms").nodes
            5
        """
        from .assemble import Files, assemble, checked, warn_of_overrides  # which imports this

        given = checked({"latency": latency, "server": server, **keywords})
        cluster = assemble(Files([path, *more]), given)
        warn_of_overrides([cluster])
        return cluster

    def _contradictions(self) -> list[str]:
        """Notes on how its nodes and zones differ from those in the files of its settings."""
        size = Size(self.nodes, self.data_nodes, tuple(Counter(self.zones or ()).items()))
        return self.settings._origin.other_size(size) if self.settings._origin else []

    def replace(self, **changes: Any) -> Cluster:
        """A copy with some arguments changed.

        Args:
            **changes: Arguments of `Cluster`.

        Returns:
            The new cluster.

        Raises:
            ValueError: If a value is out of range, or does not fit the arguments that are kept.
            TypeError: If a name is no argument of `Cluster`.

        Examples:
            >>> import splitvote as sv
            >>> sv.Cluster(3, 25).replace(compute="1s").compute
            1000.0
        """
        return replace(self, **changes)

    @cached_property
    def _native(self) -> _core.Cluster:
        latency = (
            [list(map(native, row)) for row in self.latency]
            if isinstance(self.latency, tuple)
            else native(self.latency)
        )
        return _core.Cluster(
            {
                "nodes": self.nodes,
                "data_nodes": self.data_nodes,
                "zones": self.zones or (),
                "leader": self.leader,
            },
            latency,
            self.settings._native,
            {name: native(getattr(self, name)) for name in COSTS},
            self.probe_round_trips,
        )


def checked_zones(zones: Any) -> dict[str, int] | tuple[str, ...]:
    """Zones as `Cluster.in_zones` takes them, or else as `Cluster` does."""
    return _zone_sizes(zones) if isinstance(zones, Mapping) else _zone_names(zones)


def _zone_sizes(zones: Mapping[str, Whole]) -> dict[str, int]:
    each = "the eligible nodes of each of the zones"
    return {_zone_name(zone): whole(each, size, _core.NODES) for zone, size in zones.items()}


def _zone_names(zones: Iterable[str]) -> tuple[str, ...]:
    return several("zones", zones, _zone_name, _core.NODES[1])


def _zone_name(name: object) -> str:
    if not isinstance(name, str):
        raise wrong_type("each name in zones", "text", name)
    return encodable(name)
