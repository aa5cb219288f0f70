"""Reads Kubernetes manifests together, since they refer to each other by name."""

from collections.abc import Iterator, Mapping

from ..._text import shown
from .. import strays
from ..document import Document, embedded
from ..form import ES_SETTING
from ..keys import KEYS
from ..place import Place
from ..pool import Lack, Pool, form_of
from ..source import Remarks
from . import helm, images, operators, plain, pods, workloads

# Keys by which a resource for a Helm release takes further values. They are not followed.
_MORE_VALUES = ("valuesFrom", "valueFiles", "valuesFiles", "valuesSecrets", "parameters", "set")
_OPERATORS = {"OpenSearchCluster": operators.opensearch, "Elasticsearch": operators.eck}


def is_manifest(root: Place) -> bool:
    parts = {"apiVersion", "metadata", "spec", "data"}
    return bool(root["kind"].text and parts & {*root.names()})


class Manifests:
    """All the manifests among the files. A workload or an operator's resource that appears twice is
    merged, with the later as a patch."""

    def __init__(self, documents: list[Document], remarks: Remarks) -> None:
        listed = [each for d in documents for each in _unlisted(Place.of([d], remarks))]
        by_name: dict[tuple[str, ...], Place] = {}
        for each in listed:
            kind, name = _name(each)
            # Add the kind and name to the file's, so that reports and advice say which manifest.
            if len(listed) > 1:
                label = " ".join(f"{each.file.name} ({kind} {name})".splitlines())
                each = each.as_root(each.file._replace(name=label))
            earlier = by_name.setdefault(key := (kind, name, _namespace(each)), each)
            if earlier is not each and kind in (*workloads.KINDS, *_OPERATORS):
                remarks.doubts.append(
                    f"{each} has the same kind and name as an earlier manifest, "
                    "so it is taken as a patch to that one."
                )
                by_name[key] = each.over(earlier)
            elif earlier is not each:
                # Namesakes of other kinds are all kept, each under a key of its own.
                by_name[*key, str(len(by_name))] = each
        self._all = list(by_name.values())
        self._used: set[pods.Name] = set()
        self.stores: dict[pods.Name, dict[str, Place]] = {}
        for each in self._all:
            if each["kind"].text in ("ConfigMap", "Secret"):
                self._keep(each)

    def deployed(self) -> list[Pool]:
        """The pools of all workloads, operators' resources and Helm releases.

        An operator's resource, its StatefulSets and their pods describe the same nodes, and the
        owner says the most. So a manifest whose owner is among the files counts as no nodes.
        """
        listed, found = set(map(_name, self._all)), []
        for each in self._all:
            owners = each["metadata"]["ownerReferences"].entries()
            is_owned = any((owner["kind"].text, owner["name"].text) in listed for owner in owners)
            for pool in self._pools(each):
                pool.count = 0 if is_owned else pool.count
                found.append(pool)
        return found

    def unused(self) -> list[Pool]:
        """Pools for the stores that no workload uses. Call `deployed` first, which finds that
        out."""
        stores = ((name, data) for name, data in self.stores.items() if name not in self._used)
        return [pool for name, data in stores for pool in _kept_in(*name, data)]

    def _keep(self, manifest: Place) -> None:
        """Adds a store. Namespaces are ignored, so namesakes must agree on our settings."""
        kind, name = _name(manifest)
        new = pods.store(manifest)
        earlier = self.stores.setdefault((kind, name), new)
        if earlier is not new and _our_texts(earlier) != _our_texts(new):
            raise ValueError(
                f"{manifest.file.name}: two {kind}s are named {shown(name)}, and their settings "
                "disagree. Pass the manifests of only one cluster"
            )

    def _pools(self, manifest: Place) -> Iterator[Pool]:
        kind, name = _name(manifest)
        spec, namespace = manifest["spec"], _namespace(manifest)
        if kind in workloads.KINDS:
            made = list(workloads.pools(manifest, self.stores, self._used))
        elif kind in _OPERATORS:
            made = _OPERATORS[kind](spec, self.stores)
        else:
            made = [pool for holder in _charts(spec) for pool in self._released(holder)]
        for pool in made:
            cluster = name if kind in _OPERATORS else pool.cluster
            pool.cluster = "/".join(filter(None, [namespace, cluster]))
            yield pool

    def _released(self, holder: Place) -> list[Pool]:
        """The pools of the Helm values that Flux, Argo CD or k3s keep in a resource."""
        values = holder["valuesObject"] or holder["values"] or holder["valuesContent"]
        if values.text:
            values = values.opened(embedded(values.text, str(values), values.remarks))
        found = helm.in_values(values, self.stores)
        more = [
            Lack(f"the values under {key}", holder.file.name) for key in _MORE_VALUES if holder[key]
        ]
        for pool in found:
            pool.lacks += more
        return found


def _namespace(manifest: Place) -> str:
    return manifest["metadata"]["namespace"].text


def _name(manifest: Place) -> pods.Name:
    return manifest["kind"].text, manifest["metadata"]["name"].text


def _is_ours(key: str, place: Place) -> bool:
    return bool(plain.product_of(key)) or strays.mentioned(f"{key}: {place.text}")


def _our_texts(data: Mapping[str, Place]) -> dict[str, str]:
    return {key: place.text for key, place in data.items() if _is_ours(key, place)}


def _kept_in(kind: str, name: str, data: Mapping[str, Place]) -> Iterator[Pool]:
    """The pools in an unused store: one for each file of settings, and one if its keys are settings
    in the form of variables."""
    for key, place in data.items():
        if key.endswith((".yml", ".yaml")) and _is_ours(key, place):
            pool = Pool(f"{name}/{key}", f"a {kind}", form_of(place, "block"))
            pool.product = plain.product_of(key)
            pool.add_from(place)
            yield pool
    if any(key in KEYS or key.startswith(ES_SETTING) for key in data):
        variables = pods.as_variables(data)
        pool = Pool(name, f"a {kind}", next(iter(variables.values())).form)
        images.start(pool, images.Image.of(""), variables)
        yield pool


def _unlisted(root: Place) -> list[Place]:
    """The manifests in a document: itself, or the items of a List, as ``kubectl get`` prints."""
    if not root["kind"].text.endswith("List"):
        return [root]
    return [item.as_root(item.file) for item in root["items"].entries()]


def _charts(spec: Place) -> list[Place]:
    """The places that may hold Helm values: `spec` for Flux and k3s, and Argo CD's sources."""
    return [spec, *(source["helm"] for source in [spec["source"], *spec["sources"].entries()])]
