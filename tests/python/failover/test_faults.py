"""Scripts of faults, against what the server's rules make of each by hand."""

import pickle
import re

import numpy as np
import pytest
from scipy import stats

import splitvote as sv
from splitvote import faults
from splitvote.faults import LEADER, Crash, Exclude, Freeze, Heal, Loss, Partition, Slow, Start

FREE = {"disk": 0, "compute": 0, "apply": 0, "processing": 0}
THREE, FIVE = sv.Cluster(3, 1, leader=0), sv.Cluster(5, 25, leader=0)


def simulate(cluster, *script, trials=200, **options):
    return sv.simulate_failover(cluster, trials, failure=script, rng=1, **options)


def nodes_with(event, trace):
    return list(trace.node[trace.event == event])


@pytest.mark.parametrize(("name", "fault"), [("crash", Crash), ("silent", Freeze)])
def test_a_named_failure_is_its_script(name, fault):
    cluster = sv.Cluster(5, 25)
    named = sv.simulate_failover(cluster, 200, failure=name, down=1, rng=1)
    assert named.to_dataframe().equals(simulate(cluster, fault(LEADER), down=1).to_dataframe())
    assert np.array_equal(named.leaderless, named.serving)


def test_times_count_from_zero_and_only_the_outage_is_leaderless():
    late, now = (simulate(FIVE, Crash(LEADER, at=at), trials=3000) for at in ("1m", 0))
    assert stats.ks_2samp(late.serving - 60_000, now.serving).pvalue > 0.001
    assert late.leaderless == pytest.approx(late.serving - 60_000)


def test_a_pause_that_the_checks_outlast_keeps_the_leader():
    found = simulate(THREE, Freeze(LEADER, at=1000), Heal("21s"))
    assert (found.terms.any(), found.serving.any(), set(found.leaderless)) == (0, 0, {20_000})
    assert "no leader serves for a median of 20 s" in " ".join(repr(found).split())


def test_a_thaw_ends_the_new_leaders_wait():
    found = simulate(THREE, Freeze(LEADER), Heal("40s"))
    assert np.all((found.stable_commit > 32_000) & (found.serving > 40_000))
    assert found.quantile(0.9, "serving").value < 40_100


@pytest.mark.parametrize("silent", [True, False])
def test_one_cut_link_leaves_the_leader_alone(silent):
    found = simulate(THREE, Partition(0, 1, silent=silent), Heal("2m"))
    assert (found.terms.any(), found.leaderless.any()) == (False, False)
    trace = found.trace(0)
    assert set(nodes_with("pre_vote", trace)) == {1}
    assert set(nodes_with("pre_vote_refused", trace)) == {2}
    assert nodes_with("follower", trace) == [1]


def test_a_leader_in_a_minority_does_not_serve_though_it_still_leads():
    found = simulate(FIVE, Partition([0, 1], [2, 3, 4]))
    assert np.array_equal(found.leaderless, found.serving)
    assert found.serving.min() > 62_000
    assert set(nodes_with("commit", found.trace(0))) <= {2, 3, 4}


def test_the_leader_is_taken_out_of_the_other_groups():
    found = simulate(sv.Cluster(3, 1), Partition(LEADER, range(3), silent=False))
    assert np.all((found.terms > 0) & (found.serving < 5000))


def test_a_partition_that_leaves_no_quorum_lasts_the_whole_horizon():
    with pytest.warns(RuntimeWarning, match="No quorum"):
        found = simulate(THREE, Partition(0, 1, 2, at="10s"), horizon="1m")
    assert (found.has_quorum, found.unsettled, set(found.leaderless)) == (False, 200, {50_000})


def test_a_cluster_that_shrinks_in_time_survives_losing_most_of_its_nodes():
    assert simulate(FIVE, Crash([3, 4]), Crash(LEADER, at="10s")).unsettled == 0
    with pytest.warns(RuntimeWarning, match="No quorum"):
        assert simulate(FIVE, Crash([3, 4]), Crash(LEADER)).unsettled == 200


def test_leader_means_the_leader_of_the_moment_and_start_brings_back_the_fallen():
    script = [Crash(LEADER), Crash(LEADER, at="10s"), Start(LEADER, "20s"), Start(LEADER, "30s")]
    trace = simulate(FIVE, *script).trace(0)
    second = nodes_with("leader", trace[trace.time < 10_000])[-1]
    assert (nodes_with("down", trace), nodes_with("up", trace)) == ([0, second], [second, 0])


def test_a_follower_restarts_with_no_election():
    found = simulate(FIVE, Crash(1), Start(1, at="5s"))
    assert not found.terms.any()
    assert nodes_with("follower", found.trace(0)) == [1]


