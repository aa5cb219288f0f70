import io
import json
import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

import splitvote as sv
from real_logs import LOGS

DISTANT = sv.Cluster(3, 100)
FAST = {"compute": 2, "disk": 1.5, "apply": 0.3}
PATIENT = sv.Cluster(5, 0.6, sv.Settings(initial_timeout="5s"))


@pytest.fixture(scope="module")
def advice():
    return sv.tune(DISTANT, rng=1)


def p99(cluster, settings, trials=20_000, **options):
    changed = replace(cluster, settings=settings)
    return sv.simulate_failover(changed, trials, rng=99, **options).quantile(0.99, "serving").value


@pytest.mark.slow
def test_distant_nodes_gain_in_trials_of_our_own(advice):
    assert not advice.keep_current
    assert p99(DISTANT, advice.settings) <= 0.85 * p99(DISTANT, sv.Settings())
    lines = repr(advice).rpartition("\n\n")[2]
    assert sv.Settings.from_file(io.StringIO(lines)) == advice.settings
    assert "max_timeout" not in lines  # which does not change
    assert "restart" in repr(advice)


@pytest.mark.slow
def test_the_advice_is_no_worse_when_all_is_three_times_slower(advice):
    costs = {name: getattr(DISTANT, name) for name in ("disk", "compute", "apply", "processing")}
    tripled = {name: sv.LogNormal(3 * cost.median, 3 * cost.p99) for name, cost in costs.items()}
    slow = sv.Cluster(3, 300, **tripled)
    assert p99(slow, advice.settings) <= p99(slow, sv.Settings())
    assert advice.stressed_after == pytest.approx(p99(slow, advice.settings), rel=0.1)


@pytest.mark.slow
def test_before_and_after_are_ordinary_simulations(advice):
    for found, settings in [(advice.before, sv.Settings()), (advice.after, advice.settings)]:
        cluster = replace(DISTANT, settings=settings)
        again = sv.simulate_failover(cluster, found.trials, horizon=found.horizon, rng=found.seed)
        assert np.array_equal(found.stable_commit, again.stable_commit)


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.slow
def test_a_quantile_that_one_side_has_too_few_trials_for_is_not_compared(advice, side):
    table = repr(replace(advice, **{side: sv.simulate_failover(DISTANT, 8, rng=1)}))
    assert "serving again, p99 " in repr(advice)
    assert "serving again, p99 " not in table
    assert "serving again, p90 " in table


@pytest.mark.slow
def test_a_seed_gives_the_same_advice_on_one_thread(advice):
    assert repr(sv.tune(DISTANT, rng=1, threads=1)) == repr(advice)


@pytest.mark.slow
def test_a_looping_cluster_is_brought_to_rest():
    cluster = sv.Cluster(5, 0.5, compute=1000)
    advice = sv.tune(cluster, rng=1)
    assert advice.before.quantile(0.5).value == np.inf
    assert p99(cluster, advice.settings) < 15_000
    assert p99(replace(cluster, compute=3000), advice.settings) < 180_000  # well clear of the cliff


@pytest.mark.slow
def test_a_tail_that_the_publish_timeout_makes_is_named():
    quick = sv.Settings(leader_check_timeout="1s", leader_check_retry_count=1)
    reason = sv.tune(sv.Cluster(5, 100, quick), failure="silent", rng=1).reason
    assert "Detection dominates" not in reason
    assert "waits out cluster.publish.timeout" in reason


@pytest.mark.slow
def test_advice_that_could_not_be_tried_under_stress_says_so():
    assert re.search(
        "no margin.*handshake_timeout", sv.tune(sv.Cluster(3, 200, **FAST), rng=1).reason
    )


@pytest.mark.parametrize("at", [0, "5m"])
@pytest.mark.slow
def test_a_script_is_tuned_for_as_a_named_failure_is_whenever_it_begins(at):
    late = sv.tune(DISTANT, failure=[sv.faults.Crash(sv.faults.LEADER, at=at)], rng=1)
    assert p99(DISTANT, late.settings) <= 0.85 * p99(DISTANT, sv.Settings())
    assert re.search(r"p99 outage falls from \d\.\d+ s", late.reason)


@pytest.mark.slow
def test_the_healthy_time_between_faults_does_not_hide_a_gain():
    leader = sv.faults.LEADER
    script = [
        sv.faults.Crash(leader),
        sv.faults.Start(leader, "20s"),
        sv.faults.Crash(leader, "1m"),
    ]
    advice = sv.tune(DISTANT, failure=script, rng=1)
    old, new = (
        sv.simulate_failover(f.cluster, 2000, failure=script, rng=99).quantile(0.99, "leaderless")
        for f in (advice.before, advice.after)
    )
    assert new.value <= 0.9 * old.value


