"""Does Java's 48-bit generator move the contested rate from the ideal one?"""

import splitvote as sv

from .timing import header, row

TRIALS = 10**9
# Candidates, bound, margin and rounds. A bound that is a power of two is the hardest test, since
# the delay then depends only on the generator's low bits, which are its weakest.
CASES = [
    (3, 100, 25, 1),
    (5, 10_000, 100, 1),
    (3, 128, 1, 1),
    (5, 1024, 10, 1),
    (5, 2**16, 600, 1),
    (3, 16, 4, 3),
    (3, 128, 32, 5),
]


def run() -> None:
    header("n", "M", "δ", "Rounds", "Ideal", "Java / ideal − 1", "95% resolution")
    for n, bound, delta, rounds in CASES:
        round_ = sv.Round.equal(n, bound)
        ideal = sv.contested_probability(round_, delta) ** rounds
        found = sv.estimate_all_contested(round_, delta, rounds, TRIALS, rng=1, generator="java")
        shift, resolution = found.value / ideal - 1, 1.96 * found.stderr / ideal
        row(n, f"{bound:,}", delta, rounds, f"{ideal:.5f}", f"{shift:+.3%}", f"±{resolution:.3%}")
