"""The answer of `tune`, as a table and lines to paste."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from .. import _core
from .._config.change import Change
from .._report import Report
from .._text import duration
from .._timers.settings import Settings
from .._value import Value
from .assumptions import assumptions
from .failovers import Failovers
from .outcomes import LEVELS, TIMES, TimeName
from .summary import leader_stayed
from .wording import level_name, room

# The table calls a figure better or worse only if it changes by more than this share.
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
class Advice(Value):
    """The answer of `tune`. Print it for a comparison, the reason and the lines to paste.

    Attributes:
        settings: The settings to run with: the current ones, if `keep_current`.
        keep_current: Whether to leave the settings alone.
        reason: Why, in words.
        quantile: The quantile of ``serving``, or for a script of ``leaderless``, to be minimised.
        before: Failovers with the current settings, from trials that played no part in the search.
        after: The same with `settings`.
        stressed_before: That quantile, in ms, with latency and local costs tripled.
        stressed_after: The same with `settings`.

    Examples:
        >>> import splitvote as sv
        >>> advice = sv.tune(sv.Cluster(nodes=3, latency=1), failure="silent", rng=1)
        >>> [round(side.quantile(0.99, "serving") / 1000) for side in (advice.before, advice.after)]
        [63, 27]
        >>> advice.settings.leader_check_timeout
        3000
    """

    settings: Settings
    keep_current: bool
    reason: str
    quantile: float
    before: Failovers
    after: Failovers
    stressed_before: float
    stressed_after: float
    # With the current settings, and with the advised ones.
    _margins: tuple[Margins, Margins]

    @property
    def headroom_before(self) -> dict[str, float]:
        """With the current settings, the ms that each cost may take before elections loop.

        "compute" and "disk" are the medians at which one election in ten loops after a crash.
        "cold_start_compute" and "cold_start_disk" are the same in a cold start. A value is inf if
        it is over 10 s, 0 if they loop even at 2 ms, and NaN if that failure leaves no quorum.

        Examples:
            >>> import splitvote as sv
            >>> round(sv.tune(sv.Cluster(nodes=5, latency=1), rng=1).headroom_before["compute"])
            75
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

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()

    def _report(self) -> Report:
        counts = dict.fromkeys(f"{side.trials:,}" for side in (self.before, self.after))
        trials = f"{' and '.join(counts)} trials, seed {self.before.seed}"
        heading = f"{self.before._scenario.describe()}. {trials}."
        notes = [*self.reason.splitlines(), *assumptions(self.before)]
        if not self.before.has_quorum or leader_stayed(self.before):
            return Report(heading, notes=notes)
        current = self._measures(self.before, self.stressed_before, self._margins[0])
        if self.keep_current:
            rows = [["", "now"], *([label, text] for label, (_, text) in current.items())]
            return Report(heading, rows, notes)
        rows = [["", "now", "advised", ""]]
        advised = self._measures(self.after, self.stressed_after, self._margins[1])
        for label, (new, text) in advised.items():
            if label not in current:  # the current settings got too few trials for that quantile
                continue
            old, old_text = current[label]
            same = math.isclose(old, new, rel_tol=NOTICEABLE)
            rows.append([label, old_text, text, "" if same else "better" if new < old else "worse"])
        paste = Change(self.before.cluster.settings, self.settings).instructions()
        return Report(heading, rows, [*notes, paste], self._lines())

    def _lines(self) -> str:
        return Change(self.before.cluster.settings, self.settings).lines()

    def _measures(
        self, failovers: Failovers, stressed: float, margins: Margins
    ) -> dict[str, tuple[float, str]]:
        """One column of the table: for each row's label, a value to compare and the text to show.

        A lower value is better, so headrooms and the pause are negated.
        """
        levels = sorted({0.1, *LEVELS.values(), self.quantile})
        is_script = failovers._scenario.is_script
        of = "leaderless" if is_script else failovers._headline
        times = {f"{TIMES[of]}, {level_name(q)}": failovers._quantile(q, of).value for q in levels}
        others: list[TimeName] = ["serving"] if is_script else ["stable_commit", "first_leader"]
        for other in others:
            times[f"{TIMES[other]}, median"] = failovers._quantile(0.5, other).value
        times[f"{level_name(self.quantile)} if all is {_core.STRESS:g} times slower"] = stressed
        if failovers.failure != "cold_start":
            times[f"{level_name(self.quantile)} after a cold start"] = margins.cold_start
        terms, unsettled = float(failovers.terms.mean()), failovers.unsettled / failovers.trials
        measures = {label: (time, duration(time)) for label, time in times.items()} | {
            "terms, mean": (terms, f"{terms:,.1f}"),
            f"unsettled after {duration(failovers.horizon)}": (unsettled, f"{unsettled:.2%}"),
        }
        for key, most in margins.headroom.items():
            cost = key.removeprefix("cold_start_")
            event = "a crash" if cost == key else "a cold start"
            measures[f"headroom: {cost} before {event} loops"] = (-most, room(most))
        if failovers._scenario.native.is_silent():
            measures["longest pause that a leader survives"] = (
                -margins.pause,
                duration(margins.pause),
            )
        return {label: both for label, both in measures.items() if not math.isnan(both[0])}
