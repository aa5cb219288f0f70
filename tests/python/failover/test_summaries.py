"""What a summary says: the headline, the causes, and what it assumed."""

import re

import pytest

import splitvote as sv
from splitvote import _pace as pace
from splitvote import faults

THREE = sv.Cluster(3, 25)


def said(cluster, trials=200, **options):
    return " ".join(repr(sv.simulate_failover(cluster, trials, rng=1, **options)).split())


@pytest.mark.slow
def test_the_headline_is_the_time_until_the_cluster_serves():
    assert re.search(r"p99 serving again 62\.\d s", said(sv.Cluster(3, 1), failure="silent"))
    advice = repr(sv.tune(THREE, rng=1))
    assert advice.split("\n\n")[2].splitlines()[1].startswith("serving again")
    assert "Assumed: OpenSearch 3.5" in advice


@pytest.mark.parametrize(
    ("cluster", "options", "cause"),
    [
        (sv.Cluster(3, 1, disk="1m"), {}, "60 s, which is longer than the publish timeout"),
        (sv.Cluster(5, 1, compute=1000), {"horizon": "10s"}, "In every trial the loop never ends"),
        (sv.Cluster(3, 600), {}, "discovery.probe.handshake_timeout"),
        (sv.Cluster(3, [[0, 1, 600], [1, 0, 600], [600, 600, 0]]), {}, "handshake_timeout"),
        (THREE, {"failure": "silent", "horizon": "10s"}, "no quorum had noticed the failure"),
        (THREE, {"failure": "silent", "horizon": "50s"}, "but it was not serving yet"),
    ],
)
def test_the_cause_is_named_when_nothing_settles(cluster, options, cause):
    assert cause in said(cluster, 24, **options)
    assert cause not in said(THREE)


def test_timers_that_outrun_a_round_trip_are_named():
    hasty = sv.Settings(initial_timeout=1, back_off_time=1, duration=1)
    assert "A round trip takes 50 ms, but" in said(THREE.replace(settings=hasty))
    assert "pre-votes" not in said(THREE)


def test_trials_that_were_cut_short_are_not_said_to_have_reached_the_horizon():
    words = said(sv.Cluster(5, 1, compute=1000), 2, horizon="1h")
    assert "2 of 2 trials had not settled when they were cut short" in words
    assert "within 3600 s" not in words


def test_a_wait_for_the_publish_timeout_is_named_where_it_happens():
    crash, silent = (said(sv.Cluster(5, 25), failure=failure) for failure in ("crash", "silent"))
    assert "publish.timeout" not in crash
    assert "can run no task for 29.9 s" in silent
    assert "and then starts another election" in silent


def test_costs_and_settings_are_stated():
    words = said(sv.Cluster(3, 25, sv.Settings(duration="2s"), compute=sv.LogNormal(100, 400)))
    assert "OpenSearch 3.5, with cluster.election.duration 2s, and otherwise its default" in words
    assert "disk 1.5 ms (default, p99 9 ms); compute 100 ms (p99 400 ms)" in words


def test_a_list_of_costs_stays_samples_for_all_and_points_to_slow():
    listed = sv.Cluster(3, 1, disk=[1.5, 60000, 1.5])
    assert listed.disk == sv.Samples([1.5, 60000, 1.5])
    assert "3 samples of 1.5 ms to 60 s on every node" in said(listed)
    assert "faults.Slow(1, disk=60000)" in said(listed)
    assert "faults.Slow" not in said(listed.replace(disk=[1, 2, 3, 4]))


@pytest.mark.parametrize(
    ("changes", "failure", "beyond"),
    [
        ({}, "crash", None),
        ({"nodes": 5, "compute": 150, "data_nodes": 2}, "silent", None),
        ({"nodes": 9}, "crash", "9 eligible nodes"),
        ({"data_nodes": 50}, "crash", "50 data nodes"),
        ({"latency": sv.LogNormal(1, 9)}, "crash", "unequal or varying latencies"),
        ({"apply": 5000}, "crash", "this cost of apply"),
        ({}, "cold_start", None),
        ({}, [faults.Loss(1, 0.01), faults.Heal(9)], "this failure"),
        ({}, [faults.Exclude(0)], "this failure"),
    ],
)
def test_a_summary_says_whether_its_regime_was_recorded(changes, failure, beyond):
    words = said(THREE.replace(**changes), 8, failure=failure)
    assert ("Validated" in words) == (beyond is None)
    assert (f"no recording of a real cluster covers {beyond}." in words) == (beyond is not None)


