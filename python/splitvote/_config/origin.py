"""What a `Settings` remembers of the files that it was read from.

These classes and `Form` are pickled with it, so users' pickles depend on their names and fields.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from .._text import counted
from .form import Form
from .keys import FORCE, KEYS, server_title


class Reading(NamedTuple):
    """One setting that the files give, with its place in them as a report words it."""

    key: str
    value: int
    source: str


class Target(NamedTuple):
    """Where one eligible pool keeps its settings, and so where advice for it must be written."""

    # The place for a setting that the pool does not have yet.
    home: Form
    # Each of our keys that the pool sets, with the place whose value takes effect.
    forms: tuple[tuple[str, Form], ...]
    # False in older pickles, whose `home` may be a chart's opensearch.yml that the values lack.
    is_home_safe: bool = False

    def place(self, key: str) -> tuple[Form, str]:
        """Where a new value for `key` takes effect, and the key to write there.

        A key that is set already is changed in place, as that place would override another.
        """
        forms, home = dict(self.forms), self.home
        for spelled in (FORCE + key, key):
            if spelled in forms:
                return forms[spelled], spelled
        is_charts_file = home.style == "block" and home.path[-2:-1] in (("config",), ("esConfig",))
        if is_charts_file and not (self.is_home_safe or forms):
            home = Form(home.file, (*home.path[:-2], "extraEnvs"), "variables")
        return home, key


class Followers(NamedTuple):
    """A pool that is not eligible, and checks on the leader in another way than those that are."""

    # Its name and file, worded for a report.
    name: str
    # Each setting of the leader check, by the name of its attribute.
    values: tuple[tuple[str, int], ...]


class Size(NamedTuple):
    """How many nodes the files describe. A field is None if they do not say."""

    # The eligible nodes. All others count as data nodes.
    nodes: int | None
    data_nodes: int | None
    # Each zone's name, and its number of eligible nodes.
    zones: tuple[tuple[str, int], ...] | None

    def __str__(self) -> str:
        words = counted(self.nodes or 0, "eligible node")
        if self.zones:
            words += f" ({', '.join(f'{count} in {zone}' for zone, count in self.zones)})"
        return words + (f" and {counted(self.data_nodes, 'other node')}" if self.data_nodes else "")


class Origin(NamedTuple):
    """Where a set of settings came from, for reports and for writing advice."""

    # The files' names and their kind, such as "Helm values", both worded for a report.
    files: str
    kind: str
    readings: tuple[Reading, ...]
    # The server that the files name. It may be a product with no version, such as "opensearch".
    server: str | None
    size: Size
    notes: tuple[str, ...]
    targets: tuple[Target, ...]
    # The keys that were set through the API, each with "persistent" or "transient".
    overridden: tuple[tuple[str, str], ...]
    # False if no document was a server's configuration: all were empty, comments or unrelated.
    is_recognised: bool = True
    # Each source of settings that the files refer to but that was not read, worded for a report.
    unread: tuple[str, ...] = ()
    followers: tuple[Followers, ...] = ()
    # Whether the files speak of zones, even if `size` cannot say which node is in which.
    has_zones: bool = False

    def lines(self, values: Mapping[str, int]) -> list[str]:
        """The report's lines on what was read. `values` has the settings in use, by name, so that a
        line can say if the file's value was replaced afterwards."""
        facts = [server_title(self.server or ""), str(self.size) if self.size.nodes else ""]
        about = "; ".join(filter(None, [self.kind, *facts]))
        heading = f"Read from {self.files}{f' ({about})' if about else ''}:"
        found = []
        for key, value, source in self.readings:
            spec = KEYS[key]
            now = (
                ""
                if values[spec.name] == value
                else f", but {spec.format(values[spec.name])} is used"
            )
            found.append(f"- {key}: {spec.format(value)}, from {source}{now}")
        return [
            heading,
            *(found or ["- no election, fault detection or discovery timings are set"]),
            *self.notes,
        ]

    def discreet(self) -> Origin:
        """Without the names of services, secrets and variables, which a report must not show."""
        return self._replace(
            readings=tuple(reading._replace(source=self.files) for reading in self.readings),
            notes=(),
            followers=tuple(each._replace(name="some data nodes") for each in self.followers),
            unread=("something that the files refer to",) * bool(self.unread),
        )

    def other_server(self, server: str) -> list[str]:
        """A remark if `server` is not the one that the files name, or else an empty list."""
        if not self.server or _agree(server, self.server):
            return []
        named, used = server_title(self.server), server_title(server)
        return [f"{self.files} is for {named}, but {used} is used because you asked for it."]

    def other_size(self, used: Size) -> list[str]:
        """A remark if `used` contradicts the files' nodes or zones, or else an empty list."""
        own = self.size
        zones = own.zones and used.zones and sorted(own.zones) != sorted(used.zones)
        pairs = [(own.nodes, used.nodes), (own.data_nodes, used.data_nodes)]
        if not zones and all(ours in (None, theirs) for ours, theirs in pairs):
            return []
        return [f"{self.files} has {own}, but the answer is for {used} because you asked for that."]


def _agree(given: str, found: str) -> bool:
    """Compares servers as far as both are specified: "opensearch 2" agrees with each 2.x."""
    parts = (server.replace(" ", ".").split(".") for server in (given, found))
    return all(a == b for a, b in zip(*parts, strict=False))
