"""The layers are as docs/architecture.md says."""

import ast
import re
import typing

import splitvote as sv
from splitvote._cli import contention, scenario
from support import ROOT

PACKAGE = ROOT / "python/splitvote"


def imported(path):
    """The parts of the package that a module imports from, such as "_render"."""
    own = path.relative_to(PACKAGE).parts
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == len(own):
            yield from [node.module.split(".")[0]] if node.module else [a.name for a in node.names]


def users(part):
    paths = (path for path in PACKAGE.rglob("*.py") if part in imported(path))
    return {path.relative_to(PACKAGE).parts[0] for path in paths}


def test_the_command_line_is_flags_public_calls_and_a_renderer():
    used = {part for path in PACKAGE.glob("_cli/*.py") for part in imported(path)}
    assert used == {"_arguments", "_render", "_text", "_warn"}
    assert not re.search(
        r"\bsv\._[a-z]", "".join(map(type(PACKAGE).read_text, PACKAGE.glob("_cli/*.py")))
    )


def test_results_reach_the_renderer_through_one_base_class():
    assert users("_render") == {"_answer.py", "_cli"}


def test_no_lower_layer_names_a_flag_or_a_python_name():
    flag = re.compile(r"--(ping|latency|logs|pause|failure|nodes|server|trials|config|require)\b")
    lower = [p for p in PACKAGE.rglob("*.py") if not {"_cli", "_render"} & set(p.parts)]
    assert [path.name for path in lower if flag.search(path.read_text())] == []
    core = re.compile(rf"{flag.pattern}|faults\.LEADER|\bsv\.")
    assert [path.name for path in ROOT.glob("src/**/*.rs") if core.search(path.read_text())] == []


def test_the_flags_offer_the_librarys_choices():
    def choices(function, name):
        hint = typing.get_type_hints(function)[name]
        parts = [hint, *typing.get_args(hint)]
        return next(typing.get_args(x) for x in parts if typing.get_origin(x) is typing.Literal)

    assert set(scenario.FAILURES) == set(choices(sv.simulate_failover, "failure"))
    assert set(contention.METHODS) == set(choices(sv.sweep, "method"))
    assert set(contention.GENERATORS) == set(choices(sv.sweep, "generator"))
