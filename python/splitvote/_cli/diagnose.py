"""``splitvote diagnose``: the elections in a cluster's logs, and what they say of its costs."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from .. import plot
from .._arguments import whole
from .._logs.history import History, Spell, stamp
from . import cluster, config, logs, output, values

SUMMARY = "find the elections in server logs, what went wrong, and the costs behind it"
EXAMPLE = "splitvote diagnose logs/ --ping 1ms --plot election.png"
COLUMNS = ("lost", "serving", "duration", "old_leader", "leader", "terms", "cause")


def add_arguments(parser: ArgumentParser) -> None:
    about = "files or folders, plain or gzipped; - or none reads stdin"
    parser.add_argument("logs", nargs="*", metavar="LOGS", help=about)
    about = "the one that --plot draws (default: the longest)"
    parser.add_argument("--election", type=values.number, metavar="I", help=about)
    cluster.add_arguments(parser, has_operands=True)
    output.add_arguments(parser, csv=True)
    parser.set_defaults(missing=_missing)


def _missing(options: Namespace) -> str:
    if not options.logs and (sys.stdin is None or sys.stdin.isatty()):
        return "name the logs, or pipe them in"
    # The files may supply the zones, so with --config `run` checks this after reading them.
    return "" if options.config else cluster.missing(options)


def run(options: Namespace) -> None:
    options.logs = options.logs or ["-"]
    config.load(options)
    if lack := cluster.missing(options):
        raise cluster.Incomplete(lack)
    history = logs.read(options)
    rows = [_row(spell) for spell in history._spells]
    if options.plot and rows and options.election is not None:  # refused before the report
        whole("--election", options.election, (0, len(rows) - 1))
    if options.csv:
        output.print_csv(rows, COLUMNS)
    elif options.json:
        fit = logs.calibration(logs.calibrated(history, options))
        output.print_json({"elections": rows, **_rest(history), "calibration": fit})
    else:
        print(history, flush=True)
        # Calibrate only if the logs hold some timing to fit the costs to.
        if any(history._evidence.values()):
            print(f"\n{logs.calibrated(history, options)}")
    if options.plot:
        if not rows:
            raise ValueError("--plot has nothing to draw, as the logs show no election")
        chosen = history._longest_first()[0] if options.election is None else options.election
        output.save(plot.timeline(history.trace(chosen)), options.plot)


def _row(spell: Spell) -> dict[str, Any]:
    row = {name: getattr(spell, name) for name in COLUMNS}
    for name in ("lost", "serving"):
        row[name] = row[name] and stamp(row[name]).isoformat(timespec="milliseconds")
    return row


def _rest(history: History) -> dict[str, Any]:
    """The parts of the JSON answer other than the elections and the calibration."""
    findings = [
        {
            **{name: getattr(finding, name) for name in ("kind", "text", "advice")},
            "lines": [dict(zip(("file", "line", "text"), x, strict=True)) for x in finding.lines],
        }
        for finding in history.findings
    ]
    return {"findings": findings, "nodes": list(history.nodes), "server": history.server}
