"""Settings in the files that deploy a cluster. docs/configuration.md has each format's rules."""

import base64
import json
import textwrap
import warnings
from pathlib import Path

import pytest

import splitvote as sv
from support import answers

DURATION = "cluster.election.duration"
CASES = {case["name"]: case for case in answers("config-files.jsonl")}

pytestmark = pytest.mark.usefixtures("empty_folder")


def save(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(textwrap.dedent(text), encoding="utf-8")
    return name


def read(*texts, **keywords):
    paths = [save(f"{index}.yaml", text) for index, text in enumerate(texts)]
    return sv.Cluster.from_file(*paths, latency=1, **keywords)


def facts(cluster):
    return cluster.settings.duration, cluster.nodes, cluster.data_nodes, cluster.settings.server


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_recorded_cases(case):
    path, expected = save(case["file"], case["text"]), case["expect"]
    if "settings" in expected:
        with warnings.catch_warnings(action="ignore" if "refuse" in expected else "error"):
            found = sv.Settings.from_file(path)
        assert found == sv.Settings(**expected["settings"], server=found.server)
    elif "refuse" in expected:
        with pytest.raises(ValueError, match=f"(?i){'|'.join(expected['refuse'])}"):
            sv.Settings.from_file(path)
    else:
        with pytest.warns(UserWarning, match="none of the|single-node"):
            assert sv.Settings.from_file(path) == sv.Settings()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("helm-env-over-file", (3000, 3, 0, "opensearch 3.5")),
        ("esconfig-subchart", (500, 3, 0, "elasticsearch 7.10")),
        ("extraconfig-nested", (2000, 3, 6, "opensearch 3.5")),
        ("operator-pool-over-general", (2000, 3, 6, "opensearch 2.19")),
        ("eck-roles-list", (2000, 3, 4, "elasticsearch 7.10")),
        ("compose-map-anchor", (1500, 2, 1, "opensearch 2.19")),
        ("es8-long-cap", (500, 1, 0, "elasticsearch 8.13")),
        ("tiebreaker-untuned", (500, 3, 0, "elasticsearch 7.10")),
    ],
)
def test_a_file_gives_its_nodes_and_server(name, expected):
    assert facts(read(CASES[name]["text"])) == expected


YML = f"{DURATION}: 2s"
ENV = f"[{{name: {DURATION}, value: 2s}}]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"config: {{opensearch.yml: {{{YML}}}}}", (3, 0, "opensearch 3.5")),
        (f"image: {{tag: '2.10.0'}}\nreplicas: 5\nextraEnvs: {ENV}", (5, 0, "opensearch 2.10")),
        (
            f"image: {{repository: a/opensearch-ours, tag: 1.4}}\nextraEnvs: {ENV}",
            (3, 0, "opensearch 3.5"),
        ),
        (f"imageTag: 8.5.1\nroles: [master]\nextraEnvs: {ENV}", (3, 0, "elasticsearch 8.5")),
        (f"esJavaOpts: -Xmx1g\nextraEnvs: {ENV}", (3, 0, "elasticsearch 7.10")),
        (
            "image: {repository: bitnami/elasticsearch, tag: 8.15.0-debian-12-r3}\n"
            f"config: '{YML}'\n"
            "ingest: {enabled: false}\ncoordinating: {replicaCount: 0}",
            (2, 2, "elasticsearch 8.15"),
        ),
        (
            f"""
            leaders: {{nodeGroup: master, replicas: 5, extraEnvs: {ENV}}}
            stores: {{nodeGroup: data, replicas: 4, roles: [data]}}
            old: {{enabled: false, nodeGroup: old, roles: [master]}}
            worker: {{nodeGroup: general, replicas: 10}}
            opensearch-dashboards: {{replicas: 2, config: {{opensearch_dashboards.yml: "a: b"}}}}
            redis: {{master: {{count: 1}}, replica: {{replicaCount: 3}}}}
            """,
            (5, 4, "opensearch 3.5"),
        ),
        (
            f"cluster: {{general: {{version: 2.19.1, additionalConfig: {{{YML}}}}}}}",
            (3, 0, "opensearch 2.19"),
        ),
        (
            f"eck-elasticsearch: {{version: 9.0.1, nodeSets: [{{count: 3, config: {{{YML}}}}}]}}",
            (3, 0, "elasticsearch 9.0"),
        ),
        (
            f"kind: HelmRelease\nspec: {{values: {{replicas: 7, extraEnvs: {ENV}}}}}",
            (7, 0, "opensearch 3.5"),
        ),
        (
            f"node: {{roles: [master]}}\n{YML}\ncluster.initial_master_nodes: [a, b, c]",
            (3, 0, "opensearch 3.5"),
        ),
    ],
)
def test_charts_are_told_apart(text, expected):
    assert facts(read(text)) == (2000, *expected)


