"""`check` passes a sound cluster and no other, and what it says would mend a row does."""

import io
import json
import math
import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import splitvote as sv
from splitvote import faults
from splitvote._cli import main
from support import DATA

KNOWN = {"compute": 10, "disk": 3, "apply": 5}
FLAGS = "--ping 2ms --compute 10 --disk 3 --apply 5 --seed 1"
LIMITS = {"crash": "5s", "silent": "70s"}
ROWS = ["crash", "silent", "rolling_restart", "cold_start", "pause"]
SOUND = sv.Cluster(3, 1, **KNOWN)
# A run for the median is quick, where a test is about something other than the quantile.
QUICK = {"quantile": 0.5, "rng": 1}


def with_settings(cluster=SOUND, **changes):
    return cluster.replace(settings=cluster.settings.replace(**changes))


def not_holding(result):
    verdicts = result.table.verdict
    return verdicts[verdicts != "holds"].to_dict()


def mended(cluster, remedy):
    """The cluster with the values that a remedy names."""
    lines = "".join(f"{key}: {to}\n" for key, to in re.findall(r"(cluster\.\S+) to (\w+)", remedy))
    assert lines, remedy
    old = dict(line.split(": ") for line in cluster.settings.to_yaml().splitlines())
    text = json.dumps(old | dict(line.split(": ") for line in lines.splitlines()))
    return cluster.replace(settings=sv.Settings.from_file(io.StringIO(text)))


@pytest.fixture(scope="module")
def sound():
    return sv.check(SOUND, LIMITS, rng=1)


def test_a_sound_cluster_passes_with_figures_that_a_plain_simulation_confirms(sound):
    table = sound.table
    assert (sound.passed, bool(sound), table.index.tolist()) == (True, True, ROWS)
    assert table.limit.tolist() == [5000, 70_000, math.inf, math.inf, 10_000]
    assert (table.high[:-1] <= table.limit[:-1]).all()
    for name in ROWS[:-1]:
        truth = sv.simulate_failover(SOUND, 20_000, failure=name, rng=2).quantile(0.99)
        low, high = truth.confidence_interval(0.999)
        assert table.low[name] <= high
        assert low <= table.high[name]
        assert sound.failovers[name].quantile(0.99) == table.outage[name]


def test_a_rows_trials_can_be_replayed(sound):
    found = sound.failovers["crash"]
    trace = found.trace(7)
    assert trace.time[trace.event == "commit"].min() <= found.stable_commit[7]
    again = sv.simulate_failover(SOUND, found.trials, rng=1)
    assert (again.serving == found.serving).all()


def test_the_answer_depends_on_the_seed_alone_and_survives_a_pickle():
    one, two = (sv.check(SOUND, LIMITS, threads=threads, **QUICK) for threads in (1, 2))
    assert one.table.equals(two.table)
    assert repr(pickle.loads(pickle.dumps(one))) == repr(one)


@pytest.mark.parametrize(
    ("changes", "limits", "row"),
    [
        ({"leader_check_timeout": "60s", "leader_check_retry_count": 10}, {}, "silent"),
        ({"leader_check_timeout": "60s", "leader_check_retry_count": 10}, LIMITS, "silent"),
        ({"leader_check_interval": "60s"}, LIMITS, "silent"),
        ({"leader_check_timeout": 50}, LIMITS, "pause"),
        ({"follower_check_timeout": 50}, LIMITS, "pause"),
        ({"leader_check_timeout": 1, "leader_check_retry_count": 100}, None, "pause"),
        ({"initial_timeout": "10s"}, {"crash": "2s"}, "crash"),
    ],
)
def test_settings_that_fail_one_way_miss_that_row_and_the_remedy_mends_it(changes, limits, row):
    cluster = with_settings(**changes)
    result = sv.check(cluster, limits, **QUICK)
    assert (result.passed, result.table.verdict[row]) == (False, "missed")
    assert sv.check(mended(cluster, result.table.remedy[row]), limits, rng=2, quantile=0.5).passed


