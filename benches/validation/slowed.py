"""Checks `calibrate` on the logs of real nodes that had a known sleep added to one step."""

from __future__ import annotations

import gzip
import io
import re
from pathlib import Path

import splitvote as sv

LOGS = Path(__file__).parents[2] / "tests/data/logs"
PATIENT = sv.Settings(initial_timeout=7500)
# Each folder with its cluster, the step that was slowed, and the milliseconds added to it.
SLOWED = [
    ("h1_n5_d1_compute50_debug", sv.Cluster(5, 1), "compute", 50),
    ("h3_n5_d1_compute150_info", sv.Cluster(5, 1), "compute", 150),
    ("h6_n3_d1_compute1000_info", sv.Cluster(3, 1), "compute", 1000),
    ("recorded/advised_n5_d1", sv.Cluster(5, 1, PATIENT), "compute", 1000),
    ("n5_d3_two_costs_info", sv.Cluster(5, 3), "compute", 120),
    ("h5_n5_d5_disk50_info", sv.Cluster(5, 5), "disk", 50),
    ("recorded/disk100_n3_d5", sv.Cluster(3, 5), "disk", 100),
    ("recorded/apply800_n3_d25", sv.Cluster(3, 25), "apply", 800),
]


def at_default_level(folder: str) -> sv.History:
    """Read a folder's logs without their DEBUG and TRACE lines, as a default server writes them."""
    below_info = re.compile(rb"^\[[^]]+\]\[(DEBUG|TRACE).*\n([^[].*\n)*", re.MULTILINE)
    logs = (gzip.decompress(file.read_bytes()) for file in sorted((LOGS / folder).glob("*.gz")))
    return sv.read_logs(io.BytesIO(below_info.sub(b"", log)) for log in logs)


def table() -> str:
    lines = [
        "| Logs | Elections | Added | From default lines | From DEBUG lines |",
        "|---" * 5 + "|",
    ]
    for folder, cluster, name, added in SLOWED:
        histories = at_default_level(folder), sv.read_logs(LOGS / folder)
        plain, detailed = (
            sv.calibrate(history, cluster, rng=1).costs[name] for history in histories
        )
        cells = [Path(folder).name, len(histories[0].elections), f"{name} {added:,}", _range(plain)]
        cells.append(_range(detailed) if detailed.source == "measured" else "")
        lines.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(lines)


def _range(cost: sv.Cost) -> str:
    return f"{cost.median:,.0f} ({cost.low:,.0f} to {cost.high:,.0f})"
