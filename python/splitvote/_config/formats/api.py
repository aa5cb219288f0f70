"""Responses of a running cluster: ``_nodes/settings``, ``_cluster/settings`` and ``GET /``."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._text import shown
from ..form import Form
from ..keys import KEYS
from ..place import Place
from ..pool import Entry, Pool

# What the API can set, weakest first.
SCOPES = ("persistent", "transient")


@dataclass
class Answers:
    """What all the responses among the files say."""

    # By cluster and node id.
    _by_id: dict[tuple[str, str], Pool] = field(default_factory=dict)
    # For each response with include_defaults=true, the node that answered. Its "defaults" include
    # the settings in that node's own file.
    answering: list[Pool] = field(default_factory=list)
    # What was set through the API, by scope. It is empty if no _cluster/settings response was
    # given.
    scopes: dict[str, Pool] = field(default_factory=dict)
    # The product and version that ``GET /`` gave.
    server: tuple[str, str] | None = None

    @property
    def nodes(self) -> list[Pool]:
        """A pool for each node in ``_nodes/settings``, with the settings that it started with."""
        return list(self._by_id.values())

    @property
    def overrides(self) -> dict[str, Entry]:
        """The settings made through the API, where transient beats persistent. A null, as in the
        body of a PUT request, clears the setting in its own scope only."""
        entries = (entry for pool in self.scopes.values() for entry in pool.settings.items())
        return {key: entry for key, entry in entries if entry.text is not None}

    def take(self, root: Place) -> bool:
        """Records the document if it is one of these responses, and returns whether it was."""
        keys = set(root.names())
        if keys & {"_nodes", "nodes"} and keys <= {"_nodes", "cluster_name", "nodes"}:
            # A later response is the newer one for the same node.
            self._by_id |= _nodes(root)
        elif keys & {"defaults", *SCOPES} and keys <= {"defaults", "acknowledged", *SCOPES}:
            self._take_cluster_settings(root)
        elif root["version"]["number"].text and keys & {"tagline", "cluster_uuid"}:
            about = root["tagline"].text + root["version"]["distribution"].text
            product = "opensearch" if "opensearch" in about.lower() else "elasticsearch"
            version = root["version"]["number"].text
            # In compatibility mode, OpenSearch claims to be Elasticsearch 7.10.2.
            is_disguised = product == "opensearch" and version.startswith("7.")
            self.server = product, "" if is_disguised else version
        else:
            return False
        return True

    def _take_cluster_settings(self, root: Place) -> None:
        name, kind = root.file.name, "a response of _cluster/settings"
        node = Pool("the node that answered", kind, Form(name, ("defaults",), "node"))
        node.add(root["defaults"].value, node.home)
        if node.settings.keys() & KEYS or any("discovery.zen." in key for key in node.settings):
            self.answering.append(node)
        for scope in SCOPES:
            form = Form(name, (scope,), scope)
            self.scopes.setdefault(scope, Pool(scope, kind, form)).add(root[scope].value, form)


def refuse_unknown() -> ValueError:
    return ValueError(
        "this response does not show the election settings. "
        "Save the response of GET _nodes/settings, "
        "or of GET _cluster/settings?include_defaults=true"
    )


def _nodes(root: Place) -> dict[tuple[str, str], Pool]:
    name, failed = root.file.name, root["_nodes"]["failed"].text
    if failed not in ("", "0"):
        raise ValueError(
            f"{name}: some nodes did not answer (_nodes.failed is {shown(failed)}). Repeat the "
            "request when every node is up"
        )
    pools = {}
    for node_id in root["nodes"].names():
        node = root["nodes"][node_id]
        called = node["name"].text or node_id
        if "settings" not in node:
            raise ValueError(
                f"{name}: the response has no settings for node {shown(called)}. Save the response "
                "of GET _nodes/settings"
            )
        home = Form(name, ("nodes", ("name", called)), "node")
        pool = Pool(called, "a response of _nodes/settings", home, version=node["version"].text)
        pool.add(node["settings"].value, home)
        # Without roles the response was filtered, and may lack whole nodes too, so the count stays
        # unknown.
        if "roles" in node:
            pool.count = 1
            pool.set("node.roles", f"[{', '.join(node['roles'].texts())}]", home)
        # The response does not name the product. So low a version is OpenSearch's, unless the node
        # has the "build" field of the old Elasticsearch releases with the same numbers.
        is_early = pool.version.startswith(("1.", "2.", "3.", "4.")) and "build" not in node
        is_opensearch = is_early or "cluster_manager" in node["roles"].texts()
        if pool.version:
            pool.product = "opensearch" if is_opensearch else "elasticsearch"
        pool.cluster = root["cluster_name"].text
        pools[pool.cluster, node_id] = pool
    if not pools:
        raise ValueError(
            f"{name}: the response lists no cluster-manager-eligible node. Save the whole response "
            "of GET _nodes/settings"
        )
    return pools
