"""Samples the chance that the first k rounds of a back-off or an adversary are all contested.

The early rounds are *counted*: the answer is the share of trials that are still contested. Once too
few are left, the *tail* takes over, which the core estimates by a method for rare events. That is
done only when an answer needs it, and only as far as that answer.
"""

from __future__ import annotations

import bisect
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .. import _core
from .._estimate import Estimate
from .._execution import Execution, How
from .._timers.generators import GeneratorName
from .experiment import Experiment, Pass
from .schedules import Adversary, BackOff, fingerprint, native_schedule

# A count of this many has a standard error of about 3%. A short run needs a tenth of its trials.
ENOUGH_HITS = 1000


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
        enough = min(ENOUGH_HITS, self.contested[0] / 10)
        return bisect.bisect(self.contested, False, key=lambda left: left < enough) - 1

    def known(self, k: int) -> int:
        """The largest number of rounds, up to `k`, that `at` can answer."""
        last = len(self.contested) - 1
        if self.contested[last]:
            k = min(k, last)
        self._extend_tail(k)
        if self._tail_has_ended:
            return k
        return min(k, max(self.counted + len(self.tail), last - (not self.contested[last])))

    def at(self, k: int) -> Estimate:
        """The chance that the first `k` rounds are all contested."""
        if (known := self.known(k)) < k:
            raise ValueError(f"k must be at most {known:,}, got {k:,}: {self.why_unknown()}")
        hits = self.contested[min(k, len(self.contested) - 1)]
        if self.counted < k <= self.counted + len(self.tail):
            value, stderr, trials = self.tail[k - self.counted - 1]
            # The tail can miss a rare history of an adversary that a counted trial met.
            return self.estimate(value, stderr, trials) if value or not hits else self.share(hits)
        # Past the tail's end, the count is the only answer there is, unless the tail fell to 0.
        return self.share(hits) if hits else self.estimate(*self.tail[-1])

    def share(self, hits: int) -> Estimate:
        trials = self.contested[0]
        return self.estimate(*_core.proportion(hits, trials), trials, hits)

    def estimate(
        self, value: float, stderr: float, trials: int, hits: int | None = None
    ) -> Estimate:
        return Estimate(value, stderr, trials, hits, self.seed, generator=self.generator)

    def why_unknown(self) -> str:
        """Why the curve ends where it does."""
        if self.contested[-1]:
            return (
                f"{self.contested[-1]:,} of {self.contested[0]:,} trials were still contested at "
                f"max_rounds={len(self.contested) - 1}"
            )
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
            "later rounds are too rare for this result to show. To estimate one of them, use "
            'estimate_all_contested with method="conditional"'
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
        # It starts again each time, so take long strides for a caller who steps through k.
        rounds = min(max(k, self._asked * 3 // 2), self.most_rounds)
        if self.generator != "java" and not self._has_changed:
            schedule = native_schedule(self.schedule, rounds, self.least_bounds)
            after = self.counted, self.contested[self.counted] / self.contested[0]
            # This is usually quick, so even with progress=True it gets a bar only if it is slow.
            progress = None if self.progress else self.progress
            with Execution(self.threads, None, progress, "trials") as execution:
                # The tail has draws of its own, which are the same for every generator.
                sampler = schedule, self.seed, _core.Generator.fast
                self.tail = _core.tail(*sampler, self.delta, after, execution.how)
        self._asked = rounds
