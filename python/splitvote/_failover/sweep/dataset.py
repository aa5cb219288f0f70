"""Sums up each point's trials, and gathers those summaries into an xarray dataset."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast, get_args

import numpy as np

from ... import _core
from ..failovers import TIMES
from ..findings.assumptions import only_modelled
from ..quantile import Quantile
from ..scenario import FAILURES, Scenario
from .grid import Axis

if TYPE_CHECKING:
    import xarray
    from numpy.typing import NDArray

# One point's value of each variable of the dataset. A time has an entry for each quantile.
Summary: TypeAlias = dict[str, Any]

SweptTime: TypeAlias = Literal["serving", "stable_commit", "leaderless"]
QUANTILES_OF: tuple[SweptTime, ...] = get_args(SweptTime)
# The suffixes of a time's three variables, each with the words that end its description.
ENDS = {
    "": "",
    "_low": ", lower end of the 95% interval",
    "_high": ", upper end of the 95% interval",
}
COUNTS = {
    "terms": "terms, mean",
    "unsettled": "trials with no stable commit",
    "looping": "trials whose elections loop",
    "no_quorum": "trials left with no quorum",
    "trials": "trials",
}


def summarise(scenario: Scenario, trials: NDArray[np.void], levels: Sequence[float]) -> Summary:
    summary: Summary = {
        "terms": trials["terms"].mean(),
        "unsettled": np.isinf(trials["stable_commit"]).sum(),
        "looping": scenario.looping(trials["terms"], trials["leaderless"]).sum(),
        "no_quorum": (~trials["has_quorum"]).sum(),
        "trials": len(trials),
    }
    for of in QUANTILES_OF:
        found = [Quantile._of(trials[of], level, scenario.seed) for level in levels]
        columns = np.transpose([(q.value, *q.confidence_interval()) for q in found])
        summary |= {of + end: column for end, column in zip(ENDS, columns, strict=True)}
    return summary


def headline(ds: xarray.Dataset) -> SweptTime:
    """The time that says how long there was no leader. Older files name only their failure."""
    is_script = ds.attrs.get("base_failure", "crash") not in FAILURES
    return cast("SweptTime", ds.attrs.get("headline", "leaderless" if is_script else "serving"))


def dataset(
    base: Scenario,
    axes: Sequence[Axis],
    levels: Sequence[float],
    scenarios: Sequence[Scenario],
    summaries: Sequence[Summary],
) -> xarray.Dataset:
    import xarray

    names, shape = [axis.name for axis in axes], [len(axis.labels) for axis in axes]

    def variable(name: str, *more: str, **attributes: str) -> tuple[Any, ...]:
        values = np.array([summary[name] for summary in summaries])
        return [*names, *more], values.reshape([*shape, *values.shape[1:]]), attributes

    variables = {
        of + end: variable(of + end, "quantile", long_name=TIMES[of] + about, units="ms")
        for of in QUANTILES_OF
        for end, about in ENDS.items()
    }
    variables |= {name: variable(name, long_name=about) for name, about in COUNTS.items()}
    coordinates = {
        axis.name: (axis.name, list(axis.labels), {"units": "ms"} if axis.is_time else {})
        for axis in axes
    }
    attributes = {
        "seed": base.seed,
        # The arguments as they were given. They hold wherever no axis replaces them.
        "base_cluster": repr(base.cluster),
        "base_failure": base._story() if base.is_script else base.failure,
        "base_down": str(base.down),
        "horizon": base.horizon,
        # What plots show by default. That is `leaderless` if any point needs it.
        "headline": min(scenario.headline for scenario in scenarios),
        "only_modelled": "; ".join(only_modelled(*scenarios)),
        "model_version": base.model_version,
        "splitvote_version": _core.VERSION,
    }
    return xarray.Dataset(variables, {**coordinates, "quantile": list(levels)}, attributes)
