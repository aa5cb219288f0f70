"""Explains in words why failovers are slow or never end.

Most functions here look for one cause in the outcomes, and return sentences on it, or "" if it is
absent. Summaries and the reasons for advice both use them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._text import duration, listed, shown
from ..faults import Crash, Freeze, Heal, Loss, Partition, Slow
from .cluster import Cluster
from .distributions import median, p99
from .latency import link_medians
from .outcomes import Outcomes
from .scenario import Scenario
from .wording import now

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A cause of delay goes unmentioned if it affects a smaller share of the trials.
LEAST_SHARE = 0.005
# A summary says that a trial loops from this many terms on. A healthy cluster seldom needs half as
# many. Sweeps and headrooms count by the core's `looping_terms`, which is higher.
LOOPING_TERMS = 20
# A slowed leader is mentioned only if each of its tasks takes at least this many ms.
SLOW_TASK = 1000


def causes(found: Outcomes) -> list[str]:
    """The explanation of each cause that is present."""
    # Probes or writes that time out also keep elections from ending. They are the more specific
    # cause, so a loop is named only without them.
    never = failed_probes(found) or slow_writes(found) or loop(found)
    delays = [f(found) for f in (hasty_timers, slow_leader, silent_wait, stalled_publications)]
    return list(filter(None, [no_quorum(found), never, stall(found), *delays]))


def _share(trials: NDArray[np.bool_]) -> str:
    """How many trials the mask marks, in words. It gives a count if that is near 0% or 100%."""
    share = trials.mean()
    if share == 1:
        return "every trial"
    return f"{share:.0%} of trials" if 0.01 <= share <= 0.99 else f"{trials.sum():,} of the trials"


def no_quorum(found: Outcomes) -> str:
    if found._has_quorum.all():
        return ""
    where = f" in {_share(~found._has_quorum)}" if found.has_quorum else ""
    remedy = _way_to_a_quorum(found._scenario)
    zones = vital_zones(found.cluster) if found.failure == "zone" else ""
    if zones:
        remedy = "spread the eligible nodes so that a majority is left whichever zone is lost"
    return (
        f"No quorum is left{where}, so no leader can be elected. {zones}{' ' * bool(zones)}"
        f"Election timers will not help: {remedy}."
    )


def _way_to_a_quorum(scenario: Scenario) -> str:
    kinds = {type(fault) for fault in scenario.faults}
    nodes = "bring a node back, or run more cluster-manager-eligible nodes"
    if not kinds & {Partition, Loss}:
        return nodes
    links = "restore the links between a majority of the eligible nodes"
    return f"{links}, {nodes}" if kinds & {Crash, Freeze} or scenario.others_down else links


def vital_zones(cluster: Cluster) -> str:
    """Names the zones whose loss leaves no quorum, or may leave none."""
    zones = cluster._native.vital_zones()
    sentences = (
        f"Losing zone {listed(names, 'or')} {verdict}."
        for is_sure, verdict in [
            (True, "leaves no quorum"),
            (False, "can leave no quorum, depending on which node has no vote"),
        ]
        if (names := [shown(zone) for zone, sure in zones if sure == is_sure])
    )
    return " ".join(sentences)


def slow_detection(found: Outcomes) -> str:
    """Says that most of the time goes on noticing a silent leader. The caller has checked that."""
    settings = found.cluster.settings
    unnoticed = found.quantile(0.5, "detection").value - found._scenario.native.onset()
    return (
        f"Detection dominates, with a median of {duration(unnoticed)} "
        "before the silence is noticed, and election timers will not help with that. To shorten "
        f"it, lower {now(settings, 'leader_check_timeout')} or "
        f"{now(settings, 'leader_check_retry_count')}, though a healthy leader then survives only "
        "shorter pauses."
    )


def _unsettled(found: Outcomes) -> NDArray[np.bool_]:
    """The trials that had a quorum, and yet no stable commit."""
    return np.isinf(found.stable_commit) & found._has_quorum


def failed_probes(found: Outcomes) -> str:
    """No election starts, since a round trip is too long for the discovery probes' timeouts."""
    settings = found.cluster.settings
    limit = min(settings.probe_handshake_timeout, settings.probe_connect_timeout)
    idle = _unsettled(found) & (found.terms == 0)
    if not idle.any() or 2 * max(link_medians(found.cluster.latency)) < 0.9 * limit:
        return ""
    return (
        f"In {_share(idle)} no election starts, since the nodes cannot find each other: "
        f"a round trip must fit within {now(settings, 'probe_handshake_timeout')} "
        f"and {now(settings, 'probe_connect_timeout')}."
    )


