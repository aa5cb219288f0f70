"""Tells which chart some Helm values are for, and reads those of OpenSearch's and Elastic's.

Values do not name their chart, so it is recognised by keys that only it has.
"""

import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

from ..document import Document
from ..form import ES_SETTING, Form
from ..place import Place
from ..pool import Pool, form_of
from ..roles import is_eligible
from ..source import Remarks
from ..tree import Items, Table
from . import bitnami, images, operators, plain, pods

# The adapter for one chart, from its values to its pools.
Chart: TypeAlias = Callable[[Place, pods.Stores], list[Pool]]

# How far below the top an umbrella chart may keep a dependency's values.
DEEPEST = 3
# The default `nodeGroup` of both charts.
DEFAULT_GROUP = "master"
_COMPANION_KEY = re.compile(
    r"""
      (opensearch|elasticsearch) (Hosts|URL) $  # the address of the cluster that it connects to
    | (kibana|logstash|\w+beat) Config $        # its own configuration files
    | opensearch_dashboards\.                   # Dashboards' file, under "config"
    """,
    re.VERBOSE,
)
# Top-level keys that mark the values of Elastic's chart, and those of OpenSearch's.
_ELASTIC = {"esConfig", "esJavaOpts", "esMajorVersion", "esJvmOptions", "minimumMasterNodes"}
_OPENSEARCH = {"opensearchJavaOpts", "opensearchHome", "singleNode", "masterService"}


def is_values(root: Place) -> bool:
    return any(_releases(root))


def is_companion(values: Place) -> bool:
    """Whether the values are for Dashboards, Kibana or the like, whose charts have similar keys."""
    names = [*values.names(), *values["config"].names()]
    return images.Image.in_values(values).is_companion or any(map(_COMPANION_KEY.match, names))


def pools(documents: list[Document], remarks: Remarks, stores: pods.Stores) -> list[Pool]:
    """The pools of all the files of values. Later ones override earlier ones, as with ``helm -f``.

    Each ``nodeGroup`` is installed as a release of its own, so its files merge only with each other
    and with the files that name no group.
    """

    def release(group: str) -> list[Pool]:
        own = [each for each, name in zip(documents, groups, strict=True) if name in ("", group)]
        return in_values(Place.of(own, remarks), stores)

    roots = [Place.of([document], remarks) for document in documents]
    groups = [root["nodeGroup"].text for root in roots]
    if any(groups) and DEFAULT_GROUP not in groups:
        # The default group's file need not name its group. Tell it from a file of shared values by
        # its having `replicas` or `roles`.
        is_whole = (is_values(root) and bool(root["replicas"] or root["roles"]) for root in roots)
        groups = [
            name or DEFAULT_GROUP * whole for name, whole in zip(groups, is_whole, strict=True)
        ]
    found = [pool for group in dict.fromkeys(groups) if group for pool in release(group)]
    # If no named group is eligible, the files that name none are read as a release too.
    return found + release("") if "" in groups and not any(map(is_eligible, found)) else found


def in_values(root: Place, stores: pods.Stores) -> list[Pool]:
    """The pools of every chart in these values. A chart with ``enabled: false`` has no nodes."""
    found = []
    for chart, values in _releases(root):
        for pool in chart(values, stores):
            pool.count = pool.count if values["enabled"].flag(default=True) else 0
            found.append(pool)
    return found


def _releases(values: Place, depth: int = 0) -> Iterator[tuple[Chart, Place]]:
    """Each chart's adapter and values, at the top level or nested as in an umbrella chart."""
    if chart := _chart(values, depth):
        yield chart, values
    elif depth < DEEPEST:
        for key in values.names():
            if values[key].names() and not images.Image.of(key.lower()).is_companion:
                yield from _releases(values[key], depth + 1)


