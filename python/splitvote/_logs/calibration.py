"""The answer of `calibrate`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .._answer import Answer
from .._failover.cluster import COSTS, Cluster
from .._failover.scenario import FAILURES, FailureName, Scenario
from .._failover.wording import AFTER
from .._finding import Finding
from .._laws.distributions import LogNormal, fits
from .._text import counted, listed
from .._value import Value

# Each cost that logs can tell, with the logger that states it.
LOGGERS = {"compute": "cluster.service", "disk": "gateway", "apply": "cluster.service"}
FEW_ELECTIONS = 3


@dataclass(frozen=True)
class Cost(Value):
    """What the logs say of one cost, in milliseconds. `Calibration.costs` holds these.

    Attributes:
        median: Its value in a typical one of the clusters that fit. Where the logs tell nothing,
            it is the value that was given.
        low: The true median is at least this.
        high: And at most this, which may be inf. The range is meant to hold 19 times in 20.
        source: "measured" if DEBUG lines state it, "inferred" from the elections, or "unknown"
            if the logs do not tell whether it is small or large.
        samples: How many times in the logs it rests on.

    Examples:
        >>> import splitvote as sv
        >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, latency=1), rng=1)
        >>> compute = fit.costs["compute"]
        >>> 800 < compute.low < compute.median < compute.high < 1300, compute.source
        (True, 'inferred')
    """

    median: float
    low: float
    high: float
    source: Literal["measured", "inferred", "unknown"]
    samples: int


class Logged(NamedTuple):
    """One election in the logs."""

    cause: str
    # The ms for which the logs show it under way. The outage was at least as long.
    length: float
    is_loop: bool
    # Whether it shows the cluster as it was last seen.
    is_recent: bool = True

    @property
    def failure(self) -> FailureName | None:
        """The failure that stands for it. A leader that stood down was missed at once, as after a
        crash. A start lasts as long as it takes to boot the nodes, so only a loop makes it one."""
        if self.cause == "start":
            return "cold_start" if self.is_loop else None
        return "silent" if self.cause == "silent" else "crash"


class Comparison(NamedTuple):
    """The logged elections after one kind of failure, beside simulated ones.

    `observed` and `predicted` are their lengths in ms, with inf for one that did not end.
    """

    cause: Literal["crash", "silent"]
    observed: tuple[float, ...]
    observed_terms: tuple[float, ...]
    predicted: tuple[float, ...]
    predicted_terms: tuple[float, ...]
    horizon: float
    is_explained: bool


@dataclass(frozen=True, repr=False)
class Calibration(Answer, Value):
    """The answer of `calibrate`. Print it for the costs, and for how well they explain the logs.

    Pass it to `tune` for advice on the failures in the logs. `plot.failover` draws its observed and
    predicted elections.

    Attributes:
        cluster: The cluster, with the costs from the logs. It stands for all the `clusters` that
            fit them, and its trials take those in turn.
        seed: Passing it as `rng` repeats this result.

    Examples:
        >>> import splitvote as sv
        >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, latency=1), rng=1)
        >>> round(sv.simulate_failover(fit.cluster, 1000, rng=1).quantile(0.5).value, -2)
        1100.0
    """

    cluster: Cluster
    seed: int
    _costs: dict[str, Cost] = field(hash=False)
    _comparisons: tuple[Comparison, ...]
    _product: str
    # What had to be guessed, and where the logs contradict what was given.
    _remarks: tuple[Finding, ...]
    _logged: tuple[Logged, ...]
    # What the logs name as the cause of an outage, and whether timers have a bearing beside that.
    _causes: tuple[Finding, ...]
    _timers_matter: bool
    # Each file that was left out of the logs, and why.
    _skipped: tuple[tuple[str, str], ...]

    @property
    def costs(self) -> dict[str, Cost]:
        """What the logs say of "compute", "disk" and "apply", as a dict with a `Cost` for each.

        It has "full_write" and "processing" too, if the logs show those to be slow.

        Examples:
            >>> import splitvote as sv
            >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, latency=1), rng=1)
            >>> {name: cost.source for name, cost in fit.costs.items()}
            {'compute': 'inferred', 'disk': 'inferred', 'apply': 'inferred'}
        """
        return dict(self._costs)

    @property
    def clusters(self) -> tuple[Cluster, ...]:
        """The clusters that fit the logs, each about as likely as the next. Their costs are exact.

        Examples:
            >>> import splitvote as sv
            >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, latency=1), rng=1)
            >>> all(800 < cluster.compute.median < 1200 for cluster in fit.clusters)
            True
        """
        every = {name: fits(getattr(self.cluster, name)) for name in (*COSTS, "latency")}
        columns = [
            [(name, LogNormal(*fit) if fit[0] < fit[1] else fit[0]) for fit in each]
            for name, each in every.items()
            if each
        ]
        rows = zip(*columns, strict=True)
        return tuple(self.cluster.replace(**dict(row)) for row in rows) or (self.cluster,)

    @property
    def explained(self) -> bool | None:
        """Whether the elections that `cluster` predicts match those in the logs.

        The medians of their lengths and of their terms must lie within a factor of 1.5, or differ
        only by chance. If they do not, `predict` and `tune` give no figures. It is None if the logs
        have no crash or silent failure to compare.

        Examples:
            >>> import splitvote as sv
            >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, latency=1), rng=1)
            >>> fit.explained
            True
        """
        return all(seen.is_explained for seen in self._comparisons) if self._comparisons else None

    @property
    def failures(self) -> tuple[FailureName, ...]:
        """The kinds of failure that the logs show: "crash", "silent" or "cold_start".

        A leader that stood down, or was lost for an unknown reason, counts as a crash. A start of
        the whole cluster counts only if its elections looped.

        Examples:
            >>> import splitvote as sv
            >>> sv.calibrate(sv.read_logs(sv.example_logs()), rng=1).failures
            ('crash',)
        """
        shown = {election.failure for election in self._logged}
        return tuple(name for name in FAILURES if name in shown)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Whether the simulation matches the logs, what they do not tell, and what was guessed.

        Examples:
            >>> import splitvote as sv
            >>> fit = sv.calibrate(sv.read_logs(sv.example_logs()), rng=1)
            >>> [finding.kind for finding in fit.findings]
            ['explained', 'guessed_nodes', 'guessed_latency']
        """
        return (self._match(), *self._unknown_costs(), *self._remarks)

    def _lengths(self, scenario: Scenario) -> list[float]:
        """The lengths of the logged elections, if `scenario` is their cluster and their failure."""
        if scenario.cluster != self.cluster or scenario.others_down:
            return []
        recent = (each for each in self._logged if each.is_recent)
        return [each.length for each in recent if each.failure == scenario.failure]

    def _unknown_costs(self) -> Iterator[Finding]:
        if unknown := [name for name in LOGGERS if self._costs[name].source == "unknown"]:
            loggers = sorted({f"logger.org.{self._product}.{LOGGERS[name]}" for name in unknown})
            yield Finding(
                "unmeasured_costs",
                "warning",
                f"The logs do not show the cost of {listed(unknown, 'or')}.",
                "To measure it, add the logs of the new leader and of a follower after a crash, or "
                f"set {listed(loggers)} to DEBUG.",
                {name: self._costs[name].high for name in unknown},
            )

    def _match(self) -> Finding:
        count = sum(len(seen.observed) for seen in self._comparisons)
        if odd := [seen for seen in self._comparisons if not seen.is_explained]:
            return Finding(
                "unexplained",
                "error",
                "The simulation does not explain the elections in the logs "
                f"{listed([AFTER[seen.cause] for seen in odd])}.",
                "Check that the settings, the latency and the number of nodes are those of the "
                "time of the logs. If they are, more went wrong than one lost leader.",
                {"elections": sum(len(seen.observed) for seen in odd)},
            )
        if not any(math.isfinite(time) for seen in self._comparisons for time in seen.observed):
            return Finding(
                "unchecked",
                "warning",
                "The logs show no complete election after a crash or a silent leader, so the "
                "simulation could not be checked against them.",
                "Add logs that cover a failover.",
            )
        text = "The simulation matches the elections in your logs."
        if count < FEW_ELECTIONS:
            text += f" With only {counted(count, 'election')}, that is weak evidence."
        return Finding("explained", "info", text, numbers={"elections": count})
