"""``splitvote check``: one verdict on a cluster over every kind of failure, for CI."""

from __future__ import annotations

import inspect
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

import splitvote as sv

from .. import _render
from .._arguments import Misuse
from .._text import duration, shown
from . import cluster, output, scenario, values

SUMMARY = "check that a cluster recovers in time from every kind of failure"
EXAMPLE = (
    "splitvote check --config values.yaml --logs logs/ --ping 2ms --limit crash=5s "
    "--limit silent=70s"
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = (
        f"{parser.description}\nThe exit code is 0 if every row holds, 3 if one is missed, and 4 "
        "if one is unknown.\nTo compare clusters, give a flag several values. Several files "
        "after --config are not compared: together they describe one cluster."
    )
    cluster.add_arguments(parser, several=True)
    scenario.add_logs(parser)
    defaults = {name: p.default for name, p in inspect.signature(sv.check).parameters.items()}
    add = parser.add_argument_group("what must hold").add_argument
    about = (
        "longest time without a leader after one failure, such as crash=5s. The failures are "
        "crash, silent (the leader hangs), rolling_restart, cold_start and zone. Repeat the flag "
        "for each. A failure with no limit must end within ten minutes"
    )
    add("--limit", type=_limit, nargs="+", action="extend", metavar="NAME=TIME", help=about)
    about = f"share of outages that must stay within a limit (default: {defaults['quantile']})"
    add("--quantile", type=values.number, default=defaults["quantile"], metavar="Q", help=about)
    about = (
        "longest pause, such as a garbage collection, that the leader and every follower must "
        f"survive (default: {duration(defaults['pause'])})"
    )
    add("--pause", type=values.time, default=defaults["pause"], metavar="TIME", help=about)
    add_output = output.add_arguments(
        parser, csv=True, plot=False, details="the costs from the logs"
    )
    add_output("--junit", type=_junit_file, metavar="FILE", help="also write the rows as JUnit XML")


def run(options: Namespace) -> int:
    limits = dict(options.limit or ())
    if len(limits) < len(options.limit or ()):
        raise Misuse("a failure is named twice in ", "limit")
    values.warn_if_not_seconds("--pause", options.pause)
    found = sv.check(
        cluster.evidence(options, options.logs),
        limits,
        quantile=options.quantile,
        pause=options.pause,
        axes=cluster.axes(options),
        threads=options.threads,
        progress=options.progress,
    )
    output.show(found, options)
    if options.junit:
        options.junit.write_text(found.to_junit(), encoding="utf-8")
    if not found.passed:
        output.tell(found.verdict, _render.as_sentence(found))
    return output.EXIT_CODES.get(found.verdict, 0)


def _limit(text: str) -> tuple[str, object]:
    name, equals, time = (part.strip() for part in text.partition("="))
    if not (name and equals and time) or "=" in time:
        raise ArgumentTypeError(
            f"write one failure and its limit, as in crash=5s, got {shown(text)}"
        )
    return name, values.time(time)


def _junit_file(text: str) -> Path:
    return output.writable(text, [".xml"])
