"""The arrays of simulated failovers, and their quantiles."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import choice, probability
from .._estimate import Estimate
from .._value import Value, read_only
from ..faults import Fault
from .cluster import Cluster
from .quantile import Quantile
from .scenario import FailureName, Scenario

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


@dataclass(frozen=True, repr=False, eq=False)
class Outcomes(Value):
    """The data of `Failovers`, which documents the arrays.

    It is a separate class so that `summary` and `causes` can use it, while `Failovers` uses them.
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
    _has_quorum: NDArray[np.bool_]
    # Whether the trial ended with no leader, and no election timer on any node that could win.
    _stalled: NDArray[np.bool_]

    @classmethod
    def _of(cls, scenario: Scenario, columns: Mapping[str, NDArray[Any]]) -> Self:
        arrays = {name: read_only(column) for name, column in columns.items()}
        private = {f"_{name}": arrays.pop(name) for name in ("has_quorum", "stalled")}
        return cls(scenario, **arrays, **private)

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
            2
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

    def quantile(self, q: float, of: Literal[TimeName, "terms"] = "stable_commit") -> Estimate:
        """Estimate a quantile of one of the times, or of the terms.

        Args:
            q: The level, such as 0.99. 0 and 1 give the least and the greatest of these trials.
            of: "serving", "leaderless", "detection", "first_leader", "stable_commit" or "terms".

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
            >>> p99 = failovers.quantile(0.99, "serving")
            >>> round(p99), [round(end) for end in p99.confidence_interval()]
            (2260, [2149, 2815])
        """
        level = float(probability("q", q))
        _core.check_reach(level, self.trials)
        return self._quantile(level, choice("of", of, [*TIMES, "terms"]))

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
        """The time that reports lead with. Results of version 1 of the model have no `serving`."""
        return "serving" if self._has("serving") else "stable_commit"
