"""`Origin` says, as data, whether the files were recognised and what they did not show."""

import io
import pickle
from pathlib import Path

import pytest

import splitvote as sv
from support import DATA

pytestmark = [pytest.mark.usefixtures("empty_folder"), pytest.mark.filterwarnings("ignore")]

FOLDER = "/usr/share/opensearch/config"
YML = f"{FOLDER}/opensearch.yml"


def origin(*texts, name="a.yaml"):
    Path(name).write_text(texts[0], encoding="utf-8")
    return sv.Settings.from_file(name, *map(io.StringIO, texts[1:]))._origin


def compose(keys):
    return f"services: {{a: {{image: opensearch, {keys}}}}}"


def pod(keys, volume=""):
    return (
        "kind: Pod\nmetadata: {name: p}\n"
        f"spec: {{volumes: [{{name: v, {volume}}}], containers: [{{image: opensearch, {keys}}}]}}"
    )


MOUNT = f"volumeMounts: [{{name: v, mountPath: {YML}, subPath: opensearch.yml}}]"


@pytest.mark.parametrize("name", ["a.yaml", "opensearch.yml"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "# cluster.name: a\n",
        "name: build\njobs: {test: {steps: []}}",
        "services: {db: {image: postgres}}",
        "kind: Service\nmetadata: {name: a}",
    ],
)
def test_an_empty_or_unrelated_file_is_not_recognised(text, name):
    assert not origin(text, name=name).is_recognised
    assert origin(text, "cluster.name: a", name=name).is_recognised


def test_another_programs_sections_are_not_recognised():
    assert not origin("http: {port: 80}\nnetwork: {version: 2}").is_recognised


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "cluster.name: a"),
        ("a.yaml", "network: {host: 0.0.0.0}"),
        ("opensearch.yml", "bootstrap.memory_lock: true"),
        ("a.yaml", (DATA / "answers/chart-values-without-config.yaml").read_text()),
        ("a.yaml", compose("restart: always")),
        ("a.yaml", pod("name: a")),
        ("a.json", '{"nodes": {"a": {"settings": {}}}}'),
    ],
)
def test_a_servers_file_that_keeps_the_defaults_is_recognised(name, text):
    found = origin(text, name=name)
    assert (found.is_recognised, found.readings, found.unread) == (True, (), ())


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        (compose("env_file: x.env"), "the env_file 'x.env'"),
        (compose("env_file: [{path: $NOPE, required: false}]"), "the env_file '${NOPE}'"),
        (compose("environment: [$NOPE]"), "the variable '${NOPE}'"),
        (compose(f"volumes: ['./o.yml:{YML}']"), "the mounted file './o.yml'"),
        (compose(f"volumes: ['named:{FOLDER}']"), "the mounted file 'named/opensearch.yml'"),
        (compose(f"configs: [{{source: c, target: {YML}}}]"), "the mounted file 'c'"),
        ("include: [more.yaml]", "the files under include"),
        (pod(MOUNT, "configMap: {name: c}"), "the ConfigMap 'c'"),
        (pod(MOUNT, "hostPath: {path: /a}"), "the volume 'v'"),
        (pod("envFrom: [{configMapRef: {name: c}}]"), "the ConfigMap 'c'"),
        ("nodeGroup: m\nextraEnvs: {{ more }}", "the variables under extraEnvs"),
        (f"nodeGroup: m\nsecretMounts: [{{path: {YML}}}]", "the file mounted by secretMounts"),
        (
            f"nodeGroup: m\nextraVolumeMounts: '- mountPath: {YML}'",
            "the file mounted by extraVolumeMounts",
        ),
        (
            f"master: {{masterOnly: true, extraVolumeMounts: [{{mountPath: {YML}}}]}}",
            "the file mounted by extraVolumeMounts",
        ),
        (
            "kind: HelmRelease\nspec: {valuesFrom: [{name: a}], values: {singleNode: false}}",
            "the values under valuesFrom",
        ),
    ],
)
def test_a_source_that_could_not_be_read_is_named(text, unread):
    found = origin(text)
    assert found.unread == (f"{unread} in a.yaml",)
    assert any(f"refers to {unread}, which could not be read" in note for note in found.notes)


def test_a_secret_of_variables_is_mentioned_but_puts_nothing_in_doubt():
    found = origin(pod("envFrom: [{secretRef: {name: s}}]"))
    assert found.unread == ()
    assert any("refers to the Secret 's', which could not be read" in note for note in found.notes)


def test_other_gaps_are_named():
    template = "cluster.election.duration: 2s\n{% for h in hosts %}\n- {{ h }}\n{% endfor %}"
    assert origin(template).unread == ("the lines of a.yaml that depend on template tags",)
    overrides = '{"persistent": {"cluster.publish.timeout": "9s"}}'
    assert "the settings that the nodes started with" in origin(overrides).unread[0]
    secret = "kind: Secret\nmetadata: {name: s}\ndata: {opensearch.yml: '{{ file }}'}"
    assert "invalid base64" in origin(pod(MOUNT, "secret: {secretName: s}"), secret).unread[0]


def test_a_mounted_file_that_is_passed_or_an_optional_one_is_not_unread():
    assert origin(compose(f"volumes: ['./o.yml:{YML}']"), "cluster.name: a").unread == ()
    assert origin(compose("env_file: [{path: x.env, required: false}]")).unread == ()


def test_an_older_pickle_has_the_defaults():
    found = pickle.loads((DATA / "stored/files_v1.pickle").read_bytes())[0].settings._origin
    assert (found.is_recognised, found.unread) == (True, ())
