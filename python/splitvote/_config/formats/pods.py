"""The parts of a pod that Helm charts, operators and plain manifests share."""

import base64
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeAlias

from ..._text import shown
from ..form import Form
from ..place import Place
from ..pool import Entry, Lack, Pool, Unknown
from . import plain

ZONE_LABELS = ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone")
# A manifest's kind and name.
Name: TypeAlias = tuple[str, str]
# The ConfigMaps and Secrets among the files, with the place of each key.
Stores: TypeAlias = Mapping[Name, Mapping[str, Place]]
# Kubernetes' $(NAME), or $$ for a dollar sign.
_REFERENCE = re.compile(r"\$\$|\$\(([^()]*)\)")
# A longer variable is not substituted. None of our settings is this long, and variables that are
# built from each other could otherwise grow exponentially.
LONGEST_INSERT = 200


def store(manifest: Place) -> dict[str, Place]:
    """The contents of a ConfigMap or a Secret by key, with a Secret's base64 decoded."""
    data = {key: manifest["data"][key] for key in manifest["data"].names()}
    if manifest["kind"].text == "Secret":
        data = {key: _from_base64(place) for key, place in data.items()}
    return data | {key: manifest["stringData"][key] for key in manifest["stringData"].names()}


def as_variables(data: Mapping[str, Place]) -> dict[str, Entry]:
    """The keys of a store, each as the variable that ``envFrom`` makes of it."""

    def form(place: Place) -> Form:
        # Advice is plain text, which a Secret takes in stringData. There it overrides that key.
        return Form(
            place.file.name, ("stringData",) if place.is_encoded else place.path[:1], "flat"
        )

    return {key: Entry(place.text, form(place)) for key, place in data.items()}


def lacking(kind: str, name: str, user: Place) -> Lack:
    """A store that `user` refers to, and that is not among the files."""
    return Lack(f"the {kind} {shown(name)}", user.file.name, f"Pass that {kind} too.")


def mounted_yml(*mounts: Place) -> Lack | None:
    """The server's file, if one of these lists in a chart's values mounts it."""
    for place in mounts:
        # The charts also take such a list as text.
        paths = [(each["mountPath"] or each["path"]).text for each in place.entries()]
        if any(map(plain.holds_yml, [*paths, *place.text.split()])):
            return Lack(f"the file mounted by {place.path[-1]}", place.file.name, plain.PASS_IT)
    return None


def variables(pool: Pool, env: Place, env_from: Place | None, stores: Stores) -> dict[str, Entry]:
    """A container's environment. ``env`` beats ``envFrom``, and a later entry an earlier one."""
    found: dict[str, Entry] = {}
    form = env.form("variables")
    for place in (env, env_from):
        if place and place.text:  # such as a template's tag
            pool.lacks.append(Lack(f"the variables under {place.path[-1]}", place.file.name))
    for entry in env_from.entries() if env_from else []:
        kind, name = name_of(entry)
        if (kind, name) not in stores:
            # A Secret nearly always holds credentials, so it is not worth a warning.
            pool.lacks.append(lacking(kind, name, entry)._replace(is_doubt=kind != "Secret"))
        for key, variable in as_variables(stores.get((kind, name), {})).items():
            found[entry["prefix"].text + key] = variable
            if entry["prefix"]:  # it would be put before the advised keys too
                pool.redirected[variable.form] = form
    for entry in env.entries():
        text = (
            _taken_from(entry["valueFrom"], stores)
            if entry["valueFrom"]
            else expanded(entry["value"].text, found)
        )
        found[entry["name"].text] = Entry(text, form)
    return found


def expanded(text: str, known: Mapping[str, Entry]) -> str:
    """With ``$(NAME)`` replaced. Kubernetes leaves a name that it does not know as it is."""

    def value(found: re.Match[str]) -> str:
        if found[1] is None:
            return "$"
        given = known[found[1]].text if found[1] in known else None
        if given is None or isinstance(given, Unknown) or len(given) > LONGEST_INSERT:
            return found[0]
        return given

    return _REFERENCE.sub(value, text)


def zones(pod: Place, affinity: Place | None = None) -> tuple[str, ...]:
    """The zone that a pod is tied to, if just one. A chart may keep its `affinity` elsewhere."""
    if affinity is None:
        affinity = pod["affinity"]["nodeAffinity"]
    named = {pod["nodeSelector"][label].text for label in ZONE_LABELS}
    for term in affinity["requiredDuringSchedulingIgnoredDuringExecution"][
        "nodeSelectorTerms"
    ].entries():
        for rule in term["matchExpressions"].entries():
            if rule["key"].text in ZONE_LABELS and rule["operator"].text == "In":
                named.update(rule["values"].texts())
    named.discard("")
    return tuple(named) if len(named) == 1 else ()


def name_of(user: Place) -> Name:
    """What a volume, or an entry of ``envFrom`` or ``valueFrom``, refers to."""
    if secret := user["secret"] or user["secretRef"] or user["secretKeyRef"]:
        return "Secret", secret["secretName"].text or secret["name"].text
    config = user["configMap"] or user["configMapRef"] or user["configMapKeyRef"]
    return "ConfigMap", config["name"].text


def _taken_from(source: Place, stores: Stores) -> str:
    """The value that a ``valueFrom`` refers to, or an `Unknown` if the files do not have it."""
    kind, name = name_of(source)
    key = (source["secretKeyRef"] or source["configMapKeyRef"])["key"].text
    if key in stores.get((kind, name), {}):
        return stores[kind, name][key].text
    if name:
        return Unknown.because(
            f"comes from the {kind} {shown(name)}, whose value was not found. Pass that {kind} too"
        )
    return Unknown.because(
        "gets its value only in the running pod. Pass the response of GET _nodes/settings"
    )


def _from_base64(place: Place) -> Place:
    try:
        text = base64.b64decode("".join(place.text.split()), validate=True).decode(errors="replace")
    except ValueError:
        text = Unknown.because("comes from a Secret whose value is not valid base64", "")
    return replace(place.holding(text), is_encoded=True)
