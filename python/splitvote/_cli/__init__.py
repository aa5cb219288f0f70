"""The ``splitvote`` command: parses the arguments, runs a subcommand, and sets the exit code.

A command is flags, public calls of the library, and `_render`. Each module in `COMMANDS` has a
``SUMMARY``, an ``EXAMPLE``, ``add_arguments`` and ``run``, which returns the exit code. They share
the other modules:

- `values` parses the text of one argument.
- `cluster` has the flags for a cluster, and `scenario` adds those for a failure and for logs.
- `output` prints results and saves plots, and `streams` copes with closed pipes and full disks.
"""

from __future__ import annotations

import argparse
import functools
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, NoReturn

import splitvote as sv

from .._arguments import Misuse
from .._render.hints import with_flags
from . import check, contention, diagnose, failover, tune
from .output import tell
from .streams import Patient

DESCRIPTION = (
    "Find out why an OpenSearch cluster had no leader, predict how long it stays\n"
    "without one, and work out how often its election timers collide."
)
EXAMPLE = "splitvote diagnose bundle.zip"
COMMANDS = {
    "check": check,
    "contention": contention,
    "diagnose": diagnose,
    "failover": failover,
    "tune": tune,
}


class _Parser(argparse.ArgumentParser):
    def parse_known_args(self, *given: Any, **keywords: Any) -> tuple[Any, list[str]]:
        """Refuses unknown flags at once, so that the error points to the command's own help."""
        options, unknown = super().parse_known_args(*given, **keywords)
        if unknown:
            self.error(f"unrecognized arguments: {' '.join(unknown)}")
        return options, unknown

    def error(self, message: str) -> NoReturn:
        tell("error", f"{message} (see {self.prog} --help)")
        self.exit(2)


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit code. docs/command-line.md lists the codes."""
    is_closed, out, errors = sys.stdout is None, Patient(sys.stdout), Patient(sys.stderr)
    with redirect_stdout(out), redirect_stderr(errors):
        try:
            status = _run(arguments, is_closed)
            out.flush()
            if status or not out.failure:
                return status
            # The reader left early, as `head` does. 141 is what a shell reports for SIGPIPE.
            if isinstance(out.failure, BrokenPipeError):
                return 141
            tell("error", f"standard output: {out.failure.strerror}")
            return 1
        finally:
            out.release()
            errors.release()


def _run(arguments: Sequence[str] | None, is_closed: bool) -> int:
    tell_once = functools.cache(lambda text: tell("warning", text))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell_once(str(message))
            warnings.simplefilter("default", UserWarning)
            options = _parser().parse_args(arguments)
            # A file, or the exit code of a verdict, is of use even with no standard output.
            has_use = any(map(vars(options).get, ("plot", "report", "require")))
            if is_closed and not (has_use or options.command == "check"):
                raise ValueError("standard output is closed, so the answer has nowhere to go")
            status: int = COMMANDS[options.command].run(options)
            return status
    except (Misuse, argparse.ArgumentError) as error:
        words = with_flags(error) if isinstance(error, Misuse) else error
        tell("error", f"{words} (see splitvote {options.command} --help)")
        return 2
    except OSError as error:
        tell("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except (ValueError, TypeError) as error:
        tell("error", error)
        return 1
    except KeyboardInterrupt:
        tell("error", "interrupted")
        return 130


def _parser() -> argparse.ArgumentParser:
    def style(example: str) -> dict[str, Any]:
        # An abbreviation that works today would break when a flag is added.
        layout = argparse.RawDescriptionHelpFormatter
        return {
            "epilog": f"example:\n  {example}",
            "formatter_class": layout,
            "allow_abbrev": False,
        }

    parser = _Parser("splitvote", description=DESCRIPTION, **style(EXAMPLE))
    parser.add_argument("--version", action="version", version=f"splitvote {sv.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        about = {"help": command.SUMMARY, "description": f"{command.SUMMARY.capitalize()}."}
        command.add_arguments(commands.add_parser(name, **about, **style(command.EXAMPLE)))
    return parser
