"""`Failovers`: the public result of a simulation, which adds traces and a summary to `Outcomes`."""

from __future__ import annotations

from dataclasses import dataclass, fields

from .. import _core
from .._arguments import Whole, whole
from .._deferred import pandas
from .outcomes import Outcomes
from .summary import summary
from .trace import trace_table


@dataclass(frozen=True, repr=False, eq=False)
class Failovers(Outcomes):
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

    Examples:
        >>> import splitvote as sv
        >>> failovers = sv.simulate_failover(sv.Cluster(nodes=3, latency=25), 1000, rng=1)
        >>> f"{(failovers.serving > 1000).mean():.0%} take over a second"
        '31% take over a second'
    """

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

    def __repr__(self) -> str:
        return summary(self).text()

    def _repr_html_(self) -> str:
        return summary(self).html()
