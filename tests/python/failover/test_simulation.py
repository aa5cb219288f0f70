import json

import numpy as np
import pytest
from scipy import stats

import splitvote as sv

FREE = {"disk": 0, "compute": 0, "apply": 0, "processing": 0}
THREE = sv.Cluster(3, 25)


def simulate(cluster, trials=1000, **options):
    return sv.simulate_failover(cluster, trials, rng=1, **options)


@pytest.mark.parametrize("trips", [2, 5])
def test_a_lone_election_takes_its_round_trips_and_the_earlier_timer(trips):
    cluster = sv.Cluster(3, 1, sv.Settings(initial_timeout="10s"), probe_round_trips=trips, **FREE)
    found = simulate(cluster, 20_000)
    clean = found.terms == 1
    timers = found.stable_commit[clean] - 2 * (trips + 3)
    assert clean.mean() > 0.995
    assert np.all(found.stable_commit[clean] - found.first_leader[clean] == 2)
    assert timers.min() == 1
    assert stats.kstest(timers, stats.beta(1, 2, scale=10_000).cdf).pvalue > 0.001


def test_every_way_to_give_one_latency_agrees():
    ways = [25, "25ms", [25, 25], sv.Samples([25]), sv.LogNormal(25, 25), np.full((3, 3), 25)]
    first, *others = (simulate(sv.Cluster(3, way), 4000).stable_commit for way in ways)
    assert all(stats.ks_2samp(first, other).pvalue > 0.001 for other in others)


def test_a_matrix_places_the_nodes():
    far_third = [[0, 1, 90], [1, None, 90], [90, 90, np.nan]]
    near, far = (simulate(sv.Cluster(3, far_third, leader=leader)) for leader in (2, 0))
    assert near.quantile(0.9).value < 10 * 90 < far.stable_commit.min()


def test_a_silent_leader_is_found_after_its_checks_time_out():
    settings = sv.Settings(leader_check_timeout="2s", leader_check_retry_count=4)
    detection = simulate(sv.Cluster(3, 0, settings, **FREE), failure="silent").detection
    least = 4 * 2000 + 3 * 1000
    assert least <= detection.min() < detection.max() <= least + 1000
    assert detection.mean() == pytest.approx(least + 1000 * 2 / 3, abs=30)  # the later of two


@pytest.mark.parametrize("nodes", [3, 4, 5])
def test_a_follower_that_returns_leaves_the_leader_alone(nodes):
    found = simulate(sv.Cluster(nodes, sv.LogNormal(20, 200)), failure="rejoin")
    assert not found.terms.any()
    assert not found.stable_commit.any()
    assert {"down", "follower_lost", "up", "follower"} <= set(found.trace(0).event)


@pytest.mark.parametrize(("nodes", "spare"), [(3, 0), (4, 0), (5, 1), (6, 1), (7, 2)])
def test_an_even_size_tolerates_no_more_than_the_odd_one_below(nodes, spare):
    assert simulate(sv.Cluster(nodes, 1), 100, down=spare).unsettled == 0
    with pytest.warns(RuntimeWarning, match="No quorum"):
        found = simulate(sv.Cluster(nodes, 1), 100, down=spare + 1)
    assert (found.has_quorum, found.unsettled, found.events.sum()) == (False, 100, 0)
    assert "No quorum" in repr(found)


@pytest.mark.slow
def test_five_slow_nodes_loop_where_three_settle():
    five, three = (simulate(sv.Cluster(nodes, 0.5, compute=1000), 24) for nodes in (5, 3))
    assert five.unsettled > 20
    assert np.median(five.terms) > 1000
    assert three.unsettled == 0
    assert "did not settle" in repr(five)


def test_a_new_leader_serves_once_the_followers_and_then_it_have_applied():
    found = simulate(sv.Cluster(3, 25, **FREE).replace(apply=800))
    # A follower may still be applying the state that says it has no leader.
    assert np.array_equal(found.serving, np.maximum(found.stable_commit + 25, 800) + 1625)


@pytest.mark.parametrize("timeout", [5000, 30_000, 60_000])
def test_a_silent_node_holds_the_new_leader_for_the_whole_publish_timeout(timeout):
    cluster = sv.Cluster(3, 1, sv.Settings(publish_timeout=timeout), **FREE)
    found = simulate(cluster, failure="silent")
    assert np.median(found.serving - found.first_leader) == timeout


def test_a_failure_is_noticed_before_there_is_a_new_leader():
    found = simulate(sv.Cluster(3, 25), failure="rejoin", down=1)
    assert np.all(found.detection < found.first_leader)


def test_unsettled_trials_stay_in_the_quantiles():
    whole, cut = simulate(THREE).stable_commit, simulate(THREE, horizon=1000)
    assert np.array_equal(cut.stable_commit, np.where(whole > 1000, np.inf, whole))
    assert 0 < cut.unsettled == (whole > 1000).sum()
    for q in (0, 0.07, 0.5, 0.99, 1):
        assert cut.quantile(q).value == np.sort(cut.serving)[max(round(1000 * q) - 1, 0)]


@pytest.mark.parametrize("q", [0.1, 0.5, 0.99])
def test_a_quantiles_interval_equals_scipys(q):
    found = simulate(THREE)
    expected = stats.quantile_test(found.stable_commit, p=q).confidence_interval(0.9)
    assert found.quantile(q, "stable_commit").confidence_interval(0.9) == (
        expected.low,
        expected.high,
    )


@pytest.mark.parametrize(
    ("q", "needed"), [(1 - 1e-9, "999,999,"), (0.9999, "10,000,"), (0.0001, "10,000,")]
)
def test_a_quantile_far_beyond_the_trials_is_refused_with_the_number_it_needs(q, needed):
    for question in (
        lambda: simulate(THREE, 999).quantile(q),
        lambda: sv.sweep_failover(THREE, {"disk": 1}, 999, quantiles=[0.5, q]),
        lambda: sv.headroom(THREE, "disk", "5s", q, trials=999),
    ):
        with pytest.raises(ValueError, match=f"999 trials are too few.* at least {needed}"):
            question()


def test_a_quantile_just_within_reach_is_given_but_reports_give_no_other(run):
    found = simulate(THREE, 1001)
    assert found.quantile(0.9999) == found.serving.max()
    few = "failover --nodes 3 --latency 1 --trials 10 --seed 1"
    assert "too few trials" in run(few)
    assert json.loads(run(f"{few} --json"))["serving"]["p99"]["value"] is None
    assert "Run at least 368." in run(f"{few} --require p99<=5s", 4)


def test_a_trace_is_its_trial():
    found = simulate(sv.Cluster(5, 25), 20)
    for trial, row in found.to_dataframe().iterrows():
        commits = found.trace(trial).query("event == 'commit' and term == @row.terms")
        assert commits.time.iloc[0] == row.stable_commit
    assert "<table>" in found._repr_html_()


def test_a_leader_that_serves_long_after_its_commit_is_followed_to_the_horizon():
    cluster = sv.Cluster(3, 1, sv.Settings(publish_timeout="20m"))
    found = sv.simulate_failover(cluster, 8, failure="silent", horizon="2h", rng=1)
    # Its first publication waits for the silent node until that times out.
    assert np.allclose(found.serving - found.stable_commit, 20 * 60_000, rtol=0.001)
