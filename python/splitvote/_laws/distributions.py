"""The distribution of a timer, a latency or a local cost."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import Time, any_ms, is_several, ms, real, several, wrong_type
from .._text import shown
from .._value import Value, read_only
from . import curves
from .table import Table

MOST_SAMPLES = 10**7
MOST_FITS = 1000


@dataclass(frozen=True, init=False, repr=False)
class LogNormal(Value):
    """A timer, latency or cost that varies log-normally.

    Args:
        median: Its median, in ms or as a time such as ``"1s"``.
        p99: Its 99th percentile, likewise.
        median_range: If this is a guess, the lowest and highest that the true median may be. `tune`
            then gives only advice that is safe in all that range. The default costs have one, and
            so do those from logs. It does not change a simulation.
        fits: Its median and p99 in each of the clusters that fit some logs, as `calibrate` gives
            them. Trials then take those in turn, and `median` and `p99` only say what is typical.

    Raises:
        ValueError: If `median` is below 1e-6 ms, if `p99` is below `median` or over a day, or if
            `median_range` is not two times in rising order.

    Examples:
        >>> import splitvote as sv
        >>> sv.Cluster(3, latency=sv.LogNormal(median=25, p99="0.2s")).latency
        LogNormal(median=25.0, p99=200.0)
    """

    median: float
    p99: float
    median_range: tuple[float, float] | None
    fits: tuple[tuple[float, float], ...]

    def __init__(
        self,
        median: Time,
        p99: Time,
        median_range: Iterable[Time] | None = None,
        fits: Iterable[Iterable[Time]] = (),
    ) -> None:
        ends = None
        if median_range is not None:
            ends = several("median_range", median_range, lambda end: ms("median_range", end), 2)
            if len(ends) < 2 or ends[0] > ends[1]:
                raise ValueError(f"median_range must be a low and a high end, got {shown(ends)}")
        self._set(median=ms("median", median), p99=ms("p99", p99), median_range=ends)
        self._set(fits=several("fits", fits, _fit, MOST_FITS))
        _ = self._native  # checks them against each other

    def __repr__(self) -> str:
        guess = f", median_range={self.median_range}" if self.median_range else ""
        fits = f", fits=<{len(self.fits)}>" if self.fits else ""
        return f"LogNormal(median={self.median}, p99={self.p99}{guess}{fits})"

    @cached_property
    def _native(self) -> _core.Distribution:
        native = _core.Distribution.log_normal(self.median, self.p99).fitted(self.fits)
        return native.uncertain(*self.median_range) if self.median_range else native


def _fit(pair: Any) -> tuple[float, ...]:
    times = several("each of fits", pair, lambda time: ms("each time in fits", time), 2)
    if len(times) < 2:
        raise ValueError(f"each of fits must be a median and a p99, got {shown(times)}")
    return times


@dataclass(frozen=True, init=False, repr=False)
class Samples(Value):
    """A timer, latency or cost that is drawn from your own measurements, each equally likely.

    Args:
        values: Up to ten million times, in ms or such as ``"1s"``.

    Raises:
        ValueError: If there is none, or one is not from 0 to a day.

    Examples:
        >>> import splitvote as sv
        >>> sv.Cluster(3, latency=1, disk=sv.Samples([2, 3, "40ms"])).disk
        Samples([ 2.,  3., 40.])
    """

    values: NDArray[np.float64]

    def __init__(self, values: Iterable[Time]) -> None:
        self._set(values=_measurements("values", values))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Samples) and np.array_equal(self.values, other.values)

    def __hash__(self) -> int:
        return hash(self.values.tobytes())

    def __repr__(self) -> str:
        return f"Samples({np.array2string(self.values, separator=', ', threshold=8)})"

    @cached_property
    def _native(self) -> _core.Distribution:
        return _core.Distribution.samples(self.values)


class SciPyLike(Protocol):
    """A distribution of SciPy's, described without importing it."""

    def cdf(self, x: Any, /) -> Any: ...


