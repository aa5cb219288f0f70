"""The worst case as Python gives it. `tests/core/worst_case.rs` checks it by enumeration."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import splitvote as sv
from support import H


def by_the_formula(n, delta, m):
    contested = m**n - n * sum(k ** (n - 1) for k in range(m - delta + 1))
    return min(Fraction(-(-H // m), H) ** n * contested, sv.linear_bound(n, delta, m), 1)


@pytest.mark.parametrize("n", [2, 3, 4, 9, 30, 101])
def test_it_is_the_theorems_formula(n):
    for delta, m in itertools.product([1, 2, 75, 999, 1000, 1001], [1, 2, 7, 100, 1000, 1024]):
        assert sv.worst_case_bound(n, delta, m) == by_the_formula(n, delta, m)


def test_the_figures_of_the_manual():
    found = sv.worst_case_bound([5, 5, 9], 100, ["10s", "1s", "1s"])
    assert found.round(5).tolist() == [0.04877, 0.40787, 0.61064]


def test_floats_are_within_1e_12_of_the_fractions():
    bounds = [1, 2, 63, 64, 65, 256, 1000, 10**4, 10**9 + 7, 10**17, 3 * 2**61, H]
    cases = [
        (n, delta, m)
        for n, m in itertools.product([0, 1, 2, 3, 5, 12, 16, 17, 64, 250], bounds)
        for delta in {0, 1, 2, m // 100, m // 2, m - 1, m, m + 1}
    ]
    fractions = [float(sv.worst_case_bound(*case)) for case in cases]
    floats = sv.worst_case_bound(*np.array(cases, np.uint64).T)
    assert floats == pytest.approx(fractions, rel=1e-12, abs=0)


def test_too_many_candidates_for_a_fraction_still_have_a_float():
    with pytest.raises(ValueError, match="as a fraction, must be from 0 to 2000"):
        sv.worst_case_bound(2001, 1, 2**20)
    truth = sv.contested_probability(sv.Round.equal(3000, 2**20), 100)
    assert sv.worst_case_bound([3000], 100, 2**20) == pytest.approx([truth], rel=1e-11)


def test_an_adversary_within_the_hypothesis_attains_its_power_and_no_more():
    def choose(history):
        shift = history[:, -1, :1] % 500 if history.shape[1] else 0
        return np.asarray(shift, np.int64), 1024

    worst = float(sv.worst_case_bound(3, 100, 1024) ** 3)
    found = sv.estimate_all_contested(sv.Adversary(3, choose), 100, 3, 10**6, rng=1)
    low, high = found.confidence_interval(0.999)
    assert low < worst < high < sv.all_contested_bound(3, 100, 1024, 3) / 10
