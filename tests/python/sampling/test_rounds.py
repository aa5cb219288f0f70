"""Several rounds and rare events, against values that are known exactly."""

import functools
import pickle
from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

import splitvote as sv
from speed.coverage import SLOW_BACK_OFF, back_off_of_two, by_parity
from support import H, is_contested, outcomes

SMALL = sv.Settings(initial_timeout=3, back_off_time=2, duration=7)


def back_off_probability(settings, n, delta, rounds):
    """By enumerating the scheduler's timeline. Only differences between nodes matter."""
    starts = {(0,) * n: 1.0}
    for attempt in range(rounds):
        following = defaultdict(float)
        for offsets, weight in starts.items():
            for times, p in outcomes([settings.max_delay(attempt)] * n, offsets):
                if is_contested(times, delta):
                    following[tuple(sorted(t - min(times) for t in times))] += weight * float(p)
        starts = following
    return sum(starts.values())


def pair(bound, delta):
    return sv.contested_probability(sv.Round.equal(2, bound), delta)


RARE = sv.Round([10**14, 3 * 10**14, 10**15, 2 * 10**14], [0, -(10**13), 5, 3 * 10**13])
SEQUENCE = [sv.Round([50, 80, 200], [0, 9, -30]), sv.Round.equal(5, 400), sv.Round([30, 90])]
# The schedule, the margin, the rounds and the exact probability.
CASES = {
    "repeated": (SEQUENCE[0], 12, 3, sv.contested_probability(SEQUENCE[0], 12) ** 3),
    "sequence": (SEQUENCE, 9, 3, np.prod([sv.contested_probability(r, 9) for r in SEQUENCE])),
    "back-off": (sv.BackOff(SMALL, 3), 2, 3, back_off_probability(SMALL, 3, 2, 3)),
    # A tie at a power of two says nothing of the parity, so each round halves with chance 1/2.
    "adversary": (
        sv.Adversary(2, functools.partial(by_parity, bound=8)),
        1,
        3,
        pair(8, 1) * ((pair(8, 1) + pair(4, 1)) / 2) ** 2,
    ),
}
RARE_CASES = {
    "one rare round": (RARE, 1, 1, sv.contested_probability(RARE, 1)),
    "ten rounds": (SEQUENCE[0], 1, 10, sv.contested_probability(SEQUENCE[0], 1) ** 10),
    "long back-off": (sv.BackOff(SMALL, 2), 1, 12, back_off_probability(SMALL, 2, 1, 12)),
    "rare adversary": (
        sv.Adversary(2, functools.partial(by_parity, bound=2**20)),
        1,
        3,
        2.0**-20 * (1.5 * 2.0**-20) ** 2,
    ),
}


@pytest.mark.parametrize(
    ("case", "method"),
    [(case, "direct") for case in CASES] + [(case, "conditional") for case in CASES | RARE_CASES],
)
@pytest.mark.slow
def test_estimates_are_unbiased_with_honest_errors(case, method):
    schedule, delta, rounds, exact = (CASES | RARE_CASES)[case]
    runs = [
        sv.estimate_all_contested(schedule, delta, rounds, 20_000, rng=seed, method=method)
        for seed in range(200)
    ]
    values = np.array([run.value for run in runs])
    assert abs(values.mean() - exact) <= 4 * stats.sem(values) + 1e-11 * exact
    covered = sum(low <= exact <= high for low, high in (r.confidence_interval() for r in runs))
    assert stats.binom.cdf(covered, 200, 0.95) > 0.001
    assert np.mean([run.stderr for run in runs]) == pytest.approx(values.std(), 0.2, 1e-11 * exact)


@pytest.mark.parametrize(
    ("round_", "delta", "rounds", "size"),
    [(RARE, 1, 1, 1e-14), (sv.Round.equal(3, 10_000), 100, 10, 5e-16)],
)
def test_a_million_trials_put_a_rare_event_within_one_percent(round_, delta, rounds, size):
    exact = sv.contested_probability(round_, delta) ** rounds
    found = sv.estimate_all_contested(round_, delta, rounds, 10**6, rng=1, method="conditional")
    assert size / 3 < exact < 3 * size
    assert found.hits is None
    assert found.confidence_interval() == pytest.approx((exact, exact), rel=0.01, abs=0)


