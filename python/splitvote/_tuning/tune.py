"""`tune`: has the core search for better settings, and turns its answer into `Advice`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from .. import _core
from .._arguments import Rng, Time, Whole, instance, ms, real, seed_from
from .._evidence.evidence import Evidence
from .._evidence.subject import failures, grounds, is_contradicted, warn_if_contradicted
from .._execution import Execution
from .._failover.cluster import Cluster
from .._failover.failovers import NO_PREDICTION, Failovers
from .._failover.scenario import FailureLike, FailureName, Scenario
from .._finding import Finding, of_kind
from .._logs.calibration import Calibration
from .._warn import warn
from .advice import Advice, Margins
from .reasons import VERDICTS, Reasons, Side

if TYPE_CHECKING:
    from .._core import _Advice, _Goal, _Prediction

# Beyond this many eligible nodes, even the fewest trials that a search needs are costly.
MANY_NODES = 50
NO_ADVICE = Finding(
    "no_advice",
    "error",
    "No advice can be given, because the simulation does not match the elections in the logs.",
    NO_PREDICTION.advice,
)
NO_BEARING = Finding(
    "no_bearing",
    "warning",
    "Election timers have no bearing on what went wrong in these logs, so no timer settings are "
    "advised.",
    "Mend the cause first.",
)


def tune(
    cluster: Cluster | Calibration | Evidence,
    *,
    quantile: float = _core.GOAL["quantile"],
    failure: FailureLike | Iterable[FailureName] | None = None,
    down: Whole | Iterable[Whole] = 0,
    min_gain: Time = _core.GOAL["min_gain"],
    min_relative_gain: float = _core.GOAL["min_relative_gain"],
    pause: Time = _core.GOAL["pause"],
    rng: Rng = None,
    threads: Whole | None = None,
    progress: bool | None = None,
) -> Advice:
    """Search round values of ``cluster.election.*`` for the shortest failovers.

    It minimises a quantile of ``serving``, or for a script of ``leaderless``. Other settings are
    advised only if they gain enough, and are no worse than the current ones: when latency and local
    costs are three times as high, after a cold start, over the whole range of each cost that was
    not given, and at the ends of the ranges that any logs allow. If nodes fall silent, it
    also shortens the leader check and the publish timeout.

    Args:
        cluster: The nodes, their current settings, and what their work costs. An `Evidence` or a
            `Calibration` also brings the failures that its logs show.
        quantile: The one to minimise, from 0.01 to 0.999.
        failure: "crash" (the leader's connections close), "silent" (only timeouts reveal its
            failure), "rejoin" (a follower is cut off and returns), "cold_start" (every node boots
            within a second), "zone" (the leader's zone falls silent), "rolling_restart" (each
            eligible node restarts in turn), or a list of `faults`. A list of names gives one set
            of settings for them all. By default, each kind that the logs show, or else a crash.
        down: Further nodes that crash at time 0: how many voters, or a list of indices.
        min_gain: By how much a change must lower it, in ms or as a time such as ``"1s"``.
        min_relative_gain: By what share of its current value a change must lower it, too.
        pause: The longest pause, such as a garbage collection, that a healthy leader must survive,
            in ms or as a time. It limits how far those two timeouts are shortened.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one, or that of an `Evidence`.
        threads: By default, every core. No result depends on it.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The advice, which may be to keep the settings. Print it for the reason and the lines to
        paste. It keeps them and has no figures if the simulation does not match the logs, or if
        timers have no bearing on what those show and no `failure` is given.

    Raises:
        ValueError: If a number is out of range, or the failure does not suit the cluster.

    Warns:
        RuntimeWarning: Above 50 eligible nodes, where the search can take minutes, and if the
            simulation does not match the logs.

    Examples:
        >>> import splitvote as sv
        >>> advice = sv.tune(sv.Cluster(nodes=3, latency=0.5), rng=1)
        >>> advice.keep_current, round(advice.before.quantile(0.99))
        (True, 643)
    """
    goal = goal_of(quantile, min_gain, min_relative_gain, pause)
    fit: Calibration | None = None
    if isinstance(cluster, Evidence):
        rng = cluster._seed if rng is None else rng
        evidence = cluster
        fit = evidence.calibration
        # A verdict that needs no simulation needs no latency either.
        cluster = fit.cluster if fit and _is_moot(fit, failure) else evidence.cluster()
    elif isinstance(cluster, Calibration):
        fit = cluster
        cluster = fit.cluster
        warn_if_contradicted(None if _is_moot(fit, failure) else fit)
    instance("cluster", cluster, Cluster)
    return advice_for(cluster, fit, failure, down, goal, seed_from(rng), threads, progress)


def goal_of(
    quantile: float = _core.GOAL["quantile"],
    min_gain: Time = _core.GOAL["min_gain"],
    min_relative_gain: float = _core.GOAL["min_relative_gain"],
    pause: Time = _core.GOAL["pause"],
) -> _Goal:
    return {
        "quantile": real("quantile", quantile),
        "min_gain": ms("min_gain", min_gain),
        "min_relative_gain": real("min_relative_gain", min_relative_gain),
        "pause": ms("pause", pause),
    }


def advice_for(
    cluster: Cluster,
    fit: Calibration | None,
    failure: FailureLike | Iterable[FailureName] | None,
    down: Whole | Iterable[Whole],
    goal: _Goal,
    seed: int,
    threads: Whole | None,
    progress: bool | None,
) -> Advice:
    asked = failures(failure, fit, cluster)
    # The core picks its own horizon.
    scenarios = [Scenario.of(cluster, each, down, "1d", seed) for each in asked]
    basis = tuple(grounds(asked, fit, cluster))
    if is_contradicted(fit) or _is_moot(fit, failure):
        why = (NO_BEARING, *fit._causes) if fit and _is_moot(fit, failure) else (NO_ADVICE, *basis)
        none, margins = Failovers._withheld(scenarios[0]), (Margins(), Margins())
        figures = goal["quantile"], none, none, math.nan, math.nan, margins
        return Advice(cluster.settings, True, *figures, why, _calibration=fit)
    if cluster.nodes > MANY_NODES:
        warn(
            f"A search for {cluster.nodes} eligible nodes can take minutes, and rests on few "
            "trials. If most of them only hold data, count those as data nodes."
        )
    with Execution(threads, None, progress, "failovers", task="Trying settings") as execution:
        execution.progress.report(0)
        found = _core.tune([scenario.native for scenario in scenarios], goal, execution.how)
    parts = [_read(*both, goal) for both in zip(scenarios, found, strict=True)]
    parts.sort(key=lambda part: -part.before.value)
    worst, *others = map(_advice, parts)
    reasons = _merged([worst, *others])
    return replace(worst, _reasons=reasons + basis, others=tuple(others), _calibration=fit)


def _is_moot(fit: Calibration | None, failure: object) -> bool:
    """Whether the advice would be for the logs' own trouble, on which timers have no bearing."""
    return fit is not None and failure is None and not fit._timers_matter


