"""``splitvote failover``: how long the cluster has no leader."""

import warnings
from argparse import ArgumentParser, Namespace

from .. import _core, plot
from .._failover.simulate import DEFAULT_TRIALS, simulate_failover
from .._text import duration
from . import output, scenario, values

SUMMARY = "predict how long a cluster stays without a leader"
EXAMPLE = "splitvote failover --nodes 5 --latency 25ms --config opensearch.yml"
# A trial that loops costs thousands of times more than one that settles, so unless a number of
# trials is asked for, a few first ones show how many fit into some seconds of work.
FIRST_TRIALS = 32
EVENTS = 5 * 10**7


def add_arguments(parser: ArgumentParser) -> None:
    scenario.add_arguments(parser)
    add = parser.add_argument_group("simulation").add_argument
    about = f"(default: {DEFAULT_TRIALS:,}, or fewer if each is costly)"
    add("--trials", type=values.number, metavar="N", help=about)
    about = f"after this, a trial is unsettled (default: {duration(_core.HORIZON)})"
    add("--horizon", type=values.time, default=_core.HORIZON, metavar="TIME", help=about)
    output.add_arguments(parser)


def run(options: Namespace) -> None:
    cluster, trials = scenario.cluster(options), options.trials
    keywords = scenario.keywords(options) | {"horizon": options.horizon}
    warnings.filterwarnings("ignore", "No quorum")  # the answer says so
    if trials is None:
        failovers = simulate_failover(cluster, FIRST_TRIALS, **keywords)
        affordable = int(EVENTS / max(failovers.events.mean(), 1))
        trials = min(round(affordable, 1 - len(str(affordable))), DEFAULT_TRIALS)
        if trials > 2 * FIRST_TRIALS:
            keywords["rng"] = failovers.seed
            failovers = simulate_failover(cluster, trials, **keywords)
    else:
        failovers = simulate_failover(cluster, trials, **keywords)
    if options.json:
        output.print_json(scenario.given(failovers) | scenario.found(failovers))
    else:
        print(failovers)
    if options.plot:
        output.save(plot.failover(failovers), options.plot)
