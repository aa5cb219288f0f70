"""Tells the three kinds of document apart, and takes our settings from each."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from .. import _core
from .._text import encodable, shown
from . import placeholders, strays
from .document import LARGEST_JSON, Document, Entry, parse
from .keys import KEYS, SPECS, specs_on
from .source import Source, read

# Of _cluster/settings, weakest first.
_LAYERS = ("defaults", "persistent", "transient")
_ELIGIBLE_ROLES = {"cluster_manager", "master"}
_SERVER_SECTIONS = ("cluster.", "discovery.", "http.", "network.", "node.", "path.", "transport.")


def read_settings(source: Source, server: str) -> dict[str, int]:
    """A value for each setting, by the name of its attribute."""
    name, content = read(source, LARGEST_JSON + 1)
    try:
        return _from_document(parse(content), server)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _from_document(document: Document, server: str) -> dict[str, int]:
    top = _grouped(document.entries)
    if top.keys() & {"_nodes", "nodes"} and top.keys() <= {"_nodes", "cluster_name", "nodes"}:
        return _from_nodes(top, server)
    if top and top.keys() <= set(_LAYERS):
        settings = _flat(entry for layer in _LAYERS for entry in top.get(layer, []))
        if any(KEYS[key].is_election for key in settings.keys() & KEYS):
            return _values(settings, server)
    elif "error" in top:
        pass  # the server's answer to a request that failed
    elif not document.is_json:
        return _values(_flat(document.entries), server)
    else:
        settings = _flat(document.entries)
        values = _values(settings, server)
        if any(key.startswith(_SERVER_SECTIONS) for key in settings):
            return values
    raise ValueError(
        "it does not show the election settings: save the response of GET _nodes/settings, "
        "or of GET _cluster/settings?include_defaults=true"
    )


def _from_nodes(top: Mapping[str, list[Entry]], server: str) -> dict[str, int]:
    failed = _flat(top.get("_nodes", [])).get("failed", "0")
    if failed != "0":
        raise ValueError(f"_nodes.failed is {shown(failed)}: ask again when every node answers")
    nodes = []
    for node_id, entries in _grouped(top.get("nodes", [])).items():
        node = _grouped(entries)
        name = shown(_flat(entries).get("name") or node_id)
        if "settings" not in node:
            raise ValueError(f"node {name} shows no settings: save GET _nodes/settings")
        # Only nodes that can be elected run election timers.
        if "roles" in node and not _ELIGIBLE_ROLES & {role for _, role in node["roles"]}:
            continue
        try:
            nodes.append((name, _values(_flat(node["settings"]), server)))
        except ValueError as error:
            raise ValueError(f"node {name}: {error}") from None
    if not nodes:
        raise ValueError("it shows no cluster-manager-eligible node: save GET _nodes/settings")
    differences = []
    for spec in SPECS.values():
        holders = defaultdict(list)
        for name, values in nodes:
            holders[values[spec.name]].append(name)
        if len(holders) > 1:
            camps = (f"{spec.format(v)} on {', '.join(names)}" for v, names in holders.items())
            differences.append(f"{spec.key} is {' but '.join(camps)}")
    if differences:
        raise ValueError(
            f"the nodes disagree: {'; '.join(differences)}. "
            "Make them agree, or save one node's _nodes/NAME/settings"
        )
    return nodes[0][1]


def _grouped(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """By the first part of their path, which is taken off."""
    groups = defaultdict(list)
    for path, value in entries:
        groups[path[0] if path else ""].append((path[1:], value))
    return dict(groups)


def _flat(entries: Iterable[Entry]) -> dict[str, str | None]:
    """Of two spellings of one key, the later wins."""
    return {".".join(path): value for path, value in entries}


def _values(settings: dict[str, str | None], server: str) -> dict[str, int]:
    forced = {k.removeprefix("force."): v for k, v in settings.items() if k.startswith("force.")}
    settings = {k: v for k, v in settings.items() if not k.startswith("force.")} | forced
    strays.check(settings)
    values = {name: spec.default for name, spec in specs_on(server).items()}
    for key in filter(settings.__contains__, KEYS):
        spec = KEYS[key]
        if settings[key] is None:
            example = spec.format(values[spec.name])
            raise ValueError(f"{key} has no value: give one, such as {example}, or remove the line")
        # The server drops a value that is empty.
        if text := placeholders.resolve(key, settings):
            values[spec.name] = _core.parse_setting(server, spec.name, encodable(text), key)
    try:
        _core.Settings(server, list(values.values()))
    except ValueError as error:
        raise ValueError(f"cluster.election.{error}") from None
    return values
