"""Tabulates a distribution from its functions, such as one of SciPy's. SciPy is never imported."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from statistics import NormalDist
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .._arrays import Floats
from .._text import shown
from .table import Table

# A timer is tabulated at every whole ms, and a cost at its quantiles. A vote's latency needs both:
# the first decide exactly whether a request beats a timer, and the second which request is first.
Points: TypeAlias = Literal["whole", "quantiles", "both"]
LEVELS = np.arange(1, 2**14) / 2**14
TAIL_LEVELS = np.geomspace(LEVELS[0], _core.CUT, 256)
# A normal law far from 0 is negative this rarely, which no trial would see. That counts as 0 ms.
NEGLIGIBLE = 1e-12
# How far a distribution that SciPy integrates numerically may be from adding up to 1.
SLACK = 1e-6
CHUNK = 2**14
# The names of each function in SciPy's frozen distributions, and in its newer random variables.
NAMES = (("cdf", "sf", "ppf", "isf"), ("cdf", "ccdf", "icdf", "iccdf"))


class Curve(NamedTuple):
    label: str
    cdf: Callable[[Any], Any]
    sf: Callable[[Any], Any]
    ppf: Callable[[Any], Any]
    isf: Callable[[Any], Any]


def of_scipy(name: str, value: Any) -> Curve | None:
    """None if it is no distribution."""
    kind = type(value)
    # Such as `stats.expon` itself, which would be taken with a scale of 1 ms.
    if kind.__name__.endswith("_gen") and kind.__module__.startswith("scipy."):
        raise _lacks_parameters(name, getattr(value, "name", kind.__name__))
    for names in NAMES:
        if not isinstance(value, type) and all(hasattr(value, each) for each in names):
            curve = Curve(_label(value), *(getattr(value, each) for each in names))
            return _summed(name, curve, value) if _has_only_a_pmf(value) else curve
    return None


def _lacks_parameters(name: str, label: str) -> TypeError:
    return TypeError(
        f"{name}: {label} needs its parameters, as numbers. Times are ms, as in "
        "scipy.stats.gamma(2, scale=50)"
    )


def _label(law: Any) -> str:
    family = getattr(law, "dist", law)
    if getattr(family, "name", None) == "Distribution":  # a histogram or a list of values
        with suppress(TypeError):
            return f"{type(family).__name__}(mean={law.mean():g}, std={law.std():g})"
    if not hasattr(law, "kwds"):
        return " ".join(str(getattr(law, "name", None) or law).split())[:200]
    given = [*map(shown, law.args), *(f"{key}={shown(value)}" for key, value in law.kwds.items())]
    return f"{law.dist.name}({', '.join(given)})"


def _has_only_a_pmf(law: Any) -> bool:
    """SciPy then adds that up anew for each time, which takes hours for a long tail."""
    if any(kind.__name__ == "DiscreteDistribution" for kind in type(law).__mro__):
        try:
            law.cdf(law.median(), method="formula")
        except NotImplementedError:
            return True
    own = getattr(getattr(law, "dist", law), "_cdf", None)
    return getattr(own, "__qualname__", "") == "rv_discrete._cdf"


def _summed(name: str, curve: Curve, law: Any) -> Curve:
    """A discrete law from its pmf, as far as a timer is tabulated."""
    _check(name, curve)
    first, last = law.support()
    times = np.arange(first, min(last, first + _core.TABULATED[1]) + 1.0)
    chances = law.pmf(times)
    rest = 1 - chances.sum()
    # Entry k is for a time that has reached k of the `times`.
    below = np.append(0, chances.cumsum())
    above = np.append(chances[::-1].cumsum()[::-1], 0) + (rest if rest > NEGLIGIBLE else 0)
    return Curve(
        curve.label,
        lambda time: below[np.searchsorted(times, time, "right")],
        lambda time: above[np.searchsorted(times, time, "right")],
        lambda level: times.take(np.searchsorted(below[1:], level), mode="clip"),
        lambda level: times.take(np.searchsorted(-above[1:], -level), mode="clip"),
    )


def log_normal(label: str, median: float, p99: float) -> Curve:
    normal = NormalDist()
    sigma, z = math.log(p99 / median) / normal.inv_cdf(0.99), np.vectorize(normal.inv_cdf)

    def beyond(time: Floats, sign: int) -> Any:
        scaled = np.log(np.maximum(time, 1e-300) / median) / (sigma * math.sqrt(2))
        return np.vectorize(math.erfc)(sign * scaled) / 2

    return Curve(
        label,
        lambda time: beyond(time, -1),
        lambda time: beyond(time, 1),
        lambda level: median * np.exp(sigma * z(level)),
        lambda level: median * np.exp(-sigma * z(level)),
    )


def tabulate(name: str, curve: Curve, points: Points) -> Table:
    """Each time of the law is rounded up to the next of the `points`."""
    with np.errstate(all="ignore"):
        _check(name, curve)
        parts = [] if points == "quantiles" else [_whole_ms(curve)]
        if points != "whole":
            parts += [curve.ppf(LEVELS), curve.isf(TAIL_LEVELS)]
        times = np.concatenate(parts)
        times = np.unique(times[~np.isnan(times)].clip(0, _core.LONGEST_IN_LAW))
        # SciPy takes kilobytes for each time if it has to integrate.
        chunks = np.array_split(times, len(times) // CHUNK + 1)
        below, above = (np.concatenate([*map(of, chunks)]) for of in (curve.cdf, curve.sf))
    if np.isnan(below).any() or np.isnan(above).any():
        raise ValueError(f"{name}: {curve.label} gives NaN for some probabilities")
    end = np.count_nonzero(np.minimum.accumulate(above) > _core.CUT) + 1
    times, below, above = times[:end], below[:end], above[:end].clip(0)
    # Each difference is taken on the side where it does not cancel.
    chances = np.where(below < 0.5, np.diff(below, prepend=0), -np.diff(above, prepend=1)).clip(0)
    total = chances.sum() + above[-1]
    scale = total if abs(total - 1) < SLACK else 1
    return Table.of(name, curve.label, times, chances / scale, float(above[-1] / scale))


def _check(name: str, curve: Curve) -> None:
    try:
        negative, middle = curve.cdf(-1e-300), curve.ppf(0.5)
    except TypeError:
        raise _lacks_parameters(name, curve.label) from None
    if np.ndim(negative):
        raise ValueError(f"{name}: {curve.label} is several laws, since a parameter is an array")
    if math.isnan(negative) or not math.isfinite(middle):
        raise ValueError(f"{name}: {curve.label} gives NaN, so a parameter is NaN or out of range")
    if negative > NEGLIGIBLE:
        raise ValueError(
            f"{name}: {curve.label} gives a negative time with probability {negative:.2g}. Use a "
            "law that starts at 0 or later, such as scipy.stats.truncnorm"
        )
    if middle > _core.LONGEST_IN_LAW:
        raise ValueError(f"{name}: {curve.label} has a median of {middle:g} ms, beyond 2^40 ms")


def _whole_ms(curve: Curve) -> Floats:
    """From the shortest time to where the law is cut, or somewhat beyond."""
    first, span = float(np.nan_to_num(curve.ppf(_core.CUT)).clip(0)) // 1, 1
    left, before = float(curve.sf(first + span)), 1.0
    # A tail that is worked out as 1 − cdf ends in rounding errors, and stops falling.
    while left > _core.CUT and span < _core.TABULATED[1] and not before <= left < NEGLIGIBLE:
        span *= 2
        left, before = float(curve.sf(first + span)), left
    return first + np.arange(span + 1.0)