def _read(scenario: Scenario, found: _Advice, goal: _Goal) -> Reasons:
    def side(cluster: Cluster, predicted: _Prediction) -> Side:
        changed = replace(scenario, cluster=cluster, horizon=predicted["horizon"])
        failovers, margins = Failovers._of(changed, predicted["columns"]), predicted["margins"]
        return Side(failovers, predicted["value"], predicted["stressed"], Margins(**margins))

    current = scenario.cluster
    advised = current.replace(settings=current.settings._with_values_of(found["settings"]))
    return Reasons(
        found["verdict"],
        goal,
        side(current, found["before"]),
        side(advised, found["after"]),
        found["if_costs_were_known"],
        found["with_three_nodes"],
    )


def _advice(part: Reasons) -> Advice:
    before, after = part.before, part.after
    settings = after.failovers.cluster.settings
    return Advice(
        settings,
        settings == before.failovers.cluster.settings,
        part.goal["quantile"],
        before.failovers,
        after.failovers,
        before.stressed,
        after.stressed,
        (before.margins, after.margins),
        tuple(part.findings()),
    )


def _merged(parts: Sequence[Advice]) -> tuple[Finding, ...]:
    """Every verdict, the gravest first, and then the first finding of each other kind."""
    found = [finding for part in parts for finding in part._reasons]
    verdicts = sorted(of_kind(found, *VERDICTS), key=lambda finding: finding.severity == "info")
    # One failure may have several findings of a kind, so keep all those of the first that has any.
    owners = {f.kind: part for part in reversed(parts) for f in part._reasons}
    rest = (f for part in parts for f in part._reasons if owners[f.kind] is part)
    told: tuple[str, ...] = VERDICTS
    if len(parts) > 1 and any(part.before.failure == "cold_start" for part in parts):
        told += ("cold_start",)  # which has a verdict of its own
    return (*verdicts, *(finding for finding in rest if finding.kind not in told))
