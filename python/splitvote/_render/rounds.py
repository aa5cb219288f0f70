"""A `RoundCount` as a report."""

from .._estimate import Estimate
from .._sampling.rounds import RoundCount
from .._text import interval
from .layout import Section

# The values of k for which a printed result shows the chance of needing more than k rounds.
SUMMARISED: tuple[int, ...] = (1, 2, 3, 5, 10)
# A sampled one shows the last five of these that were counted, since its tail can be slow.
SUMMARISED_IF_SAMPLED = (*SUMMARISED, 15, 20, 30, 50, 100, 200, 300, 500, 1000)


def report(count: RoundCount) -> list[Section]:
    rounds = SUMMARISED
    if count.trials:
        last = count._curve.counted or count._known(1)
        rounds = tuple(k for k in SUMMARISED_IF_SAMPLED if k <= last)[-5:]
    found = {f"more than {k}": count.sf(k) for k in rounds}
    notes = []
    if count.trials and count._contested[-1]:
        notes.append(f"The mean is unknown: {count._curve.unfinished()}.")
    else:
        found = {"mean": count.mean()} | found
        if count.trials:
            notes.append("For more rounds than these, use sf(k).")
    rows = [["rounds", "", "" if count.trials is None else "95% interval"]]
    for label, value in found.items():
        span = interval(*value.confidence_interval()) if isinstance(value, Estimate) else ""
        rows.append([label, f"{value:.4g}", span])
    if isinstance(count.schedule, tuple) and len(count.schedule) > 1:
        notes.append(f"After round {len(count.schedule):,}, the last round repeats.")
    basis = "Exact" if count.trials is None else f"{count.trials:,} trials, seed {count.seed}"
    basis += f", generator {count.generator}" if count.generator else ""
    return [Section(f"Until a timer leads by {count.delta:,} ms. {basis}.", rows, notes)]
