"""Writes `Advice.reason`: the verdict of `tune`, its price, and the risks that remain."""

from __future__ import annotations

import math
from typing import NamedTuple

from .. import _core
from .._core import Verdict
from .._text import duration, listed
from .advice import Margins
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
from .cluster import COSTS
from .distributions import Distribution, median, median_range
from .failovers import Failovers
from .latency import link_medians
from .summary import leader_stayed
from .wording import level_name, now, room, span

# In the comparison with three eligible nodes, one time counts as shorter than another only if it is
# at most this share of it.
CLEARLY = 0.8
# The costs that have a cliff, each with its name in a sentence.
WORK = {"compute": "computing a state", "disk": "a write"}


class Goal(NamedTuple):
    """The arguments of `tune` that say what to aim for, in the order that the core takes them."""

    quantile: float
    min_gain: float
    min_relative_gain: float
    pause: float


class Side(NamedTuple):
    """How the cluster fares with the current or with the advised settings.

    `value` is the goal's quantile in ms, and `stressed` is the same with latency and costs tripled.
    """

    failovers: Failovers
    value: float
    stressed: float
    margins: Margins


class Three(NamedTuple):
    """How the cluster would fare with only three eligible nodes, and the rest as data nodes.

    `value` and `cold_start` are the goal's quantile, after the failure and after a cold start. They
    use the better of the current and the advised timers, and `has_advised_timers` says which.
    """

    value: float
    has_advised_timers: bool
    cold_start: float
    compute_headroom: float


