"""`Prediction`: the result of `predict`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._answer import Answer
from .._deferred import xarray
from .._failover.digest import Digest
from .._failover.failovers import LEVELS, NO_PREDICTION, Failovers
from .._failover.sweep.dataset import COUNTS, ENDS, QUANTILES_OF, Summary, dataset
from .._failover.sweep.grid import Axis
from .._finding import Finding
from .._logs.calibration import Calibration
from .._value import Value
from .requirement import Verdict, gravest


class Point(NamedTuple):
    # Its label on each axis.
    at: dict[str, Any]
    digest: Digest
    # The verdict on each requirement, by its text.
    verdicts: dict[str, Finding]
    # How long computing a state may take before elections loop. NaN if it was not looked for.
    headroom: float = math.nan


@dataclass(frozen=True, repr=False, eq=False)
class Prediction(Answer, Value):
    """The answer of `predict`. Print it for a summary of each failure, or a table that compares.

    Attributes:
        failovers: The trials of each failure. It is empty if there were axes, since many points
            would fill the memory. If the simulation does not match the logs, it is never empty,
            and its entries have no trials.
        findings: The verdict on each requirement, what the answer rests on and, if there were no
            axes, why trials were slow.

    Examples:
        >>> import splitvote as sv
        >>> evidence = sv.Evidence(logs=sv.example_logs(), latency=1, rng=1)
        >>> [failovers.failure for failovers in sv.predict(evidence, trials=100).failovers]
        ['crash']
    """

    failovers: tuple[Failovers, ...]
    findings: tuple[Finding, ...]
    # These include "failure" if there are several.
    _axes: tuple[Axis, ...]
    _points: tuple[Point, ...]
    _calibration: Calibration | None

    @property
    def verdict(self) -> Verdict | None:
        """Whether the requirements are "met", "missed" or "unknown". None if there were none.

        It is "met" only if every requirement was shown to hold, for every failure and point.

        Examples:
            >>> import splitvote as sv
            >>> evidence = sv.Evidence(nodes=3, latency=1, rng=1)
            >>> [sv.predict(evidence, require="p99<=5s", trials=n).verdict for n in (100, 1000)]
            ['unknown', 'met']
        """
        return gravest(self.findings)

    def to_dataset(self) -> xarray.Dataset:
        """Gather the points into a dataset, which `plot.failover_curve` draws.

        Returns:
            The variables that `sweep_failover` gives, at the median, p90 and p99.

        Raises:
            ValueError: If there is no prediction, since the simulation does not match the logs.

        Examples:
            >>> import splitvote as sv
            >>> found = sv.predict(sv.Evidence(latency=1), {"nodes": [3, 5]}, trials=100)
            >>> found.to_dataset().nodes.values
            array([3, 5])
        """
        if not self._points:
            raise ValueError(f"there is no dataset to give. {NO_PREDICTION.text}")
        digests = [point.digest for point in self._points]
        scenarios, levels = [digest.scenario for digest in digests], list(LEVELS.values())
        return dataset(scenarios[0], self._axes, levels, scenarios, list(map(_summary, digests)))


def _summary(digest: Digest) -> Summary:
    summary: Summary = {"terms": digest.mean_terms}
    summary |= {name: getattr(digest, name) for name in COUNTS if name != "terms"}
    for of in QUANTILES_OF:
        columns = np.transpose(list(digest.times[of].values()))
        summary |= {of + end: column for end, column in zip(ENDS, columns, strict=True)}
    return summary
