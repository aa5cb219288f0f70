"""Tells the kinds of document apart, and has the adapter for each make its pools.

- `plain`: ``opensearch.yml`` itself.
- `api`: responses of a running cluster.
- `compose`: Compose files, with `interpolation` and `dotenv` for their variables.
- `helm`: Helm values. It hands those of other charts to `bitnami` and `operators`.
- `kubernetes`: manifests. It hands each to `workloads`, `operators` or `helm`.

`pods` has what the Kubernetes formats share, and `images` what a container does on starting. An
adapter sets a pool's settings from the weakest source to the strongest, so the last one wins.

A store is a ConfigMap or a Secret. A companion is a program that runs beside the servers and has
similar configuration, such as Dashboards or Kibana. ECK is Elastic's Kubernetes operator.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field

from ..document import Document
from ..keys import KEYS
from ..place import Place
from ..pool import Pool
from ..source import Remarks
from ..tree import leaves
from . import api, compose, helm, kubernetes, plain, pods


@dataclass
class Found:
    """All that the documents say, before it is combined."""

    # The pools of Compose files, Helm values and manifests.
    deployed: list[Pool] = field(default_factory=list)
    # Settings that no deployment is seen to use: a bare opensearch.yml, or an unused store.
    loose: list[Pool] = field(default_factory=list)
    answers: api.Answers = field(default_factory=api.Answers)
    # Documents in which adapters read only certain places. `strays.check_unread` searches the rest.
    partly_read: list[Document] = field(default_factory=list)
    # Every key that the adapters read, even if a later file then overrode or removed it.
    seen: set[str] = field(default_factory=set)
    # Each of our keys that merging has removed, with the file that has it.
    replaced: dict[str, str] = field(default_factory=dict)

    @property
    def is_recognised(self) -> bool:
        """Whether any document is the configuration of a server."""
        is_answered = self.answers.nodes or self.answers.scopes
        return bool(self.deployed or is_answered) or any(map(plain.is_for_a_server, self.loose))

    @property
    def names_a_zone_label(self) -> bool:
        """Whether any pods are placed by zone, as by a spread constraint or an anti-affinity."""
        texts = (text for document in self.partly_read for _, text in leaves(document.tree))
        return any(text in pods.ZONE_LABELS for text in texts)


def gather(documents: list[Document], remarks: Remarks) -> Found:
    found = Found()
    composed, manifests, values, unsorted = [], [], [], []
    # Documents with the same content count once, so that a file passed twice adds no nodes.
    for document in {json.dumps([*leaves(each.tree)]): each for each in documents}.values():
        root = Place.of([document], remarks)
        if compose.is_compose(root):
            composed.append(document)
        elif kubernetes.is_manifest(root):
            manifests.append(document)
        elif found.answers.take(root):
            continue
        elif helm.is_values(root):
            values.append(document)
        elif plain.is_yml(root):
            found.loose.append(plain.pool(root))
        else:
            unsorted.append(document)
    for document in unsorted:
        # A file of overrides may hold as little as "replicas: 5", which names no chart. So beside
        # Helm values, an unrecognised document is taken as more of them.
        if (
            values
            and not document.is_answer
            and not helm.is_companion(Place.of([document], remarks))
        ):
            remarks.notes.append(
                f"{document.file.name} is read as one more values file for the same chart."
            )
            values.append(document)
            continue
        plain.check_unrelated(document)
        if len(unsorted) < len(documents):
            remarks.notes.append(
                f"Some or all of {document.file.name} was skipped, "
                "because it does not configure OpenSearch or Elasticsearch."
            )
    # Later values override earlier ones, so restore the order in which the files were given.
    places = {id(document): place for place, document in enumerate(documents)}
    values.sort(key=lambda document: places[id(document)])

    objects = kubernetes.Manifests(manifests, remarks)
    found.deployed += compose.pools(documents, remarks) if composed else []
    found.deployed += [*helm.pools(values, remarks, objects.stores), *objects.deployed()]
    found.loose += objects.unused()
    found.partly_read = [*composed, *manifests, *values]
    found.seen = {key for pool in [*found.deployed, *found.loose] for key in pool.seen}
    # Merging can hide a setting, as when a later file replaces a whole list. Read each file alone
    # as well, so that such a setting is not taken for a stray.
    for merged in (composed, values):
        for document in merged if len(merged) > 1 else []:
            with suppress(ValueError):  # by itself it may be incomplete
                lost = gather([document], Remarks()).seen - found.seen
                found.replaced |= dict.fromkeys(filter(lost.__contains__, KEYS), document.file.name)
                found.seen |= lost
    return found
