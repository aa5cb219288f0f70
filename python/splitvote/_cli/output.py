"""The flags that every command has, and what they write."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .. import _render
from .._arguments import expanded
from .._text import shown
from . import values

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLOT_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
EXIT_CODES = {"missed": 3, "unknown": 4}


def add_arguments(
    parser: ArgumentParser, *, csv: bool = False, plot: bool = True, details: str = ""
) -> Callable[..., object]:
    """`details` is what ``--verbose`` adds, if the command has that flag. Returns the function that
    adds a further flag to this group."""
    group = parser.add_argument_group("running and output")
    add = group.add_argument
    add("--seed", type=_seed, help="the same seed gives the same result (default: a random one)")
    about = "number of threads, which does not change the result (default: one for each core)"
    add("--threads", type=values.number, metavar="N", help=about)
    about = "never show a progress bar"
    add("--no-progress", dest="progress", action="store_const", const=False, help=about)
    if details:
        add("-v", "--verbose", action="store_true", help=f"also print {details}")
        about = "whether to use colour (default: on a terminal, unless NO_COLOR is set)"
        add("--color", choices=("auto", "always", "never"), default="auto", help=about)
    formats = group.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON, with times in ms")
    if csv:
        formats.add_argument("--csv", action="store_true", help="print CSV, with times in ms")
    if plot:
        add("--plot", type=_plot_file, metavar="FILE", help="also save a plot as PNG, SVG or PDF")
    parser.set_defaults(csv=False)
    return add


def show(result: object, options: Namespace) -> None:
    if options.json:
        print(_render.as_json(result))
    elif options.csv:
        print(_render.as_csv(result))
        for aside in _render.asides(result):
            tell("warning", aside)
    else:
        from termcolor import can_colorize

        has_colour = can_colorize() if options.color == "auto" else options.color == "always"
        style = _render.Style("shell", has_colour)
        print(_render.as_text(result, style, "full" if options.verbose else "brief"))


def tell(kind: str, message: object) -> None:
    """Prints a message on standard error, as one line."""
    sys.stdout.flush()  # where both go to one place, the answer comes first
    print(f"splitvote: {kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)


def save(ax: Axes, path: Path) -> None:
    figure = ax.get_figure(root=True)
    assert figure
    figure.savefig(path, dpi=130)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def _plot_file(text: str) -> Path:
    path = writable(text, PLOT_FORMATS)
    from matplotlib import use

    # Plots only go to files, so pick the backend that needs no display.
    use("agg")
    return path


def writable(text: str, suffixes: Sequence[str]) -> Path:
    """Checks a path during parsing, so that a bad one does not waste a long run."""
    path = expanded(text)
    if path.suffix.lower() not in suffixes:
        which = "one of " * (len(suffixes) > 1)
        raise ArgumentTypeError(f"{text!r} must end in {which}{', '.join(suffixes)}")
    if os.path.isdir(path) or text.endswith("/"):  # noqa: PTH112 (Path's own may raise)
        raise ArgumentTypeError(f"{shown(text)} is a folder: name a file in it")
    try:
        _try_writing(path)
    except FileNotFoundError:
        raise ArgumentTypeError(f"the folder of {shown(text)} does not exist") from None
    except OSError as error:
        raise ArgumentTypeError(f"{shown(text)} cannot be written: {error.strerror}") from None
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
