"""Simulated failovers, as users see them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arguments import Whole, choice, real, whole
from .._estimate import Estimate
from .._report import Report
from .._text import duration, shown
from .._value import Value, read_only
from .causes import failed_probes, stalled_publications
from .cluster import Cluster
from .quantile import Quantile
from .scenario import Scenario

if TYPE_CHECKING:
    import pandas
    from numpy.typing import NDArray

TIMES = {
    "detection": "failure noticed",
    "first_leader": "first leader",
    "stable_commit": "stable commit",
}
LEVELS = {"median": 0.5, "p90": 0.9, "p99": 0.99}
LEADER_STAYED = "The leader stayed in every trial, with no election."
NO_QUORUM = (
    "No quorum is left, so no leader can be elected. Election timers will not help: "
    "bring a node back, or run more cluster-manager-eligible nodes."
)


@dataclass(frozen=True, repr=False, eq=False)
class Failovers(Value):
    """What `simulate_failover` returns. Each array has an entry a trial.

    Times are milliseconds since the failure, and inf if they were not reached.

    Attributes:
        detection: When enough nodes for a quorum had given up on the leader.
        first_leader: When a node first won an election.
        stable_commit: The first commit of the last term, after which no more elections follow.
        terms: The last term minus the term before the failure.
        term_bumps: How often a leader stood down to start a higher term.
        resends: How often a leader had to send a whole state after a diff.
        refused_votes: How often a vote was refused because the voter was fresher.
        events: The messages and timers that were simulated.
        abandoned: Whether the trial used up its allowance of events before the horizon.
    """

    _scenario: Scenario
    detection: NDArray[np.float64]
    first_leader: NDArray[np.float64]
    stable_commit: NDArray[np.float64]
    terms: NDArray[np.int64]
    term_bumps: NDArray[np.int64]
    resends: NDArray[np.int64]
    refused_votes: NDArray[np.int64]
    events: NDArray[np.int64]
    abandoned: NDArray[np.bool_]

    @classmethod
    def _of(cls, scenario: Scenario, columns: Mapping[str, NDArray[Any]]) -> Failovers:
        return cls(scenario, **{name: read_only(column) for name, column in columns.items()})

    @property
    def cluster(self) -> Cluster:
        """What was simulated."""
        return self._scenario.cluster

    @property
    def failure(self) -> str:
        """The kind of failure."""
        return self._scenario.failure

    @property
    def horizon(self) -> float:
        """The milliseconds after which a trial counts as unsettled."""
        return self._scenario.horizon

    @property
    def seed(self) -> int:
        """Pass it as `rng` to get the same trials again."""
        return self._scenario.seed

    @property
    def trials(self) -> int:
        """How many failovers were simulated."""
        return len(self.terms)

    @property
    def unsettled(self) -> int:
        """How many of them reached no stable commit. Every quantile counts them."""
        return int(np.isinf(self.stable_commit).sum())

    @property
    def has_quorum(self) -> bool:
        """Whether enough voters were left to elect anybody."""
        return self._scenario.native.has_quorum()

    def quantile(self, q: float, of: str = "stable_commit") -> Estimate:
        """The nearest-rank quantile of a time, or of "terms", with a distribution-free interval.

        It is inf if it falls among the unsettled trials.
        """
        level = real("q", q)
        if not 0 <= level <= 1:
            raise ValueError(f"q must be from 0 to 1, got {shown(q)}")
        values = getattr(self, choice("of", of, [*TIMES, "terms"]))
        return Quantile._of(values.astype(np.float64, copy=False), level, self.seed)

    def trace(self, i: Whole) -> pandas.DataFrame:
        """Trial `i` replayed, with a row for each event.

        The columns are ``time``, ``node``, ``event``, ``term`` (0 at the failure), ``peer`` and
        ``detail``.
        """
        import pandas

        trial = whole("i", i, (-self.trials, self.trials - 1)) % self.trials
        columns = ["time", "node", "event", "term", "peer", "detail"]
        events = pandas.DataFrame(self._scenario.native.trace(trial), columns=columns)
        return events.astype({"peer": "Int64"})

    def to_dataframe(self) -> pandas.DataFrame:
        """The arrays as columns, with a row for each trial."""
        import pandas

        columns = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        return pandas.DataFrame(columns).rename_axis("trial")

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()

    def _report(self) -> Report:
        heading = f"{self._scenario.describe()}. {self.trials:,} trials, seed {self.seed}."
        if not self.has_quorum:
            return Report(heading, notes=[NO_QUORUM])
        if self._leader_stayed:
            return Report(heading, notes=[LEADER_STAYED])
        rows = [["", *LEVELS, "95% interval of p99"]]
        for name, label in TIMES.items():
            quantiles = [self.quantile(level, name) for level in LEVELS.values()]
            low, high = quantiles[-1].confidence_interval()
            interval = f"{duration(low)} to {duration(high)}"
            if np.isinf(high):
                interval = "" if np.isinf(low) else f"over {duration(low)}"
            rows.append([label, *(duration(q.value) for q in quantiles), interval])
        notes = [self._in_words(), *filter(None, [failed_probes(self), stalled_publications(self)])]
        if self.terms.any():
            notes.append(
                f"A failover takes {self.terms.mean():,.1f} terms on average, "
                f"and {(self.terms > 1).sum():,} of {self.trials:,} took more than one."
            )
        if self.unsettled:
            notes.append(
                f"{self.unsettled:,} of {self.trials:,} trials did not settle within "
                f"{duration(self.horizon)}."
            )
        if abandoned := int(self.abandoned.sum()):
            notes.append(f"{abandoned:,} of those were cut short, having used up their events.")
        return Report(heading, rows, notes)

    @property
    def _leader_stayed(self) -> bool:
        return not self.terms.any() and not self.unsettled

    def _in_words(self) -> str:
        median, p99 = (self.quantile(LEVELS[name]).value for name in ("median", "p99"))
        if np.isinf(median):
            hint = "" if failed_probes(self) else ": see what tune advises"
            return f"Most failovers reach no stable leader in time{hint}."
        tail = f"1 in 100 takes over {duration(p99)}"
        if np.isinf(p99):
            tail = "some not in time"
        elif self.trials < 100:
            tail = f"the slowest of these few took {duration(p99)}"
        return f"Half of all failovers reach a stable leader within {duration(median)}; {tail}."
