"""One trial of each failure on a real cluster, timed from the logs."""

from __future__ import annotations

import math
import random
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias

from . import events, sockets
from .events import Event
from .node import HELD, Node, View
from .proxy import DelayProxy
from .rig import Rig, agreed_view
from .scenario import BLACKOUT_MS, BOOT_SPREAD_MS, Scenario

Row: TypeAlias = dict[str, float | str]


def run(rig: Rig, scenario: Scenario) -> Row:
    """Wait for a whole cluster, bring the failure about, time what follows, and heal."""
    before, proxy = rig.wait_until_whole(), rig.proxy
    proxy.latency_ms = scenario.latency_ms
    if scenario.failure in ("silent", "partial", "zone", "leader_pause"):
        followers = [node for node in rig.nodes if node.name != before.leader]
        _scatter_checks(followers, scenario.settings.leader_check_interval / 1000)
    for node in rig.nodes:
        node.slow(scenario.slow_ms)
    time.sleep(0.3)
    events.read(rig.nodes)
    proxy.holds_ms.clear()

    trial = {
        "rolling_restart": _restart_in_turn,
        "leader_pause": _pause,
        "follower_pause": _pause,
        "reset": _reset,
    }.get(scenario.failure, _fail_over)
    row = trial(rig, scenario, before)
    row["latency_ms"] = round(statistics.fmean(proxy.holds_ms.copy()), 2)

    proxy.latency_ms = 0
    proxy.heal()
    for node in rig.nodes:
        node.slow({})
        node.process.resume()
    return row


def _fail_over(rig: Rig, scenario: Scenario, before: View) -> Row:
    start, others = _fail(rig, scenario, rig.leader_of(before))

    def serves(seen: list[Event]) -> bool:
        # A leader counts only if no node has since left its term to vote in another.
        left = max((e.term for e in seen if e.kind == "vote"), default=before.term)
        is_agreed = scenario.failure == "partial" or agreed_view(others)
        return any(e.kind == "serving" and e.term > left for e in seen) and bool(is_agreed)

    seen, is_settled = _watch(rig, scenario, serves)
    if not is_settled:
        print("unsettled:", *(node.view() for node in others), sep="\n  ", file=sys.stderr)
        # An unsettled trial stays in the data, with no stable commit.
        seen = [e for e in seen if e.kind not in ("commit", "serving")]
    after = agreed_view(others)
    last_term = max((e.term for e in seen if e.kind == "leader"), default=before.term)
    return {
        "first_candidate_ms": _first(seen, start, "candidate"),
        "first_leader_ms": _first(seen, start, "leader"),
        "stable_commit_ms": _first(seen, start, "commit", last_term),
        "serving_ms": _first(seen, start, "serving", last_term),
        "terms_used": last_term - before.term,
        "term_bumps": _count(seen, "bump"),
        "refused_votes": _count(seen, "refused_vote"),
        "failed_at_ms": int(start * 1000),
        "old_leader": before.leader,
        "leader": after.leader if after else "",
    }


def _restart_in_turn(rig: Rig, scenario: Scenario, before: View) -> Row:
    seen: list[Event] = []
    for place in reversed(range(scenario.nodes)):
        node = rig.nodes[place]
        node.process.terminate()
        node.process.wait()
        seen += events.read([node])
        node.stop()
        # A real node starts on a host of its own. Here it would take the cores from the election.
        others = [other for other in rig.nodes if other is not node]
        seen += _watch(rig, scenario, lambda _, left=others: agreed_view(left), others)[0]
        rig.nodes[place] = rig.start(place, scenario.slow_ms)
        rig.wait_until_whole()
    seen += _watch(rig, scenario, lambda _: agreed_view(rig.nodes))[0]
    after = rig.wait_until_whole()
    return {
        "leaderless_ms": events.leaderless(seen, before.leader),
        "terms_used": after.term - before.term,
        "term_bumps": _count(seen, "bump"),
        "dropped": _count(seen, "removed") - scenario.nodes,
        "old_leader": before.leader,
    }


def _pause(rig: Rig, scenario: Scenario, before: View) -> Row:
    is_leader, (pause_ms,) = scenario.failure == "leader_pause", scenario.pauses_ms
    node = rig.leader_of(before) if is_leader else _last_follower(rig, before)
    time.sleep(random.uniform(0, scenario.settings.follower_check_interval / 1000))
    node.process.suspend()
    time.sleep(pause_ms / 1000)
    node.process.resume()
    seen, _ = _watch(rig, scenario, lambda _: agreed_view(rig.nodes))
    return {
        "pause_ms": pause_ms,
        "gave_up": len({e.node for e in seen if e.kind == "candidate"} - {node.name}),
        "terms_used": rig.wait_until_whole().term - before.term,
        "dropped": _count(seen, "removed"),
    }


def _reset(rig: Rig, scenario: Scenario, before: View) -> Row:
    node = _last_follower(rig, before)
    time.sleep(random.uniform(0, scenario.settings.follower_check_interval / 1000))
    sources, own = node.source_ports(), node.ports.published
    start = rig.proxy.cut(lambda source, port: port == own or source in sources)
    seen, _ = _watch(rig, scenario, lambda seen: _count(seen, "added") and agreed_view(rig.nodes))
    returns = (e.ms - int(start * 1000) for e in seen if e.kind == "added")
    return {
        "removed_ms": _first(seen, start, "removed"),
        "returned_ms": max(returns, default=math.inf),
        "terms_used": rig.wait_until_whole().term - before.term,
        "dropped": _count(seen, "removed"),
    }


