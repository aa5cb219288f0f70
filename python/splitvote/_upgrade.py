"""Lets values that earlier releases pickled be loaded. All such knowledge is kept here.

A pickle names each class or function by its module, and holds a value's fields. So when a class or
function moves, add its old module to `MOVED`. When a class gains a field, add it to `ADDED`. For
any other change of fields, write a function for `CHANGED`.
"""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._estimate import Estimate
from ._evidence.calibrate import calibrate
from ._failover.cluster import COSTS, Cluster
from ._failover.failovers import Failovers
from ._failover.scenario import Scenario
from ._finding import Finding, Line
from ._laws.distributions import LogNormal, Samples
from ._logs.calibration import LOGGERS, Calibration, Logged
from ._logs.history import History, Outage
from ._logs.read import NOT_A_LOG
from ._sampling.rounds import RoundCount
from ._sampling.schedules import BackOff
from ._timers.exact import contested_probability
from ._timers.settings import Settings
from ._tuning.advice import Advice, Margins
from ._tuning.tune import tune
from ._value import UPGRADES

Fields: TypeAlias = dict[str, Any]
_DEFAULTS = [cost for cost in COSTS.values() if isinstance(cost, LogNormal)]


def _log_finding(kind: str, text: str, advice: str, lines: tuple[Line, ...]) -> Finding:
    """A finding from before they had a severity and numbers."""
    return Finding(kind, _core.severity(kind), text, advice, lines=lines)


def _notes(texts: Any) -> tuple[Finding, ...]:
    """Sentences from before they were findings."""
    return tuple(Finding("note", "info", text) for text in texts)


def _log_normal(old: Fields) -> Fields:
    """The first releases marked no guess, so one that equals a default cost is taken for it."""
    defaults = {(cost.median, cost.p99): cost.median_range for cost in _DEFAULTS}
    guess = old.pop("_range", defaults.get((old["median"], old["p99"])))
    return {"median_range": guess, "fits": ()} | old


def _scenario(old: Fields) -> Fields:
    old.pop("is_from_before_0_3", None)
    return {"model_version": 1} | old


def _failovers(old: Fields) -> Fields:
    """Adds the arrays that earlier versions of the model did not record."""
    unknown = np.full(len(old["events"]), np.nan)
    old = {"dropped": unknown} | old
    if "serving" in old:
        return old
    # Version 1 simulated no event in a trial without a quorum, which identifies those trials.
    ran = old["events"] > 0
    return old | {
        "serving": unknown,
        "leaderless": unknown,
        "_has_quorum": ran,
        "_stalled": ran & False,
    }


def _advice(old: Fields) -> Fields:
    if "reason" in old:
        old["_reasons"] = _notes(old.pop("reason").splitlines())
    return {"_margins": (Margins(), Margins()), "others": (), "_calibration": None} | old


def _history(old: Fields) -> Fields:
    """Before 0.4, the elections to fit were among the timings. The spells have them too."""
    old = {"_timings" if name == "_evidence" else name: value for name, value in old.items()}
    times = [time for spell in old["_spells"] for time in spell.span] or [0]
    old = {"_incidents": (), "_span": (min(times), max(times)), "_timeouts": {}} | old
    if "_passed_over" in old:
        old["_skipped"] = tuple((name, NOT_A_LOG) for name in old.pop("_passed_over"))
    if "_outages" in old:
        return old
    failovers = [s for s in old["_spells"] if s.cause in ("crash", "silent") and s.lost is not None]
    outages = (
        Outage(s.cause == "silent", s.seen, s.terms, None if s.serving is None else True, False)
        for s in failovers
    )
    lengths = tuple(spell.seen for spell in failovers if spell.serving is not None)
    timings = old["_timings"] | {"length": lengths}
    return old | {"_timings": timings, "_outages": tuple(outages), "_first_recent": 0}


def _calibration(old: Fields) -> Fields:
    if "_notes" in old:
        old["_remarks"] = _notes(old.pop("_notes"))
        old["_costs"] = dict(zip(LOGGERS, old["_costs"], strict=True))
        lengths = ((seen.cause, time) for seen in old["_comparisons"] for time in seen.observed)
        old["_logged"] = tuple(Logged(cause, time, is_loop=False) for cause, time in lengths)
    return {"_causes": (), "_timers_matter": True, "_skipped": ()} | old


MOVED: dict[str, Fields] = {
    "splitvote._failover.advice": {"Advice": Advice, "Margins": Margins},
    "splitvote._failover.cluster": {"LogNormal": LogNormal, "Samples": Samples},
    "splitvote._failover.distributions": {"LogNormal": LogNormal, "Samples": Samples},
    "splitvote._failover.tune": {"tune": tune},
    "splitvote._logs.calibrate": {"calibrate": calibrate},
    "splitvote._logs.finding": {"Finding": _log_finding},
    "splitvote._timers.round": {"contested_probability": contested_probability},
}
ADDED: dict[type, Fields] = {
    Settings: {"server": "opensearch 3.5"},
    Cluster: {"apply": COSTS["apply"], "data_nodes": 0, "zones": None, "full_write": 0.0},
    BackOff: {"growth": None},
    Estimate: {"generator": None},
    RoundCount: {
        "generator": None,
        "_most_rounds": _core.ROUNDS[1],
        "_fingerprint": None,
        "_least_bounds": {},
        "_how": (None, None),
    },
}
CHANGED: dict[type, Callable[[Fields], Fields]] = {
    LogNormal: _log_normal,
    Scenario: _scenario,
    Failovers: _failovers,
    Advice: _advice,
    History: _history,
    Calibration: _calibration,
}


def install() -> None:
    """Makes the old names importable, and registers how older fields become today's.

    Call it after the package's own imports, or an empty stand-in could hide a real module.
    """
    for name, contents in MOVED.items():
        vars(sys.modules.setdefault(name, ModuleType(name))).update(contents)
    UPGRADES.update({kind: added.__or__ for kind, added in ADDED.items()})
    UPGRADES.update(CHANGED)
