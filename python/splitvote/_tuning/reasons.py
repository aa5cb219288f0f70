"""The findings behind advice: its verdict, its price, and the risks that remain."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from .. import _core
from .._core import Verdict
from .._failover.cluster import COSTS
from .._failover.failovers import Failovers
from .._failover.findings.causes import causes, leader_stayed
from .._failover.latency import link_medians
from .._failover.wording import AFTER, level_name, now, room, span
from .._finding import Finding, Severity, of_kind
from .._laws.distributions import fits, median, median_range
from .._text import apart, duration, listed
from .advice import NOTICEABLE, Margins

if TYPE_CHECKING:
    from .._core import _Goal, _Three

# In the comparison with three eligible nodes, one time counts as shorter than another only if it is
# at most this share of it.
CLEARLY = 0.8
# The costs that have a headroom, each with its name in a sentence.
WORK = {"compute": "computing a cluster state", "disk": "a write"}
# The causes that keep a cluster from settling whatever its election timers are.
BEYOND_TIMERS = ("no_quorum", "probe_timeout", "failing_checks", "publish_timeout")
# The kinds of finding that give the verdict for one failure.
VERDICTS = ("change", "keep")


class Side(NamedTuple):
    """How the cluster fares with the current or with the advised settings.

    `value` is the goal's quantile in ms, and `stressed` is the same with latency and costs tripled.
    """

    failovers: Failovers
    value: float
    stressed: float
    margins: Margins


class Limits(NamedTuple):
    """The costs that may reach their headroom, in words and in ms, and whether one is near it."""

    words: str
    numbers: dict[str, float]
    is_near: bool


class Reasons(NamedTuple):
    """What the core's search found for one failure."""

    verdict: Verdict
    goal: _Goal
    before: Side
    after: Side
    # The quantile that could be reached if the guessed costs were known to be right. None unless
    # that would be a further gain worth having.
    if_costs_were_known: float | None
    three: _Three | None

    def findings(self) -> Iterator[Finding]:
        yield self._verdict()
        yield from self._lasting_causes()
        if self._is_beyond_timers or any(leader_stayed(self.before.failovers)):
            return
        for rule in (self._no_margin, self._price, self._near_loop, self._cold_start):
            yield from rule()
        yield from self._guesses()
        yield from self._three_nodes()

    @property
    def is_gain(self) -> bool:
        return self.after.value < (1 - NOTICEABLE) * self.before.value

    @property
    def _is_beyond_timers(self) -> bool:
        is_hopeless = self.verdict in (Verdict.no_quorum, Verdict.nothing_settles)
        return is_hopeless and bool(of_kind(causes(self.before.failovers), *BEYOND_TIMERS))

    @property
    def _measure(self) -> str:
        """Such as "the p99 outage after a crash"."""
        failure = self.before.failovers.failure
        when = f" {AFTER[failure]}" if isinstance(failure, str) else ""
        return f"the {level_name(self.goal['quantile'])} outage{when}"

    def _verdict(self) -> Finding:
        old, new = self.before.value, self.after.value
        numbers = {"quantile": self.goal["quantile"], "before": old, "after": new}
        severity: Severity = "error" if math.isinf(new) else "warning" if self.is_gain else "info"
        if self.before.failovers.cluster.settings != self.after.failovers.cluster.settings:
            return Finding("change", severity, self._change(), "", numbers)
        return Finding("keep", severity, *self._why_keep(), numbers)

    def _change(self) -> str:
        old, new = self.before.value, self.after.value
        if not self.is_gain:
            was, becomes = apart(old, new)
            is_same = math.isclose(old, new, rel_tol=NOTICEABLE)
            effect = f"stays at about {becomes}" if is_same else f"rises from {was} to {becomes}"
            effect = "still never ends" if math.isinf(new) else effect
            return f"With the advised settings, {self._measure} {effect}."
        if math.isinf(old):
            loops = of_kind(causes(self.before.failovers), "loop")
            cause = "elections loop" if loops else "some outages never end"
            return (
                f"Change the settings. With the current ones {cause}. With the advised ones, "
                f"{self._measure} is {duration(new)}."
            )
        return f"Change the settings: {self._measure} falls from {span(old, new)}."

    def _why_keep(self) -> tuple[str, str]:
        """The verdict's text and advice."""
        before, old = self.before.failovers, self.before.value
        if stayed := next(leader_stayed(before), None):
            return f"Keep the current settings. {stayed.text}", ""
        if self.verdict == Verdict.detection_dominates:
            settings, onset = before.cluster.settings, before._scenario.native.onset()
            unnoticed = before.quantile(0.5, "detection").value - onset
            return (
                "Keep the election settings. Most of the outage passes before the silence is "
                f"noticed, a median of {duration(unnoticed)}, and election timers will not help "
                "with that.",
                f"To notice it sooner, lower {now(settings, 'leader_check_timeout')} or "
                f"{now(settings, 'leader_check_retry_count')}. A shorter pause can then cost a "
                "healthy leader its role.",
            )
        if self._is_beyond_timers:
            return "The outage never ends, and other election timers will not help.", ""
        if self.verdict == Verdict.nothing_settles:
            return (
                "The outage never ends, with the current election timers or any that were tried.",
                "Check whether the latency or a cost exceeds the timeout for probes, health checks "
                "or publications.",
            )
        if math.isinf(old):
            return (
                "Some outages never end. Other settings would end them, but none that were found "
                "are safe for every value that the uncertain costs may have.",
                "Give those costs, and ask again.",
            )
        return (
            f"Keep the current settings. No safe ones were found that shorten {self._measure}, now "
            f"{duration(old)}, by at least {duration(self.goal['min_gain'])} and "
            f"{100 * self.goal['min_relative_gain']:g}%.",
            "",
        )

    def _lasting_causes(self) -> list[Finding]:
        """The causes of delay that election timers do not remove."""
        # Findings quote a setting as "now ...". If the advice changes the publish timeout, its
        # price speaks of that instead.
        old, new = (side.failovers.cluster.settings for side in (self.before, self.after))
        if old.publish_timeout != new.publish_timeout:
            found = causes(self.before.failovers)
            return of_kind(
                found, *BEYOND_TIMERS, "slow_leader", "slow_member", "stall", "term_bump"
            )
        found, is_endless = causes(self.after.failovers), math.isinf(self.after.value)
        return [c for c in found if is_endless or c.kind not in ("loop", "hasty_timers")]

    def _no_margin(self) -> Iterator[Finding]:
        if not self.is_gain or math.isfinite(self.after.stressed):
            return
        text = (
            f"There is no margin of safety: if everything is {_core.STRESS:g} times slower, the "
            "cluster may not settle with either the current or the advised settings."
        )
        cluster = self.before.failovers.cluster
        settings, longest = cluster.settings, max(link_medians(cluster.latency))
        if 2 * _core.STRESS * longest >= settings.probe_handshake_timeout:
            text += f" A round trip would then exceed {now(settings, 'probe_handshake_timeout')}."
        yield Finding("no_margin", "warning", text, numbers={"factor": _core.STRESS})

    def _price(self) -> Iterator[Finding]:
        """What the advice gives up, such as a leader's tolerance of long pauses."""
        old, new = (side.failovers.cluster.settings for side in (self.before, self.after))
        pause, wanted, words = self.after.margins.pause, self.goal["pause"], []
        if new.leader_check_timeout < old.leader_check_timeout:
            words.append(
                f"Lowering {now(old, 'leader_check_timeout')} makes the nodes notice a silent "
                f"leader sooner. In return, a healthy leader survives a pause of only "
                f"{duration(pause)}, where it now survives {duration(self.before.margins.pause)}."
            )
        if new.publish_timeout < old.publish_timeout:
            words.append(
                f"Lowering {now(old, 'publish_timeout')} shortens the next leader's wait for the "
                "silent node. In return, a leader stands down if it cannot commit a state within "
                f"{duration(new.publish_timeout)}."
            )
        if words:
            advice = "If a garbage collection can take longer than that, tune for a longer pause."
            numbers = {"pause": pause, "publish_timeout": new.publish_timeout}
            yield Finding("shorter_timeouts", "warning", " ".join(words), advice, numbers)
        scenario = self.before.failovers._scenario
        ends_a_lasting_outage = self.is_gain and math.isinf(self.before.value)
        if ends_a_lasting_outage and (scenario.is_script or scenario.failure == "cold_start"):
            text = "The timers that end this outage may slow the failover after a crash."
            yield Finding("slower_crash", "warning", text)
        if scenario.native.is_silent() and pause < wanted:
            yield Finding(
                "short_pause",
                "warning",
                f"A leader is only sure to survive a pause of {duration(pause)}, and you asked for "
                f"{duration(wanted)}.",
                f"That takes a longer {now(old, 'leader_check_timeout')}, which also lengthens the "
                "outage after a silent leader.",
                {"pause": pause, "wanted": wanted},
            )

    @property
    def _which(self) -> str:
        return f"the {'advised' if self.verdict == Verdict.change else 'current'} settings"

    def _limits(self, prefix: str = "") -> Limits:
        """`prefix` is "cold_start_" for a cold start's headrooms, and "" for a crash's.

        A headroom is near if it is under `STRESS` times the cost's median. It may be reached if it
        is under `STRESS` times the top of a range from logs, or within that of a default cost.
        """
        parts, numbers, is_near = [], {}, False
        for name, work in WORK.items():
            cost = getattr(self.after.failovers.cluster, name)
            headroom = self.after.margins.headroom[prefix + name]
            own, high = median(cost), (median_range(cost) or (0, 0))[1]
            reach = high if cost == COSTS[name] else _core.STRESS * high
            if 0 < headroom < max(_core.STRESS * own, reach):
                ours = f"yours takes about {duration(own)}"
                if cost == COSTS[name]:
                    ours = "real clusters reach that, and yours is not known"
                elif high > own:
                    ours = f"yours may take up to {duration(high)}"
                parts.append(f"if {work} takes over {room(headroom)} ({ours})")
                numbers[name] = headroom
                is_near |= headroom < _core.STRESS * own
        return Limits(listed(parts, "or") if parts else "", numbers, is_near)

    def _near_loop(self) -> Iterator[Finding]:
        """Slightly slower nodes would loop after a crash, or in a cold start if that is asked."""
        is_start = self.before.failovers.failure == "cold_start"
        words, numbers, is_near = self._limits("cold_start_" * is_start)
        if not words:
            return
        where = f"{'is' if is_near else 'may be'} close to an election loop"
        cluster = self.after.failovers.cluster
        if any(most < median(getattr(cluster, name)) for name, most in numbers.items()):
            where = "is slow enough for an election loop"
        yield Finding(
            "near_loop",
            "warning",
            f"This cluster {where}. With {self._which}, elections loop "
            f"{'in a cold start ' * is_start}{words}.",
            "A longer cluster.election.initial_timeout allows for slower nodes, but makes every "
            "failover longer.",
            numbers,
        )

    def _cold_start(self) -> Iterator[Finding]:
        """A restart of all nodes at once may never settle, or is close to a loop."""
        if self.before.failovers.failure == "cold_start":
            return
        (words, numbers, is_near), crash = self._limits("cold_start_"), self._limits()
        advice = "Before you restart all nodes at once, lengthen the election timers."
        if math.isinf(self.after.margins.cold_start) and math.isfinite(self.after.value):
            text = (
                f"With {self._which}, a cold start of this cluster may never settle"
                f"{words and f', since its elections loop {words}'}."
            )
            yield Finding("cold_start", "warning", text, advice, numbers)
        # After `_near_loop` has warned, warn again only if the cold start is nearer to a loop.
        elif words and not (crash.words and crash.is_near >= is_near):
            text = (
                f"A cold start {'is' if is_near else 'may be'} close to an election loop. With "
                f"{self._which}, its elections loop {words}."
            )
            yield Finding("cold_start", "warning", text, advice, numbers)

    def _guesses(self) -> Iterator[Finding]:
        """Which costs are uncertain, how that limits the advice, and how to learn them."""
        cluster = self.before.failovers.cluster
        costs = {name: getattr(cluster, name) for name in COSTS}
        guesses = {name: median_range(cost) for name, cost in costs.items() if not fits(cost)}
        ranges = {name: ends for name, ends in guesses.items() if ends}
        if count := max(len(fits(cost)) for cost in costs.values()):
            text = (
                "The logs allow a range of costs, and these figures cover that range. A change is "
                "advised only if it also does no harm at its ends."
            )
            yield Finding("fitted_costs", "info", text, numbers={"clusters": count})
        if not ranges:
            return
        spans = [
            f"{name} from {span(low, high)}" if low else f"{name} up to {duration(high)}"
            for name, (low, high) in ranges.items()
        ]
        absent = [name for name in ranges if costs[name] == COSTS[name]]
        why = (
            f"No cost was given for {listed(absent, 'or')}" if absent else "The costs are estimates"
        )
        text = f"{why}, so a change is advised only if it does no harm for any {listed(spans)}."
        numbers = {name: high for name, (_, high) in ranges.items()}
        if self.if_costs_were_known is not None:
            numbers["if_known"] = self.if_costs_were_known
            text += (
                f" If the costs are known to be as assumed, {self._measure} can be brought to "
                f"{duration(self.if_costs_were_known)}."
            )
        elif absent and not self.before.failovers._scenario.native.is_silent():
            text += " If they are as small as assumed, knowing that would gain little more."
        if absent:
            yield Finding(
                "guessed_costs",
                "warning",
                text,
                "To learn the costs, add the logs of a failover.",
                numbers,
            )
        else:
            yield Finding("estimated_costs", "info", text, numbers=numbers)

    def _three_nodes(self) -> Iterator[Finding]:
        """Suggests three eligible nodes, if they would be clearly faster or avoid a loop."""
        if self.three is None:
            return
        three, gains = self.three, []
        if three["value"] <= CLEARLY * min(self.after.value, self.if_costs_were_known or math.inf):
            gains.append(
                "Three eligible nodes would do better than any setting found: with the "
                f"{'advised' if three['has_advised_timers'] else 'current'} timers, "
                f"{self._measure} would be {duration(three['value'])}."
            )
        if math.isinf(three["compute_headroom"]) and self._limits().words:
            subject = "They" if gains else "Three eligible nodes"
            gains.append(f"{subject} do not loop after a crash, however slowly they compute.")
        price = "But they survive the loss of only one node"
        if CLEARLY * three["cold_start"] > self.after.margins.cold_start:
            start = "may never settle" if math.isinf(three["cold_start"]) else "is slower"
            price += f", and their cold start {start} unless you tune for it"
        if gains:
            text = " ".join([*gains, f"{price}. The others would stay on as data nodes."])
            numbers = {"outage": three["value"], "cold_start": three["cold_start"]}
            yield Finding("three_nodes", "info", text, numbers=numbers)
