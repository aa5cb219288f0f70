"""What a skilled user would write instead. Both skip the 64-bit draw and its modulo bias."""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

import splitvote as sv

CHUNK = 1 << 15  # the arrays stay in cache


def numpy_hits(round_: sv.Round, delta: int, trials: int) -> int:
    """Chunked int32 where it fits, with the two smallest kept in place."""
    rng, hits = np.random.Generator(np.random.SFC64(1)), 0
    dtype = np.int32 if max(round_.bounds) + max(round_.offsets) < 2**31 else np.int64
    for start in range(0, trials, CHUNK):
        size = min(CHUNK, trials - start)
        one, other, *rest = _times(rng, round_.bounds, round_.offsets, size, dtype)
        first, second = np.minimum(one, other), np.maximum(one, other, out=other)
        for times in rest:
            np.minimum(second, np.maximum(first, times, out=one), out=second)
            np.minimum(first, times, out=first)
        hits += int(np.count_nonzero(np.subtract(second, first, out=second) < delta))
    return hits


def _times(
    rng: np.random.Generator, bounds: Sequence[int], offsets: Sequence[int], size: int, dtype: type
) -> list[NDArray[np.integer]]:
    return [rng.integers(o, o + m, size, dtype) for m, o in zip(bounds, offsets, strict=True)]


def numba_hits(round_: sv.Round, delta: int, trials: int) -> int:
    rng = np.random.Generator(np.random.SFC64(1))
    return _numba_loop(rng, np.array(round_.bounds), np.array(round_.offsets), delta, trials)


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
