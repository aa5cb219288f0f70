"""Record failovers of a real OpenSearch cluster on loopback, and compare them with the prediction.

It needs Linux and micromamba. If you are root, each node runs under a user id of its own, so the
--prefix folder must be readable by all. A partition needs that.
"""

import argparse
import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

import splitvote as sv

from . import advised, catalogue, disturbances, node, slowed, written
from .compare import MEASURES, distance, side_by_side
from .recorder import Recorder
from .scenario import FAILURES, STEPS, VERSIONS, Scenario


def start(stack: ExitStack, options: argparse.Namespace, scenario: Scenario) -> Recorder:
    if scenario.failure in ("partial", "zone") and os.geteuid() != 0:
        raise SystemExit(f"--failure {scenario.failure} needs root, to tell connections apart")
    if scenario.slow_ms and scenario.version != VERSIONS[0]:
        raise SystemExit(f"only {VERSIONS[0]} can be slowed: give this version --indices instead")
    if scenario.failure == "cold_start" and scenario.version != VERSIONS[0]:
        raise SystemExit(f"only the nodes of {VERSIONS[0]} can be made to start together")
    prefix = options.prefix.absolute() / scenario.version
    node.install(prefix, scenario.version)
    log = node.DEFAULT_LOG if options.advise else node.DEBUG_LOG if options.logs else {}
    return Recorder(stack, scenario, prefix, options.port, log)


def record(options: argparse.Namespace, scenario: Scenario) -> None:
    if options.output.exists():
        raise SystemExit(f"{options.output} exists: pass --compare, or another --output")
    options.output.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        recorder = start(stack, options, scenario)
        if options.logs:
            stack.enter_context(recorder.keeping_logs(options.logs))
        recorder.record(options.trials, options.output)


def advise(options: argparse.Namespace, scenario: Scenario) -> None:
    if options.advise.exists():
        raise SystemExit(f"{options.advise} exists: pass another folder to --advise")
    with ExitStack() as stack:
        advised.record(start(stack, options, scenario), scenario, options.trials, options.advise)
    print(advised.table([options.advise]))


def main() -> None:
    parser = argparse.ArgumentParser("python -m validation", description=__doc__)
    add = parser.add_argument
    add("--nodes", type=int, default=3, choices=range(3, 10), help="cluster-manager-eligible")
    add("--data-nodes", type=int, default=0, choices=range(6))
    add("--latency", type=float, default=25, help="one way, in ms")
    kinds = "; ".join(f"{name}: {story}" for name, story in FAILURES.items())
    add("--failure", choices=FAILURES, default="crash", help=kinds)
    add("--zones", default="", help="a letter for each eligible node's zone, such as aabbc")
    add("--pause", type=float, default=[0], nargs="+", metavar="MS", help="each is tried in turn")
    for step in STEPS:
        add(f"--{step}", type=int, metavar="MS", help="a sleep added to that step, on every node")
    add("--indices", type=int, default=0, help="real indices to create, for a large state")
    add("--shards", type=int, default=5, help="of each index")
    add("--version", choices=VERSIONS, default=VERSIONS[0], help="of OpenSearch")
    add("--config", type=Path, help="an opensearch.yml with the settings to try")
    add("--cap", type=float, default=300, metavar="S", help="when a trial counts as unsettled")
    add("--trials", type=int, default=100)
    add("--output", type=Path, default=Path("out/recording.csv"))
    add("--logs", type=Path, metavar="FOLDER", help="also keep the nodes' logs there, at DEBUG")
    about = (
        "follow the advice from the default logs, record before and after, and keep it all there"
    )
    add("--advise", type=Path, metavar="FOLDER", help=about)
    add("--compare", action="store_true", help="only compare an existing --output")
    add("--prefix", type=Path, default=Path(".opensearch"), help="where to install")
    add("--port", type=int, default=21900, help="the first of 3 ports a node")
    add("--table", action="store_true", help="only compare the recordings in tests/data")
    add("--coverage", action="store_true", help="only check calibrate, on known costs")
    options = parser.parse_args()
    if options.table or options.coverage:
        parts = (catalogue, disturbances, advised) if options.table else (slowed, written)
        print(*(part.table() for part in parts), sep="\n\n")
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the nodes are stopped

    server = f"opensearch {options.version}"
    scenario = Scenario(
        options.nodes,
        options.latency,
        options.failure,
        sv.Settings.from_file(options.config, server=server)
        if options.config
        else sv.Settings(server=server),
        options.data_nodes,
        {step: millis for step in STEPS if (millis := getattr(options, step))},
        options.cap,
        options.indices,
        options.shards,
        options.version,
        options.zones,
        tuple(options.pause),
    )
    if options.advise:
        advise(options, scenario)
        return
    if not options.compare:
        record(options, scenario)
    recorded = pd.read_csv(options.output)
    if scenario.failure in disturbances.FAILURES:
        print(pd.DataFrame(disturbances.compare(recorded, scenario)).to_string(index=False))
        return
    predicted = scenario.predict()
    print(side_by_side(recorded, predicted).round(1))
    for measure in MEASURES:
        if f"{measure}_ms" in recorded:
            share = distance(recorded[f"{measure}_ms"], getattr(predicted, measure))
            print(f"Wasserstein distance of {measure}: {share:.1%} of the recorded mean")


main()
