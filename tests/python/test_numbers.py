"""Arrays as arguments, estimates as numbers, and numbers as text."""

import math
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import splitvote as sv
from splitvote._text import duration, interval

N, DELTA, M_MIN = [0, 1, 2, 15], [0, 1, 100], [0, 1, 10_000, 3 * 2**61, 2**63]


@pytest.mark.parametrize("bound", [sv.contested_bound, sv.linear_bound])
def test_a_bound_over_arrays_is_the_nearest_float_to_each_fraction(bound):
    found = bound(np.reshape(N, (-1, 1, 1)), [[delta] for delta in DELTA], M_MIN)
    assert found.dtype == np.float64
    assert found.tolist() == [[[float(bound(n, d, m)) for m in M_MIN] for d in DELTA] for n in N]
    assert isinstance(bound(np.int8(2), np.array(1), "1s"), Fraction)


@pytest.mark.parametrize(
    "times",
    [
        [100, "1s"],
        (100, 1000),
        range(100, 1001, 900),
        np.array([100.0, 1000.0]),
        np.array([100, 1000], "m8[ms]"),
        np.array(["100ms", "1s"]),
        pd.Series([100, 1000]),
        pd.to_timedelta(["100ms", "1s"]),
    ],
    ids=lambda times: type(times).__name__,
)
def test_every_kind_of_array_of_times(times):
    five = sv.Round.equal(5, "10s")
    for call in (
        lambda t: sv.close_pair_bound(t, 10_000),
        lambda t: sv.all_contested_bound(3, 10, t, rounds=2),
        lambda t: sv.contested_probability(five, t),
        lambda t: sv.split_vote_probability(five, t, 5),
        lambda t: sv.smallest_m_min(5, t, 0.01),
    ):
        assert call(times) == pytest.approx([float(call(100)), float(call(1000))], rel=1e-15)


def test_rounds_and_fractions_come_in_arrays_too():
    rounds = [[sv.Round.equal(2, 2)], [sv.Round.equal(2, 4)]]
    found = sv.contested_probability(rounds, [1, 2], exact=True)
    assert found.tolist() == [[Fraction(1, 2), 1], [Fraction(1, 4), Fraction(5, 8)]]
    assert sv.all_contested_bound(2, 1, 2, range(3)).tolist() == [1, 0.5, 0.25]
    assert sv.contested_bound([], 1, 1).shape == (0,)


def test_the_axes_of_a_dataset_broadcast_by_name():
    ds = sv.sweep([3, 5], [10, 20], [100, 200], method="exact")
    assert sv.contested_bound(ds.n, ds.delta, ds.m_min).equals(ds.contested_bound)
    with pytest.raises(ValueError, match="n has no named axes"):
        sv.contested_bound([3, 5], ds.delta, 100)


@pytest.mark.parametrize(
    ("delta", "message"),
    [
        (np.geomspace(1, 100, 7), "delta must be a whole number, got 2.15.*round the array"),
        (np.array([1, -1]), "delta must be from 0"),
        (np.array([1, np.nan]), "delta must be an integer"),
        (np.ma.array([1, 2], mask=[0, 1]), "delta must have no masked entries"),
        ([1, 2, 3], r"n \(2,\) and delta \(3,\) do not broadcast"),
    ],
)
def test_a_bad_array_is_refused(delta, message):
    with pytest.raises(ValueError, match=message):
        sv.contested_bound([3, 5], delta, 100)


def test_a_sweep_can_skip_sampling(run):
    grid = {"n": [3, 5], "delta": [10, 20], "m_min": 100, "rounds": 2, "offsets": 3}
    kept = ["exact", "contested_bound", "linear_bound"]
    assert sv.sweep(**grid, method="exact").equals(sv.sweep(**grid, trials=10)[kept])
    table = run("contention --n 5 --delta 100 --m-min 10s --method exact --plot out.png")
    assert table.splitlines()[1].split()[3:] == ["0.048770", "0.19900", "0.049900"]


@pytest.mark.parametrize(
    "axis",
    [
        np.geomspace(1, 100, 13),
        np.logspace(0, 2, 13, dtype=np.float32),
        np.geomspace(1, 100, 13).round(),
    ],
)
def test_a_logarithmic_axis_is_rounded_and_its_repeats_dropped(axis):
    expected = [1, 2, 3, 5, 7, 10, 15, 22, 32, 46, 68, 100]
    ds = sv.sweep(3, axis, axis, method="exact")
    assert ds.delta.values.tolist() == ds.m_min.values.tolist() == expected
    ds = sv.sweep_failover(sv.Cluster(3, 1), {"duration": axis}, 2, rng=1)
    assert ds.duration.values.tolist() == expected


