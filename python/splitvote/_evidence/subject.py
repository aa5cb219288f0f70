"""What an answer takes from the evidence: the failures to answer for, and reasons for doubt."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .. import _core
from .._arguments import Misuse, is_several, several
from .._config.origin import Origin
from .._failover.cluster import Cluster
from .._failover.failovers import Failovers
from .._failover.scenario import FailureLike
from .._failover.wording import AFTER
from .._finding import Finding, of_kind
from .._laws.distributions import median
from .._logs.calibration import Calibration
from .._text import counted, duration, listed
from .._warn import warn

# Findings after which an answer cannot show that a requirement is met.
DOUBTS = ("unexplained", "unchecked", "no_settings", "unread_settings", "other_cost")
# A given cost agrees with that from the logs if it is within this share of it, or this many ms.
NEAR = (0.2, 10)
# Each cause of a logged election, as it follows "3 elections".
CAUSES = AFTER | {
    "stood_down": "after the leader stood down",
    "start": "at a start of the cluster",
    "unknown": "of unknown cause",
}


def failures(given: Any, fit: Calibration | None, cluster: Cluster) -> tuple[FailureLike, ...]:
    """The failures that were asked about, or else those in the logs, or else a crash.

    A list of names is several failures, where a list of faults is one.
    """
    if given is None:
        return (fit.failures if fit else ()) or ("crash",)
    if is_several(given):
        given = several("failure", given, lambda step: step, _core.FAULTS[1])
    are_names = isinstance(given, tuple) and given and all(isinstance(x, str) for x in given)
    found = tuple(dict.fromkeys(given)) if are_names else (given,)
    check_zones([name for name in found if isinstance(name, str)], cluster)
    return found


def check_zones(names: Sequence[object], cluster: Cluster) -> None:
    if "zone" in names and not cluster.zones:
        raise Misuse("the failure of a zone needs a cluster in zones: pass ", "zones")


def grounds(
    asked: Sequence[object], fit: Calibration | None, cluster: Cluster, compared: Sequence[str] = ()
) -> Iterator[Finding]:
    """How the failures that were `asked` about relate to the logs, what else went wrong in those,
    and what the files lack.

    `compared` names what varies between rows. The calibration's own findings are not repeated.
    """
    if cluster.settings._origin:
        yield from _gaps(cluster.settings._origin)
    yield from fit._causes if fit else ()
    if fit is None or is_contradicted(fit):
        return
    yield from _given_costs(fit, cluster, compared)
    if not fit._logged:
        return
    counts = Counter(election.cause for election in fit._logged)
    shown = listed([f"{counted(n, 'election')} {CAUSES[cause]}" for cause, n in counts.items()])
    covered = [AFTER[name] for name in fit.failures if name in asked]
    left_out = [AFTER[name] for name in fit.failures if name not in asked]
    words = [f"The logs show {shown}."]
    if covered:
        words.append(f"This answer covers the outage {listed(covered)}.")
    if left_out:
        words.append(f"As asked, this answer leaves out the outage {listed(left_out)}.")
    if "start" in counts and "cold_start" not in (*fit.failures, *asked):
        words.append("A cold start is left out, as none of the logged ones looped.")
    yield Finding("logged_failures", "warning" if left_out else "info", " ".join(words), "", counts)


def _given_costs(fit: Calibration, cluster: Cluster, compared: Sequence[str]) -> Iterator[Finding]:
    """The costs that were given in place of those from the logs."""
    for name, cost in fit.costs.items():
        if name in compared or (given := getattr(cluster, name)) == getattr(fit.cluster, name):
            continue
        own = median(given)
        text = f"Predictions use the {name} that you gave, {duration(own)}."
        # The other costs were fitted to go with the logs' value, so only one near it is as good.
        is_near = math.isclose(own, cost.median, rel_tol=NEAR[0], abs_tol=NEAR[1])
        if is_near or math.isinf(cost.high):
            yield Finding("given_cost", "info", text, numbers={name: own})
        else:
            text += (
                f" The logs suggest about {duration(cost.median)}, so they do not confirm these "
                "predictions."
            )
            advice = "Leave that cost out to answer for the cluster that wrote the logs."
            yield Finding("other_cost", "warning", text, advice, {name: own})


def _gaps(origin: Origin) -> Iterator[Finding]:
    if not origin.is_recognised:
        yield Finding(
            "no_settings",
            "warning",
            f"{origin.files} holds no configuration of a server, so the defaults are assumed.",
            "Check that this is the right file.",
        )
    if origin.unread:
        yield Finding(
            "unread_settings",
            "warning",
            f"Settings may also come from {listed(origin.unread)}, which could not be read.",
            "Add what is missing, or use a fully rendered file.",
        )


def late_in_logs(
    failovers: Failovers, logged: Sequence[float], level: float, allows: Callable[[float], bool]
) -> str:
    """Says so if too many of the `logged` elections took longer than a limit `allows`."""
    # The logs show a silent leader only from when it was noticed.
    unnoticed = failovers.detection.min() if failovers.failure == "silent" else 0
    late = sum(not allows(float(unnoticed + length)) for length in logged)
    if late <= (1 - level) * len(logged):
        return ""
    return f"in the logs it took longer in {late:,} of {counted(len(logged), 'election')}"


def is_contradicted(fit: Calibration | None) -> bool:
    """Whether the cluster's own logs show the simulation to be wrong. No figures are then given."""
    return fit is not None and fit.explained is False


def warn_if_contradicted(fit: Calibration | None) -> None:
    for finding in of_kind(fit.findings if fit else (), "unexplained"):
        warn(str(finding))
