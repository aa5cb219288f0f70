"""Costs from logs, against the sleeps added to real nodes and the costs of simulated ones."""

import json
import math
import pickle

import pytest

import splitvote as sv
from real_logs import LOGS, between, kinds, only, read, shifted, texts
from validation import written
from validation.slowed import PATIENT, SLOWED, at_default_level

LOOP, SLOW = "h3_n5_d1_compute150_info", "h6_n3_d1_compute1000_info"


@pytest.mark.parametrize(
    ("folder", "cluster", "name", "added"),
    [
        ("h1_n5_d1_compute50_debug", sv.Cluster(5, 1), "compute", 50),
        ("recorded/disk100_n3_d5", sv.Cluster(3, 5), "disk", 100),
        ("recorded/apply800_n3_d25", sv.Cluster(3, 25), "apply", 800),
    ],
)
@pytest.mark.slow
def test_debug_lines_measure_a_cost_to_within_15_percent(folder, cluster, name, added):
    fit = sv.calibrate(sv.read_logs(LOGS / folder), cluster, rng=1)
    assert {fit.costs[other].source for other in written.COSTS} == {"measured"}
    assert added <= getattr(fit.cluster, name).median <= 1.15 * added
    assert all(fit.costs[other].high < 10 for other in written.COSTS if other != name)
    assert fit.explained


@pytest.mark.parametrize(("folder", "cluster", "name", "added"), SLOWED)
@pytest.mark.slow
def test_default_logs_give_a_narrow_range_around_it(folder, cluster, name, added):
    fit = sv.calibrate(at_default_level(folder), cluster, rng=1)
    slowed = fit.costs[name]
    assert slowed.source == "inferred"
    assert slowed.low <= added <= slowed.high < 2 * added
    # With timers of seconds, only the removal shows the cost, and that may exceed a win's.
    assert slowed.high < (20 if "advised" in folder else 4) * slowed.low
    assert slowed.median == getattr(fit.cluster, name).median == pytest.approx(added, rel=0.15)
    truth = {"compute": 0, "disk": 30 * ("two_costs" in folder), "apply": 0} | {name: added}
    assert all(fit.costs[each].low <= truth[each] < fit.costs[each].high for each in truth)
    assert fit.explained


def test_fast_nodes_are_shown_to_be_fast():
    cluster = sv.Cluster(3, 10)
    fit = sv.calibrate(sv.read_logs(LOGS / "n3_d10_info"), cluster, rng=1)
    assert all(cost.low == 0 and cost.high < 50 for cost in fit.costs.values())
    assert (fit.explained, fit.cluster.full_write, fit.cluster.latency) == (True, 0, 10)
    overrated = sv.calibrate(
        sv.read_logs(LOGS / "n3_d10_info"), cluster.replace(compute=500), rng=1
    )
    assert overrated.cluster.compute.median < 50


@pytest.mark.parametrize("logs", [between(texts(LOOP), "", "05:58:30"), texts(LOOP)[:1]], ids=len)
@pytest.mark.slow
def test_the_pace_of_a_loop_is_enough(logs):
    fit = sv.calibrate(read(logs), sv.Cluster(5, 1), rng=1)
    assert 40 < fit.costs["compute"].low < 150 < fit.costs["compute"].high < 250
    assert fit.explained


def test_without_the_old_leaders_removal_the_first_win_tells():
    logs = only(texts(SLOW), lambda record: "removed {" not in record)
    cost = sv.calibrate(read(logs), sv.Cluster(3, 1), rng=1).costs["compute"]
    assert 500 < cost.low < 1000 < cost.high < 1400
    assert cost.median == pytest.approx(1000, rel=0.1)


def test_the_coarse_clock_of_writes_is_averaged():
    message = "writing cluster state took [{}ms]; wrote global metadata [false]"
    ticks = [200 * (i % 4 == 0) + 200 for i in range(200)]
    log = [
        written.line(1000 * i, 0, "PersistedClusterStateService", message.format(t), "DEBUG")
        for i, t in enumerate(ticks)
    ]
    disk = sv.calibrate(read(["".join(log)]), sv.Cluster(3, 1), rng=1).costs["disk"]
    assert (disk.source, disk.median) == ("measured", pytest.approx(250, rel=0.05))
    assert sv.calibrate(read(log[:1]), sv.Cluster(3, 1), rng=1).costs["disk"].source == "unknown"


def test_logs_that_say_nothing_leave_every_cost_unknown():
    cluster = sv.Cluster(3, 1, compute=70)
    fit = sv.calibrate(read([written.line(0, 0, "o.o.n.Node", "started")]), cluster, rng=1)
    assert {(c.source, c.low, c.high) for c in fit.costs.values()} == {("unknown", 0, math.inf)}
    assert (fit.cluster, fit.explained) == (cluster, None)
    assert "logger.org.opensearch.cluster.service" in repr(fit)


def test_an_outage_of_the_network_is_not_taken_for_slow_computation():
    fit = sv.calibrate(sv.read_logs(LOGS / "recorded/blackout_n5_d10"), sv.Cluster(5, 10), rng=1)
    assert (fit.costs["compute"].source, fit.explained) == ("unknown", False)
    assert "does not explain" in repr(fit)


