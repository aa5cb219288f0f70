"""`sweep`: estimates over a grid, gathered in a dataset with the exact values and the bounds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np

from .. import _core
from .._arguments import Rng, Time, Whole, choice, seed_from
from .._checkpoint import Checkpoint
from .._deferred import xarray
from .._execution import DaskClient, Execution
from .._pace import Pace
from .._progress import Progress
from .._timers.bounds import contested_bound, linear_bound, power
from .._timers.generators import GENERATORS, GeneratorName
from .._warn import warn
from .experiment import Experiment, Method, Vote
from .grid import Grid, Offsets, Setup
from .plan import Plan
from .study import Point, Study, summarise
from .tallies import LAYOUT

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

SweepMethod: TypeAlias = Literal[Method, "exact"]
SWEEP_METHODS: tuple[SweepMethod, ...] = get_args(SweepMethod)
AN_AXIS = "as an axis"
DESCRIPTIONS = {
    "n": "candidates",
    "delta": "margin δ",
    "m_min": "timer bound Mmin",
    "stagger": "time between starts",
    "servers": "servers in all",
    "rounds": "rounds in a row",
    "estimate": "estimated probability",
    "low": "lower end of the 95% interval",
    "high": "upper end of the 95% interval",
    "stderr": "standard error",
    "hits": "trials with the event",
    "trials": "trials",
    "exact": "exact probability",
    "contested_bound": "machine-checked bound",
    "linear_bound": "linear bound",
    "precision_reached": "whether rel_error was met",
}


def sweep(
    n: Whole | Iterable[Whole],
    delta: Time | Iterable[Time],
    m_min: Time | Iterable[Time],
    trials: Whole | None = None,
    *,
    rng: Rng = None,
    method: SweepMethod = "direct",
    generator: GeneratorName | None = None,
    rounds: Whole | Iterable[Whole] = 1,
    offsets: Offsets = None,
    stagger: Time | Iterable[Time] | None = None,
    servers: Whole | Iterable[Whole] | None = None,
    rel_error: float | None = None,
    max_trials: Whole | None = None,
    threads: Whole | None = None,
    executor: Executor | DaskClient | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> xarray.Dataset:
    """Estimate the contested probability at every combination of `n`, `delta` and `m_min`.

    A point is ``Round.equal(n, m_min)``, and gets the estimate that `estimate_contested` gives it
    for the same seed. An axis is a value, a range, a list or an array. Times are rounded to whole
    ms, so they may come from ``numpy.linspace``, ``numpy.geomspace`` or a slider. Values that then
    repeat are dropped. `rounds`, `stagger` and `servers` are further axes if they are collections.

    Args:
        n: The numbers of candidates.
        delta: The margins, in ms or as times such as ``"1s"``.
        m_min: The bounds on the timers, likewise.
        trials: How many to sample at each point. By default a million, or fewer where the
            conditional method would take more than a second or two.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        method: "direct" counts contested trials. "conditional" is for probabilities below about
            1e-5. With "exact" nothing is sampled, and the result has only ``exact`` and the bounds.
        generator: By default "fast", or the one that `checkpoint` was made with. "pcg" has the same
            law, and is the plain, slow code to check it against. "java" is the server's own.
        rounds: Estimate that this many rounds in a row are all contested.
        offsets: The ms between the starts of consecutive candidates, a function from n to n
            offsets, or the attribute ``offsets`` of an earlier result. By default all start
            together.
        stagger: The ms between the starts of consecutive candidates, in place of `offsets`.
        servers: Sweep Raft's split vote instead, as `estimate_split_vote` plays it: `n` of this
            many servers are alive, and `delta` is the latency. The result then has no bounds.
        rel_error: Sample until the 95% interval lies within this share of the estimate.
        max_trials: The budget for `rel_error`. By default, some seconds of work for "fast".
        threads: By default every core, or one for each task of an executor. No result depends on
            it.
        executor: A ``concurrent.futures`` executor or a Dask ``Client`` to run on.
        checkpoint: A file that keeps finished work, so that the same call resumes. An existing file
            supplies the seed and the generator, unless you give them.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        A dataset with the variables ``estimate``, ``low`` and ``high`` (95%), ``stderr``, ``hits``
        (NaN unless the method is direct), ``trials``, ``exact``, ``contested_bound`` and
        ``linear_bound``, and with `rel_error`, ``precision_reached``. Its attributes hold the seed
        and the other arguments that decide the result. `plot.contention` draws it. Without
        `offsets`, ``exact`` is also the worst case over all offsets: see `worst_case_bound`.

    Raises:
        ValueError: If an axis is empty or has a repeated value, if there are over a million
            points, or if the checkpoint is damaged or was made with other arguments.
        OSError: If the checkpoint cannot be written.

    Warns:
        RuntimeWarning: If `rel_error` was not reached, or a conditional estimate is unsure. One
            below 1e-290 is NaN. Also if an exact value or a bound is too small for a float, and is
            given as 0, and if the run's pace shows that it will take over five minutes.

    Examples:
        >>> import splitvote as sv
        >>> ds = sv.sweep(n=[3, 5], delta=range(10, 501, 10), m_min="10s", rng=1)
        >>> point = ds.sel(n=5, delta=100, m_min=10_000)
        >>> point.estimate.item(), round(point.exact.item(), 6)
        (0.048799, 0.04877)
    """
    grid = Grid.of(n, delta, m_min, offsets, stagger=stagger, servers=servers, rounds=rounds)
    if isinstance(trials, int) and trials == 0:
        raise ValueError('trials must be at least 1, got 0: to sample nothing, use method "exact"')
    plan = Plan.of(trials, rel_error, max_trials)
    method = choice("method", method, SWEEP_METHODS)
    unchosen = [
        name for name, given in {"seed": rng, "generator": generator}.items() if given is None
    ]
    source = choice("generator", "fast" if generator is None else generator, GENERATORS)
    seed, setups = seed_from(rng), grid.setups()
    if servers is not None and method == "conditional":
        raise ValueError('method must be "direct" or "exact" for split votes, got "conditional"')

    def experiment(setup: Setup) -> Experiment:
        vote = None if setup.servers is None else Vote(setup.servers)
        how = "direct" if method == "exact" else method, source, seed
        return Experiment(setup.round, setup.rounds, *how, vote, setup.label)

    costliest = experiment(max(setups, key=lambda s: (s.round.n, s.rounds, s.round.bounds[0])))
    execution = Execution(threads, executor, progress, "trials", plan.pace(costliest))

    fixed = grid.fixed()
    about = {**fixed, "splitvote_version": _core.VERSION}
    if method == "exact":
        references = _references(grid, setups, progress)
        return _dataset(grid, references, {"method": method, **about})

    # Raise any error about the arguments here, before a file is made or a trial is run.
    costliest.check()
    references = _references(grid, setups, progress)

    model = {"seed": seed, "method": method, "generator": source}
    with execution, ExitStack() as stack:
        store = None
        if checkpoint is not None:
            store = stack.enter_context(closing(Checkpoint(checkpoint, LAYOUT)))
            agreed = store.agree_on(model | _placed(grid), unchosen)
            seed = agreed["seed"]
            source = choice("the checkpoint's generator", agreed["generator"], GENERATORS)
            model |= {"seed": seed, "generator": source}
        points = Study(list(map(experiment, setups)), grid.delta, plan, store).run(execution)

    stopping = {"rel_error": plan.rel_error, "max_trials": plan.trials}
    if rel_error is None:
        # The default can differ from one n to another, and then no single number repeats the sweep.
        trials_of = {point.trials for point in points}
        stopping = {"trials": trials_of.pop() if len(trials_of) == 1 else None}
    attributes = {
        **model,
        **{name: value for name, value in stopping.items() if value is not None},
        **about,
    }
    return _dataset(grid, _observations(points) | references, attributes)


def _placed(grid: Grid) -> dict[str, object]:
    """What a checkpoint records of the rounds and offsets. Rows name their values on an axis."""
    rounds = {"rounds": grid.fixed().get("rounds", AN_AXIS)}
    if "stagger" in grid.further:
        # Listed offsets are recorded for each n alone, so this too must be, to conflict with them.
        return rounds | {"offsets": AN_AXIS} | {f"offsets for n = {n}": AN_AXIS for n in grid.n}
    [stagger] = grid.more["stagger"]
    each = {f"offsets for n = {n}": grid.offsets_of(n, stagger) for n in grid.n}
    return rounds | each | ({} if stagger is None else {"offsets": stagger})


def _references(grid: Grid, setups: Sequence[Setup], progress: bool | None) -> dict[str, ArrayLike]:
    """The exact values and the bounds. Rounds are independent, so K of them give a Kth power."""
    singles = setups[:: len(grid.more["rounds"])]
    exact = np.empty((len(singles), len(grid.delta)))
    # This is usually instant, so even with progress=True it gets a bar only if it proves slow.
    with closing(Progress(None if progress else progress, "exact values")) as bar:
        bar.total, pace = exact.size, Pace("Ask for fewer points or candidates.", "exact values")
        places = {n: place for place, n in enumerate(sorted(grid.n, reverse=True), 1)}
        # The largest n goes first, so that a round that is too large is refused at once.
        for row, (timers, _, servers, _) in sorted(enumerate(singles), key=lambda x: -x[1].round.n):
            # Smaller rounds may be far quicker, so the pace says nothing of them.
            as_large, native = places[timers.n] * exact.size // len(grid.n), timers._native
            for column, delta in enumerate(grid.delta):
                exact[row, column] = (
                    native.split_probability(delta, servers)
                    if servers
                    else native.probability(delta)
                )
                bar.finish(1)
                pace.check(bar.finished, as_large)
    found = {"exact": exact}
    if not singles[0].servers:
        n, m_min = np.array([(s.round.n, s.round.bounds[0]) for s in singles], np.uint64).T[
            ..., None
        ]
        deltas = np.array(grid.delta, np.uint64)
        found |= {f.__name__: f(n, deltas, m_min) for f in (contested_bound, linear_bound)}
    stacked = np.array(list(found.values()))
    powers = np.stack([power(stacked, rounds) for rounds in grid.more["rounds"]], axis=2)
    return dict(zip(found, powers, strict=True))


def _observations(points: Sequence[Point]) -> dict[str, ArrayLike]:
    found = summarise(points)
    if lost := np.isnan(found["estimate"]).sum():
        warn(
            f"at {lost} of {len(points)} points the probability is below "
            f"{_core.SMALLEST_ESTIMATE:g}, too small to estimate, so the estimate there is NaN"
        )
    observed: dict[str, ArrayLike] = {
        **found,
        "hits": [np.nan if point.hits is None else point.hits for point in points],
        "trials": [point.trials for point in points],
    }
    if points[0].precise is not None:
        observed["precision_reached"] = [bool(point.precise) for point in points]
    return observed


def _dataset(
    grid: Grid, variables: Mapping[str, ArrayLike], attributes: Mapping[str, Any]
) -> xarray.Dataset:
    further = {name: grid.more[name] for name in grid.further}
    axes = {"n": grid.n, "delta": grid.delta, "m_min": grid.m_min} | further
    # The values arrive with delta changing fastest, and it is moved to second place.
    shape = [len(axis) for axis in (grid.n, grid.m_min, *further.values(), grid.delta)]
    dataset = xarray.Dataset(
        {
            name: (tuple(axes), np.moveaxis(np.reshape(values, shape), -1, 1).copy())
            for name, values in variables.items()
        },
        {
            name: np.array(axis, np.int64 if max(axis) < 2**63 else np.uint64)
            for name, axis in axes.items()
        },
        attributes,
    )
    for name, variable in dataset.variables.items():
        variable.attrs["long_name"] = DESCRIPTIONS[str(name)]
        if name in ("delta", "m_min", "stagger"):
            variable.attrs["units"] = "ms"
    if grid.more["servers"] != (None,):
        dataset["delta"].attrs["long_name"] = "latency δ"
    return dataset
