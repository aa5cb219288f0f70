"""The figures of simulated failovers that reports show, without the trials themselves."""

from __future__ import annotations

import math
from typing import NamedTuple

from .._finding import Finding
from .failovers import LEVELS, TIMES, Failovers, TimeName
from .scenario import Scenario


class Figure(NamedTuple):
    """A quantile in ms, with its 95% interval."""

    value: float
    low: float
    high: float


class Digest(NamedTuple):
    scenario: Scenario
    # The time that reports lead with.
    headline: TimeName
    # Each time that was recorded, at each of the `LEVELS`.
    times: dict[TimeName, dict[str, Figure]]
    # The longest `headline` of all trials.
    longest: float
    mean_terms: float
    # Numbers of trials.
    trials: int
    unsettled: int
    looping: int
    no_quorum: int
    abandoned: int
    with_several_terms: int
    findings: tuple[Finding, ...]
    # NaN for the models that did not count those nodes.
    mean_dropped: float = math.nan

    @classmethod
    def of(cls, found: Failovers) -> Digest:
        def figure(level: float, of: TimeName) -> Figure:
            estimate = found._quantile(level, of)
            return Figure(estimate.value, *estimate.confidence_interval())

        return cls(
            found._scenario,
            found._headline,
            {
                of: {name: figure(level, of) for name, level in LEVELS.items()}
                for of in filter(found._has, TIMES)
            },
            float(found._column(found._headline).max()),
            float(found.terms.mean()),
            found.trials,
            found.unsettled,
            int(found._looping.sum()),
            int((~found._has_quorum).sum()),
            int(found.abandoned.sum()),
            int((found.terms > 1).sum()),
            found.findings,
            float(found.dropped.mean()),
        )
