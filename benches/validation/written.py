"""Writes default-level logs from simulated traces, to check `calibrate` against known costs.

It counts how often a cost's range holds the true median. The lines come from the simulator's
public trace, so they also check the sums by which `calibrate` accounts for the gaps between them.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

import splitvote as sv

START = datetime(2026, 1, 2, 3, 4, 5)
COSTS = ("compute", "disk", "apply")
APPLIER, TASKS = "o.o.c.s.ClusterApplierService", "o.o.c.s.ClusterManagerService"


def node(index: int) -> str:
    return f"{{n{index}}}{{id{index}}}{{e{index}}}{{10.0.0.{index}}}{{10.0.0.{index}:9300}}{{m}}"


def line(millis: float, index: int, logger: str, message: str, level: str = "INFO") -> str:
    stamp = (START + timedelta(milliseconds=millis)).isoformat(timespec="milliseconds")
    return f"[{stamp.replace('.', ',')}][{level:5}][{logger:25}] [n{index}] {message}\n"


def _changed(previous: str, current: str) -> str:
    return f"cluster-manager node changed {{previous [{previous}], current [{current}]}}"


def _messages(
    trace: pd.DataFrame, cluster: sv.Cluster, base: int
) -> Iterator[tuple[float, int, str, str]]:
    """Yield the time, node, logger and message of each line that one simulated crash would log.

    `base` is added to every term and version, so that those of different trials do not overlap.
    """
    dead = int(trace.peer[0])
    # The trace has only the end of an application. So its line is put at the start if it always
    # takes as long, and otherwise at the end, as on the recorded nodes that were slowed.
    usual = cluster.apply.median
    lag = usual if cluster.apply.p99 > usual else 0
    applied = dict.fromkeys(range(cluster.nodes), (dead, 0, 0))
    publications = trace[trace.event == "publish"]
    firsts = publications.groupby("term").detail.min().to_dict()
    published = {}
    for time, at, event, term, peer, version in trace.itertuples(index=False):
        if event == "publish":
            published[at, version] = term
        elif event == "apply":
            # The trace has the node's term, which may have moved on since the state was made.
            term = published[peer, version]
        state = f"term: {base + term}, version: {base + version}"
        won = f"elected-as-cluster-manager, {state}, delta: {_changed('', node(at))}"
        if event == "leader_lost":
            lost = f"cluster-manager node [{node(peer)}] disconnected, restarting discovery"
            yield time, at, "o.o.c.c.Coordinator", lost
        elif event == "candidate" and at in applied:
            leader, term, version = applied.pop(at)
            why = "onLeaderFailure" if leader == dead else "joinLeaderInTerm"
            state = f"term: {base + term}, version: {base + version}"
            change = _changed(node(leader), "")
            yield time + lag, at, APPLIER, f"{change}, {state}, reason: becoming candidate: {why}"
        elif event == "leader" and term not in firsts:
            # This winner was deposed before it published, but a server still logs the win once it
            # has computed its state. The trace lacks that time, so the median cost stands in.
            yield time + cluster.compute.median, at, TASKS, won
        elif event == "publish" and version == firsts[term]:
            yield time, at, TASKS, won
        elif event == "publish" and version == firsts[term] + 1:
            task = f"node-left[{node(dead)} reason: disconnected]"
            yield time, at, TASKS, f"{task}, {state}, delta: removed {{{node(dead)}}}"
        elif event == "apply" and version <= firsts[term] + 1:
            applied[at] = (peer, term, version)
            is_first = version == firsts[term]
            change = _changed("", node(peer)) if is_first else f"removed {{{node(dead)}}}"
            why = (
                "Publication{}" if at == peer else f"ApplyCommitRequest{{sourceNode={node(peer)}}}"
            )
            yield time - usual + lag, at, APPLIER, f"{change}, {state}, reason: {why}"


def logs(*periods: sv.Failovers) -> list[str]:
    """The log of each node, with the crashes of all these periods in turn and an hour apart."""
    lines: list[list[tuple[float, str]]] = [[] for _ in range(periods[0].cluster.nodes)]
    trials = ((period, trial) for period in periods for trial in range(period.trials))
    for hour, (period, trial) in enumerate(trials):
        base = 100_000 * (hour + 1)
        for time, at, logger, message in _messages(period.trace(trial), period.cluster, base):
            lines[at].append((time := time + 3.6e6 * hour, line(time, at, logger, message)))
    return ["".join(text for _, text in sorted(own, key=lambda pair: pair[0])) for own in lines]


def coverage(cases: int, seed: int) -> pd.DataFrame:
    """A row for each cost of each of that many random clusters."""
    rng, rows = np.random.default_rng(seed), []
    for case in range(cases):
        elections, is_whole = (1, 3, 10)[case % 3], case % 4 != 3
        medians = dict(zip(COSTS, np.exp(rng.uniform(0, np.log(1000), 3)), strict=True))
        costs = {name: sv.LogNormal(m, m * rng.choice([1, 2, 4])) for name, m in medians.items()}
        # Use timers long enough for the election to end: a trace lacks an endless loop's lines.
        timer = int(np.clip(10 * (medians["compute"] + medians["disk"]), 100, 10_000))
        settings = sv.Settings(initial_timeout=timer, duration=max(timer, 500))
        given = sv.Cluster(rng.choice([3, 5]), rng.choice([0.5, 5, 25]), settings)
        written = logs(sv.simulate_failover(given.replace(**costs), elections, rng=rng))
        written = written if is_whole else [max(written, key=len)]
        fit = sv.calibrate(sv.read_logs(map(io.StringIO, written)), given, rng=rng, progress=False)
        rows += (
            {
                "logs": "all nodes'" if is_whole else "one node's",
                "elections": elections,
                "cost": name,
                "median": medians[name],
                "is_covered": cost.low <= medians[name] <= cost.high,
                "ratio": cost.high / cost.low if cost.low else np.inf,
                "is_unknown": cost.source == "unknown",
                "is_explained": fit.explained,
            }
            for name, cost in fit.costs.items()
            if name in COSTS
        )
    return pd.DataFrame(rows)


def table(cases: int = 360) -> str:
    head = "| Logs | Elections | compute | disk | apply | Unknown | High / low | Explained |"
    lines = [head, "|---" * 8 + "|"]
    for (whose, elections), rows in coverage(cases, 1).groupby(["logs", "elections"]):
        covered = rows.groupby("cost").is_covered.mean()[list(COSTS)]
        ratio = rows.ratio[rows["median"] > 100].median()
        shares = [f"{share:.0%}" for share in [*covered, rows.is_unknown.mean()]]
        cells = [whose, elections, *shares, f"{ratio:.1f}" if np.isfinite(ratio) else ""]
        lines.append(f"| {' | '.join(map(str, cells))} | {rows.is_explained.mean():.0%} |")
    return "\n".join(lines)
