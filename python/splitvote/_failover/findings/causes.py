"""Finds out why failovers are slow or never end. Each rule yields what it finds, if anything."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ... import _core
from ..._finding import Finding, Severity
from ..._laws.distributions import median, p99
from ..._text import counted, duration, listed, shown
from ...faults import Crash, Freeze, Loss, Partition
from ..cluster import Cluster
from ..latency import link_medians
from ..scenario import Scenario
from ..wording import now, some_nodes
from .slowness import slow_nodes, slowed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..failovers import Failovers

    Trials: TypeAlias = NDArray[np.bool_]

# A cause of delay goes unmentioned if it affects a smaller share of the trials.
LEAST_SHARE = 0.005
# How many trials a finding cites.
MOST_CITED = 3
# A time this close to a timeout passes it, once the nodes' own processing is added.
NEARLY = 0.9


def causes(found: Failovers) -> list[Finding]:
    """Each cause that is present, the gravest first."""
    timeouts = [*probe_timeout(found), *failing_checks(found), *publish_timeout(found)]
    # A timeout that cannot be met also makes elections repeat, and then timers are no remedy.
    loops = [] if any(cause.severity == "error" for cause in timeouts) else loop(found)
    delays = (stall, hasty_timers, slow_nodes, silent_wait, repeated_wait, dropped)
    return [*no_quorum(found), *timeouts, *loops, *(f for rule in delays for f in rule(found))]


def _seen_in(
    trials: Trials, kind: str, severity: Severity, text: str, advice: str = "", **numbers: float
) -> Finding:
    """A finding that counts these trials, and cites the first few."""
    counts = {"trials": int(trials.sum()), "share": float(trials.mean())}
    cited = np.flatnonzero(trials)[:MOST_CITED].tolist()
    return Finding(kind, severity, text, advice, counts | numbers, trials=cited)


def _share(trials: Trials) -> str:
    """How many trials the mask marks, in words. It gives a count if that is near 0% or 100%."""
    share = trials.mean()
    if share == 1:
        return "every trial"
    return f"{share:.0%} of trials" if 0.01 <= share <= 0.99 else f"{trials.sum():,} of the trials"


def _unsettled(found: Failovers) -> Trials:
    """The trials that had a quorum, and yet no stable commit."""
    return np.isinf(found.stable_commit) & found._has_quorum


def leader_stayed(found: Failovers) -> Iterator[Finding]:
    # `stable_commit` is 0 in a trial whose leader stayed.
    if not found.stable_commit.any():
        text = "The leader stayed in every trial, with no election."
        yield _seen_in(found.stable_commit == 0, "leader_stayed", "info", text)


def no_quorum(found: Failovers) -> Iterator[Finding]:
    if found._has_quorum.all():
        return
    where = f" in {_share(~found._has_quorum)}" if found.has_quorum else ""
    text = f"No quorum is left{where}, so no leader can be elected."
    remedy = _way_to_a_quorum(found._scenario)
    if found.failure == "zone":
        for zones in vital_zones(found.cluster):
            text, remedy = f"{text} {zones.text}", zones.advice
    advice = f"Election timers will not help. {remedy}"
    yield _seen_in(~found._has_quorum, "no_quorum", "error", text, advice)


def _way_to_a_quorum(scenario: Scenario) -> str:
    kinds = {type(fault) for fault in scenario.faults}
    nodes = "Bring a node back, or run more cluster-manager-eligible nodes."
    if not kinds & {Partition, Loss}:
        return nodes
    links = "Restore the links between a majority of the eligible nodes."
    return f"{links} {nodes}" if kinds & {Crash, Freeze} or scenario.others_down else links


def vital_zones(cluster: Cluster) -> Iterator[Finding]:
    """The zones whose loss leaves no quorum, or may leave none."""
    if not (zones := cluster._native.vital_zones()):
        return
    sentences = (
        f"Losing zone {listed(names, 'or')} {verdict}."
        for is_sure, verdict in [
            (True, "leaves no quorum"),
            (False, "can leave no quorum, depending on which node has no vote"),
        ]
        if (names := [shown(zone["name"]) for zone in zones if zone["is_sure"] == is_sure])
    )
    vital = {zone["name"] for zone in zones}
    yield Finding(
        "vital_zone",
        "warning",
        " ".join(sentences),
        "Spread the eligible nodes so that a majority is left whichever zone is lost.",
        {"zones": len(vital)},
        [node for node, zone in enumerate(cluster.zones or ()) if zone in vital],
    )


def probe_timeout(found: Failovers) -> Iterator[Finding]:
    """No election starts, since a round trip is too long for the discovery probes' timeouts."""
    settings, trip = found.cluster.settings, 2 * max(link_medians(found.cluster.latency))
    limit = min(settings.probe_handshake_timeout, settings.probe_connect_timeout)
    idle = _unsettled(found) & (found.terms == 0)
    if idle.any() and trip >= NEARLY * limit:
        yield _seen_in(
            idle,
            "probe_timeout",
            "error",
            f"In {_share(idle)} no election starts, because the nodes time out while connecting to "
            f"each other. A round trip takes {duration(trip)}.",
            f"Set {now(settings, 'probe_handshake_timeout')} and "
            f"{now(settings, 'probe_connect_timeout')} well above that.",
            round_trip=trip,
            timeout=limit,
        )


