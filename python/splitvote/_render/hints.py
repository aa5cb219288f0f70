"""How to act on a finding or an error, for someone who works in Python or in a shell."""

from typing import Literal, NamedTuple, TypeAlias

from .._arguments import Misuse
from .._finding import Finding

Reader: TypeAlias = Literal["python", "shell"]


class Hint(NamedTuple):
    python: str
    shell: str


TUNE = Hint("sv.tune finds suitable timers.", "`splitvote tune` finds suitable timers.")
TUNE_TO_LOGS = Hint(
    "For advice, pass these logs' calibration to sv.tune.",
    "For advice, run `splitvote tune --logs` on these logs.",
)
MORE = Hint(
    "to_html() and to_markdown() have the evidence.",
    "For the evidence, add --verbose or --report FILE.html.",
)
CONFIG = Hint("Name the right files as config=.", "Name the right files with --config.")
# By the kind of finding. One that quotes log lines has its hint in the second table.
HINTS = {
    "loop": TUNE,
    "hasty_timers": TUNE,
    "cold_start": Hint(
        'To tune for it, pass failure="cold_start".', "To tune for it, use --failure cold_start."
    ),
    "guessed_costs": Hint("Pass them to sv.Evidence as logs=.", "Pass them with --logs."),
    "guessed_latency": Hint("Pass latency= to sv.Evidence.", "The flag for that is --ping."),
    "guessed_nodes": Hint(
        "To correct it, pass nodes= to sv.Evidence.",
        "To correct it, use --nodes, or a settings file that counts them.",
    ),
    "guessed_server": Hint(
        "To correct it, pass server= to sv.Evidence.", "To correct it, use --server."
    ),
    "no_bearing": Hint(
        'For advice all the same, pass failure="crash".',
        "For advice all the same, use --failure crash.",
    ),
    "shorter_timeouts": Hint('For example, pass pause="30s".', "For example, use --pause 30s."),
    "unexplained": Hint(
        "sv.Evidence takes the settings of that time as logs_config=.",
        "`check`, `failover` and `tune` take the settings of that time as --logs-config, where an "
        "empty file stands for the defaults.",
    ),
}
HINTS_FOR_LOGS = dict.fromkeys(["loop", "silent_leader", "slow_compute"], TUNE_TO_LOGS)
# The arguments that have more than one flag.
FLAGS = {
    "latency": "--latency (or --ping)",
    "between": "--between (or --ping-between)",
    "within": "--within (or --ping-within)",
    "nodes": "--nodes (or --zones)",
}


def words(finding: Finding, reader: Reader) -> str:
    """What a finding says, with its advice and how to carry that out."""
    if finding.cause:
        return finding.text
    hint = (HINTS_FOR_LOGS if finding.lines else HINTS).get(finding.kind, Hint("", ""))
    return " ".join(filter(None, [finding.text, finding.advice, getattr(hint, reader)]))


def flag(argument: str) -> str:
    return f"--{argument.replace('_', '-')}"


def with_flags(error: Misuse) -> str:
    return error.before + FLAGS.get(error.argument, flag(error.argument)) + error.after
