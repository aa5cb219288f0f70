"""Warns within seconds if a simulation will take minutes or hours."""

import time

from .._warn import warn

# In seconds: how long a run is timed before its pace is judged, and the longest that a whole run
# may be expected to take without a warning.
FIRST_LOOK = 2
LONG = 300


class Pace:
    """A `watch` for `Execution` that warns once, if the run's pace shows that it will be long."""

    def __init__(self, remedy: str) -> None:
        self._remedy, self._started, self._has_warned = remedy, time.monotonic(), False

    def __call__(self, begun: int, trials: int) -> None:
        taken = time.monotonic() - self._started
        # `begun` is an upper limit, so this errs towards a shorter run.
        least = taken * trials / begun
        if taken >= FIRST_LOOK and least > LONG and not self._has_warned:
            self._has_warned = True
            span = f"{least / 3600:.1f} hours" if least >= 5400 else f"{least / 60:.0f} minutes"
            warn(f"At this pace {trials:,} trials will take at least {span}. {self._remedy}")
