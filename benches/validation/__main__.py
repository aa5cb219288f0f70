"""Record failovers of a real OpenSearch cluster on loopback, and compare them with the prediction.

It needs Linux and micromamba. If you are root, the nodes run as the user "nobody", who must be able
to read the --prefix folder.
"""

import argparse
import signal
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
from tqdm import tqdm

import splitvote as sv

from . import node, recorder
from .compare import distance, predict, side_by_side


def record(options: argparse.Namespace, settings: sv.Settings) -> None:
    if options.output.exists():
        raise SystemExit(f"{options.output} exists: pass --compare, or another --output")
    options.output.parent.mkdir(parents=True, exist_ok=True)
    node.install(options.prefix.absolute())
    failovers = recorder.record(
        nodes=options.nodes,
        latency_ms=options.latency,
        failure=options.failure,
        settings=dict(line.split(": ") for line in settings.to_yaml().splitlines()),
        check_interval_ms=settings.leader_check_interval,
        trials=options.trials,
        prefix=options.prefix.absolute(),
        base_port=options.port,
    )
    rows = []
    with closing(failovers):
        for row in tqdm(failovers, total=options.trials, unit="failover", disable=None):
            rows.append(row)
            pd.DataFrame(rows).to_csv(options.output, index=False)


def main() -> None:
    parser = argparse.ArgumentParser("python -m validation", description=__doc__)
    parser.add_argument("--nodes", type=int, default=3, choices=range(3, 10))
    parser.add_argument("--latency", type=float, default=25, help="one way, in ms")
    parser.add_argument("--failure", choices=["crash", "silent"], default="crash")
    parser.add_argument("--config", type=Path, help="an opensearch.yml with the settings to try")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--output", type=Path, default=Path("out/recording.csv"))
    parser.add_argument("--compare", action="store_true", help="only compare an existing --output")
    parser.add_argument("--prefix", type=Path, default=Path(".opensearch"), help="where to install")
    parser.add_argument("--port", type=int, default=21900, help="the first of 3 ports a node")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the nodes are stopped

    settings = sv.Settings.from_file(options.config) if options.config else sv.Settings()
    predicted = predict(options.nodes, options.latency, settings, options.failure)
    if not options.compare:
        record(options, settings)
    recorded = pd.read_csv(options.output)
    print(side_by_side(recorded, predicted).round(1))
    share = distance(recorded.stable_commit_ms, predicted.stable_commit)
    print(f"Wasserstein distance of settled trials: {share:.1%} of the recorded mean")


main()
