"""``splitvote failover``: how long the cluster has no leader."""

import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

from .. import _core, plot
from .._failover.failovers import Failovers
from .._failover.simulate import DEFAULT_TRIALS, simulate_failover
from .._text import duration
from . import output, scenario, values

SUMMARY = "predict how long a cluster stays without a leader"
EXAMPLE = "splitvote failover --nodes 5 --latency 25ms --config opensearch.yml"
# A trial that loops costs thousands of times more than one that settles, so unless a number of
# trials is asked for, a few first ones show how many fit into some seconds of work.
FIRST_TRIALS = (2, 32)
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
    cluster, from_logs = scenario.read(options)
    keywords = scenario.keywords(options) | {"horizon": options.horizon}
    simulate: Callable[..., Failovers] = partial(simulate_failover, cluster, **keywords)
    warnings.filterwarnings("ignore", "No quorum")  # the answer says so
    failovers = _affordable(simulate) if options.trials is None else simulate(options.trials)
    if options.json:
        output.print_json(scenario.given(failovers) | scenario.found(failovers) | from_logs)
    else:
        print(failovers)
    if options.plot:
        output.save(plot.failover(failovers, of="serving"), options.plot)


def _affordable(simulate: Callable[..., Failovers]) -> Failovers:
    for first in FIRST_TRIALS:
        failovers = simulate(first)
        simulate = partial(simulate, rng=failovers.seed)
        events = max(failovers.events.mean(), 1)
        if FIRST_TRIALS[-1] * events > 2 * EVENTS:
            break
    affordable = int(EVENTS / events)
    trials = min(round(affordable, 1 - len(str(affordable))), DEFAULT_TRIALS)
    if trials < FIRST_TRIALS[-1]:
        warnings.warn(
            f"a trial of this cluster takes {events / 1e6:,.1f} million events, so the usual "
            f"{DEFAULT_TRIALS:,} would take far too long. For more than these few, pass --trials",
            RuntimeWarning,
            stacklevel=1,
        )
    return simulate(trials) if trials > 2 * failovers.trials else failovers
