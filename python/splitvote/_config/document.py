"""A YAML or JSON document as the server sees it: dotted keys, each with a text."""

import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError, YAMLWarning
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import Reader, ReaderError

from .._text import shown

LARGEST_JSON = 16 << 20
LARGEST_YAML = 1 << 20
DEEPEST = 50
LONGEST_KEY = 1000
# After aliases are expanded.
MOST_YAML_VALUES = 100_000
# The server allows tabs after a value, which the library does not.
_TRAILING_BLANKS = re.compile(r"(?<=[^\s:])[ \t]+(?=#|\r?$)", re.MULTILINE)
# By a piece of the library's complaint.
_FIXES = {
    "\\t": "use spaces, not tabs",
    "<stream end>": "is the file cut short?",
    "end of stream": "is the file cut short?",
    "another document": "keep one document",
}

Path: TypeAlias = tuple[str, ...]
# A scalar keeps its text. An entry of a list has a path that ends in its index, as "[0]".
Entry: TypeAlias = tuple[Path, str | None]


@dataclass(frozen=True)
class Document:
    entries: list[Entry]
    is_json: bool


class _Pairs(list[tuple[str, object]]):
    """A mapping in which a repeated key can still be seen."""


def parse(content: str | bytes) -> Document:
    if len(content) > LARGEST_JSON:
        raise ValueError(f"the file is larger than {LARGEST_JSON >> 20} MiB")
    try:
        try:
            root = json.loads(content, object_pairs_hook=_Pairs, parse_int=str, parse_float=str)
        except ValueError:
            return Document(_entries(_compose(content), MOST_YAML_VALUES), is_json=False)
        return Document(_entries(root, LARGEST_JSON), is_json=True)
    except (RecursionError, MaxDepthExceededError):
        raise _too_deep() from None


def _too_deep() -> ValueError:
    return ValueError(f"it is nested more than {DEEPEST} levels deep, or an alias holds itself")


def _compose(content: str | bytes) -> object:
    if len(content) > LARGEST_YAML:
        raise ValueError(f"it is not valid JSON, and YAML may be at most {LARGEST_YAML >> 20} MiB")
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = DEEPEST
    try:
        with warnings.catch_warnings(action="ignore", category=YAMLWarning):
            return yaml.compose(_TRAILING_BLANKS.sub(" ", Reader(content).buffer.rstrip("\0")))
    except MaxDepthExceededError:
        raise
    except ReaderError as error:
        raise ValueError(
            f"it is not text at position {error.position} ({error.reason}): save it as UTF-8"
        ) from None
    except MarkedYAMLError as error:
        problem = ", ".join(filter(None, [error.context, error.problem]))
        fixes = (fix for piece, fix in _FIXES.items() if piece in problem)
        fix = next(fixes, "write each setting as 'key: value'")
        # A key with no colon shows only at the next token, which may be many lines on.
        mark = error.context_mark if "simple key" in problem else error.problem_mark
        line = (mark or error.context_mark).line + 1
        raise ValueError(f"line {line} is not valid YAML ({problem}): {fix}") from None
    except (YAMLError, AssertionError) as error:  # the library asserts on a %YAML directive
        raise ValueError(f"it is not valid YAML ({shown(str(error))})") from None


def _entries(root: object, most: int) -> list[Entry]:
    if not isinstance(root, MappingNode | _Pairs) and _children(root) is not None:
        raise ValueError("it holds a list, where settings are written as 'key: value'")
    if _children(root) is None and (text := _text(root)) is not None:
        raise ValueError(
            f"it holds the text {shown(text)}: write each setting as 'key: value', "
            "with a colon and a space"
        )
    entries: list[Entry] = []
    for count, (path, node, is_leaf) in enumerate(_walk((), root)):
        if count > most:
            raise ValueError(f"it has more than {most:,} values, with its aliases expanded")
        if is_leaf and path:
            entries.append((path, _text(node)))
    return entries


def _walk(path: Path, node: object, depth: int = 0) -> Iterator[tuple[Path, object, bool]]:
    if depth > DEEPEST:
        raise _too_deep()
    children = _children(node)
    # An empty list is still a value, though not one that any of our settings takes.
    yield path, node, children is None or (not children and not _is_mapping(node))
    seen = set()
    # What a merge key brings in comes first, so that the mapping's own keys override it.
    for key, child in sorted(children or [], key=lambda pair: pair[0] != "<<"):
        if key in seen:
            raise ValueError(f"{shown('.'.join((*path, key)))} is given twice: remove one")
        if len(key) + sum(map(len, path)) > LONGEST_KEY:
            raise ValueError(f"a key is longer than {LONGEST_KEY} characters")
        seen.add(key)
        if key != "<<":
            yield from _walk((*path, key), child, depth + 1)
            continue
        for merged in reversed(child.value) if isinstance(child, SequenceNode) else [child]:
            yield from _walk(path, merged, depth + 1)


def _is_mapping(node: object) -> bool:
    return isinstance(node, MappingNode | _Pairs)


def _children(node: object) -> list[tuple[str, object]] | None:
    if isinstance(node, _Pairs):
        return node
    if isinstance(node, MappingNode):
        if not all(isinstance(key, ScalarNode) for key, _ in node.value):
            raise ValueError(
                f"line {node.start_mark.line + 1} has a key that is not text: "
                "if this is a template, render it first"
            )
        return [(key.value, value) for key, value in node.value]
    items = node.value if isinstance(node, SequenceNode) else node
    return [(f"[{i}]", item) for i, item in enumerate(items)] if isinstance(items, list) else None


def _text(node: object) -> str | None:
    if node is None or (isinstance(node, Node) and str(node.tag).endswith(":null")):
        return None
    return str(node.value if isinstance(node, Node) else node)
