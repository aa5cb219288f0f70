"""Fails the leader of a real cluster again and again, and times each failover from the logs."""

from __future__ import annotations

import gzip
import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from tqdm import tqdm

import splitvote as sv

from . import sockets
from .node import Node, Ports, View
from .proxy import LOOPBACK, DelayProxy
from .scenario import BLACKOUT_MS, Scenario

Row: TypeAlias = dict[str, float | str]

# Failovers that are not recorded, so that the JVMs are warm for those that are.
WARM_UP_TRIALS = 12
PATIENCE_S = 300
MAPPING = {"properties": {f"field_{i}": {"type": "keyword"} for i in range(20)}}
# The lines of `node.LOGGING` that mark a step of a failover. The group that matches names the step,
# and most hold its term. That of `vote` is the term that the voter leaves.
EVENT = re.compile(
    r"(?P<ms>\d+) (?:Coordinat|ClusterApplier)\w+ .*?(?:"
    r"becoming CANDIDATE in term (?P<candidate>\d+)"
    r"|becoming LEADER in term (?P<leader>\d+)"
    r"|value committed for version \[\d+\] and term \[(?P<commit>\d+)"
    r"|node changed .* term: (?P<serving>\d+), version: \d+, reason: Publication"
    r"|handleStartJoin: leaving term \[(?P<vote>\d+)"
    r"|(?P<bump>, bumping term)"
    r"|(?P<refused_vote>ignored join as joiner has a better))"
)


class Recorder:
    """A real cluster on loopback. Its nodes stop, and their data goes, when `stack` closes."""

    def __init__(
        self, stack: ExitStack, scenario: Scenario, prefix: Path, port: int, log: Mapping[str, str]
    ) -> None:
        sys.setswitchinterval(0.0002)  # the proxy's thread must not wait for this one
        count = scenario.nodes + scenario.data_nodes
        self._ports = [Ports(*range(port + 3 * i, port + 3 * i + 3)) for i in range(count)]
        self._proxy = DelayProxy({ports.published: ports.transport for ports in self._ports})
        # In memory, as in the recordings that the default local costs were fitted to.
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        self._folder.chmod(0o755)
        self._prefix, self._log, self._scenario = prefix, log, scenario
        self._nodes: list[Node] = []
        stack.callback(self._stop)
        self._start()
        self._create_indices()
        self._warm_up()

    def restart(self, settings: sv.Settings) -> None:
        """Stops every node, and starts it again with its data and these settings."""
        self._stop()
        self._scenario = replace(self._scenario, settings=settings)
        self._start()
        self._warm_up()

    def record(self, trials: int, output: Path) -> None:
        """Fails the leader that often. The file is written after each, so Ctrl-C loses nothing."""
        rows = []
        for _ in tqdm(range(trials), output.name, unit="failover", disable=None):
            rows.append(_fail_over(self._nodes, self._proxy, self._scenario))
            pd.DataFrame(rows).to_csv(output, index=False)

    @contextmanager
    def keeping_logs(self, folder: Path) -> Iterator[None]:
        """Saves what each node logs meanwhile."""
        _wait_until_whole(self._nodes, self._scenario.nodes)
        starts = [node.server_log.stat().st_size for node in self._nodes]
        try:
            yield
            _wait_until_whole(self._nodes, self._scenario.nodes)
        finally:
            folder.mkdir(parents=True, exist_ok=True)
            for node, start in zip(self._nodes, starts, strict=True):
                packed = gzip.compress(node.server_log.read_bytes()[start:], mtime=0)
                (folder / f"{node.name}.log.gz").write_bytes(packed)

    def _start(self) -> None:
        scenario, names = self._scenario, [f"node-{i}" for i in range(len(self._ports))]
        seeds = [f"{LOOPBACK}:{ports.published}" for ports in self._ports[: scenario.nodes]]
        shared = {
            **dict(line.split(": ") for line in scenario.settings.to_yaml().splitlines()),
            "discovery.seed_hosts": seeds,
            "cluster.initial_cluster_manager_nodes": names[: scenario.nodes],
        }
        heap_mb = 256 + scenario.indices * scenario.shards // 25
        for place, (name, ports) in enumerate(zip(names, self._ports, strict=True)):
            own = shared | {"node.roles": ["cluster_manager" if place < scenario.nodes else "data"]}
            folder = self._folder / name
            self._nodes.append(Node(name, ports, own, self._prefix, folder, self._log, heap_mb))

    def _stop(self) -> None:
        while self._nodes:
            self._nodes.pop().stop()

    def _create_indices(self) -> None:
        view = _wait_until_whole(self._nodes, self._scenario.nodes)
        leader = next(node for node in self._nodes if node.name == view.leader)
        # The shards are never assigned, so they load the cluster state and nothing else.
        settings = {"number_of_shards": self._scenario.shards, "routing.allocation.enable": "none"}
        body = {"settings": settings, "mappings": MAPPING}
        for index in tqdm(range(self._scenario.indices), unit="index", disable=None, leave=False):
            leader.ask("PUT", f"index-{index}?wait_for_active_shards=0", body)

    def _warm_up(self) -> None:
        quick = replace(self._scenario, latency_ms=5, failure="crash", slow_ms={})
        for _ in range(WARM_UP_TRIALS):
            _fail_over(self._nodes, self._proxy, quick)


