"""Times the server's back-off beside a Numba loop, and the default calls for its rare tail."""

from functools import partial

import splitvote as sv

from .peers import numba_back_off_hits
from .sampler import PATHS, on_path
from .timing import best, header, row, shortest, span

TRIALS = 10**6
# The margin and the rounds. Few trials last in the first case, and nearly all in the last.
CASES = [(75, 10), (75, 3), (1000, 10)]


def run() -> None:
    header("δ", "Rounds", "n", "Numba", *PATHS)
    for delta, rounds in CASES:
        for n in (3, 5, 9):
            case = sv.BackOff(sv.Settings(), n), delta, rounds, TRIALS
            peer = partial(numba_back_off_hits, *case)
            ours = partial(sv.estimate_all_contested, *case, rng=1, threads=1)
            # A wrong peer must not set the pace.
            low, high = sv.Estimate.from_counts(peer(), TRIALS).confidence_interval(1 - 1e-6)
            assert low < ours().value < high
            times = best({"Numba": peer} | {path: on_path(path, ours) for path in PATHS}, 15)
            ratios = (f"{times['Numba'] / times[path]:.1f}×" for path in PATHS)
            row(f"{delta:,}", rounds, n, f"{TRIALS / times['Numba'] / 1e6:.1f}", *ratios)
    print("\nNumba is in millions of trials a second, and each path is a ratio to it.\n")
    _default_calls()


def _default_calls() -> None:
    five = sv.BackOff(sv.Settings(), 5)
    count = partial(sv.rounds_until_uncontested, five, 75, rng=1)
    calls = {
        "The conditional method, 20 rounds": partial(
            sv.estimate_all_contested, five, 75, 20, rng=1, method="conditional"
        ),
        **{
            f"`rounds_until_uncontested`, `sf({k})`": lambda k=k: count().sf(k)
            for k in (5, 20, 100)
        },
    }
    header("Default call", "Value", "Standard error", "Time")
    for name, call in calls.items():
        found = call()
        row(name, f"{found:.2g}", f"{found.stderr / found.value:.1%}", span(shortest(call, 3)))
