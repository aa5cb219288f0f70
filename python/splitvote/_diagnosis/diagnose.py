"""`diagnose`: from a bundle to a verdict and, where timers bear on it, to advice."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .. import _core
from .._arguments import Rng, Time, Whole, flag, seed_from
from .._config.source import Source
from .._evidence.evidence import Evidence, config_sources, timeouts_of
from .._evidence.subject import is_contradicted
from .._execution import Execution
from .._failover.assemble import Files, checked, warn_of_overrides
from .._finding import Finding, of_kind
from .._laws.distributions import DistributionLike
from .._logs.calibration import Calibration
from .._logs.causes import TUNABLE
from .._logs.history import History
from .._logs.read import Reading
from .._tuning.tune import NO_ADVICE, advice_for, goal_of
from .bundle import Bundle, may_hold_settings
from .report import Report
from .window import Moment, Window


def diagnose(
    *paths: Source | Iterable[Source],
    config: Source | Iterable[Source] | None = None,
    latency: DistributionLike | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    advise: bool = True,
    pause: Time = _core.GOAL["pause"],
    rng: Rng = None,
    threads: Whole | None = None,
    progress: bool | None = None,
    **given: Any,
) -> Report:
    """Say what happened to a cluster, for how long and why, and what to change.

    Args:
        *paths: Files, folders, archives or open files, one or several. The logs, the settings
            files and the saved API responses among them are found by themselves.
        config: Settings files to use in place of those that are found, as for `Evidence`.
        latency: The one-way time between the nodes, which is half the ping. By default, it is
            fitted to the logs.
        since: Leave out what ended before this: a date, a datetime, or text such as
            ``"2026-01-02 14:30"``. Without a time zone, it is as the logs show times.
        until: Leave out what began after this. A date alone includes that whole day.
        advise: Whether to search for better timers, which takes some seconds.
        pause: The longest pause, such as a garbage collection, that a healthy leader must survive
            with the advised timeouts, in ms or as a time.
        rng: A seed, or anything else that ``numpy.random.default_rng`` takes. By default, a fresh
            one.
        threads: By default, every core. No result depends on it.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.
        **given: Whatever else you know of the cluster, as for `Evidence`, such as ``nodes=5``.

    Returns:
        The verdict, the incidents, the findings and the advice.

    Raises:
        ValueError: If there are no logs, or none from between `since` and `until`, or if a file
            that you name is refused.
        OSError: If a file or folder cannot be read.

    Warns:
        UserWarning: If a value that you give contradicts the settings files that you give.

    Examples:
        >>> import splitvote as sv
        >>> report = sv.diagnose(sv.example_logs(), rng=1)
        >>> report.verdict.partition(". ")[2]
        'In all, it had no leader 10 times, for 11.7 s.'
    """
    window, goal, seed = Window.of(since, until), goal_of(pause=pause), seed_from(rng)
    given, advise = checked(given | {"latency": latency}), flag("advise", advise)
    Execution(threads, None, progress, "")  # checks its arguments
    named = None if config is None else Files(config_sources("config", config))
    reading = Reading(paths, progress, may_hold_settings)
    found = Bundle(reading.others, named)
    history = reading.history(timeouts_of(found.files, given), window.millis)
    if not history._is_zoned:
        window.check_for_unzoned_logs()
    given = found.hold_against(history, given) | given
    history = replace(history, _skipped=reading.skipped(found.fates))

    evidence = Evidence(logs=history, rng=seed, threads=threads, progress=progress, **given)
    evidence._files = found.files
    fit = evidence.calibration
    assert fit
    has_latency = given.keys() & {"latency", "within", "between"}
    cluster = evidence._cluster({} if has_latency else {"latency": fit.cluster.latency})
    if found.is_chosen:
        warn_of_overrides([cluster])
    bears = _timers_bear(history, fit)
    obstacle = found.doubt or (_mismatch(found.files) if is_contradicted(fit) else None)
    advice = None
    if advise and bears and not obstacle:
        advice = advice_for(cluster, fit, None, 0, goal, seed, threads, progress)
    is_known = any(history._timings.values()) and not obstacle
    remarks = (obstacle,) if obstacle and bears else ()
    return Report(history, cluster if is_known or advice else None, advice, fit, remarks)


def _mismatch(files: Files) -> Finding:
    advice = (
        "If the settings were changed after the outage, give the old ones."
        if files
        else "If the cluster has timers of its own, give its settings files."
    )
    return Finding(NO_ADVICE.kind, NO_ADVICE.severity, NO_ADVICE.text, advice)


def _timers_bear(history: History, fit: Calibration) -> bool:
    """Whether the logs show an election that other timers or timeouts might have shortened."""
    is_shown = fit.explained is not None or of_kind(history.findings, *TUNABLE)
    return bool(fit._timers_matter and fit.failures and is_shown)
