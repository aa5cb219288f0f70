"""The least bound for a target, the number of rounds, and Raft's split vote."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
import xarray
from scipy import stats

import splitvote as sv
from support import enumerated_probability, outcomes

BACK_OFF = sv.BackOff(sv.Settings(), 3)


@pytest.mark.parametrize("target", [0.9, 0.5, Fraction(1, 3), 0.2])
@pytest.mark.parametrize(("n", "delta"), [(2, 1), (2, 2), (3, 1)])
def test_the_smallest_bound_is_the_first_that_enumeration_finds(n, delta, target):
    enough = (m for m in range(1, 20) if enumerated_probability([m] * n, [0] * n, delta) <= target)
    assert sv.smallest_m_min(n, delta, target) == next(enough)


def test_the_proofs_slack_in_milliseconds_and_attempts():
    criteria = ["exact", "linear_bound", "contested_bound"]
    least = [sv.smallest_m_min(5, 100, 0.05, using) for using in criteria]
    # The bounds are 499 / M and 1990 / M, and a little more for the modulo bias.
    assert least == [9749, 9981, 39_801]
    assert [sv.Settings().attempt_reaching(bound) for bound in least] == [97, 99, None]


@pytest.mark.parametrize("bound", [100, 10_000, 2**40 + 1, 3 * 2**61, 2**63])
def test_a_bounds_own_probability_leads_back_to_it(bound):
    target = sv.contested_probability(sv.Round.equal(4, bound), 30, exact=True)
    assert sv.smallest_m_min(4, 30, target) == bound


@pytest.mark.slow
def test_a_thousand_candidates_and_a_tiny_target():
    least = sv.smallest_m_min(1000, 100, 1e-12)
    rounds = [sv.Round.equal(1000, bound) for bound in (least, least - 1)]
    enough, short = sv.contested_probability(rounds, 100, exact=True)
    assert enough <= Fraction(1e-12) < short
    assert float(enough) == pytest.approx(
        sv.contested_probability(rounds[0], 100), rel=1e-11, abs=0
    )


@pytest.mark.parametrize("using", ["exact", "linear_bound", "contested_bound"])
def test_targets_that_every_bound_meets_or_none_does(using):
    assert sv.smallest_m_min(1, 100, 0, using) == sv.smallest_m_min(5, 0, 0, using) == 1
    for target in (0, 1e-30):
        with pytest.raises(ValueError, match=r"no m_min up to 2\^63 reaches the target"):
            sv.smallest_m_min(2, 1, target, using)
    with pytest.raises(ValueError, match="target must be from 0 to 1, got 5"):
        sv.smallest_m_min(2, 1, 5, using)


# From "Consensus: Bridging Theory and Practice" (Ongaro), "How common are split votes?". Each
# figure has half a unit of its last digit, or 3 points where the text says "about" or "nearly".
@pytest.mark.parametrize(
    ("servers", "alive", "latency", "percent", "within"),
    [
        (5, 4, 0.01, 0.06, 0.005),
        (5, 4, 0.1, 5.2, 0.05),
        (5, 4, 0.2, 18.1, 0.05),
        (9, 7, 0.2, 15, 0.5),
        (5, 3, 0.2, 50, 3),
        (9, 5, 0.2, 70, 3),
        (9, 6, 0.2, 35, 3),
        (7, 6, 0.2, 10, 3),
        (9, 5, 0.1, 40, 3),
    ],
)
def test_the_dissertations_figures(servers, alive, latency, percent, within):
    found = sv.split_vote_probability(sv.Round.equal(alive, 10**6), round(latency * 10**6), servers)
    assert 100 * found == pytest.approx(percent, abs=within)


@pytest.mark.parametrize(("servers", "alive"), [(3, 3), (4, 4), (6, 5), (15, 12), (101, 90)])
@pytest.mark.parametrize("power", [30, 35, 38])
def test_fine_timers_give_the_dissertations_binomial_tail(servers, alive, power):
    found = sv.split_vote_probability(sv.Round.equal(alive, 2**40), 2**power, servers=servers)
    tail = stats.binom.sf(alive - servers // 2 - 1, alive, 2.0 ** (power - 40))
    assert found == pytest.approx(tail, rel=1e-7, abs=0)


def test_a_contest_is_a_split_vote_only_with_a_bare_majority():
    four = sv.Round.equal(4, 10**6)
    found = sv.split_vote_probability(four, 100_000, servers=[5, 7, 8])
    assert list(found.round(2)) == [0.05, 0.34, 1]
    assert found[1] == sv.contested_probability(four, 100_000)
    with pytest.raises(ValueError, match="at least the 4 live ones in round, got 3"):
        sv.split_vote_probability(four, 1, servers=3)


def test_a_split_vote_with_unequal_bounds_and_offsets():
    bounds, offsets = [3, 7, 5, 6], [2, 0, -1, 1]
    split = (p for times, p in outcomes(bounds, offsets) if sorted(times)[2] - min(times) < 3)
    assert sv.split_vote_probability(sv.Round(bounds, offsets), 3, 5, exact=True) == sum(split)


@pytest.mark.parametrize(("bound", "delta"), [(100, 25), (2**50, 1), (1000, 999)])
def test_a_repeated_round_is_geometric_however_rare_either_outcome(bound, delta):
    round_ = sv.Round.equal(9, bound)
    found = sv.rounds_until_uncontested(round_, delta)
    p = sv.contested_probability(round_, delta, exact=True)
    assert (found.pmf(0), found.sf(0), found.trials) == (0, 1, None)
    assert [found.pmf(1), found.pmf(4), found.sf(3), found.mean()] == pytest.approx(
        [float(x) for x in (1 - p, p**3 * (1 - p), p**3, 1 / (1 - p))], rel=1e-11, abs=0
    )


@pytest.mark.parametrize(("bound", "delta"), [(100, 25), (2**50, 1), (1000, 999)])
def test_the_exact_cdf_keeps_its_digits_and_ppf_inverts_it(bound, delta):
    round_ = sv.Round.equal(4, bound)
    found = sv.rounds_until_uncontested(round_, delta)
    p = sv.contested_probability(round_, delta, exact=True)
    assert found.cdf([0, 1, 7]) == pytest.approx([0, float(1 - p), float(1 - p**7)], 1e-11, 0)
    levels = [0.001, 0.5, 0.99]
    assert found.ppf(levels) == pytest.approx(stats.geom.ppf(levels, float(1 - p)), rel=1e-10)
    assert (found.ppf(0), found.ppf(found.cdf(1)), found.ppf(1)) == (0, 1, math.inf)


def test_a_long_wait_keeps_its_digits():
    found = sv.rounds_until_uncontested(sv.Round.equal(7, 500), 499)
    assert found.sf(round(found.mean())) == pytest.approx(1 / math.e)


def test_the_last_round_of_a_sequence_repeats():
    # Two timers tie with 1, 1/2 and 1/4.
    found = sv.rounds_until_uncontested([sv.Round.equal(2, bound) for bound in (1, 2, 4)], 1)
    assert found.sf(range(6)) == pytest.approx([1, 1, 1 / 2, 1 / 8, 1 / 32, 1 / 128])
    assert found.pmf([1, 2, 3]) == pytest.approx([0, 1 / 2, 3 / 8])
    assert found.mean() == pytest.approx(2 + 2 / 3)
    assert "the last round repeats" in repr(found)


def test_contests_that_never_end_or_never_begin():
    always, never = sv.Round.equal(2, 1), sv.Round([1])
    assert sv.rounds_until_uncontested(always, 1).mean() == math.inf
    assert sv.rounds_until_uncontested(always, 1).sf(2**63) == 1
    assert sv.rounds_until_uncontested([never, always], 1).mean() == 1
    assert sv.rounds_until_uncontested(always, 1).ppf(0.5) == math.inf
    assert sv.rounds_until_uncontested([always, never], 1).ppf([0.1, 1]).tolist() == [2, 2]


@pytest.mark.parametrize("generator", ["pcg", "fast", "java"])
def test_back_off_has_the_counts_of_estimate_all_contested(generator):
    given = {"trials": 40_000, "rng": 3, "generator": generator}
    found = sv.rounds_until_uncontested(BACK_OFF, 75, **given)
    for k in (1, 4, 5):
        assert found.sf(k) == sv.estimate_all_contested(BACK_OFF, 75, k, **given)
    k = np.arange(10)
    assert found.mean() == pytest.approx(found.pmf(k) @ k, rel=1e-3)
    # Further out, `sf` and `pmf` come from the tail. The mean rests on the counts alone.
    k = np.arange(100)
    counts = np.pad(found._contested, (0, len(k) - len(found._contested)))
    for far in (9, 60):
        assert counts[far] == sv.estimate_all_contested(BACK_OFF, 75, far, **given).hits
    assert found.mean() == pytest.approx(-np.diff(counts) @ k[1:] / found.trials)
    with ThreadPoolExecutor(2) as pool:
        assert sv.rounds_until_uncontested(BACK_OFF, 75, executor=pool, **given) == found
    assert pickle.loads(pickle.dumps(found)) == found


def test_sampled_answers_cover_the_exact_ones():
    exact = sv.rounds_until_uncontested(sv.Round.equal(3, 100), 25)
    same, covered = sv.Adversary(3, lambda history: (0, 100)), np.zeros(3)
    for seed in range(200):
        found = sv.rounds_until_uncontested(same, 25, 1000, rng=seed, max_rounds=60)
        pairs = [(found.mean(), exact.mean()), (found.sf(3), exact.sf(3))]
        for i, (estimate, truth) in enumerate([*pairs, (found.pmf(2), exact.pmf(2))]):
            low, high = estimate.confidence_interval()
            covered[i] += low <= truth <= high
    assert all(stats.binomtest(int(count), 200, 0.95).pvalue > 0.003 for count in covered)


def test_a_mean_of_trials_that_all_agree_is_not_certain():
    sure = sv.Adversary(2, lambda history: (0, 10**9))
    low, high = sv.rounds_until_uncontested(sure, 1, 100, rng=1).mean().confidence_interval()
    assert low == 1 < 1.03 < high


def test_trials_that_outlast_max_rounds_leave_the_mean_unknown():
    with pytest.warns(RuntimeWarning, match="still contested at max_rounds=3"):
        found = sv.rounds_until_uncontested(BACK_OFF, 75, 1000, rng=1, max_rounds=3)
    assert found.sf(3) > 0.1
    assert "The mean is unknown" in repr(found)
    for question in (found.mean, lambda: found.sf(4), lambda: found.pmf(4)):
        with pytest.raises(ValueError, match="max_rounds=3"):
            question()


def test_a_warning_from_deep_within_points_at_the_callers_line():
    with pytest.warns(RuntimeWarning, match="given as 0") as caught:
        sv.all_contested_bound(2, 1, [10**9], 100)
    assert caught[0].filename == __file__


def test_named_axes_keep_their_order():
    n, rounds = xarray.DataArray([2, 3], dims="n"), xarray.DataArray([1, 2, 3], dims="k")
    assert sv.all_contested_bound(n, 1, 100, rounds).dims == ("k", "n")
