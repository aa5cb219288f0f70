"""`Failovers`: the result of a simulation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._answer import Answer
from .._arguments import Whole, choice, probability, whole
from .._deferred import pandas
from .._estimate import Estimate
from .._finding import Finding
from .._value import Value, read_only
from ..faults import Fault
from .cluster import Cluster
from .findings.assumptions import assumptions
from .findings.causes import causes, leader_stayed, unfinished, vital_zones
from .quantile import Quantile
from .scenario import FailureName, Scenario
from .trace import trace_table

TimeName: TypeAlias = Literal["serving", "leaderless", "detection", "first_leader", "stable_commit"]
# How reports and plots label each time, in the order in which they list them.
TIMES: dict[TimeName, str] = {
    "serving": "serving again",
    "leaderless": "no leader serving",
    "detection": "failure noticed",
    "first_leader": "first leader",
    "stable_commit": "stable commit",
}
LEVELS = {"median": 0.5, "p90": 0.9, "p99": 0.99}
NO_PREDICTION = Finding(
    "no_prediction",
    "error",
    "No prediction can be given, because the simulation does not match the elections in the logs.",
    "Correct what the simulation was told of the cluster, and ask again.",
)


@dataclass(frozen=True, repr=False, eq=False)
class Failovers(Answer, Value):
    """Simulated failovers, as `simulate_failover` returns them. Print it for a summary.

    Each array has an entry for each trial. Times are ms from the start, and inf if they were not
    reached. If the leader stays, every time but `leaderless` is 0. `plot.failover` draws them.

    Attributes:
        serving: When the last leader had applied its first state, and so could run the next task.
        leaderless: For how long, within the horizon, no leader was serving.
        detection: When enough nodes for a quorum had given up on the leader, or had booted.
        first_leader: When a node first won an election.
        stable_commit: When the last leader committed its first state.
        terms: The last term minus the term before the failure.
        term_bumps: How often a leader stood down to start a higher term.
        resends: How often a leader had to send a whole state after a diff.
        refused_votes: How often a vote was refused because the voter had a newer state.
        events: The number of messages and timers that were simulated.
        abandoned: Whether the trial used up its allowance of events before the horizon.
        dropped: How many live nodes a leader removed from the cluster, each counted once. A node
            that has crashed, or is frozen for good, is not live.

    Examples:
        >>> import splitvote as sv
        >>> failovers = sv.simulate_failover(sv.Cluster(nodes=3, latency=25), 1000, rng=1)
        >>> f"{(failovers.serving > 1000).mean():.0%} take over a second"
        '31% take over a second'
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
    serving: NDArray[np.float64]
    leaderless: NDArray[np.float64]
    dropped: NDArray[np.int64]
    _has_quorum: NDArray[np.bool_]
    # Whether the trial ended with no leader, and no election timer on any node that could win.
    _stalled: NDArray[np.bool_]

    @classmethod
    def _of(cls, scenario: Scenario, columns: Mapping[str, NDArray[Any]]) -> Self:
        arrays = {name: read_only(column) for name, column in columns.items()}
        private = {f"_{name}": arrays.pop(name) for name in ("has_quorum", "stalled")}
        return cls(scenario, **arrays, **private)

    @classmethod
    def _withheld(cls, scenario: Scenario) -> Self:
        """No trials, which stands for a prediction that the cluster's logs contradict."""
        none: dict[str, Any] = {field.name: read_only(np.empty(0)) for field in fields(cls)[1:]}
        return cls(scenario, **none)

    @property
    def cluster(self) -> Cluster:
        """The cluster that was simulated.

        Examples:
            >>> import splitvote as sv
            >>> sv.simulate_failover(sv.Cluster(3, 25), 10).cluster.nodes
            3
        """
        return self._scenario.cluster

    @property
    def failure(self) -> FailureName | tuple[Fault, ...]:
        """The name of the failure, or its script as a tuple of faults.

        Examples:
            >>> import splitvote as sv
            >>> sv.simulate_failover(sv.Cluster(3, 25), 10).failure
            'crash'
        """
        return self._scenario.failure

    @property
    def horizon(self) -> float:
        """The milliseconds after which a trial counts as unsettled.

        Examples:
            >>> import splitvote as sv
            >>> sv.simulate_failover(sv.Cluster(3, 25), 10, horizon="1m").horizon
            60000.0
        """
        return self._scenario.horizon

    @property
    def seed(self) -> int:
        """The seed of these trials. Pass it as `rng` to get them again, also after ``rng=None``.

        Examples:
            >>> import splitvote as sv
            >>> sv.simulate_failover(sv.Cluster(3, 25), 10, rng=7).seed
            7
        """
        return self._scenario.seed

    @property
    def model_version(self) -> int:
        """The version of the simulator that made these. In another, a seed gives other trials.

        Examples:
            >>> import splitvote as sv
            >>> sv.simulate_failover(sv.Cluster(3, 25), 10).model_version
            4
        """
        return self._scenario.model_version

    @property
    def trials(self) -> int:
        """How many failovers were simulated.

        Examples:
            >>> import splitvote as sv
            >>> sv.simulate_failover(sv.Cluster(3, 25), 10).trials
            10
        """
        return len(self.terms)

    @property
    def unsettled(self) -> int:
        """How many trials reached no stable commit by the horizon. Every quantile counts them.

        Examples:
            >>> import splitvote as sv
            >>> sv.simulate_failover(sv.Cluster(3, 25), 10, horizon="100ms").unsettled
            10
        """
        return int(np.isinf(self.stable_commit).sum())

    @property
    def has_quorum(self) -> bool:
        """Whether enough voters were left to elect anybody, in any of the trials.

        Examples:
            >>> import splitvote as sv
            >>> sv.simulate_failover(sv.Cluster(5, 25), 10, down=1).has_quorum
            True
        """
        return bool(self._has_quorum.any())

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Why trials were slow or did not end, and then what the simulation assumed.

        Examples:
            >>> import splitvote as sv
            >>> failovers = sv.simulate_failover(sv.Cluster(5, 1, compute=70), 200, rng=1)
            >>> [finding.kind for finding in failovers.findings]
            ['loop', 'assumed', 'validated']
        """
        return self._findings

    def quantile(self, q: float, of: Literal[TimeName, "terms"] | None = None) -> Estimate:
        """Estimate a quantile of one of the times, or of the terms.

        Args:
            q: The level, such as 0.99. 0 and 1 give the least and the greatest of these trials.
            of: "serving", "leaderless", "detection", "first_leader", "stable_commit" or "terms". By
                default it is "serving", or for a script or a rolling restart "leaderless": how long
                the cluster had no leader.

        Returns:
            The nearest-rank quantile, in ms for a time, with a distribution-free interval. It is
            inf if it falls among trials that never reached that moment. "leaderless" and "terms"
            stay finite, since they are counted only as far as a trial ran.

        Raises:
            ValueError: If `q` is out of range, if the trials are so few that at most a tenth of
                one would lie beyond it, or if the `model_version` of these results did not record
                `of`.

        Examples:
            >>> import splitvote as sv
            >>> failovers = sv.simulate_failover(sv.Cluster(nodes=3, latency=25), 1000, rng=1)
            >>> p99 = failovers.quantile(0.99)
            >>> round(p99), [round(end) for end in p99.confidence_interval()]
            (2260, [2149, 2815])
        """
        level = float(probability("q", q))
        if not self.trials:
            raise ValueError(f"there is no quantile to give. {NO_PREDICTION.text}")
        _core.check_reach(level, self.trials)
        name = self._headline if of is None else choice("of", of, [*TIMES, "terms"])
        return self._quantile(level, name)

    def trace(self, i: Whole) -> pandas.DataFrame:
        """Replay one trial as a table of events, which `plot.timeline` draws.

        Args:
            i: The trial's index. A negative one counts from the end.

        Returns:
            A row for each event, with the columns ``time`` (ms), ``node``, ``event``, ``term`` (0
            at the failure), ``peer`` and ``detail``.

        Raises:
            ValueError: If there is no such trial, or the results come from another `model_version`.

        Examples:
            >>> import splitvote as sv
            >>> failovers = sv.simulate_failover(sv.Cluster(nodes=3, latency=25), 1000, rng=1)
            >>> slowest = failovers.trace(failovers.serving.argmax())
            >>> slowest.event.head(3).tolist()
            ['down', 'leader_lost', 'candidate']
        """
        if not self.trials:
            raise ValueError(f"there is no trial to replay. {NO_PREDICTION.text}")
        if self.model_version != _core.MODEL_VERSION:
            raise ValueError(
                f"these trials cannot be replayed: they come from version {self.model_version} of "
                f"the model, and this is version {_core.MODEL_VERSION}, which would tell another "
                "story. Simulate again, or open them with the release that made them"
            )
        trial = whole("i", i, (-self.trials, self.trials - 1)) % self.trials
        events = self._scenario.native.trace(trial)
        return trace_table(events, self.cluster.nodes, self.cluster.data_nodes)

    def to_dataframe(self) -> pandas.DataFrame:
        """Gather the arrays into a table.

        Returns:
            A column for each array, with times in ms, and a row for each trial.

        Examples:
            >>> import splitvote as sv
            >>> failovers = sv.simulate_failover(sv.Cluster(nodes=3, latency=25), 1000, rng=1)
            >>> failovers.to_dataframe().groupby("terms").serving.median().round().head(3).to_dict()
            {1: 397.0, 2: 949.0, 3: 818.0}
        """
        names = (field.name for field in fields(self) if not field.name.startswith("_"))
        return pandas.DataFrame({name: getattr(self, name) for name in names}).rename_axis("trial")

    def _quantile(self, level: float, of: str) -> Estimate:
        """For reports, which choose their own levels. One that `quantile` would refuse is NaN."""
        return Quantile._of(self._column(of).astype(np.float64, copy=False), level, self.seed)

    def _has(self, name: str) -> bool:
        """Whether that array was recorded. If an earlier model did not, it holds NaN."""
        return not np.isnan(getattr(self, name)[0])

    def _column(self, name: str) -> NDArray[Any]:
        if not self._has(name):
            raise ValueError(
                f"of cannot be {name!r} for these results, since version {self.model_version} of "
                "the model did not record it: simulate again"
            )
        return np.asarray(getattr(self, name))

    @property
    def _headline(self) -> TimeName:
        """The time that says how long the cluster had no leader. Model 1 recorded neither."""
        return self._scenario.headline if self._has("serving") else "stable_commit"

    def _outages(self) -> NDArray[np.float64]:
        """How long each trial had no leader, as limits are judged: inf if that did not end."""
        return self._scenario.native.outages(self.serving, self.leaderless, self.abandoned)

    @cached_property
    def _findings(self) -> tuple[Finding, ...]:
        if not self.trials:
            return (NO_PREDICTION,)
        found = [*leader_stayed(self), *causes(self)]
        if self.failure != "zone" or self._has_quorum.all():  # or `no_quorum` has named them
            found += vital_zones(self.cluster)
        return (*found, *unfinished(self), *assumptions(self))

    @cached_property
    def _looping(self) -> NDArray[np.bool_]:
        return self._scenario.looping(self.terms, self.leaderless)
