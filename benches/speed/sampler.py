"""Times the direct sampler beside NumPy and Numba, and beside merely drawing its random bits."""

import os
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import splitvote as sv
from splitvote import _core

from .peers import numba_hits, numpy_hits, rough_numpy_hits
from .timing import Call, best, header, row, span

LEVELS = ["scalar", "neon"] if sv.simd_level() == "neon" else ["scalar", "avx2", "avx512"]
# The SIMD code paths that this processor can run, the widest first.
PATHS = LEVELS[LEVELS.index(sv.simd_level()) :: -1]
# Draws in one timed call, so that a call lasts about as long for each contestant and every n.
DRAWS = {"peer": 2 * 10**7, "rough": 10**8, "pcg": 2 * 10**7, "fast": 5 * 10**8}
FIVE = sv.Round.equal(5, 10_000)


class Workload(NamedTuple):
    round: sv.Round
    delta: int
    rounds: int = 1


class Entrant(NamedTuple):
    """A call to time, and the number of trials that it runs."""

    call: Call
    trials: int


def on_path(path: str, call: Call) -> Call:
    """Wrap `call` so that it runs on this SIMD path."""
    return patch.dict(os.environ, SPLITVOTE_SIMD=path)(lambda: call())


def _ours(workload: Workload, generator: str, path: str, threads: int = 1) -> Entrant:
    trials = DRAWS[generator] // workload.round.n // (4 if path == "scalar" else 1)
    given = {"rng": 1, "generator": generator, "threads": threads}
    return Entrant(
        on_path(path, partial(sv.estimate_all_contested, *workload, trials, **given)), trials
    )


def _bits_only(n: int, path: str) -> Entrant:
    """Draws the fast generator's bits and does nothing with them, which is its speed's ceiling."""
    trials = DRAWS["fast"] // n
    return Entrant(on_path(path, partial(_core.draws_only, n * trials)), trials)


def _rates(workload: Workload, entrants: dict[str, Entrant]) -> tuple[float, dict[str, float]]:
    """Time the entrants and both peers. Returns trials a second: the faster peer's, and everyone's.

    Each peer is first checked against the exact probability, so that a wrong one cannot set the
    pace.
    """
    round_, delta, rounds = workload
    trials = DRAWS["peer"] // round_.n
    for name, peer in {"NumPy": numpy_hits, "Numba": numba_hits}.items():
        call = partial(peer, round_, delta, trials, rounds)
        low, high = sv.Estimate.from_counts(call(), trials).confidence_interval(1 - 1e-6)
        assert low < sv.contested_probability(round_, delta) ** rounds < high
        entrants = entrants | {name: Entrant(call, trials)}
    times = best({name: entrant.call for name, entrant in entrants.items()}, 15)
    rates = {name: entrant.trials / times[name] for name, entrant in entrants.items()}
    return max(rates["NumPy"], rates["Numba"]), rates


def headline() -> None:
    speeds, ratios = ("NumPy", "Numba", "Rough NumPy", "fast"), ("fast", "Bits only")
    header("Path", "n", *speeds, *(f"{name}, ratio" for name in ratios), "Two threads")
    for path in PATHS:
        for n in (3, 5, 9):
            workload, trials = Workload(sv.Round.equal(n, 10_000), 100), DRAWS["rough"] // n
            rough = partial(rough_numpy_hits, workload.round, workload.delta, trials)
            assert abs(rough() / trials / sv.contested_probability(workload.round, 100) - 1) < 0.01
            peer, rates = _rates(
                workload,
                {
                    "Rough NumPy": Entrant(rough, trials),
                    "fast": _ours(workload, "fast", path),
                    "Bits only": _bits_only(n, path),
                    "two": _ours(workload, "fast", path, threads=2),
                },
            )
            row(
                path,
                n,
                *(f"{rates[name] / 1e6:,.0f}" for name in speeds),
                *(f"{rates[name] / peer:.1f}×" for name in ratios),
                f"{rates['two'] / rates['fast']:.2f}×",
            )
    print("\nMillions of rounds a second. Ratios are to the faster of NumPy and Numba.")
    peer, rates = _rates(Workload(FIVE, 100), {"pcg": _ours(Workload(FIVE, 100), "pcg", PATHS[0])})
    print(f"With five timers, pcg has a ratio of {rates['pcg'] / peer:.2f}×.")


def other_cases() -> None:
    unequal = sv.Round([100, 200, 300, 5000, 9999], [0, 30, 5, 70, 11])
    staggered = sv.Round([9000, 10_000, 11_000, 12_000, 13_000], [0, 50, 100, 150, 200])
    workloads = {
        "M = 100": Workload(sv.Round.equal(5, 100), 10),
        "M = 10^9": Workload(sv.Round.equal(5, 10**9), 10**7),
        "M = 2^50": Workload(sv.Round.equal(5, 2**50), 2**43),
        "M = 70,000, δ = 1": Workload(sv.Round.equal(5, 70_000), 1),
        "Bounds 100 to 9,999, with offsets": Workload(unequal, 10),
        "Bounds 9,000 to 13,000, with offsets": Workload(staggered, 100),
        "3 rounds, each 5% contested": Workload(FIVE, 100, 3),
        "3 rounds, each 50% contested": Workload(FIVE, 1300, 3),
        "10 rounds, each 90% contested": Workload(FIVE, 3700, 10),
        "n = 100": Workload(sv.Round.equal(100, 10_000), 100),
    }
    header("Case", "Faster peer", *PATHS)
    for name, workload in workloads.items():
        ours = {path: _ours(workload, "fast", path) for path in PATHS}
        peer, rates = _rates(workload, ours)
        row(name, f"{peer / 1e6:,.0f}", *(f"{rates[entrant] / peer:.1f}×" for entrant in ours))
    print()
    _margins()
    _short_call()


def _margins() -> None:
    header("Cost of 50 margins, over that of one", *PATHS)
    sweep = partial(sv.sweep, 5, trials=DRAWS["fast"] // 5, rng=1, threads=1)
    for m_min, margins in [
        (10_000, range(10, 501, 10)),
        (10_000, range(100, 5001, 100)),
        (100, range(1, 51)),
        (10**9, range(10**6, 51 * 10**6, 10**6)),
    ]:
        calls = {"one": partial(sweep, margins[9], m_min), "50": partial(sweep, margins, m_min)}
        times = (best({k: on_path(path, call) for k, call in calls.items()}) for path in PATHS)
        name = f"M = {m_min:,}, δ = {margins[0]:,} to {margins[-1]:,}"
        row(name, *(f"{found['50'] / found['one']:.2f}×" for found in times))


def _short_call() -> None:
    calls: dict[str, Call] = {
        "NumPy": partial(numpy_hits, FIVE, 100, 1000),
        "Numba": partial(numba_hits, FIVE, 100, 1000),
        "fast": partial(sv.estimate_contested, FIVE, 100, 1000, rng=1),
    }
    times = best(calls, 2000)
    print("\nA call of 1,000 trials:", ", ".join(f"{k} {span(t)}" for k, t in times.items()))
