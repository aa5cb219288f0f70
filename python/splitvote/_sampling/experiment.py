"""Describes what is sampled, and calls the core's sampler for a range of its trials."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, get_args

from .. import _core
from .._execution import How
from .._laws.distributions import constant
from .._laws.table import Table
from .._timers.generators import GENERATORS, GeneratorName
from .._timers.race import Race, Timers
from .._timers.round import Round
from .._value import Value
from .schedules import Adversary, BackOff, Schedule, native_schedule

Method: TypeAlias = Literal["direct", "conditional"]
METHODS: tuple[Method, ...] = get_args(Method)

# Integer totals that add up over disjoint ranges of trials. The direct method has one, the hits.
# The conditional method has four: the trials, the independent groups ("islands") that they formed,
# and the sums behind the mean and the variance.
Tally: TypeAlias = tuple[int, ...]


class Vote(NamedTuple):
    """Makes the hits those trials in which Raft's vote splits, and the margin its latency."""

    servers: int
    # The latency, if it is a law. The margin then plays no part.
    latency: Table | None = None


@dataclass(frozen=True, eq=False)
class Experiment(Value):
    """All that decides the trials, apart from the margin. It is compared and hashed by identity."""

    schedule: Schedule
    rounds: int
    method: Method
    generator: GeneratorName
    seed: int
    vote: Vote | None = None
    # Tells it from the other experiments of a sweep that have its n and m_min.
    label: str = ""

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
        latencies = math.comb(self.n, 2) if self.vote else 0
        return max((self.n + latencies) * self.rounds, 1)

    @property
    def is_adaptive(self) -> bool:
        return isinstance(self.schedule, BackOff | Adversary)

    def is_fixed_up_to(self, bound: int) -> bool:
        """Whether the rounds are fixed ones of the server's timers, and no bound is larger."""
        return self._largest_bound <= bound and not self.vote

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
        """Infinite for all but a `Round`, so that nothing else counts as fixed."""
        return max(
            (max(s.bounds, default=0) if isinstance(s, Round) else math.inf for s in self._shapes),
            default=0,
        )

    @property
    def _shapes(self) -> tuple[Timers | BackOff | Adversary, ...]:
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
        # A vote takes a pass of its own for each latency.
        return self.experiment.cost * (len(self.deltas) if self.experiment.vote else 1)

    def run(self, trials: range, how: How) -> list[Tally]:
        span = trials.start, trials.stop
        if self.experiment.vote:
            return [
                (self._splits(self.experiment.vote, delta, span, how),) for delta in self.deltas
            ]
        sampler = self.experiment._native, *self.experiment.source
        if self.experiment.method == "direct":
            return [(hits,) for hits in _core.count(*sampler, self.deltas, span, how)]
        return [_core.weigh(*sampler, delta, span, how) for delta in self.deltas]

    def _splits(self, vote: Vote, delta: int, span: tuple[int, int], how: How) -> int:
        timers, latency = self.experiment.schedule, vote.latency or constant("delta", delta)
        assert isinstance(timers, Round | Race)
        election = timers._native, latency._native, vote.servers, self.experiment.rounds
        return _core.count_splits(election, *self.experiment.source, span, how)
