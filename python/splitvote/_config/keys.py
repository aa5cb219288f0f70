"""The settings that splitvote reads, taken from the table in the Rust core."""

from functools import cache
from typing import NamedTuple

from .. import _core
from .._arguments import instance
from .._text import encodable

# The server lets "force.KEY" override "KEY".
FORCE = "force."


class Spec(NamedTuple):
    """One setting on one server. Its values are milliseconds, unless `is_count`."""

    # The attribute of `Settings`, such as "duration".
    name: str
    # The server's spelling, such as "cluster.election.duration".
    key: str
    default: int
    # The least and the greatest value allowed.
    limit: tuple[int, int]
    is_count: bool
    # Whether the API can change it on a running cluster.
    is_dynamic: bool

    @property
    def is_election(self) -> bool:
        return self.key.startswith("cluster.election.")

    def format(self, value: int) -> str:
        return _core.format_setting(self.name, value)

    def line(self, value: int) -> str:
        return f"{self.key}: {self.format(value)}\n"


def server_name(server: object) -> str:
    """Checks a server's name, and returns its canonical spelling, such as "elasticsearch 8.15"."""
    return _core.server_name(encodable(instance("server", server, str)))


def server_title(server: str) -> str:
    return server.replace("opensearch", "OpenSearch").replace("elastic", "Elastic")


@cache
def specs_on(server: str) -> dict[str, Spec]:
    """Each setting by name, with that server's defaults and ranges."""
    return {row["name"]: Spec(**row) for row in _core.setting_specs(server)}


# By name and by key, for the default server. Names and keys are the same on every server, but
# defaults, ranges and `is_dynamic` are not: take those from `specs_on`.
SPECS = specs_on(_core.SERVER)
KEYS = {spec.key: spec for spec in SPECS.values()}
# For Elasticsearch files or logs that give no version. OpenSearch was forked from this release.
# Later ones escape election loops that it does not, so advice for it is safe for them too.
ASSUMED_ELASTICSEARCH = "elasticsearch 7.10"
