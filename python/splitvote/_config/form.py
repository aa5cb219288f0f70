"""Where and how a file holds settings, so that advice can be written the same way."""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

# One step of a path into a document: the key of a mapping, or a pair such as ("name", "control")
# for the entry of a list that has `name: control`.
Step: TypeAlias = str | tuple[str, str]
ES_SETTING = "ES_SETTING_"


class Form(NamedTuple):
    """A place that holds settings: the file, the path within it, and the syntax used there."""

    file: str
    path: tuple[Step, ...] = ()
    # A whole file is "yml" or "dotenv". Inside one, settings are a "block" of text, a "flat" or
    # "nested" mapping, a list of "variables" or of "assignments", or "flags" of a command. What a
    # running node reports is "node", and what the API overrides is "persistent" or "transient".
    style: str = "yml"
    # Whether keys are spelled as Elasticsearch's ES_SETTING_ variables.
    is_shouted: bool = False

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


def written(parts: Iterable[tuple[Form, Mapping[str, str]]]) -> str:
    """An excerpt of one file, in which each group of settings stands in the form paired with it."""
    from ruamel.yaml import YAML

    root: dict[str, Any] = {}
    lines = ""
    for form, given in parts:
        values = {shouted(key) if form.is_shouted else key: text for key, text in given.items()}
        if form.path:
            _put(root, form.path, _in_style(form.style, values))
        else:
            lines += _lines(values, ": " if form.is_yml else "=")
    if not root:
        return lines
    yaml = YAML(pure=True)
    yaml.indent(mapping=2, sequence=4, offset=2)
    # Never fold a long line.
    yaml.width = 10**6
    yaml.dump(root, text := io.StringIO())
    return text.getvalue() + lines


def _lines(values: Mapping[str, str], between: str) -> str:
    return "".join(f"{key}{between}{text}\n" for key, text in values.items())


def _in_style(style: str, values: Mapping[str, str]) -> object:
    from ruamel.yaml.scalarstring import LiteralScalarString

    match style:
        case "block":
            return LiteralScalarString(_lines(values, ": "))
        case "variables":
            return [{"name": key, "value": text} for key, text in values.items()]
        case "assignments" | "flags":
            return [f"{'-E' * (style == 'flags')}{key}={text}" for key, text in values.items()]
        case "nested":
            nested: dict[str, Any] = {}
            for key, text in values.items():
                _put(nested, tuple(key.split(".")), text)
            return nested
    return dict(values)


def _put(node: Any, path: tuple[Step, ...], leaf: object) -> None:
    """Stores `leaf` at `path` below `node`, creating the mappings and list entries on the way."""
    *steps, last = path
    for step, following in zip(steps, path[1:], strict=True):
        if isinstance(step, str):
            node = node.setdefault(step, {} if isinstance(following, str) else [])
            continue
        if not any(entry.get(step[0]) == step[1] for entry in node):
            node.append(dict([step]))
        node = next(entry for entry in node if entry.get(step[0]) == step[1])
    # Two forms may have the same path, as dotted and ES_SETTING_ variables in one `env` list do. So
    # merge with what is there instead of replacing it.
    old = node.get(last)
    is_list, is_mapping = (
        isinstance(old, kind) and isinstance(leaf, kind) for kind in (list, dict)
    )
    node[last] = old + leaf if is_list else old | leaf if is_mapping else leaf