@pytest.mark.parametrize(
    ("folder", "cluster"),
    [
        ("recorded/advised_n5_d1", sv.Cluster(5, 1)),
        (LOOP, sv.Cluster(5, 1, PATIENT)),
        (LOOP, sv.Cluster(3, 1)),
        ("n3_d10_info", sv.Cluster(3, 200)),
        ("h13_n3_d1_silent_info", sv.Cluster(3, 1, sv.Settings(publish_timeout="2s"))),
    ],
)
@pytest.mark.slow
def test_a_wrong_cluster_does_not_explain_the_logs(folder, cluster):
    assert sv.calibrate(sv.read_logs(LOGS / folder), cluster, rng=1).explained is False


def test_it_says_where_the_logs_contradict_what_it_was_given():
    words = " ".join(
        repr(sv.calibrate(sv.read_logs(LOGS / "operations"), sv.Cluster(2, 1))).split()
    )
    assert "The logs name 3 eligible nodes" in words
    assert "logs of OpenSearch 2.19, but the settings are for OpenSearch 3.5" in words


@pytest.mark.slow
def test_the_ranges_cover_the_costs_of_simulated_logs():
    rows = written.coverage(36, seed=2)
    assert rows.groupby("cost").is_covered.mean().min() >= 0.9
    large = rows[(rows["median"] > 100) & (rows.elections == 10) & (rows.logs == "all nodes'")]
    assert large.ratio.median() < 4
    assert rows.is_explained.mean() > 0.9


@pytest.mark.slow
def test_a_seed_gives_one_answer_on_any_threads():
    history, cluster = sv.read_logs(LOGS / SLOW), sv.Cluster(3, 1)
    fit = sv.calibrate(history, cluster, threads=2)
    assert {sv.calibrate(history, cluster, rng=fit.seed, threads=1)} == {
        pickle.loads(pickle.dumps(fit))
    }
    assert len(sv.plot.failover(fit).lines) == 2


@pytest.mark.slow
def test_failover_and_tune_take_their_costs_from_logs(run):
    answer = json.loads(run(f"failover --logs {LOGS / SLOW} --ping 2 --seed 1 --trials 500 --json"))
    fit = sv.calibrate(sv.read_logs(LOGS / SLOW), sv.Cluster(3, 1), rng=1)
    expected = sv.simulate_failover(fit.cluster, 500, rng=1).quantile(0.5, "serving").value
    assert answer["serving"]["median"]["value"] == expected
    assert answer["calibration"]["costs"]["compute"]["low"] == fit.costs["compute"].low

    given = f"failover --logs {LOGS / SLOW} --ping 2 --compute 7 --trials 8"
    assert json.loads(run(f"{given} --json"))["cluster"]["compute"] == 7
    assert "the compute that you gave" in run(given)
    assert "--latency (or --ping)" in run(f"tune --logs {LOGS / LOOP}", 2)


def test_an_election_at_the_end_of_a_long_debug_log_is_still_measured():
    task = "processing [Publication{term=1, version=1}]: "
    steps = [(0, "execute"), (3, "took [0s] done applying")]
    quiet = "".join(
        written.line(1000 * i + late - 1e10, 0, written.APPLIER, task + step, "DEBUG").replace(
            "n0", "node-0"
        )
        for i in range(11_000)
        for late, step in steps
    )
    first, *others = texts("recorded/apply800_n3_d25")
    fit = sv.calibrate(read([quiet + first, *others]), sv.Cluster(3, 25), rng=1)
    assert fit.costs["apply"].median == pytest.approx(803, rel=0.03)


def test_clocks_that_were_set_by_each_other_make_no_cost():
    logs = between(texts("recorded/data2_n3_d25")[:3], "", "01:24:28")
    history = read(shifted(text, seconds=0.3 * k) for text, k in zip(logs, (1, 0, -1), strict=True))
    assert kinds(history) & {"clocks", "slow_apply", "slow_writes"} == {"clocks"}
    assert all(
        cost.low < 2 < cost.high
        for cost in sv.calibrate(history, sv.Cluster(3, 25), rng=1).costs.values()
    )


@pytest.mark.slow
def test_old_logs_are_fitted_under_the_settings_that_wrote_them(run, tmp_path):
    (tmp_path / "old.yml").write_text("cluster.election.initial_timeout: 100ms")
    asked = f"failover --logs {LOGS / 'h5_n5_d5_disk50_info'} --ping 10 --seed 1 --trials 8 --json"
    then = json.loads(run(asked))
    now = json.loads(run(f"{asked} --logs-config old.yml --initial-timeout 1s --nodes 3"))
    assert now["calibration"]["costs"] == then["calibration"]["costs"]
    assert now["cluster"]["compute"] == then["cluster"]["compute"]
    assert (now["cluster"]["nodes"], now["cluster"]["settings"]["initial_timeout"]) == (3, 1000)
    spread = json.loads(run(f"{asked} --logs-config old.yml --zones a=3,b=2,c=2"))
    assert spread["calibration"]["costs"] == then["calibration"]["costs"]
    assert spread["cluster"]["nodes"] == 7
    assert "pass --logs" in run("tune --nodes 3 --ping 2 --logs-config old.yml", 2)
