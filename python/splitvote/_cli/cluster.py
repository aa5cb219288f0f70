"""The flags that describe a cluster, and the `Evidence` that they stand for."""

from __future__ import annotations

import inspect
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import IO, Any

import splitvote as sv

from .._arguments import ms
from .._render.hints import flag
from .._text import shown
from . import values
from .streams import standard_input

COSTS = {
    "disk": "time to write a cluster state to disk",
    "compute": "time to compute a new cluster state",
    "apply": "time to apply a committed cluster state",
    "full_write": "extra time to write the whole cluster state, as is done after an election",
    "processing": "time to send or handle one message",
}
# The settings that have a flag. The others come from --config alone.
SETTINGS = {
    "initial_timeout": "longest random wait before a node's first election attempt",
    "back_off_time": "how much longer that wait may be at each further attempt",
    "max_timeout": "the most that this wait may grow to",
    "duration": "time that an attempt is given before the next one is scheduled",
    "leader_check_timeout": "how long a follower waits for the leader to answer a health check",
    "publish_timeout": "how long the leader waits for the other nodes to apply a cluster state",
}
# The flags that are arguments of `sv.Evidence`, by the same name.
GIVEN = ("nodes", "data_nodes", "latency", "server", "probe_round_trips", "zones", "within")
# A small number with no unit, given for one of these, was probably not meant as milliseconds.
USUALLY_SECONDS = ("leader_check_timeout", "publish_timeout")


def add_arguments(
    parser: ArgumentParser, *, several: bool = False, has_operands: bool = False
) -> None:
    """Adds the flags. With `several`, most take a list of values to compare. `has_operands` says
    that the command also takes positional arguments."""
    each: dict[str, Any] = {"action": values.Several} if several else {}
    count = {"type": values.number, "metavar": "N", **each}
    time = {"type": values.distribution, "metavar": "TIME", **each}
    ping = {"type": _half_of, "metavar": "TIME", **each}
    defaults = {name: p.default for name, p in inspect.signature(sv.Cluster).parameters.items()}
    parser.set_defaults(several={})

    group = parser.add_argument_group(
        "cluster",
        "A TIME is a number of milliseconds, or has a unit, as in 2s. For a time that varies,\n"
        "write its median and its 99th percentile, as in 25ms:80ms.",
    )
    add = group.add_argument
    about = (
        "number of nodes that can be elected, the leader included (default: from the files or logs)"
    )
    add("--nodes", help=about, **count)
    about = "number of nodes that cannot be elected (default: from --config, or 0)"
    add("--data-nodes", help=about, **count)
    either = group.add_mutually_exclusive_group().add_argument
    either("--ping", dest="latency", help="round-trip time between two nodes, such as 2ms", **ping)
    either("--latency", help="one-way time between two nodes, which is half the ping", **time)
    about = (
        "the cluster's settings: opensearch.yml, Helm values, Kubernetes manifests, a Compose file "
        "or a saved response of the settings API. Several files combine, and - reads standard input"
    )
    # If the command has positional arguments, --config takes one file, or it would swallow them.
    files: dict[str, Any] = (
        {"action": "append"} if has_operands else {"action": "extend", "nargs": "+"}
    )
    add("--config", metavar="FILE", help=about, **files)
    about = (
        "product and version, such as 'elasticsearch 8.15' (default: from the logs or --config, or "
        f"'{defaults['settings'].server}')"
    )
    add("--server", metavar="NAME", help=about, **each)
    for name, about in COSTS.items():
        usual = defaults[name]
        guess = f"a guess of {usual.median:g}ms:{usual.p99:g}ms" if usual else "0"
        add(flag(name), help=f"{about} (default: from the logs, or {guess})", **time)
    about = "round trips that it takes to connect to another node; TLS needs more than the default"
    add("--probe-round-trips", help=f"{about} of {defaults['probe_round_trips']}", **count)

    about = "These override --config. The first four are the server's cluster.election.* settings."
    add = parser.add_argument_group("settings", about).add_argument
    for name, about in SETTINGS.items():
        add(flag(name), type=values.time, metavar="TIME", help=about, **each)

    about = "With zones, --ping or --latency applies to every link that these flags do not cover."
    group = parser.add_argument_group("zones", about)
    add = group.add_argument
    about = "number of electable nodes in each zone, as in a=2,b=2,c=1. It replaces --nodes"
    about += ". To compare layouts, put spaces between them" * several
    layouts: dict[str, Any] = {"action": values.Spaced} if several else {}
    add("--zones", type=_zones, metavar="NAME=N,...", help=about, **layouts)
    either = group.add_mutually_exclusive_group().add_argument
    either("--ping-within", dest="within", help="round-trip time inside a zone", **ping)
    either("--within", help="one-way time inside a zone", **time)
    pair: dict[str, Any] = {"action": "append", "dest": "between", "metavar": "A,B=TIME"}
    about = "time between two zones. Repeat the flag for each pair"
    add(
        "--ping-between",
        type=lambda text: _pair(text, _half_of),
        help=f"round-trip {about}",
        **pair,
    )
    add(
        "--between",
        type=lambda text: _pair(text, values.distribution),
        help=f"one-way {about}",
        **pair,
    )