class Reasons(NamedTuple):
    """What the core's search found. Most methods word one paragraph, or give "" if it is moot."""

    verdict: Verdict
    goal: Goal
    before: Side
    after: Side
    # The quantile that could be reached if the guessed costs were known to be right. None unless
    # that would be a further gain worth having.
    if_costs_were_known: float | None
    three: Three | None

    def text(self) -> str:
        """The whole reason, with each paragraph on one line."""
        words = self._verdict()
        if self.verdict == Verdict.change and math.isinf(self.after.stressed):
            words += self._no_margin()
        # These causes of delay can remain after the advice, so they are named along with it.
        lasting = (slow_writes, slow_leader, silent_wait, stalled_publications, stall)
        # Their sentences quote the publish timeout as "now ...". So if the advice changes it, they
        # must describe the trials with the current settings.
        timeouts = {
            side.failovers.cluster.settings.publish_timeout for side in (self.before, self.after)
        }
        found = (self.after if len(timeouts) == 1 else self.before).failovers
        causes = filter(None, (cause(found) for cause in lasting))
        # Leave out a cause that the verdict has named already.
        others = " ".join(cause for cause in causes if cause not in words)
        if others and len(timeouts) > 1:
            others = f"As the settings are now, {others[0].lower()}{others[1:]}"
        paragraphs = [f"{words} {others}".rstrip()]
        if self.verdict != Verdict.no_quorum and not leader_stayed(self.before.failovers):
            paragraphs += [self._price(), self._cliff(), self._cold_start()]
            paragraphs += [self._guesses(), self._three_nodes()]
        return "\n".join(filter(None, paragraphs))

    @property
    def _measure(self) -> str:
        is_script = self.before.failovers._scenario.is_script
        return f"the {level_name(self.goal.quantile)} {'outage' if is_script else 'failover'}"

    def _verdict(self) -> str:
        before, old, new = self.before.failovers, self.before.value, self.after.value
        if self.verdict == Verdict.no_quorum:
            return no_quorum(before)
        if stayed := leader_stayed(before):
            return f"Keep the current settings. {stayed}"
        if self.verdict == Verdict.detection_dominates:
            return f"Keep the election settings. {slow_detection(before)}"
        if self.verdict == Verdict.nothing_settles:
            if cause := failed_probes(before) or slow_writes(before):
                return f"Keep the election settings: election timers will not help. {cause}"
            return (
                "Keep the election settings: the cluster settles with none of those tried. Look at "
                "latency and local costs, and at the probe, check and publish timeouts that they "
                "may exceed."
            )
        if self.verdict == Verdict.small_gain and math.isinf(old):
            return (
                "Some failovers never end, but the search found no settings that end them and are "
                "safe whatever the uncertain costs are. Give those costs, and ask again."
            )
        if self.verdict == Verdict.small_gain:
            return (
                f"Keep the current settings. The search found none that are safe and shorten "
                f"{self._measure} of {duration(old)} by at least {duration(self.goal.min_gain)} "
                f"and {100 * self.goal.min_relative_gain:g}%."
            )
        if math.isinf(old):
            cause = "elections now loop" if loop(before) else "some failovers now never end"
            return f"Change the settings: {cause}, and {self._measure} becomes {duration(new)}."
        return f"Change the settings: {self._measure} falls from {span(old, new)}."

    def _no_margin(self) -> str:
        """Warns that even the advised settings do not settle with latency and costs tripled."""
        words = (
            f" Take care: if all is {_core.STRESS:g} times slower, failovers may not settle with "
            "the current or the advised settings, so no margin of safety was shown."
        )
        cluster = self.before.failovers.cluster
        settings, longest = cluster.settings, max(link_medians(cluster.latency))
        if 2 * _core.STRESS * longest >= settings.probe_handshake_timeout:
            words += f" A round trip would then exceed {now(settings, 'probe_handshake_timeout')}."
        return words

    def _price(self) -> str:
        """What the advice gives up, such as a leader's tolerance of long pauses."""
        old, new = (side.failovers.cluster.settings for side in (self.before, self.after))
        words = []
        if new.leader_check_timeout < old.leader_check_timeout:
            words.append(
                "Detection dominates a silent failure, and election timers will not help with it, "
                f"so {now(old, 'leader_check_timeout')} is shortened. The price: a healthy leader "
                f"survives a pause of up to {duration(self.after.margins.pause)}, where it now "
                f"survives {duration(self.before.margins.pause)}."
            )
        if new.publish_timeout < old.publish_timeout:
            words.append(
                f"The price of shortening {now(old, 'publish_timeout')} is that a leader stands "
                f"down if a publication is not committed within {duration(new.publish_timeout)}."
            )
        if words:
            words.append("If garbage collections take longer, ask for a longer --pause.")
        if self._ends_a_lasting_outage and self.before.failovers._scenario.is_script:
            words.append("Timers that end this outage may slow the failover after a crash.")
        is_silent, pause = (
            self.after.failovers._scenario.native.is_silent(),
            self.after.margins.pause,
        )
        if is_silent and pause < self.goal.pause:
            words.append(
                f"Take care: a leader is only sure to survive a pause of {duration(pause)}, and "
                f"you asked for {duration(self.goal.pause)}. That takes a longer "
                f"{now(old, 'leader_check_timeout')}, which slows these failovers."
            )
        return " ".join(words)

    @property
    def _which(self) -> str:
        return f"the {'advised' if self.verdict == Verdict.change else 'current'} settings"

    def _edges(self, prefix: str = "") -> tuple[str, bool]:
        """Words on each cliff that a cost may reach, and whether a cost is known to be near one.

        A cliff is near if it is under `STRESS` times the cost's median. It may be reached if it is
        under `STRESS` times the top of a range from logs, or within the range of a cost that was
        not given. `prefix` is "cold_start_" for a cold start's cliffs, and "" for a crash's.
        """
        edges, is_near = [], False
        for name, work in WORK.items():
            cost = getattr(self.after.failovers.cluster, name)
            headroom = self.after.margins.headroom[prefix + name]
            own, high = median(cost), (median_range(cost) or (0, 0))[1]
            reach = high if _is_not_given(name, cost) else _core.STRESS * high
            if 0 < headroom < max(_core.STRESS * own, reach):
                ours = f"yours takes about {duration(own)}"
                if _is_not_given(name, cost):
                    ours = "real clusters reach that, and yours is not known"
                elif high > own:
                    ours = f"yours may take up to {duration(high)}"
                edges.append(f"once {work} takes over {room(headroom)} ({ours})")
                is_near |= headroom < _core.STRESS * own
        return listed(edges, "or") if edges else "", is_near

    def _cliff(self) -> str:
        """Warns if slightly slower nodes would make elections loop after a crash."""
        edges, is_near = self._edges()
        where = f"{'is' if is_near else 'may be'} close to a cliff"
        if math.isinf(self.after.value):
            where = "is past a cliff"
        return edges and (
            f"Take care: this cluster {where}. With {self._which}, elections loop {edges}. "
            "A longer initial_timeout moves the cliff, and slows every failover."
        )

    @property
    def _ends_a_lasting_outage(self) -> bool:
        """Whether the advice ends an outage that never ends with the current settings.

        For a cold start or a script, such advice may slow the failover after a crash.
        """
        return self.verdict == Verdict.change and math.isinf(self.before.value)

    def _cold_start(self) -> str:
        """Warns if a restart of all nodes at once may never settle, or is close to a cliff."""
        if self._ends_a_lasting_outage and self.before.failovers.failure == "cold_start":
            return "Timers that let the cluster start may slow the failover after a crash."
        edges, is_near = self._edges("cold_start_")
        if math.isinf(self.after.margins.cold_start) and math.isfinite(self.after.value):
            return (
                f"Take care: with {self._which}, a cold start of this cluster may never settle"
                f"{edges and f', since its elections loop {edges}'}. That is only modelled. "
                "Before you restart all nodes at once, tune with --failure cold_start."
            )
        # The table has the figures. So after a warning from `_cliff`, warn again only if the cold
        # start's cliff is known to be near while the crash's is not.
        if not edges or (self._cliff() and self._edges()[1] >= is_near):
            return ""
        return (
            f"Take care: a cold start {'is' if is_near else 'may be'} close to a cliff. With "
            f"{self._which}, its elections loop {edges}. A longer initial_timeout moves the cliff."
        )

    def _guesses(self) -> str:
        """Says which costs are uncertain, how that limits the advice, and how to learn them."""
        cluster = self.before.failovers.cluster
        costs = {name: getattr(cluster, name) for name in COSTS}
        ranges = {name: ends for name, cost in costs.items() if (ends := median_range(cost))}
        if not ranges:
            return ""
        spans = [
            f"{name} from {span(low, high)}" if low else f"{name} up to {duration(high)}"
            for name, (low, high) in ranges.items()
        ]
        absent = [name for name in ranges if _is_not_given(name, costs[name])]
        why = (
            f"No cost was given for {listed(absent, 'or')}, so a"
            if absent
            else "Logs give ranges, so a"
        )
        words = f"{why} change must be no worse than the current settings for any {listed(spans)}."
        if self.if_costs_were_known is not None:
            words += (
                f" If the costs are known to be as assumed below, {self._measure} can be brought "
                f"to {duration(self.if_costs_were_known)}."
            )
        elif absent and not self.before.failovers._scenario.native.is_silent():
            words += " If they are as small as assumed below, knowing that would gain little more."
        learn = "To learn them, pass the logs of a failover with --logs, or to calibrate."
        return f"{words} {learn}" if absent else words

    def _three_nodes(self) -> str:
        """Suggests three eligible nodes, if they would be clearly faster or avoid a cliff."""
        if self.three is None:
            return ""
        three, gains = self.three, []
        if three.value <= CLEARLY * min(self.after.value, self.if_costs_were_known or math.inf):
            gains.append(
                f"Three eligible nodes would do better than any setting found: with the "
                f"{'advised' if three.has_advised_timers else 'current'} timers, {self._measure} "
                f"would be {duration(three.value)}."
            )
        if math.isinf(three.compute_headroom) and self._cliff():
            subject = "They" if gains else "Three eligible nodes"
            gains.append(f"{subject} have no such cliff after a crash.")
        price = "But they survive the loss of only one"
        if CLEARLY * three.cold_start > self.after.margins.cold_start:
            start = "may never settle" if math.isinf(three.cold_start) else "is slower"
            price += f", and their cold start {start} unless it is tuned for"
        return (
            " ".join([*gains, f"{price}. The others would stay on as data nodes."]) if gains else ""
        )


def _is_not_given(name: str, cost: Distribution) -> bool:
    """Whether the cost is still the default, which its range of medians reveals."""
    return median_range(cost) == median_range(COSTS[name])
