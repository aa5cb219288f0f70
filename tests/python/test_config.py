import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import splitvote as sv
from support import DATA, answers

API = DATA / "answers/settings-api"
STARTED_WITH = sv.Settings(
    250, 500, "20s", "2s", leader_check_interval=500, find_peers_interval=750
)


def read(text):
    return sv.Settings.from_file(io.StringIO(text))


@pytest.mark.parametrize("case", answers("settings.jsonl"), ids=lambda case: case["name"])
def test_the_verdict_equals_the_servers(case, tmp_path, monkeypatch):
    monkeypatch.setenv("ELECTION_DURATION", "3s")
    path = tmp_path / "opensearch.yml"
    path.write_bytes(case["text"].encode())
    if case["server"] == "refused":
        with pytest.raises(ValueError, match=r"opensearch\.yml: "):
            sv.Settings.from_file(path)
    else:
        assert sv.Settings.from_file(path) == sv.Settings(**case["server"])


@pytest.mark.parametrize(
    "name",
    [
        "opensearch.yml",
        "nodes_settings_flat.json",
        "nodes_settings_nested.json",
        "cluster_settings_defaults_flat.json",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_real_clusters_responses_give_its_settings(name, encoding):
    content = (API / name).read_text().replace("\n", "\r\n").encode(encoding)
    assert sv.Settings.from_file(io.BytesIO(content)) == STARTED_WITH


def test_a_filtered_response_gives_what_it_shows():
    found = sv.Settings.from_file(API / "cluster_settings_defaults_nested.json")
    assert found == sv.Settings(250, 500, "20s", "2s", leader_check_interval=500)


def test_nodes_that_disagree_are_named():
    response = json.loads((API / "nodes_settings_flat.json").read_text())
    odd = next(iter(response["nodes"].values()))
    odd["settings"]["cluster.election.duration"] = "9s"
    with pytest.raises(ValueError, match=f"cluster.election.duration is 9s on '{odd['name']}' but"):
        read(json.dumps(response))


def test_what_is_not_ours_is_ignored():
    text = "node.name: ${UNSET_HERE}\ncluster.election.strategy: x\ncluster.publish.timeout: 5s"
    text += "\ncluster.publish.info_timeout: 1s\ncluster.join.timeout: 1s"
    assert read(text) == sv.Settings(publish_timeout=5000)


def test_tabs_may_follow_a_value():
    assert read("node.name: a\t# mine\ncluster.election.duration: 2s\t\r\n").duration == 2000


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cluster.election.duration: 1.5s", "cluster.election.duration.*1500ms"),
        ("cluster.election.duraton: 1s", "did you mean cluster.election.duration"),
        ("cluster.publish_timeout: 5s", "cluster.publish.timeout"),
        ("discovery.probe.handshake_timout: 5s", "did you mean discovery.probe.handshake_timeout"),
        ("cluster.election.duration:1s", "a colon and a space"),
        ("a: 1\ncluster.election.duration:2s\n\n# note\nb: 2", "line 2 "),
        ("config:\n  opensearch.yml: |\n    cluster.election.duration: 1s", "not read from there"),
        ("spec:\n  cluster:\n    election.duration: 1s", "top level"),
        ("extraEnvs:\n- name: cluster.election.duration\n  value: 1s", "not read from there"),
        ("extraEnvs:\n- name: CLUSTER_ELECTION_DURATION\n  value: 1s", "not read from there"),
        ("environment:\n  CLUSTER_ELECTION_DURATION: 1s", "top level"),
        ("opensearch.yml: |\n  cluster:\n    publish:\n      timeout: 2s", "not read from there"),
        ('{"defaults": {"cluster": {"name": "x"}}}', "does not show"),
        ("error: {reason: no permissions}\nstatus: 403", "does not show"),
        ('{"nodes": {"a": {"name": "x"', "cut short"),
        ("a: 1\n---\nb: 2", "one document"),
        ('{"persistent": {}, "transient": {}}', "include_defaults"),
        ('{"error": {"reason": "no permissions"}, "status": 403}', "does not show"),
        ("a: ${b}\nb: ${a}\ncluster.election.duration: ${a}", "circle"),
        ("a: &a [*a]", "nested more than"),
        pytest.param("[" * 100_000, "nested more than", id="deep"),
        pytest.param(LAUGHS, "aliases expanded", id="aliases"),
        pytest.param("# padding\n" * 2**17, "at most 1 MiB", id="large"),
    ],
)
def test_a_refusal_names_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@given(
    st.builds(
        sv.Settings,
        st.integers(1, 10_000),
        st.integers(1, 60_000),
        st.integers(10_000, 300_000),
        st.integers(1, 300_000),
        leader_check_retry_count=st.integers(1, 9),
        publish_timeout=st.integers(1, 10**6),
    )
)
def test_written_settings_read_back(settings):
    assert read(settings.to_yaml()) == settings