def test_a_run_that_would_take_hours_says_so_while_it_can_still_be_stopped(monkeypatch):
    monkeypatch.setattr(pace, "FIRST_LOOK", 0.2)
    # Warnings are errors here, so this one ends the run.
    with pytest.raises(RuntimeWarning, match="10,000 trials will take at least"):
        sv.simulate_failover(sv.Cluster(100, 0.5), threads=2)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sv.sweep(5, 100, "10s", 1e14),
        lambda: sv.estimate_contested(sv.Round.equal(5, "10s"), 100, 1e14),
        lambda: sv.estimate_contested(
            sv.Round.equal(5, "10s"), 100, rel_error=1e-9, max_trials=1e14
        ),
        lambda: sv.rounds_until_uncontested(sv.BackOff(sv.Settings(), 5), 75, 1e14),
    ],
)
def test_sampling_that_would_take_hours_says_so_too(call, monkeypatch):
    monkeypatch.setattr(pace, "FIRST_LOOK", 0.1)
    with pytest.raises(RuntimeWarning, match="100,000,000,000,000 trials will take at least"):
        call()


def test_a_conditional_batch_that_would_take_hours_says_so_at_once():
    thousand = sv.BackOff(sv.Settings(), 1000)
    with pytest.raises(RuntimeWarning, match="The conditional method will take at least"):
        sv.estimate_all_contested(thousand, 75, 2000, method="conditional")


def test_a_search_for_a_hundred_nodes_says_at_once_that_it_may_be_long():
    with pytest.raises(RuntimeWarning, match="100 eligible nodes can take minutes"):
        sv.tune(sv.Cluster(100, 0.5))


def test_a_loop_is_not_called_a_match():
    words = said(sv.Cluster(5, 5, compute=102))
    assert "Validated only roughly" in words
    assert "the simulation matches" not in words


def test_settings_that_no_recording_had_are_only_modelled():
    assert "covers these settings" in said(THREE.replace(settings=sv.Settings(back_off_time=1)))
    assert "the simulation matches" in said(
        THREE.replace(settings=sv.Settings(initial_timeout="1s"))
    )


@pytest.mark.parametrize(("failure", "down"), [("cold_start", 0), ("rejoin", 1)])
def test_nodes_that_are_still_to_come_are_no_lost_quorum(failure, down):
    words = said(THREE, failure=failure, down=down, horizon=100)
    assert "No quorum" not in words
    late = re.findall(r"(\d+) of 200 trials did not settle within 100 ms", words)
    assert sum(map(int, late)) == 200


def test_a_node_with_an_outdated_list_of_voters_makes_no_quorum():
    script = [
        faults.Crash(2),
        faults.Exclude(2, at=100),
        faults.Crash(1, at=5000),
        faults.Start(2, at=6000),
    ]
    with pytest.warns(RuntimeWarning, match="No quorum is left, so"):
        sv.simulate_failover(THREE.replace(leader=1), 20, failure=script, rng=1)


@pytest.mark.parametrize("fault", [faults.Partition([0], [1], [2]), faults.Loss(range(3), 1)])
def test_the_remedy_for_cut_links_is_not_to_bring_a_node_back(fault):
    with pytest.warns(RuntimeWarning, match="will not help. Restore the links[^.]*.$"):
        sv.simulate_failover(THREE, 8, failure=[fault], rng=1)


def test_a_lasting_loss_is_told_as_outages_that_recur():
    words = said(sv.Cluster(3, 1), 100, failure=[faults.Loss(range(3), 0.3)], horizon="30m")
    assert "outages can recur" in words
    assert not re.search("serves again within|stalls|loop", words)


def test_the_healthy_time_before_a_fault_is_not_told_as_an_outage():
    words = said(sv.Cluster(3, 1), 100, failure=[faults.Crash(faults.LEADER, at="5m")])
    assert re.search(r"no leader serves for a median of [\d.]+ ms.*last step is at 300 s", words)
    assert "serves again within" not in words


@pytest.mark.parametrize("cost", ["compute", "disk", "apply"])
def test_a_slow_leader_that_stays_is_no_all_clear(cost):
    script = [faults.Slow(faults.LEADER, **{cost: "20s"})]
    assert "needs about 20 s for each task" in said(THREE, 8, failure=script)


@pytest.mark.parametrize(
    ("cluster", "name", "fault", "cause"),
    [
        (sv.Cluster(5, 1, compute=120), "crash", faults.Crash, "Elections loop in"),
        (sv.Cluster(5, 25), "silent", faults.Freeze, "can run no task for 29.9 s"),
        (sv.Cluster(5, 25), "silent", faults.Freeze, "and then starts another election"),
    ],
)
@pytest.mark.parametrize("at", [0, 5000])
def test_a_script_has_the_causes_of_its_named_twin(cluster, name, fault, cause, at):
    assert cause in said(cluster, 100, failure=name)
    assert cause in said(cluster, 100, failure=[fault(faults.LEADER, at=at)])


