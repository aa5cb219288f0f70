"""The ``splitvote`` command: parses the arguments, runs a subcommand, and sets the exit code.

Each module in `COMMANDS` has a ``SUMMARY``, an ``EXAMPLE``, ``add_arguments`` and ``run``. They
share the other modules:

- `values` parses the text of one argument.
- `cluster` has the flags for a cluster, and `scenario` adds those for a failure and for logs.
- `config` and `logs` fill in, from ``--config`` and from logs, what the flags left out.
- `comparison` expands flags with several values into points, one for each combination, and
  `requirement` judges each point against ``--require``.
- `output` writes JSON, CSV and plots, and `streams` copes with closed pipes and full disks.

All pass around argparse's namespace as ``options``. Besides the flags, it holds ``several`` (see
`values.Several`) and ``files`` (see `config.load`).
"""

from __future__ import annotations

import argparse
import functools
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, NoReturn

from .. import _core
from . import contention, diagnose, failover, tune
from .cluster import Incomplete
from .requirement import Missed
from .streams import Patient

DESCRIPTION = (
    "How often OpenSearch's election timers collide, and how long a cluster stays without a leader."
)
EXAMPLE = "splitvote failover --nodes 5 --latency 25ms"
COMMANDS = {"contention": contention, "diagnose": diagnose, "failover": failover, "tune": tune}


class _Parser(argparse.ArgumentParser):
    def parse_known_args(self, *given: Any, **keywords: Any) -> tuple[Any, list[str]]:
        """Also checks for flags that are needed only with or without others, which argparse cannot.

        A command sets the default ``missing`` to a function that returns an error message, or "".
        Unknown flags are reported first, since the missing flag may just be misspelt.
        """
        options, unknown = super().parse_known_args(*given, **keywords)
        if missing := self.get_default("missing"):
            if unknown:  # the command's own --help is the one that lists its flags
                self.error(f"unrecognized arguments: {' '.join(unknown)}")
            if lack := missing(options):
                self.error(lack)
        return options, unknown

    def error(self, message: str) -> NoReturn:
        _tell("error", f"{message} (see {self.prog} --help)")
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
            _tell("error", f"standard output: {out.failure.strerror}")
            return 1
        finally:
            out.release()
            errors.release()


def _run(arguments: Sequence[str] | None, is_closed: bool) -> int:
    tell_once = functools.cache(lambda text: _tell("warning", text))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell_once(str(message))
            warnings.simplefilter("default", UserWarning)
            options = _parser().parse_args(arguments)
            # A plot, or the exit code of a requirement, is of use even with no standard output.
            if is_closed and not (options.plot or getattr(options, "require", None)):
                raise ValueError("standard output is closed, so the answer has nowhere to go")
            COMMANDS[options.command].run(options)
    except Missed as missed:
        _tell("missed", missed)
        return 3
    except Incomplete as lack:
        _tell("error", f"{lack} (see splitvote {options.command} --help)")
        return 2
    except OSError as error:
        _tell("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except (ValueError, TypeError) as error:
        _tell("error", error)
        return 1
    except KeyboardInterrupt:
        _tell("error", "interrupted")
        return 130
    return 0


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
    parser.add_argument("--version", action="version", version=f"splitvote {_core.VERSION}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        about = {"help": command.SUMMARY, "description": command.SUMMARY.capitalize() + "."}
        command.add_arguments(commands.add_parser(name, **about, **style(command.EXAMPLE)))
    return parser


def _tell(kind: str, message: object) -> None:
    """Prints a message on standard error, as one line."""
    sys.stdout.flush()  # where both go to one place, the answer comes first
    print(f"splitvote: {kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)
