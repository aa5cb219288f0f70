"""A limit on a quantile of the outage. It is met only if the trials show that."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from .._arguments import Misuse, instance, ms
from .._evidence.subject import late_in_logs
from .._failover.failovers import Failovers
from .._failover.quantile import Quantile
from .._failover.wording import level_name
from .._finding import Finding, Severity
from .._text import apart, counted, duration, shown

Verdict: TypeAlias = Literal["missed", "unknown", "met"]
# The verdicts, the gravest first. Each is also a kind of finding.
VERDICTS: dict[Verdict, Severity] = {"missed": "error", "unknown": "error", "met": "info"}
FORM = re.compile(
    r"""
    (?: median | p (?P<percent> \d{1,3} (?:\.\d+)? ) )  # "median", "p99" or "p99.9"
    \s* < (?P<equal> =? )                               # "<" or "<="
    \s* (?P<limit> \S.* )                               # a time
    """,
    re.VERBOSE,
)
# The chance that the true quantile lies above the upper end of its 95% interval.
TAIL = 0.025


class Requirement(NamedTuple):
    """A limit in ms on the quantile `level` of the outage. `text` is as typed."""

    text: str
    level: float
    limit: float
    allows_equal: bool

    @classmethod
    def parse(cls, text: object) -> Requirement:
        text = instance("require", text, str).strip()
        found = FORM.fullmatch(text.lower().replace("≤", "<="))
        if not found or not 0 < float(found["percent"] or 50) < 100:
            example = 'a quantile below p100 and a limit, as in "p99<=5s"'
            raise Misuse("", "require", f" must be {example}, got {shown(text)}")
        try:
            time = found["limit"]
            limit = ms("its limit", time if time[-1].isalpha() else float(time))
        except ValueError as error:
            raise Misuse("", "require", f" {shown(text)}: {error}") from None
        # Shift the decimal point in the text, since 99.9 / 100 is not the float 0.999.
        level = float(f"{found['percent'] or 50}e-2")
        return cls(text, level, limit, bool(found["equal"]))

    def judge(
        self, failovers: Failovers, where: str, doubts: Sequence[Finding], logged: Sequence[float]
    ) -> Finding:
        """`where` says which point this is, and `doubts` why its trials may not be believed.
        `logged` has the lengths of this very cluster's real elections after that failure."""
        value, low, high = self._outage(failovers)
        name, advice = f"the {level_name(self.level)}", ""
        doubts = [*doubts, *self._hidden_outages(failovers)]
        verdict: Verdict = "missed"
        if not failovers._has_quorum.all():
            why = "no quorum is left" + " in some trials" * failovers.has_quorum
        elif math.isinf(value):
            why = f"{name} is still unsettled after {duration(failovers.horizon)}"
        elif not math.isnan(value) and not self._allows(value):
            why = f"{name} is {apart(value, self.limit)[0]}"
        elif not self._allows(low):  # too few trials for the quantile can still show that
            why = f"{name} is over {apart(low, self.limit)[0]}"
        elif doubts:
            verdict, why, advice = "unknown", "", doubts[0].advice
        elif late := late_in_logs(failovers, logged, self.level, self._allows):
            verdict, advice = "unknown", "The findings on the logs may say why."
            why = f"the simulation meets it, but {late}"
        elif self._allows(high):
            verdict, why = "met", f"{name} is at most {apart(high, self.limit)[0]}"
        else:
            verdict, advice = "unknown", "Run more trials."
            why = f"{name} may be as much as {apart(high, self.limit)[0]}"
            if math.isinf(high):
                why = f"with only {counted(failovers.trials, 'trial')}, {name} has no upper limit"
                if failovers.trials < (needed := math.ceil(math.log(TAIL, self.level))):
                    advice = f"Run at least {needed:,}."
        state = "could not be confirmed" if verdict == "unknown" else f"is {verdict}"
        text = f"{self._name} {state}{where}" + (f": {why}." if why else f". {doubts[0].text}")
        numbers = {
            "quantile": self.level,
            "limit": self.limit,
            "value": value,
            "low": low,
            "high": high,
        }
        return Finding(verdict, VERDICTS[verdict], text, advice, numbers)

    def unconfirmed(self, doubt: Finding) -> Finding:
        """The verdict when nothing could be predicted."""
        text = f"{self._name} could not be confirmed. {doubt.text}"
        numbers = {"quantile": self.level, "limit": self.limit}
        return Finding("unknown", VERDICTS["unknown"], text, doubt.advice, numbers)

    @property
    def _name(self) -> str:
        return self.text + ("" if self.text[-1].isalpha() else " (ms)")

    def _hidden_outages(self, failovers: Failovers) -> Iterator[Finding]:
        """Findings on trouble that the simulated times do not count as time without a leader."""
        for finding in failovers.findings:
            is_stuck = finding.kind == "slow_leader" and not self._allows(finding.numbers["task"])
            if is_stuck or finding.kind == "failing_checks":
                yield finding

    def _allows(self, time: float) -> bool:
        return time < self.limit or (time == self.limit and self.allows_equal)

    def _outage(self, failovers: Failovers) -> tuple[float, float, float]:
        found = Quantile._of(failovers._outages(), self.level, failovers.seed)
        return found.value, *found.confidence_interval()


def gravest(findings: Sequence[Finding]) -> Verdict | None:
    """The verdict of several judgements together, or None if there are none."""
    kinds = {finding.kind for finding in findings}
    return next((verdict for verdict in VERDICTS if verdict in kinds), None)
