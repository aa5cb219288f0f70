"""Recorded restarts, pauses and resets, which are not one failover each, beside simulated ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import splitvote as sv
from splitvote import faults

from .catalogue import FOLDER, MOST_DISTANCE, markdown, recorded, with_noise
from .compare import distance
from .scenario import Scenario

FAILURES = ("rolling_restart", "leader_pause", "follower_pause", "reset")
# A count is a miss if chance would give one as far from the simulated share this seldom.
SURPRISE = 0.001
QUICK = sv.Settings.from_file(FOLDER / "silent_2s_n3_d1.yml")
SCENARIOS = {
    "rolling_n3_d25": Scenario(3, 25, "rolling_restart"),
    "leader_pause_n3_d5": Scenario(3, 5, "leader_pause", QUICK),
    "leader_pause_default_n3_d1": Scenario(3, 1, "leader_pause"),
    "follower_pause_n3_d5": Scenario(3, 5, "follower_pause", QUICK, data_nodes=1),
    "reset_n3_d1": Scenario(3, 1, "reset", data_nodes=1),
    "reset_slow_n3_d1": Scenario(
        3, 1, "reset", data_nodes=1, slow_ms={"compute": 300, "apply": 400}
    ),
}


class Comparison(NamedTuple):
    measure: str
    trials: int
    recorded: str
    simulated: str
    # For a time, the distance and its noise.
    error: str
    fits: bool


def compare(real: pd.DataFrame, scenario: Scenario) -> Iterator[Comparison]:
    if scenario.failure == "rolling_restart":
        found = scenario.predict()
        yield _times("time without a leader", real.leaderless_ms, found.leaderless)
        yield _share("a live node is removed", real.dropped > 0, found.dropped > 0)
    elif scenario.failure == "reset":
        yield _times("until the node is back", real.returned_ms, _returns(scenario))
    else:
        for pause, trials in real.groupby("pause_ms"):
            found, after = _paused(scenario, float(pause)), f"after {pause / 1000:g} s"
            if scenario.failure == "leader_pause":
                yield _share(f"replaced {after}", trials.terms_used > 0, found.terms > 0)
            else:
                yield _share(f"removed {after}", trials.dropped > 0, found.dropped > 0)


def _times(measure: str, real: pd.Series[float], ours: np.ndarray) -> Comparison:
    far, noise = with_noise(real, ours, distance, np.random.default_rng(1))
    means = (f"mean {times.mean():,.0f} ms" for times in (real, ours))
    fits = np.isfinite(far) and far <= max(MOST_DISTANCE, noise)
    return Comparison(measure, len(real), *means, f"{far:.1%} / {noise:.0%}", fits)


def _share(measure: str, real: pd.Series[bool], ours: np.ndarray) -> Comparison:
    fits = stats.binomtest(int(real.sum()), len(real), ours.mean()).pvalue > SURPRISE
    return Comparison(measure, len(real), f"{real.mean():.0%}", f"{ours.mean():.0%}", "", fits)


def _paused(scenario: Scenario, pause: float) -> sv.Failovers:
    last = scenario.nodes + scenario.data_nodes - 1
    who = faults.LEADER if scenario.failure == "leader_pause" else last
    return scenario.predict(4000, [faults.Freeze(who), faults.Heal(pause)])


def _returns(scenario: Scenario, trials: int = 500) -> np.ndarray:
    """When the leader has applied the state that takes the node back, in each trial."""
    last = scenario.nodes + scenario.data_nodes - 1
    reset = [faults.Partition(last, range(last), silent=False), faults.Heal(0.001)]
    found = scenario.predict(trials, reset)
    traces = (found.trace(trial) for trial in range(trials))
    return np.array([t.time[(t.event == "apply") & (t.node == 0)].max() for t in traces])


def table() -> str:
    """The table in docs/validation.md, in Markdown."""
    head = [
        "Recording",
        "Cluster",
        "Measure",
        "Trials",
        "Recorded",
        "Simulated",
        "Distance / noise",
    ]
    rows = []
    for name, scenario in SCENARIOS.items():
        labels = [name, replace(scenario, failure="crash").describe()]
        for place, found in enumerate(compare(recorded(name), scenario)):
            rows.append([*(label * (not place) for label in labels), *map(str, found[:-1])])
    return markdown(head, rows)
