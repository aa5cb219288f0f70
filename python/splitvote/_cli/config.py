"""``--config``: the settings in those files, and the flags that they stand in for."""

from __future__ import annotations

from argparse import Namespace
from io import BytesIO
from typing import Any

from .._config.keys import KEYS, server_name
from .._config.source import LARGEST_FILE
from .._failover.cluster import Cluster
from .._timers.settings import Settings
from .._warn import warn
from . import values
from .cluster import has_latency
from .streams import standard_input


class Files:
    """The files of ``--config``. They are read once and kept, since a comparison needs their
    settings for each point, and a pipe cannot be read twice."""

    def __init__(self, names: list[str]) -> None:
        from .._config.reader import Configuration  # loads the YAML library

        if names.count("-") > 1:
            raise ValueError("--config can take standard input only once")
        self.read = Configuration([_piped() if name == "-" else name for name in names])
        self._by_server: dict[str | None, Settings] = {}

    def settings(self, server: str | None) -> Settings:
        if server not in self._by_server:
            named = None if server is None else server_name(server)
            self._by_server[server] = Settings._of(self.read, named)
        return self._by_server[server]


def load(options: Namespace) -> None:
    """Sets ``options.files``, and fills in the nodes and zones that no flag gave."""
    if "-" in (options.logs or ()) and "-" in (options.config or ()):
        raise ValueError("the logs and --config cannot both come from standard input")
    options.files = Files(options.config) if options.config else None
    nodes, data_nodes, zones = options.files.read.size if options.files else (None, None, None)
    if options.data_nodes is None:
        options.data_nodes = data_nodes or 0
    if not options.zones:
        # The files' zones fix the number of nodes, so they are used only if --nodes does not ask
        # for another. They also need a latency, which `diagnose` may be run without.
        if (
            zones
            and has_latency(options)
            and options.several.get("nodes", [options.nodes]) in ([None], [nodes])
        ):
            options.zones = dict(zones)
        options.nodes = nodes if options.nodes is None else options.nodes


def warn_of_contradictions(clusters: list[Cluster]) -> None:
    """Warns of flags that contradict the files. In a comparison, it warns only if every point does,
    since setting the files' own cluster beside others is no mistake."""
    origin = clusters[0].settings._origin
    if origin is None:
        return
    if all(cluster._contradictions() for cluster in clusters):
        warn(clusters[0]._contradictions()[0], UserWarning)
    for key, value, source in origin.readings:
        spec = KEYS[key]
        if all(getattr(cluster.settings, spec.name) != value for cluster in clusters):
            flag = values.flag(spec.name)
            message = f"{flag} overrides {key}, which is {spec.format(value)} in {source}."
            warn(message, UserWarning)


def described(cluster: Cluster) -> dict[str, Any] | None:
    """What was read from the files, for ``config`` in a JSON answer. It is None with no files."""
    if (origin := cluster.settings._origin) is None:
        return None
    size, contradictions = origin.size, origin.other_server(cluster.settings.server)
    return {
        "settings": [reading._asdict() for reading in origin.readings],
        "server": origin.server,
        **size._asdict() | {"zones": size.zones and dict(size.zones)},
        "notes": [*origin.notes, *contradictions, *cluster._contradictions()],
    }


def _piped() -> BytesIO:
    # One byte more than a file may have, so that the reader refuses it.
    piped = BytesIO(standard_input("--config -").read(LARGEST_FILE + 1))
    piped.name = "<stdin>"
    if not piped.getvalue():
        raise ValueError("--config - got nothing on standard input")
    return piped
