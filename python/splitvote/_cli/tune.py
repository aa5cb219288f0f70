"""``splitvote tune``: what to change, if anything."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from .. import plot
from .._failover.tune import MIN_GAIN, MIN_RELATIVE_GAIN, QUANTILE, tune
from .._text import duration
from . import output, scenario, values

SUMMARY = "search for election settings that shorten the failover"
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
    output.add_arguments(parser)


def run(options: Namespace) -> None:
    cluster, from_logs = scenario.read(options)
    advice = tune(
        cluster,
        quantile=options.quantile,
        min_gain=options.min_gain,
        min_relative_gain=options.min_relative_gain,
        **scenario.keywords(options),
    )
    if options.json:
        answer = {
            "keep_current": advice.keep_current,
            "reason": advice.reason,
            "quantile": advice.quantile,
            "settings": asdict(advice.settings),
            "yaml": advice.settings.to_yaml(),
            "before": scenario.found(advice.before) | {"stressed": advice.stressed_before},
            "after": scenario.found(advice.after) | {"stressed": advice.stressed_after},
        }
        output.print_json(scenario.given(advice.before) | answer | from_logs)
    else:
        print(advice)
    if options.plot:
        output.save(plot.failover(advice, of="serving"), options.plot)
