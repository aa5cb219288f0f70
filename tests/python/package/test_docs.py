"""The examples in the README, the manual and the notebooks run, and what they refer to exists."""

import re
import shlex
import shutil

import dask
import nbformat
import pytest
from nbclient import NotebookClient
from ruamel.yaml import YAML

import splitvote as sv
from splitvote._cli import main
from support import DATA, ROOT

PAGES = [
    page for folder in (".", "docs", "notebooks") for page in sorted((ROOT / folder).glob("*.md"))
]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
@pytest.mark.slow
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, tmp_path, monkeypatch, request):
    text, names = page.read_text(encoding="utf-8"), {}
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "notebooks/opensearch.yml", tmp_path)
    shutil.copy(ROOT / "docs/values.yaml", tmp_path)
    shutil.copy(DATA / "answers/settings-api/nodes_settings_flat.json", "nodes.json")
    shutil.copy(DATA / "answers/settings-api/cluster_settings_defaults_flat.json", "cluster.json")
    shutil.copytree(sv.example_logs(), tmp_path / "logs")
    shutil.make_archive("bundle", "zip", sv.example_logs())
    address = request.getfixturevalue("client").scheduler.address if "Client()" in text else None
    with dask.config.set(scheduler_address=address):
        for code in blocks(text, "python"):
            exec(code, names)
    for line in "".join(blocks(text, "sh")).splitlines():
        if line.startswith("splitvote "):
            assert main(shlex.split(line, comments=True)[1:]) == 0
    for link in re.findall(r"\]\((?!https:)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_each_lean_name_has_its_function_and_its_test():
    tests = "".join(p.read_text() for p in ROOT.glob("tests/**/*") if p.suffix in (".py", ".rs"))
    text = (ROOT / "docs/model.md").read_text(encoding="utf-8").partition("| Lean name |")[2]
    rows = re.findall(r"^\| .* \| `([\w.]+)` \| `(\w+)` \|$", text, re.MULTILINE)
    assert len(rows) == text.count("\n| ") > 0
    for function, test in rows:
        assert callable(eval(f"sv.{function}", {"sv": sv}))
        assert re.search(rf"(fn|def) {test}\(", tests), test


def execute(notebook):
    resources = {"metadata": {"path": ROOT / "notebooks"}}
    NotebookClient(notebook, resources=resources).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
@pytest.mark.slow
def test_a_notebook_draws_a_picture_without_a_warning(path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")  # the kernel must use its own
    outputs = execute(nbformat.read(path, as_version=4))
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output for output in outputs if "Warning" in output.get("text", "")]


@pytest.mark.slow
def test_a_long_call_in_a_notebook_shows_a_widget():
    code = "import splitvote as sv; sv._progress.QUIET_SECONDS = 0; _ = sv.sweep(3, 1, 9, 10)"
    outputs = execute(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]))
    assert "application/vnd.jupyter.widget-view+json" in outputs[0]["data"]


@pytest.mark.slow
def test_the_answer_that_the_readme_quotes_is_what_diagnose_prints(run):
    logs = shlex.quote(str(DATA / "incidents/recorded/paused/logs"))
    printed = run(f"diagnose {logs} --seed 1").splitlines()
    [quoted] = blocks((ROOT / "README.md").read_text(encoding="utf-8"), "text")
    assert set(quoted.splitlines()) <= set(printed)


@pytest.mark.slow
def test_the_checks_page_quotes_what_it_prints_and_its_workflow_runs(run, tmp_path):
    text = (ROOT / "docs/check.md").read_text(encoding="utf-8")
    shutil.copy(ROOT / "docs/values.yaml", tmp_path)
    printed = run(blocks(text, "sh")[0].removeprefix("splitvote "))
    assert set(blocks(text, "text")[0].splitlines()) <= set(printed.splitlines())
    shutil.copytree(sv.example_logs(), tmp_path / "logs")
    (tmp_path / "logged.yaml").write_text("cluster.election.initial_timeout: 100ms\n")
    [job] = YAML(typ="safe").load(blocks(text, "yaml")[0])["jobs"].values()
    [line] = (step["run"] for step in job["steps"] if "--junit" in step.get("run", ""))
    # The example's logs are of slow nodes, which loop in a cold start.
    assert "cold_start is missed" in run(line.removeprefix("splitvote "), 3)
    assert (tmp_path / job["steps"][-1]["with"]["path"]).exists()


def test_the_citation_and_the_changelog_are_of_this_version():
    assert f"\n## {sv.__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert YAML(typ="safe").load(ROOT / "CITATION.cff")["version"] == sv.__version__