def test_values_files_override_each_other_and_each_node_group_is_a_release():
    common = f"config: {{opensearch.yml: '{YML}'}}\nimage: {{tag: 2.19.1}}"
    assert facts(read(common, "replicas: 5")) == (2000, 5, 0, "opensearch 2.19")
    data = (
        f"nodeGroup: data\nroles: [data]\nreplicas: 9\nconfig: {{opensearch.yml: '{DURATION}: 9s'}}"
    )
    assert facts(read(common, data))[:3] == (2000, 3, 9)
    assert facts(read(common, "nodeGroup: m\nreplicas: 7", data))[:3] == (2000, 7, 9)
    replaced = "config: {opensearch.yml: 'cluster.publish.timeout: 9s'}"
    assert read(common, replaced).settings.duration == 500
    with pytest.raises(ValueError, match="no cluster-manager-eligible node"):
        read(data)


def test_the_charts_roles_beat_those_in_its_file():
    assert read(f"config: {{opensearch.yml: {{node.roles: [data], {YML}}}}}").nodes == 3


def test_bitnami_ignores_extra_config_beside_config_and_passes_on_no_dotted_variable():
    both = f"config: {{{YML}}}\nextraConfig: {{cluster.election.back_off_time: 9s}}"
    with pytest.warns(UserWarning, match="extraConfig was not read"):
        assert read(both).settings == sv.Settings(duration=2000)
    with pytest.raises(ValueError, match="Bitnami's image does not pass"):
        read(f"clusterName: open\nmaster: {{replicaCount: 3}}\nextraEnvVars: {ENV}")


def test_the_operators_variables_beat_its_config_and_pools_give_zones():
    found = read(f"""
        kind: OpenSearchCluster
        spec:
          general: {{version: 2.19.1, additionalConfig: {{{DURATION}: 1s}}}}
          bootstrap: {{additionalConfig: {{cluster.publish.timeout: 1s}}}}
          nodePools:
            - component: a
              replicas: 2
              roles: [master]
              env: {ENV}
              additionalConfig: {{node.attr.zone: x}}
            - component: b
              replicas: 1
              roles: [cluster_manager]
              additionalConfig: {{{YML}}}
              nodeSelector: {{topology.kubernetes.io/zone: y}}
            - {{component: spare, replicas: 0, roles: [master]}}
        """)
    assert (found.settings, found.zones) == (
        sv.Settings(duration=2000, server="opensearch 2.19"),
        tuple("xxy"),
    )


def test_eck_has_old_role_switches_voting_only_nodes_and_variables_in_its_config():
    found = read("""
        kind: Elasticsearch
        spec:
          version: 7.17.3
          nodeSets:
            - name: a
              count: 4
              zoneAwareness: {zones: [x, y, z]}
              config: {cluster: {election: {duration: "${WAIT:9s}"}}}
              podTemplate:
                spec:
                  containers:
                    - {name: sidecar, env: [{name: WAIT, value: 8s}]}
                    - {name: elasticsearch, env: [{name: WAIT, value: 2s}]}
            - {name: b, count: 1, config: {node.voting_only: true, node.attr.zone: z}}
            - {name: c, count: 6, config: {node: {master: false}}}
            - {name: d, count: 2, config: {node.roles: []}}
        """)
    assert (*facts(found), found.zones) == (2000, 5, 8, "elasticsearch 7.17", tuple("xxyzz"))
    assert "include 1 voting_only node" in found.settings.provenance


