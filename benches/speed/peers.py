"""The sampler as a skilled user would write it in NumPy or Numba, to time splitvote against.

Each function counts the *hits*: the trials in which every round is contested. All draw their delays
directly, and so skip the server's 64-bit draw and its modulo bias, which splitvote keeps.
"""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

import splitvote as sv

CHUNK = 1 << 15  # the arrays stay in cache


def numpy_hits(round_: sv.Round, delta: int, trials: int, rounds: int = 1) -> int:
    """Works in chunks, in int32 where the times fit, and keeps the two earliest times in place."""
    rng, hits = np.random.Generator(np.random.SFC64(1)), 0
    dtype = np.int32 if max(round_.bounds) + max(round_.offsets) < 2**31 else np.int64
    for start in range(0, trials, CHUNK):
        size = min(CHUNK, trials - start)
        # Only the trials that are still contested play the next round.
        for _ in range(rounds):
            size = contested(_times(rng, round_.bounds, round_.offsets, size, dtype), delta)
        hits += size
    return hits


def rough_numpy_hits(round_: sv.Round, delta: int, trials: int) -> int:
    """A faster approximation for equal timers: each 64-bit draw is cut into four 16-bit delays."""
    bits, hits, n = np.random.SFC64(1), 0, round_.n
    # The margin on the 16-bit scale, with a continuity correction on each scale.
    margin = round((delta - 0.5) / round_.bounds[0] * 2**16 + 0.5)
    for start in range(0, trials, 2 * CHUNK):
        size = min(2 * CHUNK, trials - start)
        quarters = bits.random_raw(-(-n * size // 4)).view(np.uint16)[: n * size]
        hits += contested(list(quarters.reshape(n, size)), margin)
    return hits


def contested(times: list[NDArray[np.number]], delta: int) -> int:
    """Count the trials whose two earliest times are under `delta` apart. Overwrites `times`."""
    one, other, *rest = times
    first, second = np.minimum(one, other), np.maximum(one, other, out=other)
    for more in rest:
        np.minimum(second, np.maximum(first, more, out=one), out=second)
        np.minimum(first, more, out=first)
    return int(np.count_nonzero(np.subtract(second, first, out=second) < delta))


def _times(
    rng: np.random.Generator, bounds: Sequence[int], offsets: Sequence[int], size: int, dtype: type
) -> list[NDArray[np.integer]]:
    return [rng.integers(o, o + m, size, dtype) for m, o in zip(bounds, offsets, strict=True)]


def numba_hits(round_: sv.Round, delta: int, trials: int, rounds: int = 1) -> int:
    rng = np.random.Generator(np.random.SFC64(1))
    bounds, offsets = np.array(round_.bounds), np.array(round_.offsets)
    # Only the trials that are still contested play the next round.
    for _ in range(rounds):
        trials = _numba_loop(rng, bounds, offsets, delta, trials)
    return trials


@numba.njit
def _numba_loop(
    rng: np.random.Generator,
    bounds: NDArray[np.int64],
    offsets: NDArray[np.int64],
    delta: int,
    trials: int,
) -> int:
    # Scaling a float is Numba's fastest way to a bounded integer.
    hits = 0
    for _ in range(trials):
        first = second = np.iinfo(np.int64).max
        for i in range(len(bounds)):
            time = offsets[i] + np.int64(rng.random() * bounds[i])
            second = min(second, max(first, time))
            first = min(first, time)
        hits += second - first < delta
    return hits


def numba_back_off_hits(back_off: sv.BackOff, delta: int, rounds: int, trials: int) -> int:
    bounds = np.array([back_off.settings.max_delay(attempt) for attempt in range(rounds)])
    rng = np.random.Generator(np.random.SFC64(1))
    return _numba_back_off_loop(rng, back_off.n, bounds, delta, trials)


@numba.njit
def _numba_back_off_loop(
    rng: np.random.Generator, n: int, bounds: NDArray[np.int64], delta: int, trials: int
) -> int:
    # The grace period shifts all nodes alike, so it is left out.
    hits, fired = 0, np.empty(n, np.int64)
    for _ in range(trials):
        fired[:] = 0
        for bound in bounds:
            first = second = np.iinfo(np.int64).max
            for i in range(n):
                fired[i] = time = fired[i] + np.int64(rng.random() * bound)
                second = min(second, max(first, time))
                first = min(first, time)
            if second - first >= delta:
                break
        else:
            hits += 1
    return hits
