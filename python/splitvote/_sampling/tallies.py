"""The rows that `sweep` keeps in a checkpoint."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping

from .. import _core
from .._checkpoint import Layout, Row
from .._timers.round import Round
from .experiment import Experiment, Tally

# Margins and bounds can exceed SQLite's integers, so they are text. Tallies are hexadecimal.
TABLE = """CREATE TABLE tallies (
        n INTEGER, m_min TEXT, delta TEXT, start INTEGER, stop INTEGER, tally TEXT NOT NULL,
        PRIMARY KEY (n, m_min, delta, start, stop)
    ) WITHOUT ROWID"""
TALLY = re.compile(r"[0-9a-f]+( [0-9a-f]+)*")
# The conditional method rounds a run up to whole batches if it has few trials or many rounds. The
# rows of such a run have this after their margin.
WHOLE_BATCHES = " in whole batches"


def key(experiment: Experiment, delta: int, trials: range) -> Row:
    """The columns that name a point."""
    assert isinstance(experiment.schedule, Round)
    margin = f"{delta}{experiment.label}"
    # An older file may hold such a run under the bare margin, made without whole batches. Those
    # tallies are too noisy to be added to these, so the suffix keeps the two apart.
    if experiment.method == "conditional" and _core.plays_whole_batches(
        experiment.rounds, trials.stop
    ):
        margin += WHOLE_BATCHES
    return experiment.schedule.n, str(experiment.schedule.bounds[0]), margin


def encode(tally: Tally) -> str:
    return " ".join(f"{total:x}" for total in tally)


def decode(text: str) -> Tally:
    return tuple(int(word, 16) for word in text.split())


def _is_sound(row: Row, model: Mapping[str, str]) -> bool:
    """Whether a stored row is well formed, with totals that its range of trials could give."""
    match row:
        case (int(), str(), str(margin), int(start), int(stop), str(text)) if TALLY.fullmatch(text):
            trials, direct = stop - start, json.loads(model["method"]) == "direct"
            if margin.endswith(WHOLE_BATCHES):
                trials += -trials % _core.CONDITIONAL_BATCH  # rounds up to a whole batch
            match decode(text):
                case [hits] if direct:
                    return hits <= trials
                case [count, islands, _, _] if not direct:
                    return count == trials and 0 < islands <= count
    return False


LAYOUT = Layout(
    maker="sweep",
    version=1,
    table="tallies",
    statement=TABLE,
    key=("n", "m_min", "delta"),
    alignment=_core.SAMPLER_ALIGNMENT,
    settings=("method", "generator", "rounds"),
    is_sound=_is_sound,
)
