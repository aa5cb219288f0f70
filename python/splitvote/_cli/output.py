"""The flags that every command has, and what they write."""

from __future__ import annotations

import csv
import json
import math
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._arguments import expanded
from .._text import shown
from ..plot._canvas import figure_of
from . import values

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLOT_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")


def add_arguments(parser: ArgumentParser, *, csv: bool = False) -> None:
    group = parser.add_argument_group("running and output")
    group.add_argument("--seed", type=_seed, help="repeats a result (default: drawn, and shown)")
    group.add_argument("--threads", type=values.number, metavar="N", help="(default: every core)")
    group.add_argument(
        "--no-progress", dest="progress", action="store_const", const=False, help="show no bar"
    )
    formats = group.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON, with times in ms")
    if csv:
        formats.add_argument("--csv", action="store_true", help="print CSV")
    group.add_argument(
        "--plot", type=_plot_file, metavar="FILE", help="also draw a PNG, SVG or PDF"
    )


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(_finite(document), indent=2, allow_nan=False))


def print_csv(rows: Iterable[Mapping[str, object]], columns: Sequence[str] = ()) -> None:
    table = list(rows)
    cells = ([_inert(cell) for cell in row.values()] for row in table)
    csv.writer(sys.stdout, lineterminator="\n").writerows([columns or list(table[0]), *cells])


def _inert(cell: object) -> object:
    """Puts a quote before text that a spreadsheet would run as a formula, as a node's name from a
    log might be."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def save(ax: Axes, path: Path) -> None:
    figure_of(ax).savefig(path, dpi=130)


def _finite(value: object) -> object:
    """JSON has no infinity, so a time that was not reached is null."""
    if isinstance(value, dict):
        return {key: _finite(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _plot_file(text: str) -> Path:
    """Checks the path for ``--plot`` during parsing, so that a bad one does not waste a long
    run."""
    path = expanded(text)
    if path.suffix.lower() not in PLOT_FORMATS:
        raise ArgumentTypeError(f"{text!r} must end in one of {', '.join(PLOT_FORMATS)}")
    if os.path.isdir(path) or text.endswith("/"):  # noqa: PTH112 (Path's own may raise)
        raise ArgumentTypeError(f"{shown(text)} is a folder: name a file in it")
    try:
        _try_writing(path)
    except FileNotFoundError:
        raise ArgumentTypeError(f"the folder of {shown(text)} does not exist") from None
    except OSError as error:
        raise ArgumentTypeError(f"{shown(text)} cannot be written: {error.strerror}") from None
    from matplotlib import use

    # Plots only go to files, so pick the backend that needs no display.
    use("agg")
    return path


def _try_writing(path: Path) -> None:
    """Raises OSError if the path cannot be written. It changes no file, and leaves no new one."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():  # opening a pipe would wait for its reader
        return
    is_new = not target.exists()
    target.open("ab").close()
    if is_new:
        target.unlink()
