"""Names a point in a checkpoint, by a digest of all that decides its trials.

The text that is digested is part of the file format. It is spelt out here, so that no class or
field elsewhere is bound to its name.
"""

import hashlib
import json
from typing import Any

from ... import faults
from ..._checkpoint import Row
from ..._config.keys import SPECS
from ..._timers.settings import Settings
from ..cluster import COSTS, Cluster
from ..distributions import LogNormal, Samples, p99
from ..findings.slowness import slowed
from ..scenario import Scenario

# For each class, its name in the text and the attributes that go into it. A `LogNormal`'s
# `median_range` is left out, since it changes no trial.
STORED: dict[type, tuple[str, tuple[str, ...]]] = {
    Scenario: ("Scenario", ("cluster", "failure", "down", "horizon", "seed", "model_version")),
    Cluster: (
        "Cluster",
        (
            "nodes",
            "data_nodes",
            "zones",
            "leader",
            "latency",
            "settings",
            "probe_round_trips",
            *COSTS,
        ),
    ),
    Settings: ("Settings", (*SPECS, "server")),
    LogNormal: ("LogNormal", ("median", "p99")),
    Samples: ("Samples", ("values",)),
    faults.Crash: ("Crash", ("at", "who")),
    faults.Freeze: ("Freeze", ("at", "who")),
    faults.Start: ("Start", ("at", "who")),
    faults.Exclude: ("Exclude", ("at", "who")),
    faults.Loss: ("Loss", ("at", "who", "rate")),
    faults.Slow: ("Slow", ("at", "who", "compute", "disk", "apply")),
    faults.Partition: ("Partition", ("at", "groups", "silent")),
    faults.Heal: ("Heal", ("at",)),
}
# Ms. With shorter costs than this, a leader's tasks end well within the ten minutes of a trial.
LONG_COST = 60_000


def key(scenario: Scenario) -> Row:
    text = json.dumps(scenario, default=_plain, sort_keys=True)
    text += " judged to the end" * _was_misjudged(scenario)
    return (hashlib.sha256(text.encode()).hexdigest(),)


def _plain(value: Any) -> object:
    for kind, (name, attributes) in STORED.items():
        if isinstance(value, kind):
            return {name: {attribute: getattr(value, attribute) for attribute in attributes}}
    return "LEADER" if value is faults.LEADER else value.tolist()


def _was_misjudged(scenario: Scenario) -> bool:
    """Whether a checkpoint from before 0.3 may hold wrong times for it, which must not be reused.

    Those releases took a leader for stable though its checks failed, or it was stuck in a task.
    """
    cluster = scenario.cluster
    owners: list[Cluster | faults.Slow] = [cluster, *(slow.fault for slow in slowed(scenario))]
    costs = (cost for each in owners for cost in (each.compute, each.disk, each.apply))
    is_slow = any(cost is not None and p99(cost) >= LONG_COST for cost in costs)
    return is_slow or bool(cluster._native.failing_checks())
