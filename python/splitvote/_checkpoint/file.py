"""Reading and writing a checkpoint, beside other processes that do the same."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from .._arguments import expanded, wrong_type
from .._text import shown
from .damage import find_damage
from .layout import CHECKSUMS, MAKERS, MODEL, Layout, Row, checksum

LOCK_PATIENCE_S = 60
REMEDY = "restore a copy of it, or choose another path"
# SQLite's errors that are about the disk or the folder. Any other is about what the file holds.
STORAGE_ERRORS = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_NOLFS,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)


class Checkpoint:
    """An open checkpoint. Call `agree_on` first, which checks the file or creates its tables."""

    def __init__(self, path: str | os.PathLike[str], layout: Layout) -> None:
        self._layout = layout
        if not isinstance(path, str | os.PathLike):
            raise wrong_type("checkpoint", "a path", path)
        self._name = f"checkpoint {os.fspath(path)}"
        # An absolute path is never one of SQLite's special names, such as ":memory:".
        self._path = expanded(path).absolute()
        if self._path.exists() and not self._path.is_file():
            raise ValueError(f"{self._name} is not a regular file")
        with self._explained():
            # The timeout is one of `_patiently`'s short waits. Transactions are begun explicitly.
            self._db = sqlite3.connect(self._path, timeout=0.1, isolation_level=None)

    def close(self) -> None:
        self._db.close()

    def agree_on(self, model: Mapping[str, object], unchosen: Collection[str]) -> dict[str, Any]:
        """Checks that the file was made with this `model`, and returns the model to use.

        An empty file is set up, and names that the file lacks are added. For the names in
        `unchosen`, which the user left out, the file's own values replace those of `model`.
        """
        with self._transaction():
            if self._path.stat().st_size == 0:
                self._start()
            else:
                self._check()
            stored = dict(self._db.execute("SELECT name, value FROM model"))
            agreed = {
                **model,
                **{name: json.loads(stored[name]) for name in stored.keys() & unchosen},
            }
            for name, value in agreed.items():
                text = json.dumps(value)
                if name not in stored:
                    self._add("model", [(name, text)])
                elif stored[name] != text:
                    raise ValueError(
                        f"{self._name} was made with {name} {shown(json.loads(stored[name]))}, "
                        f"not {shown(json.loads(text))}: use the same, or another file"
                    )
        return agreed

    def take(self, key: Row, trials: range) -> tuple[list[tuple[range, str]], list[range]]:
        """A point's stored tallies that fit within `trials`, and the gaps that are left to run."""
        layout = self._layout
        point = " AND ".join(f"{column} = ?" for column in layout.key)
        with self._explained():
            found = self._patiently(
                f"SELECT start, stop, tally FROM {layout.table} WHERE {point}"
                " AND start >= ? AND stop <= ? ORDER BY start, stop DESC",
                (*key, trials.start, trials.stop),
            )
        # Processes may have stored overlapping ranges, so take the longest at each start and skip
        # any that overlap it. A range with an unaligned end is of use only as the very last, since
        # no work can start where it stops.
        parts, gaps, reached = [], [], trials.start
        for start, stop, tally in found:
            if (stop == trials.stop or stop % layout.alignment == 0) and start >= reached:
                parts.append((range(start, stop), tally))
                gaps.append(range(reached, start))
                reached = stop
        # The trials after the last multiple of the alignment are a gap of their own. A later run
        # with more trials cannot reuse their row, and this way it loses only those few.
        whole_end = max(trials.stop - trials.stop % layout.alignment, trials.start)
        gaps += [range(reached, whole_end), range(max(reached, whole_end), trials.stop)]
        return parts, list(filter(None, gaps))

    def store(self, parts: Iterable[tuple[Row, range, str]]) -> None:
        """Adds (point's key, range of trials, tally) rows in one transaction."""
        added = [(*key, trials.start, trials.stop, tally) for key, trials, tally in parts]
        with self._transaction():
            self._add(self._layout.table, added)

    def _add(self, table: str, added: Sequence[Row]) -> None:
        # The table of checksums is optional, so even an existing file may lack it.
        self._db.execute(CHECKSUMS)
        for row in added:
            # Another process may have stored the same work meanwhile.
            insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})"
            if self._db.execute(insert, row).rowcount:
                self._db.execute("INSERT INTO checksums VALUES (?)", (checksum(row),))

    def _start(self) -> None:
        self._db.execute(f"PRAGMA application_id = {self._layout.application_id}")
        self._db.execute(f"PRAGMA user_version = {self._layout.version}")
        for table in (MODEL, self._layout.statement):
            self._db.execute(table)

    def _check(self) -> None:
        [(application,)] = self._db.execute("PRAGMA application_id")
        [(version,)] = self._db.execute("PRAGMA user_version")
        if application != self._layout.application_id:
            maker = MAKERS.get(application)
            what = f"a checkpoint of {maker}" if maker else "not a splitvote checkpoint"
            raise ValueError(f"{self._name} is {what}: choose another path")
        if version != self._layout.version:
            raise ValueError(
                f"{self._name} has format version {version}, and this release reads version "
                f"{self._layout.version}: a newer splitvote is needed, or the file is damaged"
            )
        if damage := find_damage(self._db, self._layout):
            raise ValueError(f"{self._name} is damaged ({damage}): {REMEDY}")

    def _patiently(
        self, statement: str, parameters: Sequence[object] = ()
    ) -> list[tuple[int, int, str]]:
        """Runs a statement, waiting up to `LOCK_PATIENCE_S` for another process's lock.

        Python cannot handle Ctrl-C while SQLite waits, so the wait is cut into tenths of a second.
        """
        for _ in range(10 * LOCK_PATIENCE_S):
            try:
                return self._db.execute(statement, parameters).fetchall()
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY:
                    raise
        raise TimeoutError(f"{self._name} has been locked for {LOCK_PATIENCE_S} s")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._patiently("BEGIN EXCLUSIVE")
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turns SQLite's errors into an OSError for the storage, or a ValueError for the
        content."""
        try:
            yield
        # Damage can also garble the text of SQLite's own message.
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if _code(error) in STORAGE_ERRORS:
                raise OSError(
                    f"{self._name} cannot be written ({error}): check the file, its folder and the "
                    "free space. Work that was stored before is kept"
                ) from None
            raise ValueError(
                f"{self._name} is not a splitvote checkpoint, or is damaged "
                f"({shown(str(error))}): {REMEDY}"
            ) from None


def _code(error: Exception) -> int:
    """SQLite's primary error code, or 0 if Python raised the error, as for undecodable text."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
