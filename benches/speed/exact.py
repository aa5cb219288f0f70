"""Times the exact probability, beside the model checker Storm if stormpy is installed."""

import importlib.util
import math
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import splitvote as sv

from .timing import header, row, seconds, shortest, span


def _unequal(n: int) -> sv.Round:
    return sv.Round([10_000 + 137 * i for i in range(n)], [53 * i % 1000 for i in range(n)])


def run() -> None:
    rounds = {
        "5 equal, M = 200": sv.Round.equal(5, 200),
        "5 equal, M = 2^63": sv.Round.equal(5, 2**63),
        "5 unequal": _unequal(5),
        "100 unequal": _unequal(100),
        "1,000 equal": sv.Round.equal(1000, 10_000),
    }
    header("Candidates", "Float", "Fraction")
    for name, round_ in rounds.items():
        call = partial(sv.contested_probability, round_, 10)
        repeats = 1000 if round_.n < 10 else 1
        row(name, *(span(shortest(partial(call, exact), repeats)) for exact in (False, True)))
    _questions()
    if importlib.util.find_spec("stormpy"):
        print(f"\nStorm at n = 5, M = 200: {span(seconds(partial(_storm, 5, 200, 10)))}")
    else:
        print("\nInstall stormpy to compare with Storm.")


def _questions() -> None:
    bounds, four = np.arange(1000, 101_000), sv.Round.equal(4, 10_000)
    calls = {
        "Split vote, 4 of 5": partial(sv.split_vote_probability, four, 100, 5),
        "Split vote, 90 unequal of 101": partial(sv.split_vote_probability, _unequal(90), 100, 101),
        "smallest_m_min, n = 5": partial(sv.smallest_m_min, 5, 100, 0.01),
        "smallest_m_min, n = 1,000, a target of 1e-12": partial(
            sv.smallest_m_min, 1000, 100, 1e-12
        ),
        "worst_case_bound, n = 5": partial(sv.worst_case_bound, 5, 100, 10_000),
        "100,000 bounds, as an array": partial(sv.contested_bound, 5, 100, bounds),
        "The same, one by one": lambda: [sv.contested_bound(5, 100, m) for m in bounds.tolist()],
    }
    print()
    header("Question", "Time")
    for name, call in calls.items():
        row(name, span(shortest(call, 3)))


def _storm(n: int, bound: int, delta: int) -> None:
    """Builds and checks a Markov chain whose state is the two smallest delays so far."""
    import stormpy

    draws = " + ".join(
        f"1/{bound}:(drawn'=drawn+1)&(first'=min(first,{d}))&(second'=min(second,max(first,{d})))"
        for d in range(1, bound + 1)
    )
    source = f"""dtmc
        module round
            drawn: [0..{n}] init 0;
            first: [1..{bound}] init {bound};
            second: [1..{bound}] init {bound};
            [] drawn < {n} -> {draws};
        endmodule"""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "round.pm")).write_text(source)
        program = stormpy.parse_prism_program(str(path))
    query = stormpy.parse_properties(f"P=? [F drawn={n} & second-first<{delta}]", program)
    model = stormpy.build_model(program, query)
    found = stormpy.model_checking(model, query[0])[model.initial_states[0]]
    assert math.isclose(found, sv.contested_probability(sv.Round.equal(n, bound), delta))
