"""`predict`: simulates a real cluster's failures, and judges them against limits."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .. import _core
from .._arguments import Rng, Time, Whole, instance, seed_from, several, whole
from .._axes import check_size
from .._evidence.comparison import axes_of, cluster_at, label_of, product
from .._evidence.evidence import Evidence
from .._evidence.subject import (
    DOUBTS,
    check_zones,
    failures,
    grounds,
    is_contradicted,
    warn_if_contradicted,
)
from .._execution import Execution
from .._failover.assemble import warn_of_overrides
from .._failover.digest import Digest
from .._failover.failovers import NO_PREDICTION, Failovers
from .._failover.findings.assumptions import BASIS, assumed, assumptions, not_covered, read_from
from .._failover.scenario import FailureLike, FailureName, Scenario
from .._failover.simulate import DEFAULT_TRIALS, run_trials
from .._failover.sweep.grid import MOST_POINTS, Axis
from .._failover.wording import AFTER
from .._finding import of_kind
from .._warn import warn
from .prediction import Point, Prediction
from .requirement import Requirement, gravest

# A trial whose elections loop costs thousands of times more than one that settles. So unless the
# trials are given, each point gets at most so many of them and about so many simulated events,
# which take some seconds. It gets the second effort if the first leaves a requirement undecided.
# Counting events instead of time keeps the number of trials the same on every machine.
EFFORTS = ((DEFAULT_TRIALS, 5 * 10**7), (20 * DEFAULT_TRIALS, 2 * 10**8))
# If the effort allows fewer trials than this, a warning says so.
FEW = 32
MOST_REQUIREMENTS = 100
# A search for the headroom takes as long as many trials, so a larger comparison has none.
MOST_WITH_HEADROOM = 200
# The axes that belong to the scenario, and not to its cluster.
OWN = ("failure", "down")


def predict(
    evidence: Evidence,
    axes: Mapping[str, Any] | None = None,
    *,
    failure: FailureLike | Iterable[FailureName] | None = None,
    down: Whole | Iterable[Whole] = 0,
    require: str | Iterable[str] = (),
    trials: Whole | None = None,
    horizon: Time = _core.HORIZON,
    rng: Rng = None,
    threads: Whole | None = None,
    progress: bool | None = None,
) -> Prediction:
    """Predict how long a real cluster stays without a leader, and check that against limits.

    Args:
        evidence: The cluster's files and logs, with the latency between its nodes.
        axes: Values to compare, by the name of an argument of `Evidence.cluster`, or by "failure"
            or "down". Every combination is simulated.
        failure: "crash", "silent", "rejoin", "cold_start", "zone" or "rolling_restart", a list of
            those names, or a list of `faults`. By default, each kind that the logs show, or else a
            crash.
        down: Further nodes that crash at time 0: how many voters, or a list of indices.
        require: Limits on the outage, such as ``"p99<=5s"`` or ``"median<1s"``. One is met only if
            the whole 95% interval of its quantile is, the settings files could be read in full,
            and any logs hold elections that the simulation matches and that meet it too.
        trials: How many failovers at each point. By default 10,000: fewer if each takes much work,
            and more if that decides a requirement.
        horizon: A trial with no stable commit by then counts as unsettled. It is in ms, or a time
            such as ``"10m"``.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, that of
            the `evidence`.
        threads: By default, every core. No result depends on it.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The outages, with the verdict on the limits. Print it for a report. If the simulation does
        not match the logs, it has no figures, and no limit is confirmed.

    Raises:
        ValueError: If the latency or the number of nodes is not known, a limit cannot be read, or
            any point is not valid. No failover has been simulated by then.

    Warns:
        UserWarning: If a value contradicts the settings files, and so overrides them.
        RuntimeWarning: If the simulation does not match the logs, or can afford only a few trials.

    Examples:
        >>> import splitvote as sv
        >>> evidence = sv.Evidence(logs=sv.example_logs(), latency=1, rng=1)
        >>> sv.predict(evidence, require="p99<=5s").verdict
        'met'
    """
    instance("evidence", evidence, Evidence)
    texts = [require] if isinstance(require, str) else require
    requirements = several("require", texts, Requirement.parse, MOST_REQUIREMENTS)
    count = None if trials is None else whole("trials", trials, _core.FAILOVERS)
    seed, compared = (
        evidence._seed if rng is None else seed_from(rng),
        axes_of(axes, MOST_POINTS, OWN),
    )

    def scenario(point: Mapping[str, Any]) -> Scenario:
        cluster = cluster_at(evidence, compared, {k: v for k, v in point.items() if k not in OWN})
        check_zones([point["failure"]], cluster)
        return Scenario.of(cluster, point["failure"], point.get("down", down), horizon, seed)

    first = cluster_at(
        evidence, compared, {a.name: a.values[0] for a in compared if a.name not in OWN}
    )
    fit, grid = evidence.calibration, list(compared)
    asked = failures(failure, fit, first)
    if any(axis.name == "failure" for axis in grid):
        if failure is not None:
            raise ValueError("failure cannot be given both by itself and in axes")
    elif len(asked) > 1:
        grid.append(Axis.of("failure", asked))
    check_size({axis.name: len(axis.values) for axis in grid}, MOST_POINTS)
    scenarios = [scenario({"failure": asked[0]} | point) for point in product(grid, "values")]
    warn_of_overrides([each.cluster for each in scenarios])
    warn_if_contradicted(fit)
    names = [axis.name for axis in compared]
    basis = list(grounds([each.failure for each in scenarios], fit, first, names))
    doubts = of_kind([*(fit.findings if fit else ()), *basis], *DOUBTS)
    if is_contradicted(fit):
        none = tuple(map(Failovers._withheld, scenarios[:1] if compared else scenarios))
        unknown = (wish.unconfirmed(doubts[0]) for wish in requirements)
        return Prediction(none, (*unknown, NO_PREDICTION, *basis), tuple(grid), (), fit)

    points, kept = [], []
    for at, each in zip(product(grid, "labels"), scenarios, strict=True):
        where = _where(grid, at, each, is_from_logs=fit is not None)
        logged = fit._lengths(each) if fit else ()
        for effort in EFFORTS:
            failovers = _simulate(each, count, effort, threads, progress)
            verdicts = {
                wish.text: wish.judge(failovers, where, doubts, logged) for wish in requirements
            }
            if count or doubts or gravest(list(verdicts.values())) != "unknown":
                break
        has_headroom = bool(compared) and len(scenarios) <= MOST_WITH_HEADROOM
        headroom = _headroom(failovers, threads) if has_headroom else math.nan
        points.append(Point(at, Digest.of(failovers), verdicts, headroom))
        kept += [] if compared else [failovers]
    found = [verdict for point in points for verdict in point.verdicts.values()] + basis
    if compared:
        found += [*read_from(first), assumed(scenarios[0]), *not_covered(scenarios)]
    else:
        found += (f for point in points for f in point.digest.findings if f.kind not in BASIS)
        found += assumptions(*kept)
    return Prediction(tuple(kept), tuple(dict.fromkeys(found)), tuple(grid), tuple(points), fit)


def _where(
    grid: Sequence[Axis], at: Mapping[str, Any], scenario: Scenario, *, is_from_logs: bool
) -> str:
    """Tells a point from the others, as in " after a crash with nodes 5"."""
    is_named = isinstance(scenario.failure, str) and (is_from_logs or "failure" in at)
    cells = label_of([axis for axis in grid if axis.name != "failure" or not is_named], at)
    after = f" {AFTER[str(scenario.failure)]}" if is_named else ""
    return after + (f" with {cells}" if cells else "")


def _headroom(failovers: Failovers, threads: Whole | None) -> float:
    if not failovers._has_quorum.all():
        return math.nan
    with Execution(threads, None, False, "failovers") as execution:
        return failovers._scenario.native.cliff(execution.how)


def _simulate(
    scenario: Scenario,
    trials: int | None,
    effort: tuple[int, int],
    threads: Whole | None,
    progress: bool | None,
) -> Failovers:
    """Runs so many `trials`, or else as many as the `effort` allows."""
    if trials is not None:
        return run_trials(scenario, trials, threads, None, progress)
    with Execution(threads, None, progress, "failovers") as execution:
        failovers = Failovers._of(scenario, scenario.native.sample(*effort, execution.how))
    if failovers.trials < FEW:
        warn(
            f"Only {failovers.trials} trials were run, because each one simulates "
            f"{failovers.events.mean() / 1e6:,.1f} million events. To run more, give the number of "
            "trials."
        )
    return failovers