@pytest.mark.slow
def test_a_cluster_that_loops_is_told_so_and_given_timers_that_end_it():
    cluster, limits = sv.Cluster(5, 1, **KNOWN | {"compute": 150}), {"crash": "5s"}
    result = sv.check(cluster, limits, rng=1)
    crash = result.table.loc["crash"]
    assert (crash.verdict, "Elections loop" in crash.reason) == ("missed", True)
    assert 20 < crash.headroom < 100
    assert sv.check(mended(cluster, crash.remedy), limits, rng=2).passed


@pytest.mark.slow
def test_a_remedy_and_the_headroom_count_all_the_data_nodes():
    # With four data nodes this limit holds, also with longer timers.
    cluster = sv.Cluster(3, 1, data_nodes=100, **KNOWN)
    many, few = (
        sv.simulate_failover(each, 300, rng=2).quantile(0.5).value
        for each in (cluster, cluster.replace(data_nodes=4))
    )
    assert many > 2.5 * few
    row = sv.check(cluster, {"crash": 0.8 * many}, **QUICK).table.loc["crash"]
    assert (row.verdict, row.headroom < KNOWN["compute"]) == ("missed", True)
    assert "To mend it, set" not in row.remedy


def test_a_loop_that_ends_in_time_is_still_named():
    result = sv.check(sv.Cluster(5, 1, **KNOWN | {"compute": 90}), **QUICK)
    assert (result.passed, "Elections loop" in result.table.reason["crash"]) == (True, True)
    assert "But its elections loop after a crash" in " ".join(repr(result).split())


def helm(group, replicas, role="cluster_manager", settings="", more=""):
    block = f"config:\n  opensearch.yml: |\n    {settings}\n" if settings else ""
    return io.StringIO(f"nodeGroup: {group}\nreplicas: {replicas}\nroles: [{role}]\n{block}{more}")


def check_files(*files, **given):
    return sv.check(sv.Evidence(list(files), latency=1, **KNOWN, **given), **QUICK)


TIMEOUT = "cluster.fault_detection.leader_check.timeout"
DURATION = "cluster.election.duration: 500ms"


@pytest.mark.parametrize(
    ("eligible", "data", "verdict", "longest"),
    [
        (DURATION, f"{TIMEOUT}: 50ms", "missed", 3 * 50 + 2000 - 2),
        (f"{TIMEOUT}: 3s", "", "holds", 3 * 3000 + 2000 - 2),
        (DURATION, f"{TIMEOUT}: 4s", "holds", 3 * 4000 + 2000 - 2),
    ],
)
def test_data_nodes_must_outlast_the_pause_too(eligible, data, verdict, longest):
    files = helm("master", 3, settings=eligible), helm("data", 2, "data", data)
    row = check_files(*files).table.loc["pause"]
    assert (row.verdict, row.headroom) == (verdict, longest)
    assert ("'data'" in row.reason) == (verdict == "missed")


def test_data_nodes_whose_settings_cannot_be_read_confirm_nothing():
    files = helm("master", 3, settings=DURATION), helm("data", 2, "data", f"{TIMEOUT}: 1.5s")
    with pytest.warns(UserWarning, match="'data'.*not read"):
        assert check_files(*files).table.verdict["pause"] == "unknown"


@pytest.mark.parametrize(
    "more",
    [
        "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone}]",
        "antiAffinityTopologyKey: topology.kubernetes.io/zone",
        "extraEnvs: [{name: node.attr.zone, valueFrom: {fieldRef: {fieldPath: zone}}}]",
    ],
)
def test_zones_whose_layout_the_files_do_not_give_are_unknown(more):
    result = check_files(helm("master", 3, settings=DURATION, more=more))
    assert not_holding(result) == {"zone": "unknown"}
    assert "--zones" in result.table.remedy["zone"]
    assert check_files(helm("master", 3, settings=DURATION, more=more), zones=[*"abc"]).passed


