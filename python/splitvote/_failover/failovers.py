"""Simulated failovers, as users see them."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

from .. import _core
from .._arguments import Whole, whole
from .outcomes import Outcomes
from .summary import summary
from .trace import trace_table

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False, eq=False)
class Failovers(Outcomes):
    """What `simulate_failover` returns. Each array has an entry a trial.

    Times are milliseconds from 0, and inf if they were not reached.

    Attributes:
        serving: When the last leader had applied its first state, and so could run the next task.
        leaderless: For how long, within the horizon, no leader was serving.
        detection: When enough nodes for a quorum had given up on the leader.
        first_leader: When a node first won an election.
        stable_commit: When the last leader committed its first state.
        terms: The last term minus the term before the failure.
        term_bumps: How often a leader stood down to start a higher term.
        resends: How often a leader had to send a whole state after a diff.
        refused_votes: How often a vote was refused because the voter was fresher.
        events: The messages and timers that were simulated.
        abandoned: Whether the trial used up its allowance of events before the horizon.
    """

    def trace(self, i: Whole) -> pandas.DataFrame:
        """Trial `i` replayed, with a row for each event.

        The columns are ``time``, ``node``, ``event``, ``term`` (0 at the failure), ``peer`` and
        ``detail``. Results from another `model_version` cannot be replayed, and raise ValueError.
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
        """The arrays as columns, with a row for each trial."""
        import pandas

        names = (field.name for field in fields(self) if not field.name.startswith("_"))
        return pandas.DataFrame({name: getattr(self, name) for name in names}).rename_axis("trial")

    def __repr__(self) -> str:
        return summary(self).text()

    def _repr_html_(self) -> str:
        return summary(self).html()
