"""Every public name explains itself, to `?`, to a type checker and in the reference manual."""

import doctest
import inspect
import pkgutil
import re
import typing

import docstring_parser
import pytest

import splitvote as sv
from support import DATA, ROOT, run_python

LINES = (DATA / "stored/interface.txt").read_text().splitlines()
# The public names, each with whether users call it.
NAMES = {line.partition("(")[0]: "(" in line for line in LINES if line.startswith("splitvote.")}
# Every number has these, and they mean the usual thing.
del NAMES["splitvote.Estimate.real"], NAMES["splitvote.Estimate.imag"]


def is_field(name):
    owner, _, last = name.rpartition(".")
    member = getattr(pkgutil.resolve_name(owner), last, None)
    return not (callable(member) or isinstance(member, property))


FIELDS = [name for name in NAMES if is_field(name)]
DOCUMENTED = [name for name in NAMES if name not in FIELDS]
FUNCTIONS = [name for name in DOCUMENTED if inspect.isroutine(pkgutil.resolve_name(name))]


def parsed(thing):
    return docstring_parser.parse(inspect.getdoc(thing), docstring_parser.Style.GOOGLE)


def described(thing):
    return [entry.arg_name.lstrip("*") for entry in parsed(thing).params]


@pytest.mark.parametrize("name", [*DOCUMENTED, "splitvote.faults.LEADER", "splitvote.plot"])
def test_each_has_an_example_that_can_be_pasted(name):
    """Pytest runs the examples as doctests."""
    examples = doctest.DocTestParser().get_examples(pkgutil.resolve_name(name).__doc__)
    assert any(re.match("import splitvote|from splitvote", e.source) for e in examples[:2])


@pytest.mark.parametrize("name", [name for name, is_called in NAMES.items() if is_called])
def test_each_call_has_its_arguments_result_and_errors(name):
    thing = pkgutil.resolve_name(name)
    arguments = [p for p in inspect.signature(thing).parameters if p != "self"]
    assert described(thing) == arguments
    if inspect.isroutine(thing) and typing.get_type_hints(thing)["return"] is not type(None):
        assert parsed(thing).returns
    if arguments and thing not in (sv.Estimate, sv.Interval, sv.prevote.Step):  # which are results
        assert parsed(thing).raises


@pytest.mark.parametrize("name", FIELDS)
def test_each_field_is_described_by_its_class(name):
    owner, _, field = name.rpartition(".")
    assert field in described(pkgutil.resolve_name(owner))


@pytest.mark.parametrize("name", DOCUMENTED)
def test_type_hints_resolve(name):
    thing = pkgutil.resolve_name(name)
    if inspect.isclass(thing):
        assert set(getattr(thing, "__match_args__", ())) <= set(typing.get_type_hints(thing))
        thing = thing.__init__
    if inspect.isroutine(thing := getattr(thing, "fget", thing)):
        annotated = getattr(thing, "__annotations__", {})
        assert typing.get_type_hints(thing).keys() == annotated.keys()


@pytest.mark.slow
def test_type_hints_load_their_libraries_only_when_asked():
    code = """
        import sys, typing, splitvote as sv
        print(sorted({"matplotlib", "pandas", "scipy", "xarray"} & set(sys.modules)))
        print(typing.get_type_hints(sv.plot.timeline)["return"].__name__)
    """
    assert run_python(code).split() == ["[]", "Axes"]


def literals(hint):
    if typing.get_origin(hint) is typing.Literal:
        return set(typing.get_args(hint))
    return set().union(*map(literals, typing.get_args(hint)))


def choices():
    round_, cluster = sv.Round([9, 9]), sv.Cluster(3, 1)
    failovers, ds = sv.simulate_failover(cluster, 8), sv.sweep(2, 1, 9, method="exact")
    grid = sv.sweep_failover(cluster, {"disk": [1, 2], "apply": [1, 2]}, 8)
    return {
        round_.sample: (1,),
        sv.estimate_contested: (round_, 1),
        sv.estimate_all_contested: (round_, 1, 1),
        sv.estimate_split_vote: (round_, 1, 2),
        sv.rounds_until_uncontested: (round_, 1),
        sv.smallest_m_min: (2, 1, 0.5),
        sv.sweep: (2, 1, 9),
        sv.simulate_failover: (cluster,),
        sv.sweep_failover: (cluster, {"disk": 1}),
        sv.headroom: (cluster, "disk", 1000),
        sv.tune: (cluster,),
        sv.predict: (sv.Evidence(nodes=3, latency=1),),
        failovers.quantile: (0.5,),
        sv.plot.contention: (ds,),
        sv.plot.tightness: (ds,),
        sv.plot.heatmap: (ds,),
        sv.plot.failover: (failovers,),
        sv.plot.failover_curve: (grid,),
        sv.plot.failover_map: (grid,),
    }


def test_each_literal_lists_just_the_choices_that_are_accepted():
    checked = set()
    for function, given in choices().items():
        for argument, hint in typing.get_type_hints(function).items():
            if options := literals(hint):
                call = inspect.signature(function).bind(*given)
                call.arguments[argument] = "?"
                with pytest.raises(ValueError, match=f"{argument} must be one of") as refusal:
                    function(*call.args, **call.kwargs)
                assert set(re.findall(r"'(\w+)'", str(refusal.value))) == options
                assert all(f'"{option}"' in function.__doc__ for option in options)
                checked.add((function.__name__, argument))
    defaults = {
        (name.rpartition(".")[2], parameter.name)
        for name in FUNCTIONS
        for parameter in inspect.signature(pkgutil.resolve_name(name)).parameters.values()
        if isinstance(parameter.default, str)
    }
    assert defaults <= checked


def test_the_reference_manual_has_every_name():
    pages = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/reference/*.rst"))
    listed = re.findall(r"^\.\. auto\w+:: (\S+)$", pages, re.MULTILINE)
    assert sorted(listed) == sorted(f"splitvote.{name}" for name in sv.__all__)