def failing_checks(found: Failovers) -> Iterator[Finding]:
    """Health checks time out between healthy nodes, often enough to drop one at least daily."""
    links = [c for c in found.cluster._native.failing_checks() if c["lifetime"] < _core.LONGEST]
    stories = {
        "leader_check_timeout": "a follower gives up on a healthy leader",
        "follower_check_timeout": "the leader removes a healthy follower",
    }
    for name, story in stories.items():
        if not (own := [link for link in links if link["timeout"] == name]):
            continue
        worst = min(own, key=lambda link: link["lifetime"])
        lifetime, trip = worst["lifetime"], worst["round_trip"]
        is_fatal = not worst["is_steady"] and _unsettled(found).any()
        nodes = sorted({node for link in own for node in link["nodes"]})
        effect = "The cluster therefore never settles."
        if not is_fatal:
            effect = "The simulated times leave out the later outages that this may cause."
        is_everywhere = len(nodes) == found.cluster.nodes
        yield Finding(
            "failing_checks",
            "error" if is_fatal else "warning",
            f"Health checks time out{'' if is_everywhere else f' between {some_nodes(nodes)}'} "
            f"even when nothing has failed, so {story} about every {duration(lifetime, 2)}. "
            f"{effect} A typical round trip takes {duration(trip)}.",
            f"Set {now(found.cluster.settings, name)} well above the slowest round trips.",
            {
                "every": lifetime,
                "round_trip": trip,
                "timeout": getattr(found.cluster.settings, name),
            },
            nodes,
        )


def publish_timeout(found: Failovers) -> Iterator[Finding]:
    """A state is not committed within the publish timeout, so that the leader has to stand down."""
    cluster, unsettled = found.cluster, _unsettled(found)
    # Data nodes write in the background, so their disks hold nothing up.
    faults = (slow.fault for slow in slowed(found._scenario) if slow.eligible or slow.is_leader)
    write = max(p99(disk) for disk in [cluster.disk, *(f.disk for f in faults)] if disk is not None)
    commit = 2 * max(link_medians(cluster.latency)) + median(cluster.disk)
    timeout = cluster.settings.publish_timeout
    setting = now(cluster.settings, "publish_timeout")
    if write >= timeout:
        struck, needed = (found.terms > 0) | unsettled, write
        text = f"A write can take {duration(write)}, which is longer than the publish timeout."
        advice = f"Repair or replace the slow disk, or raise {setting}."
    elif commit >= NEARLY * timeout:
        struck, needed = unsettled & (found.terms > 0), commit
        text = f"Committing a state takes about {duration(commit)}, too long for the timeout."
        advice = f"Set {setting} well above that."
    else:
        return
    if struck.any():
        text += " A leader that cannot commit in time has to stand down."
        severity: Severity = "error" if unsettled.any() or found._looping.any() else "warning"
        yield _seen_in(
            struck, "publish_timeout", severity, text, advice, needed=needed, timeout=timeout
        )


def loop(found: Failovers) -> Iterator[Finding]:
    looping = found._looping
    endless = looping & _unsettled(found) & ~found._stalled
    if not endless.any() and looping.mean() < LEAST_SHARE:
        return
    terms = float(np.median(found.terms[looping]))
    never = f" In {_share(endless)} the loop never ends." if endless.any() else ""
    yield _seen_in(
        looping,
        "loop",
        "error",
        f"Elections loop in {_share(looping)}: each winner is replaced before it can commit, for a "
        f"median of {terms:,.0f} terms.{never}",
        "Longer election timers end a loop.",
        terms=terms,
        endless=int(endless.sum()),
    )


