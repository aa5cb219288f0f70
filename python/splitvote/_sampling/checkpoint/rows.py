"""Format version 1: the tables, and what their rows hold."""

from __future__ import annotations

import zlib
from typing import TypeAlias

from ... import _core
from ..._timers.round import Round
from ..experiment import Experiment, Tally

APPLICATION_ID = int.from_bytes(b"SpVt")
FORMAT_VERSION = 1
# Margins and bounds can exceed SQLite's integers, so they are text. Tallies are hexadecimal.
# A file's tables are compared with these, so even the spacing is part of the format.
TABLES = [
    "CREATE TABLE model (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE tallies (
        n INTEGER, m_min TEXT, delta TEXT, start INTEGER, stop INTEGER, tally TEXT NOT NULL,
        PRIMARY KEY (n, m_min, delta, start, stop)
    ) WITHOUT ROWID""",
]
# Optional: a file may lack this table, or hold rows that have no checksum in it.
CHECKSUMS = "CREATE TABLE IF NOT EXISTS checksums (crc32 INTEGER NOT NULL)"
WHOLE_BATCHES = " in whole batches"

Row: TypeAlias = tuple[int | str, ...]


def key(experiment: Experiment, delta: int, trials: range) -> Row:
    """The columns that name a point."""
    assert isinstance(experiment.schedule, Round)
    margin = str(delta)
    # A file may hold tallies of such runs under the bare margin. They come from an estimator that
    # is too noisy for them, and must not be added to sound ones.
    if experiment.method == "conditional" and _core.plays_whole_batches(
        experiment.rounds, trials.stop
    ):
        margin += WHOLE_BATCHES
    return experiment.schedule.n, str(experiment.schedule.bounds[0]), margin


def encode(tally: Tally) -> str:
    return " ".join(f"{total:x}" for total in tally)


def decode(text: str) -> Tally:
    return tuple(int(word, 16) for word in text.split())


def checksum(row: Row) -> int:
    return zlib.crc32("\t".join(map(str, row)).encode())
