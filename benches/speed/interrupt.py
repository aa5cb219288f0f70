"""How long a call that would run for minutes takes to obey Ctrl-C."""

import signal
import threading
import time
from functools import partial

import splitvote as sv

from .timing import Call, header, row, span

FIVE = sv.Round.equal(5, 10_000)
LOOPING = sv.Cluster(9, 0.5, compute=1000)
QUIET = {"rng": 1, "progress": False}


def _delay(call: Call, after: float) -> float:
    """Send Ctrl-C `after` seconds into the call, and return the seconds that it takes to stop."""
    start = time.perf_counter()
    threading.Timer(after, signal.raise_signal, [signal.SIGINT]).start()
    try:
        call()
    except KeyboardInterrupt:
        return time.perf_counter() - start - after
    raise AssertionError("the call ended by itself")


def run() -> None:
    # A shell starts a background job with SIGINT ignored, so restore Python's handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    estimate = partial(sv.estimate_contested, FIVE, 100, 10**13, **QUIET)
    unequal = sv.Round(range(10_000, 10_200), range(200))
    calls: dict[str, Call] = {
        "direct": estimate,
        "conditional": partial(estimate, method="conditional"),
        "exact fraction": partial(sv.contested_probability, unequal, 10, exact=True),
        "sweep": partial(sv.sweep, 5, range(1, 51), 10_000, 10**13, **QUIET),
        "failovers that loop": partial(sv.simulate_failover, LOOPING, **QUIET),
        "tune": partial(sv.tune, LOOPING, **QUIET),
    }
    header("Call", "Slowest of five")
    for name, call in calls.items():
        row(name, span(max(_delay(call, after) for after in (0.21, 0.32, 0.43, 0.54, 0.65))))
