"""Record failovers of a real OpenSearch cluster on loopback, and compare them with the prediction.

It needs Linux and micromamba. If you are root, each node runs under a user id of its own, so the
--prefix folder must be readable by all. A partial partition needs that.
"""

import argparse
import os
import signal
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
from tqdm import tqdm

import splitvote as sv

from . import catalogue, node, recorder, slowed, written
from .compare import MEASURES, distance, side_by_side
from .scenario import FAILURES, STEPS, Scenario


def record(options: argparse.Namespace, scenario: Scenario) -> None:
    if options.output.exists():
        raise SystemExit(f"{options.output} exists: pass --compare, or another --output")
    if scenario.failure == "partial" and os.geteuid() != 0:
        raise SystemExit("--failure partial needs root, to tell the nodes' connections apart")
    options.output.parent.mkdir(parents=True, exist_ok=True)
    node.install(options.prefix.absolute())
    failovers = recorder.record(
        scenario, options.trials, options.prefix.absolute(), options.port, options.logs
    )
    rows = []
    with closing(failovers):
        for row in tqdm(failovers, total=options.trials, unit="failover", disable=None):
            rows.append(row)
            pd.DataFrame(rows).to_csv(options.output, index=False)


def main() -> None:
    parser = argparse.ArgumentParser("python -m validation", description=__doc__)
    add = parser.add_argument
    add("--nodes", type=int, default=3, choices=range(3, 10), help="cluster-manager-eligible")
    add("--data-nodes", type=int, default=0, choices=range(6))
    add("--latency", type=float, default=25, help="one way, in ms")
    kinds = "; ".join(f"{name}: {story}" for name, story in FAILURES.items())
    add("--failure", choices=FAILURES, default="crash", help=kinds)
    for step in STEPS:
        add(f"--{step}", type=int, metavar="MS", help="a sleep added to that step, on every node")
    add("--config", type=Path, help="an opensearch.yml with the settings to try")
    add("--cap", type=float, default=300, metavar="S", help="when a trial counts as unsettled")
    add("--trials", type=int, default=100)
    add("--output", type=Path, default=Path("out/recording.csv"))
    add("--logs", type=Path, metavar="FOLDER", help="also keep the nodes' logs there, at DEBUG")
    add("--compare", action="store_true", help="only compare an existing --output")
    add("--prefix", type=Path, default=Path(".opensearch"), help="where to install")
    add("--port", type=int, default=21900, help="the first of 3 ports a node")
    add("--table", action="store_true", help="only compare the recordings in tests/data")
    add("--coverage", action="store_true", help="only check calibrate, on known costs")
    options = parser.parse_args()
    if options.table or options.coverage:
        print(catalogue.table() if options.table else f"{slowed.table()}\n\n{written.table()}")
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the nodes are stopped

    scenario = Scenario(
        options.nodes,
        options.latency,
        options.failure,
        sv.Settings.from_file(options.config) if options.config else sv.Settings(),
        options.data_nodes,
        {step: millis for step in STEPS if (millis := getattr(options, step))},
        options.cap,
    )
    if not options.compare:
        record(options, scenario)
    recorded, predicted = pd.read_csv(options.output), scenario.predict()
    print(side_by_side(recorded, predicted).round(1))
    for measure in MEASURES:
        if f"{measure}_ms" in recorded:
            share = distance(recorded[f"{measure}_ms"], getattr(predicted, measure))
            print(f"Wasserstein distance of {measure}: {share:.1%} of the recorded mean")


main()
