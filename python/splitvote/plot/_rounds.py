"""The chance that the first K rounds are all contested, beside what the theorem promises."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._arguments import Time, Whole, instance, whole, whole_ms
from .._deferred import matplotlib
from .._estimate import exact_intervals
from .._sampling.rounds import RoundCount
from .._sampling.schedules import Adversary, BackOff
from .._timers.bounds import contested_bound
from ._canvas import canvas, inches, wrapped
from ._curves import MARKERS_PER_INCH, shade_above_one, shown_so_far
from ._legend import key, label_for, legend
from ._style import MARKERS, Inks, Look, literal, marker, next_colours

if TYPE_CHECKING:
    from .._arrays import Floats

# Unless told otherwise, the plot ends when every curve is this low.
LOWEST = 1e-6
FEWEST_ROUNDS = 5
# The label and dashes of each kind of bound.
POWER: tuple[str, Look] = ("contestedBound$^K$", {"linestyle": "--"})
PRODUCT: tuple[str, Look] = ("product of bounds", {"linestyle": ":"})


def rounds(
    results: RoundCount | Mapping[str, RoundCount],
    *,
    upto: Whole | None = None,
    m_min: Time | None = None,
    ax: matplotlib.axes.Axes | None = None,
) -> matplotlib.axes.Axes:
    """Plot the probability that the first K rounds are all contested, beside its bound.

    `all_contested_bound` takes the smallest timer bound of all K rounds, so it ignores back-off.
    Where the rounds differ, the product of their own bounds is drawn too, which holds but is not
    machine-checked. A sampled curve has its 95% band, and ends with its last contested trial.

    Args:
        results: From `rounds_until_uncontested`, or a dict of those by label.
        upto: The largest K. By default, where the probability falls below one in a million, but at
            least 5.
        m_min: The smallest bound that an `Adversary` may choose, in ms or as a time. Without it,
            nothing is promised of an adversary, and no bound is drawn for one.
        ax: Where to draw. By default, on a new figure.

    Returns:
        The axes.

    Raises:
        ValueError: If `results` is empty, or `upto` is not from 1 to 10,000.

    Examples:
        >>> import splitvote as sv
        >>> ax = sv.plot.rounds(sv.rounds_until_uncontested(sv.Round.equal(3, "1s"), delta=75))
    """
    from ._ticks import log_ticks, whole_ticks

    given = results if isinstance(results, Mapping) else {"": results}
    named = [(str(name), instance("results", found, RoundCount)) for name, found in given.items()]
    if not named:
        raise ValueError("results must hold at least one result, got none")
    least = None if m_min is None else whole_ms("m_min", m_min, _core.BOUND)
    upto = max(_end(found) for _, found in named) if upto is None else upto
    last = whole("upto", upto, (1, _core.ROUNDS[1]))
    before = shown_so_far(ax)
    [ax] = canvas(ax)
    every = -(-last // max(int(MARKERS_PER_INCH * inches(ax)[0]), 1))
    labels, keys, lowest = [], {}, 1.0
    for (name, found), colour, shape in zip(
        named, next_colours(ax, len(named)), itertools.cycle(MARKERS)
    ):
        labels.append(name or ("exact" if found.trials is None else "estimate, 95% band"))
        look = marker(shape) | {"color": colour}
        k = np.arange(int(min(last, found._known)) + 1)
        left = found.sf(k)
        k, left = k[left > 0], left[left > 0]
        ax.plot(k, left, linestyle="-", markevery=every, label=label_for(labels[-1]), **look)
        if found.trials:
            low, high = exact_intervals(
                (left * found.trials).round().astype(int), found.trials, 0.025
            )
            ax.fill_between(k[1:], low[1:], high[1:], color=colour, alpha=0.25, linewidth=0)
        lowest = min(lowest, left[-1])
        for (label, dashes), values in _bounds(found, last, least):
            # Hollow markers on a few points match a bound to its curve when printed without colour.
            hollow = {"markerfacecolor": Inks.of(ax).paper, "markevery": max(last // 4, 1)}
            own = look | dashes | (hollow if len(named) > 1 else {"marker": ""})
            ax.plot(np.where(values > 0, values, np.nan), **own)
            keys[label] = dashes | {"color": colour if len(named) == 1 else Inks.of(ax).ink}
    for label, look in keys.items():
        key(ax, label, look)
    limits = [max(lowest, 1e-300) / 2, 3, *before]
    ax.set(yscale="log", ylim=(min(limits), max(limits)), xlabel="rounds $K$")
    ax.set_ylabel(wrapped(literal("P(all contested)"), inches(ax)[1]))
    shade_above_one(ax, explain=False)
    log_ticks(ax.yaxis)
    whole_ticks(ax.xaxis)
    legend(ax, labels)
    return ax


def _end(found: RoundCount) -> int:
    """The default last K: the first with a probability below `LOWEST`, as far as that is known."""
    candidates = range(int(min(found._known, _core.ROUNDS[1])))
    return max(bisect.bisect(candidates, False, key=lambda k: found.sf(k) < LOWEST), FEWEST_ROUNDS)


def _bounds(
    found: RoundCount, last: int, m_min: int | None
) -> list[tuple[tuple[str, Look], Floats]]:
    """The bounds to draw, each as its label and look, and its values for K from 0 to `last`.

    The theorem's bound takes the most candidates and the smallest timer bound of the first K
    rounds. If the rounds differ, the product of their own bounds is added.
    """
    match found.schedule:
        case Adversary(n):
            shapes = [] if m_min is None else [(n, m_min)]
        case BackOff(settings, n):
            shapes = [(n, settings.max_delay(attempt)) for attempt in range(last)]
        case listed:
            shapes = [(each.n, min(each.bounds, default=0)) for each in listed[:last]]
    if not shapes or not all(n for n, _ in shapes):  # the theorems need a candidate
        return []
    sizes, smallest = np.array(shapes + shapes[-1:] * (last - len(shapes)), np.uint64).T
    worst = np.maximum.accumulate(sizes), found.delta, np.minimum.accumulate(smallest)
    own = np.minimum(contested_bound(sizes, found.delta, smallest), 1)
    with np.errstate(over="ignore", under="ignore"):
        power = np.minimum(contested_bound(*worst) ** np.arange(1, last + 1), 1e100)
        curves = [(POWER, power), *([(PRODUCT, own.cumprod())] if len(set(shapes)) > 1 else [])]
    return [(kind, np.concatenate([[1], values])) for kind, values in curves]