def slow_writes(found: Outcomes) -> str:
    """A write can outlast the publish timeout, so that the leader has to stand down."""
    settings, faults = found.cluster.settings, found._scenario.faults
    disks = [fault.disk for fault in faults if isinstance(fault, Slow) and fault.disk is not None]
    longest = max(map(p99, [found.cluster.disk, *disks]))
    if longest < settings.publish_timeout or not (found.terms.any() or _unsettled(found).any()):
        return ""
    return (
        f"A write can take {duration(longest)}, which is longer than the publish timeout, "
        f"{now(settings, 'publish_timeout')}. A leader whose publication waits for such a write "
        "has to stand down."
    )


def hasty_timers(found: Outcomes) -> str:
    """A node's next timer fires before the answers to its pre-vote requests can arrive."""
    settings, trip = found.cluster.settings, 2 * min(link_medians(found.cluster.latency))
    first_window = settings.duration + settings.max_delay(1)
    if trip <= first_window or not found.terms.any():
        return ""
    return (
        f"A round trip takes {duration(trip)}, but a node's first timer is followed by the next "
        f"within {duration(first_window)}. It drops the pre-votes that it was waiting for, until "
        "its back-off has grown. Longer election timers end that; see what tune advises."
    )


def slow_leader(found: Outcomes) -> str:
    """A slowed leader stays in office, which the times alone would show as a healthy cluster."""
    slowed = (fault._costs() for fault in found._scenario.faults if isinstance(fault, Slow))
    tasks = (sum(median(cost) for cost in costs.values() if cost is not None) for costs in slowed)
    task = max(tasks, default=0)
    # `stable_commit` is 0 in a trial whose leader stayed, so `all` means that it never did.
    if task < SLOW_TASK or found.stable_commit.all():
        return ""
    return (
        f"A leader with the slowed costs needs about {duration(task)} for each task, while the "
        "other tasks wait. Its checks still pass, so it stays in office and counts as serving. "
        "Exclude or restart it to move the leadership."
    )


def loop(found: Outcomes) -> str:
    """Winner after winner is deposed before it can commit."""
    faults = found._scenario.faults
    # Each fault of a script may cost an election of its own, and lost packets any number.
    strikes = sum(not isinstance(fault, Heal) for fault in faults)
    looping = found.terms >= LOOPING_TERMS * max(strikes, 1)
    if any(isinstance(fault, Loss) for fault in faults):
        looping &= found.leaderless > found.horizon / 2
    cut_short = found.abandoned & (found.terms >= LOOPING_TERMS)
    endless = (looping | cut_short) & _unsettled(found) & ~found._stalled
    if not endless.any() and looping.mean() < LEAST_SHARE:
        return ""
    trials, verb = (endless, "loop to the end") if endless.any() else (looping, "loop for a while")
    return (
        f"Elections {verb} in {_share(trials)}, through a median of "
        f"{np.median(found.terms[trials]):,.0f} terms: winners are deposed before they can commit. "
        "Longer election timers end a loop; see what tune advises."
    )


def stall(found: Outcomes) -> str:
    """The cluster has a quorum, but no node that could win has an election timer running."""
    stalled = found._stalled & _unsettled(found)
    if not stalled.any():
        return ""
    return (
        f"In {_share(stalled)} the cluster stalls. The leader was lost while the others were "
        "applying its last state, and finishing that closed their election schedulers. No timer "
        "fires again until an eligible node starts or stops, so restart one."
    )


def silent_wait(found: Outcomes) -> str:
    """The new leader's first publication waits for the silent nodes until it times out."""
    settings, served = found.cluster.settings, np.isfinite(found.serving)
    if not found._scenario.native.is_silent() or not served.any():
        return ""
    wait = float(np.median(found.serving[served] - found.stable_commit[served]))
    if found._scenario.is_script and wait < 0.9 * settings.publish_timeout:
        return ""  # the leader stayed, or the silence ended first
    return (
        f"After its first commit the new leader can run no task for {duration(wait)}, while it "
        f"waits for the silent nodes. Only {now(settings, 'publish_timeout')} ends that wait."
    )


def stalled_publications(found: Outcomes) -> str:
    """A term bump makes a new leader wait out the publish timeout before its stable commit."""
    # The test below needs all faults at one moment. A later fault could also put that long between
    # the first leader and the last.
    if not found._scenario.native.falls_silent_at_once():
        return ""
    settings = found.cluster.settings
    late = found.stable_commit >= found.first_leader + settings.publish_timeout
    # Elections that loop are late too, so count only trials that settled after a term bump.
    twice = late & np.isfinite(found.stable_commit) & (found.term_bumps > 0)
    if twice.mean() < LEAST_SHARE:
        return ""
    return (
        f"In {_share(twice)} the new leader waits out {now(settings, 'publish_timeout')} "
        "for the silent node, and then starts another election. Lowering that timeout shortens "
        "these. A longer initial_timeout makes them rarer, but slows every other failover."
    )
