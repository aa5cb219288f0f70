"""The public functions that estimate one probability: of contested rounds, or a split vote."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Literal

from .. import _core
from .._arguments import (
    UINT64,
    Rng,
    Time,
    Whole,
    any_ms,
    choice,
    seed_from,
    whole,
)
from .._estimate import Estimate
from .._execution import DaskClient, Execution
from .._laws.distributions import LawLike, constant, is_law, law
from .._timers.generators import GENERATORS, GeneratorName
from .._timers.race import Race, timers
from .._timers.round import Round, margin
from .experiment import METHODS, Experiment, Method, Vote
from .plan import Plan
from .schedules import Adversary, BackOff, Schedule, schedule_from
from .study import Study


def simd_level() -> Literal["avx512", "avx2", "neon", "scalar"]:
    """Name the vector instructions that sampling uses on this machine. No result depends on them.

    Returns:
        "avx512", "avx2", "neon", or "scalar" for the portable path. The environment variable
        ``SPLITVOTE_SIMD`` caps it at one of those.

    Raises:
        ValueError: If that variable holds anything else.

    Examples:
        >>> import splitvote as sv
        >>> sv.simd_level() in {"avx512", "avx2", "neon", "scalar"}
        True
    """
    return _core.simd_level()


def estimate_contested(
    round: Round | Race,
    delta: Time | LawLike,
    trials: Whole | None = None,
    *,
    rng: Rng = None,
    method: Method = "direct",
    generator: GeneratorName = "fast",
    rel_error: float | None = None,
    max_trials: Whole | None = None,
    threads: Whole | None = None,
    executor: Executor | DaskClient | None = None,
    progress: bool | None = None,
) -> Estimate:
    """Estimate the probability that no candidate fires at least `delta` before every other.

    Args:
        round: The candidates' timers, as a `Round` or a `Race`.
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``. A law, as for `Race`, is drawn anew for each of the others.
        trials: How many to sample. By default a million, or fewer where the conditional method
            would take more than a second or two.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        method: "direct" counts contested trials. "conditional" is for probabilities below about
            1e-5.
        generator: "fast" is the default. "pcg" has the same law, and is the plain, slow code to
            check it against. "java" is the server's own, and is not for a `Race`.
        rel_error: Sample until the 95% interval lies within this share of the estimate.
        max_trials: The budget for `rel_error`. By default, some seconds of work for "fast".
        threads: By default every core, or one for each task of an executor. No result depends on
            it.
        executor: A ``concurrent.futures`` executor or a Dask ``Client`` to run on.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The estimate, with its error, its counts and the seed and generator that repeat it.

    Raises:
        ValueError: If a number is out of range, if both `trials` and `rel_error` are given, or if
            the conditional method is asked for with "java" or over 1,000 candidates.

    Warns:
        RuntimeWarning: If `max_trials` ran out before `rel_error` was reached, or a conditional
            estimate rests on too few of its trials. Also if the run's pace shows that it will take
            over five minutes.

    Examples:
        >>> import splitvote as sv
        >>> five = sv.Round.equal(5, "10s")
        >>> found = sv.estimate_contested(five, delta=100, trials=10**7, rng=1)
        >>> found  # doctest: +NORMALIZE_WHITESPACE
        Estimate(value=0.0488031, stderr=6.8e-05, trials=10000000, hits=488031, seed=1,
                 generator='fast')
    """
    return estimate_all_contested(
        timers("round", round),
        delta,
        1,
        trials,
        rng=rng,
        method=method,
        generator=generator,
        rel_error=rel_error,
        max_trials=max_trials,
        threads=threads,
        executor=executor,
        progress=progress,
    )


def estimate_all_contested(
    schedule: Round | Race | Sequence[Round | Race] | BackOff | Adversary,
    delta: Time | LawLike,
    rounds: Whole | None = None,
    trials: Whole | None = None,
    *,
    rng: Rng = None,
    method: Method = "direct",
    generator: GeneratorName = "fast",
    rel_error: float | None = None,
    max_trials: Whole | None = None,
    threads: Whole | None = None,
    executor: Executor | DaskClient | None = None,
    progress: bool | None = None,
) -> Estimate:
    """Estimate the probability that the first `rounds` rounds of `schedule` are all contested.

    Args:
        schedule: A `Round` or a `Race` to repeat, a sequence of them, a `BackOff` or an
            `Adversary`.
        delta: The margin by which the first timer must lead, in whole ms or as a time such as
            ``"1s"``. For a single `Round` or `Race`, a law is drawn anew for each of the others.
        rounds: How many in a row, up to 10,000. Only for a sequence may it be left out, and is then
            its length.
        trials: How many to sample. By default a million, or fewer where the conditional method
            would take more than a second or two.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        method: "direct" counts contested trials. "conditional" is for probabilities below about
            1e-5.
        generator: "fast" is the default. "pcg" has the same law, and is the plain, slow code to
            check it against. "java" is the server's own, and is not for a `Race`.
        rel_error: Sample until the 95% interval lies within this share of the estimate.
        max_trials: The budget for `rel_error`. By default, some seconds of work for "fast".
        threads: By default every core, or one for each task of an executor. No result depends on
            it.
        executor: A ``concurrent.futures`` executor or a Dask ``Client`` to run on.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The estimate, with its error, its counts and the seed and generator that repeat it.

    Raises:
        ValueError: If a number is out of range, or if both `trials` and `rel_error` are given. With
            the conditional method, also for "java", over 1,000 candidates or a probability below
            1e-290.

    Warns:
        RuntimeWarning: If `max_trials` ran out before `rel_error` was reached, or a conditional
            estimate rests on too few of its trials. Also if the run's pace shows that it will take
            over five minutes.

    Examples:
        >>> import splitvote as sv
        >>> back_off = sv.BackOff(sv.Settings(), n=3)
        >>> rare = sv.estimate_all_contested(back_off, 25, 10, 10**4, method="conditional", rng=1)
        >>> f"{rare:.1e}"
        '1.4e-09'
    """
    plan, method = Plan.of(trials, rel_error, max_trials), choice("method", method, METHODS)
    generator, (given, count) = (
        choice("generator", generator, GENERATORS),
        _schedule(schedule, rounds),
    )
    if not is_law(delta):
        experiment = Experiment(given, count, method, generator, seed_from(rng))
        return _estimate(experiment, margin(delta), plan, threads, executor, progress)
    if method != "direct" or not isinstance(given, Round | Race):
        raise ValueError('delta may be a law only for one Round or Race, with the method "direct"')
    # The first timer leads all the others just if it wins a vote that must be unanimous.
    vote = Vote(max(2 * given.n - 1, 1), law("delta", delta, "both"))
    experiment = Experiment(given, count, method, generator, seed_from(rng), vote)
    experiment.check()
    return _estimate(experiment, 0, plan, threads, executor, progress)


def estimate_split_vote(
    round: Round | Race,
    delta: Time | LawLike,
    servers: Whole,
    trials: Whole | None = None,
    *,
    rng: Rng = None,
    generator: Literal["fast", "pcg"] = "fast",
    rel_error: float | None = None,
    max_trials: Whole | None = None,
    threads: Whole | None = None,
    executor: Executor | DaskClient | None = None,
    progress: bool | None = None,
) -> Estimate:
    """Estimate the probability that a Raft election splits its vote, by playing it.

    Each server votes for the first request that has reached it when its own timer fires. If none
    has, it stands itself. The vote splits if no candidate gets a majority of all `servers`. For a
    constant latency, `split_vote_probability` has the exact answer.

    Args:
        round: The timers of the live servers, up to 200, as a `Round` or a `Race`.
        delta: The one-way latency, which is not rounded: a time in ms or such as ``"1s"``, or a law
            as for `Race`. A law is drawn anew for each message.
        servers: The size of the whole cluster, the dead included.
        trials: How many to sample. By default a million.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        generator: "fast" is the default. "pcg" has the same law, and is the plain, slow code to
            check it against.
        rel_error: Sample until the 95% interval lies within this share of the estimate.
        max_trials: The budget for `rel_error`. By default, about a second of work.
        threads: By default every core, or one for each task of an executor. No result depends on
            it.
        executor: A ``concurrent.futures`` executor or a Dask ``Client`` to run on.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The estimate, with its error, its counts and the seed and generator that repeat it.

    Raises:
        ValueError: If a number is out of range, the law is not valid, `round` has more timers than
            there are servers, or both `trials` and `rel_error` are given.

    Warns:
        RuntimeWarning: If `max_trials` ran out before `rel_error` was reached, or the run's pace
            shows that it will take over five minutes.

    Examples:
        >>> import splitvote as sv
        >>> jitter = sv.LogNormal(median=150, p99=300)
        >>> f"{sv.estimate_split_vote(sv.Round.equal(4, '1s'), jitter, servers=5, rng=1):.2f}"
        '0.20'
    """
    plan, live = Plan.of(trials, rel_error, max_trials), timers("round", round)
    latency = (
        law("delta", delta, "both") if is_law(delta) else constant("delta", any_ms("delta", delta))
    )
    vote = Vote(whole("servers", servers, UINT64), latency)
    generator = choice("generator", generator, ("fast", "pcg"))
    experiment = Experiment(live, 1, "direct", generator, seed_from(rng), vote)
    experiment.check()
    return _estimate(experiment, 0, plan, threads, executor, progress)


def _estimate(
    experiment: Experiment,
    delta: int,
    plan: Plan,
    threads: Whole | None,
    executor: Executor | DaskClient | None,
    progress: bool | None,
) -> Estimate:
    with Execution(threads, executor, progress, "trials", plan.pace(experiment)) as execution:
        [point] = Study([experiment], [delta], plan).run(execution)
    counts = point.trials, point.hits
    return Estimate(
        *point.estimate(), *counts, experiment.seed, point.precise, experiment.generator
    )


def _schedule(schedule: object, rounds: Whole | None) -> tuple[Schedule, int]:
    """The checked schedule and its number of rounds. A sequence is cut to that length."""
    given = schedule_from(schedule)
    if not isinstance(given, tuple):
        return given, whole("rounds", rounds, _core.ROUNDS)
    count = len(given) if rounds is None else whole("rounds", rounds, (0, len(given)))
    return given[:count], count