def stateful_set(name, replicas, container="", volumes="[]"):
    return f"""
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {{name: {name}}}
        spec:
          replicas: {replicas}
          template:
            spec:
              volumes: {volumes}
              containers:
                - {{name: metrics, image: elasticsearch-exporter}}
                - {{name: server, image: "opensearchproject/opensearch:2.19.1", {container}}}
        """


def store(name, data, kind="ConfigMap"):
    return json.dumps({"kind": kind, "metadata": {"name": name}, "data": data})


MOUNT = (
    "volumeMounts: [{name: v, mountPath: /usr/share/opensearch/config/opensearch.yml, subPath: %s}]"
)
VOLUME = "[{name: v, configMap: {name: files}}]"


def test_each_workload_gets_the_file_that_it_mounts():
    files = store("files", {"m.yml": YML, "d.yml": f"node.roles: [data]\n{DURATION}: 9s"})
    sets = [
        stateful_set(name, size, MOUNT % f"{name}.yml", VOLUME)
        for name, size in [("m", 3), ("d", 8)]
    ]
    other = store("other", {"opensearch.yml": f"{DURATION}: 7s"})
    assert facts(read(files, other, *sets)) == (2000, 3, 8, "opensearch 2.19")


def test_variables_come_from_config_maps_secrets_and_each_other():
    secret = store("s", {"WAIT": base64.b64encode(b"2").decode()}, "Secret")
    variables = store("vars", {DURATION: "9s", "cluster.election.back_off_time": "3s"})
    container = f"""envFrom: [{{configMapRef: {{name: vars}}}}], env: [
                    {{name: W, valueFrom: {{secretKeyRef: {{name: s, key: WAIT}}}}}},
                    {{name: {DURATION}, value: $(W)s}}]"""
    found = read(secret, variables, stateful_set("m", 3, container)).settings
    assert (found.duration, found.back_off_time) == (2000, 3000)
    with pytest.raises(ValueError, match="unrendered template or placeholder"):
        read(variables, stateful_set("m", 3, container))


