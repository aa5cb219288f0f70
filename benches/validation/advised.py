"""Follows an operator's whole path on a real cluster: default logs, advice, a restart, and a check.

A run's folder gets the `logs` of a few failovers, `advice.json` with what `tune` made of them, and
further failovers `before` and `after` the advice. None of those played a part in the prediction.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import splitvote as sv

from .recorder import Recorder
from .scenario import Scenario

FOLDER = Path(__file__).parents[2] / "tests/data/advised"
# The failovers in the logs. Operators seldom have more.
LOGGED = 8
LEVELS = {"median": 0.5, "p90": 0.9}
TIMERS = ("initial_timeout", "back_off_time", "duration", "max_timeout")


def record(recorder: Recorder, scenario: Scenario, trials: int, folder: Path) -> None:
    folder.mkdir(parents=True)
    with recorder.keeping_logs(folder / "logs"):
        recorder.record(LOGGED, folder / "logged.csv")
    given = {
        "latency": scenario.latency_ms,
        "server": scenario.settings.server,
        **{name: getattr(scenario.settings, name) for name in TIMERS},
    }
    start = time.perf_counter()
    evidence = evidence_of(folder, given, seed=1)
    fit, seconds = evidence.calibration, time.perf_counter() - start
    advice = sv.tune(evidence)
    print(advice)
    if not (fit and fit.explained):
        raise SystemExit("the logs are not explained, so there is no advice to follow")
    summary = {
        "cluster": scenario.describe(),
        "given": given,
        "cap_s": scenario.cap_s,
        "fit_s": round(seconds, 1),
        "advised": {name: getattr(advice.settings, name) for name in TIMERS},
        **{side: _quantiles(getattr(advice, side).serving) for side in ("before", "after")},
    }
    (folder / "advice.json").write_text(json.dumps(summary, indent=2) + "\n")
    recorder.record(trials, folder / "before.csv")
    if not advice.keep_current:
        recorder.restart(advice.settings)
        recorder.record(trials, folder / "after.csv")


def evidence_of(folder: Path, given: dict[str, Any], seed: int) -> sv.Evidence:
    # Connecting through the recorder's proxy costs no round trip.
    return sv.Evidence(logs=folder / "logs", probe_round_trips=2, rng=seed, **given)


def measured(folder: Path, side: str) -> np.ndarray:
    return pd.read_csv(folder / f"{side}.csv").serving_ms.to_numpy()


def _quantiles(times: np.ndarray) -> dict[str, float | None]:
    found = {name: np.quantile(times, at, method="inverted_cdf") for name, at in LEVELS.items()}
    return {name: round(float(ms)) if np.isfinite(ms) else None for name, ms in found.items()}


def table(folders: Iterable[Path] = ()) -> str:
    """The table of these runs in docs/validation.md, or of all those in tests/data."""
    lines = [
        "| Cluster | Settings | Trials | Median, ms | p90, ms | Fit, s |",
        "|---" * 6 + "|",
    ]
    for folder in folders or sorted(FOLDER.iterdir()):
        run = json.loads((folder / "advice.json").read_text())
        old, new = run["given"], run["advised"]
        own = {name: old[name] for name in TIMERS if old[name] != getattr(sv.Settings(), name)}
        change = {name: new[name] for name in TIMERS if new[name] != old[name]}
        now = (_listed(own) or "Defaults") + ("" if change else ", and advised to keep them")
        rows = [(run["cluster"], now, "before", run["fit_s"])]
        rows += [("", f"Advised: {_listed(change)}", "after", "")] * bool(change)
        for cluster, settings, side, seconds in rows:
            figures = [0, "not measured", ""]
            if (folder / f"{side}.csv").exists():
                times = measured(folder, side)
                pairs = (_pair(_quantiles(times)[name], run[side][name]) for name in LEVELS)
                figures = [len(times), *pairs]
            cells = [cluster, settings, *figures, seconds]
            lines.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(lines)


def _listed(timers: dict[str, int]) -> str:
    return ", ".join(f"`{name}` {millis:,} ms" for name, millis in timers.items())


def _pair(*times: float | None) -> str:
    return " / ".join("unsettled" if ms is None else f"{ms:,.0f}" for ms in times)