@pytest.mark.slow
def test_advice_for_a_script_slows_a_crash_only_to_end_a_lasting_outage():
    def after_a_crash(advice):
        sides = (advice.before.cluster, advice.after.cluster)
        return [sv.simulate_failover(side, rng=2).quantile(0.99, "serving") for side in sides]

    restart, cluster = [sv.faults.Start(range(3))], sv.Cluster(3, 1, compute=100, disk=1, apply=1)
    # With seed 4 every finalist is too slow after a crash. With seed 6 one is so only at the p99.
    for seed in (4, 6):
        advice = sv.tune(cluster, failure=restart, rng=seed)
        old, new = after_a_crash(advice)
        assert not advice.keep_current
        assert new <= 1.05 * old
    stuck = sv.tune(cluster.replace(compute=300), failure=restart, rng=1)
    old, new = after_a_crash(stuck)
    assert new > 1.05 * old
    assert "may slow the failover after a crash" in stuck.reason


@pytest.mark.slow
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
        (DISTANT, {"failure": "silent", "pause": "1m"}, "will not help.*leader_check.timeout"),
        (sv.Cluster(5, 25), {"failure": "silent", "pause": "1m"}, "waits out cluster.publish"),
        (
            DISTANT,
            {"failure": sv.faults.Freeze(sv.faults.LEADER, "1m"), "pause": "1m"},
            r"median of 3\d\.\d s",
        ),
        (DISTANT, {"failure": sv.faults.Slow(sv.faults.LEADER, apply="1m")}, "60 s for each task"),
        (sv.Cluster(3, 600), {}, "will not help.*handshake_timeout"),
        (DISTANT, {"failure": "rejoin"}, "leader stayed"),
        (DISTANT, {"down": 1}, "No quorum.*will not help"),
    ],
)
@pytest.mark.slow
def test_settings_are_kept_for_a_stated_reason(cluster, options, reason):
    advice = sv.tune(cluster, rng=1, **options)
    assert (advice.keep_current, advice.settings) == (True, cluster.settings)
    assert re.search(reason, advice.reason, re.DOTALL)


@pytest.mark.slow
def test_long_timers_are_kept_while_the_costs_are_unknown():
    advice = sv.tune(PATIENT, rng=1)
    assert advice.keep_current
    assert re.search(
        r"No cost was given.*can be brought to \d+ ms.*logs of a failover", advice.reason
    )


@pytest.mark.slow
def test_a_cost_that_is_given_is_known_even_if_it_equals_the_default():
    given = {name: getattr(PATIENT, name) for name in FAST}
    known = PATIENT.replace(**{name: sv.LogNormal(c.median, c.p99) for name, c in given.items()})
    advice = sv.tune(pickle.loads(pickle.dumps(known)), rng=1)
    assert p99(known, advice.settings) < 500
    assert "No cost was given" not in advice.reason
    assert sv.tune(pickle.loads(pickle.dumps(PATIENT)), rng=1).keep_current


@pytest.mark.parametrize(
    "cluster",
    [DISTANT, sv.Cluster(5, 150), sv.Cluster(3, 1, sv.Settings(initial_timeout="10s"))],
    ids=["distant", "five", "patient"],
)
@pytest.mark.slow
def test_advice_for_unknown_costs_does_no_harm_at_real_ones(cluster):
    advice = sv.tune(cluster, rng=1)
    assert not advice.keep_current
    slow = [{"compute": cost} for cost in (50, sv.LogNormal(100, 400), 400, 1000)]
    slow += [
        {"disk": 100},
        {"disk": sv.LogNormal(50, 400)},
        {"compute": 150, "disk": 50, "apply": 300},
    ]
    for costs, failure in [*((costs, "crash") for costs in slow), ({}, "cold_start")]:
        options = {
            "trials": 2000 if cluster.nodes == 3 else 500,
            "failure": failure,
            "horizon": "1m",
        }
        old, new = (
            p99(cluster.replace(**costs), s, **options) for s in (cluster.settings, advice.settings)
        )
        assert new <= 1.1 * old, costs


@pytest.mark.parametrize(("latency", "timer"), [(50, "3s"), (100, "5s")])
@pytest.mark.slow
def test_advice_for_unknown_costs_lets_a_slow_cluster_start(latency, timer):
    cluster = sv.Cluster(3, latency, sv.Settings(initial_timeout=timer))
    both = cluster.settings, sv.tune(cluster, rng=1).settings
    options = {"trials": 300, "failure": "cold_start", "horizon": "1m"}
    for compute in (300, 1000):
        old, new = (p99(cluster.replace(compute=compute), each, **options) for each in both)
        assert new <= 1.25 * old < np.inf


