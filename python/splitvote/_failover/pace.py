"""Warns within seconds if a simulation will take minutes or hours."""

import inspect
import time
import warnings

# In seconds: how long a run is timed before its pace is judged, and the longest that a whole run
# may be expected to take without a warning.
FIRST_LOOK = 2
LONG = 300


class Pace:
    """A `watch` for `Execution` that warns once, if the run's pace shows that it will be long.

    Create it directly in the public function, since the warning is attributed to that function's
    caller.
    """

    def __init__(self, trials: int, subject: str, remedy: str) -> None:
        self._trials, self._subject, self._remedy = trials, subject, remedy
        self._started, self._has_warned = time.monotonic(), False
        # The stack depth of the user's code, two frames up. The warning is raised from a callback
        # at a depth that varies, so its `stacklevel` is worked out from this.
        self._caller = _depth() - 2

    def __call__(self, begun: int) -> None:
        taken = time.monotonic() - self._started
        # `begun` is an upper limit, so this errs towards a shorter run.
        least = taken * self._trials / begun
        if taken >= FIRST_LOOK and least > LONG and not self._has_warned:
            self._has_warned = True
            span = f"{least / 3600:.1f} hours" if least >= 5400 else f"{least / 60:.0f} minutes"
            words = f"At this pace {self._subject} will take at least {span}. {self._remedy}"
            warnings.warn(words, RuntimeWarning, stacklevel=_depth() - self._caller + 1)


def _depth() -> int:
    """The number of frames on the stack, up to and including the function that calls this."""
    frame, depth = inspect.currentframe(), -1
    while frame:
        frame, depth = frame.f_back, depth + 1
    return depth