def test_a_zone_is_not_dropped_for_a_node_that_has_none_or_for_another_number_of_nodes():
    def groups(second):
        pin = "nodeSelector: {topology.kubernetes.io/zone: %s}"
        other = helm("mb", 1, settings=DURATION, more=second and pin % second)
        return helm("ma", 2, settings=DURATION, more=pin % "a"), other

    assert not_holding(check_files(*groups(""))) == {"zone": "unknown"}
    with pytest.warns(UserWarning, match="the answer is for 5"):
        assert not_holding(check_files(*groups("b"), nodes=5)) == {"zone": "unknown"}


def test_a_timer_that_a_later_file_replaces_is_named():
    files = helm("master", 3, settings=f"{TIMEOUT}: 50ms"), helm("master", 3, settings=DURATION)
    said = " ".join(repr(check_files(*files)).split())
    assert f"sets {TIMEOUT}, but a later file replaces" in said


def test_a_limit_that_the_pause_forbids_gets_no_false_remedy():
    result = sv.check(SOUND, {"silent": "5s"}, **QUICK)
    assert "shorter pause" in result.table.remedy["silent"]
    tight = with_settings(leader_check_timeout=500, publish_timeout="1s")
    result = sv.check(tight, {"silent": "8s"}, **QUICK)
    assert not_holding(result) == {"pause": "missed"}
    assert "silent would then no longer hold" in result.table.remedy["pause"]


@pytest.mark.parametrize(
    ("zones", "verdict"),
    [
        ({"a": 2, "b": 1}, "missed"),
        ({"a": 1, "b": 2}, "missed"),
        ({"a": 3}, "missed"),
        ({"a": 1, "b": 1, "c": 2}, "missed"),  # unless the node without a vote is in c
        ({"a": 1, "b": 1, "c": 1}, "holds"),
        ({"a": 2, "b": 2, "c": 1}, "holds"),
    ],
)
@pytest.mark.slow
def test_each_zone_must_leave_a_quorum_whichever_node_leads(zones, verdict):
    # At the median, a zone that holds the leader in under half of the trials would go unseen.
    result = sv.check(sv.Cluster.in_zones(zones, 0.2, 1, leader=0, **KNOWN), **QUICK)
    assert not_holding(result) == ({} if verdict == "holds" else {"zone": "missed"})
    assert ("quorum" in result.table.reason["zone"]) == (verdict == "missed")


def test_the_zone_row_is_that_of_the_slowest_zone():
    between = {("a", "b"): 1, ("a", "c"): 1, ("b", "c"): 300}
    cluster = sv.Cluster.in_zones({"b": 1, "a": 1, "c": 1}, 0.2, between, **KNOWN)
    assert "zone 'a'" in sv.check(cluster, **QUICK).table.reason["zone"]


@pytest.mark.parametrize("nodes", [1, 2])
def test_fewer_than_three_nodes_cannot_lose_their_leader(nodes):
    table = sv.check(SOUND.replace(nodes=nodes), **QUICK).table
    assert (table.verdict["crash"], table.outage["crash"]) == ("missed", math.inf)
    assert "three" in table.remedy["crash"]


@pytest.mark.slow
def test_unknown_costs_give_no_pass_but_cannot_excuse_a_miss():
    result = sv.check(sv.Cluster(5, 1), {"crash": "5s", "silent": "40s"}, rng=1)
    table = result.table
    assert (table.verdict["crash"], table.verdict["silent"]) == ("unknown", "missed")
    assert table.outage["crash"] < 500 < 5000 < table.high["crash"]
    assert "logs" in table.remedy["crash"]
    assert (result.verdict, table.verdict["pause"]) == ("missed", "holds")


@pytest.mark.slow
def test_a_range_of_costs_decides_only_if_all_of_it_agrees():
    def verdict(median, ends):
        # This server never loops, so its other rows take no time.
        settings = sv.Settings(server="elasticsearch 8.15")
        cluster = SOUND.replace(settings=settings, compute=sv.LogNormal(median, median, ends))
        return sv.check(cluster, {"crash": "1s"}, **QUICK).table.verdict["crash"]

    # Three nodes serve about 100 ms after the winner has computed its state.
    cases = [(300, (200, 600)), (300, (200, 1500)), (1500, (300, 1600)), (1500, (1200, 1600))]
    assert [verdict(*case) for case in cases] == ["holds", "unknown", "unknown", "missed"]