def test_the_conditional_methods_default_trials_fall_with_their_cost():
    found = sv.estimate_all_contested(
        sv.BackOff(sv.Settings(), 5), 75, 20, rng=1, method="conditional"
    )
    assert found.trials == 49_152
    assert found.confidence_interval() == pytest.approx((1.70e-13, 1.70e-13), rel=0.03, abs=0)
    assert sv.estimate_contested(RARE, 1, method="conditional").trials == 10**6


def test_the_two_references_for_back_off_agree():
    assert back_off_of_two(SMALL, 2, 5) == pytest.approx(back_off_probability(SMALL, 2, 2, 5))


def weighed(schedule, delta, rounds, trials, seed):
    return sv.estimate_all_contested(
        schedule, delta, rounds, trials, rng=seed, method="conditional"
    )


def repeated(round_, delta, rounds):
    return round_, delta, rounds, sv.contested_probability(round_, delta) ** rounds


def backing_off(settings, delta, rounds):
    return sv.BackOff(settings, 2), delta, rounds, back_off_of_two(settings, delta, rounds)


LIKELY = sv.Round.equal(3, 100)


@pytest.mark.parametrize(
    ("case", "trials", "seeds"),
    [
        *((RARE_CASES["long back-off"], trials, 200) for trials in (1, 2, 30, 200)),
        *((repeated(LIKELY, 90, 30), trials, 200) for trials in (2, 30, 100, 480)),
        # Nearly all weights are equal here, so a short run sees no spread.
        (repeated(sv.Round.equal(2, 1000), 1, 1), 100, 600),
        (repeated(SEQUENCE[0], 12, 200), 10, 200),
        (repeated(LIKELY, 90, 1000), 1024, 100),
        (backing_off(sv.Settings(), 1000, 150), 1024, 60),
        # No plain try may ever miss here, and yet the probability is not 1.
        (backing_off(SLOW_BACK_OFF, 4000, 150), 1024, 20),
    ],
)
@pytest.mark.slow
def test_few_trials_and_many_rounds_keep_the_coverage(case, trials, seeds):
    *arguments, exact = case
    runs = [weighed(*arguments, trials, seed) for seed in range(seeds)]
    covered = sum(low <= exact <= high for low, high in (r.confidence_interval() for r in runs))
    assert stats.binom.cdf(covered, seeds, 0.95) > 0.001
    assert np.median([run.value for run in runs]) == pytest.approx(exact, rel=0.05, abs=0)


@pytest.mark.parametrize(("delta", "rounds", "value"), [(0, 3, 0), (5, 0, 1)])
def test_one_trial_of_a_foregone_answer_is_sure(delta, rounds, value):
    found = weighed(LIKELY, delta, rounds, 1, 1)
    assert (found.value, found.stderr) == pytest.approx((value, 0))


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.slow
def test_ten_thousand_independent_rounds_come_within_a_percent(listed):
    found = weighed([LIKELY] * 10_000 if listed else LIKELY, 90, 10_000, 1024, 3)
    low, high = found.confidence_interval()
    assert 9.5e-6 < low < sv.contested_probability(LIKELY, 90) ** 10_000 < high < 9.65e-6


def test_an_estimate_that_rests_on_a_few_trials_says_so():
    def choose(history):
        """Rules out a contest in all but one history in 500."""
        lucky = history[:, :, 0] % 500 == 0 if history.shape[1] else np.array([[True]])
        return np.where(lucky, 0, [0, 1000]), 10

    with pytest.warns(RuntimeWarning, match="too few of its trials") as warned:
        runs = [weighed(sv.Adversary(2, choose), 10, 2, 1024, seed) for seed in range(20)]
    seen = [run.confidence_interval() for run in runs if run.value > 0]
    assert seen == [(0, 1)] * len(warned)
    enough = weighed(sv.Adversary(2, choose), 10, 2, 10**5, 1)
    assert enough.confidence_interval() == pytest.approx((0.002, 0.002), rel=0.4)