def test_a_list_from_kubectl_and_a_file_that_is_passed_beside_it():
    item = {"kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"opensearch.yml": YML}}
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": [item]})
    assert facts(read(listed, stateful_set("m", 5)))[:2] == (2000, 5)
    mounting = stateful_set("m", 5, MOUNT % "opensearch.yml", VOLUME)
    assert facts(read(mounting, YML))[:2] == (2000, 5)
    with pytest.warns(UserWarning, match="ConfigMap 'files', which could not|none of the"):
        read(mounting)


def compose(*services, top=""):
    lines = (
        f"  n{i}: {{image: 'elasticsearch:8.15.0', {each}}}" for i, each in enumerate(services)
    )
    return "\n".join([top, "services:", *lines])


@pytest.mark.parametrize(
    "value",
    [
        "2s",
        "${NOPE:-2s}",
        "${EMPTY:-2s}",
        "${NOPE-${WAIT}}",
        "$WAIT",
        "${WAIT:?}",
        "${WAIT:+2s}",
        "${IN_FILE}s",
        "$${NOPE:2s}",
    ],
)
def test_compose_interpolates(value, monkeypatch):
    monkeypatch.setenv("WAIT", "2s")
    monkeypatch.setenv("EMPTY", "")
    save(".env", "# ours\nexport IN_FILE='2' # seconds\nWAIT=9s\n")
    assert read(compose(f"environment: ['{DURATION}={value}']")).settings.duration == 2000


def test_compose_has_variables_over_env_files_over_the_mounted_file():
    keys = [f"cluster.election.{name}" for name in ("initial_timeout", "back_off_time", "duration")]
    save("conf/es.yml", "".join(f"{key}: 1s\n" for key in keys))
    save("es.env", "".join(f"{key}=2s\n" for key in keys[1:]))
    service = "volumes: ['./conf/es.yml:/es/config/elasticsearch.yml:ro'], env_file: es.env"
    found = read(compose(f"{service}, environment: {{{DURATION}: 3s}}")).settings
    assert (found.initial_timeout, found.back_off_time, found.duration) == (1000, 2000, 3000)
    assert sv.Settings.from_file("0.yaml", "conf/es.yml") == found
    Path("es.env").unlink()
    with pytest.warns(UserWarning, match="env_file 'es.env', which could not"):
        sv.Settings.from_file("0.yaml")


def test_compose_counts_only_servers_that_run():
    text = compose(
        f"environment: {{{YML}}}, deploy: {{replicas: 3}}",
        "extends: {service: n0}, deploy: {replicas: 1}",
        f"command: [elasticsearch, -E{DURATION}=2s]",
        "command: bash -c 'bin/elasticsearch-certutil ca; echo Waiting for Elasticsearch'",
        "profiles: [debug]",
        "environment: [node.roles=data]",
    )
    assert facts(read(text + "\n  ui: {image: kibana, environment: [node.roles=ui]}")) == (
        2000,
        5,
        1,
        "elasticsearch 8.15",
    )


def test_a_later_compose_file_overrides_by_name():
    first = compose(f"environment: [{DURATION}=9s, cluster.election.back_off_time=3s]")
    found = read(first, f"services: {{n0: {{environment: {{{YML}}}}}}}").settings
    assert (found.duration, found.back_off_time) == (2000, 3000)
    found = read(first, f"services: {{n0: {{environment: !override {{{YML}}}}}}}").settings
    assert (found.duration, found.back_off_time) == (2000, 100)
    save("compose.override.yaml", "")
    with pytest.warns(UserWarning, match="also reads 'compose.override.yaml'"):
        sv.Settings.from_file(save("compose.yaml", first))


def test_compose_can_hold_the_file_itself():
    target = "/usr/share/elasticsearch/config/elasticsearch.yml"
    text = compose(
        f"configs: [{{source: c, target: {target}}}]", top=f"configs: {{c: {{content: '{YML}'}}}}"
    )
    assert read(text).settings.duration == 2000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            compose(f"environment: ['{DURATION}=${{NOPE}}']"),
            "unresolved placeholder: export 'NOPE'",
        ),
        (compose("environment: [CLUSTER_ELECTION_DURATION=2s]"), "is not read from there"),
        (
            compose("environment: [ES_SETTING_CLUSTER_ELECTION_INITIAL_TIMEOUT=2s]"),
            "initial_timeout",
        ),
        (
            compose(f"environment: [{DURATION}=2s, ES_SETTING_CLUSTER_ELECTION_DURATION=3s]"),
            "disagree",
        ),
        (compose(f"environment: [{DURATION}=2s]", ""), "2s on 'n0' but 500ms on 'n1'"),
        (compose("extends: {service: n0}"), "circle"),
        (compose("").replace("8.15.0", "6.8.23"), "Elasticsearch 6.8.*Zen"),
        (compose("").replace("8.15.0", "12.0.0"), "12.0, which splitvote does not know"),
        ("esMajorVersion: 6", "Zen"),
        ("replicas: -1\nnodeGroup: m", "replicas must be from 0"),
        (f"nodeGroup: m\nconfig:\n  opensearch.yml: |\n  {YML}", "spelling and indentation"),
        (
            f"nodeGroup: m\nconfig: {{opensearch.yml: '{DURATION}: {{{{ .Values.x }}}}'}}",
            "template",
        ),
        (
            f"extraEnvs: [{{name: {DURATION}, valueFrom: {{secretKeyRef: {{name: s}}}}}}]",
            "Secret 's'",
        ),
        (
            store("a", {"opensearch.yml": YML}) + store("a", {"opensearch.yml": ""}),
            "two ConfigMaps are named 'a'",
        ),
        (store("a", {"notes.txt": YML}), "is not read from there"),
    ],
)
def test_a_refusal_names_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_several_clusters_or_no_count_need_nodes():
    text = compose(*(f"environment: {{cluster.name: {name}, {YML}}}" for name in "ab"))
    with (
        pytest.warns(UserWarning, match="several clusters"),
        pytest.raises(ValueError, match="pass nodes"),
    ):
        read(text)
    assert read(YML, nodes=5).nodes == 5


