"""Says early that a run will be long."""

import inspect
import time
import warnings

# Seconds: how long a run is watched before it is judged, and how long it may take unannounced.
FIRST_LOOK = 2
LONG = 300


class Pace:
    """Warns once, as soon as it is sure that `trials` will take long. Make it in a public function,
    whose caller the warning names."""

    def __init__(self, trials: int, subject: str, remedy: str) -> None:
        self._trials, self._subject, self._remedy = trials, subject, remedy
        self._started, self._has_warned = time.monotonic(), False
        self._caller = _depth() - 2

    def __call__(self, begun: int) -> None:
        taken = time.monotonic() - self._started
        least = taken * self._trials / begun
        if taken >= FIRST_LOOK and least > LONG and not self._has_warned:
            self._has_warned = True
            span = f"{least / 3600:.1f} hours" if least >= 5400 else f"{least / 60:.0f} minutes"
            words = f"At this pace {self._subject} will take at least {span}. {self._remedy}"
            warnings.warn(words, RuntimeWarning, stacklevel=_depth() - self._caller + 1)


def _depth() -> int:
    """The frames on the stack of the function that calls this."""
    frame, depth = inspect.currentframe(), -1
    while frame:
        frame, depth = frame.f_back, depth + 1
    return depth
