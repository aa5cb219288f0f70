"""The clusters that `predict` and `check` compare: one for each combination of some values."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from .._arguments import instance, is_several, wrong_type
from .._axes import axis, check_size
from .._failover.assemble import checked, zone_sizes
from .._failover.cluster import Cluster, checked_zones
from .._failover.sweep.grid import Axis
from .evidence import Evidence


def axes_of(axes: object, most: int, own: Collection[str] = ()) -> list[Axis]:
    """Checks axes of at `most` so many points. They are arguments of a cluster, or the caller's
    `own`."""
    if axes is None:
        return []
    if not isinstance(axes, Mapping):
        raise wrong_type("axes", "a dict from names of arguments to their values", axes)
    names = [instance("each name in axes", name, str) for name in axes]
    checked(dict.fromkeys(name for name in names if name not in own))
    found = [
        Axis.of(name, _labelled(axes[name]) if name == "zones" else axes[name]) for name in names
    ]
    check_size({each.name: len(each.values) for each in found}, most)
    return found


def _labelled(layouts: Any) -> Any:
    """A list of layouts of zones, as a dict by labels such as "a=2,b=1"."""
    if isinstance(layouts, Mapping) or not is_several(layouts):
        return layouts
    by_label = {}

    def label(layout: object) -> str:
        zones = checked_zones(layout)
        text = ",".join(f"{zone}={size}" for zone, size in zone_sizes(zones).items())
        by_label[text] = zones
        return text

    return {text: by_label[text] for text in axis("zones", layouts, label)}


def product(grid: Sequence[Axis], of: str) -> Iterator[dict[str, Any]]:
    """Each combination of the axes' "values" or "labels", by name."""
    for entries in itertools.product(*(getattr(each, of) for each in grid)):
        yield {each.name: entry for each, entry in zip(grid, entries, strict=True)}


def cluster_at(evidence: Evidence, grid: Sequence[Axis], point: Mapping[str, Any]) -> Cluster:
    """The cluster with these values. Where layouts are compared, each takes from the latencies
    between zones those of the zones that it has."""
    changes, between = checked(point), evidence._given.get("between")
    if "zones" in changes and "between" not in changes and isinstance(between, Mapping):
        layouts = next(each.values for each in grid if each.name == "zones")
        absent = {zone for zones in layouts for zone in zones or ()} - set(changes["zones"])
        changes["between"] = {
            pair: time
            for pair, time in between.items()
            if not (isinstance(pair, tuple) and absent.intersection(pair))
        }
    return evidence._cluster(changes)


def label_of(grid: Sequence[Axis], at: Mapping[str, Any]) -> str:
    """Tells a point from the others, as in "nodes 5, latency 2 ms"."""
    return ", ".join(f"{each.name} {each.cell(at[each.name])}" for each in grid)
