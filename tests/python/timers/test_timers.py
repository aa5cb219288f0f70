from datetime import timedelta
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import splitvote as sv
from support import H, answers, enumerated_probability, is_contested

SCHEDULER = answers("scheduler.jsonl")
ELECTION = ["initial_timeout", "back_off_time", "max_timeout", "duration"]


def test_the_reduction_equals_the_servers():
    cases = [case for case in SCHEDULER if case["kind"] == "to_positive_long_at_most"]
    assert cases
    for case in cases:
        assert sv.to_positive_long_at_most(case["x"], case["upper"]) == case["result"]


@pytest.mark.parametrize("case", [case for case in SCHEDULER if case["kind"] == "schedule"])
def test_javas_longs_and_the_delays_equal_the_servers(case):
    settings, java = sv.Settings(*map(case.get, ELECTION)), sv.JavaRandom(case["java_seed"])
    assert [java.next_long() for _ in case["next_longs"]] == case["next_longs"]
    delays = [
        settings.attempt_delay(attempt, draw, settings.duration if attempt else 0)
        for attempt, draw in enumerate(case["next_longs"])
    ]
    assert delays == case["delays"]


@pytest.mark.parametrize("case", answers("contested.jsonl"))
def test_the_probability_equals_the_recorded_one(case):
    round_, exact = sv.Round(case["bounds"], case["offsets"]), Fraction(case["exact"])
    assert sv.contested_probability(round_, case["delta"], exact=True) == exact
    assert abs(sv.contested_probability(round_, case["delta"]) - exact) <= exact / 10**11


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(-4, 4)), max_size=4), st.integers(0, 8))
def test_the_probability_equals_enumeration(timers, delta):
    bounds, offsets = [t[0] for t in timers], [t[1] for t in timers]
    exact = sv.contested_probability(sv.Round(bounds, offsets), delta, exact=True)
    assert exact == enumerated_probability(bounds, offsets, delta)


def test_the_edges_of_the_arithmetic():
    assert [sv.non_negative(x) for x in (-H, 1 - H, -1, H - 1)] == [0, H - 1, 1, H - 1]
    assert [sv.to_long(x) for x in (0, H, 2 * H - 1)] == [-H, 0, H - 1]
    assert [sv.random_delay(H, x) for x in (0, 1, H)] == [1, H, 1]
    assert [sv.delay_count(3 * 2**61, d) for d in (0, 2**61, 2**61 + 1, H)] == [0, 4, 2, 0]


def test_a_gap_of_exactly_delta_is_uncontested_and_a_tie_is_not():
    round_ = sv.Round.equal(2, 100)
    assert round_.is_uncontested([H, H + 5], 5)
    assert not round_.is_uncontested([H, H + 5], 6)
    assert not round_.is_uncontested([H + 5, H - 5], 1)
    assert round_.is_uncontested([H + 5, H - 5], 0)
    assert sv.Round([7]).is_uncontested([0], 10**9)
    assert not sv.Round([]).is_uncontested([], 0)


def test_fire_times_follow_the_definition_in_any_layout():
    bounds, offsets = [7, 3 * 2**61, 10_000], [-5, -H, 40]
    draws = np.random.default_rng(1).integers(2**64, size=(6, 200), dtype=np.uint64)[::2].T
    expected = [
        [o + abs(x - H) % H % m + 1 for x, m, o in zip(row, bounds, offsets, strict=True)]
        for row in draws.tolist()
    ]
    round_ = sv.Round(bounds, offsets)
    assert round_.fire_times(draws).tolist() == expected
    uncontested = [not is_contested(times, 2**62 + 2**61) for times in expected]
    assert 0 < sum(uncontested) < 200
    assert round_.is_uncontested(draws, 2**62 + 2**61).tolist() == uncontested


def test_a_fire_time_beyond_int64_is_an_error():
    late = sv.Round([1], [H - 1])
    for call in (lambda: late.fire_times([0]), lambda: late.sample(1, rng=1)):
        with pytest.raises(ValueError, match="fire time"):
            call()


@pytest.mark.parametrize(
    ("n", "true", "linear", "contested"),
    [(2, 0.019801, 0.0199, 0.0199), (5, 0.0487698, 0.0499, 0.199), (15, 0.13929, 0.1499, 2.0895)],
)
def test_the_models_table(n, true, linear, contested):
    assert sv.contested_probability(sv.Round.equal(n, "10s"), 100) == pytest.approx(true, 1e-5)
    assert float(sv.linear_bound(n, 100, "10s")) == pytest.approx(linear, 1e-12)
    assert float(sv.contested_bound(n, 100, "10s")) == pytest.approx(contested, 1e-12)


def test_bounds_are_exact_fractions_and_zero_by_definition():
    p = Fraction(-(-H // 1000), H)
    assert sv.close_pair_bound(7, 1000) == 13 * p
    assert sv.all_contested_bound(4, 7, 1000, rounds=3) == (6 * 13 * p) ** 3
    assert {sv.contested_bound(*zero) for zero in [(1, 5, 9), (3, 0, 9), (3, 5, 0)]} == {0}


@pytest.mark.parametrize(
    "time", [2000, 2e3, "2s", np.uint16(2000), timedelta(seconds=2), np.timedelta64(2, "s")]
)
def test_a_time_may_be_written_in_many_ways(time):
    assert sv.Settings(duration=time).duration == sv.Round.equal(1, time).bounds[0] == 2000


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("initial_timeout", 1, 10_000),
        ("back_off_time", 1, 60_000),
        ("max_timeout", 200, 300_000),
        ("duration", 1, 300_000),
    ],
)
def test_settings_are_valid_up_to_their_limits(name, low, high):
    assert [getattr(sv.Settings(**{name: v}), name) for v in (low, high)] == [low, high]
    for value in (low - 1, high + 1):
        with pytest.raises(ValueError, match=name):
            sv.Settings(**{name: value})


def test_the_cap_may_not_be_below_the_initial_timeout():
    with pytest.raises(ValueError, match=r"max_timeout.*initial_timeout"):
        sv.Settings(initial_timeout=301, max_timeout=300)
