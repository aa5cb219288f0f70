"""Checks a whole checkpoint for damage before anything is added to it."""

from __future__ import annotations

import json
import sqlite3

from .._arguments import UINT64
from .._text import shown
from .layout import MODEL, Layout, checksum


def find_damage(db: sqlite3.Connection, layout: Layout) -> str | None:
    """The first thing that is wrong with the file, if anything is."""
    [(verdict,)] = db.execute("PRAGMA integrity_check(1)")
    if verdict != "ok":
        return str(verdict).splitlines()[-1]
    tables = dict(db.execute("SELECT name, sql FROM sqlite_master"))
    if not {MODEL, layout.statement} <= set(tables.values()):
        return "its tables are not those of a checkpoint"

    model = dict(db.execute("SELECT name, value FROM model"))
    for name in {"seed", *layout.settings, *model}:
        if not _is_setting(name, model.get(name)):
            return f"its setting {shown(name)} is missing or unreadable"
    found = set(map(checksum, model.items()))
    for row in db.execute(f"SELECT * FROM {layout.table}"):
        *_, start, stop, tally = row
        is_range = type(start) is type(stop) is int and 0 <= start < stop
        if not (is_range and start % layout.alignment == 0 and layout.is_sound(row, model)):
            return f"it holds the tally {shown(tally)} for trials {start!r} to {stop!r}"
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
    """Whether `text` is a usable value for this row of ``model``: JSON, and for the seed in
    range."""
    try:
        value = json.loads(text) if isinstance(text, str) else None
    except ValueError:
        return False
    if name == "seed":
        return type(value) is int and UINT64[0] <= value <= UINT64[1]
    return value is not None
