"""Times races and Raft's vote beside NumPy and Numba, which draw each law in their own best way."""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import stats

import splitvote as sv

from .peers import CHUNK, contested
from .sampler import PATHS, on_path
from .timing import Call, best, header, row, shortest, span

PEERS_TRIALS, OUR_TRIALS = 10**6, 10**7
# Each law with its margin. The numbers are those by which the Numba loop knows them.
LAWS = {
    "Exponential, mean 100 ms": (0, stats.expon(scale=100), 10),
    "Uniform to 10 s": (1, stats.uniform(0, 10_000), 100),
    "Log-normal": (2, stats.lognorm(0.5, scale=200), 20),
}
# The dissertation's vote: timers of up to a second, and a latency from 100 to 200 ms.
RANGE, LATENCY = 1000, 100


def _generator() -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(1))


def _numpy_race(law: int, n: int, stagger: int, delta: int, trials: int) -> int:
    rng, hits = _generator(), 0

    def times(size: int, offset: int) -> NDArray[np.number]:
        if law == 1:
            return rng.integers(offset, offset + 10_000, size, np.int32)
        if law == 0:
            drawn = rng.standard_exponential(size, np.float32)
        else:
            drawn = rng.standard_normal(size, np.float32)
            np.exp(np.multiply(drawn, 0.5, out=drawn), out=drawn)
        np.ceil(np.multiply(drawn, 200 if law else 100, out=drawn), out=drawn)
        return np.add(drawn, offset, out=drawn) if offset else drawn

    for start in range(0, trials, CHUNK):
        hits += contested([times(min(CHUNK, trials - start), i * stagger) for i in range(n)], delta)
    return hits


@numba.njit
def _numba_race(
    rng: np.random.Generator, law: int, n: int, stagger: int, delta: int, trials: int
) -> int:
    hits = 0
    for _ in range(trials):
        first = second = np.iinfo(np.int64).max
        for i in range(n):
            if law == 0:
                drawn = 100 * rng.standard_exponential()
            else:
                drawn = (
                    10_000 * rng.random() if law == 1 else 200 * np.exp(rng.standard_normal() / 2)
                )
            time = i * stagger + np.int64(drawn)
            second = min(second, max(first, time))
            first = min(first, time)
        hits += second - first < delta
    return hits


def _numpy_vote(alive: int, servers: int, trials: int) -> int:
    """Sorts the timers with a network of minima and maxima, and then takes the servers in order."""
    rng, hits = _generator(), 0
    for start in range(0, trials, CHUNK // 2):
        size, times, silent, votes = min(CHUNK // 2, trials - start), [], [], []
        for _ in range(alive):
            time = np.floor(rng.random(size, np.float32) * RANGE)
            for place, earlier in enumerate(times):
                times[place], time = np.minimum(earlier, time), np.maximum(earlier, time)
            times.append(time)
        for time in times:
            arrivals = [rng.random(size, np.float32) * LATENCY + sent for sent in silent]
            first = np.minimum.reduce(arrivals) if arrivals else np.inf
            stands = first > time
            chosen = np.minimum(first, time)
            for own, arrival in zip(votes, arrivals, strict=True):
                own += arrival == chosen
            votes.append(stands.astype(np.int8))
            # A server that does not stand sends its requests too late for anybody.
            silent.append(time + (~stands * np.float32(RANGE) + LATENCY))
        hits += int(np.count_nonzero(np.maximum.reduce(votes) <= servers // 2))
    return hits


@numba.njit
def _numba_vote(rng: np.random.Generator, alive: int, servers: int, trials: int) -> int:
    """Draws a latency only for a request that is sent."""
    times, sent, votes, hits = np.empty(alive), np.empty(alive), np.empty(alive, np.int64), 0
    for _ in range(trials):
        for own in range(alive):
            time = np.floor(rng.random() * RANGE)
            for place in range(own):
                times[place], time = min(times[place], time), max(times[place], time)
            times[own] = time
        candidates = most = 0
        for time in times:
            first, choice = time, candidates
            for other in range(candidates):
                arrival = sent[other] + LATENCY * (1 + rng.random())
                if arrival <= first:
                    first, choice = arrival, other
            sent[candidates], votes[candidates] = time, 0
            candidates += choice == candidates
            votes[choice] += 1
            most = max(most, votes[choice])
        hits += most <= servers // 2
    return hits


def _compare(label: str, ours: Callable[..., sv.Estimate], numpy: Call, numba: Call) -> None:
    ours, peers = partial(ours, OUR_TRIALS, rng=1, threads=1), {"NumPy": numpy, "Numba": numba}
    for peer in peers.values():  # a wrong peer must not set the pace
        low, high = sv.Estimate.from_counts(peer(), PEERS_TRIALS).confidence_interval(1 - 1e-6)
        assert low < ours().value < high
    times = best(peers | {path: on_path(path, ours) for path in PATHS}, 5)
    rates = [PEERS_TRIALS / times[name] for name in peers]
    ratios = (f"{OUR_TRIALS / times[path] / max(rates):.1f}×" for path in PATHS)
    row(label, *(f"{rate / 1e6:.0f}" for rate in rates), *ratios)


def run() -> None:
    header("Case", "NumPy", "Numba", *PATHS)
    for name, (number, law, delta) in LAWS.items():
        for n, stagger in [(4, 0), (9, delta)]:
            ours = partial(sv.estimate_contested, sv.Race([law] * n, stagger), delta)
            case = number, n, stagger, delta, PEERS_TRIALS
            peers = partial(_numpy_race, *case), partial(_numba_race, _generator(), *case)
            _compare(f"{name}, n = {n}{', staggered' * bool(stagger)}", ours, *peers)
    for alive, servers in [(3, 5), (4, 5), (5, 5), (7, 9)]:
        timers, latency = sv.Round.equal(alive, RANGE), stats.uniform(LATENCY, LATENCY)
        ours, case = partial(sv.estimate_split_vote, timers, latency, servers), (alive, servers)
        peers = partial(_numpy_vote, *case), partial(_numba_vote, _generator(), *case)
        _compare(f"Vote, {alive} of {servers}", ours, *(partial(p, PEERS_TRIALS) for p in peers))
    print("\nThe peers are in millions of trials a second, and each path is a ratio to the faster.")
    wait = partial(sv.time_until_uncontested, sv.BackOff(sv.Settings(), 5), 75, rng=1)
    far = (found := wait()).sf(found.ppf(1 - 1e-9))
    print(f"The default wait: {span(shortest(wait, 3))}, error {far.stderr / far:.1%} at 1e-9.")
