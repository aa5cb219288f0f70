"""A `Wait` as a report."""

from contextlib import suppress

from .._sampling.wait import MORE_ROUNDS, Wait
from .._text import duration, interval
from .layout import Section

LEVELS = {
    "median": 0.5,
    "9 in 10 within": 0.9,
    "99 in 100 within": 0.99,
    "all but 1 in a million within": 1 - 1e-6,
    "all but 1 in a billion within": 1 - 1e-9,
}


def report(wait: Wait) -> list[Section]:
    is_unfinished = bool(wait._curve["unfinished"])
    found = {} if is_unfinished else {"mean": wait.mean()}
    for label, level in LEVELS.items():
        with suppress(ValueError):  # it lies beyond where trials were given up
            found[label] = wait.ppf(level)
    rows = [["wait", "", "95% interval"]]
    for label, time in found.items():
        rows.append([label, duration(time.value), interval(*time.confidence_interval(), duration)])
    notes = [f"The mean is unknown: {wait._native.given_up()}. {MORE_ROUNDS}"] * is_unfinished
    heading = f"Until a timer leads by {wait.delta:,} ms. {wait.trials:,} trials, seed {wait.seed}."
    return [Section(heading, rows if found else [], notes)]
