"""The chance that the first K rounds are all contested, beside what the theorem promises."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._arguments import Time, Whole, instance, whole, whole_ms
from .._deferred import matplotlib
from .._sampling.rounds import RoundCount
from .._sampling.schedules import Adversary, BackOff
from .._timers.bounds import contested_bound, worst_case_bound
from .._timers.round import Round
from ._canvas import canvas, inches, wrapped
from ._curves import (
    AS_BAD_AS_WORST,
    EXACT_IS_WORST,
    MARKERS_PER_INCH,
    curve_colours,
    shade_above_one,
    shown_so_far,
)
from ._legend import key, label_for, legend
from ._style import MARKERS, Inks, Look, literal, marker, next_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .._arrays import Floats

# Unless told otherwise, the plot ends when every curve is this low.
LOWEST = 1e-6
FEWEST_ROUNDS = 5
# The label of each kind of bound, and its dashes.
POWER = "contestedBound$^K$ (machine-checked)"
PRODUCT = "contestedBound by round (paper proof)"
WORST = "worst case by round (paper proof)"
DASHES = {POWER: "--", PRODUCT: ":", WORST: "-."}


def rounds(
    results: RoundCount | Mapping[str, RoundCount],
    *,
    upto: Whole | None = None,
    m_min: Time | None = None,
    ax: matplotlib.axes.Axes | None = None,
) -> matplotlib.axes.Axes:
    """Plot the probability that the first K rounds are all contested, beside its bounds.

    `all_contested_bound` takes the smallest timer bound of all K rounds, so it ignores back-off.
    Where the rounds differ, the product of their own bounds is drawn too. So is that of their
    `worst_case_bound`, unless it is the curve itself. Those two are proved on paper, and are not
    machine-checked. A sampled curve has its 95% band.

    Args:
        results: From `rounds_until_uncontested`, or a dict of those by label.
        upto: The largest K. By default, where the probability falls below one in a million, but at
            least 5. For an `Adversary`, the last round that a trial played.
        m_min: The smallest bound that an `Adversary` may choose, in ms or as a time. Without it,
            nothing is promised of an adversary, and no bound is drawn for one. Other schedules
            have bounds of their own, and need none.
        ax: Where to draw. By default, on a new figure.

    Returns:
        The axes.

    Raises:
        ValueError: If `results` is empty, if `upto` is not from 1 to 10,000, or if a timer's
            bound was below `m_min`, so that the theorem does not apply.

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
    # Beside an adversary, `m_min` is about that alone: other schedules have their own bounds.
    adversaries = [found for _, found in named if isinstance(found.schedule, Adversary)]
    if least is not None:
        for found in adversaries or [found for _, found in named]:
            _check_hypothesis(found, last, least)
    before = shown_so_far(ax)
    [ax] = canvas(ax)
    # With one result, colour is free to tell the curves apart, as it does in `contention`.
    ink, own = Inks.of(ax).ink, curve_colours(ax) if len(named) == 1 else {}
    colours = (
        next_colours(ax, len(named))
        if not own
        else [own["estimate"] if named[0][1].trials else ink]
    )
    labels, bounds, lowest = [], [], 1.0
    for (name, found), colour, shape in zip(named, colours, itertools.cycle(MARKERS)):
        left, its_bounds = found.sf(np.arange(found._known(last) + 1)), _bounds(found, last, least)
        usual = "estimate, 95% band" if found.trials else "exact"
        if its_bounds and not found.trials and (left >= AS_BAD_AS_WORST * its_bounds[WORST]).all():
            usual = EXACT_IS_WORST
            del its_bounds[WORST]
        labels.append(name or usual)
        look = marker(shape) | {"color": colour}
        _draw_curve(ax, found, left[left > 0], last, look | {"label": label_for(labels[-1])})
        bounds.append((look, its_bounds))
        lowest = min(lowest, left[left > 0][-1])
    for label, dashes in DASHES.items():
        colour = ink if label == WORST else own.get("contested_bound", ink)
        _draw_bounds(ax, label, {"linestyle": dashes, "color": colour, "marker": ""}, bounds)
    limits = [max(lowest, 1e-300) / 2, 3, *before]
    ax.set(yscale="log", ylim=(min(limits), max(limits)), xlabel="rounds $K$")
    ax.set_ylabel(wrapped(literal("P(all contested)"), inches(ax)[1]))
    shade_above_one(ax, explain=any((its[POWER] > 1).any() for _, its in bounds if its))
    log_ticks(ax.yaxis)
    whole_ticks(ax.xaxis)
    legend(ax, labels)
    return ax


