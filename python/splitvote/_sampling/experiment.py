"""Describes what is sampled, and calls the core's sampler for a range of its trials."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, get_args

from .. import _core
from .._execution import How
from .._timers.generators import GENERATORS, GeneratorName
from .._timers.round import Round
from .._value import Value
from .schedules import Adversary, BackOff, Schedule, native_schedule

Method: TypeAlias = Literal["direct", "conditional"]
METHODS: tuple[Method, ...] = get_args(Method)

# Integer totals that add up over disjoint ranges of trials. The direct method has one, the hits.
# The conditional method has four: the trials, the independent groups ("islands") that they formed,
# and the sums behind the mean and the variance.
Tally: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Experiment(Value):
    """All that decides the trials, apart from the margin. It is compared and hashed by identity."""

    schedule: Schedule
    rounds: int
    method: Method
    generator: GeneratorName
    seed: int

    def check(self) -> None:
        """Raises any error that sampling would raise at its start, by running an empty range."""
        Pass(self, (0,)).run(range(Pass.alignment, Pass.alignment), (1, None))

    @cached_property
    def n(self) -> int:
        """The candidates in the largest round."""
        return max((shape.n for shape in self._shapes), default=0)

    @property
    def draws(self) -> int:
        """The most draws in a trial, or 1 if there are none."""
        return max(self.n * self.rounds, 1)

    @property
    def is_adaptive(self) -> bool:
        return isinstance(self.schedule, BackOff | Adversary)

    def is_fixed_up_to(self, bound: int) -> bool:
        """Whether the rounds are fixed, with no back-off or adversary, and no bound is larger."""
        return self._largest_bound <= bound

    @cached_property
    def cost(self) -> int:
        """The rough work in a trial, as `Job.cost`. It sizes tasks, and affects no result."""
        if self.method == "conditional":
            return 100 * self.draws
        if self.generator != "fast" or isinstance(self.schedule, Adversary):
            return 20 * self.draws
        if isinstance(self.schedule, BackOff):
            # Few trials last long, however many rounds they may play.
            return 4 * min(self.draws, 20 * max(self.n, 1))
        return self.draws * (1 if self.is_fixed_up_to(2**50) else 10)

    @cached_property
    def _largest_bound(self) -> float:
        """Infinite for a back-off or an adversary, so that neither counts as fixed."""
        return max(
            (max(s.bounds, default=0) if isinstance(s, Round) else math.inf for s in self._shapes),
            default=0,
        )

    @property
    def _shapes(self) -> tuple[Round | BackOff | Adversary, ...]:
        """The schedule as a tuple of things that each have an `n`."""
        return self.schedule if isinstance(self.schedule, tuple) else (self.schedule,)

    @property
    def source(self) -> tuple[int, _core.Generator]:
        """The seed and generator, which the core's sampling functions take after the schedule."""
        return self.seed, GENERATORS[self.generator]

    @cached_property
    def _native(self) -> _core.Schedule:
        return native_schedule(self.schedule, self.rounds)


@dataclass(frozen=True)
class Pass:
    """One pass over an experiment's draws: a `Job` that gives a tally for each margin."""

    experiment: Experiment
    deltas: tuple[int, ...]
    alignment = _core.SAMPLER_ALIGNMENT

    @property
    def cost(self) -> int:
        return self.experiment.cost

    def run(self, trials: range, how: How) -> list[Tally]:
        sampler = self.experiment._native, *self.experiment.source
        span = trials.start, trials.stop
        if self.experiment.method == "direct":
            return [(hits,) for hits in _core.count(*sampler, self.deltas, span, how)]
        return [_core.weigh(*sampler, delta, span, how) for delta in self.deltas]
