"""``--require``: a limit on a quantile, for use as a check."""

from __future__ import annotations

import math
import re
from argparse import ArgumentTypeError
from typing import Any, NamedTuple

from .. import _core
from .._arguments import ms
from .._failover.failovers import Failovers
from .._failover.wording import level_name
from .._text import apart, shown
from . import values

FORM = re.compile(
    r"""
    (?: median | p (?P<percent> \d{1,3} (?:\.\d+)? ) )  # "median", "p99" or "p99.9"
    \s* < (?P<equal> =? )                               # "<" or "<="
    \s* (?P<limit> \S.* )                               # a time
    """,
    re.VERBOSE,
)


class Missed(Exception):
    """The answer has been printed, and it misses a requirement."""


class Requirement(NamedTuple):
    """A limit in ms on the quantile `level` of the time until serving. `text` is as typed."""

    text: str
    level: float
    limit: float
    allows_equal: bool

    @classmethod
    def parse(cls, text: str) -> Requirement:
        found = FORM.fullmatch(text.strip().lower().replace("≤", "<="))
        if not found or not 0 < float(found["percent"] or 50) <= 100:
            raise ArgumentTypeError(
                f'write a quantile and a limit, in quotes, as in "p99<=5s", got {shown(text)}'
            )
        try:
            limit = ms("its limit", values.time(found["limit"]))
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None
        # Shift the decimal point in the text, since 99.9 / 100 is not the float 0.999.
        level = float(f"{found['percent'] or 50}e-2")
        return cls(text.strip(), level, limit, bool(found["equal"]))

    def shortfall(self, failovers: Failovers) -> str:
        """Why these failovers miss the requirement, or "" if they meet it."""
        if not failovers._has_quorum.all():
            return "no quorum is left" + " in some trials" * failovers.has_quorum
        found = failovers._quantile(self.level, "serving")
        # Trials that are too few to give the quantile can still show that it is over the limit.
        if math.isnan(found.value) and (low := found.confidence_interval().low) > self.limit:
            return f"the {level_name(self.level)} is over {apart(low, self.limit)[0]}"
        if not math.isinf(value := found.value):
            _core.check_reach(self.level, failovers.trials)
        if value < self.limit or (value == self.limit and self.allows_equal):
            return ""
        return f"the {level_name(self.level)} is {apart(value, self.limit)[0]}"

    def doubt(self, failovers: Failovers) -> str:
        """A warning if the requirement is met by too few trials to bound the quantile, or else
        ""."""
        found = failovers._quantile(self.level, "serving")
        if self.shortfall(failovers) or math.isfinite(found.confidence_interval()[1]):
            return ""
        return f"{self.text} is met, but {failovers.trials:,} trials are too few to be sure of it"

    def verdict(self, failovers: Failovers) -> dict[str, Any]:
        return {"requirement": self.text, "met": not self.shortfall(failovers)}
