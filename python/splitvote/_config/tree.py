"""JSON or YAML as plain values. Every scalar keeps its text, as it does on the server."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any, TypeAlias

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError, YAMLWarning
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from .._text import shown
from .form import Step, entry_step

# This is far below the limit for JSON, as the YAML parser is pure Python and slow.
LARGEST_YAML = 1 << 20
DEEPEST = 50
LONGEST_KEY = 1000
# Counted after aliases are expanded, since a small file of nested aliases can expand exponentially.
MOST_YAML_VALUES = 100_000
# The server allows tabs after a value and ruamel.yaml does not, so they are replaced before
# parsing.
_TRAILING_BLANKS = re.compile(r"(?<=[^\s:])[ \t]+(?=#|$)", re.MULTILINE)
# The advice to give, by a fragment of ruamel.yaml's error message.
_FIXES = {
    "\\t": "indent with spaces, not tabs",
    "<stream end>": "is the file cut short?",
    "end of stream": "is the file cut short?",
    "mapping values": "write one 'key: value' on each line, and check that no indentation was lost",
    "<block ": "check its indentation, which may have been lost in copying",
    "<document start>": "check its indentation, which may have been lost in copying",
}


class Table(dict[str, "Tree"]):
    """A mapping. If a key is repeated, its last value counts, as in Helm.

    The earlier values are kept in `repeated`, because the server refuses a repeated key in its own
    file, and `dotted` has to do the same.
    """

    def __init__(self) -> None:
        super().__init__()
        self.repeated: list[tuple[str, Tree]] = []
        # Compose's !override: this is not merged with what an earlier file has here.
        self.replaces = False
        # For each value that an alias or a merge key brings in, the path at which it is written.
        self.borrowed: dict[str, tuple[Step, ...]] = {}


class Items(list["Tree"]):
    """A list. `replaces` is as in `Table`, and so is `borrowed`, by index."""

    def __init__(self) -> None:
        super().__init__()
        self.replaces = False
        self.borrowed: dict[int, tuple[Step, ...]] = {}


Tree: TypeAlias = Table | Items | str | None
# An entry of a list has a path that ends in its index, as "[0]".
Path: TypeAlias = tuple[str, ...]


class NotYaml(ValueError):
    """The text is not valid YAML. The caller may still be able to read it as a template."""


class _Pairs(list[tuple[str, object]]):
    """A JSON object, in which a repeated key can still be seen."""


_JSON = json.JSONDecoder(object_pairs_hook=_Pairs, parse_int=str, parse_float=str)
_BLANKS = re.compile(r"\s*")


def from_json(text: str) -> tuple[list[Tree], str]:
    """The objects and arrays with which the text begins, and what is left after them."""
    trees, end = [], 0
    while text.startswith(("{", "["), start := _BLANKS.match(text, end).end()):  # type: ignore[union-attr]
        try:
            root, end = _JSON.raw_decode(text, start)
        except RecursionError:
            raise _too_deep() from None
        except ValueError:
            break
        trees.append(_Builder(len(text)).build(root))
    return trees, text[end:].strip()


def from_yaml(text: str) -> list[Tree]:
    """Parses YAML into one tree for each document in the text."""
    if len(text) > LARGEST_YAML:
        raise ValueError(
            f"the file is not valid JSON, and a YAML file may be at most {LARGEST_YAML >> 20} MiB"
        )
    yaml, builder = YAML(typ="safe", pure=True), _Builder(MOST_YAML_VALUES)
    yaml.max_depth = DEEPEST
    try:
        with warnings.catch_warnings(action="ignore", category=YAMLWarning):
            return [*map(builder.document, yaml.compose_all(_TRAILING_BLANKS.sub(" ", text)))]
    except (RecursionError, MaxDepthExceededError):
        raise _too_deep() from None
    except MarkedYAMLError as error:
        problem = ", ".join(filter(None, [error.context, error.problem]))
        fixes = (fix for piece, fix in _FIXES.items() if piece in problem)
        fix = next(fixes, "write each setting as 'key: value'")
        # The parser notices a missing colon only at the next token, which may be many lines on. The
        # context mark points at the key itself.
        mark = error.context_mark if "simple key" in problem else error.problem_mark
        line = (mark or error.context_mark).line + 1
        raise NotYaml(f"line {line} is not valid YAML ({problem:.150}): {fix}") from None
    except (YAMLError, AssertionError) as error:  # the library asserts on a %YAML directive
        raise NotYaml(f"the file is not valid YAML ({shown(str(error))})") from None


def leaves(tree: Tree, path: Path = ()) -> Iterator[tuple[Path, str | None]]:
    """Every scalar with its path, including values that a repeated key has overridden."""
    if isinstance(tree, Table):
        for key, child in [*tree.repeated, *tree.items()]:
            yield from leaves(child, (*path, key))
    elif isinstance(tree, Items):
        for index, child in enumerate(tree):
            yield from leaves(child, (*path, f"[{index}]"))
    else:
        yield path, tree


def dotted(tree: Tree, path: Path = ()) -> Iterator[tuple[str, str | None]]:
    """Flattens a tree into dotted keys and their text, as the server does with its file. A list of
    scalars becomes one text, as in "[a, b]"."""
    if isinstance(tree, Table):
        for key, _ in tree.repeated:
            raise ValueError(f"{shown('.'.join((*path, key)))} is given twice: remove one")
        for key, child in tree.items():
            yield from dotted(child, (*path, key))
    elif isinstance(tree, Items) and all(isinstance(item, str) for item in tree):
        yield ".".join(path), f"[{', '.join(map(str, tree))}]"
    else:
        yield from ((".".join(whole), text) for whole, text in leaves(tree, path))


def _too_deep() -> ValueError:
    return ValueError(
        f"the file is nested more than {DEEPEST} levels deep, or a YAML alias refers to itself"
    )


class _Builder:
    """Builds a `Tree` from parsed JSON or YAML nodes, expanding aliases and merge keys (``<<``).

    It refuses to build more than `most` values.
    """

    def __init__(self, most: int) -> None:
        self._most, self._count = most, 0
        # The path at which each YAML node is written. An alias is the same node as its anchor.
        self._paths: dict[Node, tuple[Step, ...]] = {}

    def document(self, root: Node) -> Tree:
        self._locate(root, ())
        return self.build(root)

    def build(self, node: object, depth: int = 0, width: int = 0) -> Tree:
        """`width` is the total length of the keys above `node`, which `dotted` will join."""
        self._count += 1
        if self._count > self._most:
            raise ValueError(
                f"the file has more than {self._most:,} values with its YAML aliases expanded"
            )
        if depth > DEEPEST:
            raise _too_deep()
        if width > LONGEST_KEY:
            raise ValueError(f"a key is longer than {LONGEST_KEY} characters")
        tag = str(node.tag) if isinstance(node, Node) else ""
        if node is None or tag.endswith((":null", "!reset")):
            return None
        value = node.value if isinstance(node, Node) else node
        built: Table | Items
        if isinstance(node, MappingNode | _Pairs):
            built = self._table(node, depth, width)
        elif isinstance(value, list):
            built = Items()
            for index, item in enumerate(value):
                built.append(self.build(item, depth + 1, width))
                if isinstance(node, Node) and self._is_borrowed(item, node, _step(index, item)):
                    built.borrowed[index] = self._paths[item]
        else:
            return str(value).lower() if isinstance(value, bool) else str(value)
        built.replaces = tag == "!override"
        return built

    def _table(self, node: MappingNode | _Pairs, depth: int, width: int) -> Table:
        if isinstance(node, MappingNode) and not all(
            isinstance(key, ScalarNode) for key, _ in node.value
        ):
            raise NotYaml(
                f"line {node.start_mark.line + 1} has a key that is not text: "
                "if this is a template, render it first"
            )
        pairs = node if isinstance(node, _Pairs) else [(k.value, v) for k, v in node.value]
        table, own = Table(), set()
        # What a merge key brings in comes first, so that the mapping's own keys override it.
        child: Any
        for key, child in sorted(pairs, key=lambda pair: pair[0] != "<<"):
            if key == "<<":
                for merged in reversed(child.value) if isinstance(child, SequenceNode) else [child]:
                    if not isinstance(more := self.build(merged, depth + 1, width), Table):
                        raise NotYaml("'<<' must be followed by a mapping or a list of them")
                    table.update(more)
                    start = self._paths[merged]
                    table.borrowed |= {name: (*start, name) for name in more} | more.borrowed
                continue
            if key in own:
                table.repeated.append((key, table[key]))
            own.add(key)
            # Keep keys in the file's order: if one setting is written both flat and nested, the
            # server takes the later.
            table.pop(key, None)
            table[key] = self.build(child, depth + 1, width + len(key))
            table.borrowed.pop(key, None)
            if isinstance(node, Node) and self._is_borrowed(child, node, key):
                table.borrowed[key] = self._paths[child]
        return table

    def _locate(self, node: Node, path: tuple[Step, ...]) -> None:
        """Records the paths in the order of the text, in which an anchor precedes its aliases."""
        if node in self._paths:
            return
        self._paths[node] = path
        if isinstance(node, MappingNode):
            for key, child in node.value:
                self._locate(key, path)
                self._locate(child, (*path, key.value))
        elif isinstance(node, SequenceNode):
            for index, item in enumerate(node.value):
                self._locate(item, (*path, _step(index, item)))

    def _is_borrowed(self, child: Node, parent: Node, step: Step) -> bool:
        return self._paths[child] != (*self._paths[parent], step)


def _step(index: int, item: Node) -> Step:
    pairs = item.value if isinstance(item, MappingNode) else []
    return entry_step(index, {k.value: v.value for k, v in pairs if isinstance(k, ScalarNode)})
