"""Lets values that earlier releases pickled be loaded. All such knowledge is kept here.

A pickle names each class or function by its module, and holds a value's fields. So when a class or
function moves, add its old module to `MOVED`. When a class gains a field, have `install` supply
that field for older pickles.
"""

import sys
from types import ModuleType
from typing import Any

import numpy as np

from . import _core
from ._estimate import Estimate
from ._failover.advice import Advice, Margins
from ._failover.cluster import COSTS, Cluster
from ._failover.distributions import LogNormal, Samples
from ._failover.failovers import Failovers
from ._failover.scenario import Scenario
from ._sampling.rounds import RoundCount
from ._timers.exact import contested_probability
from ._timers.settings import Settings
from ._value import ADDED_FIELDS

MOVED: dict[str, list[Any]] = {
    "splitvote._failover.cluster": [LogNormal, Samples],
    "splitvote._timers.round": [contested_probability],
}


def install() -> None:
    """Makes the old names importable, and registers the fields that older pickles lack.

    Call it after the package's own imports, or an empty stand-in could hide a real module.
    """
    for name, classes in MOVED.items():
        module = sys.modules.setdefault(name, ModuleType(name))
        vars(module).update({kind.__name__: kind for kind in classes})
    ADDED_FIELDS[Scenario] = lambda _: {"model_version": 1}
    ADDED_FIELDS[Settings] = lambda _: {"server": "opensearch 3.5"}
    ADDED_FIELDS[Cluster] = lambda _: {"apply": COSTS["apply"], "data_nodes": 0, "zones": None}
    ADDED_FIELDS[LogNormal] = _range_of_a_default
    ADDED_FIELDS[Advice] = lambda _: {"_margins": (Margins(), Margins())}
    ADDED_FIELDS[Estimate] = lambda _: {"generator": None}
    ADDED_FIELDS[RoundCount] = lambda _: {
        "generator": None,
        "_most_rounds": _core.ROUNDS[1],
        "_fingerprint": None,
        "_least_bounds": {},
        "_how": (None, None),
    }
    ADDED_FIELDS[Failovers] = _unknown_to_model_1


def _range_of_a_default(state: dict[str, Any]) -> dict[str, Any]:
    """An older `LogNormal` that equals a default cost gets that default's range of medians."""
    ranges = {(cost.median, cost.p99): cost._range for cost in COSTS.values()}
    return {"_range": ranges.get((state["median"], state["p99"]))}


def _unknown_to_model_1(state: dict[str, Any]) -> dict[str, Any]:
    """The arrays of `Failovers` that version 1 of the model did not record."""
    # That version simulated no event in a trial without a quorum, which identifies those trials.
    ran = state["events"] > 0
    unknown = np.full(len(ran), np.nan)
    return {"serving": unknown, "leaderless": unknown, "_has_quorum": ran, "_stalled": ran & False}
