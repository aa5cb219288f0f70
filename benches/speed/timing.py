"""Timing calls against each other, and printing tables."""

import math
import time
from collections.abc import Callable, Mapping

Call = Callable[[], object]


def seconds(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def best(calls: Mapping[str, Call], repeats: int = 7) -> dict[str, float]:
    """Each call's shortest time in seconds. They take turns, so that noise hits them all alike."""
    times = dict.fromkeys(calls, math.inf)
    for _ in range(repeats):
        for name, call in calls.items():
            times[name] = min(times[name], seconds(call))
    return times


def shortest(call: Call, repeats: int = 7) -> float:
    return best({"": call}, repeats)[""]


def span(time: float) -> str:
    """Format a time in seconds, in a unit that suits it."""
    if math.isinf(time):
        return "never"
    unit, size = ("µs", 1e-6) if time < 1e-3 else ("ms", 1e-3) if time < 1 else ("s", 1)
    return f"{time / size:.3g} {unit}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")