def _fail_over(cluster: Sequence[Node], proxy: DelayProxy, scenario: Scenario) -> Row:
    """Run one trial: wait for a whole cluster, fail its leader, time the election, and heal."""
    before = _wait_until_whole(cluster, scenario.nodes)
    leader = next(node for node in cluster if node.name == before.leader)
    others = [node for node in cluster if node is not leader]
    proxy.latency_ms = scenario.latency_ms
    if scenario.failure in ("silent", "partial"):
        _scatter_checks(others, scenario.settings.leader_check_interval / 1000)
    for node in cluster:
        node.slow(scenario.slow_ms)
    time.sleep(0.3)
    for node in cluster:
        node.new_log_lines()
    proxy.holds_ms.clear()

    start = _fail(leader, others, proxy, scenario)
    events = _watch(cluster, others, before, scenario, start + scenario.cap_s)
    measured_latency = statistics.fmean(proxy.holds_ms.copy())
    after = _agreed_view(others)

    proxy.latency_ms, proxy.refuses = 0, None
    for node in cluster:
        node.slow({})
    leader.process.resume()

    def first(kind: str, term: int | None = None) -> float:
        """Milliseconds from the failure to the first event of this kind, or inf if none came."""
        times = (int(e["ms"]) for e in events if e[kind] and term in (None, int(e[kind])))
        return min((ms - int(start * 1000) for ms in times), default=float("inf"))

    last_term = max((int(e["leader"]) for e in events if e["leader"]), default=before.term)
    return {
        "first_candidate_ms": first("candidate"),
        "first_leader_ms": first("leader"),
        "stable_commit_ms": first("commit", last_term),
        "serving_ms": first("serving", last_term),
        "terms_used": last_term - before.term,
        "term_bumps": sum(bool(e["bump"]) for e in events),
        "refused_votes": sum(bool(e["refused_vote"]) for e in events),
        "latency_ms": round(measured_latency, 2),
        "failed_at_ms": int(start * 1000),
        "old_leader": before.leader,
        "leader": after.leader if after else "",
    }


def _fail(leader: Node, others: Sequence[Node], proxy: DelayProxy, scenario: Scenario) -> float:
    """Bring the failure about, and return when it began."""
    if scenario.failure == "blackout":
        start = proxy.cut(lambda *_: True, lambda *_: True)
        time.sleep(BLACKOUT_MS / 1000)
        proxy.refuses = None
        return start
    if scenario.failure == "partial":
        return _part(leader, random.sample(others[: scenario.nodes - 1], scenario.quorum), proxy)
    # A frozen process with open sockets is a silent leader; closing them makes it a crash.
    sources, own = leader.source_ports(), leader.ports.published
    leader.process.suspend()
    if scenario.failure == "silent":
        return time.time()
    return proxy.cut(
        lambda source, port: port == own or source in sources, lambda _, port: port == own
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
    start = time.time() + interval_s
    wake_ups = sorted(random.uniform(0, interval_s) for _ in followers)
    for node, wake_up in zip(random.sample(followers, len(followers)), wake_ups, strict=True):
        time.sleep(max(0, start + wake_up - time.time()))
        node.process.resume()
    time.sleep(random.uniform(interval_s, 2 * interval_s))


def _agreed_view(nodes: Sequence[Node]) -> View | None:
    """The state that all these nodes have applied. None if they differ, or if it lacks members."""
    view = nodes[0].view()
    agreed = view and view.members >= len(nodes) and all(n.view() == view for n in nodes[1:])
    return view if agreed else None


def _wait_until_whole(cluster: Sequence[Node], eligible: int) -> View:
    deadline = time.time() + PATIENCE_S
    while time.time() < deadline:
        time.sleep(0.3)
        for node in cluster:
            if node.process.poll() is not None:
                raise SystemExit(f"{node.name} exited:\n{node.output.read_text()}")
        view = _agreed_view(cluster)
        # With an even number of eligible nodes, one is left out of the voting configuration.
        if view and view.voters >= eligible - 1:
            return view
    # The nodes' folders are about to be deleted, so this is the only chance to learn why.
    for node in cluster:
        lines = [line[:400] for line in node.new_log_lines() if line[:1].isdigit()]
        print(f"{node.name}: {node.view()}", *lines[-15:], sep="\n  ", file=sys.stderr)
    raise SystemExit(f"the cluster did not form within {PATIENCE_S} s")


def _watch(
    cluster: Sequence[Node], others: Sequence[Node], before: View, scenario: Scenario, end: float
) -> list[re.Match[str]]:
    """Collect log events until the nodes are quiet, under a new leader that serves."""
    quiet_ms = max(600, 12 * scenario.latency_ms, 3 * max(scenario.slow_ms.values(), default=0))
    if scenario.failure in ("blackout", "partial"):
        # A node that was left out finds the leader later, and may then force a term bump.
        quiet_ms += 2 * scenario.settings.find_peers_interval
    events: list[re.Match[str]] = []
    last_event = time.time()
    while time.time() < end:
        time.sleep(0.1)
        if new := [e for n in cluster for e in map(EVENT.match, n.new_log_lines()) if e]:
            events += new
            last_event = time.time()
        elif time.time() > last_event + quiet_ms / 1000:
            # A leader counts only if no node has since left its term to vote in another.
            left = max((int(e["vote"]) for e in events if e["vote"]), default=before.term)
            serves = any(int(e["serving"] or 0) > left for e in events)
            if serves and (scenario.failure == "partial" or _agreed_view(others)):
                return events
    print("unsettled:", *(node.view() for node in others), sep="\n  ", file=sys.stderr)
    # An unsettled trial stays in the data, with no stable commit.
    return [e for e in events if not (e["commit"] or e["serving"])]
