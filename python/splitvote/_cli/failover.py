"""``splitvote failover``: how long the cluster has no leader, or a comparison of several."""

from __future__ import annotations

import warnings
from argparse import ArgumentParser, Namespace

from .. import _core, plot
from .._arguments import seed_from
from .._execution import Execution
from .._failover.cluster import Cluster
from .._failover.failovers import Failovers
from .._failover.scenario import Scenario
from .._failover.simulate import DEFAULT_TRIALS, simulate_failover
from .._text import duration
from .._warn import warn
from . import cluster, config, output, scenario, values
from .comparison import Comparison
from .requirement import Missed, Requirement

SUMMARY = "predict how long a cluster stays without a leader; several values for a flag compare"
EXAMPLE = (
    'splitvote failover --nodes 3 5 --latency 25ms --config opensearch.yml --require "p99<=9s"'
)
# A trial whose elections loop costs thousands of times more than one that settles. So without
# --trials, each point gets this budget of simulated events, which is some seconds of work. Counting
# events instead of time keeps the number of trials the same on every machine.
EVENTS = 5 * 10**7
# If the budget allows fewer trials than this, a warning says so.
FEW = 32


def add_arguments(parser: ArgumentParser) -> None:
    scenario.add_arguments(parser, several=True)
    add = parser.add_argument_group("simulation").add_argument
    about = f"(default: {DEFAULT_TRIALS:,}, or fewer if each is costly)"
    add("--trials", type=values.number, metavar="N", help=about)
    about = f"after this, a trial is unsettled (default: {duration(_core.HORIZON)})"
    add("--horizon", type=values.time, default=_core.HORIZON, metavar="TIME", help=about)
    about = 'exit with 3 unless the time until serving meets this, as in "p99<=5s"; repeatable'
    add(
        "--require",
        type=Requirement.parse,
        action="append",
        default=[],
        metavar="LIMIT",
        help=about,
    )
    output.add_arguments(parser, csv=True)


def run(options: Namespace) -> None:
    comparison = Comparison(options)
    from_logs = scenario.prepare(options)
    options.seed = seed_from(options.seed)
    # The printed answer already says if no quorum is left.
    warnings.filterwarnings("ignore", "No quorum")
    # A bad value is refused before any point is run.
    points = [(point, cluster.read(point)) for point in comparison.points()]
    config.warn_of_contradictions([its_cluster for _, its_cluster in points])
    for point, its_cluster in points:
        if options.trials is None:
            failovers = _affordable(its_cluster, point)
        else:
            keywords = scenario.keywords(point) | {"horizon": options.horizon}
            failovers = simulate_failover(its_cluster, options.trials, **keywords)
        comparison.add(failovers)

    if options.json:
        output.print_json(comparison.document() | from_logs)
    elif options.csv:
        output.print_csv(comparison.rows())
    else:
        print(comparison.text() if comparison.axes else failovers)
    if options.plot:
        ax = comparison.plot() if comparison.axes else plot.failover(failovers, of="serving")
        output.save(ax, options.plot)
    if comparison.shortfalls:
        raise Missed("; ".join(comparison.shortfalls))


def _affordable(cluster: Cluster, options: Namespace) -> Failovers:
    """Simulates as many trials as fit into `EVENTS`, up to `DEFAULT_TRIALS`."""
    case = Scenario.of(cluster, options.failure, options.down, options.horizon, options.seed)
    with Execution(options.threads, None, options.progress, "failovers") as execution:
        failovers = Failovers._of(case, case.native.sample(DEFAULT_TRIALS, EVENTS, execution.how))
    if failovers.trials < FEW:
        warn(
            f"a trial of this cluster takes {failovers.events.mean() / 1e6:,.1f} million events, "
            f"so the usual {DEFAULT_TRIALS:,} would take far too long. For more than these few, "
            "pass --trials"
        )
    return failovers