def _draw_curve(ax: Axes, found: RoundCount, left: Floats, last: int, look: Look) -> None:
    every = -(-last // max(int(MARKERS_PER_INCH * inches(ax)[0]), 1))
    ax.plot(left, linestyle="-", markevery=every, **look)
    if found.trials:
        k = range(1, len(left))
        band = np.reshape([found._curve.at(each).confidence_interval() for each in k], (-1, 2))
        ax.fill_between(k, *band.T, color=look["color"], alpha=0.25, linewidth=0)


def _draw_bounds(
    ax: Axes, label: str, plain: Look, results: list[tuple[Look, dict[str, Floats]]]
) -> None:
    """Draws one kind of bound: once if all results share it, and otherwise in each one's look."""
    curves = [(look, bounds[label]) for look, bounds in results if label in bounds]
    if not curves:
        return
    key(ax, label, plain)
    is_shared = len(curves) == len(results) and all((v == curves[0][1]).all() for _, v in curves)
    for look, values in curves[:1] if is_shared else curves:
        # Hollow markers on a few points match a bound to its curve when printed without colour.
        hollow = {"markerfacecolor": Inks.of(ax).paper, "markevery": max(len(values) // 4, 1)}
        own: Look = plain if is_shared else plain | look | hollow
        ax.plot(np.where(values > 0, values, np.nan), **own)


def _end(found: RoundCount) -> int:
    """The default last K: the first with a probability below `LOWEST`, as far as that is known."""
    if isinstance(found.schedule, Adversary):  # its function may know only the rounds that it met
        return len(found._contested) - 1
    k = FEWEST_ROUNDS
    while k < _core.ROUNDS[1] and found._known(k + 1) > k and found.sf(k) >= LOWEST:
        k += 1
    return k


def _check_hypothesis(found: RoundCount, last: int, m_min: int) -> None:
    """Refuses `m_min` if a timer of the first `last` rounds had a smaller bound."""
    bounds = [bound for _, bound in _shapes(found, last, None)]
    if isinstance(found.schedule, Adversary) and found.schedule.n:
        found._known(last)  # the tail may meet rounds that no counted trial did
        bounds = [bound for k, bound in sorted(found._curve.least_bounds.items()) if k < last]
        if not found._least_bounds:
            raise ValueError(
                "m_min cannot be checked, since this result is from before version 0.2 and does "
                "not record the adversary's bounds: sample it again, or leave m_min out"
            )
    if bounds and (least := min(bounds)) < m_min:
        raise ValueError(
            f"m_min is {m_min:,} ms, but a timer in round {bounds.index(least) + 1:,} had a bound "
            f"of {least:,} ms. The theorem needs every bound to be at least m_min, so pass "
            f"m_min={least} or leave it out"
        )


def _shapes(found: RoundCount, last: int, m_min: int | None) -> list[tuple[int, int]]:
    """The candidates and the least bound of each round up to `last`. The last entry repeats."""
    match found.schedule:
        case Adversary(n):
            return [] if m_min is None else [(n, m_min)]
        case BackOff() as back_off:
            return [(back_off.n, back_off.max_delay(attempt)) for attempt in range(last)]
        case listed:
            # The theorems say nothing of a `Race`.
            rounds = [each for each in listed[:last] if isinstance(each, Round)]
            shapes = [(each.n, min(each.bounds, default=0)) for each in rounds]
            return shapes if len(rounds) == len(listed[:last]) else []


def _bounds(found: RoundCount, last: int, m_min: int | None) -> dict[str, Floats]:
    """The values of each bound for K from 0 to `last`, by its label.

    The theorem's bound takes the most candidates and the smallest timer bound of the first K
    rounds. If the rounds differ, the product of their own bounds is added.
    """
    shapes = _shapes(found, last, m_min)
    if not shapes or not all(n for n, _ in shapes):  # the theorems need a candidate
        return {}
    sizes, smallest = np.array(shapes + shapes[-1:] * (last - len(shapes)), np.uint64).T
    weakest = np.maximum.accumulate(sizes), found.delta, np.minimum.accumulate(smallest)
    own = np.minimum(contested_bound(sizes, found.delta, smallest), 1)
    with np.errstate(over="ignore", under="ignore"):
        power = np.minimum(contested_bound(*weakest) ** np.arange(1, last + 1), 1e100)
        curves = {POWER: power, WORST: worst_case_bound(sizes, found.delta, smallest).cumprod()}
        if len(set(shapes)) > 1:
            curves[PRODUCT] = own.cumprod()
    return {label: np.concatenate([[1], values]) for label, values in curves.items()}
