"""Where settings are read from: a path, or a file that is already open."""

import os
from typing import IO, TypeAlias

from .._arguments import expanded, wrong_type

Source: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]


def read(source: Source, most: int) -> tuple[str, str | bytes]:
    """A name for the source, and its first `most` characters or bytes."""
    if isinstance(source, str | os.PathLike):
        with expanded(source).open("rb") as file:
            return os.fspath(source), file.read(most)
    if not hasattr(source, "read"):
        raise wrong_type("path", "a path or an open file", source)
    return str(getattr(source, "name", "<stream>")), source.read(most)
