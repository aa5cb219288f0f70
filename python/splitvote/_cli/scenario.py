"""The flags for a cluster, its logs and a failure, which several commands share."""

from __future__ import annotations

from argparse import ArgumentParser
from typing import Any

from . import cluster, values

FAILURES = {
    "crash": "the leader's connections close",
    "silent": "the leader hangs",
    "rejoin": "a follower is cut off and returns",
    "cold_start": "every node restarts",
    "zone": "the leader's zone stops answering",
    "rolling_restart": "each electable node restarts in turn",
}


def add_arguments(parser: ArgumentParser, *, several: bool = False) -> None:
    cluster.add_arguments(parser, several=several)
    each: dict[str, Any] = {"action": values.Several} if several else {}
    add_logs(parser)
    add = parser.add_argument_group("failure").add_argument
    kinds = ", ".join(f"{name} ({story})" for name, story in FAILURES.items())
    about = f"what goes wrong, one or more of: {kinds}. Default: each kind in --logs, or else crash"
    add("--failure", choices=FAILURES, metavar="NAME", help=about, action=values.Adding)
    about = "number of other nodes that crash at the same moment (default: 0)"
    add("--down", type=values.number, default=0, metavar="N", help=about, **each)


def add_logs(parser: ArgumentParser) -> None:
    files: dict[str, Any] = {"nargs": "+", "action": "extend"}
    add = parser.add_argument_group("logs").add_argument
    about = (
        "the cluster's server logs, as files or folders; - reads standard input. They give the "
        "number of nodes, and how long each step takes"
    )
    add("--logs", metavar="LOGS", help=about, **files)
    about = "the settings files from the time of the logs, if the cluster has changed since"
    add("--logs-config", metavar="FILE", help=about, **files)
