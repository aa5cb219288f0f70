"""A progress bar that appears only when it is wanted."""

from __future__ import annotations

import sys
import time
import warnings
from typing import TYPE_CHECKING, Any

from ._arguments import flag

if TYPE_CHECKING:
    from tqdm import tqdm

QUIET_SECONDS = 1.5


class Progress:
    """`wanted` is True for always, False for never, and None for long calls that are watched."""

    def __init__(self, wanted: bool | None, unit: str) -> None:
        self._wanted = None if wanted is None else flag("progress", wanted)
        self._unit = unit
        self._started = time.monotonic()
        self._bar: tqdm[Any] | None = None
        self.finished = 0
        self.total: int | None = None

    def report(self, under_way: int) -> None:
        """Show the finished work, and this much more."""
        done = self.finished + under_way
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif self._is_due():
            with warnings.catch_warnings(action="ignore"):  # without ipywidgets, the bar is text
                from tqdm.auto import tqdm

            self._bar = tqdm(total=self.total, initial=done, unit=f" {self._unit}", unit_scale=True)

    def finish(self, amount: int) -> None:
        self.finished += amount
        self.report(0)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _is_due(self) -> bool:
        if self._wanted is None and time.monotonic() - self._started >= QUIET_SECONDS:
            self._wanted = _is_watched()
        return bool(self._wanted)


def _is_watched() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())
