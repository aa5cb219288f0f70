"""Why the advice is what it is, in words."""

from __future__ import annotations

import math
from typing import NamedTuple

from .. import _core
from .._text import duration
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
from .distributions import LogNormal, median
from .failovers import Failovers
from .latency import link_medians
from .summary import leader_stayed
from .wording import level_name, listed, now, room

# Three nodes are called better if they take at most this share of the time.
CLEARLY = 0.8
WORK = {"compute": "computing a state", "disk": "a write"}


class Goal(NamedTuple):
    quantile: float
    min_gain: float
    min_relative_gain: float
    pause: float


class Side(NamedTuple):
    """What the current or the advised settings give. `value` is the goal's quantile."""

    failovers: Failovers
    value: float
    stressed: float
    margins: Margins


class Reasons(NamedTuple):
    verdict: str
    goal: Goal
    before: Side
    after: Side
    if_costs_were_known: float | None
    # The goal's quantile with three eligible nodes, and their headroom in computing.
    three: tuple[float, float] | None

    def text(self) -> str:
        """A line for each paragraph."""
        words = self._verdict()
        if self.verdict == "Change" and math.isinf(self.after.stressed):
            words += self._no_margin()
        lasting = (slow_writes, slow_leader, silent_wait, stalled_publications, stall)
        # They name the publish timeout as it is now, so they must speak of trials that had it.
        timeouts = {
            side.failovers.cluster.settings.publish_timeout for side in (self.before, self.after)
        }
        found = (self.after if len(timeouts) == 1 else self.before).failovers
        causes = filter(None, (cause(found) for cause in lasting))
        # The verdict may have named one already.
        paragraphs = [" ".join([words, *(cause for cause in causes if cause not in words)])]
        if self.verdict != "NoQuorum" and not leader_stayed(self.before.failovers):
            paragraphs += [self._price(), self._cliff(), self._guesses(), self._three_nodes()]
        return "\n".join(filter(None, paragraphs))

    @property
    def _measure(self) -> str:
        is_script = self.before.failovers._scenario.is_script
        return f"the {level_name(self.goal.quantile)} {'outage' if is_script else 'failover'}"

    def _verdict(self) -> str:
        before, old, new = self.before.failovers, self.before.value, self.after.value
        if self.verdict == "NoQuorum":
            return no_quorum(before)
        if stayed := leader_stayed(before):
            return f"Keep the current settings. {stayed}"
        if self.verdict == "DetectionDominates":
            return f"Keep the election settings. {slow_detection(before)}"
        if self.verdict == "NothingSettles":
            if cause := failed_probes(before) or slow_writes(before):
                return f"Keep the election settings: election timers will not help. {cause}"
            return (
                "Keep the election settings: the cluster settles with none of those tried. Look at "
                "latency and local costs, and at the probe, check and publish timeouts that they "
                "may exceed."
            )
        if self.verdict == "SmallGain" and math.isinf(old):
            return (
                "Some failovers never end, but the search found no settings that end them and are "
                "safe whatever the uncertain costs are. Give those costs, and ask again."
            )
        if self.verdict == "SmallGain":
            return (
                f"Keep the current settings. The search found none that are safe and shorten "
                f"{self._measure} of {duration(old)} by at least {duration(self.goal.min_gain)} "
                f"and {100 * self.goal.min_relative_gain:g}%."
            )
        if math.isinf(old):
            cause = "elections now loop" if loop(before) else "some failovers now never end"
            return f"Change the settings: {cause}, and {self._measure} becomes {duration(new)}."
        return (
            f"Change the settings: {self._measure} falls from {duration(old)} to {duration(new)}."
        )

    def _no_margin(self) -> str:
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
                f"With a shorter {now(old, 'publish_timeout')}, a leader stands down if a "
                f"publication is not committed within {duration(new.publish_timeout)}."
            )
        hint = "Compare that with the longest garbage collection; --pause moves the trade."
        return " ".join([*words, hint]) if words else ""

    def _cliff(self) -> str:
        cluster, sentences = self.after.failovers.cluster, []
        which = "advised" if self.verdict == "Change" else "current"
        for name, work in WORK.items():
            cost, headroom = getattr(cluster, name), getattr(self.after.margins, name)
            own, high = median(cost), (getattr(cost, "_range", None) or (0, 0))[1]
            if 0 < headroom < max(_core.STRESS * own, high):
                ours = f"yours takes about {duration(own)}"
                if _is_not_given(name, cost):
                    ours = "real clusters reach that, and yours is not known"
                elif high > own:
                    ours = f"yours may take up to {duration(high)}"
                sentences.append(f"once {work} takes over {room(headroom)} ({ours})")
        if not sentences:
            return ""
        is_near = any(
            _core.STRESS * median(getattr(cluster, name)) > getattr(self.after.margins, name)
            for name in WORK
        )
        where = f"{'is' if is_near else 'may be'} close to a cliff"
        if math.isinf(self.after.value):
            where = "is past a cliff"
        return (
            f"Take care: this cluster {where}. "
            f"With the {which} settings, elections loop {listed(sentences, 'or')}. "
            "A longer initial_timeout moves the cliff, and slows every failover."
        )

    def _guesses(self) -> str:
        cluster = self.before.failovers.cluster
        costs = {name: getattr(cluster, name) for name in COSTS}
        ranges = {
            name: cost._range for name, cost in costs.items() if getattr(cost, "_range", None)
        }
        if not ranges:
            return ""
        spans = [
            f"{name} {f'from {duration(low)} ' if low else 'up '}to {duration(high)}"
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
        if self.three is None:
            return ""
        (value, headroom), gains = self.three, []
        if value <= CLEARLY * min(self.after.value, self.if_costs_were_known or math.inf):
            gains.append(
                f"Three eligible nodes would do better than any setting found: {self._measure} "
                f"would be {duration(value)}."
            )
        if math.isinf(headroom) and self._cliff():
            subject = "They" if gains else "Three eligible nodes"
            gains.append(f"{subject} have no such cliff after a crash.")
        price = "But they survive the loss of only one. The others would stay on as data nodes."
        return " ".join([*gains, price]) if gains else ""


def _is_not_given(name: str, cost: object) -> bool:
    return isinstance(cost, LogNormal) and cost._range == COSTS[name]._range
