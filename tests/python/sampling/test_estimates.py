import math
from statistics import NormalDist

import numpy as np
import pytest
from scipy import stats

import splitvote as sv
from support import H, run_python

UNEQUAL = sv.Round([900, 1000, 4000, 40_000], [0, 150, -300, 20])


@pytest.mark.parametrize("level", [0.01, 0.95, 0.999999])
@pytest.mark.parametrize("trials", [1, 2, 1000, 10**6])
def test_intervals_equal_scipys(trials, level):
    for hits in {0, 1, trials // 3, trials - 1, trials}:
        expected = stats.binomtest(hits, trials).proportion_ci(level)
        found = sv.Estimate.from_counts(hits, trials).confidence_interval(level)
        # SciPy finds these by a root search, to about 2e-12.
        assert found == pytest.approx((expected.low, expected.high), rel=1e-9, abs=3e-12)


@pytest.mark.parametrize("level", [1e-9, 0.95, 1 - 1e-12])
@pytest.mark.parametrize("trials", [10**9, 10**12])
def test_huge_intervals_leave_the_stated_tails(trials, level):
    tail = (1 - level) / 2
    for hits in (1, 30, 10**5, trials // 20, trials // 2):
        low, high = sv.Estimate.from_counts(hits, trials).confidence_interval(level)
        tails = stats.binom.sf(hits - 1, trials, low), stats.binom.cdf(hits, trials, high)
        assert tails == pytest.approx((tail, tail), rel=1e-4, abs=0)
    none_seen = sv.Estimate.from_counts(0, trials).confidence_interval(level)
    assert none_seen == pytest.approx((0, -math.expm1(math.log(tail) / trials)), rel=1e-9, abs=0)
    assert sv.Estimate.from_counts(trials, trials).confidence_interval(level).high == 1


PINNED = """
    import splitvote as sv
    rounds = [sv.Round.equal(5, 10_000), sv.Round([300_000, 70_000, 9], [0, 5, 20_000]),
              sv.Round([3 * 2**61, 2**63, 2**62])]
    for threads in (1, 3):
        for generator, repeats in [("pcg", 1), ("fast", 1), ("fast", 3)]:
            for round_, delta in zip(rounds, [100, 5000, 2**59]):
                given = dict(rng=1, threads=threads, generator=generator)
                print(sv.estimate_all_contested(round_, delta, repeats, 1_000_003, **given).hits)
    print(sv.simd_level())
"""


@pytest.mark.parametrize("cap", ["scalar", "neon", "avx2", "avx512"])
def test_a_seeds_counts_are_pinned_on_every_path_and_thread_count(cap):
    *hits, level = run_python(PINNED, SPLITVOTE_SIMD=cap).split()
    pcg, fast = [48342, 163614, 249847], [48799, 164204, 249783, 110, 4406, 15651]
    assert list(map(int, hits)) == 2 * (pcg + fast)
    widest = sv.simd_level()
    if widest == "neon":
        assert level == ("scalar" if cap == "scalar" else "neon")
    else:
        allowed = cap.replace("neon", "scalar")
        assert level == min(allowed, widest, key=["scalar", "avx2", "avx512"].index)


def test_the_other_samplers_are_pinned():
    back_off = sv.BackOff(sv.Settings(), 3)
    found = [
        sv.estimate_contested(UNEQUAL, 50, 10**5, rng=1, generator="java").hits,
        sv.estimate_all_contested(back_off, 60, 3, 10**5, rng=1, generator="pcg").hits,
        sv.estimate_all_contested(back_off, 60, 3, 10**5, rng=1).hits,
        sv.estimate_contested(UNEQUAL, 2, 10**5, rng=1, method="conditional").value,
    ]
    assert found == pytest.approx([9169, 24800, 24915, 0.0027700709922579532], rel=1e-12)


def test_fast_is_the_default_and_an_estimate_records_its_generator():
    five, back_off = sv.Round.equal(5, 10_000), sv.BackOff(sv.Settings(), 3)
    assert (five.sample(9, 1) == five.sample(9, 1, generator="fast")).all()
    assert sv.sweep(5, 100, 10_000, 100).generator == "fast"
    for given, name in [({}, "fast"), ({"generator": "java"}, "java")]:
        found = sv.estimate_contested(five, 100, 10**4, **given)
        count = sv.rounds_until_uncontested(back_off, 75, 1000, **given)
        assert {each.generator for each in (found, count, count.sf(1), count.mean())} == {name}
        assert f"generator='{name}'" in repr(found)
        assert found == sv.estimate_contested(five, 100, 10**4, rng=found.seed, generator=name)


def test_an_unknown_vector_path_is_named(monkeypatch):
    monkeypatch.setenv("SPLITVOTE_SIMD", "sse9")
    with pytest.raises(ValueError, match=r"SPLITVOTE_SIMD.*sse9"):
        sv.simd_level()


@pytest.mark.parametrize("trials", [1, 63, 65, 16_383, 16_385, 50_001])
@pytest.mark.parametrize("generator", ["pcg", "fast", "java"])
def test_hits_are_the_contested_rows_of_the_sample(trials, generator):
    given = {"rng": 5, "generator": generator}
    first, second = np.sort(UNEQUAL.sample(trials, **given), axis=1)[:, :2].T
    assert sv.estimate_contested(UNEQUAL, 200, trials, **given).hits == (second - first < 200).sum()


@pytest.mark.parametrize("generator", ["pcg", "fast"])
def test_samples_carry_the_modulo_bias(generator):
    delays = sv.Round([3 * 2**61]).sample(100_000, rng=1, generator=generator)
    assert (delays <= 2**61).mean() == pytest.approx(1 / 2, abs=0.006)  # uniform would give 1/3


@pytest.mark.parametrize("generator", ["pcg", "fast", "java"])
@pytest.mark.parametrize(
    ("round_", "delta"),
    [(UNEQUAL, 80), (sv.Round.equal(3, 1024), 1), (sv.Round([H, 3 * 2**61], [-H, -H]), 2**60)],
)
def test_estimates_find_the_exact_value(round_, delta, generator):
    estimate = sv.estimate_contested(round_, delta, 2 * 10**6, rng=2, generator=generator)
    low, high = estimate.confidence_interval(0.9999)
    assert low < sv.contested_probability(round_, delta) < high


def test_rng_takes_what_numpy_takes_and_the_seed_repeats_the_result():
    def hits(rng):
        return sv.estimate_contested(UNEQUAL, 80, 10**5, rng=rng)

    assert hits(7) == hits(np.int8(7)) == hits(np.random.default_rng(7))
    generator = np.random.default_rng(7)
    assert hits(generator).seed != hits(generator).seed
    for rng in (None, [1, 2], 2**100, np.random.SeedSequence(3).spawn(1)[0], np.random.MT19937(1)):
        estimate = hits(rng)
        assert hits(estimate.seed) == estimate


@pytest.mark.parametrize(("method", "rel_error"), [("direct", 0.02), ("conditional", 0.002)])
@pytest.mark.slow
def test_stopping_at_a_precision_keeps_the_coverage(method, rel_error):
    exact, covered = sv.contested_probability(UNEQUAL, 40), 0
    for seed in range(400):
        found = sv.estimate_contested(UNEQUAL, 40, rel_error=rel_error, rng=seed, method=method)
        low, high = found.confidence_interval()
        assert found.precision_reached
        assert max(high - found.value, found.value - low) <= rel_error * found.value
        covered += low <= exact <= high
    assert stats.binomtest(covered, 400, 0.95).pvalue > 2 * NormalDist().cdf(-3)


def test_an_impossible_event_ends_at_the_budget_and_says_so():
    apart = sv.Round([10, 10], [0, 100])
    with pytest.warns(RuntimeWarning, match="not reached.*100,000 trials"):
        found = sv.estimate_contested(apart, 5, rel_error=0.01, max_trials=10**5, rng=1)
    assert (found.precision_reached, found.hits, found.trials) == (False, 0, 10**5)


def test_no_hits_do_not_print_as_a_certain_zero():
    assert f"high={1 - 0.025 ** (1 / 10**5):.2g}" in repr(sv.Estimate.from_counts(0, 10**5))
