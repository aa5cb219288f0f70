"""Copes with standard streams that are closed, cut short by ``head``, or on a full disk."""

from __future__ import annotations

import io
import os
import sys
from typing import BinaryIO, TextIO


class Patient(io.TextIOBase):
    """An output stream that records its first error in `failure`, and discards all further text.

    It does not raise, so the command still writes its plot and gives the exit code for
    ``--require``.
    """

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def write(self, text: str) -> int:
        if self._stream is not None:
            # A name from a file may hold what the terminal's encoding does not.
            encoding = self._stream.encoding or "utf-8"
            try:
                self._stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
            except OSError as error:
                self._give_up(error)
        return len(text)

    def flush(self) -> None:
        try:
            if self._stream is not None:
                self._stream.flush()
        except OSError as error:
            self._give_up(error)

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def fileno(self) -> int:
        return super().fileno() if self._stream is None else self._stream.fileno()

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return "utf-8" if self._stream is None else self._stream.encoding

    def release(self) -> None:
        """Flushes the real stream and lets go of it, without closing it."""
        self.flush()
        self._stream = None

    def _give_up(self, error: OSError) -> None:
        # At exit, Python flushes the real stream's buffer and would print the same error. Point its
        # descriptor at the null device, so that the flush succeeds.
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
        self.failure, self._stream = error, None


def standard_input(what: str) -> BinaryIO:
    if sys.stdin is None:
        raise ValueError(f"{what} was to come from standard input, which is closed")
    if isinstance(sys.stdin.buffer, io.BufferedReader) and not sys.stdin.buffer.peek(1):
        raise ValueError(f"{what} was to be piped in, but there is nothing on standard input")
    return sys.stdin.buffer
