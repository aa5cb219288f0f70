"""The direct sampler beside NumPy and Numba, and beside its own draws alone."""

import os
from functools import partial
from unittest.mock import patch

import splitvote as sv
from splitvote import _core

from .peers import numba_hits, numpy_hits
from .timing import Call, best, header, row, span

LEVELS = ["scalar", "avx2", "avx512"]
# Draws in one timed call, so that a call lasts about as long for each contestant and every n.
PEER_DRAWS, DRAWS = 4 * 10**7, 4 * 10**8


def _capped(level: str, call: Call) -> object:
    with patch.dict(os.environ, SPLITVOTE_SIMD=level):
        return call()


def _rates(round_: sv.Round, delta: int, ours: dict[str, Call], trials: int) -> dict[str, float]:
    """Rounds a second, after checking that the peers estimate the same thing."""
    peer_trials = PEER_DRAWS // round_.n
    peers: dict[str, Call] = {
        "NumPy": partial(numpy_hits, round_, delta, peer_trials),
        "Numba": partial(numba_hits, round_, delta, peer_trials),
    }
    for peer in peers.values():
        low, high = sv.Estimate.from_counts(peer(), peer_trials).confidence_interval(1 - 1e-6)
        assert low < sv.contested_probability(round_, delta) < high
    times = best(peers | ours, 25)
    return {name: (peer_trials if name in peers else trials) / t for name, t in times.items()}


def _estimate(round_: sv.Round, delta: int, trials: int, threads: int = 1) -> Call:
    return partial(sv.estimate_contested, round_, delta, trials, rng=1, threads=threads)


def headline() -> None:
    header("n", "Path", "NumPy", "Numba", "splitvote", "Ratio", "Draws only", "Two threads")
    for n in (3, 5, 9):
        round_ = sv.Round.equal(n, 10_000)
        for level in reversed(LEVELS[: LEVELS.index(sv.simd_level()) + 1]):
            trials = (PEER_DRAWS if level == "scalar" else DRAWS) // n
            calls = {
                "one": _estimate(round_, 100, trials),
                "two": _estimate(round_, 100, trials, threads=2),
                "draws": partial(_core.draws_only, n * trials),
            }
            capped: dict[str, Call] = {k: partial(_capped, level, v) for k, v in calls.items()}
            rates = _rates(round_, 100, capped, trials)
            peer = max(rates["NumPy"], rates["Numba"])
            row(
                n,
                level,
                *(f"{rates[name] / 1e6:,.0f}" for name in ("NumPy", "Numba", "one")),
                *(f"{rates[name] / peer:.1f}×" for name in ("one", "draws")),
                f"{rates['two'] / rates['one']:.2f}×",
            )
    print(
        "\nMillions of rounds a second. Ratios are to the faster peer; the last is to one thread."
    )


def other_cases() -> None:
    cases = {
        "unequal bounds and offsets": sv.Round([100, 200, 300, 5000, 9999], [0, 30, 5, 70, 11]),
        "M = 300,000": sv.Round.equal(5, 300_000),
        "M = 10^9": sv.Round.equal(5, 10**9),
        "M = 2^50": sv.Round.equal(5, 2**50),
        "n = 100": sv.Round.equal(100, 10_000),
    }
    header("Case", "Faster peer", "splitvote", "Ratio")
    for name, round_ in cases.items():
        delta, trials = round_.bounds[0] // 100, DRAWS // round_.n
        rates = _rates(round_, delta, {"ours": _estimate(round_, delta, trials)}, trials)
        peer, ours = max(rates["NumPy"], rates["Numba"]), rates["ours"]
        row(name, f"{peer / 1e6:,.0f}", f"{ours / 1e6:,.0f}", f"{ours / peer:.1f}×")

    five = sv.Round.equal(5, 10_000)
    peers = {"NumPy": numpy_hits, "Numba": numba_hits}
    calls: dict[str, Call] = {name: partial(f, five, 100, 1000) for name, f in peers.items()}
    times = best(calls | {"splitvote": _estimate(five, 100, 1000)}, 2000)
    print("\nA call of 1,000 trials:", ", ".join(f"{k} {span(t)}" for k, t in times.items()))

    sweep = partial(sv.sweep, 5, m_min=10_000, trials=DRAWS // 5, rng=1, threads=1)
    times = best({"1": partial(sweep, 100), "50": partial(sweep, range(10, 501, 10))})
    print(f"50 margins cost {times['50'] / times['1']:.2f} times one.")
