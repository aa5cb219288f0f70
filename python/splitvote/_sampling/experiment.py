"""Describes what is sampled, and calls the core's sampler for a range of its trials."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, TypeAlias, get_args

from .. import _core
from .._execution import How
from .._timers.generators import GENERATORS, GeneratorName
from .._timers.round import Round
from .._value import Value
from .schedules import Adversary, BackOff, Game, Schedule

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
    def draws(self) -> int:
        """The most draws in a trial, or 1 if there are none."""
        return max(max((shape.n for shape in self._shapes), default=0) * self.rounds, 1)

    def is_fixed_up_to(self, bound: int) -> bool:
        """Whether the rounds are fixed, with no back-off or adversary, and no bound is larger."""
        return self._largest_bound <= bound

    @cached_property
    def cost(self) -> int:
        """The rough work in a trial, as `Job.cost`. It sizes tasks, and affects no result."""
        if self.method == "conditional":
            return 100 * self.draws
        in_vectors = self.generator != "java" and self.is_fixed_up_to(2**50)
        return self.draws * (1 if in_vectors else 10)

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
    def sampler(self) -> tuple[_core.Schedule, int, _core.Generator]:
        """The schedule, seed and generator, which the core's sampling functions take first."""
        return self._native, self.seed, GENERATORS[self.generator]

    @cached_property
    def _native(self) -> _core.Schedule:
        match self.schedule:
            case Round() as repeated:
                return _core.Schedule.repeat(repeated._native, self.rounds)
            case BackOff(settings, n):
                return _core.Schedule.back_off(settings._native, n, self.rounds)
            case Adversary(n) as adversary:
                start = partial(Game, adversary, self.rounds)
                return _core.Schedule.adversary(start, n, self.rounds)
            case rounds:
                return _core.Schedule.sequence([r._native for r in rounds])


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
        sampler, span = self.experiment.sampler, (trials.start, trials.stop)
        if self.experiment.method == "direct":
            return [(hits,) for hits in _core.count(*sampler, self.deltas, span, how)]
        return [_core.weigh(*sampler, delta, span, how) for delta in self.deltas]
