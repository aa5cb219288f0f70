"""A user who follows the advice gets the new settings and loses nothing."""

import base64
import io
import pickle
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import splitvote as sv
from splitvote._config.change import Change
from splitvote._config.form import Form
from splitvote._config.origin import Target
from support import DATA

pytestmark = [
    pytest.mark.usefixtures("empty_folder"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

KEY = "cluster.election.duration"
COUNT = "cluster.fault_detection.leader_check.retry_count"
YML = "/usr/share/opensearch/config/opensearch.yml"
BITNAMI = "/opt/bitnami/opensearch/config"
KEEP = "# ... and keep whatever else you have here\n"
NO_CONFIG = (DATA / "answers/chart-values-without-config.yaml").read_text()


def read(files):
    """Saves the files, and reads those that are named by one letter."""
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    return sv.Settings.from_file(*(name for name in files if len(Path(name).stem) == 1))


def advised(files, **changes):
    old = read(files)
    return Change(old, old.replace(**changes or {"duration": 700}))


def outline(change):
    """The lines without the comments that mark them as parts."""
    lines = change.lines().splitlines(keepends=True)
    return "".join(line for line in lines if line.lstrip() != KEEP).replace(
        ", change or add these lines:", ""
    )


def compose(keys, image="opensearch", top=""):
    return f"{top}\nservices:\n  os: {{image: {image}, {keys}}}\n"


def pod(keys, volume="", image="opensearch"):
    return (
        f"kind: Pod\nmetadata: {{name: p}}\nspec: {{volumes: [{{name: v, {volume}}}], "
        f"containers: [{{name: c, image: {image}, {keys}}}]}}"
    )


def test_values_without_config_get_variables_and_keep_the_charts_file():
    change = advised({"a.yaml": NO_CONFIG})
    assert change.lines() == (
        "# In a.yaml, change or add these lines:\n"
        f"extraEnvs:\n  - name: {KEY}\n    value: 700ms\n  {KEEP}"
    )
    assert "only the last extraEnvs list" in change.instructions()
    assert read({"a.yaml": NO_CONFIG + change.lines()}).duration == 700


VARIABLES = f"extraEnvs:\n  - name: {KEY}\n    value: 700ms\n"
IN_POD = "# In a.yaml\nspec:\n  containers:\n    - name: c\n"
POD_VARIABLES = f"{IN_POD}      env:\n        - name: {KEY}\n          value: 700ms\n"
SERVICE_VARIABLES = f"services:\n  os:\n    environment:\n      - {KEY}=700ms\n"
FLAG = f"keep the command and give the server these flags:\n#   -E{KEY}=700ms\n"
MOUNT = f"volumeMounts: [{{name: v, mountPath: {YML}, subPath: opensearch.yml}}]"
STORE = "kind: %s\nmetadata: {name: s}\ndata: {%s}"
PLACES = {
    "other files in config": (
        {"a.yaml": "nodeGroup: m\nconfig: {log4j2.properties: 'a = b'}"},
        f"# In a.yaml\n{VARIABLES}",
    ),
    "Elastic's chart": ({"a.yaml": "esJavaOpts: a"}, f"# In a.yaml\n{VARIABLES}"),
    "a block that exists": (
        {"a.yaml": "config: {opensearch.yml: 'a.b: c'}"},
        f"# In a.yaml\nconfig:\n  opensearch.yml: |\n    {KEY}: 700ms\n",
    ),
    "a list in an earlier file": (
        {"a.yaml": "nodeGroup: m\nextraEnvs: [{name: A}]", "b.yaml": "replicas: 5"},
        f"# In a.yaml\n{VARIABLES}",
    ),
    "a shared file would replace another group's list": (
        {
            "a.yaml": "nodeGroup: master",
            "b.yaml": "nodeGroup: data\nroles: [data]\nextraEnvs: [{name: A}]",
            "c.yaml": "opensearchJavaOpts: a",
        },
        f"# In a.yaml\n{VARIABLES}",
    ),
    "a file that the chart may not get": (
        {"a.yaml": NO_CONFIG, "b.yml": f"{KEY}: 2s"},
        f"# In a.yaml\n{VARIABLES}",
    ),
    "Bitnami's chart": (
        {"a.yaml": "master: {masterOnly: true}"},
        f"# In a.yaml\nextraConfig:\n  {KEY}: 700ms\n",
    ),
    "Bitnami's whole file": (
        {"a.yaml": "master: {masterOnly: true}\nconfig: {a.b: c}"},
        f"# In a.yaml\nconfig:\n  {KEY}: 700ms\n",
    ),
    "the operator's chart": (
        {"a.yaml": "cluster: {nodePools: [{component: m, replicas: 3}]}"},
        f"# In a.yaml\ncluster:\n  general:\n    additionalConfig:\n      {KEY}: 700ms\n",
    ),
    "a section from a merge key": (
        {"a.yaml": "x: &x {cluster: {name: a}}\nnodeSets: [{name: m, config: {<<: *x}}]"},
        f"# In a.yaml\nnodeSets:\n  - name: m\n    config:\n      {KEY}: 700ms\n",
    ),
    "a node set's config from a merge key": (
        {"a.yaml": "nodeSets: [&m {name: m, config: {a.b: c}}, {<<: *m, name: n}]"},
        f"# In a.yaml\nnodeSets:\n  - name: m\n    config:\n      {KEY}: 700ms\n",
    ),
    "values as text in a source with no name": (
        {"a.yaml": "kind: Application\nspec: {sources: [{}, {helm: {values: 'nodeGroup: m'}}]}"},
        "# In a.yaml\nspec:\n  sources:\n    - # entry number 2 of this list\n      helm:\n"
        f"        values: |\n          extraEnvs:\n            - name: {KEY}\n"
        "              value: 700ms\n",
    ),
    "a pod": ({"a.yaml": pod("")}, POD_VARIABLES),
    "a ConfigMap that was not passed": (
        {"a.yaml": pod(MOUNT, "configMap: {name: s}")},
        POD_VARIABLES,
    ),
    "a ConfigMap that nothing mounts": (
        {
            "a.yaml": pod("", "configMap: {name: s}"),
            "b.yaml": STORE % ("ConfigMap", f"opensearch.yml: '{KEY}: 2s'"),
        },
        POD_VARIABLES.replace("a.yaml", "a.yaml (Pod p)"),
    ),
    "variables that get a prefix": (
        {
            "a.yaml": pod("envFrom: [{prefix: cluster., configMapRef: {name: s}}]"),
            "b.yaml": STORE % ("ConfigMap", "election.duration: 2s"),
        },
        POD_VARIABLES.replace("a.yaml", "a.yaml (Pod p)"),
    ),
    "a Secret's file, which stringData would replace": (
        {"a.yaml": STORE % ("Secret", f"opensearch.yml: {base64.b64encode(b'a.b: c').decode()}")},
        "# In a.yaml, data.opensearch.yml, decode the base64, add these lines, and encode it "
        f"again:\n{KEY}: 700ms\n",
    ),
    "a Secret's variable": (
        {"a.yaml": STORE % ("Secret", f"{KEY}: {base64.b64encode(b'2s').decode()}")},
        f"# In a.yaml\nstringData:\n  {KEY}: 700ms\n",
    ),
    "flags in command": (
        {"a.yaml": pod(f"command: [opensearch, -E{KEY}=2s]")},
        f"{IN_POD}      command:\n        - -E{KEY}=700ms\n",
    ),
    "flags in a script": (
        {"a.yaml": pod(f"command: [sh, -c], args: ['opensearch -E{KEY}=2s']")},
        f"# In a.yaml, spec.containers[c].args, {FLAG}",
    ),
    "flags in a string": (
        {"a.yaml": compose(f"command: opensearch -E {KEY}=2s")},
        f"# In a.yaml, services.os.command, {FLAG}",
    ),
    "a command that goes round the entry point": (
        {"a.yaml": compose("command: bash -c 'install; bin/opensearch'")},
        f"# In a.yaml, services.os.command, {FLAG}",
    ),
    "a command that ends in the entry point": (
        {"a.yaml": compose("command: bash -c 'install; ./opensearch-docker-entrypoint.sh'")},
        f"# In a.yaml\n{SERVICE_VARIABLES}",
    ),
    "a mounted file": (
        {"a.yaml": compose(f"volumes: ['./node.yml:{YML}']"), "node.yml": "a.b: c"},
        f"# In node.yml\n{KEY}: 700ms\n",
    ),
    "a mounted file that is missing": (
        {"a.yaml": compose(f"volumes: ['./node.yml:{YML}']")},
        f"# In a.yaml\n{SERVICE_VARIABLES}",
    ),
    "a file that the service does not mount": (
        {"a.yaml": compose(""), "b.yml": f"{KEY}: 2s"},
        f"# In a.yaml\n{SERVICE_VARIABLES}",
    ),
    "an env file": (
        {"a.yaml": compose("env_file: node.env"), "node.env": f"{KEY}=2s"},
        f"# In node.env\n{KEY}=700ms\n",
    ),
    "an empty variable that would hide the env file": (
        {"a.yaml": compose(f"env_file: node.env, environment: [{KEY}=]"), "node.env": f"{COUNT}=2"},
        f"# In a.yaml\n{SERVICE_VARIABLES}",
    ),
    "an environment from a merge key": (
        {"a.yaml": compose("<<: *x", top="x-all: &x {environment: [A=b]}")},
        f"# In a.yaml\nx-all:\n  environment:\n    - {KEY}=700ms\n",
    ),
    "an environment that is an alias": (
        {"a.yaml": compose("environment: *x", top="x-env: &x [A=b]")},
        f"# In a.yaml\nx-env:\n  - {KEY}=700ms\n",
    ),
    "an environment from extends": (
        {
            "a.yaml": compose("extends: {file: base.yaml, service: base}"),
            "base.yaml": "services: {base: {environment: {A: b}}}",
        },
        f"# In base.yaml\nservices:\n  base:\n    environment:\n      {KEY}: 700ms\n",
    ),
    "Bitnami's image with a mounted file": (
        {
            "a.yaml": compose(
                f"volumes: ['./node.yml:{BITNAMI}/opensearch.yml']", "bitnami/opensearch"
            ),
            "node.yml": "a.b: c",
        },
        f"# In node.yml\n{KEY}: 700ms\n",
    ),
    "Bitnami's image with a mounted file that is missing": (
        {
            "a.yaml": compose(
                f"volumes: ['./node.yml:{BITNAMI}/opensearch.yml']", "bitnami/opensearch"
            )
        },
        f"# In the mounted file './node.yml'\n{KEY}: 700ms\n",
    ),
    "a forced value": (
        {"a.yml": f"force.{KEY}: 2s"},
        f"# Static: these take effect only after a restart.\nforce.{KEY}: 700ms\n",
    ),
}


@pytest.mark.parametrize(("files", "expected"), PLACES.values(), ids=PLACES)
def test_advice_goes_where_it_works_and_replaces_nothing(files, expected):
    change = advised(files)
    assert outline(change) == expected
    assert "expert settings, and a managed service may not" in change.instructions()


@pytest.mark.parametrize(
    "text", [compose("", "bitnami/opensearch"), pod("", image="bitnami/opensearch")]
)
def test_bitnamis_image_gets_the_file_that_it_merges(text):
    change = advised({"a.yaml": text})
    assert change.instructions().startswith("Add these lines to my_opensearch.yml on every")
    assert f"mount it at {BITNAMI}/my_opensearch.yml" in change.instructions()
    assert change.lines().endswith(f"restart.\n{KEY}: 700ms\n")


def test_each_list_and_block_is_marked_as_a_part():
    env = (
        f"podTemplate: {{spec: {{containers: [{{name: elasticsearch, env: [{{name: {KEY}}}]}}]}}}}"
    )
    lines = advised({"a.yaml": f"nodeSets: [{{name: m, {env}}}]"}).lines()
    marks = [line.index("#") for line in lines.splitlines(keepends=True) if line.endswith(KEEP)]
    assert marks == [14, 10, 2]
    change = advised({"a.yaml": "config: {opensearch.yml: 'a.b: c'}"})
    assert change.lines().endswith(f"|\n    {KEY}: 700ms\n    {KEEP}")
    assert "keep what is there" in change.instructions()


@pytest.mark.parametrize("name", ["no", "1.0", "3", "a: b\n#x", "nœud", "*a", "\u2028", "😀"])
def test_names_and_counts_stay_text(name):
    yaml = YAML(typ="safe", pure=True)
    yaml.version = 1, 1
    pool = {"component": name, "replicas": 3, "additionalConfig": {KEY: "2s"}}
    yaml.dump({"nodePools": [pool]}, text := io.StringIO())
    lines = advised({"a.yaml": text.getvalue()}, leader_check_retry_count=5).lines()
    assert yaml.load(lines) == {
        "nodePools": [{"component": name, "additionalConfig": {COUNT: "5"}}]
    }


def test_only_changed_lines_are_written_and_those_overridden_for_the_run():
    old = read({"a.yml": f"{KEY}: 2s\ncluster.election.max_timeout: 20s"})
    assert Change(old, old.replace(back_off_time=300)).lines().splitlines()[1:] == [
        "cluster.election.back_off_time: 300ms"
    ]
    old = old.replace(duration=1000)
    assert Change(old, old.replace(back_off_time=300)).lines().splitlines()[1:] == [
        "cluster.election.back_off_time: 300ms",
        f"{KEY}: 1s",
    ]
    assert Change(old, old).lines() == ""


def test_without_a_deployment_the_advice_warns_against_a_new_file():
    response = sv.Settings.from_file(DATA / "answers/settings-api/nodes_settings_flat.json")
    for old in (sv.Settings(), response):
        words = Change(old, old.replace(duration=700)).instructions()
        assert "do not create one, since it would replace the default file" in words
        assert "expert settings" in words


def test_advice_names_what_was_not_read():
    text = "kind: HelmRelease\nspec: {valuesFrom: [{name: a}], values: {nodeGroup: m}}"
    assert "the values under valuesFrom in a.yaml" in advised({"a.yaml": text}).instructions()


@pytest.mark.parametrize("path", [("config", "opensearch.yml"), ("esConfig", "elasticsearch.yml")])
def test_an_older_pickle_is_not_advised_a_new_block(path):
    read_now = read({"a.yaml": NO_CONFIG})
    stored = tuple.__new__(Target, (Form("a.yaml", path, "block"), ()))
    old = read_now.replace()._from(read_now._origin._replace(targets=(stored,)))
    old = pickle.loads(pickle.dumps(old))
    assert outline(Change(old, old.replace(duration=700))) == f"# In a.yaml\n{VARIABLES}"
