"""A place in a document, for adapters to walk without checking each step."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

from .._text import shown
from .document import Document
from .form import Form, Step
from .source import File, Remarks
from .tree import Items, Table, Tree

MOST_REPLICAS = 10**6


@dataclass(frozen=True)
class Place:
    """A path into a document, and the value there. A missing key gives an empty, false `Place`, so
    ``root["a"]["b"].text`` never raises.

    The document may be several files, which merge as in Helm and Compose: mappings key by key,
    while anything else replaces what an earlier file has.
    """

    # Each file that has a value at this path, with that value. Later files override earlier ones.
    stack: tuple[tuple[File, Tree], ...]
    path: tuple[Step, ...]
    # The last file with a value here. If there is none, it is the file of the place above.
    file: File
    remarks: Remarks

    @classmethod
    def of(cls, documents: list[Document], remarks: Remarks) -> Place:
        return cls(tuple((d.file, d.tree) for d in documents), (), documents[-1].file, remarks)

    @property
    def value(self) -> Tree:
        return self.stack[-1][1] if self.stack else None

    def __bool__(self) -> bool:
        return bool(self.value) or bool(self.names())

    def __contains__(self, key: str) -> bool:
        return any(key in table for _, table in self._tables())

    def __getitem__(self, key: str) -> Place:
        stack = tuple((file, table[key]) for file, table in self._tables() if key in table)
        return Place(stack, (*self.path, key), stack[-1][0] if stack else self.file, self.remarks)

    def names(self) -> list[str]:
        """The keys of a mapping."""
        return list(dict.fromkeys(key for _, table in self._tables() for key in table))

    def entries(self, named_by: str = "name") -> list[Place]:
        """The entries of a list. In paths, each is known by its `named_by` key, or by its index."""
        found = []
        for index, item in enumerate(self.value if isinstance(self.value, Items) else []):
            name = item.get(named_by) if isinstance(item, Table) else None
            step = named_by, name if isinstance(name, str) else str(index)
            found.append(replace(self, stack=((self.file, item),), path=(*self.path, step)))
        return found

    def holding(self, value: Tree) -> Place:
        """The same place, with its value decoded or worked out."""
        return replace(self, stack=((self.file, value),))

    def by_file(self) -> list[Place]:
        """One place for each file that contributes here. It is for lists that add up across files,
        and for tracing each key of a merged mapping to its own file."""
        return [replace(self, stack=(part,), file=part[0]) for part in self._in_force()]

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
                self.remarks.notes.append(f"{self} is not set, so it is {default}, as by default.")
            return default
        if self.text.lstrip("-").isdecimal() and not (
            len(self.text) < 9 and 0 <= int(self.text) <= MOST_REPLICAS
        ):
            raise ValueError(f"{self} must be from 0 to {MOST_REPLICAS:,}, got {shown(self.text)}")
        return int(self.text) if self.text.isdecimal() else None

    def form(self, style: str = "yml") -> Form:
        """The `Form` of settings that are written at this place in `style`."""
        return Form(self.file.name, self.path, style)

    def __str__(self) -> str:
        return str(self.form())

    def _in_force(self) -> tuple[tuple[File, Tree], ...]:
        """The stack from the last file that discards what earlier ones have here."""
        start = max((i for i, (_, tree) in enumerate(self.stack) if _resets(tree)), default=0)
        return self.stack[start:]

    def _tables(self) -> list[tuple[File, Table]]:
        """The mappings that merge here: those after the last value that is not a mapping."""
        last = itertools.takewhile(lambda part: isinstance(part[1], Table), self._in_force()[::-1])
        return [(file, tree) for file, tree in last if isinstance(tree, Table)][::-1]


def _resets(tree: Tree) -> bool:
    """Whether a value discards earlier files' values: null, or Compose's !reset or !override."""
    return tree is None or (not isinstance(tree, str) and tree.replaces)
