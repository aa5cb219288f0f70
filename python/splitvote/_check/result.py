"""`Check`: the result of `check`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from .. import _core
from .._answer import Answer
from .._deferred import pandas
from .._evidence.comparison import label_of
from .._failover.cluster import Cluster
from .._failover.failovers import Failovers
from .._failover.sweep.grid import Axis
from .._finding import Finding
from .._logs.calibration import Calibration
from .._value import Value

Verdict: TypeAlias = Literal["missed", "unknown", "holds"]
# The gravest first. Each is also a kind of finding.
VERDICTS: tuple[Verdict, ...] = ("missed", "unknown", "holds")
COLUMNS = ("outage", "limit", "verdict", "low", "high", "headroom", "trials", "reason", "remedy")


class Row(NamedTuple):
    """One line of `Check.table`, which describes the fields."""

    name: str
    verdict: Verdict
    outage: float
    low: float
    high: float
    limit: float
    headroom: float
    trials: int
    reason: str
    remedy: str

    def finding(self, where: str = "") -> Finding:
        """`where` tells its layout from the others, as in "nodes 5"."""
        state = "holds" if self.verdict == "holds" else f"is {self.verdict}"
        text = f"The row {self.name} {state}{where and f' with {where}'}. {self.reason}"
        numbers = {name: getattr(self, name) for name in ("outage", "low", "high", "limit")}
        is_fine = self.verdict == "holds"
        return Finding(self.verdict, "info" if is_fine else "error", text, self.remedy, numbers)


class Layout(NamedTuple):
    """One of the clusters that were checked."""

    # Its label on each axis.
    at: dict[str, Any]
    cluster: Cluster
    rows: tuple[Row, ...]

    @property
    def verdict(self) -> Verdict:
        return min((row.verdict for row in self.rows), key=VERDICTS.index)


@dataclass(frozen=True, repr=False, eq=False)
class Check(Answer, Value):
    """The answer of `check`. Print it for the table, and for what would mend a row.

    Attributes:
        quantile: The share of outages that had to stay within each limit.
        seed: Passing it as `rng` repeats this result.
        failovers: The trials behind each row at the stated costs, by its name. It is empty if
            clusters were compared, or if the simulation does not match the logs.

    Examples:
        >>> import splitvote as sv
        >>> result = sv.check(sv.Cluster(3, latency=1, compute=20, disk=5, apply=10), rng=1)
        >>> result.passed, result.failovers["crash"].failure
        (True, 'crash')
    """

    quantile: float
    seed: int
    failovers: dict[str, Failovers]
    _axes: tuple[Axis, ...]
    _layouts: tuple[Layout, ...]
    # What the answer rests on.
    _basis: tuple[Finding, ...]
    _calibration: Calibration | None
    _model_version: int = _core.MODEL_VERSION

    def __bool__(self) -> bool:
        # An object is true by default, so `assert sv.check(...)` would pass any cluster.
        return self.passed

    @property
    def passed(self) -> bool:
        """True only if every row holds, for every cluster. The result itself is true only then too.

        Examples:
            >>> import splitvote as sv
            >>> sv.check(sv.Cluster(3, latency=1), limits={"crash": "100ms"}, rng=1).passed
            False
        """
        return self.verdict == "holds"

    @property
    def verdict(self) -> Verdict:
        """The gravest verdict of any row: "missed", or else "unknown", or else "holds".

        Examples:
            >>> import splitvote as sv
            >>> sv.check(sv.Cluster(3, latency=1), limits={"crash": "5s"}, rng=1).verdict
            'unknown'
        """
        return min((layout.verdict for layout in self._layouts), key=VERDICTS.index)

    @property
    def table(self) -> pandas.DataFrame:
        """A row for each failure, indexed by any axes and then by the failure's name.

        Times are ms, and NaN if no figure can be given. The columns are:

        - ``outage``: the quantile of the time without a leader at the stated costs, or inf.
        - ``limit``: inf if there is none. For "pause" it is the pause to survive.
        - ``verdict``: "holds", "missed" or "unknown".
        - ``low`` and ``high``: the outage's 95% interval. ``high`` covers the slower costs too.
        - ``headroom``: roughly how long computing a cluster state may take before the limit is
          missed or elections loop, or inf if over 10 s. For "pause", the longest pause survived.
        - ``trials``: how many ``outage`` rests on.
        - ``reason`` and ``remedy``: the verdict in words, and what to do about it.

        Examples:
            >>> import splitvote as sv
            >>> sv.check(sv.Cluster(3, latency=1), rng=1).table.index.tolist()
            ['crash', 'silent', 'rolling_restart', 'cold_start', 'pause']
        """
        index = [*(axis.name for axis in self._axes), "failure"]
        return pandas.DataFrame(self._records()).set_index(index)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The verdict on each row, the gravest first, and then what the answer rests on.

        Examples:
            >>> import splitvote as sv
            >>> sv.check(sv.Cluster(3, latency=1), pause="40s", rng=1).findings[0].text[:24]
            'The row pause is missed.'
        """
        found = (row.finding(self._where(each)) for each in self._layouts for row in each.rows)
        return (*sorted(found, key=lambda finding: VERDICTS.index(finding.kind)), *self._basis)

    def to_junit(self) -> str:
        """Write the verdicts as JUnit XML, which most CI systems can show.

        Returns:
            A test for each row, to be saved as UTF-8. A missed row is a failure, and an unknown
            one is an error, since a skipped test would pass.

        Examples:
            >>> import splitvote as sv
            >>> sv.check(sv.Cluster(3, latency=1), rng=1).to_junit().count("<testcase ")
            5
        """
        return self._as_junit()

    def _where(self, layout: Layout) -> str:
        return label_of(self._axes, layout.at)

    def _records(self) -> list[dict[str, Any]]:
        return [
            layout.at | {"failure": row.name} | {name: getattr(row, name) for name in COLUMNS}
            for layout in self._layouts
            for row in layout.rows
        ]
