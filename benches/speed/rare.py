"""The conditional method's gain: the time until the standard error is 1% of the value."""

from functools import partial

import splitvote as sv

from .timing import best, header, row, span

TRIALS = 10**6
YEAR = 365.25 * 86_400


def run() -> None:
    cases = {
        "5 equal, δ/M = 0.01": (sv.Round.equal(5, 10_000), 100, 1),
        "4 unequal, δ = 1": (
            sv.Round([10**14 * k for k in (1, 3, 10, 2)], [0, 10**13, 5, 0]),
            1,
            1,
        ),
        "3 equal, ten rounds": (sv.Round.equal(3, 10_000), 100, 10),
        "default back-off, 3 nodes, ten rounds": (sv.BackOff(sv.Settings(), 3), 10, 10),
    }
    header("Case", "p", "Error from 10^6 trials", "Conditional", "Direct (extrapolated)")
    for name, (schedule, delta, rounds) in cases.items():
        given = {"rng": 1, "threads": 1}
        call = partial(sv.estimate_all_contested, schedule, delta, rounds, TRIALS, **given)
        times = best({m: partial(call, method=m) for m in ("direct", "conditional")}, 3)
        found = call(method="conditional")
        error = found.stderr / found.value
        # The error falls with the square root of the trials, but a short run is mostly set-up.
        trials = max(TRIALS * (error / 0.01) ** 2, 2**14)
        # Counting hits needs (1 - p) / (p × 0.01²) trials for a relative error of 1%.
        direct = times["direct"] / TRIALS * (1 - found.value) / found.value / 0.01**2
        row(
            name,
            f"{found.value:.2g}",
            f"{error:.3%}",
            span(times["conditional"] * trials / TRIALS),
            span(direct) if direct < YEAR / 100 else f"{direct / YEAR:,.2f} years",
        )
