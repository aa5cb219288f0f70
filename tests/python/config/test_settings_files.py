import io
import json
import textwrap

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
    elif case["name"] in ("empty-file", "only-comments", "unrelated"):
        with pytest.warns(UserWarning, match="none of the"):
            assert sv.Settings.from_file(path) == sv.Settings(**case["server"])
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


YML = "cluster.name: a\ncluster.election.duration: 2s\n"
RESPONSE = json.dumps({"nodes": {"a": {"settings": {"cluster.election.duration": "2s"}}}}, indent=1)
HEADERS = "HTTP/2 200\r\ncontent-type: application/json\r\n\r\n"
PASTES = {
    "request": f"GET /_nodes/settings?pretty\n{RESPONSE}",
    "console": f"# GET _nodes/settings 200 OK\n{RESPONSE}\n# GET _cluster/settings\n"
    + '{"persistent": {}}',
    "proxy": f"HTTP/1.1 200 Connection established\r\n\r\n{HEADERS}{RESPONSE}",
    "redirect": f"HTTP/1.1 301 Moved\r\nLocation: /a\r\n\r\n{HEADERS}{RESPONSE}",
    "verbose": f"* Trying\n> GET / HTTP/2\n>\n< HTTP/2 200\n< a: b\n<\n{RESPONSE}\n* Closing",
    "prompts": f"me@box:~$ curl -i \\\n  a:9200/_nodes/settings\n{HEADERS}{RESPONSE}[me@box ~]$ ",
    "meter": f"  % Total  % Received\n  Dload  Upload\n100  4933  100 --:--:-- 12k\n{RESPONSE}",
    "cat": f"[root@a ~]# cat opensearch.yml\n{YML}[root@a ~]#",
    "prose": f"Our file: it is\n\n~~~\n{YML}~~~\nand the log:\n```text\n[WARN] a: b: c\n```\nWhy?",
    "listed": "1. Set:\n\n" + textwrap.indent(f"```yml\n{YML}```", "   "),
    "unclosed": f"```json\n{RESPONSE}",
    "quoted": textwrap.indent(YML, "> "),
    "comment": f"# GET _nodes/settings shows these\n{YML}",
    "markers": f"---\n{YML}...\n---\n",
    "tags elsewhere": "{{ ansible_managed | comment }}\nnode.name: {{ host }}-a\n" + YML,
    "chat": f"```{YML.rstrip()}```",
    "titled": f'```yaml title="opensearch.yml"\n{YML}```',
    "ticks in a comment": f"# as in ```a: b```\n{YML}",
    "password": f"$ curl -u admin a:9200\nEnter host password for user 'admin':\n{RESPONSE}",
    "heredoc": f"cat <<EOF >opensearch.yml\n{YML}EOF\n",
    "zen leftovers": f"discovery.zen.minimum_master_nodes: 2\n{YML}",
}


@pytest.mark.parametrize("text", PASTES.values(), ids=PASTES)
def test_what_comes_along_with_a_paste_is_taken_off(text):
    assert read(text) == sv.Settings(duration=2000)


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("cluster:\n\xa0\xa0election.duration:\xa0\u201c2s\u201d", "non-breaking"),
        (YML + "{% for h in hosts %}\n- {{ h }}\n{% endfor %}", "is a template"),
        (f"discovery.zen.fd.ping_timeout: 9s\n{YML}", "ignores discovery.zen.fd.ping_timeout"),
        (f"node.roles: [data]\n{YML}", "not cluster-manager-eligible"),
    ],
)
def test_a_doubt_is_a_warning_and_stays_in_reports(text, doubt):
    with pytest.warns(UserWarning, match=doubt):
        found = read(text)
    assert found.duration == 2000
    assert doubt in found.provenance


def test_an_error_in_a_code_block_has_the_line_of_the_file():
    with pytest.raises(ValueError, match="line 5 "):
        read("Ours:\n\n```yaml\na: 1\ncluster.election.duration: 2s: 3s\n```")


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
        ("mine:\n  opensearch.yml: |\n    cluster.election.duration: 1s", "not read from there"),
        ("spec:\n  cluster:\n    election.duration: 1s", "top level"),
        ("- name: cluster.election.duration\n  value: 1s", "not read from there"),
        ("extraEnvs:\n- name: CLUSTER_ELECTION_DURATION\n  value: 1s", "not read from there"),
        ("environment:\n  CLUSTER_ELECTION_DURATION: 1s", "top level"),
        ("opensearch.yml: |\n  cluster:\n    publish:\n      timeout: 2s", "not read from there"),
        ('{"defaults": {"cluster": {"name": "x"}}}', "does not show"),
        ("error: {reason: no permissions}\nstatus: 403", "403, no permissions"),
        ('{"nodes": {"a": {"name": "x"', "cut short"),
        ("node.name: a\n---\ncluster.election.duration: 2s", "disagree"),
        ('{"persistent": {}, "transient": {}}', "include_defaults"),
        ('# GET _nodes/settings\n{"error": {"reason": "no"}, "status": 403}', "error.*403"),
        ('{"Message": "User: anonymous is not authorized"}', "error.*anonymous"),
        ('{"kind": "Status", "status": "Failure", "code": 403}', "error.*403"),
        ("HTTP/2 401\nwww-authenticate: Basic\n\n", "error.*401"),
        ("HTTP/1.1 302 Found\nlocation: /login\n\n{}", "error.*302"),
        ("<html><head><title>502 Bad Gateway</title></head>", "error.*502 Bad Gateway"),
        ("curl: (7) Failed to connect to localhost port 9200", "error.*Failed to connect"),
        ('Error from server (NotFound): configmaps "a" not found', "error.*NotFound"),
        ("OpenSearch Security not initialized.", "not initialized.*error"),
        ("GET _nodes/settings\n", "no response"),
        ("GET _cluster/health\nstatus: green", "does not show"),
        ("cluster.election.duration: {{ wait }}", "template"),
        ("cluster.election.duration: <%= @wait %>s", "template"),
        ("cluster.election.duration: $WAIT", "template"),
        ("cluster.election.duration: __WAIT__", "template"),
        ("a: 1\n{% if slow %}\ncluster.election.duration: 2s\n{% endif %}", "line 3.*template"),
        ("node.name: a\n{{ settings | to_nice_yaml }}", "template"),
        ("discovery:\n  zen:\n    minimum_master_nodes: 2", "Zen"),
        ("config:\nopensearch.yml: |\ncluster.election.duration: 2s", "indentation was lost"),
        ("services:\na:\nenvironment:\n- cluster.election.duration=2s", "indentation was lost"),
        ("cluster.name: a\n    cluster.election.duration: 2s", "indentation"),
        ("cluster.name: a cluster.election.duration: 2s", "indentation"),
        ("cluster:\n  name: a\nelection:\n  duration: 2s", "indentation"),
        ("initial_timeout: 2s", "only the end of a setting's name"),
        ("node:\n  name: a\ncluster:\nelection:\nduration: 2s", "indentation was lost"),
        ("RBAC: access denied", "error.*denied"),
        ("\x1b[1m{}", "colour codes"),
        ("cluster.election.duration: 2s\n```\nnode.name: a\n```", "outside the code blocks"),
        pytest.param("a" * 200_000, "holds the text", id="one long word"),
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
@pytest.mark.slow
def test_written_settings_read_back(settings):
    assert read(settings.to_yaml()) == settings
