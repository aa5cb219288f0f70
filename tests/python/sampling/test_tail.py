"""The far tail of the number of rounds, against values that are known exactly."""

import math
import pickle

import numpy as np
import pytest
from test_rounds import SMALL, back_off_probability

import splitvote as sv
from speed.coverage import SLOW_BACK_OFF, back_off_of_two

FIVE = sv.BackOff(sv.Settings(), 5)


def within_a_tenth(truth):
    return pytest.approx(truth, rel=0.1, abs=0)


@pytest.mark.parametrize("seed", range(5))
def test_the_default_back_off_of_five_nodes(seed):
    """The values are those of a million trials of the conditional method."""
    found = sv.rounds_until_uncontested(FIVE, 75, rng=seed)
    assert found.sf([10, 12, 15, 20]) == within_a_tenth([1.15e-4, 3.5e-6, 1.02e-8, 1.70e-13])
    assert found.ppf([0.5, 0.99, 1 - 1e-9, 1]).tolist() == [4, 8, 17, math.inf]


@pytest.mark.parametrize(
    ("settings", "delta", "upto"),
    [(sv.Settings(), 1, 40), (sv.Settings(), 1000, 40), (SLOW_BACK_OFF, 400, 260)],
)
@pytest.mark.slow
def test_two_nodes_follow_the_exact_curve_in_its_steps_too(settings, delta, upto):
    found, k = sv.rounds_until_uncontested(sv.BackOff(settings, 2), delta, rng=1), np.arange(upto)
    assert found.sf(k[::7]) == within_a_tenth([back_off_of_two(settings, delta, i) for i in k[::7]])
    # The steps around where the counts hand over to the tail.
    first = next(i for i in k.tolist() if found.sf(i).hits is None)
    exact = [back_off_of_two(settings, delta, i) for i in range(first - 1, first + 4)]
    assert found.pmf(range(first, first + 4)) == pytest.approx(-np.diff(exact), rel=0.2, abs=0)


def test_ties_among_three_nodes_agree_with_enumeration():
    found = sv.rounds_until_uncontested(sv.BackOff(SMALL, 3), 1, rng=1)
    assert found.sf(4).hits is None
    assert found.sf(4) == pytest.approx(back_off_probability(SMALL, 3, 1, 4), rel=0.04)


@pytest.mark.parametrize(
    ("round_", "delta"),
    [
        (sv.Round([50, 80, 200], [0, 9, -30]), 12),
        (sv.Round([3 * 2**61, 2**63, 2**62], [0, 5, -(2**61)]), 2**58),
        # These overlap only at their ends, so a contest takes two rare draws.
        (sv.Round([10**4, 10**4], [0, 9_990]), 3),
    ],
)
def test_an_adversarys_tail_follows_the_exact_one(round_, delta):
    same = sv.Adversary(round_.n, lambda history: (round_.offsets, round_.bounds))
    found, p = (
        sv.rounds_until_uncontested(same, delta, rng=1),
        sv.contested_probability(round_, delta),
    )
    k = np.arange(int(math.log(1e-20, p)) + 1)
    assert found.sf(k) == within_a_tenth(p**k)


def test_an_adversary_that_has_changed_since_gives_no_tail():
    adversary, found, bounds = sv.Adversary(2, lambda _: (0, bounds[-1])), [], []
    for bound in (10, 100):
        bounds.append(bound)
        found.append(sv.rounds_until_uncontested(adversary, 5, rng=1))
    assert found[1].sf(60) == within_a_tenth(
        sv.contested_probability(sv.Round.equal(2, 100), 5) ** 60
    )
    assert found[0].sf(20).hits > 0
    with pytest.raises(ValueError, match="the adversary's function may have changed"):
        found[0].sf(60)


def test_an_adversary_is_not_asked_beyond_max_rounds():
    three = sv.Adversary(2, lambda history: (0, [10**3, 10**4, 10**5][history.shape[1]]))
    found = sv.rounds_until_uncontested(three, 1, rng=1, max_rounds=3)
    assert found.sf(3) == within_a_tenth(1e-12)
    assert "more than 1" in repr(found)
    with pytest.raises(ValueError, match="max_rounds=3"):
        found.sf(4)