def test_a_single_node_has_no_failover():
    with pytest.warns(UserWarning, match="single-node"):
        assert read(f"singleNode: true\nreplicas: 3\nextraEnvs: {ENV}").nodes == 1


def test_an_argument_that_contradicts_the_file_wins_and_says_so():
    text = CASES["operator-pool-over-general"]["text"]
    with pytest.warns(
        UserWarning, match="has 3 eligible nodes and 6 other nodes, but .* 5 eligible"
    ):
        assert read(text, nodes=5).nodes == 5
    with pytest.warns(UserWarning, match="is for OpenSearch 2.19, but OpenSearch 3.1 is used"):
        assert read(text, server="opensearch 3.1").settings.server == "opensearch 3.1"
    assert read(text, server="opensearch 2").settings.server == "opensearch 2"


@pytest.mark.parametrize(
    "other",
    [
        "opensearchHosts: https://a:9200\nreplicas: 1\nconfig: {}",
        "kibanaConfig: {}\nreplicas: 1",
        f"replicas: 5\nconfig: {{opensearch.yml: '{YML}'}}",
        stateful_set("rendered", 5, f"env: {ENV}"),
    ],
)
def test_another_charts_values_or_the_same_nodes_again_change_nothing(other):
    assert facts(read(f"replicas: 5\nconfig: {{opensearch.yml: '{YML}'}}", other))[:2] == (2000, 5)


def test_the_default_node_group_need_not_be_named():
    masters = f"replicas: 5\nroles: [master]\nesConfig: {{elasticsearch.yml: '{YML}'}}"
    data = "nodeGroup: data\nroles: [data]"
    assert facts(read(masters, data))[:3] == facts(read(data, masters))[:3] == (2000, 5, 3)


def test_a_patch_changes_a_workload_and_adds_none():
    patch = "kind: StatefulSet\nmetadata: {name: m}\nspec: {replicas: 5}"
    with pytest.warns(UserWarning, match="taken as a patch"):
        assert facts(read(stateful_set("m", 3, f"env: {ENV}"), patch))[:2] == (2000, 5)


@pytest.mark.parametrize(
    "service",
    [
        "build: ., environment: [ES_JAVA_OPTS=-Xmx1g]",
        "image: fluentd-elasticsearch",
        "image: flink, environment: [cluster.evenly-spread-out-slots=true]",
        "image: elasticsearch, entrypoint: [bash, /init-entrypoint.sh]",
        "image: elasticsearch, command: [bash, -c, 'chown \"elasticsearch\" /data']",
        "image: elasticsearch, environment: [discovery.type=single-node]",
        "image: elasticsearch, environment: ['discovery.type=$${TYPE:single-node}']",
    ],
)
def test_what_is_no_member_is_not_counted(service):
    text = compose(*[f"environment: {{{YML}}}"] * 3) + f"\n  other: {{{service}}}"
    assert facts(read(text))[:3] == (2000, 3, 0)


@pytest.mark.parametrize(
    "text",
    [
        compose(f"environment: {{{YML}}}", top="include: [more.yml]"),
        f"kind: HelmRelease\nspec: {{valuesFrom: [{{name: a}}], values: {{extraEnvs: {ENV}}}}}",
        f"extraEnvs: {ENV}\nextraVolumeMounts: [{{mountPath: /config/opensearch.yml}}]",
    ],
)
def test_a_source_that_is_not_followed_is_warned_of(text):
    with pytest.warns(UserWarning, match="not read|could not be read"):
        assert read(text).settings.duration == 2000
