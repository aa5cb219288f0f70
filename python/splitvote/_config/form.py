"""Where and how a file holds settings, so that advice can be written the same way."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

# One step of a path into a document: the key of a mapping, or a pair such as ("name", "control")
# for the entry of a list that has `name: control`. An entry with no name is ("", its index).
Step: TypeAlias = str | tuple[str, str]
ES_SETTING = "ES_SETTING_"


class Form(NamedTuple):
    """A place that holds settings: the file, the path within it, and the syntax used there."""

    file: str
    path: tuple[Step, ...] = ()
    # A whole file is a "yml", one that is "mounted" in a container, or a "dotenv". Inside a file,
    # settings are a "block" of text, such text "encoded" in base64, a "flat" or "nested" mapping,
    # a list of "variables", "assignments" or "flags", or flags within the text of a "command". What
    # a running node reports is "node", and what the API overrides is "persistent" or "transient".
    style: str = "yml"
    # Whether keys are spelled as Elasticsearch's ES_SETTING_ variables.
    is_shouted: bool = False
    # If the path leads into YAML that is kept as text, as Argo CD keeps Helm values, the number of
    # steps to that text.
    text_at: int = 0

    def __str__(self) -> str:
        """Such as "cluster.yaml, spec.nodeSets[control].config"."""
        steps = "".join(f".{s}" if isinstance(s, str) else f"[{s[1]}]" for s in self.path)
        return " ".join(", ".join(filter(None, [self.file, steps.removeprefix(".")])).splitlines())

    @property
    def is_yml(self) -> bool:
        """Whether its advice is plain lines for ``opensearch.yml``."""
        return self.style in ("yml", "node")


def shouted(key: str) -> str:
    """A key as Elasticsearch's image takes it in capitals: "_" is doubled, and "." becomes "_"."""
    return ES_SETTING + key.upper().replace("_", "__").replace(".", "_")


def unshouted(name: str) -> str:
    return name.removeprefix(ES_SETTING).replace("_", ".").replace("..", "_").lower()


def entry_step(index: int, names: Mapping[str, object]) -> Step:
    """The step to an entry of a list, given the entry's own keys and values."""
    # The OpenSearch operator names its node pools by "component".
    named = (
        (key, name) for key in ("component", "name") if isinstance(name := names.get(key), str)
    )
    return next(named, ("", str(index)))