def evidence(options: Namespace, logs: list[str] | None) -> sv.Evidence:
    """Where a flag has several values, the logs are taken to come from a cluster with the first."""
    return sv.Evidence(**arguments(options, logs))


def arguments(options: Namespace, logs: list[str] | None) -> dict[str, Any]:
    """The flags, as the keywords of `Evidence`."""
    given = {name: getattr(options, name) for name in (*GIVEN, *COSTS, *SETTINGS)}
    if "nodes" in axes(options):
        # The logs and the files have one size, which need not be the first of those compared.
        del given["nodes"]
    for name in USUALLY_SECONDS:
        for bare in options.several.get(name, [given[name]]):
            values.warn_if_not_seconds(flag(name), bare)
    then = getattr(options, "logs_config", None)
    if [*(options.config or ()), *(logs or ()), *(then or ())].count("-") > 1:
        raise ValueError("standard input can be read only once, but - is given more than once")
    return given | {
        "config": _sources("--config -", options.config),
        "logs": _sources("a log", logs),
        "logs_config": _sources("--logs-config -", then),
        "between": dict(options.between) if options.between else None,
        "rng": options.seed,
        "threads": options.threads,
        "progress": options.progress,
    }


def axes(options: Namespace) -> dict[str, list[Any]]:
    """The values of each flag that has several."""
    return {name: given for name, given in options.several.items() if len(given) > 1}


def _sources(what: str, names: list[str] | None) -> list[str | IO[bytes]] | None:
    return None if names is None else [standard_input(what) if x == "-" else x for x in names]


def _half_of(text: str) -> float | sv.LogNormal:
    """Parses a ping, which is a round trip, and returns the one-way latency."""
    ping = values.distribution(text)
    try:
        if isinstance(ping, sv.LogNormal):
            return sv.LogNormal(ping.median / 2, ping.p99 / 2)
        return ms("a ping", ping) / 2
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _zones(text: str) -> dict[str, int]:
    zones: dict[str, int] = {}
    for item in text.split(","):
        name, _, size = (part.strip() for part in item.rpartition("="))
        if not name or not size.isdecimal():
            raise ArgumentTypeError(f"write zones as a=2,b=2,c=1, got {shown(text)}")
        if name in zones:
            raise ArgumentTypeError(f"the zone {shown(name)} is given twice")
        zones[name] = int(size)
    return zones


def _pair(text: str, read_time: Callable[[str], object]) -> tuple[tuple[str, ...], object]:
    names, _, time = text.rpartition("=")
    pair = tuple(name.strip() for name in names.split(","))
    if len(pair) != 2:
        raise ArgumentTypeError(
            f"write two zones and a time, as in a,b=2ms, got {shown(text)}; "
            "--latency or --ping sets one time between all zones"
        )
    return pair, read_time(time)
