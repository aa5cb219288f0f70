"""Compose's rules for paths and env files. The values are those that `docker-compose config` 5.5.1
gives for the same projects."""

import warnings
from pathlib import Path

import pytest

import splitvote as sv
from splitvote._config.formats.interpolation import Variables
from splitvote._config.source import File, Remarks
from support import answers

pytestmark = pytest.mark.usefixtures("empty_folder")

KEY = "cluster.election.duration"
RIGHT, WRONG = f"{KEY}=700ms\n", f"{KEY}=900ms\n"
RIGHT_YML, WRONG_YML = f"{KEY}: 700ms\n", f"{KEY}: 900ms\n"
FOLDER = "/usr/share/opensearch/config"
YML = f"{FOLDER}/opensearch.yml"
IMAGE = "image: 'opensearchproject/opensearch:2.19.1'"


def service(*keys, name="a"):
    return f"services:\n  {name}: {{{', '.join(keys)}}}\n"


def save(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


# The duration, the nodes, and what is named as unread.
RECORDED = {
    "compose-file-env": (500, 1, ("the Compose file 'b.yaml'",)),
    "override-other-ext": (500, 1, ("the Compose file 'compose.override.yml'",)),
    "profiles-spaces": (500, 3, ()),
}


@pytest.mark.parametrize("case", answers("compose.jsonl"), ids=lambda case: case["name"])
def test_the_recorded_projects(case):
    save(case["files"])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = sv.Cluster.from_file(*case["read"], latency=1)
    unread = found.settings._origin.unread
    assert (found.settings.duration, found.nodes, unread) == RECORDED.get(
        case["name"], (700, 1, ())
    )
    assert sum("also reads" in str(each.message) for each in caught) == len(unread)
    if unread:
        whole = sv.Settings.from_file(*case["read"], unread[0].split("'")[1])
        assert (whole.duration, whole._origin.unread) == (700, ())


FIRST = {"top/compose.yaml": service(IMAGE)}
# Each is read as top/compose.yaml and top/sub/b.yaml, and gives 700ms.
PROJECTS = {
    "volume": {
        "top/sub/b.yaml": service(f"volumes: ['./o.yml:{YML}']"),
        "top/o.yml": RIGHT_YML,
        "top/sub/o.yml": WRONG_YML,
    },
    "folder": {
        "top/sub/b.yaml": service(f"volumes: [{{type: bind, source: conf, target: {FOLDER}/}}]"),
        "top/conf/opensearch.yml": RIGHT_YML,
        "top/sub/conf/opensearch.yml": WRONG_YML,
    },
    "file over folder": {
        "top/sub/b.yaml": service(f"volumes: ['./o.yml:{YML}', './conf:{FOLDER}']"),
        "top/o.yml": RIGHT_YML,
        "top/conf/opensearch.yml": WRONG_YML,
    },
    "config": {
        "top/compose.yaml": service(IMAGE, f"configs: [{{source: c, target: {YML}}}]"),
        "top/sub/b.yaml": "configs: {c: {file: o.yml}}",
        "top/o.yml": RIGHT_YML,
        "top/sub/o.yml": WRONG_YML,
    },
    "secret": {
        "top/sub/b.yaml": service(f"secrets: [{{source: c, target: {YML}}}]")
        + "secrets: {c: {file: o.yml}}",
        "top/o.yml": RIGHT_YML,
    },
    "dotenv": {
        "top/sub/b.yaml": service(f"environment: ['{KEY}=$D']"),
        "top/.env": "D=700ms\n",
        "top/sub/.env": "D=900ms\n",
        ".env": "D=900ms\n",
    },
    "a first file with no service": {
        "top/compose.yaml": "networks: {n: {}}",
        "top/sub/b.yaml": service(IMAGE, "env_file: x.env"),
        "top/x.env": RIGHT,
        "top/sub/x.env": WRONG,
    },
    "through a folder that is not there": {
        "top/sub/b.yaml": service("env_file: none/../x.env"),
        "top/x.env": RIGHT,
    },
    "extends": {
        "top/sub/b.yaml": service("extends: {file: lib/c.yaml, service: c}"),
        "top/lib/c.yaml": service("extends: {file: deep/d.yaml, service: d}", name="c"),
        "top/lib/deep/d.yaml": "services: {d: {extends: e}, e: {env_file: x.env}}",
        "top/lib/deep/x.env": RIGHT,
        "top/lib/x.env": WRONG,
        "top/x.env": WRONG,
    },
    "an extended file has the project's variables": {
        "top/sub/b.yaml": service("extends: {file: lib/c.yaml, service: a}"),
        "top/lib/c.yaml": service(f"volumes: ['./$F:{YML}']"),
        "top/.env": "F=o.yml\n",
        "top/lib/.env": "F=other.yml\n",
        "top/lib/o.yml": RIGHT_YML,
        "top/o.yml": WRONG_YML,
    },
    "extends comes before merging": {
        "top/compose.yaml": service(IMAGE, "extends: base")
        + f"  base: {{image: kibana, environment: [{KEY}=700ms]}}",
        "top/sub/b.yaml": service(f"environment: [{KEY}=900ms]", name="base"),
    },
    "extends in a later file beats an earlier file": {
        "top/compose.yaml": service(IMAGE, f"environment: [{KEY}=900ms]"),
        "top/sub/b.yaml": service("extends: base")
        + f"  base: {{{IMAGE}, environment: [{KEY}=700ms]}}",
    },
    "a repeated env file keeps its place": {
        "top/compose.yaml": service(IMAGE, "env_file: [x.env, y.env]"),
        "top/sub/b.yaml": service("env_file: x.env"),
        "top/x.env": WRONG,
        "top/y.env": RIGHT,
    },
    "the project beats environment beats env files, as variables": {
        "top/sub/b.yaml": service("env_file: x.env", "environment: {A: '9', B: '0'}"),
        "top/.env": "A=7\n",
        "top/x.env": f"A=9\nB=9\nC=0\n{KEY}=$A$B${{C}}ms\n",
    },
    "a variable in a name": {
        "top/sub/b.yaml": service("environment: [$PAIR]"),
        "top/.env": f"PAIR={RIGHT}",
    },
}


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_a_project_of_several_files(files):
    save(FIRST | files)
    found = sv.Settings.from_file("top/compose.yaml", "top/sub/b.yaml")
    assert (found.duration, found._origin.unread) == (700, ())


ENV_FILES = {
    'A="ab"cd\nB="1" C=2 # 3\n': {"A": "ab", "B": "1", "C": "2"},
    "A=a#b\nB=a #b\nC= #b\nD=a\t#b": {"A": "a#b", "B": "a", "C": "#b", "D": "a\t#b"},
    "A: 1\nB:2\n C = 3 \nexport  D=4\nexportE=": {
        "A": "1",
        "B": "2",
        "C": "3",
        "D": "4",
        "exportE": "",
    },
    r'A="a\nb\$P\"c\\d\qe\0101$P"': {"A": 'a\nb$P"c\\d\\qeAp'},
    r"A='a\'b\n$P\\'": {"A": r"a'b\n$P\\"},
    'A="a\nB=b"\n': {"A": "a\nB=b"},
    "a-b[0].é=$$x$1$": {"a-b[0].é": "$x$1$"},
    "A=1\nA\nP \nNOPE\n": {"A": "1", "P": "p"},
    "P=own\nB=$P\nC=1\nD=$C\nC=2\n": {"P": "own", "B": "p", "C": "2", "D": "1"},
}
RAW_FILES = {'A="a\n # b\n  B=$P # c \nP\nNOPE\n': {"A": '"a', "B": "$P # c ", "P": "p"}}


@pytest.mark.parametrize(("text", "expected"), (ENV_FILES | RAW_FILES).items())
def test_an_env_file(text, expected):
    save({".env": "P=p\n", "x.env": text})
    variables = Variables(File("compose.yaml", Path()), Remarks())
    found = variables.read({Path("x.env"): text in RAW_FILES}, {})
    assert {name: entry.text for name, entry in found.items()} == expected


@pytest.mark.parametrize(
    ("line", "more"),
    [*((line, "") for line in ('A="secret', "a b=secret", "a/b=secret")), ("a =secret", "raw")],
)
def test_a_bad_line_is_refused_by_its_number_and_not_quoted(line, more):
    entry = f"{{path: x.env, format: '{more}'}}"
    save({"c.yaml": service(IMAGE, f"env_file: [{entry}]"), "x.env": f"# a\nB=1\n{line}\n"})
    with pytest.raises(ValueError, match=r"x\.env: line 3 is not NAME=value") as caught:
        sv.Settings.from_file("c.yaml")
    assert "secret" not in str(caught.value)


def test_other_files_can_stand_in_for_dotenv(monkeypatch):
    text = service(IMAGE, f"environment: ['{KEY}=${{D:-600ms}}']")
    save({"top/c.yaml": text, "top/.env": "D=900ms\n", "o.env": "D=700ms\n"})
    monkeypatch.setenv("COMPOSE_DISABLE_ENV_FILE", "1")
    assert sv.Settings.from_file("top/c.yaml").duration == 600
    monkeypatch.setenv("COMPOSE_ENV_FILES", "o.env")
    assert sv.Settings.from_file("top/c.yaml").duration == 700


@pytest.mark.parametrize(
    ("name", "dotenv"),
    [
        ("prod.yaml", ""),
        ("prod.yaml", "COMPOSE_FILE=a:b"),
        ("compose.yml", "COMPOSE_FILE=compose.yml"),
    ],
)
def test_an_override_that_compose_would_not_read_is_not_missed(name, dotenv):
    text = service(IMAGE, f"environment: [{KEY}=700ms]")
    save({name: text, ".env": dotenv, "compose.override.yml": "", "prod.override.yaml": ""})
    assert sv.Settings.from_file(name)._origin.unread == ()


def test_an_override_of_comments_is_missed_only_if_it_is_not_passed():
    files = {"compose.yml": service(IMAGE, f"environment: [{KEY}=700ms]")}
    save(files := files | {"compose.override.yml": "# nothing yet"})
    assert sv.Settings.from_file(*files)._origin.unread == ()
    with pytest.warns(UserWarning, match="also reads"):
        sv.Settings.from_file("compose.yml")


def test_a_service_extends_only_one_of_its_own_file():
    save({"a.yaml": service(IMAGE), "b.yaml": service("extends: a", name="b")})
    with pytest.raises(ValueError, match=r"b\.yaml has no service 'a'"):
        sv.Settings.from_file("a.yaml", "b.yaml")
