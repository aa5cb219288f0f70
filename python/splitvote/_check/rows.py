"""Puts the core's verdicts into words, and withdraws those that the evidence does not bear out."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .. import _core
from .._evidence.subject import is_contradicted, late_in_logs
from .._failover.cluster import COSTS, Cluster
from .._failover.failovers import Failovers
from .._failover.quantile import Quantile
from .._failover.scenario import FailureLike, Scenario
from .._failover.wording import AFTER, level_name
from .._finding import Finding, of_kind
from .._laws.distributions import fits
from .._logs.calibration import Calibration
from .._text import apart, counted, duration, listed, shown
from ..faults import LEADER, Freeze, Heal
from . import remedies
from .result import Row

if TYPE_CHECKING:
    from .._core import _Check, _Criteria, _Pause, _Row

# Each cost, as it precedes "took 2 s".
WORK = {
    "compute": "computing a cluster state",
    "disk": "a write to disk",
    "apply": "applying a cluster state",
    "processing": "handling a message",
    "latency": "a message between nodes",
}
# The doubts that are about the settings themselves, and so bear on the pause too.
OF_SETTINGS = ("unexplained", "no_settings", "unread_settings")
# The findings that say why a row is missed, where they are errors.
CAUSES = ("probe_timeout", "failing_checks", "publish_timeout", "loop", "stall")
# A plain miss is decided from a handful of trials, whose shares are rough.
FEW_TRIALS = 100
NO_FIGURES: dict[str, Any] = dict.fromkeys(("outage", "low", "high"), math.nan)


@dataclass(frozen=True)
class Rows:
    """What the core `found` for one cluster. `doubts` say why that may not be believed."""

    cluster: Cluster
    criteria: _Criteria
    seed: int
    found: _Check
    fit: Calibration | None
    doubts: Sequence[Finding]

    @cached_property
    def failovers(self) -> dict[str, Failovers]:
        def trials(failure: FailureLike, leader: int | None, of: _Row | _Pause) -> Failovers:
            cluster = self.cluster.replace(leader=leader)
            scenario = Scenario.of(cluster, failure, 0, of["horizon"], self.seed)
            return Failovers._of(scenario, of["columns"])

        pause = [Freeze(LEADER), Heal(self.criteria["pause"])]
        rows = {r["failure"]: trials(r["failure"], r["leader"], r) for r in self.found["rows"]}
        return dict([*rows.items(), ("pause", trials(pause, None, self.found["pause"]))])

    def judged(self) -> tuple[Row, ...]:
        return (*map(self._row, self.found["rows"]), *self._unplaced(), self._pause())

    def _unplaced(self) -> Iterator[Row]:
        """The zone row, if the files use zones but do not say which node is in which."""
        origin = self.cluster.settings._origin
        if origin and origin.has_zones and not self.cluster.zones:
            reason = (
                f"Zones are used in {origin.files}, but it is not known how the "
                f"{counted(self.cluster.nodes, 'eligible node')} are spread over them."
            )
            figures = math.nan, math.nan, math.nan, math.inf, math.nan, 0
            yield Row("zone", "unknown", *figures, reason, remedies.GIVE_ZONES)

    def _row(self, found: _Row) -> Row:
        name = found["failure"]
        failovers, limit = self.failovers[name], dict(self.criteria["limits"]).get(name, math.inf)
        outage, low, _ = self._outage(failovers)
        figures = outage, low, found["high"], limit, found["headroom"], failovers.trials
        row = Row(name, found["verdict"], *figures, reason="", remedy="")
        if not failovers._has_quorum.all():
            reason, remedy = remedies.for_a_quorum(name, self.cluster)
            return row._replace(outage=math.inf, high=math.inf, reason=reason, remedy=remedy)
        if is_contradicted(self.fit):
            return self._doubted(
                row._replace(**NO_FIGURES, headroom=math.nan, trials=0), self.doubts
            )
        said = self._outage_in_words(row, failovers)
        if row.verdict == "missed":
            errors = (f for f in of_kind(failovers.findings, *CAUSES) if f.severity == "error")
            cause = next(errors, None)
            remedy = remedies.for_a_row(row, self.cluster, self.found["mend"], cause)
            if cause:
                few = f" That rests on {counted(row.trials, 'trial')}." * (row.trials < FEW_TRIALS)
                said += f" {cause.text}{few}"
            return row._replace(reason=said, remedy=remedy)
        if row.verdict == "unknown":
            reason, remedy = self._undecided(row, found)
            return row._replace(reason=f"{said} {reason}", remedy=remedy)
        if self.doubts:
            return self._doubted(row._replace(reason=f"{said} "), self.doubts)
        logged = self.fit._lengths(failovers._scenario) if self.fit else ()
        longest = _core.HORIZON if math.isinf(limit) else limit
        if why := late_in_logs(failovers, logged, self.criteria["quantile"], longest.__ge__):
            remedy = "The findings on the logs may say why."
            return row._replace(verdict="unknown", reason=f"{said} But {why}.", remedy=remedy)
        if loop := next(iter(of_kind(failovers.findings, "loop")), None):
            return row._replace(reason=f"{said} {loop.text}", remedy=remedies.FOR_A_LOOP)
        return row._replace(reason=said)

    def _outage(self, failovers: Failovers) -> tuple[float, float, float]:
        found = Quantile._of(failovers._outages(), self.criteria["quantile"], self.seed)
        low, high = found.confidence_interval()
        # Trials that are too few for the quantile still show how long it is at the least.
        return (low if math.isnan(found.value) else found.value), low, high

    def _outage_in_words(self, row: Row, failovers: Failovers) -> str:
        after, leader = AFTER[row.name], failovers.cluster.leader
        if self.cluster.zones and leader is not None:
            after = f"after the loss of zone {shown(self.cluster.zones[leader])}"
        level = f"The {level_name(self.criteria['quantile'])} outage {after}"
        if math.isinf(row.outage):
            return f"{level} has not ended after {duration(failovers.horizon)}."
        least = "" if _core.is_within_reach(self.criteria["quantile"], row.trials) else "at least "
        if math.isinf(row.limit):
            return f"{level} is {least}{duration(row.outage)}."
        outage, limit = apart(row.outage, row.limit)
        return f"{level} is {least}{outage}, and the limit is {limit}."

    def _undecided(self, row: Row, found: _Row) -> tuple[str, str]:
        """Why the verdict is unknown, and how to settle it."""
        if not found["doubted"]:
            if math.isinf(row.high) and row.outage < row.limit:
                why = "But this cluster is too costly to simulate often enough to be sure."
                return why, remedies.FOR_FEW_TRIALS
            trials = counted(row.trials, "trial")
            return f"{trials} could not tell on which side it lies.", remedies.FOR_A_CLOSE_CALL
        took = listed([f"{WORK[cost]} took {duration(time, 2)}" for cost, time in found["doubted"]])
        outcome = "fail" if found["is_slower"] else "hold"
        if any(fits(getattr(self.cluster, name)) for name in COSTS):
            return f"But it could {outcome} if {took}, which the logs allow.", remedies.NARROW_COSTS
        why = f"But the costs are guesses, and it could {outcome} if {took}."
        return why, remedies.LEARN_COSTS

    def _pause(self) -> Row:
        found, pause, failovers = (
            self.found["pause"],
            self.criteria["pause"],
            self.failovers["pause"],
        )
        others = self._waits_of_data_nodes()
        longest = min(found["leader"], found["follower"], *others.values())
        figures = *self._outage(failovers), pause, longest, failovers.trials
        row = Row("pause", found["verdict"], *figures, reason="", remedy="")
        if is_contradicted(self.fit):
            row = row._replace(**NO_FIGURES, trials=0)
        if row.verdict == "missed":
            stories = {
                "Followers give up on a leader": found["leader"],
                "The leader removes a follower": found["follower"],
            }
            remedy = remedies.for_the_pause(self.cluster, self.found["mend"])
            return row._replace(reason=_lost(stories, pause), remedy=remedy)
        for name, waits in others.items():
            if reason := _lost({f"{name[0].upper()}{name[1:]} give up on a leader": waits}, pause):
                return row._replace(verdict="missed", reason=reason, remedy=remedies.FOR_DATA_NODES)
        reason = f"The leader and every follower survive a pause of {duration(pause)}."
        if pause > (timeout := self.cluster.settings.publish_timeout):
            reason += (
                " That assumes that the leader is not publishing a cluster state just then, since "
                f"a publication times out after {duration(timeout)}."
            )
        if doubts := of_kind(self.doubts, *OF_SETTINGS):
            return self._doubted(row, doubts)
        return row._replace(reason=reason)

    def _waits_of_data_nodes(self) -> dict[str, float]:
        """How long a pause of the leader they outlast, for those with checks of their own."""
        settings = self.cluster.settings
        return {
            name: _core.leader_pause(
                self.cluster.replace(settings=settings.replace(**dict(values)))._native
            )
            for name, values in (settings._origin.followers if settings._origin else ())
        }

    @staticmethod
    def _doubted(row: Row, doubts: Sequence[Finding]) -> Row:
        reason = f"{row.reason}{doubts[0].text}"
        return row._replace(verdict="unknown", reason=reason, remedy=doubts[0].advice)


def _lost(stories: dict[str, float], pause: float) -> str:
    """Tells of each check whose longest wait falls short of the `pause`. It is "" if none does."""
    sentences = [
        f"{story} that pauses for over {apart(longest, pause)[0]}."
        if longest
        else f"{story} even without a pause, because health checks time out."
        for story, longest in stories.items()
        if longest < pause or not longest
    ]
    return " ".join([*sentences, f"Nodes must survive {duration(pause)}."]) if sentences else ""