@pytest.mark.slow
def test_with_logs_a_row_holds_only_if_it_does_in_every_cluster_that_fits():
    fit = sv.calibrate(sv.read_logs(sv.example_logs()), sv.Cluster(3, 1), rng=1)
    medians = [sv.simulate_failover(one, 500, rng=1).quantile(0.5).value for one in fit.clusters]
    limits = 0.5 * min(medians), (np.median(medians) + max(medians)) / 2, 2 * max(medians)
    tables = [sv.check(fit, {"crash": limit}, **QUICK).table for limit in limits]
    assert [table.verdict["crash"] for table in tables] == ["missed", "unknown", "holds"]
    assert "the logs allow" in tables[1].reason["crash"]


@pytest.mark.slow
def test_logs_that_the_simulation_does_not_match_give_no_figures_and_no_pass():
    # These elections took under a second, which timers of 10 s and these links cannot give.
    evidence = sv.Evidence(logs=DATA / "logs/n3_d10_info", latency=400, rng=1)
    with pytest.warns(RuntimeWarning, match="does not explain"):
        result = sv.check(evidence, quantile=0.5)
    assert set(result.table.verdict) == {"unknown"}
    assert result.table.outage.isna().all()
    assert not result.failovers


def test_a_file_that_holds_no_settings_confirms_nothing(tmp_path):
    (path := tmp_path / "values.yaml").write_text("colour: blue\n")
    with pytest.warns(UserWarning, match="none of the election"):
        result = sv.check(sv.Evidence(path, nodes=3, latency=1, **KNOWN), **QUICK)
    assert set(result.table.verdict) == {"unknown"}


@pytest.mark.slow
def test_a_close_call_gets_more_trials_and_a_limit_just_too_low_never_holds():
    times = sv.simulate_failover(SOUND, 200_000, rng=9).serving
    near = sv.check(SOUND, {"crash": np.quantile(times, 0.9915)}, rng=1).table.loc["crash"]
    assert (near.verdict, near.trials > 10_000) == ("holds", True)
    below = {"crash": np.quantile(times, 0.9885)}
    verdicts = {sv.check(SOUND, below, rng=seed).table.verdict["crash"] for seed in range(2)}
    assert "holds" not in verdicts


@pytest.mark.parametrize("who", [faults.LEADER, 3], ids=["leader", "follower"])
def test_the_longest_pause_is_where_the_simulated_nodes_start_to_give_up(who):
    name = "leader_check_timeout" if who is faults.LEADER else "follower_check_timeout"
    cluster = with_settings(SOUND.replace(data_nodes=1, processing=0), **{name: "2s"})
    longest = sv.check(cluster, **QUICK).table.headroom["pause"]
    assert longest == 3 * 2000 + 2 * 1000 - 2

    def disturbed(pause):
        script = [faults.Freeze(who), faults.Heal(pause)]
        found = sv.simulate_failover(cluster, 500, failure=script, rng=1)
        return ((found.terms > 0) | (found.dropped > 0)).mean()

    assert (disturbed(longest), disturbed(longest + 1200)) == (0, 1)
    verdicts = [sv.check(cluster, pause=longest + more, **QUICK).verdict for more in (0, 1)]
    assert verdicts == ["holds", "missed"]


