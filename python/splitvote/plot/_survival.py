"""`failover`: plots the share of failovers that are not over yet, against time."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arguments import choice, is_several, wrong_type
from .._config.keys import SPECS, Spec
from .._deferred import matplotlib
from .._estimate import exact_intervals
from .._evidence.subject import is_contradicted
from .._failover.failovers import NO_PREDICTION, TIMES, Failovers, TimeName
from .._failover.wording import AFTER, other_server
from .._logs.calibration import Calibration
from .._prediction.prediction import Prediction
from .._tuning.advice import Advice
from ._canvas import canvas, inches, wrapped
from ._legend import label_for, legend
from ._style import DASHES, literal, next_colours

Results: TypeAlias = (
    Failovers
    | Prediction
    | Advice
    | Calibration
    | Iterable[Failovers]
    | Mapping[str, Failovers | ArrayLike]
)

# A curve is thinned to about this many evenly spaced ranks, and as many again for its tail.
MOST_STEPS = 1000
# If one curve is this many times as long as another, time gets a log axis so that both can be seen.
FAR_APART = 30


def failover(
    *results: Results, of: TimeName | None = None, ax: matplotlib.axes.Axes | None = None
) -> matplotlib.axes.Axes:
    """Plot the share of failovers that take longer than each time, with 95% bands.

    A curve that ends flat has unsettled trials.

    Args:
        *results: Results of `simulate_failover` or a list of them; a `Prediction` or `Advice`;
            or a dict from labels to results or to your own recorded times in ms. A `Calibration`
            shows its observed and predicted elections, always from the lost leader to serving.
        of: "serving", "leaderless", "stable_commit", "first_leader" or "detection". By default it
            is "serving", or "leaderless" if there is a script: how long there was no leader.
        ax: Where to draw. By default, on a new figure.

    Returns:
        The axes. Time is in ms or s, as their label says.

    Raises:
        ValueError: If there is nothing to draw, or a recorded time is negative or NaN.

    Examples:
        >>> import splitvote as sv
        >>> results = {f"{n} nodes": sv.simulate_failover(sv.Cluster(n, 25), 1000) for n in (3, 5)}
        >>> ax = sv.plot.failover(results)
    """
    from ._ticks import log_ticks

    drawable = list(map(_drawable, results))
    labelled = list(_labelled(drawable))
    if any(isinstance(result, Failovers) and not result.trials for _, result in labelled):
        raise ValueError(f"results has nothing to draw. {NO_PREDICTION.text}")
    of = _headline(result for _, result in labelled) if of is None else choice("of", of, TIMES)
    curves = [(label, _times(label, result, of)) for label, result in labelled]
    if not curves:
        raise ValueError("results must hold at least one result, got none")
    [ax] = canvas(ax)
    ends = [times[np.isfinite(times)].max(initial=0) for _, times in curves]
    end = 1.05 * max(ends) or 1000
    unit, millis = ("s", 1000) if end >= 2000 else ("ms", 1)
    # On wide axes a label may be overlong, since the legend can shrink to fit. On narrow ones, as
    # in one column of a page, labels must wrap.
    labels, width = [], inches(ax)[0]
    room = 1.4 * width if width > 4 else width - 0.6
    for (label, times), colour, dashes in zip(
        curves, next_colours(ax, len(curves)), itertools.cycle(DASHES)
    ):
        count, unsettled = len(times), int(np.isinf(times).sum())
        # The tail matters most, so that is where the steps are densest.
        from_end = np.geomspace(1, count, MOST_STEPS).round().astype(int)
        picked = np.concatenate([times[-from_end], times[:: -(-count // MOST_STEPS)], [0, end]])
        steps = np.unique(picked[np.isfinite(picked)])
        left = count - np.searchsorted(times, steps, side="right")
        low, high = exact_intervals(left, count, 0.025)
        x, high = steps / millis, np.where(left > 0, high, 0)
        ax.fill_between(x, low, high, step="post", color=colour, alpha=0.18, linewidth=0)
        if unsettled:
            label += f" ({unsettled:,} of {count:,} unsettled)"
        label += "" if times[-1] else " (every time is 0)"
        labels.append(wrapped(label, room, "legend.fontsize"))
        look = {"color": colour, "linestyle": dashes, "marker": "", "label": label_for(labels[-1])}
        ax.step(x, left / count, where="post", **look)
    ax.set_ylim(0.7 / max(len(times) for _, times in curves), 1.3)
    ax.set(xlim=(0, end / millis), yscale="log")
    if 0 < FAR_APART * min(ends) < end:
        ax.set(xlim=(min(ends) / 20 / millis, end / millis), xscale="log")
        log_ticks(ax.xaxis)
    ax.set_ylabel(wrapped("failovers that take longer", inches(ax)[1]))
    measure = "with" if of == "leaderless" else "from the failure to"
    is_from_logs = any(isinstance(result, Calibration) for result in drawable)
    span = "from a lost leader to serving again" if is_from_logs else f"{measure} {TIMES[of]}"
    ax.set_xlabel(wrapped(f"time {span} ({unit})", inches(ax)[0]))
    log_ticks(ax.yaxis)
    ax.yaxis.set_major_formatter(lambda share, _: literal(f"{100 * share:g}%"))
    legend(ax, labels)
    return ax


def _drawable(given: object) -> object:
    """An answer that its logs contradict has no failovers, so that mismatch is drawn instead."""
    if isinstance(given, Advice | Prediction) and is_contradicted(given._calibration):
        return given._calibration
    return given


def _headline(results: Iterable[object]) -> TimeName:
    """The one time that suits all the results. Those of model 1 have only `stable_commit`."""
    own = {result._headline for result in results if isinstance(result, Failovers)}
    return next((name for name in ("stable_commit", "leaderless") if name in own), "serving")


def _labelled(results: Iterable[object]) -> Iterator[tuple[str, object]]:
    """Flattens the arguments of `failover` into a label and a result for each curve.

    Results without a label are named by their scenario, and by the settings in which they differ.
    """
    unnamed: list[Failovers] = []
    for given in results:
        if isinstance(given, Advice):
            server = other_server(given.settings)
            for part in (given, *given.others):
                when = f" {AFTER[str(part.before.failure)]}" if given.others else ""
                yield f"current settings{when}{server}", part.before
                if not given.keep_current:
                    yield f"advised settings{when}{server}", part.after
        elif isinstance(given, Prediction):
            if not given.failovers:
                raise ValueError(
                    "results has a comparison: pass its to_dataset() to failover_curve"
                )
            unnamed += given.failovers
        elif isinstance(given, Calibration):
            if not given._comparisons:
                raise ValueError("results has a Calibration with no election to compare")
            for seen in given._comparisons:
                yield f"{seen.cause}, in the logs", seen.observed
                yield f"{seen.cause}, predicted", seen.predicted
        elif isinstance(given, Mapping):
            yield from ((str(label), result) for label, result in given.items())
        else:
            for result in given if isinstance(given, Iterable) and is_several(given) else [given]:
                if not isinstance(result, Failovers):
                    raise wrong_type("results", "Failovers, or a dict by label", result)
                unnamed.append(result)
    values = {name: {getattr(r.cluster.settings, name) for r in unnamed} for name in SPECS}
    varied = [spec for name, spec in SPECS.items() if len(values[name]) > 1]
    names = [_name(result, varied) for result in unnamed]
    for place, (name, result) in enumerate(zip(names, unnamed, strict=True), 1):
        yield f"{place}: {name}" if names.count(name) > 1 else name, result


def _name(result: Failovers, varied: Iterable[Spec]) -> str:
    settings = result.cluster.settings
    differences = (f"{spec.name} {spec.format(getattr(settings, spec.name))}" for spec in varied)
    return "\n".join([result._scenario.describe(), ", ".join(differences)]).rstrip()


def _times(label: str, result: object, of: str) -> NDArray[np.float64]:
    times = np.asarray(result._column(of) if isinstance(result, Failovers) else result)
    if times.dtype.kind not in "iuf" or times.ndim != 1:
        raise wrong_type(f"results[{label!r}]", "Failovers or a list of times in ms", result)
    if not (times.size and (times >= 0).all()):
        raise ValueError(f"results[{label!r}] must hold times, and none negative or NaN")
    return np.sort(times.astype(np.float64))