def stall(found: Failovers) -> Iterator[Finding]:
    """The cluster has a quorum, but no node that could win has an election timer running."""
    if (stalled := found._stalled & _unsettled(found)).any():
        yield _seen_in(
            stalled,
            "stall",
            "error",
            f"In {_share(stalled)} the cluster stalls: no node ever starts an election. The leader "
            "was lost while the others were applying its last state, and the server stops its "
            "election timer when it finishes applying one.",
            "Restart one eligible node, which starts the timers again.",
        )


def hasty_timers(found: Failovers) -> Iterator[Finding]:
    """A node's next timer fires before the answers to its pre-vote requests can arrive."""
    settings, trip = found.cluster.settings, 2 * min(link_medians(found.cluster.latency))
    window = settings.duration + settings.max_delay(1)
    if trip > window and found.terms.any():
        yield Finding(
            "hasty_timers",
            "warning",
            f"A round trip takes {duration(trip)}, but a node gives up its first attempt at an "
            f"election within {duration(window)}. Its attempts fail until its waits have grown.",
            "Longer election timers avoid that.",
            {"round_trip": trip, "window": window},
        )


def silent_wait(found: Failovers) -> Iterator[Finding]:
    """The new leader's first publication waits for the silent nodes until it times out."""
    settings, served = found.cluster.settings, np.isfinite(found.serving)
    if not found._scenario.native.is_silent() or not served.any():
        return
    wait = float(np.median(found.serving[served] - found.stable_commit[served]))
    if found._scenario.is_script and wait < NEARLY * settings.publish_timeout:
        return  # the leader stayed, or the silence ended first
    yield _seen_in(
        served,
        "silent_wait",
        "warning",
        f"After it is elected, the new leader can run no task for {duration(wait)}, because it "
        "waits for the silent nodes to answer.",
        f"Only a lower {now(settings, 'publish_timeout')} shortens that wait.",
        wait=wait,
    )


def repeated_wait(found: Failovers) -> Iterator[Finding]:
    """A term bump makes a new leader wait out the publish timeout before its stable commit."""
    # The test below needs all faults at one moment. A later fault could also put that long between
    # the first leader and the last.
    if not found._scenario.native.falls_silent_at_once():
        return
    settings = found.cluster.settings
    late = found.stable_commit >= found.first_leader + settings.publish_timeout
    # Elections that loop are late too, so count only trials that settled after a term bump.
    twice = late & np.isfinite(found.stable_commit) & (found.term_bumps > 0)
    if twice.mean() >= LEAST_SHARE:
        yield _seen_in(
            twice,
            "term_bump",
            "warning",
            f"In {_share(twice)} the new leader waits out {now(settings, 'publish_timeout')} for "
            "the silent node, and then starts another election, so the wait is repeated.",
            "A longer cluster.election.initial_timeout makes that rarer, but slows every other "
            "failover.",
        )


def dropped(found: Failovers) -> Iterator[Finding]:
    """The leader removes nodes that are alive, which no time without a leader shows."""
    # In "rejoin" that is the failure itself.
    if found.failure == "rejoin" or (struck := found.dropped > 0).mean() < LEAST_SHARE:
        return
    counts = found.dropped[struck]
    least, most = int(counts.min()), int(counts.max())
    nodes = f"{f'{least:,} to ' * (least < most)}{counted(most, 'live node')}"
    yield _seen_in(
        struck,
        "dropped",
        "warning",
        f"In {_share(struck)} the leader removes {nodes} from the cluster. A node is out of "
        "service until it has joined again, which does not count as time without a leader.",
        least=least,
        most=most,
        mean=float(found.dropped.mean()),
    )


def unfinished(found: Failovers) -> Iterator[Finding]:
    """Counts the trials that did not finish, by why. `no_quorum` covers those with no quorum."""
    horizon = duration(found.horizon)
    late = _unsettled(found) & ~found.abandoned
    unnoticed = late & np.isinf(found.detection) & found._scenario.native.is_silent()
    endings = {
        f"did not settle within {horizon}": late & ~unnoticed,
        f"did not settle within {horizon}, as no quorum had noticed the failure yet": unnoticed,
        f"elected a leader within {horizon}, but it was not serving yet": (
            np.isfinite(found.stable_commit) & np.isinf(found.serving)
        ),
        "had not settled when they were cut short for taking too much work": found.abandoned,
    }
    for ending, trials in endings.items():
        if trials.any():
            text = f"{trials.sum():,} of {found.trials:,} trials {ending}."
            yield _seen_in(trials, "unsettled", "warning", text, horizon=found.horizon)
