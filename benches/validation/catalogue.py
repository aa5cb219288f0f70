"""The recordings in tests/data, and how closely the simulator matches each."""

from __future__ import annotations

import functools
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import splitvote as sv

from .compare import MEASURES, distance
from .scenario import Scenario

FOLDER = Path(__file__).parents[2] / "tests/data/recordings"
# How far a prediction may be off, as shares: in Wasserstein distance, and in the mean terms.
MOST_DISTANCE, MOST_TERMS_ERROR = 0.1, 0.15
# Above this many terms on average, a few ms of cost change the time by tens of percent. The
# nodes' own costs varied that much with the host's load, so the sleep may be moved by these shares.
LOOP_TERMS = 10
LOOP_SHIFTS = (0, 0.05, -0.05, 0.1, -0.1)


def _scenarios() -> dict[str, Scenario]:
    def listed(name: str) -> dict[str, dict]:
        return json.loads((FOLDER / name).read_text())

    def settings(name: str) -> sv.Settings:
        return sv.Settings.from_file(FOLDER / f"{name}.yml")

    found = {}
    for name, about in listed("scenarios.json").items():
        given = {key.rpartition(".")[2]: value for key, value in about["settings"].items()}
        found[name] = Scenario(
            about["nodes"], about["one_way_delay_ms"], "crash", sv.Settings(**given)
        )
    for name, about in listed("hard/scenarios.json").items():
        found[f"hard/{name}"] = Scenario(
            about["nodes"],
            about["delay_ms"],
            about["failure"],
            data_nodes=about["data_nodes"],
            slow_ms=about["slow"],
            cap_s=about["cap_s"],
        )
    return found | {
        "disk100_n3_d5": Scenario(3, 5, slow_ms={"disk": 100}),
        "compute100_n5_d5": Scenario(5, 5, slow_ms={"compute": 100}, cap_s=60),
        "apply400_n5_d25": Scenario(5, 25, slow_ms={"apply": 400}),
        "even_n4_d25": Scenario(4, 25),
        "seven_n7_d50": Scenario(7, 50),
        "blackout_n5_d10": Scenario(5, 10, "blackout"),
        "partial_n5_d25": Scenario(5, 25, "partial"),
        "silent_n5_d25": Scenario(5, 25, "silent", settings("silent_n5_d25")),
        "silent_n3_d1": Scenario(3, 1, "silent", settings("silent_n5_d25")),
        "silent_2s_n3_d1": Scenario(3, 1, "silent", settings("silent_2s_n3_d1")),
        "advised_a_n3_d100": Scenario(3, 100, "crash", settings("advised_a_n3_d100")),
        "advised_b_n3_d100": Scenario(3, 100, "crash", settings("advised_b_n3_d100")),
    }


SCENARIOS = _scenarios()


def recorded(name: str) -> pd.DataFrame:
    """A recording's trials, with inf for any time that a trial did not reach."""
    # The leader applies a state last, so "all applied" is when it serves.
    trials = pd.read_csv(FOLDER / f"{name}.csv").rename(columns={"all_applied_ms": "serving_ms"})
    return trials.fillna({f"{measure}_ms": np.inf for measure in MEASURES})


@dataclass(frozen=True)
class Match:
    """A prediction, and how far it lies from its recording.

    `shift` is the share by which the sleep was changed, and `terms_error` the relative error in the
    mean number of terms.
    """

    shift: float
    predicted: sv.Failovers
    # For each measure, the distance and its noise: the distance that chance alone exceeds in 1 of
    # 20 recordings of this size.
    distances: dict[str, tuple[float, float]]
    terms_error: float

    @property
    def misfit(self) -> float:
        """The largest error as a share of what is allowed."""
        # A few dozen trials can lie over 10% from the very distribution that they were drawn from,
        # so a distance within the noise is allowed too.
        times = (far / max(MOST_DISTANCE, noise) for far, noise in self.distances.values())
        return max([abs(self.terms_error) / MOST_TERMS_ERROR, *times])


@functools.cache
def match(name: str) -> Match:
    """Compare a recording with its prediction. For a loop, use the best of `LOOP_SHIFTS`."""
    real = recorded(name)
    is_loop = real.terms_used.mean() > LOOP_TERMS

    matches = (_match(name, real, shift) for shift in (LOOP_SHIFTS if is_loop else [0]))
    return min(matches, key=lambda found: found.misfit)


def _match(name: str, real: pd.DataFrame, shift: float) -> Match:
    scenario, rng = SCENARIOS[name], np.random.default_rng(1)
    slowed = {step: millis * (1 + shift) for step, millis in scenario.slow_ms.items()}
    trials = int(min(20_000, 100_000 / real.terms_used.mean()))
    predicted, distances = replace(scenario, slow_ms=slowed).predict(trials), {}
    for measure in MEASURES:
        times, theirs = getattr(predicted, measure), real.get(f"{measure}_ms")
        if theirs is not None and np.isfinite(theirs).any():
            chance = [distance(pd.Series(rng.choice(times, len(real))), times) for _ in range(100)]
            distances[measure] = distance(theirs, times), np.quantile(chance, 0.95, method="higher")
    return Match(shift, predicted, distances, predicted.terms.mean() / real.terms_used.mean() - 1)


def table() -> str:
    """The table of all recordings in docs/validation.md, in Markdown."""

    def cells(name: str) -> list[str]:
        real, found = recorded(name), match(name)
        distances = (found.distances.get(measure) for measure in MEASURES)
        medians = real.stable_commit_ms.median(), np.median(found.predicted.stable_commit)
        return [
            name.removeprefix("hard/") + (f", sleep {found.shift:+.0%}" if found.shift else ""),
            str(len(real)),
            *(f"{pair[0]:.1%}" if pair else "" for pair in distances),
            f"{found.distances['stable_commit'][1]:.0%}" if found.distances else "",
            " / ".join(f"{median:,.0f}" for median in medians),
            f"{real.terms_used.mean():,.1f} / {found.predicted.terms.mean():,.1f}",
        ]

    head = [
        "Recording",
        "Trials",
        "Distance: commit",
        "Serving",
        "Noise",
        "Median commit, ms",
        "Mean terms",
    ]
    rows = [head, ["---"] * len(head), *map(cells, SCENARIOS)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
