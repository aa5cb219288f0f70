"""Comparisons and requirements, against single simulations and real logs."""

import io
import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

import splitvote as sv
from real_logs import LOGS, between, read, records, shifted, texts
from validation import written

AXES = {"nodes": [3, 5], "compute": [10, 100], "initial_timeout": ["100ms", "2s"]}
SILENT, CRASHES = LOGS / "h13_n3_d1_silent_info", LOGS / "n3_d10_info"


def test_several_values_for_a_flag_are_compared_in_every_format(run, tmp_path):
    ds = sv.sweep_failover(sv.Cluster(3, 1), AXES, 100, rng=1)
    line = "failover --nodes 3 5 --ping 2 --compute 10,100 --initial-timeout 100ms 2s"
    line += " --trials 100 --seed 1"
    expected = ds.serving.sel(quantile=0.5).to_series()
    table = pd.read_csv(io.StringIO(run(f"{line} --csv")), index_col=list(AXES))
    assert table.serving_median.to_dict() == pytest.approx(expected.to_dict())
    points = json.loads(run(f"{line} --json"))["points"]
    assert {
        tuple(p["at"].values()): p["serving"]["median"]["value"] for p in points
    } == expected.to_dict()
    assert run(f"{line} --plot a.png").count("%     100  ") == 8
    assert (tmp_path / "a.png").exists()
    assert len(pd.read_csv(io.StringIO(run("failover --nodes 3 --ping 2 --csv")))) == 1


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ("--nodes 3 --require p99<=5s --require 'median < 200'", ""),
        ("--nodes 3 --require p99<=5s --require p99.9<=100ms", "the p99.9 is"),
        ("--nodes 3 5 --compute 150 --require p90<=5s", "with nodes 5: the p90 is"),
        ("--nodes 5 --compute 1s --horizon 5s --require median<=1h", "unsettled"),
        ("--nodes 2 --require p99<=1h --json", "no quorum"),
        (
            "--zones a=2,b=1,c=1,d=1 --down 1 --failure zone --require median<=1h --csv",
            "in some trials",
        ),
    ],
)
def test_a_requirement_that_is_missed_exits_with_3(flags, why, run):
    assert why in run(
        f"failover --ping 2 --trials {100 if why else 400} --seed 1 {flags}", 3 if why else 0
    )


@pytest.mark.parametrize("wish", ["p99", "p99>=5s", "p0<=5s", "p100<=5s", "p99<=soon", "p99<=-1"])
def test_a_requirement_that_cannot_be_read_is_refused(wish, run):
    assert "--require" in run(f"failover --nodes 3 --ping 2 --require '{wish}'", 2)


@pytest.mark.parametrize(("trials", "status"), [(5, 4), (20, 4), (367, 4), (368, 0)])
def test_a_requirement_is_met_only_by_enough_trials(trials, status, run):
    said = run(f"failover --nodes 3 --ping 2 --trials {trials} --require p99<=5s", status)
    assert ("Run at least 368" in said) == bool(status)


def test_a_limit_inside_the_interval_is_not_met_and_more_trials_decide_it():
    evidence = sv.Evidence(nodes=3, latency=25, rng=1)
    p99 = sv.simulate_failover(evidence.cluster(), rng=1).quantile(0.99)
    wish = f"p99<={p99.confidence_interval().high - 0.001}"
    assert sv.predict(evidence, require=wish, trials=10_000).verdict == "unknown"
    found = sv.predict(evidence, require=wish)
    assert found.failovers[0].trials > 10_000
    assert found.verdict == "met"


def test_a_script_that_never_recovers_misses_a_limit_beyond_the_horizon():
    stuck = [sv.faults.Slow(sv.faults.LEADER, disk="11m")]
    found = sv.predict(
        sv.Evidence(nodes=3, latency=1), failure=stuck, require="median<1h", trials=8
    )
    assert found.verdict == "missed"


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "colour: blue\n"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_that_is_no_configuration_confirms_nothing(text, run):
    line = "failover --nodes 3 --ping 2 --config opensearch.yml --require p99<=5s --trials 400"
    Path("opensearch.yml").write_text(text)
    assert "holds no configuration" in run(line, 4)
    Path("opensearch.yml").write_text("cluster.name: demo\n")
    assert "is met" in run(line)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_settings_that_could_not_be_read_confirm_nothing(run):
    Path("c.yml").write_text("services: {a: {image: opensearch, env_file: gone.env}}")
    line = "failover --nodes 3 --ping 2 --config c.yml --require p99<=5s --trials 400"
    assert "gone.env" in run(line, 4)
    Path("gone.env").write_text("cluster.election.duration=1s")
    run(line)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_missing_part_of_the_files_confirms_nothing(run):
    line = "failover --nodes 3 --ping 2 --require p99<=5s --trials 400 --config"
    Path("base.yml").write_text("services: {a: {image: opensearch}}")
    Path("prod.yml").write_text("services: {a: {environment: [cluster.election.duration=1s]}}")
    Path("empty.yml").touch()
    run(f"{line} base.yml prod.yml")
    assert "that these files override" in run(f"{line} prod.yml", 4)
    assert "empty.yml" in run(f"{line} base.yml prod.yml empty.yml", 4)


def test_a_repeated_failure_is_checked_too(run):
    line = "failover --nodes 3 --ping 2 --require p99<=5s --trials 400"
    assert "after a silent leader" in run(f"{line} --failure silent --failure crash", 3)


