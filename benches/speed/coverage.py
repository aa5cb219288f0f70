"""How often the conditional method's 95% interval holds the exact value, up to 10,000 rounds."""

import math
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import splitvote as sv

from .timing import header, row

ROUNDS = (1, 10, 100, 1000, 10_000)
TRIALS = (10, 1000, 10_000)
# Each cell of the table gets as many seeds as fit into WORK simulated rounds, within these limits.
WORK, FEWEST_SEEDS, MOST_SEEDS = 10**8, 40, 400
SLOW_BACK_OFF = sv.Settings(initial_timeout=100, back_off_time=1, max_timeout=200)


def back_off_of_two(settings: sv.Settings, delta: int, rounds: int) -> float:
    """The exact probability that two nodes that back off contest every one of `rounds` rounds.

    `lead` is the distribution of one node's lead over the other. Each round adds the difference of
    two uniform delays, and keeps only the leads below `delta`, which are the contested ones.
    """
    lead = np.array([1.0])
    for attempt in range(rounds):
        bound = settings.max_delay(attempt)
        step = (bound - abs(np.arange(1 - bound, bound))) / bound**2
        lead = np.convolve(lead, step)
        middle = len(lead) // 2
        lead = lead[max(middle - delta + 1, 0) : middle + delta]
    return float(lead.sum())


def by_parity(history: np.ndarray, bound: int, halvings: int = 1) -> tuple[int, int | np.ndarray]:
    """An adversary that halves the bounds `halvings` times if candidate 0's last delay was even."""
    if history.shape[1] == 0:
        return 0, bound
    even = (history[:, -1, :1] % 2).astype(np.int64)
    return 0, bound >> halvings * even


def parity_adversary(delta: int, rounds: int) -> float:
    """The exact probability that every round is contested under `by_parity`, with two halvings.

    By symmetry, that a round was contested says nothing of the delay's parity. So each later round
    has the whole bound or a quarter of it, with equal chance.
    """
    whole, quarter = (sv.contested_probability(sv.Round.equal(2, 2**k), delta) for k in (20, 18))
    return whole * ((whole + quarter) / 2) ** (rounds - 1)


def _repeated(round_: sv.Round, delta: int) -> tuple[sv.Round, int, Callable[[int], float]]:
    return round_, delta, lambda rounds: sv.contested_probability(round_, delta) ** rounds


def _back_off(settings: sv.Settings, delta: int) -> tuple[sv.BackOff, int, Callable[[int], float]]:
    return sv.BackOff(settings, 2), delta, partial(back_off_of_two, settings, delta)


def _cell(estimate: Callable[..., sv.Estimate], truth: float, work: int) -> str:
    """The share of seeds whose interval holds `truth`. `work` is the rounds that one seed plays."""
    seeds = min(max(WORK // work, FEWEST_SEEDS), MOST_SEEDS)
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda seed: estimate(rng=seed), range(seeds)))
    covered = sum(low <= truth <= high for low, high in (r.confidence_interval() for r in runs))
    warned = sum(math.isinf(run.stderr) for run in runs)
    notes = [f"of {seeds}"] * (seeds < MOST_SEEDS) + [f"({warned} warn)"] * (warned > 0)
    return " ".join([f"{covered / seeds:.0%}", *notes])


def run() -> None:
    cases = {
        "3 equal, M = 100, δ = 90": _repeated(sv.Round.equal(3, 100), 90),
        "2 equal, M = 1,000, δ = 1": _repeated(sv.Round.equal(2, 1000), 1),
        "3 unequal, p = 0.47": _repeated(sv.Round([50, 80, 200], [0, 9, -30]), 22),
        "Default back-off, δ = 1 s": _back_off(sv.Settings(), 1000),
        "Back-off to 200 ms, δ = 400": _back_off(SLOW_BACK_OFF, 400),
        "Adversary": (
            sv.Adversary(2, partial(by_parity, bound=2**20, halvings=2)),
            2**16,
            partial(parity_adversary, 2**16),
        ),
    }
    header("Schedule", "Rounds", "Truth", *(f"{trials:,} trials" for trials in TRIALS))
    for name, (schedule, delta, exact) in cases.items():
        for rounds in ROUNDS:
            # Past this the probability is too small to estimate, and is refused.
            if (truth := exact(rounds)) < 1e-280:
                break
            call = partial(sv.estimate_all_contested, schedule, delta, rounds, threads=1)
            cells = (
                _cell(partial(call, t, method="conditional"), truth, rounds * max(t, 1024))
                for t in TRIALS
            )
            if not math.isclose(truth, 1):
                row(name, f"{rounds:,}", f"{truth:.3g}", *cells)
    print(f"\nOf {MOST_SEEDS} seeds unless stated. A run that warns gives 0 to 1, and so covers.")
