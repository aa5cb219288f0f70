"""The cluster to simulate, and the distributions of its latency and local costs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .. import _core
from .._arguments import Time, Whole, instance, is_several, ms, several, whole
from .._config.keys import SPECS
from .._text import duration
from .._timers.settings import Settings
from .._value import Value, read_only

if TYPE_CHECKING:
    from numpy.typing import NDArray

MOST_SAMPLES = 10**7


@dataclass(frozen=True, init=False)
class LogNormal(Value):
    """A log-normal time with this median and 99th percentile."""

    median: float
    p99: float

    def __init__(self, median: Time, p99: Time) -> None:
        self._set(median=ms("median", median), p99=ms("p99", p99))
        _ = self._native  # checks them against each other

    @cached_property
    def _native(self) -> _core.Distribution:
        return _core.Distribution.log_normal(self.median, self.p99)


@dataclass(frozen=True, init=False, repr=False)
class Samples(Value):
    """A time drawn from your own measurements, each equally likely."""

    values: NDArray[np.float64]

    def __init__(self, values: Iterable[Time]) -> None:
        self._set(values=_measurements("values", values))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Samples) and np.array_equal(self.values, other.values)

    def __hash__(self) -> int:
        return hash(self.values.tobytes())

    def __repr__(self) -> str:
        return f"Samples({np.array2string(self.values, separator=', ', threshold=8)})"

    @cached_property
    def _native(self) -> _core.Distribution:
        return _core.Distribution.samples(self.values)


Distribution: TypeAlias = float | LogNormal | Samples
DistributionLike: TypeAlias = Time | LogNormal | Samples | Iterable[Time]
Matrix: TypeAlias = tuple[tuple[Distribution, ...], ...]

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
            latency=_latency(latency),
            settings=instance("settings", settings, Settings),
            disk=_distribution("disk", disk),
            compute=_distribution("compute", compute),
            processing=_distribution("processing", processing),
            probe_round_trips=whole(
                "probe_round_trips", probe_round_trips, _core.PROBE_ROUND_TRIPS
            ),
            leader=None if leader is None else whole("leader", leader, (0, nodes - 1)),
        )
        _ = self._native  # checks the shape of a matrix

    @cached_property
    def _native(self) -> _core.Cluster:
        latency = (
            [list(map(_native, row)) for row in self.latency]
            if isinstance(self.latency, tuple)
            else _native(self.latency)
        )
        costs = [_native(cost) for cost in (self.disk, self.compute, self.processing)]
        return _core.Cluster(
            self.nodes, latency, self.settings._native, costs, self.probe_round_trips, self.leader
        )


def describe(cluster: Cluster) -> str:
    """Such as "5 nodes, 25 ms one way"."""
    nodes = f"{cluster.nodes} node{'s' * (cluster.nodes > 1)}"
    if not isinstance(cluster.latency, tuple):
        typical = "" if isinstance(cluster.latency, float) else "a median of "
        return f"{nodes}, {typical}{duration(_median(cluster.latency))} one way"
    return f"{nodes}, {duration(min(links(cluster)))} to {duration(max(links(cluster)))} one way"


def links(cluster: Cluster) -> list[float]:
    """The median latencies."""
    if not isinstance(cluster.latency, tuple):
        return [_median(cluster.latency)]
    rows = enumerate(cluster.latency)
    return [_median(link) for i, row in rows for j, link in enumerate(row) if i != j] or [0]


def now(settings: Settings, name: str) -> str:
    """Such as "cluster.publish.timeout (now 30s)"."""
    return f"{SPECS[name].key} (now {SPECS[name].format(getattr(settings, name))})"


def _median(time: Distribution) -> float:
    if isinstance(time, Samples):
        return float(np.median(time.values))
    return time.median if isinstance(time, LogNormal) else time


def _native(time: Distribution) -> _core.Distribution:
    return (
        time._native if isinstance(time, LogNormal | Samples) else _core.Distribution.constant(time)
    )


def _measurements(name: str, values: Any) -> NDArray[np.float64]:
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind in "iuf" and values.ndim == 1 and 0 < len(values) <= MOST_SAMPLES:
        times = np.array(values, np.float64)
        for extreme in (times.min(), times.max()):
            ms(name, extreme)
    else:
        times = np.array(several(name, values, lambda value: ms(name, value), MOST_SAMPLES))
    if not times.size:
        raise ValueError(f"{name} must hold at least one sample, got none")
    return read_only(times + 0.0)  # without -0.0, equal samples have equal bytes


def _distribution(name: str, value: object) -> Distribution:
    if isinstance(value, LogNormal | Samples):
        return value
    return Samples(_measurements(name, value)) if is_several(value) else ms(name, value)


def _latency(value: Any) -> Distribution | Matrix:
    if getattr(value, "ndim", 0) >= 2:
        value = np.asarray(value)  # a DataFrame would iterate over its labels
    elif is_several(value) and not hasattr(value, "dtype"):
        value = several("latency", value, _same, MOST_SAMPLES)
    if not is_several(value) or not is_several(next(iter(value), None)):
        return _distribution("latency", value)

    most = _core.NODES[1]
    rows = several(
        "latency", value, lambda row: several("a row of latency", row, _same, most), most
    )
    return tuple(
        tuple(0.0 if i == j else _distribution("latency", link) for j, link in enumerate(row))
        for i, row in enumerate(rows)
    )


def _same(value: object) -> object:
    return value
