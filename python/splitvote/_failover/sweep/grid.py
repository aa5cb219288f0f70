"""The points of a sweep of failovers, and their coordinates."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from typing import Any

from ..._arguments import UINT64, instance, whole, whole_ms, wrong_type
from ..._axes import axis, check_size, in_whole_ms, in_whole_steps
from ..._config.keys import SPECS, server_name
from ..._laws.distributions import LogNormal, distribution
from ..._laws.table import Table
from ..._text import duration, encodable, shown
from ..assemble import OF_SETTINGS
from ..cluster import COSTS, Cluster
from ..scenario import Scenario

MOST_POINTS = 10**5
# The names that an axis may have, by the kind of its values and by what it replaces.
COUNTS = ("nodes", "data_nodes", "probe_round_trips", "down")
TIMES = ("latency", "within", *COSTS)
OF_CLUSTER = tuple(field.name for field in fields(Cluster))
NAMES = (*OF_CLUSTER, *OF_SETTINGS, "cluster", "failure", "down")


@dataclass(frozen=True)
class Axis:
    """One axis: the `values` that are simulated, and the `labels` that are their coordinates."""

    name: str
    labels: tuple[Hashable, ...]
    values: tuple[Any, ...]

    @classmethod
    def of(cls, name: str, given: object) -> Axis:
        if isinstance(given, Mapping):
            # Labels stay numbers if all are numbers that a float can hold. Otherwise all are text.
            is_numeric = all(type(key) in (int, float) and abs(key) < 2**53 for key in given)
            keys = [key if is_numeric else encodable(str(key)) for key in given]
            return cls(name, axis(name, keys, lambda key: key), tuple(given.values()))
        if name in SPECS and not SPECS[name].is_count:
            given = in_whole_ms(name, given)
        elif name in SPECS or name in COUNTS:
            given = in_whole_steps(given)
        values = axis(name, given, lambda value: _plain(name, value))
        if all(isinstance(value, int | float) for value in values):
            return cls(name, values, values)
        # A log-normal is labelled by its median, unless two values would then share a label.
        medians = tuple(getattr(value, "median", value) for value in values)
        is_numeric = all(isinstance(m, float) for m in medians) and len(set(medians)) == len(values)
        return cls(name, medians if is_numeric else tuple(map(str, values)), values)

    @property
    def is_time(self) -> bool:
        is_setting = self.name in SPECS and not SPECS[self.name].is_count
        return (is_setting or self.name in TIMES) and not isinstance(self.labels[0], str)

    def cell(self, label: Any) -> str:
        """The value with that label, as a table shows it."""
        value = self.values[self.labels.index(label)]
        if isinstance(value, LogNormal):
            return f"{duration(value.median)}, p99 {duration(value.p99)}"
        return duration(label) if self.is_time else str(label)


def _known(name: object) -> str:
    if not isinstance(name, str):
        raise wrong_type("each name in axes", "a string", name)
    if name in NAMES:
        return name
    hints = (f". Did you mean {near!r}?" for near in get_close_matches(name[:100], NAMES, 1))
    raise ValueError(
        "each name in axes must be an argument of Cluster or Settings, or 'cluster', 'failure' or "
        f"'down', got {shown(name)}{''.join(hints)}"
    )


def _plain(name: str, value: Any) -> Hashable:
    """One value of an axis in canonical form, so that "2s" and 2000 are the same coordinate.

    A value that cannot be a coordinate, such as a matrix, is refused: it needs a label.
    """
    if name in SPECS:
        return (whole if SPECS[name].is_count else whole_ms)(name, value, UINT64)
    is_count = name in COUNTS or (name == "leader" and value is not None)
    if is_count and not isinstance(value, list | tuple):
        return whole(name, value, UINT64)
    if name == "server":
        return server_name(value)
    if name in TIMES and not isinstance(value, list | tuple) and getattr(value, "ndim", 0) == 0:
        time = distribution(name, value)
        if isinstance(time, float | LogNormal | Table):
            return time
    if name in ("leader", "failure") and isinstance(value, str | None):
        return value
    raise wrong_type(f"axes[{name!r}]", "a dict from labels to such values", value)


def axes_of(axes: object) -> tuple[Axis, ...]:
    if not isinstance(axes, Mapping):
        raise wrong_type("axes", "a dict from names of arguments to their values", axes)
    found = tuple(Axis.of(_known(name), values) for name, values in axes.items())
    check_size({f"axes[{each.name!r}]": len(each.values) for each in found}, MOST_POINTS)
    return found


def points(base: Scenario, axes: tuple[Axis, ...]) -> Iterator[Scenario]:
    """The checked scenario of each point, with the last axis changing fastest."""
    names = [each.name for each in axes]
    for values in itertools.product(*(each.values for each in axes)):
        point = dict(zip(names, values, strict=True))
        cluster = instance("axes['cluster']", point.get("cluster", base.cluster), Cluster)
        cluster = replace(cluster, **{name: point[name] for name in point if name in OF_CLUSTER})
        if changes := {name: point[name] for name in point if name in OF_SETTINGS}:
            cluster = cluster.replace(settings=cluster.settings.replace(**changes))
        failure, down = point.get("failure", base.failure), point.get("down", base.down)
        yield Scenario.of(cluster, failure, down, base.horizon, base.seed)
