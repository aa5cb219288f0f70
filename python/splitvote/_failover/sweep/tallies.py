"""What a sweep keeps of each trial, in memory and in a checkpoint."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ... import _core
from ..._checkpoint import Layout, Row

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The record of one trial. Checkpoints hold these very bytes, so any change is a new file format.
TRIAL = np.dtype(
    [
        ("stable_commit", "<f8"),
        ("serving", "<f8"),
        ("leaderless", "<f8"),
        ("terms", "<u4"),
        ("has_quorum", "?"),
    ]
)
TABLE = """CREATE TABLE failovers (
        point TEXT, start INTEGER, stop INTEGER, tally TEXT NOT NULL,
        PRIMARY KEY (point, start, stop)
    )"""


def kept(columns: Mapping[str, NDArray[Any]]) -> NDArray[np.void]:
    """Packs the columns that a sweep needs into a `TRIAL` record for each trial."""
    return np.asarray(np.rec.fromarrays([columns[name] for name in TRIAL.names or ()], TRIAL))


def encode(trials: NDArray[np.void]) -> str:
    return base64.b64encode(trials.tobytes()).decode()


def decode(text: str) -> NDArray[np.void]:
    return np.frombuffer(base64.b64decode(text, validate=True), TRIAL)


def _is_sound(row: Row, _: Mapping[str, str]) -> bool:
    """Whether a stored row decodes to one record for each trial of its range."""
    match row:
        case (str(), int(start), int(stop), str(text)):
            try:
                return len(decode(text)) == stop - start
            except ValueError:
                return False
    return False


LAYOUT = Layout(
    maker="sweep_failover",
    version=1,
    table="failovers",
    statement=TABLE,
    key=("point",),
    alignment=_core.FAILOVER_ALIGNMENT,
    settings=(),
    is_sound=_is_sound,
)
