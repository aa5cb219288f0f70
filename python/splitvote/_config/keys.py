"""The settings that we read, from the core's table."""

from typing import NamedTuple

from .. import _core


class Spec(NamedTuple):
    name: str
    key: str
    default: int
    limit: tuple[int, int]
    is_count: bool

    @property
    def is_election(self) -> bool:
        return self.key.startswith("cluster.election.")

    def format(self, value: int) -> str:
        return _core.format_setting(self.name, value)

    def line(self, value: int) -> str:
        return f"{self.key}: {self.format(value)}\n"


SPECS = {row[0]: Spec(*row) for row in _core.SETTINGS}
KEYS = {spec.key: spec for spec in SPECS.values()}
