"""Looks a whole file over before anything is added to it."""

from __future__ import annotations

import json
import re
import sqlite3

from ... import _core
from ..._arguments import UINT64
from ..._text import shown
from .rows import TABLES, WHOLE_BATCHES, Row, checksum, decode

TALLY = re.compile(r"[0-9a-f]+( [0-9a-f]+)*")


def find_damage(db: sqlite3.Connection) -> str | None:
    """The first thing that is wrong with the file, if anything is."""
    [(verdict,)] = db.execute("PRAGMA integrity_check(1)")
    if verdict != "ok":
        return str(verdict).splitlines()[-1]
    tables = dict(db.execute("SELECT name, sql FROM sqlite_master"))
    if not set(TABLES) <= set(tables.values()):
        return "its tables are not those of a checkpoint"

    model = dict(db.execute("SELECT name, value FROM model"))
    for name in {"seed", "method", "generator", "rounds", *model}:
        if not _is_setting(name, model.get(name)):
            return f"its setting {shown(name)} is missing or unreadable"
    found = set(map(checksum, model.items()))
    direct = json.loads(model["method"]) == "direct"
    for row in db.execute("SELECT n, m_min, delta, start, stop, tally FROM tallies"):
        if not _is_tally(row, direct):
            return f"it holds the tally {shown(row[-1])} for trials {row[3]!r} to {row[4]!r}"
        found.add(checksum(row))

    stored = (
        {c for (c,) in db.execute("SELECT crc32 FROM checksums")} if "checksums" in tables else ()
    )
    # A changed row leaves both a checksum without a row and a row without a checksum. Either alone
    # is harmless: a row was deleted, or was stored without one.
    if not (found.issuperset(stored) or found.issubset(stored)):
        return "a row does not match its checksum"
    return None


def _is_setting(name: str, text: str | None) -> bool:
    try:
        value = json.loads(text) if isinstance(text, str) else None
    except ValueError:
        return False
    if name == "seed":
        return type(value) is int and UINT64[0] <= value <= UINT64[1]
    return value is not None


def _is_tally(row: Row, direct: bool) -> bool:
    match row:
        case (int(), str(), str(margin), int(start), int(stop), str(text)) if TALLY.fullmatch(text):
            if not (0 <= start < stop and start % _core.SAMPLER_ALIGNMENT == 0):
                return False
            trials = stop - start
            if margin.endswith(WHOLE_BATCHES):
                trials += -trials % _core.CONDITIONAL_BATCH
            match decode(text):
                case [hits] if direct:
                    return hits <= trials
                case [count, islands, _, _] if not direct:
                    return count == trials and 0 < islands <= count
    return False