@pytest.mark.slow
def test_advice_does_not_lengthen_loops_that_slow_nodes_already_have():
    between = {("a", "b"): 35, ("a", "c"): 90, ("b", "c"): 120}
    links = {pair: sv.LogNormal(time, 1.5 * time) for pair, time in between.items()}
    given = {"settings": sv.Settings(duration="5s"), "probe_round_trips": 5}
    cluster = sv.Cluster.in_zones({"a": 2, "b": 2, "c": 1}, sv.LogNormal(0.5, 0.75), links, **given)
    both = cluster.settings, sv.tune(cluster, rng=1).settings
    old, new = (p99(cluster.replace(compute=1000), each, 3000) for each in both)
    assert new <= 1.1 * old


@pytest.mark.slow
def test_a_cluster_that_cannot_start_is_told_so_and_can_be_mended():
    cluster = sv.Cluster(3, 1, compute=300)
    advice, options = sv.tune(cluster, rng=1), {"trials": 50, "failure": "cold_start"}
    assert "a cold start of this cluster may never settle" in advice.reason
    assert advice.headroom_before["cold_start_compute"] < 300 < advice.headroom_before["compute"]
    assert p99(cluster, cluster.settings, horizon="20s", **options) == np.inf
    assert p99(cluster, sv.tune(cluster, failure="cold_start", rng=1).settings, **options) < 5000


def test_the_command_line_tunes_for_several_failures(run):
    answer = json.loads(run("tune --nodes 3 --latency 1 --failure crash silent --seed 1 --json"))
    assert [answer["failure"], *(part["failure"] for part in answer["others"])] == [
        "silent",
        "crash",
    ]


def test_json_tells_a_large_headroom_from_none_and_a_pause_that_is_missed_is_named(run):
    line = "tune --nodes 3 --latency 1 --failure silent --pause 1m --seed 1 --json"
    answer = json.loads(run(line))
    assert answer["before"]["headroom"]["compute"] == 10_000
    assert "a pause of 32 s, and you asked for 60 s" in answer["reason"]
    assert json.loads(run(f"{line} --down 1"))["before"]["headroom"]["compute"] is None


@pytest.mark.slow
def test_a_calibrated_cluster_brings_all_that_fit():
    fit = sv.calibrate(
        sv.read_logs(LOGS / "n3_d10_info"), PATIENT.replace(nodes=3, latency=10), rng=1
    )
    cluster = pickle.loads(pickle.dumps(fit.cluster.replace(nodes=5)))
    advice, high = sv.tune(cluster, rng=1), fit.costs["compute"].high
    assert "The logs allow a range of costs" in advice.reason
    assert p99(cluster.replace(compute=high), advice.settings) < 0.7 * p99(
        cluster, cluster.settings
    )


@pytest.mark.slow
def test_the_headroom_is_where_elections_begin_to_loop():
    cluster = sv.Cluster(5, 1, compute=150)
    advice = sv.tune(cluster, rng=1)
    sides = {cluster.settings: advice.headroom_before, advice.settings: advice.headroom_after}
    for settings, headroom in sides.items():
        changed = (
            cluster.replace(settings=settings, compute=k * headroom["compute"]) for k in (0.7, 1.4)
        )
        below, above = ((sv.simulate_failover(c, 300, rng=9).terms >= 20).mean() for c in changed)
        assert below < 0.1 < above
    # At 55 ms, one real election in eight took 20 terms. At 100 they looped for seconds.
    assert 40 < advice.headroom_before["compute"] < 70 < 300 < advice.headroom_after["compute"]
    assert re.search(r"compute time at which.* ms .* ms +better", repr(advice))
    assert "disk time at which" not in repr(advice)  # it loops already, and not for its disk
    assert "Three eligible nodes would do better" in advice.reason
    assert "their cold start may never settle" in advice.reason


@pytest.mark.parametrize(("compute", "is_near"), [(40, True), (5, False)])
@pytest.mark.slow
def test_a_cluster_near_the_cliff_is_told_so_though_it_is_fast(compute, is_near):
    advice = sv.tune(sv.Cluster(5, 0.6, **FAST | {"compute": compute}), rng=1)
    assert advice.keep_current
    assert advice.before.quantile(0.99, "serving").value < 1000
    assert ("is close to an election loop" in advice.reason) == is_near
    assert ("Three eligible" in advice.reason) == is_near