def _chart(values: Place, depth: int) -> Chart | None:
    """The adapter for these values, or None if they are not those of a known chart.

    `depth` is how far below the top they lie. Weak signs count only at the top or if the values
    name the product, since an umbrella's other charts may have the same keys.
    """
    keys, image = set(values.names()), images.Image.in_values(values)
    if isinstance(values["nodeSets"].value, Items):
        return operators.eck
    has_pools = any("component" in pool for pool in values["nodePools"].entries())
    if has_pools or "additionalConfig" in values["general"]:
        return operators.opensearch
    # The sections of a nested opensearch.yml have keys such as "roles" and "master" too.
    if is_companion(values) or (depth and values.path[-1] in plain.SECTIONS):
        return None
    if keys & (_ELASTIC | _OPENSEARCH) or any(map(plain.product_of, values["config"].names())):
        return _node_group
    is_named = bool(image.product) or ("clusterName" in keys and not depth)
    groups = [g for g in bitnami.GROUPS if {"replicaCount", "replicas"} & {*values[g].names()}]
    signs_of_bitnami = [
        image.is_bitnami and image.product,
        groups and (is_named or (len(groups) > 1 and not depth)),
        "masterOnly" in values["master"],
        _holds_settings(values["extraConfig"]),
        _holds_settings(values["config"]) and (is_named or not depth) and "replicas" not in keys,
    ]
    if any(signs_of_bitnami):
        return bitnami.pools
    signs_of_a_node_group = [
        images.configure_a_server(_variable_names(values)),
        {"master", "cluster_manager"} & {*values["roles"].texts(), *values["roles"].names()},
        is_named and "replicas" in keys,
        # In an umbrella's other charts, "nodeGroup" may mean a group of Kubernetes machines.
        "nodeGroup" in keys and (is_named or not depth or keys & {"roles", "clusterName"}),
    ]
    return _node_group if any(signs_of_a_node_group) else None


def _holds_settings(place: Place) -> bool:
    """Whether the place holds cluster or discovery settings, as a mapping or as a file's text."""
    keys = place.names() or [line.partition(":")[0] for line in place.text.splitlines()]
    return any(key.partition(".")[0] in ("cluster", "discovery") for key in keys)


def _variable_names(values: Place) -> list[str]:
    return [entry["name"].text for entry in values["extraEnvs"].entries()]


def _is_elastics(values: Place, image: images.Image) -> bool:
    """Whether the values are for Elastic's chart, and not for OpenSearch's."""
    keys = set(values.names())
    if keys & _ELASTIC or "config" in keys:
        return bool(keys & _ELASTIC) and not any(map(plain.product_of, values["config"].names()))
    if image.product:
        return image.product == "elasticsearch"
    is_shouted = any(name.startswith(ES_SETTING) for name in _variable_names(values))
    return is_shouted or "imageTag" in keys or isinstance(values["roles"].value, Table)


def _variables_form(values: Place) -> Form:
    """The form of ``extraEnvs``. A new list goes into the node group's own file, because in a
    shared one it would replace the lists of other groups."""
    if "extraEnvs" not in values:
        files = values.by_file()
        values = next((f for f in files[::-1] if f["nodeGroup"] or f["roles"]), values)
    return values["extraEnvs"].form("variables")


def _node_group(values: Place, stores: pods.Stores) -> list[Pool]:
    """The one pool of a release of OpenSearch's or Elastic's chart.

    The first began as a copy of the second, so they share this adapter. In both, ``extraEnvs``
    beats the chart's own variables, such as the one for ``roles``, and those beat the file.
    """
    image = images.Image.in_values(values)
    is_elastic = _is_elastics(values, image)
    product = "elasticsearch" if is_elastic else "opensearch"
    files = values["esConfig" if is_elastic else "config"]
    yml = files[f"{image.product or product}.yml"]
    name = values["nodeGroup"].text or (str(values.path[-1]) if values.path else DEFAULT_GROUP)
    # A new block would replace the chart's or the image's whole file, and with it any TLS settings.
    home = form_of(yml) if yml else _variables_form(values)
    pool = Pool(name, "Helm values", home, has_yml=bool(yml), cluster=values["clusterName"].text)
    pool.add_from(yml)
    pool.wants_yml = pods.mounted_yml(values["extraVolumeMounts"], values["secretMounts"])
    roles, form = values["roles"], values["roles"].form()
    if isinstance(roles.value, Table):
        for role in roles.names():
            pool.set(f"node.{role}", roles[role].text, form)
    elif isinstance(roles.value, Items):
        operators.set_roles(pool, roles)
    else:
        pool.set("node.roles", "[master, data]", form)
    if values["singleNode"].flag(default=False):
        pool.set("discovery.type", "single-node", Form(values.file.name, values["singleNode"].path))
    else:
        pool.count = values["replicas"].count(3)
    major = values["esMajorVersion"].text or values["majorVersion"].text
    image = image._replace(product=image.product or product, version=image.version or major)
    images.start(pool, image, pods.variables(pool, values["extraEnvs"], values["envFrom"], stores))
    pool.zones = pods.zones(values, values["nodeAffinity"])
    return [pool]
