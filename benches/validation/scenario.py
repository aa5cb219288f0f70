"""Describes a cluster and a failure once, for both the recorder and the simulator."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import stats

import splitvote as sv
from splitvote import faults

FAILURES = {
    "crash": "the leader's connections close",
    "silent": "the leader freezes",
    "blackout": "every connection closes, and new ones are refused for a while",
    "partial": "the leader's links to a bare quorum of its followers close for good",
    "zone": "every packet to or from the leader's zone vanishes",
    "cold_start": "every node is killed, and all come up within a second",
    "rolling_restart": "each eligible node in turn is shut down and started again",
    "leader_pause": "the leader freezes for --pause",
    "follower_pause": "the last node that does not lead freezes for --pause",
    "reset": "the connections of the last node that does not lead close, and may open at once",
}
BLACKOUT_MS = 2500
# As in the simulator's cold start.
BOOT_SPREAD_MS = 1000
# The releases of OpenSearch that can be recorded. Only the first can be slowed.
VERSIONS = ("3.5.0", "2.19.1")
# The steps that can be slowed, in the order of SlowSteps.java.
STEPS = ("compute", "disk", "apply")


@dataclass(frozen=True)
class Scenario:
    nodes: int
    latency_ms: float
    failure: str = "crash"
    settings: sv.Settings = field(default_factory=sv.Settings)
    data_nodes: int = 0
    slow_ms: Mapping[str, float] = field(default_factory=dict)
    cap_s: float = 300
    # The real indices in its state, and the shards of each. No node holds those.
    indices: int = 0
    shards: int = 5
    version: str = VERSIONS[0]
    # The zone of each eligible node, as one letter each.
    zones: str = ""
    # The lengths of a pause, which the trials take in turn.
    pauses_ms: tuple[float, ...] = (0,)

    @property
    def quorum(self) -> int:
        # With an even number of nodes, the server leaves one out of the voting configuration.
        return (self.nodes + 1) // 2

    def describe(self) -> str:
        data = f" and {self.data_nodes} data node{'s' * (self.data_nodes > 1)}" * bool(
            self.data_nodes
        )
        data += f" in {len(set(self.zones))} zones" * bool(self.zones)
        parts = [f"{self.nodes} nodes{data}", f"{self.latency_ms:g} ms apart"]
        parts += (f"{step} +{millis:g} ms" for step, millis in self.slow_ms.items())
        parts += [f"{self.indices:,} indices of {self.shards} shards"] * bool(self.indices)
        parts += [self.failure] * (self.failure != "crash")
        return ", ".join(parts + [f"OpenSearch {self.version}"] * (self.version != VERSIONS[0]))

    def predict(
        self, trials: int = 20_000, script: list[faults.Fault] | None = None
    ) -> sv.Failovers:
        # Connecting through the recorder's proxy costs no round trip.
        cluster = sv.Cluster(
            self.nodes,
            self.latency_ms,
            self.settings,
            data_nodes=self.data_nodes,
            probe_round_trips=2,
            # Which node leads matters where nodes differ, by their zone or their turn.
            leader=None if self.failure in ("zone", "rolling_restart") else 0,
            zones=list(self.zones) or None,
        )
        slowed = {step: _plus(getattr(cluster, step), ms) for step, ms in self.slow_ms.items()}
        return sv.simulate_failover(
            cluster.replace(**slowed),
            trials,
            failure=script or self._script(),
            horizon=1000 * self.cap_s,
            rng=1,
        )

    def _script(self) -> str | list[faults.Fault]:
        if self.failure == "blackout":
            everyone = range(self.nodes + self.data_nodes)
            return [faults.Partition(*everyone, silent=False), faults.Heal(BLACKOUT_MS)]
        if self.failure == "partial":
            return [faults.Partition(0, range(1, 1 + self.quorum), silent=False)]
        return self.failure


def _plus(cost: sv.LogNormal, millis: float) -> sv.Samples:
    """The distribution of a step's own cost plus a sleep, as 1,000 evenly spaced quantiles."""
    sigma = np.log(cost.p99 / cost.median) / stats.norm.ppf(0.99)
    levels = (np.arange(1000) + 0.5) / 1000
    return sv.Samples(millis + stats.lognorm.ppf(levels, sigma, scale=cost.median))
