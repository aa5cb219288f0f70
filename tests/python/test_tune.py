import re
from dataclasses import replace

import numpy as np
import pytest

import splitvote as sv

DISTANT = sv.Cluster(3, 100)


@pytest.fixture(scope="module")
def advice():
    return sv.tune(DISTANT, rng=1)


def p99(cluster, settings):
    changed = replace(cluster, settings=settings)
    return sv.simulate_failover(changed, 20_000, rng=99).quantile(0.99, "serving").value


def test_distant_nodes_gain_in_trials_of_our_own(advice):
    assert not advice.keep_current
    assert p99(DISTANT, advice.settings) <= 0.85 * p99(DISTANT, sv.Settings())
    assert advice.settings.to_yaml() in f"{advice!r}\n"
    assert "restart" in repr(advice)


def test_the_advice_is_no_worse_when_all_is_three_times_slower(advice):
    costs = {name: getattr(DISTANT, name) for name in ("disk", "compute", "apply", "processing")}
    tripled = {name: sv.LogNormal(3 * cost.median, 3 * cost.p99) for name, cost in costs.items()}
    slow = sv.Cluster(3, 300, **tripled)
    assert p99(slow, advice.settings) <= p99(slow, sv.Settings())
    assert advice.stressed_after == pytest.approx(p99(slow, advice.settings), rel=0.1)


def test_before_and_after_are_ordinary_simulations(advice):
    for found, settings in [(advice.before, sv.Settings()), (advice.after, advice.settings)]:
        cluster = replace(DISTANT, settings=settings)
        again = sv.simulate_failover(cluster, found.trials, horizon=found.horizon, rng=found.seed)
        assert np.array_equal(found.stable_commit, again.stable_commit)


def test_a_seed_gives_the_same_advice_on_one_thread(advice):
    assert repr(sv.tune(DISTANT, rng=1, threads=1)) == repr(advice)


def test_a_looping_cluster_is_brought_to_rest():
    cluster = sv.Cluster(5, 0.5, compute=1000)
    advice = sv.tune(cluster, rng=1)
    assert advice.before.quantile(0.5).value == np.inf
    assert p99(cluster, advice.settings) < 15_000
    assert p99(replace(cluster, compute=3000), advice.settings) < 180_000  # well clear of the cliff


def test_a_tail_that_the_publish_timeout_makes_is_named():
    quick = sv.Settings(leader_check_timeout="1s", leader_check_retry_count=1)
    reason = sv.tune(sv.Cluster(5, 100, quick), failure="silent", rng=1).reason
    assert "Detection dominates" not in reason
    assert "waits out cluster.publish.timeout" in reason


def test_advice_that_could_not_be_tried_under_stress_says_so():
    assert re.search("no margin.*handshake_timeout", sv.tune(sv.Cluster(3, 200), rng=1).reason)


@pytest.mark.parametrize("at", [0, "1m", "5m"])
def test_a_script_is_tuned_for_as_a_named_failure_is_whenever_it_begins(at):
    late = sv.tune(DISTANT, failure=[sv.faults.Crash(sv.faults.LEADER, at=at)], rng=1)
    assert p99(DISTANT, late.settings) <= 0.85 * p99(DISTANT, sv.Settings())
    assert re.search(r"p99 outage falls from \d\.\d+ s", late.reason)


def test_the_healthy_time_between_faults_does_not_hide_a_gain():
    script = [sv.faults.Start(sv.faults.LEADER, at=at) for at in (0, "1m")]
    advice = sv.tune(DISTANT, failure=script, rng=1)
    old, new = (
        sv.simulate_failover(f.cluster, 2000, failure=script, rng=99).quantile(0.99, "leaderless")
        for f in (advice.before, advice.after)
    )
    assert new.value <= 0.9 * old.value


def test_what_gets_worse_is_shown():
    advice = sv.tune(sv.Cluster(5, 0.5, compute=300), rng=1)
    old, new = (f.quantile(0.5, "first_leader").value for f in (advice.before, advice.after))
    assert new > 2 * old
    [line] = [line for line in repr(advice).splitlines() if line.startswith("first leader")]
    assert line.endswith("worse")


@pytest.mark.parametrize(
    ("cluster", "options", "reason"),
    [
        (sv.Cluster(5, 0.5), {}, "Keep the current settings"),
        (DISTANT, {"min_gain": "10s"}, "at least 10 s"),
        (DISTANT, {"min_relative_gain": 0.9}, "90%"),
        (DISTANT, {"failure": "silent"}, "will not help.*leader_check.timeout"),
        (sv.Cluster(5, 25), {"failure": "silent"}, "waits out cluster.publish.timeout"),
        (DISTANT, {"failure": sv.faults.Freeze(sv.faults.LEADER, "1m")}, r"median of 3\d\.\d s"),
        (DISTANT, {"failure": sv.faults.Slow(sv.faults.LEADER, apply="1m")}, "60 s for each task"),
        (sv.Cluster(3, 600), {}, "will not help.*handshake_timeout"),
        (DISTANT, {"failure": "rejoin"}, "leader stayed"),
        (DISTANT, {"down": 1}, "No quorum.*will not help"),
    ],
)
def test_settings_are_kept_for_a_stated_reason(cluster, options, reason):
    advice = sv.tune(cluster, rng=1, **options)
    assert (advice.keep_current, advice.settings) == (True, cluster.settings)
    assert re.search(reason, advice.reason)
