"""``splitvote tune``: what to change, if anything."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from .. import _core, plot
from .._failover.advice import Margins
from .._failover.failovers import Failovers
from .._failover.tune import MIN_GAIN, MIN_RELATIVE_GAIN, PAUSE, QUANTILE, tune
from .._text import duration
from . import cluster, config, output, scenario, values

SUMMARY = "search for settings that shorten the failover"
EXAMPLE = "splitvote tune --nodes 3 --latency 100ms --config opensearch.yml"


def add_arguments(parser: ArgumentParser) -> None:
    scenario.add_arguments(parser)
    add = parser.add_argument_group("goal").add_argument
    about = "of the time until serving, to minimise (default: %(default)s)"
    add("--quantile", type=values.number, default=QUANTILE, metavar="Q", help=about)
    about = f"the least that is worth a restart (default: {duration(MIN_GAIN)})"
    add("--min-gain", type=values.time, default=MIN_GAIN, metavar="TIME", help=about)
    about = "and the least as a share (default: %(default)s)"
    add(
        "--min-relative-gain",
        type=values.number,
        default=MIN_RELATIVE_GAIN,
        metavar="SHARE",
        help=about,
    )
    about = f"that a healthy leader must survive, if nodes fall silent (default: {duration(PAUSE)})"
    add("--pause", type=values.time, default=PAUSE, metavar="TIME", help=about)
    output.add_arguments(parser)


def run(options: Namespace) -> None:
    from_logs = scenario.prepare(options)
    current = cluster.read(options)
    config.warn_of_contradictions([current])
    advice = tune(
        current,
        quantile=options.quantile,
        min_gain=options.min_gain,
        min_relative_gain=options.min_relative_gain,
        pause=options.pause,
        **scenario.keywords(options),
    )
    if options.json:
        answer = {
            "keep_current": advice.keep_current,
            "reason": advice.reason,
            "quantile": advice.quantile,
            "settings": asdict(advice.settings),
            "yaml": advice.settings.to_yaml(),
            "lines": advice._lines(),
            "before": _side(advice.before, advice.stressed_before, advice._margins[0]),
            "after": _side(advice.after, advice.stressed_after, advice._margins[1]),
        }
        output.print_json(scenario.given(advice.before) | answer | from_logs)
    else:
        print(advice)
    if options.plot:
        output.save(plot.failover(advice, of="serving"), options.plot)


def _side(failovers: Failovers, stressed: float, margins: Margins) -> dict[str, Any]:
    """The JSON for the current or the advised settings."""
    return scenario.found(failovers) | {
        "stressed": stressed,
        "cold_start": margins.cold_start,
        # Infinity would be printed as null, which here means that no quorum is left. So cap the
        # headroom at the largest cost that is searched.
        "headroom": {
            key: min(most, _core.CLIFF_STEPS[-1]) for key, most in margins.headroom.items()
        },
        "longest_pause": margins.pause,
    }
