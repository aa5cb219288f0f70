"""The answer of `tune`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from .._answer import Answer
from .._failover.failovers import Failovers
from .._failover.findings.assumptions import assumptions
from .._finding import Finding
from .._logs.calibration import Calibration
from .._timers.settings import Settings
from .._value import Value

# A figure is called better or worse only if it changes by more than this share.
NOTICEABLE = 0.05


class Margins(NamedTuple):
    """How much room for trouble one set of settings leaves, in ms. NaN stands for unknown.

    `cold_start` is the tuned quantile after a cold start, and `pause` is the longest pause that a
    healthy leader is sure to survive. The rest are the headrooms of `Advice.headroom_before`.
    """

    cold_start: float = math.nan
    compute: float = math.nan
    disk: float = math.nan
    cold_start_compute: float = math.nan
    cold_start_disk: float = math.nan
    pause: float = math.nan

    @property
    def headroom(self) -> dict[str, float]:
        costs = ("compute", "disk", "cold_start_compute", "cold_start_disk")
        return {cost: getattr(self, cost) for cost in costs}


@dataclass(frozen=True, repr=False)
class Advice(Answer, Value):
    """The answer of `tune`. Print it for a comparison, the reason and the lines to paste.

    Attributes:
        settings: The settings to run with: the current ones, if `keep_current`.
        keep_current: Whether to leave the settings alone.
        quantile: The quantile of ``serving``, or for a script of ``leaderless``, to be minimised.
        before: Failovers with the current settings, from trials that played no part in the search.
            It has no trials if the simulation does not match the cluster's logs.
        after: The same with `settings`.
        stressed_before: That quantile, in ms, with latency and local costs tripled.
        stressed_after: The same with `settings`.
        others: If there were several failures, the figures above are for the one with the longest
            outage now. This has the same advice with the figures for each of the rest.

    Examples:
        >>> import splitvote as sv
        >>> advice = sv.tune(sv.Cluster(nodes=3, latency=1), failure="silent", rng=1)
        >>> [round(side.quantile(0.99) / 1000) for side in (advice.before, advice.after)]
        [63, 27]
        >>> advice.settings.leader_check_timeout
        3000
    """

    settings: Settings
    keep_current: bool
    quantile: float
    before: Failovers
    after: Failovers
    stressed_before: float
    stressed_after: float
    # With the current settings, and with the advised ones.
    _margins: tuple[Margins, Margins]
    _reasons: tuple[Finding, ...]
    others: tuple[Advice, ...] = ()
    _calibration: Calibration | None = None

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The verdict for each failure, then its price and risks, and last what was assumed.

        Examples:
            >>> import splitvote as sv
            >>> advice = sv.tune(sv.Cluster(nodes=3, latency=1), failure="silent", rng=1)
            >>> [finding.kind for finding in advice.findings][:2]
            ['change', 'shorter_timeouts']
        """
        simulated = [part.before for part in (self, *self.others) if part.before.trials]
        return tuple(dict.fromkeys([*self._reasons, *(simulated and assumptions(*simulated))]))

    @property
    def reason(self) -> str:
        """Why this is the advice, in words: a line for each finding but those on assumptions.

        Examples:
            >>> import splitvote as sv
            >>> sv.tune(sv.Cluster(nodes=3, latency=1), rng=1).reason[:26]
            'Keep the current settings.'
        """
        return "\n".join(self._reasons)

    @property
    def headroom_before(self) -> dict[str, float]:
        """With the current settings, the ms that each cost may take before elections loop.

        "compute" and "disk" are the medians at which one election in ten loops after a crash.
        "cold_start_compute" and "cold_start_disk" are the same in a cold start. A value is inf if
        it is over 10 s, 0 if they loop even at 2 ms, and NaN if that failure leaves no quorum.

        Examples:
            >>> import splitvote as sv
            >>> round(sv.tune(sv.Cluster(nodes=5, latency=1), rng=1).headroom_before["compute"])
            47
        """
        return self._margins[0].headroom

    @property
    def headroom_after(self) -> dict[str, float]:
        """With the advised settings, the ms that each cost may take before elections loop.

        It has the keys of `headroom_before`: "compute", "disk", "cold_start_compute" and
        "cold_start_disk".

        Examples:
            >>> import splitvote as sv
            >>> advice = sv.tune(sv.Cluster(nodes=3, latency=1), rng=1)
            >>> advice.keep_current, advice.headroom_after == advice.headroom_before
            (True, True)
        """
        return self._margins[1].headroom