def test_an_excluded_leader_hands_over_in_two_trips_with_no_pre_vote():
    found = simulate(FIVE.replace(**FREE), Exclude(LEADER))
    # Two publications of four trips each come first: the exclusion, and then the new voters.
    assert (set(found.detection), set(found.first_leader)) == ({8 * 25}, {10 * 25})
    trace = found.trace(0)
    assert (nodes_with("abdicate", trace), nodes_with("pre_vote", trace)) == ([0], [])
    assert {nodes_with("leader", found.trace(i))[0] for i in range(40)} == {1, 2, 3, 4}


def test_a_node_that_is_excluded_never_leads_again():
    found = simulate(FIVE, Exclude(1), Crash(LEADER, at="5s"), trials=40)
    assert found.unsettled == 0
    assert not any(1 in nodes_with("leader", found.trace(i)) for i in range(40))


def test_a_leader_whose_write_outlasts_the_publish_timeout_stands_down_after_it():
    found = simulate(THREE, Slow(LEADER, disk="60s"))
    assert found.first_leader.min() > 60_000
    assert found.leaderless == pytest.approx(found.serving, abs=50)
    assert "longer than the publish timeout" in " ".join(repr(found).split())
    assert not simulate(THREE, Slow(LEADER, disk="20s")).terms.any()


@pytest.mark.parametrize("minutes", [9, 11, 45])
def test_a_leader_that_is_stuck_in_a_write_does_not_serve_however_long_that_takes(minutes):
    # It stands down when the write ends, and its successor waits out the publish timeout for it.
    stuck, outage = Slow(LEADER, disk=f"{minutes}m"), 60_000 * minutes + 30_000
    for horizon in (600_000, 3_600_000):
        found = simulate(THREE, stuck, trials=4, horizon=horizon)
        assert np.median(found.leaderless) == pytest.approx(min(outage, horizon), abs=1000)
        assert found.unsettled == 4 * (outage > horizon)


def test_a_task_that_fails_long_after_the_script_is_seen():
    found = simulate(THREE, Slow(LEADER, compute="11m", disk="45s"), trials=4, horizon="1h")
    assert np.all(found.terms > 0)


def test_one_slow_applier_holds_up_the_new_leader_until_it_is_healed():
    cluster, slow = THREE.replace(data_nodes=1, **FREE), Slow(3, apply="5s")
    found = simulate(cluster, slow, Crash(LEADER, at="1m"))
    # It first applies a state with no leader, and then the winner's.
    assert found.serving == pytest.approx(70_000 + 1, abs=1)
    healed = simulate(cluster, slow, Heal("30s"), Crash(LEADER, at="1m"))
    assert np.all(healed.serving - healed.stable_commit == 2)


def test_loss_unseats_a_leader_only_when_it_is_heavy():
    light, heavy = (simulate(THREE, Loss(0, rate), trials=40) for rate in (0.05, 0.7))
    assert not light.terms.any()
    assert np.mean(heavy.terms > 0) > 0.9
    assert np.median(heavy.leaderless) < np.median(heavy.serving)


@pytest.mark.parametrize(
    ("server", "stalls"),
    [
        ("opensearch 3.5", 1),
        ("opensearch 2.19.1", 1),
        ("opensearch 2.11", 0),
        ("elasticsearch 9", 0),
    ],
)
def test_a_crash_just_after_a_commit_stalls_until_a_node_starts(server, stalls):
    settings = sv.Settings(initial_timeout="2s", server=server)
    cluster = sv.Cluster(3, 25, settings, apply=400, data_nodes=1, leader=0)
    script = [Crash(3), Crash(LEADER, at=150)]
    found = simulate(cluster, *script)
    assert (found.unsettled > 100, "the cluster stalls" in repr(found)) == (stalls, stalls)
    assert simulate(cluster, *script, Start(0, at="1m")).unsettled == 0


def test_a_cold_start_waits_for_a_quorum_to_boot():
    found = sv.simulate_failover(sv.Cluster(5, 1), 2000, failure="cold_start", rng=1)
    assert stats.kstest(found.detection, stats.beta(3, 3, scale=1000).cdf).pvalue > 0.001
    assert np.all((found.detection < found.first_leader) & np.isfinite(found.serving))


SCRIPT = [
    Crash([0, "a"], at="1s"),
    Freeze(LEADER),
    Start(np.int64(1), 2.5),
    Partition([0], "b", LEADER, silent=False),
    Loss(range(2), 0.5),
    Slow(0, compute=sv.LogNormal(1, 2), apply="1s"),
    Exclude(0),
    Heal(0),
]


