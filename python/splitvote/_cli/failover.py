"""``splitvote failover``: how long the cluster has no leader, or a comparison of several."""

from __future__ import annotations

import inspect
from argparse import ArgumentParser, Namespace

import splitvote as sv

from .._text import duration
from . import cluster, output, scenario, values

SUMMARY = "predict how long a cluster stays without a leader"
EXAMPLE = (
    'splitvote failover --nodes 3 5 --latency 25ms --config opensearch.yml --require "p99<=9s"'
)
# A plot can vary one flag along its x axis, and two more between its curves.
MOST_PLOTTED = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = f"{parser.description}\nTo compare clusters, give a flag several values."
    scenario.add_arguments(parser, several=True)
    add = parser.add_argument_group("simulation").add_argument
    about = "number of failovers to simulate (default: 10,000, or fewer if that would take long)"
    add("--trials", type=values.number, metavar="N", help=about)
    horizon = inspect.signature(sv.predict).parameters["horizon"].default
    about = (
        f"give up on a failover that has not ended after this long (default: {duration(horizon)})"
    )
    add("--horizon", type=values.time, default=horizon, metavar="TIME", help=about)
    about = (
        'a limit on the outage, in quotes, such as "p99<=5s". The exit code is 3 if it is missed, '
        "and 4 if it could not be confirmed. Repeat the flag for more limits"
    )
    add("--require", action="append", default=[], metavar="LIMIT", help=about)
    output.add_arguments(parser, csv=True, details="the costs from the logs")


def run(options: Namespace) -> int:
    axes = cluster.axes(options)
    if options.plot and len(axes) > MOST_PLOTTED:
        raise ValueError(f"--plot can show at most {MOST_PLOTTED} flags with several values")
    found = sv.predict(
        cluster.evidence(options, options.logs),
        axes,
        failure=None if "failure" in axes else options.failure,
        down=options.down,
        require=options.require,
        trials=options.trials,
        horizon=options.horizon,
        threads=options.threads,
        progress=options.progress,
    )
    output.show(found, options)
    if options.plot:
        is_table = not found.failovers
        ax = sv.plot.failover_curve(found.to_dataset()) if is_table else sv.plot.failover(found)
        output.save(ax, options.plot)
    if found.verdict not in output.EXIT_CODES:
        return 0
    output.tell(found.verdict, " ".join(f for f in found.findings if f.kind == found.verdict))
    return output.EXIT_CODES[found.verdict]
