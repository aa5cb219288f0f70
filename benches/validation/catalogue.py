"""The recordings in tests/data, and how closely the simulator matches each."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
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
Error = Callable[[pd.Series, np.ndarray], float]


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
    two_costs = Scenario(5, 3, slow_ms={"compute": 120, "disk": 30}, cap_s=45)
    return found | {
        "disk100_n3_d5": Scenario(3, 5, slow_ms={"disk": 100}),
        "compute100_n5_d5": Scenario(5, 5, slow_ms={"compute": 100}, cap_s=60),
        "two_costs_n5_d3": two_costs,
        "two_costs_n5_d3_initial1s": replace(two_costs, settings=sv.Settings(initial_timeout=1000)),
        "two_costs_repeat_n5_d3": replace(two_costs, slow_ms={"compute": 110, "disk": 30}),
        "apply400_n5_d25": Scenario(5, 25, slow_ms={"apply": 400}),
        "even_n4_d25": Scenario(4, 25),
        "seven_n7_d50": Scenario(7, 50),
        "blackout_n5_d10": Scenario(5, 10, "blackout"),
        "partial_n5_d25": Scenario(5, 25, "partial"),
        "silent_n5_d25": Scenario(5, 25, "silent", settings("silent_n5_d25")),
        "silent_n3_d1": Scenario(3, 1, "silent", settings("silent_n5_d25")),
        "silent_2s_n3_d1": Scenario(3, 1, "silent", settings("silent_2s_n3_d1")),
        "zone_n5_d10": Scenario(5, 10, "zone", settings("silent_2s_n3_d1"), zones="aabbc"),
        "cold_n3_d25": Scenario(3, 25, "cold_start"),
        "cold_compute300_n3_d1": Scenario(3, 1, "cold_start", slow_ms={"compute": 300}, cap_s=15),
        "cold_n5_d5": Scenario(5, 5, "cold_start", cap_s=20),
        "cold_n3_d10": Scenario(3, 10, "cold_start", cap_s=20),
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

    Each error comes with its noise: the error that chance alone exceeds in 1 of 20 recordings of
    this size.
    """

    predicted: sv.Failovers
    distances: dict[str, tuple[float, float]]
    # The relative error in the mean number of terms.
    terms_error: tuple[float, float]

    @property
    def time_misfit(self) -> float:
        """The largest distance, as a share of what is allowed."""
        # A few dozen trials can lie over 10% from the very distribution that they were drawn from,
        # so a distance within the noise is allowed too.
        shares = (far / max(MOST_DISTANCE, noise) for far, noise in self.distances.values())
        return max(shares, default=0)

    @property
    def terms_misfit(self) -> float:
        error, noise = self.terms_error
        return abs(error) / max(MOST_TERMS_ERROR, noise)


def with_noise(
    theirs: pd.Series[float], ours: np.ndarray, error: Error, rng: np.random.Generator
) -> tuple[float, float]:
    chance = [abs(error(pd.Series(rng.choice(ours, len(theirs))), ours)) for _ in range(100)]
    return error(theirs, ours), np.quantile(chance, 0.95, method="higher")


@functools.cache
def match(name: str) -> Match:
    real, rng = recorded(name), np.random.default_rng(1)
    predicted = SCENARIOS[name].predict(int(min(20_000, 200_000 / real.terms_used.mean())))

    distances = {
        measure: with_noise(theirs, getattr(predicted, measure), distance, rng)
        for measure in MEASURES
        if (theirs := real.get(f"{measure}_ms")) is not None and np.isfinite(theirs).any()
    }
    terms = with_noise(real.terms_used, predicted.terms, lambda a, b: b.mean() / a.mean() - 1, rng)
    return Match(predicted, distances, terms)


def table() -> str:
    """The table of all recordings in docs/validation.md, in Markdown."""

    def cells(name: str) -> list[str]:
        real, found = recorded(name), match(name)
        distances = (found.distances.get(measure) for measure in MEASURES)
        medians = real.stable_commit_ms.median(), np.median(found.predicted.stable_commit)
        return [
            name.removeprefix("hard/"),
            SCENARIOS[name].describe(),
            str(len(real)),
            *(f"{pair[0]:.1%}" if pair else "" for pair in distances),
            f"{found.distances['stable_commit'][1]:.0%}" if found.distances else "",
            " / ".join(f"{median:,.0f}" for median in medians),
            f"{real.terms_used.mean():,.1f} / {found.predicted.terms.mean():,.1f}",
        ]

    head = [
        "Recording",
        "Cluster",
        "Trials",
        "Distance: commit",
        "Serving",
        "Noise",
        "Median commit, ms",
        "Mean terms",
    ]
    return markdown(head, [*map(cells, SCENARIOS)])


def markdown(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
