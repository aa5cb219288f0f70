"""Samples the chance that the first k rounds of a back-off or an adversary are all contested.

The early rounds are *counted*: the answer is the share of trials that are still contested. Once too
few are left, the *tail* takes over, which the core estimates by a method for rare events. That is
done only when an answer needs it, and only as far as that answer.
"""

from __future__ import annotations

import bisect
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .. import _core
from .._estimate import Estimate
from .._execution import Execution, How
from .._timers.generators import GeneratorName
from .experiment import Experiment, Pass
from .schedules import Adversary, BackOff, fingerprint, native_schedule

# A count of this many has a standard error of about 3%. In a short run a tenth of the trials will
# do, down to the second number.
ENOUGH_HITS, FEWEST_HITS = 1000, 100
# The tail is dropped from where a count shows it to be too low, with this chance of a mistake.
CONTRADICTION = 1e-5


@dataclass(frozen=True)
class _Count:
    """A `Job` that gives the trials still contested after each round, and each round's least bound.

    The least bounds are recorded only for an adversary.
    """

    experiment: Experiment
    delta: int
    alignment = Pass.alignment

    @property
    def cost(self) -> int:
        return self.experiment.cost

    def run(self, trials: range, how: How) -> tuple[list[int], dict[int, int]]:
        experiment, least_bounds = self.experiment, dict[int, int]()
        schedule = native_schedule(experiment.schedule, experiment.rounds, least_bounds)
        span = trials.start, trials.stop
        return _core.count_by_round(
            schedule, *experiment.source, self.delta, span, how
        ), least_bounds


def count(
    experiment: Experiment, delta: int, trials: int, execution: Execution
) -> tuple[tuple[int, ...], dict[int, int]]:
    """`Survival.contested`, and the least bound that an adversary chose in each round."""
    counts, least_bounds = np.zeros(experiment.rounds, np.int64), dict[int, int]()

    def receive(results: list[tuple[_Count, range, tuple[list[int], dict[int, int]]]]) -> None:
        for _, _, (found, bounds) in results:
            counts[:] += found
            least_bounds.update({k: min(b, least_bounds.get(k, b)) for k, b in bounds.items()})

    execution.progress.total = trials
    execution.run([(_Count(experiment, delta), range(trials))], receive)
    # The counts never rise, so this keeps them up to and including the first 0.
    return (trials, *counts[: np.count_nonzero(counts) + 1].tolist()), least_bounds