@pytest.mark.slow
def test_a_comparison_shows_that_five_nodes_have_less_headroom_than_three(run):
    result = sv.check(SOUND, {"crash": "5s"}, axes={"nodes": [3, 5]}, rng=1)
    three, five = result.table.headroom.xs("crash", level="failure")
    assert five < 150 < 1000 < three
    for nodes, headroom in [(3, three), (5, five)]:
        below = sv.simulate_failover(SOUND.replace(nodes=nodes, compute=headroom / 1.3), rng=1)
        above = sv.simulate_failover(SOUND.replace(nodes=nodes, compute=headroom * 1.3), rng=1)
        assert below.quantile(0.99) < 5000
        assert above.quantile(0.99) > 5000 or (above.terms >= 20).mean() > 0.1
    said = " ".join(run("failover --nodes 3 5 --ping 2ms --trials 500 --seed 1").split())
    assert re.search(r"With nodes 5, elections start to loop soonest: .* over \d\d ms", said)


@pytest.mark.parametrize("command", ["check --quantile 0.5", "failover --trials 50"])
def test_layouts_of_zones_are_compared_in_one_command(command, capsys):
    layouts = "--zones a=2,b=1 a=1,b=1,c=1 --ping-between a,c=9ms"
    status = main([*f"{command} {FLAGS} {layouts} --json".split()])
    data = json.loads(capsys.readouterr().out)
    if "clusters" in data:
        found = [(each["at"]["zones"], each["verdict"]) for each in data["clusters"]]
        assert (status, found) == (3, [("a=2,b=1", "missed"), ("a=1,b=1,c=1", "holds")])
    latencies = [each["cluster"]["latency"][0] for each in data.get("clusters") or data["points"]]
    assert latencies == [[1, 1, 1], [1, 1, 4.5]]


@pytest.mark.parametrize(
    ("flags", "status", "problems"),
    [
        (f"{FLAGS} --limit crash=5s silent=70s", 0, {}),
        (f"{FLAGS} --limit crash=5s --limit silent=5s", 3, {"silent": "failure"}),
        ("--ping 2ms --compute 10 --disk 3 --limit crash=2s", 4, {"crash": "error"}),
    ],
)
def test_the_exit_code_the_json_and_the_junit_file_agree(flags, status, problems, capsys, tmp_path):
    report = tmp_path / "report.xml"
    line = f"check --nodes 3 --quantile 0.5 --seed 1 {flags} --json --junit {report}"
    assert main(line.split()) == status
    out, errors = capsys.readouterr()
    data, root = json.loads(out), ElementTree.parse(report).getroot()
    assert (data["passed"], bool(errors)) == (not status, bool(status))
    assert {row["failure"] for row in data["rows"] if row["verdict"] != "holds"} == set(problems)
    cases = {case.get("name"): case[0].tag for case in root.iter("testcase")}
    assert cases == dict.fromkeys(ROWS, "system-out") | problems
    assert int(root.get("failures")) + int(root.get("errors")) == len(problems)


def test_a_matrix_is_not_stretched_over_other_zones():
    with pytest.raises(ValueError, match="within and between"):
        sv.check(sv.Cluster.in_zones({"a": 2, "b": 1}, 1, 9), axes={"zones": [{"a": 1, "b": 2}]})


def test_a_zones_name_stays_text():
    name = "<a>&\x1b[31m]]>"
    result = sv.check(SOUND, axes={"zones": [{name: 2, "b": 1}]}, **QUICK)
    [failure] = ElementTree.fromstring(result.to_junit()).iter("failure")
    assert "<a>&" in failure.text
    assert "\x1b" not in repr(result)
    assert "<a>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--limit crash", 2, "as in crash=5s"),
        ("--limit crash=5s,silent=9s", 2, "as in crash=5s"),
        ("--limit hang=5s", 1, "'silent'"),
        ("--limit crash=5s crash=6s", 2, "twice"),
        ("--limit crash=0", 1, "above 0"),
        ("--limit crash=2h", 1, "at most an hour"),
        ("--limit zone=70s", 2, "--zones"),
        ("--limit pause=5s", 2, "--pause"),
        ("--quantile 99", 1, "quantile must be from"),
        ("--junit report.json", 2, ".xml"),
    ],
)
def test_a_mistake_in_the_flags_is_named_and_never_passes(run, flags, status, words):
    assert words in run(f"check --nodes 3 {FLAGS} {flags}", status)
