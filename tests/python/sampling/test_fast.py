"""The fast generator. `src/sampler/fast/tests.rs` holds it to a twin that screens nothing."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from scipy import stats

import splitvote as sv
from splitvote._sampling.experiment import Experiment
from splitvote._sampling.plan import default_budget
from support import H

FIVE = sv.Round.equal(5, 10_000)
BEYOND_16_BITS = {
    "δ = 1": (FIVE, 1),
    "δ = 1 at 2^16 - 1": (sv.Round.equal(9, 2**16 - 1), 1),
    "δ = 1 at 2^16": (sv.Round.equal(9, 2**16), 1),
    "δ = 1 at 2^16 + 1": (sv.Round.equal(9, 2**16 + 1), 1),
    "δ under a head's step": (sv.Round.equal(50, 10**9), 3_000),
    "3 × 2^61": (sv.Round.equal(3, 3 * 2**61), 2**59),
    "unequal 3 × 2^61": (sv.Round([3 * 2**61, H, 2**62 + 1], [0, -(2**61), 5]), 2**59),
    "far offsets": (sv.Round([100, 100], [-(2**62), 2**62]), H + 10),
    "offsets at the end": (sv.Round([70, 90, H], [H - 100, H - 110, H - 1]), 3),
    "one long timer": (sv.Round([100, 100, 10**5], [0, 3, -500]), 2),
    "timers of 1 ms": (sv.Round([1, 2, 3], [1, 0, 0]), 1),
}


@pytest.mark.parametrize(("round_", "delta"), BEYOND_16_BITS.values(), ids=BEYOND_16_BITS)
def test_it_finds_the_exact_value_where_16_bits_cannot_decide(round_, delta):
    found = sv.estimate_contested(round_, delta, 2 * 10**7, rng=1)
    low, high = found.confidence_interval(0.9999)
    assert 0 < low < sv.contested_probability(round_, delta) < high < 1


@pytest.mark.parametrize("rounds", [1, 2, 7])
@pytest.mark.slow
def test_counts_scatter_as_independent_trials_do(rounds):
    trials, p = 10**6, sv.contested_probability(FIVE, 2_000) ** rounds
    hits = np.array(
        [
            sv.estimate_all_contested(FIVE, 2_000, rounds, trials, rng=seed).hits
            for seed in range(300)
        ]
    )
    scores = (hits - trials * p) / np.sqrt(trials * p * (1 - p))
    assert 1e-4 < stats.chi2.cdf((scores**2).sum(), 300) < 1 - 1e-4
    assert abs(scores.sum()) < 4 * np.sqrt(300)


def test_the_bits_below_the_head_are_uniform_too():
    delays = sv.Round([2**40, 2**40]).sample(200_000, rng=1) - 1
    for shift in (0, 8, 20, 32):
        first, second = (delays >> shift).T % 16
        assert stats.chisquare(np.bincount(16 * first + second)).pvalue > 1e-4


def test_each_point_of_a_sweep_is_its_own_estimate_on_any_executor(tmp_path):
    given = {"trials": 100_001, "rng": 2}
    axes = {"n": [1, 4], "delta": range(0, 400, 57), "m_min": [100, 10**6], "rounds": 2}
    ds = sv.sweep(**axes, **given)
    for (n, delta, m_min), hits in ds.hits.to_series().items():
        assert sv.estimate_all_contested(sv.Round.equal(n, m_min), delta, 2, **given).hits == hits
    path = tmp_path / "fast.db"
    with ProcessPoolExecutor(2) as pool:
        sv.sweep(**axes, **given | {"trials": 40_000}, executor=pool, checkpoint=path)
        assert sv.sweep(**axes, **given, executor=pool, checkpoint=path).identical(ds)
    with pytest.raises(ValueError, match="made with generator 'fast', not 'pcg'"):
        sv.sweep(**axes, rng=2, generator="pcg", checkpoint=path)


def test_a_schedule_that_sees_its_draws_finds_the_exact_value():
    adversary = sv.Adversary(5, lambda history: (0, 10_000))
    found = sv.estimate_all_contested(adversary, 2_000, 3, 10**6, rng=1)
    low, high = found.confidence_interval(0.9999)
    assert low < sv.contested_probability(FIVE, 2_000) ** 3 < high


@pytest.mark.parametrize(
    ("schedule", "rounds", "method", "generator", "trials"),
    [
        (FIVE, 1, "direct", "pcg", 2 * 10**9),
        (sv.Round.equal(3, 2**22), 7, "direct", "pcg", 476_190_476),
        (sv.Round.equal(3, 2**22 + 1), 7, "direct", "pcg", 47_619_047),
        (FIVE, 1, "direct", "java", 2 * 10**8),
        (sv.BackOff(sv.Settings(), 4), 5, "direct", "pcg", 5 * 10**7),
        ((FIVE, sv.Round.equal(2, 9)), 2, "conditional", "pcg", 10**7),
        (FIVE, 1, "direct", "fast", 10**10),
        (sv.Round.equal(2, H), 1, "direct", "fast", 5 * 10**8),
    ],
)
def test_default_budgets_are_pinned(schedule, rounds, method, generator, trials):
    assert default_budget(Experiment(schedule, rounds, method, generator, 1)) == trials
