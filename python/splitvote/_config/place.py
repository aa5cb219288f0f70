"""A place in a document, for adapters to walk without checking each step."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._text import shown
from .document import Document
from .form import Form, Step, entry_step
from .source import File, Remarks
from .tree import Items, Table, Tree

MOST_REPLICAS = 10**6


class Layer(NamedTuple):
    """One file's value for a place, and where that file writes it.

    That need not be the place's own path, as a value may come through a YAML anchor or Compose's
    ``extends``. Advice at the place's own path would then hide the value or miss it.
    """

    file: File
    tree: Tree
    path: tuple[Step, ...] = ()
    # If the document is itself a text within the file, the path to that text.
    within: tuple[Step, ...] = ()

    def below(self, step: Step, tree: Tree, anchor: tuple[Step, ...] | None = None) -> Layer:
        return self._replace(tree=tree, path=anchor or (*self.path, step))


@dataclass(frozen=True)
class Place:
    """A path into a document, and the value there. A missing key gives an empty, false `Place`, so
    ``root["a"]["b"].text`` never raises.

    The document may be several files, which merge as in Helm and Compose: mappings key by key,
    while anything else replaces what an earlier file has.
    """

    # Each file that has a value at this path. Later files override earlier ones.
    stack: tuple[Layer, ...]
    path: tuple[Step, ...]
    # The last of them. If there is none, it is where the file of the place above would have one.
    last: Layer
    remarks: Remarks
    # Whether the file has this text in base64.
    is_encoded: bool = False

    @classmethod
    def of(cls, documents: list[Document], remarks: Remarks) -> Place:
        stack = tuple(Layer(document.file, document.tree) for document in documents)
        return cls(stack, (), stack[-1], remarks)

    @property
    def file(self) -> File:
        return self.last.file

    @property
    def value(self) -> Tree:
        return self.last.tree

    def __bool__(self) -> bool:
        return bool(self.value) or bool(self.names())

    def __contains__(self, key: str) -> bool:
        return any(key in table for _, table in self._tables())

    def __getitem__(self, key: str) -> Place:
        stack = tuple(
            layer.below(key, table[key], table.borrowed.get(key))
            for layer, table in self._tables()
            if key in table
        )
        last = stack[-1] if stack else self.last.below(key, None)
        return Place(stack, (*self.path, key), last, self.remarks)

    def names(self) -> list[str]:
        """The keys of a mapping."""
        return list(dict.fromkeys(key for _, table in self._tables() for key in table))

    def entries(self) -> list[Place]:
        """The entries of a list."""
        found, items = [], self.value if isinstance(self.value, Items) else Items()
        for index, item in enumerate(items):
            step = entry_step(index, item if isinstance(item, Table) else {})
            layer = self.last.below(step, item, items.borrowed.get(index))
            found.append(Place((layer,), (*self.path, step), layer, self.remarks))
        return found

    def holding(self, value: Tree) -> Place:
        """The same place, with its value decoded or worked out."""
        return self._only(self.last._replace(tree=value))

    def opened(self, document: Tree) -> Place:
        """The same place, with the document that its text holds."""
        return self._only(Layer(self.file, document, (), self.form().path))

    def as_root(self, file: File) -> Place:
        """This value as if it were the whole of `file`."""
        return replace(self._only(Layer(file, self.value)), path=())

    def over(self, base: Place) -> Place:
        """This place merged over `base`, as if that were in an earlier file."""
        return replace(self, stack=(*base.stack, *self.stack))

    def by_file(self) -> list[Place]:
        """One place for each file that contributes here. It is for lists that add up across files,
        and for tracing each key of a merged mapping to its own file."""
        return [self._only(layer) for layer in self._in_force()]

    @property
    def text(self) -> str:
        """The scalar here, or "" for a mapping, a list or nothing."""
        return self.value if isinstance(self.value, str) else ""

    def texts(self) -> list[str]:
        """A list, or one value as a list of one."""
        return [self.text] if self.text else [entry.text for entry in self.entries()]

    def flag(self, default: bool) -> bool:
        return self.text.lower() in ("true", "yes", "on") if self.text else default

    def count(self, default: int | None) -> int | None:
        """A number of nodes, or `default` if unset. None means unknown, as for a template tag."""
        if not self.text:
            if default is not None:
                self.remarks.notes.append(
                    f"{self} is not set, so the default of {default} is used."
                )
            return default
        if self.text.lstrip("-").isdecimal() and not (
            len(self.text) < 9 and 0 <= int(self.text) <= MOST_REPLICAS
        ):
            raise ValueError(f"{self} must be from 0 to {MOST_REPLICAS:,}, got {shown(self.text)}")
        return int(self.text) if self.text.isdecimal() else None

    def form(self, style: str = "yml") -> Form:
        """The `Form` of settings that are written at this place in `style`."""
        file, _, path, within = self.last
        return Form(file.name, (*within, *path), style, text_at=len(within))

    def __str__(self) -> str:
        return str(self.form())

    def _only(self, layer: Layer) -> Place:
        return replace(self, stack=(layer,), last=layer)

    def _in_force(self) -> tuple[Layer, ...]:
        """The stack from the last file that discards what earlier ones have here."""
        start = max((i for i, layer in enumerate(self.stack) if _resets(layer.tree)), default=0)
        return self.stack[start:]

    def _tables(self) -> list[tuple[Layer, Table]]:
        """The mappings that merge here: those after the last value that is not a mapping."""
        last = itertools.takewhile(lambda it: isinstance(it.tree, Table), self._in_force()[::-1])
        return [(layer, layer.tree) for layer in last if isinstance(layer.tree, Table)][::-1]


def _resets(tree: Tree) -> bool:
    """Whether a value discards earlier files' values: null, or Compose's !reset or !override."""
    return tree is None or (not isinstance(tree, str) and tree.replaces)
