"""The numbers of simulated failovers. Causes and summaries are read from these."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._arguments import choice, real
from .._estimate import Estimate
from .._text import shown
from .._value import Value, read_only
from ..faults import Fault
from .cluster import Cluster
from .quantile import Quantile
from .scenario import Scenario

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Each time with its label, the headline first.
TIMES = {
    "serving": "serving again",
    "leaderless": "no leader serving",
    "detection": "failure noticed",
    "first_leader": "first leader",
    "stable_commit": "stable commit",
}
LEVELS = {"median": 0.5, "p90": 0.9, "p99": 0.99}


@dataclass(frozen=True, repr=False, eq=False)
class Outcomes(Value):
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
    _stalled: NDArray[np.bool_]

    @classmethod
    def _of(cls, scenario: Scenario, columns: Mapping[str, NDArray[Any]]) -> Self:
        arrays = {name: read_only(column) for name, column in columns.items()}
        private = {f"_{name}": arrays.pop(name) for name in ("has_quorum", "stalled")}
        return cls(scenario, **arrays, **private)

    @property
    def cluster(self) -> Cluster:
        """What was simulated."""
        return self._scenario.cluster

    @property
    def failure(self) -> str | tuple[Fault, ...]:
        """The name of the failure, or its script."""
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
    def model_version(self) -> int:
        """That of the simulator which made these. A seed gives other trials in another version."""
        return self._scenario.model_version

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
        """Whether enough voters were left to elect anybody, in any of the trials."""
        return bool(self._has_quorum.any())

    def quantile(self, q: float, of: str = "stable_commit") -> Estimate:
        """The nearest-rank quantile of a time, or of "terms", with a distribution-free interval.

        It is inf if it falls among the unsettled trials.
        """
        level = real("q", q)
        if not 0 <= level <= 1:
            raise ValueError(f"q must be from 0 to 1, got {shown(q)}")
        values = self._column(choice("of", of, [*TIMES, "terms"]))
        return Quantile._of(values.astype(np.float64, copy=False), level, self.seed)

    def _has(self, name: str) -> bool:
        """Results of an earlier model have NaN for the times that it did not know."""
        return not np.isnan(getattr(self, name)[0])

    def _column(self, name: str) -> NDArray[Any]:
        if not self._has(name):
            raise ValueError(
                f"of cannot be {name!r} for these results, since version {self.model_version} of "
                "the model did not record it: simulate again"
            )
        return np.asarray(getattr(self, name))

    @property
    def _headline(self) -> str:
        return "serving" if self._has("serving") else "stable_commit"
