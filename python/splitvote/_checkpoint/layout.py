"""The tables that all checkpoints share, and the description of each kind of sweep's own."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

# The function that writes each kind of file, by the `application_id` in SQLite's header.
MAKERS = {int.from_bytes(b"SpVt"): "sweep", int.from_bytes(b"SpVf"): "sweep_failover"}
# A file's tables are compared with these statements, so even the spacing is part of the format.
MODEL = "CREATE TABLE model (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID"
# Optional: a file may lack this table, or hold rows that have no checksum in it.
CHECKSUMS = "CREATE TABLE IF NOT EXISTS checksums (crc32 INTEGER NOT NULL)"

Row: TypeAlias = tuple[int | str, ...]


@dataclass(frozen=True)
class Layout:
    """One kind of sweep's table of results. Its columns are those in `key`, which identify a point,
    and then ``start``, ``stop`` and ``tally``."""

    # One of the functions in MAKERS.
    maker: str
    version: int
    table: str
    # The CREATE TABLE statement, which a file must match exactly.
    statement: str
    key: tuple[str, ...]
    # The core can only start a range of trials at a multiple of this.
    alignment: int
    # The names that `model` must hold besides the seed.
    settings: tuple[str, ...]
    # Whether a row is one that the sweep could have written. It also gets `model`, as JSON texts.
    is_sound: Callable[[Row, Mapping[str, str]], bool]

    @property
    def application_id(self) -> int:
        return next(number for number, maker in MAKERS.items() if maker == self.maker)


def checksum(row: Row) -> int:
    return zlib.crc32("\t".join(map(str, row)).encode())
