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
from ..._laws.distributions import LogNormal, Samples
from ..._laws.table import Table
from ..._timers.settings import Settings
from ..cluster import COSTS, Cluster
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
    LogNormal: ("LogNormal", ("median", "p99", "fits")),
    Samples: ("Samples", ("values",)),
    Table: ("Table", ("digest",)),
    faults.Crash: ("Crash", ("at", "who")),
    faults.Freeze: ("Freeze", ("at", "who")),
    faults.Start: ("Start", ("at", "who")),
    faults.Exclude: ("Exclude", ("at", "who")),
    faults.Loss: ("Loss", ("at", "who", "rate")),
    faults.Slow: ("Slow", ("at", "who", "compute", "disk", "apply")),
    faults.Partition: ("Partition", ("at", "groups", "silent")),
    faults.Heal: ("Heal", ("at",)),
}


def key(scenario: Scenario) -> Row:
    text = json.dumps(scenario, default=_plain, sort_keys=True)
    return (hashlib.sha256(text.encode()).hexdigest(),)


def _plain(value: Any) -> object:
    for kind, (name, attributes) in STORED.items():
        if isinstance(value, kind):
            return {name: {attribute: getattr(value, attribute) for attribute in attributes}}
    return "LEADER" if value is faults.LEADER else value.tolist()
