"""Warns within seconds if a run will take minutes or hours."""

import time

from ._warn import warn

# In seconds: how long a run is timed before its pace is judged, and the longest that a whole run
# may be expected to take without a warning.
FIRST_LOOK = 2
LONG = 300
# Each unit with its seconds. A time is given in the first of which it has at least two.
UNITS = {"years": 365 * 86_400, "days": 86_400, "hours": 3600, "minutes": 60}


class Pace:
    """Warns once, if a run's pace shows that it will be long.

    `remedy` ends the warning. `batch` is the most that a thread may do before it reports any of it.
    """

    def __init__(self, remedy: str, unit: str = "trials", batch: int = 1) -> None:
        self._remedy, self._unit, self.batch = remedy, unit, batch
        self._has_warned = False
        self.start()

    def start(self) -> None:
        self._started = time.monotonic()

    def check(self, begun: int, total: int) -> None:
        """`begun` is at least the work begun so far, so this errs towards a shorter run."""
        taken = time.monotonic() - self._started
        if taken >= FIRST_LOOK:
            self.expect(taken * total / begun, f"At this pace {total:,} {self._unit}")

    def expect(self, least: float, subject: str) -> None:
        """Warns if `least`, the fewest seconds that the run can take, is long."""
        if least > LONG and not self._has_warned:
            self._has_warned = True
            unit = next((unit for unit, size in UNITS.items() if least >= 2 * size), "minutes")
            warn(f"{subject} will take at least {least // UNITS[unit]:,.0f} {unit}. {self._remedy}")
