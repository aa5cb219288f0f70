"""The wait, and the exponential back-off, against exact sums."""

import pickle

import numpy as np
import pytest
from scipy import signal, stats

import splitvote as sv

LEVELS = [0.5, 1e-2, 1e-4, 1e-6, 1e-9]


def exact_for_two(back_off, delta, rounds):
    """The chance of each whole ms, by carrying the joint law of both nodes' firings along."""
    joint, chances, base = np.ones((1, 1)), np.zeros(10**6), 0
    for attempt in range(rounds):
        bound = back_off.max_delay(attempt)
        for axis in (0, 1):
            padded = np.pad(joint, [(0, (bound - 1) * (axis == each)) for each in (0, 1)])
            joint = signal.lfilter(np.full(bound, 1 / bound), 1, padded, axis)
        base += 1 + back_off.settings.duration * (attempt > 0)
        a, b = np.indices(joint.shape)
        ends = abs(a - b) >= delta
        chances += np.bincount(base + np.minimum(a, b)[ends], joint[ends], len(chances))
        joint[ends] = 0
    return chances, joint.sum()


def exact_for_fixed(laws, delta, length):
    """The same for a round that repeats. `laws` has each timer's chance of each whole ms."""
    laws = np.pad(laws, [(0, 0), (0, delta + 1)])
    left = laws[:, ::-1].cumsum(1)[:, ::-1]
    times = np.arange(laws.shape[1] - delta - 1)
    others = [np.delete(left, own, 0)[:, times + delta].prod(0) for own in range(len(laws))]
    ends = (laws[:, times] * others).sum(0)
    contested = left[:, times].prod(0) - left[:, times + 1].prod(0) - ends
    return signal.lfilter(ends, np.eye(1, len(times))[0] - contested, np.eye(1, length)[0])


def assert_matches(wait, chances, rest=0):
    longer = chances[::-1].cumsum()[::-1][1:] + rest
    for level in LEVELS:
        time = int(np.argmax(longer <= level)) - 1
        found = wait.sf(time)
        low, high = found.confidence_interval(0.9999)
        assert low <= longer[time] <= high
        assert found.value == pytest.approx(longer[time], rel=0.1, abs=0)
        low, high = wait.ppf(1 - level).confidence_interval(0.9999)
        assert low <= time + 1 <= high
    low, high = wait.mean().confidence_interval(0.9999)
    assert low <= chances @ np.arange(len(chances)) <= high < 1.05 * low


@pytest.mark.parametrize(
    ("settings", "growth", "delta", "rounds"),
    [
        (sv.Settings(20, 10, 200, 30), None, 8, 14),
        (sv.Settings(10, 1, 200, 50), 2, 10, 13),
        # With no wait between rounds, the far tail is as much late timers as many rounds.
        (sv.Settings(200, 1, 200, 1), None, 1, 6),
    ],
)
@pytest.mark.slow
def test_the_wait_under_a_back_off_is_right_down_to_one_in_a_billion(
    settings, growth, delta, rounds
):
    back_off = sv.BackOff(settings, 2, growth)
    chances, rest = exact_for_two(back_off, delta, rounds)
    assert rest < 1e-10
    assert_matches(sv.time_until_uncontested(back_off, delta, rng=1), chances, rest)


@pytest.mark.parametrize(("n", "delta"), [(5, 10), (5, 1), (9, 0)])
def test_the_wait_of_a_repeated_round_is_right_down_to_one_in_a_billion(n, delta):
    uniform = np.r_[np.zeros(21), np.full(300, 1 / 300)]
    wait = sv.time_until_uncontested(sv.Round([300] * n, [20] * n), delta, rng=1)
    first = -np.diff(np.r_[1, (1 - uniform.cumsum()).clip(0) ** n])
    assert_matches(wait, exact_for_fixed([uniform] * n, delta, 6000) if delta else first)


def test_the_wait_of_a_staggered_race_is_right_too():
    law, times = stats.expon(scale=30), np.arange(1500)
    laws = [law.sf(times - offset - 1) - law.sf(times - offset) for offset in (0, 40, 80)]
    wait = sv.time_until_uncontested(sv.Race([law] * 3, offsets=40), 15, rng=1)
    assert_matches(wait, exact_for_fixed(laws, 15, 4000))