@pytest.mark.slow
def test_a_long_back_off_that_is_too_noisy_says_so():
    with pytest.warns(RuntimeWarning, match="too few of its trials"):
        assert weighed(sv.BackOff(SLOW_BACK_OFF, 2), 400, 10_000, 1024, 1).stderr == np.inf


def attain(history):
    """Puts a timer with no spread inside the other's range, at a place that the past decides."""
    shift = history[:, -1, :1] % 50 if history.shape[1] else np.zeros((len(history), 1))
    return np.hstack([5 + shift, 0 * shift]).astype(np.int64), [1, 64]


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_an_adversary_attains_the_close_pair_bound_in_every_round(rounds):
    bound, adversary = sv.close_pair_bound(5, 64) ** rounds, sv.Adversary(2, attain)
    assert bound == sv.all_contested_bound(2, 5, 64, rounds)
    low, high = sv.estimate_all_contested(adversary, 5, rounds, 10**6, rng=1).confidence_interval(
        0.999
    )
    assert low < bound < high
    weighed = sv.estimate_all_contested(adversary, 5, rounds, 1000, rng=1, method="conditional")
    assert weighed.value == pytest.approx(bound, rel=1e-12)


def test_an_adversary_sees_only_the_past_a_batch_at_a_time():
    seen = []

    def choose(history):
        seen.append(history.copy())
        assert history.dtype == np.uint64
        assert not history.flags.writeable
        return 0, 1  # always contested, so no batch ends early

    sv.estimate_all_contested(sv.Adversary(3, choose), 1, 4, 5000, rng=1)
    assert [history.shape for history in seen] == [(5000, k, 3) for k in range(4)]
    assert np.array_equal(seen[3][:, :2], seen[2])


def test_java_nodes_draw_in_sequence_across_rounds():
    seen = []
    spy = sv.Adversary(2, lambda history: (seen.append(history.copy()), (0, 1))[1])
    sv.estimate_all_contested(spy, 1, 4, 3, rng=1, generator="java")
    multiplier, mask = 0x5DEECE66D, 2**48 - 1
    for draws in seen[-1].transpose(0, 2, 1).reshape(-1, 3).tolist():
        longs = [draw - H for draw in draws]
        # A long shows the top 32 bits of two states. Search the hidden 16 for the seed.
        top = ((longs[0] + 2**31) >> 32) % 2**32
        states = np.uint64(top << 16) + np.arange(2**16, dtype=np.uint64)
        after = (states * np.uint64(multiplier) + np.uint64(11)) & np.uint64(mask)
        state = int(states[after >> np.uint64(16) == longs[0] % 2**32][0])
        java = sv.JavaRandom((state - 11) * pow(multiplier, -1, 2**48) & mask ^ multiplier)
        assert [java.next_long() for _ in longs] == longs


def test_an_adversarys_exception_reaches_the_caller():
    def choose(history):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        sv.estimate_all_contested(sv.Adversary(2, choose), 1, 2, 10**6, rng=1)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "a pair"),
        ((0, 0), "bounds"),
        ((0, -1), "bounds"),
        ((0, H + 1), "bounds"),
        ((0.5, 9), "offsets"),
        (([0, 0, 0], 9), "offsets must broadcast"),
    ],
)
def test_an_adversarys_invalid_answer_is_named(answer, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sv.estimate_all_contested(sv.Adversary(2, lambda _: answer), 1, 2, 100, rng=1)


def test_java_random_resumes_where_it_was_pickled():
    java = sv.JavaRandom(-5)
    java.next_long()
    assert pickle.loads(pickle.dumps(java)).next_long() == java.next_long()
