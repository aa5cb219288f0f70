"""Where settings are read from: a path, or a file that is already open."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

from .._arguments import expanded, wrong_type
from .._text import encodable

Source: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]

LARGEST_FILE = 16 << 20


class File(NamedTuple):
    name: str
    # The folder in which its relative references are looked up. It is None for a stream.
    folder: Path | None

    def beside(self, relative: str) -> Path | None:
        """The path that a reference in this file points to, or None if no file is there."""
        if self.folder is None:
            return None
        # Compose drops "folder/.." from a path without looking at the folder.
        path = os.path.normpath(self.folder / expanded(relative))
        return Path(path) if os.path.isfile(path) else None  # noqa: PTH113 (Path's may raise)


@dataclass
class Remarks:
    """What reports should say of the files. A doubt is also raised as a warning."""

    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    # The sources of settings that were not read, as in `Origin.unread`.
    unread: list[str] = field(default_factory=list)

    def miss(self, source: str, remark: str, *, is_doubt: bool = True) -> None:
        """Records that `source` was not read, with the remark that tells the user so. One that
        is unlikely to hold settings is no doubt, and gets only the remark."""
        self.unread += [source] * is_doubt
        (self.doubts if is_doubt else self.notes).append(remark)


def read(source: Source) -> tuple[File, str | bytes]:
    if isinstance(source, str | os.PathLike):
        path = expanded(source)
        with path.open("rb") as opened:
            file, content = File(_one_line(source), path.parent), opened.read(LARGEST_FILE + 1)
    elif hasattr(source, "read"):
        file = File(_one_line(getattr(source, "name", "<stream>")), None)
        content = source.read(LARGEST_FILE + 1)  # type: ignore[assignment]
    else:
        raise wrong_type("path", "a path or an open file", source)
    if len(content) > LARGEST_FILE:
        raise ValueError(f"{file.name}: the file is larger than {LARGEST_FILE >> 20} MiB")
    return file, content


def _one_line(name: object) -> str:
    """A file's name on one line. Advice quotes it in YAML comments, which a newline would end."""
    text = os.fspath(name) if isinstance(name, os.PathLike) else name
    return " ".join(encodable(str(text)).splitlines())
