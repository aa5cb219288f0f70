"""The flags that describe a cluster."""

from __future__ import annotations

import itertools
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from io import BufferedReader
from typing import Any, cast

from .. import _core
from .._arguments import ms
from .._failover.cluster import COSTS, Cluster
from .._failover.distributions import LogNormal
from .._text import shown
from .._timers.settings import Settings
from . import values

ABOUT_COSTS = {
    "disk": "a durable write",
    "compute": "computing a cluster state",
    "apply": "applying a committed state",
    "processing": "sending or handling a message",
}


def add_arguments(parser: ArgumentParser) -> None:
    count: dict[str, Any] = {"type": values.number, "metavar": "N"}
    time: dict[str, Any] = {"type": values.distribution, "metavar": "TIME"}
    ping: dict[str, Any] = {"type": _half_of, "metavar": "TIME"}

    about = "A TIME is ms, or carries a unit. MEDIAN:P99, as in 25ms:80ms, is log-normal."
    group = parser.add_argument_group("cluster", about)
    add = group.add_argument
    add("--nodes", help="cluster-manager-eligible, the leader included", **count)
    add("--data-nodes", default=0, help="further members that are not (default: 0)", **count)
    either = group.add_mutually_exclusive_group().add_argument
    either("--latency", help="one way, which is half a ping", **time)
    either("--ping", dest="latency", help="or there and back", **ping)
    add("--config", metavar="FILE", help="opensearch.yml or a settings response; - reads stdin")
    about = f"such as 'elasticsearch 8.15' (default: that of the logs, or '{_core.SERVER}')"
    add("--server", metavar="NAME", help=about)
    for name, cost in COSTS.items():
        about = f"{ABOUT_COSTS[name]} (default: {cost.median:g}:{cost.p99:g})"
        add(f"--{name}", default=cost, help=about, **time)
    about = "to find a peer; more with TLS (default: %(default)s)"
    add("--probe-round-trips", default=_core.DEFAULT_PROBE_ROUND_TRIPS, help=about, **count)

    about = "With zones, --latency or --ping holds for each link that is not given here."
    group = parser.add_argument_group("zones", about)
    about = "the eligible nodes of each zone, as in a=2,b=2,c=1; in place of --nodes"
    group.add_argument("--zones", type=_zones, metavar="NAME=N,...", help=about)
    either = group.add_mutually_exclusive_group().add_argument
    either("--within", help="one way inside a zone", **time)
    either("--ping-within", dest="within", help="or there and back", **ping)
    pair: dict[str, Any] = {"action": "append", "dest": "between", "metavar": "A,B=TIME"}
    group.add_argument(
        "--between",
        type=lambda text: _pair(text, values.distribution),
        help="one way between two zones; repeat it for each pair",
        **pair,
    )
    group.add_argument(
        "--ping-between", type=lambda text: _pair(text, _half_of), help="or there and back", **pair
    )


def missing(options: Namespace) -> str:
    """What the flags for zones lack, if anything."""
    if options.zones:
        is_lacking = options.latency is None and (
            options.within is None or (len(options.zones) > 1 and not options.between)
        )
        return "--zones needs --latency or --ping, or --within and --between" if is_lacking else ""
    if options.within is not None or options.between:
        return "--within and --between need --zones"
    return ""


def read(options: Namespace) -> Cluster:
    names = ("data_nodes", "probe_round_trips", *COSTS)
    keywords = {"settings": _settings(options), **{name: getattr(options, name) for name in names}}
    zones, latency = options.zones, options.latency
    if not zones:
        return Cluster(options.nodes, latency, **keywords)
    if options.nodes not in (None, sum(zones.values())):
        raise ValueError(f"--nodes is {options.nodes}, but --zones has {sum(zones.values())}")
    between = dict(options.between or [])
    for a, b in itertools.combinations(zones, 2):
        if latency is not None and (b, a) not in between:
            between.setdefault((a, b), latency)
    within = latency if options.within is None else options.within
    return Cluster.in_zones(zones, within, between, **keywords)


def _settings(options: Namespace) -> Settings:
    source, server = options.config, _core.SERVER if options.server is None else options.server
    if source is None:
        return Settings(server=server)
    if source == "-":
        source = cast(BufferedReader, sys.stdin.buffer)
        if not source.peek(1):
            raise ValueError("--config - got nothing on standard input")
    return Settings.from_file(source, server=server)


def _half_of(text: str) -> float | LogNormal:
    """The latency that a ping stands for."""
    ping = values.distribution(text)
    try:
        if isinstance(ping, LogNormal):
            return LogNormal(ping.median / 2, ping.p99 / 2)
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
