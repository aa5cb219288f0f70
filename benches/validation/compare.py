"""Recorded failovers beside predicted ones."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.stats import wasserstein_distance

import splitvote as sv

MEASURES = ("stable_commit", "serving")


def distance(recorded: pd.Series[float], predicted: np.ndarray) -> float:
    """The Wasserstein distance between the settled trials, as a share of the recorded mean."""
    recorded, predicted = recorded[np.isfinite(recorded)], predicted[np.isfinite(predicted)]
    if not (len(recorded) and len(predicted)):
        return np.inf
    return float(wasserstein_distance(recorded, predicted) / recorded.mean())


def side_by_side(recorded: pd.DataFrame, predicted: sv.Failovers) -> pd.DataFrame:
    def measures(trials: pd.DataFrame) -> dict[str, float]:
        commits = trials.stable_commit.quantile([0.1, 0.5, 0.9, 0.99], interpolation="higher")
        return {
            "trials": len(trials),
            "unsettled": np.isinf(trials.stable_commit).sum(),
            "first leader, median ms": trials.first_leader.median(),
            **{f"stable commit, p{100 * q:g} ms": value for q, value in commits.items()},
            "serving, median ms": trials.serving.median() if "serving" in trials else np.nan,
            "terms, mean": trials.terms.mean(),
            "with a term bump, %": 100 * (trials.term_bumps > 0).mean(),
            "with a refused vote, %": 100 * (trials.refused_votes > 0).mean(),
        }

    renamed = recorded.rename(columns=lambda name: name.removesuffix("_ms").removesuffix("_used"))
    return pd.DataFrame(
        {"recorded": measures(renamed), "predicted": measures(predicted.to_dataframe())}
    )
