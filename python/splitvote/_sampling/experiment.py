"""What is sampled: a schedule, a method and a seed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeAlias

from .. import _core
from .._execution import How
from .._timers.round import Round
from .._value import Value
from .schedules import Adversary, BackOff, Game

METHODS = ("direct", "conditional")
GENERATORS = ("pcg", "java")

Schedule: TypeAlias = Round | tuple[Round, ...] | BackOff | Adversary
# Integers that add over disjoint trials: the hits, or the conditional estimator's sums.
Tally: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Experiment(Value):
    schedule: Schedule
    rounds: int
    method: str
    generator: str
    seed: int

    def check(self) -> None:
        """Raise whatever the core has against it, by running none of its trials."""
        Pass(self, (0,)).run(range(Pass.alignment, Pass.alignment), (1, None))

    @cached_property
    def cost(self) -> int:
        """Draws in a trial, times roughly how much slower than vector draws they are."""
        if isinstance(self.schedule, BackOff | Adversary):
            draws, on_vector_path = self.schedule.n * self.rounds, False
        else:
            rounds = self.schedule if isinstance(self.schedule, tuple) else (self.schedule,)
            draws = max((r.n for r in rounds), default=0) * self.rounds
            largest = max((max(r.bounds, default=0) for r in rounds), default=0)
            on_vector_path = largest <= _core.LARGEST_VECTOR_BOUND and self.generator == "pcg"
        return max(draws, 1) * (
            100 if self.method == "conditional" else 1 if on_vector_path else 10
        )

    @cached_property
    def native(self) -> _core.Schedule:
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
        experiment, span = self.experiment, (trials.start, trials.stop)
        sampler = experiment.native, experiment.seed, experiment.generator == "java"
        if experiment.method == "direct":
            return [(hits,) for hits in _core.count(*sampler, self.deltas, span, how)]
        return [_core.weigh(*sampler, delta, span, how) for delta in self.deltas]