@dataclass
class Survival:
    """The sampled curve: the counts, and as much of the tail as has been estimated."""

    schedule: BackOff | Adversary
    seed: int
    generator: GeneratorName | None
    delta: int
    # Entry k counts the trials whose first k rounds were all contested. It ends at the first 0, or
    # at `max_rounds`.
    contested: tuple[int, ...]
    # How far the tail may go. An adversary is never asked about a round beyond `max_rounds`.
    most_rounds: int
    # For an adversary: the least bound that it chose in each round, and its `fingerprint` when the
    # trials were counted. An old pickle has neither.
    least_bounds: dict[int, int]
    fingerprint: int | None
    threads: int | None
    progress: bool | None
    # The value, standard error and trials of the estimate for each round after the counted ones.
    tail: list[tuple[float, float, int]] = field(default_factory=list)
    # The most rounds that the tail has been estimated for. It is shorter if it can go no further.
    _asked: int = 0

    @cached_property
    def counted(self) -> int:
        """The last k that is answered by a count."""
        enough = min(max(self.contested[0] / 10, FEWEST_HITS), ENOUGH_HITS)
        return max(bisect.bisect(self.contested, False, key=lambda left: left < enough) - 1, 0)

    def known(self, k: int) -> int:
        """The largest number of rounds, up to `k`, that `at` can answer."""
        last = len(self.contested) - 1
        if self.contested[last]:
            k = min(k, last)
        self._extend_tail(k)
        if self._tail_has_ended:
            return k
        # A count of a few trials cannot continue a tail, but is better than no answer at all.
        return min(
            k, self.counted + len(self.tail) if self.tail else last - (not self.contested[last])
        )

    def at(self, k: int) -> Estimate:
        """The chance that the first `k` rounds are all contested."""
        if (known := self.known(k)) < k:
            raise ValueError(f"k must be at most {known:,}, got {k:,}: {self.why_unknown()}")
        if k <= self.counted or not self.tail:
            return self.share(self.contested[k])
        return self.estimate(*self.tail[min(k - self.counted, len(self.tail)) - 1])

    def share(self, hits: int) -> Estimate:
        trials = self.contested[0]
        return self.estimate(*_core.proportion(hits, trials), trials, hits)

    def estimate(
        self, value: float, stderr: float, trials: int, hits: int | None = None
    ) -> Estimate:
        return Estimate(value, stderr, trials, hits, self.seed, generator=self.generator)

    def unfinished(self) -> str:
        return (
            f"{self.contested[-1]:,} of {self.contested[0]:,} trials were still contested at "
            f"max_rounds={len(self.contested) - 1}"
        )

    def why_unknown(self) -> str:
        """Why the curve ends where it does."""
        if self.contested[-1] and self.known(len(self.contested)) == len(self.contested) - 1:
            return self.unfinished()
        if self.generator == "java":
            return 'no trial got further, and generator "java" has no method for rarer events'
        if self.counted + len(self.tail) >= self.most_rounds:
            return f"trials were given up at max_rounds={self.most_rounds}"
        if self._has_changed:
            return (
                "no trial got further, and the adversary's function may have changed since. Sample "
                "again, with a function whose variables keep their values"
            )
        return (
            "later rounds could not be estimated to within 10%. For a rougher answer, use "
            "estimate_all_contested with as many trials as you can afford"
        )

    @property
    def _tail_has_ended(self) -> bool:
        return bool(self.tail) and self.tail[-1][0] == 0

    @property
    def _has_changed(self) -> bool:
        """Whether an adversary now chooses otherwise, as a lambda made in a loop is apt to."""
        if not isinstance(self.schedule, Adversary):
            return False
        return fingerprint(self.schedule, len(self.contested) - 1) != self.fingerprint

    def _extend_tail(self, k: int) -> None:
        is_stuck = self.counted + len(self.tail) < self._asked or self._tail_has_ended
        if is_stuck or min(k, self.most_rounds) <= max(self.counted, self._asked):
            return
        if self.generator == "java" or self._has_changed:
            self._asked = self.most_rounds
            return
        # It starts again each time, so take long strides for a caller who steps through k.
        needed, stride = (min(rounds, self.most_rounds) for rounds in (k, self._asked * 3 // 2))
        if stride > needed:
            # An adversary may fail in a round that nobody asked about.
            with suppress(Exception):
                return self._estimate_tail(stride)
        self._estimate_tail(needed)

    def _estimate_tail(self, rounds: int) -> None:
        schedule = native_schedule(self.schedule, rounds, self.least_bounds)
        trials = self.contested[0]
        after = self.counted, self.contested[self.counted] / trials
        # This is usually quick, so even with progress=True it gets a bar only if it is slow.
        progress = None if self.progress else self.progress
        with Execution(self.threads, None, progress, "trials of the tail") as execution:
            # The tail has draws of its own, which are the same for every generator.
            sampler = schedule, self.seed, _core.Generator.fast
            tail = _core.tail(*sampler, self.delta, after, execution.how)
        # It can miss a rare history of an adversary that some of the counted trials met.
        for index, hits in enumerate(self.contested[self.counted + 1 :][: len(tail)]):
            if tail[index][0] < _core.exact_interval(hits, trials, CONTRADICTION)[0]:
                del tail[index:]
                break
        self.tail, self._asked = tail, rounds