def test_the_default_back_off_of_five_agrees_with_a_plain_simulation():
    rng, fired, waits = np.random.default_rng(1), np.zeros((400_000, 5)), []
    for attempt in range(30):
        fired = fired + 500 * (attempt > 0) + rng.integers(1, 101 + 100 * attempt, fired.shape)
        first, second = np.sort(fired)[:, :2].T
        waits.append(first[second - first >= 75])
        fired = fired[second - first < 75]
    waits, times = np.concatenate(waits), [60, 700, 1500, 3000, 6000]
    wait = sv.time_until_uncontested(sv.BackOff(sv.Settings(), 5), 75, rng=1)
    assert wait.mean().value == pytest.approx(waits.mean(), rel=0.01)
    assert wait.cdf(times) == pytest.approx([(waits <= time).mean() for time in times], rel=0.04)
    assert wait.sf(6000).value == pytest.approx((waits > 6000).mean(), rel=0.1)


def test_a_wait_depends_on_its_seed_alone_and_survives_a_pickle():
    rounds = [sv.Round.equal(3, 10), sv.Race([{50: 0.5, 90: 0.5}] * 2)]
    one, two = (sv.time_until_uncontested(rounds, 10, 9000, rng=1, threads=n) for n in (1, 2))
    assert one.mean() == two.mean()
    again = pickle.loads(pickle.dumps(one))
    assert (repr(again), again.sf(200)) == (repr(one), one.sf(200))
    # The first round is always contested, and nobody can lead the last before 50 ms.
    assert (one.cdf(50), one.sf("1h"), one.ppf(0.01)) == (0, 0, 51)


@pytest.mark.slow
def test_a_wait_is_not_given_beyond_where_its_law_is_cut():
    law = stats.pareto(2, scale=50)
    wait = sv.time_until_uncontested(sv.Race([law]), 10, rng=1)
    assert wait.sf(1e6).value == pytest.approx(law.sf(1e6), rel=0.1)
    for question in (lambda: wait.sf(5e6), lambda: wait.ppf(1 - 1e-11)):
        with pytest.raises(ValueError, match="law is cut"):
            question()


def test_a_wait_that_outlasts_its_rounds_gives_only_what_is_known():
    with pytest.warns(RuntimeWarning, match="known only up to"):
        wait = sv.time_until_uncontested(sv.BackOff(sv.Settings(), 5), 75, max_rounds=3, rng=1)
    assert wait.sf(1000).value == pytest.approx(0.85, abs=0.01)
    assert "mean is unknown" in repr(wait)
    for question in (wait.mean, lambda: wait.sf("5s"), lambda: wait.ppf(0.99)):
        with pytest.raises(ValueError, match="max_rounds"):
            question()


@pytest.mark.parametrize(
    ("schedule", "error", "words"),
    [
        (sv.Adversary(2, len), TypeError, "share no clock"),
        (sv.Round([5, 5], [0, -9]), ValueError, "before its round starts"),
        (sv.Round.equal(3, 1), ValueError, "never ends"),
        (sv.Round([]), ValueError, "candidate"),
        (sv.Round.equal(2, 2**62), ValueError, r"2\^40"),
    ],
)
def test_a_schedule_that_cannot_be_timed_is_refused(schedule, error, words):
    with pytest.raises(error, match=words):
        sv.time_until_uncontested(schedule, 1)


def test_an_exponential_back_off_has_its_bounds_in_every_estimator():
    back_off = sv.BackOff(sv.Settings(10, 1, 200), 2, growth=1.5)
    assert [back_off.max_delay(k) for k in (0, 1, 2, 3, 9, 2**63)] == [10, 15, 23, 34, 200, 200]
    truth = exact_for_two(back_off, 8, 4)[1]
    for how in ({}, {"generator": "pcg"}, {"method": "conditional"}):
        found = sv.estimate_all_contested(back_off, 8, 4, 200_000, rng=1, **how)
        low, high = found.confidence_interval(0.9999)
        assert low < truth < high
    far = sv.rounds_until_uncontested(back_off, 8, rng=1).sf(10)
    assert far.value == pytest.approx(exact_for_two(back_off, 8, 10)[1], rel=0.1)
    for growth in (0.5, float("nan"), float("inf")):
        with pytest.raises(ValueError, match="growth"):
            sv.BackOff(sv.Settings(), 2, growth)
