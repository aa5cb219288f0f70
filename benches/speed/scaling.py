"""Time and peak memory when one size grows tenfold, each in a fresh process."""

import subprocess
import sys

from .timing import header, row, span

# What grows, its usual size, and a call of size `k`.
CASES = [
    ("trials", 10**9, "sv.estimate_contested(sv.Round.equal(5, 10_000), 100, k, **one)"),
    ("candidates", 15, "sv.estimate_contested(sv.Round.equal(k, 10_000), 100, 10**8, **one)"),
    (
        "candidates, conditional",
        15,
        "sv.estimate_contested(sv.Round.equal(k, 10**9), 1, 10**5, method='conditional', **one)",
    ),
    (
        "rounds, conditional",
        1000,
        "sv.estimate_all_contested(sv.Round.equal(3, 100), 90, k, 10, method='conditional', **one)",
    ),
    ("candidates, exact", 100, "sv.contested_probability(sv.Round.equal(k, 10_000), 10)"),
    (
        "rounds of back-off",
        10,
        "sv.estimate_all_contested(sv.BackOff(sv.Settings(), 3), 10**6, k, 10**5, **one)",
    ),
    (
        "grid points",
        10**4,
        "sv.sweep(5, range(1, 101), range(1000, 1000 + k // 100), 10**4, **one)",
    ),
    ("failovers", 10**4, "sv.simulate_failover(sv.Cluster(5, 25), k, **one)"),
    ("nodes", 5, "sv.simulate_failover(sv.Cluster(k, 25), 200, **one)"),
    ("data nodes", 50, "sv.simulate_failover(sv.Cluster(3, 1, data_nodes=k), 200, **one)"),
]
CHILD = """
import pathlib, time, splitvote as sv
def peak():  # unlike ru_maxrss, it is not inherited from the parent
    return int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
one, k = dict(rng=1, threads=1), {size}
sv.sweep(2, 1, 2, 1)  # loads the libraries
before, start = peak(), time.perf_counter()
{call}
print(time.perf_counter() - start, peak() - before)
"""


def run() -> None:
    header("What grows", "From", "Time", "At ten times", "Added memory", "At ten times")
    for name, size, call in CASES:
        times, memory = zip(*(_measure(call, k) for k in (size, 10 * size)), strict=True)
        row(name, f"{size:,}", *map(span, times), *(f"{kib / 1024:.0f} MiB" for kib in memory))


def _measure(call: str, size: int) -> list[float]:
    """The seconds and the added peak memory, in KiB, of the fastest of five fresh processes."""
    command = [sys.executable, "-c", CHILD.format(call=call, size=size)]
    return min(list(map(float, subprocess.check_output(command).split())) for _ in range(5))