@pytest.mark.parametrize("pause", [5000, 10_000])
@pytest.mark.slow
def test_advice_for_a_silent_leader_has_the_price_that_it_states(pause, run):
    answer = json.loads(run(f"tune --nodes 3 --latency 5 --failure silent --pause {pause} --json"))
    cluster, stated = (
        sv.Cluster(3, 5, sv.Settings(**answer["settings"])),
        answer["after"]["longest_pause"],
    )
    assert pause <= stated < 1.5 * pause
    assert (
        answer["after"]["serving"]["p99"]["value"]
        < 0.5 * answer["before"]["serving"]["p99"]["value"]
    )

    def is_noticed(millis):
        script = [sv.faults.Freeze(sv.faults.LEADER), sv.faults.Heal(millis)]
        found = sv.simulate_failover(cluster, 100, failure=script, rng=1)
        return any("leader_lost" in found.trace(i).event.values for i in range(found.trials))

    assert not is_noticed(stated - 20)
    assert is_noticed(stated + 200)


@pytest.mark.parametrize(
    ("server", "static", "dynamic"),
    [("opensearch 3.5", 0, 2), ("opensearch 2.15", 1, 1), ("elasticsearch 8.15", 2, 0)],
)
@pytest.mark.slow
def test_the_lines_to_paste_tell_dynamic_settings_from_static_ones(server, static, dynamic):
    advice = sv.tune(sv.Cluster(3, 5, sv.Settings(server=server)), failure="silent", rng=1)
    lines = repr(advice).rpartition("\n\n")[2]
    assert sv.Settings.from_file(io.StringIO(lines), server=server) == advice.settings
    assert [part.count("\ncluster.") for part in lines.partition("# Dynamic")[::2]] == [
        static,
        dynamic,
    ]


@pytest.mark.slow
def test_sixteen_nodes_that_loop_are_brought_to_rest():
    cluster = sv.Cluster(16, 1, compute=100)
    assert p99(cluster, sv.tune(cluster, rng=2).settings, 500) < 4000


@pytest.mark.slow
def test_logs_of_a_hung_leader_get_advice_for_one(run):
    folder = LOGS / "h13_n3_d1_silent_info"
    answer = json.loads(run(f"tune --logs {folder} --ping 2 --seed 1 --json"))
    assert (answer["failure"], answer["keep_current"]) == ("silent", False)
    assert answer["before"]["serving"]["p99"]["value"] > 62_000
    assert answer["after"]["serving"]["p99"]["value"] < 25_000
    fit = sv.calibrate(sv.read_logs(folder), sv.Cluster(3, 1), rng=1)
    assert sv.tune(fit, rng=1).settings == sv.Settings(**answer["settings"])


@pytest.mark.slow
def test_one_set_of_settings_mends_several_failures():
    cluster = sv.Cluster(5, 1, **FAST | {"compute": 150})
    advice = sv.tune(cluster, failure=["crash", "silent"], rng=1)
    parts = {part.before.failure: part for part in (advice, *advice.others)}
    assert {name: part.settings for name, part in parts.items()} == dict.fromkeys(
        ["crash", "silent"], advice.settings
    )
    assert p99(cluster, advice.settings, 2000) < 3000
    assert p99(cluster, advice.settings, 2000, failure="silent") < 40_000
    assert [finding.kind for finding in advice.findings[:2]] == ["change", "change"]
    assert len(sv.plot.failover(advice).lines) == 4


@pytest.mark.slow
def test_checks_that_cannot_pass_are_not_met_with_timers():
    advice = sv.tune(sv.Cluster(3, 25, sv.Settings(leader_check_timeout=40)), rng=1)
    assert [finding.kind for finding in advice.findings[:2]] == ["keep", "failing_checks"]
    assert advice.findings[0].severity == "error"


@pytest.mark.slow
def test_long_timers_on_fast_nodes_are_shortened():
    """With this seed, the fastest settings all leave a retry at 5 s, and so fail a guard."""
    slow = sv.Settings(initial_timeout="5s", duration="5s")
    advice = sv.tune(sv.Cluster(5, 1, slow, compute=2, disk=2, apply=1), rng=0)
    assert advice.after.quantile(0.99) < advice.before.quantile(0.99) / 7


@pytest.mark.slow
def test_where_the_fastest_settings_are_only_just_safe_more_cautious_ones_are_advised():
    given = {"latency": 10, "server": "opensearch 2.19", "initial_timeout": "5s", "duration": "5s"}
    advice = sv.tune(sv.Evidence(logs=LOGS / "long_timers_n5_d10", rng=0, **given))
    assert advice.after.quantile(0.99) < advice.before.quantile(0.99) / 1.5


@pytest.mark.slow
def test_an_outage_that_the_advice_leaves_endless_is_an_error():
    cluster = sv.Cluster(3, 0.5, compute=sv.LogNormal(245, 464, median_range=(0, 813)))
    verdicts = sv.tune(cluster, failure=["silent", "cold_start"], rng=1).findings[:2]
    found = [(np.isinf(verdict.numbers["after"]), verdict.severity) for verdict in verdicts]
    assert found == [(True, "error"), (False, "warning")]
