"""The answer of `tune`, and how it is put into words."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .. import _core
from .._config.keys import SPECS
from .._report import Report
from .._text import duration
from .._timers.settings import Settings
from .._value import Value
from .assumptions import assumptions
from .causes import (
    failed_probes,
    loop,
    no_quorum,
    silent_wait,
    slow_detection,
    slow_leader,
    slow_writes,
    stall,
    stalled_publications,
)
from .failovers import Failovers
from .latency import link_medians
from .outcomes import LEVELS, TIMES
from .summary import leader_stayed
from .wording import now

# Smaller differences are not called better or worse.
NOTICEABLE = 0.05


@dataclass(frozen=True, repr=False)
class Advice(Value):
    """What `tune` returns.

    Attributes:
        settings: The settings to run with: the current ones, if `keep_current`.
        keep_current: Whether to leave the settings alone.
        reason: Why, in words.
        quantile: The quantile of ``serving``, or for a script of ``leaderless``, to be minimised.
        before: Failovers with the current settings, from trials that played no part in the search.
        after: The same with `settings`.
        stressed_before: That quantile, in ms, with latency and local costs tripled.
        stressed_after: The same with `settings`.
    """

    settings: Settings
    keep_current: bool
    reason: str
    quantile: float
    before: Failovers
    after: Failovers
    stressed_before: float
    stressed_after: float

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()

    def _report(self) -> Report:
        heading = f"{self.before._scenario.describe()}. Seed {self.before.seed}."
        notes = [self.reason, *assumptions(self.before)]
        if not self.before.has_quorum or leader_stayed(self.before):
            return Report(heading, notes=notes)
        current = self._measures(self.before, self.stressed_before)
        if self.keep_current:
            rows = [["", "now"], *([label, text] for label, (_, text) in current.items())]
            return Report(heading, rows, notes)
        rows = [["", "now", "advised", ""]]
        for label, (new, text) in self._measures(self.after, self.stressed_after).items():
            old, old_text = current[label]
            same = math.isclose(old, new, rel_tol=NOTICEABLE)
            rows.append([label, old_text, text, "" if same else "better" if new < old else "worse"])
        product = self.settings.server.split()[0]
        paste = (
            f"Put these lines in {product}.yml on every cluster-manager-eligible node. "
            "They are static settings, so each node needs a restart."
        )
        election = (spec for spec in SPECS.values() if spec.is_election)
        lines = "".join(spec.line(getattr(self.settings, spec.name)) for spec in election)
        return Report(heading, rows, [*notes, paste], lines)

    def _measures(self, failovers: Failovers, stressed: float) -> dict[str, tuple[float, str]]:
        """Each measure's value and text. Lower is better."""
        levels = sorted({0.1, *LEVELS.values(), self.quantile})
        is_script = failovers._scenario.is_script
        of = "leaderless" if is_script else failovers._headline
        times = {f"{TIMES[of]}, {level_name(q)}": failovers.quantile(q, of).value for q in levels}
        for other in ["serving"] if is_script else ["stable_commit", "first_leader"]:
            times[f"{TIMES[other]}, median"] = failovers.quantile(0.5, other).value
        times[f"{level_name(self.quantile)} if all is {_core.STRESS:g} times slower"] = stressed
        terms, unsettled = float(failovers.terms.mean()), failovers.unsettled / failovers.trials
        return {label: (time, duration(time)) for label, time in times.items()} | {
            "terms, mean": (terms, f"{terms:,.1f}"),
            f"unsettled after {duration(failovers.horizon)}": (unsettled, f"{unsettled:.2%}"),
        }


def level_name(level: float) -> str:
    return "median" if level == 0.5 else f"p{100 * level:g}"


def explain(
    verdict: str,
    before: Failovers,
    after: Failovers,
    goal: tuple[float, float, float],
    values: tuple[float, float],
    stressed: float,
) -> str:
    """The core's verdict in words.

    `values` are the goal's quantile before and after the advice; `stressed` is after, under stress.
    """
    words = _about_the_verdict(verdict, before, goal, *values)
    if verdict == "Change" and math.isinf(stressed):
        words += _about_the_margin(before)
    lasting = (slow_writes, slow_leader, silent_wait, stalled_publications, stall)
    causes = filter(None, (cause(after) for cause in lasting))
    # The verdict may have named one already.
    return " ".join([words, *(cause for cause in causes if cause not in words)])


def _about_the_verdict(
    verdict: str, before: Failovers, goal: tuple[float, float, float], old: float, new: float
) -> str:
    quantile, min_gain, min_relative_gain = goal
    measure = f"the {level_name(quantile)} {'outage' if before._scenario.is_script else 'failover'}"
    if verdict == "NoQuorum":
        return no_quorum(before)
    if stayed := leader_stayed(before):
        return f"Keep the current settings. {stayed}"
    if verdict == "DetectionDominates":
        return f"Keep the election settings. {slow_detection(before)}"
    if verdict == "NothingSettles":
        if cause := failed_probes(before) or slow_writes(before):
            return f"Keep the election settings: election timers will not help. {cause}"
        return (
            "Keep the election settings: the cluster settles with none of those tried. Look at "
            "latency and local costs, and at the probe, check and publish timeouts that they may "
            "exceed."
        )
    if verdict == "SmallGain":
        return (
            f"Keep the current settings. The search found none that are safe and shorten "
            f"{measure} of {duration(old)} by at least {duration(min_gain)} "
            f"and {100 * min_relative_gain:g}%."
        )
    if math.isinf(old):
        cause = "elections now loop" if loop(before) else "some failovers now never end"
        return f"Change the settings: {cause}, and {measure} becomes {duration(new)}."
    return f"Change the settings: {measure} falls from {duration(old)} to {duration(new)}."


def _about_the_margin(before: Failovers) -> str:
    words = (
        f" Take care: if all is {_core.STRESS:g} times slower, failovers may not settle with the "
        "current or the advised settings, so no margin of safety was shown."
    )
    settings, longest = before.cluster.settings, max(link_medians(before.cluster.latency))
    if 2 * _core.STRESS * longest >= settings.probe_handshake_timeout:
        words += f" A round trip would then exceed {now(settings, 'probe_handshake_timeout')}."
    return words
