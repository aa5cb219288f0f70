"""Fails the leader of a real cluster again and again, and times each failover from the logs."""

from __future__ import annotations

import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from .node import Node, Ports, View
from .proxy import LOOPBACK, DelayProxy

WARM_UP_TRIALS = 12
PATIENCE_S = 300
EVENT = re.compile(
    r"(?P<ms>\d+) Coordinat\w+ .*?(?:"
    r"becoming CANDIDATE in term (?P<candidate>\d+)"
    r"|becoming LEADER in term (?P<leader>\d+)"
    r"|value committed for version \[\d+\] and term \[(?P<commit>\d+)"
    r"|handleStartJoin: leaving term \[(?P<vote>\d+)"
    r"|(?P<bump>, bumping term)"
    r"|(?P<refused_vote>ignored join as joiner has a better))"
)


def record(
    *,
    nodes: int,
    latency_ms: float,
    failure: str,
    settings: Mapping[str, str],
    check_interval_ms: int,
    trials: int,
    prefix: Path,
    base_port: int,
) -> Generator[dict[str, float]]:
    """Start a cluster on loopback, yield one row a failover, and stop it."""
    sys.setswitchinterval(0.0002)  # the proxy's thread must not wait for this one
    ports = [Ports(*range(base_port + 3 * i, base_port + 3 * i + 3)) for i in range(nodes)]
    names = [f"node-{i}" for i in range(nodes)]
    shared = {
        **settings,
        "discovery.seed_hosts": [f"{LOOPBACK}:{p.published}" for p in ports],
        "cluster.initial_cluster_manager_nodes": names,
    }
    proxy = DelayProxy({p.published: p.transport for p in ports})
    with ExitStack() as stack:
        # In memory, as in the recordings that the default local costs were fitted to.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        folder.chmod(0o755)
        cluster = []
        for name, own in zip(names, ports, strict=True):
            cluster.append(Node(name, own, shared, prefix, folder / name))
            stack.callback(cluster[-1].stop)
        for _ in range(WARM_UP_TRIALS):
            _fail_over(cluster, proxy, 5, "crash", check_interval_ms)
        for _ in range(trials):
            yield _fail_over(cluster, proxy, latency_ms, failure, check_interval_ms)


def _fail_over(
    cluster: Sequence[Node],
    proxy: DelayProxy,
    latency_ms: float,
    failure: str,
    check_interval_ms: int,
) -> dict[str, float]:
    before = _wait_until_whole(cluster)
    leader = next(node for node in cluster if node.name == before.leader)
    survivors = [node for node in cluster if node is not leader]
    proxy.latency_ms = latency_ms
    if failure == "silent":
        _scatter_checks(survivors, check_interval_ms / 1000)
    time.sleep(0.3)
    for node in cluster:
        node.new_log_lines()
    source_ports = leader.source_ports()
    proxy.holds_ms.clear()

    # A frozen process with open sockets is a silent leader; closing them makes it a crash.
    leader.process.suspend()
    start = proxy.cut(leader.ports.published, source_ports) if failure == "crash" else time.time()
    events = _watch(survivors, before, quiet_s=max(0.6, 12 * latency_ms / 1000))
    measured_latency = statistics.fmean(proxy.holds_ms.copy())

    proxy.latency_ms = 0
    proxy.refused.clear()
    leader.process.resume()

    def first(kind: str, term: int | None = None) -> float:
        times = (int(e["ms"]) for e in events if e[kind] and term in (None, int(e[kind])))
        return min((ms - int(start * 1000) for ms in times), default=float("inf"))

    last_term = max((int(e["leader"]) for e in events if e["leader"]), default=before.term)
    return {
        "first_candidate_ms": first("candidate"),
        "first_leader_ms": first("leader"),
        "stable_commit_ms": first("commit", last_term),
        "terms_used": last_term - before.term,
        "term_bumps": sum(bool(e["bump"]) for e in events),
        "refused_votes": sum(bool(e["refused_vote"]) for e in events),
        "latency_ms": round(measured_latency, 2),
    }


def _scatter_checks(followers: Sequence[Node], interval_s: float) -> None:
    """Give each follower its own phase of leader checks, as months of drift would.

    They began checking together at the last election. A paused follower checks when it resumes.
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
    view = nodes[0].view()
    agreed = view and view.members == len(nodes) and all(n.view() == view for n in nodes[1:])
    return view if agreed else None


def _wait_until_whole(cluster: Sequence[Node]) -> View:
    deadline = time.time() + PATIENCE_S
    while time.time() < deadline:
        time.sleep(0.3)
        for node in cluster:
            if node.process.poll() is not None:
                raise SystemExit(f"{node.name} exited:\n{node.output.read_text()}")
        view = _agreed_view(cluster)
        if view and view.voters >= len(cluster) - 1:
            return view
    raise SystemExit(f"the cluster did not form within {PATIENCE_S} s")


def _watch(survivors: Sequence[Node], before: View, quiet_s: float) -> list[re.Match[str]]:
    """Collect log events until the survivors are quiet, under a new leader."""
    events: list[re.Match[str]] = []
    start = last_event = time.time()
    while time.time() < start + PATIENCE_S:
        time.sleep(0.1)
        if new := [e for n in survivors for e in map(EVENT.match, n.new_log_lines()) if e]:
            events += new
            last_event = time.time()
        elif any(e["commit"] for e in events) and time.time() > last_event + quiet_s:
            view = _agreed_view(survivors)
            newest = max((int(e["vote"]) for e in events if e["vote"]), default=0)
            if view and view.term > max(before.term, newest):
                return events
    print("unsettled:", *(node.view() for node in survivors), sep="\n  ", file=sys.stderr)
    print(*(event.string for event in events), sep="\n", file=sys.stderr)
    # An unsettled trial stays in the data, with no stable commit.
    return [e for e in events if not e["commit"]]
