"""Finished work in an SQLite file.

A row is the tally of one point over one range of trials. Rows are only ever added, and a reader
picks rows that do not overlap, so any number of processes may share a file.
"""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from .._arguments import expanded, wrong_type
from .._text import shown
from .._timers.round import Round
from .experiment import Experiment, Tally

APPLICATION_ID = int.from_bytes(b"SpVt")
FORMAT_VERSION = 1
LOCK_PATIENCE_S = 60
# Margins and bounds can exceed SQLite's integers, so they are text. Tallies are hexadecimal.
SCHEMA = [
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE model (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE tallies (
        n INTEGER, m_min TEXT, delta TEXT, start INTEGER, stop INTEGER, tally TEXT NOT NULL,
        PRIMARY KEY (n, m_min, delta, start, stop)
    ) WITHOUT ROWID""",
]


class Checkpoint:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise wrong_type("checkpoint", "a path", path)
        self._name = f"checkpoint {os.fspath(path)}"
        # An absolute path is never one of SQLite's special names, such as ":memory:".
        self._path = expanded(path).absolute()
        if self._path.exists() and not self._path.is_file():
            raise ValueError(f"{self._name} is not a regular file")
        with self._explained():
            self._db = sqlite3.connect(self._path, timeout=0.1, isolation_level=None)

    def close(self) -> None:
        self._db.close()

    def agree_on(self, model: Mapping[str, object], seed: int, *, any_seed: bool) -> int:
        """Check the file against the model, or start it, and return the seed to use."""
        with self._transaction():
            if self._path.stat().st_size == 0:
                for statement in SCHEMA:
                    self._db.execute(statement)
            self._check_format()
            stored = dict(self._db.execute("SELECT name, value FROM model"))
            if any_seed and "seed" in stored:
                seed = int(stored["seed"])
            for name, value in {"seed": seed, **model}.items():
                text = json.dumps(value)
                if name not in stored:
                    self._db.execute("INSERT INTO model VALUES (?, ?)", (name, text))
                elif stored[name] != text:
                    raise ValueError(
                        f"{self._name} was made with {name} {shown(json.loads(stored[name]))}, "
                        f"not {shown(json.loads(text))}: use the same, or another file"
                    )
        return seed

    def stored(
        self, experiment: Experiment, delta: int, trials: range
    ) -> list[tuple[range, Tally]]:
        """A point's tallies that lie within `trials`: earliest first, then longest first."""
        with self._explained():
            rows = self._patiently(
                "SELECT start, stop, tally FROM tallies WHERE n = ? AND m_min = ? AND delta = ?"
                " AND start >= ? AND stop <= ? ORDER BY start, stop DESC",
                (*_key(experiment, delta), trials.start, trials.stop),
            )
        return [self._decode(experiment, *row) for row in rows]

    def store(self, segments: Iterable[tuple[Experiment, int, range, Tally]]) -> None:
        rows = [
            (*_key(experiment, delta), trials.start, trials.stop, " ".join(f"{x:x}" for x in tally))
            for experiment, delta, trials, tally in segments
        ]
        with self._transaction():
            self._db.executemany("INSERT OR IGNORE INTO tallies VALUES (?, ?, ?, ?, ?, ?)", rows)

    def _decode(
        self, experiment: Experiment, start: int, stop: int, text: str
    ) -> tuple[range, Tally]:
        try:
            trials, tally = range(start, stop), tuple(int(word, 16) for word in text.split())
        except (ValueError, TypeError, AttributeError):
            trials, tally = range(0), ()
        width = 1 if experiment.method == "direct" else 4
        if not (trials and len(tally) == width and 0 <= tally[0] <= len(trials)):
            raise ValueError(f"{self._name} is damaged: it holds the tally {shown(text)}")
        return trials, tally

    def _check_format(self) -> None:
        [(application,)] = self._db.execute("PRAGMA application_id")
        [(version,)] = self._db.execute("PRAGMA user_version")
        if application != APPLICATION_ID:
            raise ValueError(f"{self._name} is not a splitvote checkpoint: choose another path")
        if version != FORMAT_VERSION:
            raise ValueError(
                f"{self._name} has format version {version}, and this release reads version "
                f"{FORMAT_VERSION}: a newer splitvote is needed"
            )

    def _patiently(
        self, statement: str, parameters: Sequence[object] = ()
    ) -> list[tuple[int, int, str]]:
        """Wait for another process's lock in short spells, so that Ctrl-C gets through."""
        for _ in range(10 * LOCK_PATIENCE_S):
            try:
                return self._db.execute(statement, parameters).fetchall()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
        raise TimeoutError(f"{self._name} has been locked for {LOCK_PATIENCE_S} s")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._patiently("BEGIN EXCLUSIVE")
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = error.sqlite_errorcode & 0xFF
            if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
                raise ValueError(
                    f"{self._name} is not a splitvote checkpoint, or is damaged ({error})"
                ) from None
            raise OSError(
                f"{self._name} cannot be written ({error}): check the folder and its free space. "
                "Work that was stored before is kept"
            ) from None


def _key(experiment: Experiment, delta: int) -> tuple[int, str, str]:
    assert isinstance(experiment.schedule, Round)
    return experiment.schedule.n, str(experiment.schedule.bounds[0]), str(delta)