@pytest.mark.parametrize(
    ("axis", "expected"),
    [
        (np.linspace(10, 500, 4), [10, 173, 337, 500]),
        (np.linspace(1, 3, 9), [1, 2, 3]),
        (np.linspace(1, 3, 9).round(), [1, 2, 3]),
        (list(np.linspace(10, 20, 4)), [10, 13, 17, 20]),
        (np.linspace(1.5, 4.5, 4), [2, 3, 4, 5]),
        (316.22776, [316]),
        (np.float32(99.999), [100]),
        ((0.1 * 3 * 1000, 412.7), [300, 413]),
        ([9.9, 10, "1s"], [10, 1000]),
    ],
)
def test_times_from_a_linspace_or_a_slider_are_rounded(axis, expected):
    ds = sv.sweep(3, axis, axis, method="exact")
    assert ds.delta.values.tolist() == ds.m_min.values.tolist() == expected
    ds = sv.sweep_failover(sv.Cluster(3, 1), {"duration": axis}, 2, rng=1)
    assert ds.duration.values.tolist() == expected


def test_counts_margins_from_zero_and_a_stagger_are_rounded_too():
    ds = sv.sweep(np.linspace(2, 9, 4), np.linspace(0, 2, 7), 100, offsets=2.9, method="exact")
    assert (ds.n.values.tolist(), ds.delta.values.tolist(), ds.offsets) == (
        [2, 4, 7, 9],
        [0, 1, 2],
        3,
    )


@pytest.mark.parametrize(
    ("offsets", "expected"), [(-2.6, [0, -3, -6]), (lambda n: np.linspace(0, 25, n), [0, 13, 25])]
)
def test_offsets_are_rounded(offsets, expected):
    ds = sv.sweep(3, 5, 100, offsets=offsets, method="exact")
    assert ds.exact.item() == sv.contested_probability(sv.Round([100] * 3, expected), 5)


def test_an_axis_cut_to_integers_loses_only_its_repeats():
    axis = np.geomspace(1, 1000, 40, dtype=int)
    assert np.array_equal(sv.sweep(3, axis, 100, method="exact").delta, np.unique(axis))
    with pytest.raises(ValueError, match="repeated"):
        sv.sweep(3, np.array([10, 10, 50]), 100)


def test_an_estimate_is_a_number():
    quarter, half = sv.Estimate.from_counts(1, 4), sv.Estimate.from_counts(1, 2)
    assert f"{quarter:.1%} {quarter:6.2f} {quarter}" == f"25.0%   0.25 {quarter!r}"
    assert 0 < quarter <= 0.25 < half < Fraction(2, 3)
    assert quarter == 0.25 == pytest.approx(quarter)
    assert Fraction(1, 4) == quarter == pytest.approx(0.25) != half
    assert quarter < Decimal(1)
    assert sorted([half, 0.3, quarter]) == [quarter, 0.3, half]
    assert {0.25: "found"}[quarter] == "found"
    assert (float(half), int(half), round(quarter, 1), math.ceil(half)) == (0.5, 0, 0.2, 1)
    assert (1 - quarter, half / quarter, 2**half, abs(-half)) == (0.75, 2, math.sqrt(2), 0.5)
    assert (np.log2(quarter), (np.ones(2) * half).dtype) == (-2, np.float64)
    assert np.array([quarter, half], float).tolist() == [0.25, 0.5]


def test_estimates_of_one_value_from_other_trials_still_differ():
    assert sv.Estimate.from_counts(1, 2) != sv.Estimate.from_counts(2, 4)
    assert sv.Estimate.from_counts(0, 2)


def test_a_quantile_is_a_number_that_serves_as_a_time():
    found = sv.simulate_failover(sv.Cluster(3, 1), 200, rng=1)
    p90 = found.quantile(0.9)
    assert p90 == np.sort(found.serving)[179] > found.quantile(0.5)
    assert sv.Cluster(3, p90) == sv.Cluster(3, p90.value)


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (25, 80, "25 ms to 80 ms"),
        (33_012, 33_044, "33.01 s to 33.04 s"),
        (999.6, 1000.4, "999.6 ms to 1 s"),
        (33_000, 33_000, "33 s"),
        (0.1 + 0.2, 0.3, "0.3 ms"),
    ],
)
def test_an_interval_has_the_digits_that_tell_its_ends_apart(low, high, text):
    assert interval(low, high, duration) == text


def test_no_report_has_an_interval_with_two_equal_ends(run):
    cluster = sv.Cluster(3, [[0, 1, 1], [1, 0, 1.001], [1, 1, 0]], disk=sv.Samples([5, 5]))
    late = [sv.faults.Crash(sv.faults.LEADER, at="300s")]
    reports = [
        repr(sv.simulate_failover(cluster, 2000, failure="silent", rng=1)),
        repr(sv.simulate_failover(cluster, 200, failure=late, horizon="400s", rng=1)),
        run("failover --nodes 3 5 --latency 1 --failure silent --trials 2000 --seed 1"),
    ]
    ends = re.findall(r"([\d.]+ m?s) to ([\d.]+ m?s)", " ".join(" ".join(reports).split()))
    assert len(ends) >= 6
    assert all(low != high for low, high in ends)
    [serving] = (line for line in reports[1].splitlines() if line.startswith("serving again"))
    assert len(set(re.findall(r"300[\d.]* s", serving))) > 1
