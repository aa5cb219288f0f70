"""What all checkpoints have, and what each kind of sweep adds."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

# By application id, the function whose work a file keeps.
MAKERS = {int.from_bytes(b"SpVt"): "sweep", int.from_bytes(b"SpVf"): "sweep_failover"}
# A file's tables are compared with these statements, so even the spacing is part of the format.
MODEL = "CREATE TABLE model (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID"
# Optional: a file may lack this table, or hold rows that have no checksum in it.
CHECKSUMS = "CREATE TABLE IF NOT EXISTS checksums (crc32 INTEGER NOT NULL)"

Row: TypeAlias = tuple[int | str, ...]


@dataclass(frozen=True)
class Layout:
    """The table of results. Its columns are the `key`, ``start``, ``stop`` and ``tally``."""

    maker: str
    version: int
    table: str
    statement: str
    key: tuple[str, ...]
    # A range of trials starts at a multiple of this.
    alignment: int
    # The names that `model` must hold besides the seed.
    settings: tuple[str, ...]
    # Whether a row could have been written, given the model's values as JSON.
    is_sound: Callable[[Row, Mapping[str, str]], bool]

    @property
    def application_id(self) -> int:
        return next(number for number, maker in MAKERS.items() if maker == self.maker)


def checksum(row: Row) -> int:
    return zlib.crc32("\t".join(map(str, row)).encode())