def test_many_healthy_failovers_in_one_script_are_no_loop():
    script = [faults.Start(faults.LEADER, at=10_000 * turn) for turn in range(20)]
    failovers = sv.simulate_failover(THREE, 20, failure=script, rng=1)
    assert failovers.terms.min() >= 20
    assert "loop" not in repr(failovers)


def kinds(failovers):
    return {finding.kind: finding for finding in failovers.findings}


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (faults.Slow(3, apply="20s"), {"slow_member": (3,)}),
        (faults.Slow(3, disk="1m", compute="1m"), {}),
        (faults.Slow(1, disk="20s"), {"slow_member": (1,)}),
        (faults.Slow(1, compute="20s"), {}),
        (faults.Slow(0, compute="20s"), {"slow_leader": ()}),
        (faults.Slow("b", apply="20s"), {"slow_member": (2,)}),
    ],
    ids=repr,
)
def test_a_slow_node_is_blamed_for_what_it_holds_up(fault, expected):
    cluster = sv.Cluster.in_zones({"a": 2, "b": 1}, 1, 1, data_nodes=1, leader=0)
    found = kinds(sv.simulate_failover(cluster, 8, failure=[fault], rng=1))
    blamed = found.keys() & {"slow_member", "slow_leader", "publish_timeout"}
    assert {kind: found[kind].nodes for kind in blamed} == expected


def test_a_slow_eligible_node_may_be_the_leader_or_a_follower():
    found = kinds(sv.simulate_failover(THREE, 40, failure=[faults.Slow(1, apply="20s")], rng=1))
    assert found["slow_leader"].text.startswith("If node 1 leads")
    assert found["slow_member"].numbers == {"wait": 20_000}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("leader_check_timeout", "failing_checks"),
        ("follower_check_timeout", "failing_checks"),
        ("publish_timeout", "publish_timeout"),
    ],
)
def test_a_timeout_below_the_ping_never_settles_and_is_named_in_place_of_a_loop(name, kind):
    found = sv.simulate_failover(THREE.replace(settings=sv.Settings(**{name: 40})), 8, rng=1)
    assert found.unsettled == 8
    assert found.findings[0].kind == kind
    assert name.replace("_timeout", ".timeout (now 40ms)") in found.findings[0].advice
    assert "loop" not in kinds(found)


def test_checks_that_jitter_fails_give_up_as_often_as_the_nodes_do():
    cluster = sv.Cluster(3, sv.LogNormal(25, 200), sv.Settings(leader_check_timeout=70), leader=0)
    # A loss that never happens keeps the trials running to the horizon.
    found = sv.simulate_failover(cluster, 8, failure=[faults.Loss(0, 1e-12)], rng=1)
    losses = sum((found.trace(i).event == "leader_lost").sum() for i in range(8))
    every = 8 * 2 * found.horizon / losses
    assert kinds(found)["failing_checks"].numbers["every"] == pytest.approx(every, rel=0.2)


def test_checks_that_fail_now_and_then_are_named_but_make_no_outage():
    rare = THREE.replace(settings=sv.Settings(leader_check_timeout=53))
    found, steady = (sv.simulate_failover(cluster, 50, rng=1) for cluster in (rare, THREE))
    assert found.quantile(0.5) == pytest.approx(steady.quantile(0.5), rel=0.05)
    assert kinds(found)["failing_checks"].severity == "warning"


def test_a_node_whose_write_costs_it_the_leadership_is_not_said_to_stay():
    found = kinds(sv.simulate_failover(THREE, 12, failure=[faults.Slow(1, disk="11m")], rng=1))
    assert ("publish_timeout" in found, "slow_leader" in found) == (True, False)


def test_a_far_minority_whose_checks_fail_is_named_but_leaves_the_leader_alone():
    links = [[0, 1, 30], [1, 0, 30], [30, 30, 0]]
    cluster = sv.Cluster(3, links, sv.Settings(leader_check_timeout=40), leader=0)
    found = sv.simulate_failover(cluster, 8, failure=[], rng=1)
    assert (found.unsettled, found.leaderless.max()) == (0, 0)
    assert kinds(found)["failing_checks"].severity == "warning"
    assert "failing_checks" not in kinds(sv.simulate_failover(sv.Cluster(3, links), 8, rng=1))


def test_quantiles_and_plots_default_to_what_the_summary_leads_with():
    hung = sv.simulate_failover(sv.Cluster(3, 1), 100, failure="silent", rng=1)
    late = sv.simulate_failover(THREE, 100, failure=[faults.Crash(faults.LEADER, at="2m")], rng=1)
    for found, of, label in [(hung, "serving", "serving again"), (late, "leaderless", "no leader")]:
        assert found.quantile(0.5) == found.quantile(0.5, of)
        assert repr(found).split("\n\n")[1].splitlines()[1].startswith(label)
        assert label in sv.plot.failover(found).get_xlabel()
    assert hung.quantile(0.5) > 62_000 > 2000 > late.quantile(0.5)