def test_an_adversary_is_asked_only_about_the_rounds_in_question():
    table = [1000 * 2**k for k in range(10)]
    found = sv.rounds_until_uncontested(
        sv.Adversary(3, lambda h: (0, table[h.shape[1]])), 10, rng=1
    )
    assert "more than 1 " in repr(found)
    assert sv.plot.rounds(found).has_data()
    assert found.sf(9) > found.sf(10) > 0


def test_a_tail_that_the_counted_trials_contradict_is_dropped():
    def choose(history):
        """A sure tie in the first round, and up to the eighth after one history in 200,000."""
        if not history.shape[1]:
            return 0, 1
        is_rare = (history[:, 0, :1] % 200_000 == 0) & (history.shape[1] < 8)
        return 0, np.where(is_rare, 1, 1000)

    found = sv.rounds_until_uncontested(sv.Adversary(2, choose), 5, 10**6, rng=1, max_rounds=20)
    with pytest.raises(ValueError, match="could not be estimated"):
        found.sf(7)


@pytest.mark.parametrize("trials", [1, 10, 1000])
def test_few_trials_leave_the_tail_right(trials):
    assert sv.rounds_until_uncontested(FIVE, 75, trials, rng=3).sf(12) == within_a_tenth(3.5e-6)


@pytest.mark.slow
def test_the_tails_intervals_cover_the_truth():
    truth, two = back_off_of_two(sv.Settings(), 200, 15), sv.BackOff(sv.Settings(), 2)
    runs = [sv.rounds_until_uncontested(two, 200, 10**4, rng=seed).sf(15) for seed in range(200)]
    # 190 are due, with a standard deviation of 3.
    assert sum(low <= truth <= high for low, high in (r.confidence_interval() for r in runs)) >= 181
    assert np.mean([run.value for run in runs]) == pytest.approx(truth, rel=0.003, abs=0)


def test_answers_depend_on_the_seed_alone_and_make_one_distribution():
    at_once, in_steps = (sv.rounds_until_uncontested(FIVE, 75, rng=2, threads=t) for t in (1, 3))
    k = np.arange(25)
    assert at_once.sf(k).tolist() == [in_steps.sf(i).value for i in k]
    assert pickle.loads(pickle.dumps(at_once)).sf(12) == in_steps.sf(12)
    assert at_once.pmf(k).cumsum() == pytest.approx(at_once.cdf(k))
    assert at_once.cdf(k) == pytest.approx(1 - at_once.sf(k))
    assert at_once.ppf(at_once.cdf(k[:20])).tolist() == k[:20].tolist()


@pytest.mark.parametrize(
    ("schedule", "delta", "rounds"),
    [
        (FIVE, 0, 1),
        (sv.BackOff(sv.Settings(), 1), 75, 1),
        (sv.Adversary(2, lambda history: ([0, 1000 * (history.shape[1] > 1)], 10)), 5, 3),
    ],
)
def test_a_contest_that_cannot_happen_has_the_probability_0(schedule, delta, rounds):
    found = sv.rounds_until_uncontested(schedule, delta, rng=1)
    assert found.sf([rounds, 2**62]).tolist() == [0, 0]
    assert found.ppf(1) == rounds


@pytest.mark.parametrize("question", ["pmf", "sf", "cdf"])
def test_rounds_may_come_from_an_iterator(question):
    answer = getattr(sv.rounds_until_uncontested(FIVE, 75, rng=1), question)
    assert answer(iter([2, 12])).tolist() == [answer(2).value, answer(12).value]


def test_what_no_method_can_show_is_refused():
    java = sv.rounds_until_uncontested(FIVE, 75, rng=1, generator="java")
    assert java.sf(9).hits > 0
    for question in (lambda: java.sf([3, 20]), lambda: java.ppf(1 - 1e-9)):
        with pytest.raises(ValueError, match='no trial got further, and generator "java"'):
            question()
    with pytest.raises(ValueError, match="trials are too few for the quantile"):
        sv.rounds_until_uncontested(sv.BackOff(sv.Settings(), 15), 75, rng=1).ppf(1e-9)
