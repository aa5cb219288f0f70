"""When sampling stops: after so many trials, or at a precision."""

from __future__ import annotations

from dataclasses import dataclass

from .. import _core
from .._arguments import Whole, share, whole
from .._pace import Pace
from .experiment import Experiment

DEFAULT_TRIALS = 10**6
CONDITIONAL_STEPS = 250_000_000
# A step takes about 7 ns. This is the least that it can take on a fast machine, in seconds.
QUICKEST_STEP = 2e-9


@dataclass(frozen=True)
class Plan:
    """Run exactly `trials`, or, if `rel_error` is set, until that precision is reached.

    In that case `trials` is the budget. None stands for `default_trials` or `default_budget`.
    """

    trials: int | None
    rel_error: float | None

    @classmethod
    def of(cls, trials: Whole | None, rel_error: float | None, max_trials: Whole | None) -> Plan:
        if rel_error is None:
            if max_trials is not None:
                raise ValueError("max_trials goes with rel_error; for a fixed number, pass trials")
            return cls(None if trials is None else whole("trials", trials, _core.TRIALS), None)
        if trials is not None:
            raise ValueError("pass trials or rel_error, not both; max_trials limits rel_error")
        most = None if max_trials is None else whole("max_trials", max_trials, _core.TRIALS)
        return cls(most, share("rel_error", rel_error))

    def pace(self, largest: Experiment) -> Pace:
        """For a run whose costliest experiment is `largest`. It may warn at once."""
        remedy = "Ask for fewer trials."
        if self.rel_error is not None:
            remedy = "Ask for a larger rel_error, or a lower max_trials."
        if largest.method == "direct":
            return Pace(remedy, batch=_core.SAMPLER_ALIGNMENT)
        # A single batch can be that long, and would show no pace until it ends.
        least = _conditional_steps(largest) * _core.CONDITIONAL_BATCH * QUICKEST_STEP
        Pace("Ask for fewer rounds or candidates.").expect(least, "The conditional method")
        return Pace(remedy, batch=_core.CONDITIONAL_BATCH)

    def most(self, experiment: Experiment) -> int:
        """The most trials that this experiment may run."""
        if self.rel_error is None:
            return self.trials or default_trials(experiment)
        return self.trials or max(default_budget(experiment), _core.SAMPLER_ALIGNMENT)

    def next_look(self, experiment: Experiment, done: int) -> int:
        """The number of trials at the next *look*, where the precision is checked.

        It is `done` if no trials are left to run. Looks are few, and fixed in advance. So the
        trials used do not depend on how they are run, and stopping at a look barely moves the
        interval's coverage.
        """
        step, most = _core.SAMPLER_ALIGNMENT, self.most(experiment)
        if self.rel_error is None:
            return most
        # Go about a quarter further, in whole steps, since a range of trials must start on one.
        return min(done + max(done // (4 * step), 1) * step, most)


def default_trials(experiment: Experiment) -> int:
    """A million, or for the conditional method as many of those as take a second or two.

    Seeded results depend on these figures, so they count steps of work and not seconds.
    """
    if experiment.method == "direct":
        return DEFAULT_TRIALS
    batch = _core.CONDITIONAL_BATCH
    batches = CONDITIONAL_STEPS // max(_conditional_steps(experiment) * batch, 1)
    return min(max(batches, 1) * batch, DEFAULT_TRIALS)


def _conditional_steps(experiment: Experiment) -> int:
    """A trial probes one stratum of a fixed round, but all 2n or so of an adaptive one."""
    n = experiment.n
    return experiment.rounds * (n * (2 * n + 40) if experiment.is_adaptive else n + 7)


def default_budget(experiment: Experiment) -> int:
    """The trials that `rel_error` may use.

    Seeded results depend on these figures, so they stay as they are when sampling gets faster.
    """
    if experiment.method == "conditional":
        draws = 10**8
    elif experiment.generator == "fast" and experiment.is_fixed_up_to(2**50):
        draws = 5 * 10**10
    elif experiment.generator == "pcg" and experiment.is_fixed_up_to(2**22):
        draws = 10**10
    else:
        draws = 10**9
    return draws // experiment.draws