def _fail(rig: Rig, scenario: Scenario, leader: Node) -> tuple[float, list[Node]]:
    """Bring the failure about. Return when it began, and the nodes that must agree on a leader."""
    proxy, others = rig.proxy, [node for node in rig.nodes if node is not leader]
    if scenario.failure == "cold_start":
        return _start_together(rig, scenario), rig.nodes
    if scenario.failure == "zone":
        zones = dict(zip(rig.nodes, scenario.zones * len(rig.nodes), strict=False))
        others = [node for node in others if zones[node] != zones[leader]]
        return _mute(rig, others), others
    if scenario.failure == "blackout":
        start = proxy.cut(lambda *_: True, lambda *_: True)
        time.sleep(BLACKOUT_MS / 1000)
        proxy.heal()
        return start, others
    if scenario.failure == "partial":
        followers = random.sample(others[: scenario.nodes - 1], scenario.quorum)
        return _part(leader, followers, proxy), others
    # A frozen process with open sockets is a silent leader; closing them makes it a crash.
    sources, own = leader.source_ports(), leader.ports.published
    leader.process.suspend()
    if scenario.failure == "silent":
        return time.time(), others
    start = proxy.cut(
        lambda source, port: port == own or source in sources, lambda _, port: port == own
    )
    return start, others


def _start_together(rig: Rig, scenario: Scenario) -> float:
    """Start every node anew, hold each until all are ready, and let them go at random times."""
    rig.restart_all({**scenario.slow_ms, **HELD})
    ready = 0
    while ready < len(rig.nodes):
        time.sleep(0.5)
        ready += _count(events.read(rig.nodes), "started")
    start = time.time() + 0.3
    _each_at_random(rig.nodes, start, BOOT_SPREAD_MS / 1000, lambda n: n.slow(scenario.slow_ms))
    return start


def _mute(rig: Rig, side: Sequence[Node]) -> float:
    """Let no packet pass between these nodes and the rest."""
    users, ports = {node.user for node in side}, {node.ports.published for node in side}
    return rig.proxy.mute(
        lambda source, port: (sockets.owner(source, port) in users) != (port in ports)
    )


def _part(leader: Node, followers: Sequence[Node], proxy: DelayProxy) -> float:
    """Cut the links between the leader and these followers, and no others."""
    barred = {node.ports.published: [leader] for node in followers}
    barred[leader.ports.published] = list(followers)
    sources = {
        port: {source for node in nodes for source in node.source_ports()}
        for port, nodes in barred.items()
    }

    # A new connection's port is not in `sources`, so its node is told by the socket's owner.
    def refuses(source: int, port: int) -> bool:
        return sockets.owner(source, port) in [node.user for node in barred.get(port, [])]

    return proxy.cut(lambda source, port: source in sources.get(port, ()), refuses)


def _scatter_checks(followers: Sequence[Node], interval_s: float) -> None:
    """Give each follower its own phase of leader checks, as months of drift would.

    They all began checking at the last election, so would notice a silent leader together. Each is
    paused for over an interval and resumed at a random time, at which it sends its next check.
    """
    for node in followers:
        node.process.suspend()
    _each_at_random(followers, time.time() + interval_s, interval_s, lambda n: n.process.resume())
    time.sleep(random.uniform(interval_s, 2 * interval_s))


def _each_at_random(
    nodes: Sequence[Node], start: float, spread_s: float, act: Callable[[Node], object]
) -> None:
    delays = sorted(random.uniform(0, spread_s) for _ in nodes)
    for node, delay in zip(random.sample(nodes, len(nodes)), delays, strict=True):
        time.sleep(max(0, start + delay - time.time()))
        act(node)


def _watch(
    rig: Rig,
    scenario: Scenario,
    is_done: Callable[[list[Event]], object],
    nodes: Sequence[Node] | None = None,
) -> tuple[list[Event], bool]:
    """Collect events until the nodes are quiet and done, and say if that was within the cap."""
    quiet_ms = max(600, 12 * scenario.latency_ms, 3 * max(scenario.slow_ms.values(), default=0))
    if scenario.failure in ("blackout", "partial", "cold_start"):
        # A node that was left out finds the leader later, and may then force a term bump.
        quiet_ms += 2 * scenario.settings.find_peers_interval
    seen: list[Event] = []
    last_event = time.time()
    end = last_event + scenario.cap_s
    while time.time() < end:
        time.sleep(0.1)
        if new := events.read(nodes or rig.nodes):
            seen += new
            last_event = time.time()
        elif time.time() > last_event + quiet_ms / 1000 and is_done(seen):
            return seen, True
    return seen, False


def _last_follower(rig: Rig, view: View) -> Node:
    return next(node for node in reversed(rig.nodes) if node.name != view.leader)


def _first(seen: Sequence[Event], start: float, kind: str, term: int | None = None) -> float:
    """Milliseconds from the start to the first event of this kind, or inf if none came."""
    times = (e.ms for e in seen if e.kind == kind and term in (None, e.term))
    return min(times, default=math.inf) - int(start * 1000)


def _count(seen: Sequence[Event], kind: str) -> int:
    return sum(event.kind == kind for event in seen)