Distribution: TypeAlias = float | LogNormal | Samples | Table
LawLike: TypeAlias = LogNormal | Samples | SciPyLike | Table | Mapping[Any, float]
DistributionLike: TypeAlias = Time | LawLike | Iterable[Time]


def median(time: Distribution) -> float:
    """The median as the core takes it. For samples that is the nearest rank, not a mean of two."""
    return native(time).median()


def p99(time: Distribution) -> float:
    return native(time).p99()


def median_range(time: Distribution) -> tuple[float, float] | None:
    """Where the median may lie, if it is a guess."""
    return time.median_range if isinstance(time, LogNormal) else None


def fits(time: object) -> tuple[tuple[float, float], ...]:
    """Its median and p99 in each of the clusters that fit some logs, if it was fitted to any."""
    return time.fits if isinstance(time, LogNormal) else ()


def native(time: Distribution) -> _core.Distribution:
    if isinstance(time, Table):
        return _core.Distribution.law(time._native)
    return _core.Distribution.constant(time) if isinstance(time, float | int) else time._native


def _measurements(name: str, values: Any) -> NDArray[np.float64]:
    """The checked samples in ms. A numeric array needs only its extremes checked."""
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind in "iuf" and values.ndim == 1 and 0 < len(values) <= MOST_SAMPLES:
        times = np.array(values, np.float64)
        for extreme in (times.min(), times.max()):
            ms(name, extreme)
    else:
        times = np.array(several(name, values, lambda value: ms(name, value), MOST_SAMPLES))
    if not times.size:
        raise ValueError(f"{name} must hold at least one sample, got none")
    # Adding 0.0 turns -0.0 into 0.0, so that equal samples have equal bytes, and equal hashes.
    return read_only(times + 0.0)


def distribution(name: str, value: object) -> Distribution:
    """Checks a latency or cost: a time becomes a constant in ms, a list becomes `Samples`, and a
    dict or a distribution of SciPy's a `Table`."""
    if isinstance(value, LogNormal | Samples | Table):
        return value
    if isinstance(value, Mapping):
        table = law(name, value, "quantiles")
        ms(f"each time in {name}", float(table.times[-1]))
        return table
    if curve := curves.of_scipy(name, value):
        table = curves.tabulate(name, curve, "quantiles")
        ms(f"the p99 of {name}", float(curve.ppf(0.99)))
        return table
    return Samples(_measurements(name, value)) if is_several(value) else ms(name, value)


def is_law(value: object) -> bool:
    """Whether it is meant as a law, and not as a single time."""
    return hasattr(value, "cdf") or isinstance(value, (LogNormal, Samples, Table, Mapping))


def law(name: str, value: object, points: curves.Points) -> Table:
    """Checks the law of a timer or a vote's latency. A continuous one is taken at the `points`."""
    if isinstance(value, Table):
        return value
    if isinstance(value, LogNormal) and value.p99 > value.median:
        return curves.tabulate(
            name, curves.log_normal(repr(value), value.median, value.p99), points
        )
    if isinstance(value, LogNormal):
        return constant(name, value.median)
    if isinstance(value, Samples):
        times, counts = np.unique(value.values, return_counts=True)
        return Table.of(name, repr(value), times, counts / counts.sum())
    if isinstance(value, Mapping):
        most = _core.LAW[1]
        times = np.array(
            several(name, list(value), lambda t: any_ms(f"each time in {name}", t), most)
        )
        chances = np.array([real(f"each probability in {name}", p) for p in value.values()])
        return Table.of(name, shown(value), times, chances)
    if curve := curves.of_scipy(name, value):
        return curves.tabulate(name, curve, points)
    allowed = (
        "a SciPy distribution with a cdf and a ppf, a LogNormal, Samples, or a dict from times to "
        "probabilities"
    )
    raise wrong_type("each of laws" if name == "laws" else name, allowed, value)


def constant(name: str, time: float) -> Table:
    return Table.of(name, f"{{{time:g}: 1}}", np.array([float(time)]), np.ones(1))
