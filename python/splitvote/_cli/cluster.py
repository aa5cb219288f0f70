"""The flags that describe a cluster."""

from __future__ import annotations

import itertools
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any

from .. import _core
from .._arguments import ms
from .._config.keys import SPECS
from .._failover.cluster import COSTS, Cluster
from .._failover.distributions import LogNormal
from .._text import shown
from .._timers.settings import Settings
from .._warn import warn
from . import values

ABOUT_COSTS = {
    "disk": "a durable write",
    "compute": "computing a cluster state",
    "apply": "applying a committed state",
    "processing": "sending or handling a message",
}
# The settings that have a flag. The others come from --config alone.
SETTINGS = (
    "initial_timeout",
    "back_off_time",
    "max_timeout",
    "duration",
    "leader_check_timeout",
    "publish_timeout",
)
# A small number with no unit, given for one of these, was probably not meant as milliseconds.
USUALLY_SECONDS = ("leader_check_timeout", "publish_timeout")


class Incomplete(Exception):
    """A needed flag is missing. This shows only after parsing, once ``--config`` has been read and
    has not supplied the value."""


def add_arguments(
    parser: ArgumentParser, *, several: bool = False, has_operands: bool = False
) -> None:
    """Adds the flags. With `several`, most take a list of values to compare. `has_operands` says
    that the command also takes positional arguments."""
    each: dict[str, Any] = {"action": values.Several} if several else {}
    count = {"type": values.number, "metavar": "N", **each}
    time = {"type": values.distribution, "metavar": "TIME", **each}
    ping = {"type": _half_of, "metavar": "TIME", **each}
    parser.set_defaults(several={})

    about = "A TIME is ms, or carries a unit. MEDIAN:P99, as in 25ms:80ms, is log-normal."
    group = parser.add_argument_group("cluster", about)
    add = group.add_argument
    add(
        "--nodes",
        help="cluster-manager-eligible, the leader included (default: as in --config)",
        **count,
    )
    add(
        "--data-nodes", help="further members that are not (default: as in --config, or 0)", **count
    )
    either = group.add_mutually_exclusive_group().add_argument
    either("--latency", help="one way, which is half a ping", **time)
    either("--ping", dest="latency", help="or there and back", **ping)
    about = (
        "opensearch.yml, Helm values, manifests, a Compose file or a settings response; "
        "repeat it to combine files; - reads stdin"
    )
    # If the command has positional arguments, --config takes one file, or it would swallow them.
    files: dict[str, Any] = (
        {"action": "append"} if has_operands else {"action": "extend", "nargs": "+"}
    )
    add("--config", metavar="FILE", help=about, **files)
    about = (
        f"such as 'elasticsearch 8.15' (default: as in the logs or --config, or '{_core.SERVER}')"
    )
    add("--server", metavar="NAME", help=about, **each)
    for name, cost in COSTS.items():
        about = f"{ABOUT_COSTS[name]} (default: {cost.median:g}:{cost.p99:g})"
        add(f"--{name}", default=cost, help=about, **time)
    about = "to find a peer; more with TLS (default: %(default)s)"
    add("--probe-round-trips", default=_core.DEFAULT_PROBE_ROUND_TRIPS, help=about, **count)

    add = parser.add_argument_group("settings", "These override --config.").add_argument
    for name in SETTINGS:
        add(values.flag(name), type=values.time, metavar="TIME", help=SPECS[name].key, **each)

    about = "With zones, --latency or --ping holds for each link that is not given here."
    group = parser.add_argument_group("zones", about)
    about = "the eligible nodes of each zone, as in a=2,b=2,c=1; in place of --nodes"
    group.add_argument("--zones", type=_zones, action=values.Last, metavar="NAME=N,...", help=about)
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


def has_latency(options: Namespace) -> bool:
    return options.latency is not None or options.within is not None


def missing(options: Namespace) -> str:
    """An error message if the flags for zones are incomplete, or else ""."""
    if options.zones:
        is_lacking = options.latency is None and (
            options.within is None or (len(options.zones) > 1 and not options.between)
        )
        return "--zones needs --latency or --ping, or --within and --between" if is_lacking else ""
    if options.within is not None or options.between:
        return "--within and --between need --zones"
    return ""


def read(options: Namespace) -> Cluster:
    """The cluster that the flags describe. `config.load` must have been called."""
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
    if options.files:
        settings: Settings = options.files.settings(options.server)
    else:
        settings = Settings(server=_core.SERVER if options.server is None else options.server)
    given = {name: getattr(options, name) for name in SETTINGS}
    for name in USUALLY_SECONDS:
        if isinstance(bare := given[name], int) and 0 < bare < 1000:
            warn(f"{values.flag(name)} {bare} is {bare}ms: for seconds, write {bare}s", UserWarning)
    return settings.replace(**{name: value for name, value in given.items() if value is not None})


def _half_of(text: str) -> float | LogNormal:
    """Parses a ping, which is a round trip, and returns the one-way latency."""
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
