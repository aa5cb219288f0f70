"""The simulator beside a bare SimPy loop, and how long `tune` and `check` take."""

import time
from collections.abc import Iterator
from functools import partial

import simpy

import splitvote as sv

from .timing import best, header, row, span

SIMPY_EVENTS = 100_000
TRIALS = 2000


def _simpy_loop() -> None:
    def clock(environment: simpy.Environment) -> Iterator[simpy.Timeout]:
        for _ in range(SIMPY_EVENTS):
            yield environment.timeout(1)

    environment = simpy.Environment()
    environment.process(clock(environment))
    environment.run()


def run() -> None:
    header("Cluster", "Failovers/s", "Events/s", "SimPy events/s", "Ratio")
    for nodes, latency in [(3, 25), (5, 25), (7, 75)]:
        ours = partial(sv.simulate_failover, sv.Cluster(nodes, latency), TRIALS, rng=1, threads=1)
        times = best({"ours": ours, "simpy": _simpy_loop}, 50)
        rate, peer = ours().events.sum() / times["ours"], SIMPY_EVENTS / times["simpy"]
        rates = (f"{r / 1e6:.1f} million" for r in (rate, peer))
        row(
            f"{nodes} nodes, {latency} ms",
            f"{TRIALS / times['ours']:,.0f}",
            *rates,
            f"{rate / peer:.1f}×",
        )


def tune() -> None:
    clusters = {
        "5 nodes, 0.5 ms": sv.Cluster(5, 0.5),
        "3 nodes, 100 ms": sv.Cluster(3, 100),
        "7 nodes, 75 ms": sv.Cluster(7, 75),
        "16 nodes, 50 ms": sv.Cluster(16, 50),
        "5 nodes, 0.6 ms, `initial_timeout: 5s`": sv.Cluster(5, 0.6, sv.Settings("5s")),
        "5 nodes, 0.5 ms, `compute=1000`": sv.Cluster(5, 0.5, compute=1000),
        "9 nodes, 0.5 ms, `compute=1000`": sv.Cluster(9, 0.5, compute=1000),
        "5 nodes, 0.5 ms, `compute=3000`": sv.Cluster(5, 0.5, compute=3000),
        "16 nodes, 0.5 ms, `compute=100`": sv.Cluster(16, 0.5, compute=100),
        "16 nodes, 0.5 ms, `compute=1000`": sv.Cluster(16, 0.5, compute=1000),
        "3 and 500 data nodes, `compute=100`": sv.Cluster(3, 0.5, compute=100, data_nodes=500),
    }
    header("Cluster", "p99 now", "p99 advised", "Time to advise")
    for name, cluster in clusters.items():
        start = time.perf_counter()
        advice = sv.tune(cluster, rng=1, progress=False)
        taken = time.perf_counter() - start
        tails = (advice.findings[0].numbers[side] for side in ("before", "after"))
        now, advised = (span(millis / 1000) for millis in tails)
        row(name, now, "keep" if advice.keep_current else advised, span(taken))


def check() -> None:
    known = {"compute": 10, "disk": 3, "apply": 5}
    fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, 1), rng=1).cluster
    fitted = {name: getattr(fit, name) for name in ("compute", "disk", "apply", "processing")}
    large = partial(sv.Cluster.in_zones, {"a": 3, "b": 3, "c": 3}, 0.3, 2, data_nodes=100)
    patient = sv.Settings(initial_timeout="10s", duration="5s")
    clusters = {
        "3 nodes, known costs": sv.Cluster(3, 1, **known),
        "5 nodes, guessed costs": sv.Cluster(5, 1),
        "Large, known costs": large(**known),
        "Large, guessed costs": large(),
        "Large, looping": large(**known | {"compute": 1000}),
        "Large, timers of 10 s, guessed costs": large(settings=patient),
        "Large, timers of 10 s, costs from logs": large(settings=patient, **fitted),
    }
    header("Cluster", "Verdict", "Time")
    for name, cluster in clusters.items():
        start = time.perf_counter()
        found = sv.check(cluster, {"crash": "30s", "silent": "130s"}, rng=1, progress=False)
        row(name, found.verdict, span(time.perf_counter() - start))