@pytest.mark.parametrize(
    ("given", "failure", "why"),
    [
        ({}, sv.faults.Slow(sv.faults.LEADER, compute="1h"), "60 min for each task"),
        ({"leader_check_timeout": 53}, "crash", "gives up on a healthy leader"),
    ],
)
def test_trouble_that_the_times_leave_out_confirms_nothing(given, failure, why):
    evidence = sv.Evidence(nodes=3, latency=25, rng=1, **given)
    found = sv.predict(evidence, failure=failure, require="median<5s", trials=20)
    assert (found.verdict, why in found.findings[0]) == ("unknown", True)


@pytest.mark.slow
def test_the_time_to_notice_a_silent_leader_counts_against_the_limit():
    # One of the four logged elections took 61 s, and began 3 s before it was noticed.
    evidence = sv.Evidence(logs=LOGS / "recorded/silent_n5_d25", latency=25, rng=1)
    assert sv.predict(evidence, require="p80<62s", trials=400).verdict == "unknown"


def test_a_long_election_of_unknown_cause_counts_against_the_limit():
    def verdict(delay):
        def late(record):
            return shifted(record, seconds=delay * (record[12:24] > "01:45:18,000"))

        logs = between(texts("operations/os-a") + texts("operations/os-c"), "01:44:50", "01:45:25")
        history = read("".join(map(late, records(text))) for text in logs)
        assert list(history.elections.cause) == ["crash", "unknown"]
        evidence = sv.Evidence(logs=history, latency=1, rng=1)
        return sv.predict(evidence, require="p99<5s", trials=400).verdict

    assert (verdict(0), verdict(40)) == ("met", "unknown")


def test_a_log_that_ends_in_its_only_election_confirms_nothing(run):
    Path("a.log").write_text("".join(records(texts("n3_d10_info")[0])[:5]))
    assert "no complete election" in run("failover --logs a.log --ping 20 --require p99<=5s", 4)


def test_logs_with_no_election_confirm_nothing(run):
    Path("a.log").write_text(written.line(0, 0, "o.o.n.Node", "started"))
    assert "show no complete election" in run("failover --logs a.log --ping 2 --require p99<=5s", 4)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The simulation does not explain")
def test_logs_that_the_simulation_does_not_match_confirm_nothing(run):
    line = f"failover --logs {LOGS / 'recorded/blackout_n5_d10'} --ping 20 --seed 1"
    assert "does not explain" in run(f"{line} --require p99<=1m", 4)
    assert "Validated" not in run(line)
    assert "is met" in run(f"failover --logs {CRASHES} --ping 20 --seed 1 --require p99<=1m")


def test_a_limit_that_the_logged_elections_break_is_not_confirmed():
    evidence = sv.Evidence(logs=CRASHES, latency=10, rng=1)
    predicted = sv.simulate_failover(evidence.cluster(), rng=1).quantile(0.85)
    limit = predicted.confidence_interval().high + 1
    assert (evidence.history.elections.duration > limit).sum() == 1
    found = sv.predict(evidence, require=f"p85<={limit}", trials=10_000)
    assert found.verdict == "unknown"
    assert "in the logs it took longer in 1 of 5 elections" in found.findings[0]


@pytest.mark.slow
def test_logs_of_a_hung_leader_get_the_answer_for_one(run):
    line = f"failover --logs {SILENT} --ping 2 --seed 1 --trials 400"
    answer = json.loads(run(f"{line} --json"))
    assert answer["failure"] == "silent"
    assert 62_000 < answer["serving"]["median"]["value"] < 63_500  # 32 s unnoticed, 30.4 s logged
    assert "missed after a silent leader" in run(f"{line} --require p99<=5s", 3)
    asked = " ".join(run(f"{line} --failure crash --require p99<=5s").split())
    assert "leaves out the outage after a silent leader" in asked


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The simulation does not explain")
def test_logs_of_several_failures_get_an_answer_for_each(run):
    line = f"failover --logs {LOGS / 'operations'} --ping 1 --seed 1 --trials 8 --horizon 2m"
    answer = json.loads(run(f"{line} --json"))
    assert [point["failure"] for point in answer["points"]] == ["crash", "silent"]
    assert answer["failure"] == "silent"
    table = pd.read_csv(io.StringIO(run(f"{line} --nodes 3 5 --csv")))
    assert list(table.failure) == ["crash", "silent"] * 2
    assert run(f"{line} --plot a.png").count("serving again") == 2


def test_a_summary_and_a_comparison_count_the_same_loops(run):
    line = "failover --nodes 5 --latency 1 --trials 500 --seed 1 --compute 70"
    looping = sv.simulate_failover(sv.Cluster(5, 1, compute=70), 500, rng=1).terms >= 20
    assert f"Elections loop in {looping.mean():.0%} of trials" in run(line)
    assert f" {looping.mean():.0%} " in run(f"{line} 2").split("\n\n")[2].splitlines()[1]


def test_a_prediction_is_the_same_after_pickling():
    found = sv.predict(
        sv.Evidence(latency=1, rng=1), {"nodes": [3, 5]}, require="p90<1s", trials=99
    )
    again = pickle.loads(pickle.dumps(found))
    assert (repr(again), again.to_dict()) == (repr(found), found.to_dict())