@pytest.mark.parametrize("fault", SCRIPT, ids=repr)
def test_a_fault_is_a_value_whose_repr_rebuilds_it(fault):
    rebuilt = eval(repr(fault), vars(faults) | {"LogNormal": sv.LogNormal})
    assert {rebuilt, pickle.loads(pickle.dumps(fault))} == {fault}
    assert SCRIPT.count(fault) == 1
    with pytest.raises(AttributeError):
        fault.at = 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (lambda: [Crash(3)], "from 0 to 2, got 3"),
        (lambda: [Crash("a")], '"a", but the cluster has no zones'),
        (lambda: [Crash("leader")], "use faults.LEADER"),
        (lambda: [Partition(0, 1, "5s")], "write at= before it"),
        (lambda: "zone", "needs a cluster in zones"),
        (lambda: [Crash([])], "at least one node"),
        (lambda: [Partition([0, 1])], "at least two"),
        (lambda: [Partition([0, 1], [1, 2])], "node 1 in two groups"),
        (lambda: [Partition(LEADER, LEADER)], "the leader in two groups"),
        (lambda: [Loss(0, 5)], "rate must be a share"),
        (lambda: [Slow(0)], "at least one of compute"),
        (lambda: [Heal("11m")], "horizon must be after the last fault"),
        (lambda: [Heal(1)] * 10_001, "at most 10,000"),
    ],
)
def test_a_bad_script_is_refused_with_its_cause(script, cause):
    with pytest.raises(ValueError, match=cause):
        sv.simulate_failover(THREE, 1, failure=script())


@pytest.mark.parametrize("failure", ["crash", "silent", "rolling_restart", "zone"])
def test_a_node_that_is_dead_or_frozen_for_good_is_not_dropped(failure):
    cluster = sv.Cluster.in_zones({"a": 2, "b": 2, "c": 1}, 1, 25, data_nodes=4)
    assert not sv.simulate_failover(cluster, 300, failure=failure, rng=1).dropped.any()


@pytest.mark.parametrize(
    ("failure", "dropped"),
    [
        ("rejoin", 1),
        ([faults.Start(3)], 0),
        # A closed connection stays closed, however soon the link is back.
        ([faults.Partition(3, range(3), silent=False), faults.Heal(0.001)], 1),
        ([faults.Freeze([3, 4]), faults.Heal("20s")], 0),
        ([faults.Freeze([3, 4]), faults.Heal("40s")], 2),
        # A leader that is cut off gives up on all the others, but cannot commit their removal.
        ([faults.Partition(0, range(1, 5))], 1),
        ([faults.Partition(3, range(3), at=at, silent=False) for at in (0, 9000)], 1),
        ([faults.Start(3), faults.Partition(3, range(3), at="5s")], 1),
    ],
)
def test_each_live_node_that_a_leader_removes_counts_once(failure, dropped):
    cluster = sv.Cluster(3, 1, data_nodes=2, leader=0)
    assert set(sv.simulate_failover(cluster, 100, failure=failure, rng=1).dropped) == {dropped}


def test_a_lossy_leader_that_stays_is_reported_for_the_nodes_that_it_sheds():
    cluster, loss = sv.Cluster(3, 1, data_nodes=50), faults.Loss(faults.LEADER, 0.4)
    found = sv.simulate_failover(cluster, 20, failure=loss, rng=1)
    for trial in np.flatnonzero(found.terms == 0)[:3]:
        trace = found.trace(trial)
        lost = trace[trace.event == "follower_lost"]
        # The last removals may not be committed by the horizon.
        assert (
            lost.peer[lost.time < 500_000].nunique() <= found.dropped[trial] <= lost.peer.nunique()
        )
    assert found.dropped.min() >= 3
    assert re.search(r"removes \d+ to \d+ live nodes", " ".join(repr(found).split()))
    assert found.to_dict()["mean_dropped"] == found.dropped.mean()


@pytest.mark.parametrize("nodes", [3, 4, 5])
def test_a_rolling_restart_costs_what_the_same_script_does_with_long_pauses(nodes):
    cluster, script = sv.Cluster(nodes, 10, compute=20), []
    for step, node in enumerate(reversed(range(nodes))):
        script += [faults.Crash(node, 40_000 * step), faults.Start(node, 40_000 * step + 20_000)]
    named, scripted = (
        sv.simulate_failover(cluster, 2000, failure=failure, rng=seed)
        for seed, failure in enumerate(["rolling_restart", script])
    )
    assert named.quantile(0.5) == named.quantile(0.5, "leaderless")
    assert named.leaderless.mean() == pytest.approx(scripted.leaderless.mean(), rel=0.07)
    trace = named.trace(0)
    steps = trace[trace.event.isin(["down", "up"])]
    assert steps.node.tolist() == [node for node in reversed(range(nodes)) for _ in "du"]
