"""Every kind of interval, against arithmetic to 50 digits."""

import random

import mpmath
import numpy as np
import pytest
from mpmath import mpf

import splitvote as sv
from splitvote._failover.quantile import Quantile

mpmath.mp.dps = 50
# Powers of ten and their neighbours, where libraries change method, and where our own method does.
COUNTS = sorted(
    {*range(12), 30, 50, 300, 500, 998, 3000, 19_999, 20_000, 20_001, 20_002}
    | {10**power + step for power in range(2, 16) for step in (-1, 0, 1)}
)


def at_least(hits, trials, p):
    """The chance of `hits` or more, by integrating the beta density."""
    if p <= 0 or p >= 1:
        return mpf(p >= 1)
    a, b = mpf(hits), mpf(trials - hits + 1)
    scale = mpmath.loggamma(a + b) - mpmath.loggamma(a) - mpmath.loggamma(b)

    def ln_density(log_odds):
        return scale + a * log_odds - (a + b) * mpmath.log1p(mpmath.exp(log_odds))

    # Over log-odds the density is smooth and log-concave. So panels that double in length from the
    # end, with Gauss–Legendre points in each, give about 14 digits.
    end, spread = mpmath.log(p / (1 - p)), mpmath.sqrt(1 / a + 1 / b)
    step, total = 1 / (1 / spread + abs(a - (a + b) * p)), mpf(0)
    while True:
        part = sum(w * mpmath.exp(ln_density(end - step * (x + 1) / 2)) for x, w in POINTS)
        total += part * step / 2
        if part * step < 1e-14 * total:
            return total
        end, step = end - step, 2 * step


POINTS = [(mpf(x), mpf(w)) for x, w in zip(*np.polynomial.legendre.leggauss(16), strict=True)]


def check_limits(hits, trials, level):
    """The true limits lie within 1e-8 of the interval's width from ours, or within rounding."""
    low, high = sv.Estimate.from_counts(hits, trials).confidence_interval(level)
    tail = mpf((1 - level) / 2)
    assert 0 <= low <= hits / trials <= high <= 1
    for limit, count, p in [(low, hits, mpf(low)), (high, trials - hits, 1 - mpf(high))]:
        if count == 0:
            assert p == 0
        else:
            slack = 1e-8 * (high - low) + 1e-14 * limit
            assert at_least(count, trials, p - slack) < tail < at_least(count, trials, p + slack)


def test_the_reference_agrees_with_a_sum_of_terms():
    for hits, trials, p in [(1, 1, 0.3), (3, 10, 0.01), (40, 50, 0.7), (200, 200, 0.99)]:
        p = mpf(p)
        terms = (mpmath.binomial(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(201))
        assert abs(at_least(hits, trials, p) / sum(list(terms)[hits:]) - 1) < 1e-12


@pytest.mark.parametrize("trials", [1, 2, 7, 40_002, *(10**power for power in range(1, 16))])
@pytest.mark.slow
def test_a_grid_of_counts_gets_the_true_limits(trials):
    for count in {trials // 3, trials // 2, *(c for c in COUNTS if c <= trials)}:
        check_limits(count, trials, 0.95)
        if count % 10 == 0:
            check_limits(trials - count, trials, 0.95)


@pytest.mark.parametrize("level", [0.01, 0.5, 0.999999, 1 - 1e-12, 1 - 2**-53])
@pytest.mark.slow
def test_any_count_gets_the_true_limits_at_any_level(level):
    rng = random.Random(level)
    for _ in range(30):
        trials = round(10 ** rng.uniform(0, 15))
        count = round(trials ** rng.random())
        check_limits(rng.choice([count, trials - count]), trials, level)


@pytest.mark.parametrize("trials", [25_000, 10**9, 10**12, 10**15])
@pytest.mark.slow
def test_limits_rise_with_every_hit(trials):
    found = [sv.Estimate.from_counts(hits, trials).confidence_interval() for hits in range(25_001)]
    assert (np.diff(found, axis=0) > 0).all()


def test_a_thousand_hits_in_a_billion():
    found = sv.Estimate.from_counts(1000, 10**9).confidence_interval()
    assert found == pytest.approx((9.38973e-7, 1.063952e-6), rel=1e-6, abs=0)


def test_a_sweep_gives_the_same_limits():
    points = sv.sweep(3, [0, 1, 50, 1000], 100, 1000, rng=1).to_dataframe()
    for point in points.itertuples():
        expected = sv.Estimate.from_counts(point.hits, 1000).confidence_interval()
        assert (point.low, point.high) == expected


@pytest.mark.parametrize("count", [1, 5, 100, 1000, 10**5, 10**7])
@pytest.mark.slow
def test_a_quantiles_limits_are_the_innermost_ranks_that_hold(count):
    values = np.arange(1.0, count + 1)  # each is its own rank
    for level in (1e-4, 0.01, 0.5, 0.99, 1 - 1e-4):
        low, high = Quantile._of(values, level, 1).confidence_interval()
        # Seen from the top, the upper limit is a lower one.
        for rank, p in [(low, 1 - mpf(level)), (max(count + 1 - high, 0), mpf(level))]:
            beyond = count + 1 - int(rank)
            assert rank == 0 or at_least(beyond, count, p) <= 0.025
            assert rank == count or beyond - 1 < count * p or at_least(beyond - 1, count, p) > 0.025


@pytest.mark.parametrize("level", [0.01, 0.95, 0.999999, 1 - 1e-12])
@pytest.mark.parametrize("trials", [8, 1024, 10**4, 128_000, 128_128, 10**6, 10**9, 10**12, 10**15])
@pytest.mark.slow
def test_the_conditional_methods_limits_leave_students_tails(trials, level):
    stderr, freedom = 1e-5, mpf(max(8, trials // 128) - 1)
    _, high = sv.Estimate(1e-30, stderr, trials).confidence_interval(level)
    half = (freedom + 1) / 2
    scale = mpmath.gammaprod([half], [freedom / 2]) / mpmath.sqrt(freedom * mpmath.pi)
    edges = [high / stderr * 2**k for k in range(6)]
    tail = mpmath.quad(lambda t: scale * (1 + t * t / freedom) ** -half, [*edges, mpmath.inf])
    assert float(tail) == pytest.approx((1 - level) / 2, rel=1e-6, abs=0)
