"""Simulated failovers as a table and a few sentences."""

from __future__ import annotations

import numpy as np

from .._report import Report
from .._text import apart, duration
from .assumptions import assumptions
from .causes import causes, vital_zones
from .outcomes import LEVELS, TIMES, Outcomes, TimeName
from .wording import quantile_cells


def summary(found: Outcomes) -> Report:
    heading = f"{found._scenario.describe()}. {found.trials:,} trials, seed {found.seed}."
    notes, zones = causes(found), vital_zones(found.cluster)
    if not any(zones in note for note in notes):
        notes.append(zones)
    rows = []
    if stayed := leader_stayed(found):
        notes.insert(0, stayed)
    elif found.has_quorum:
        rows = [["", *LEVELS, "95% interval of p99"], *(_row(found, of) for of in _shown(found))]
        notes = [*_headlines(found), *notes, _terms(found), *_shortfalls(found)]
    return Report(heading, rows, list(filter(None, [*notes, *assumptions(found)])))


def leader_stayed(found: Outcomes) -> str:
    """Says so if the leader stayed in every trial, and is otherwise ""."""
    # `stable_commit` is 0 in a trial whose leader stayed.
    if found.stable_commit.any():
        return ""
    outage = _outage(found) if (found.leaderless > 0).any() else ""
    return f"The leader stayed in every trial, with no election. {outage}".rstrip()


def _shown(found: Outcomes) -> list[TimeName]:
    """The times that get a row. Without a script, `leaderless` would mostly repeat `serving`."""
    is_script = found._scenario.is_script
    return [of for of in TIMES if found._has(of) and (is_script or of != "leaderless")]


def _row(found: Outcomes, of: TimeName) -> list[str]:
    quantiles = [found._quantile(level, of) for level in LEVELS.values()]
    ends = quantiles[-1].confidence_interval()
    return [TIMES[of], *quantile_cells([q.value for q in quantiles], *ends)]


def _headlines(found: Outcomes) -> list[str]:
    """The sentences that open the notes, on how long the cluster was without a leader.

    `serving` is that length only for a single outage that began at 0. For a script with later
    faults or a lasting loss, they give `leaderless` instead.
    """
    scenario = found._scenario
    if scenario.native.stays_lossy():
        recur = (
            f"The loss never ends, so outages can recur. That is their sum over "
            f"{duration(found.horizon)}, and the time of serving again is that of the last leader."
        )
        return [_outage(found), recur]
    if (last := scenario.native.end()) and np.isfinite(found._quantile(0.5, "serving").value):
        offset = f"The other times count from 0, and the script's last step is at {duration(last)}."
        return [_outage(found), offset]
    return [_in_words(found), _outage(found)]


def _in_words(found: Outcomes) -> str:
    of = found._headline
    median, p99 = (found._quantile(LEVELS[name], of).value for name in ("median", "p99"))
    goal = "serves again" if of == "serving" else "has a stable leader"
    if np.isinf(median):
        return f"In most trials the cluster never {goal} in the time simulated."
    if found.trials < 100:
        p99 = found._quantile(1, of).value
    usual, slow = apart(median, p99)
    tail = f"1 in 100 takes over {slow}"
    if np.isinf(p99):
        tail = "in some it does not in the time simulated"
    elif found.trials < 100:
        tail = f"the slowest of these few took {slow}"
    if median == 0:
        return f"In most trials the leader stays; {tail}." if p99 else "The leader mostly stays."
    return f"In half of all trials the cluster {goal} within {usual}; {tail}."


def _outage(found: Outcomes) -> str:
    if not found._scenario.is_script:
        return ""
    usual, slow = (found._quantile(q, "leaderless").value for q in (0.5, 0.99))
    median, p99 = apart(usual, slow)
    tail = "" if np.isnan(slow) else f", and a p99 of {p99}"
    return f"Over the whole script, no leader serves for a median of {median}{tail}."


def _terms(found: Outcomes) -> str:
    if not found.terms.any():
        return ""
    return (
        f"A trial takes {found.terms.mean():,.1f} terms on average, "
        f"and {(found.terms > 1).sum():,} of {found.trials:,} took more than one."
    )


def _shortfalls(found: Outcomes) -> list[str]:
    """Counts the trials that did not finish, by why. `causes` covers those with no quorum."""
    unsettled, horizon = np.isinf(found.stable_commit), duration(found.horizon)
    late = unsettled & found._has_quorum & ~found.abandoned
    unnoticed = late & np.isinf(found.detection)
    endings = {
        f"did not settle within {horizon}": late & ~unnoticed,
        f"did not settle within {horizon}, by when no quorum had noticed the failure": unnoticed,
        f"had a stable commit within {horizon}, but no leader serving yet": (
            ~unsettled & np.isinf(found.serving)
        ),
        "did not settle before they were cut short, having used up their events": found.abandoned,
    }
    counts = ((int(trials.sum()), ending) for ending, trials in endings.items())
    return [f"{count:,} of {found.trials:,} trials {ending}." for count, ending in counts if count]
