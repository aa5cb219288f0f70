"""Causes of slow failovers that election timers cannot mend, in words. Each is "" if absent."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._text import duration
from .latency import link_medians
from .wording import now

if TYPE_CHECKING:
    from .failovers import Failovers

# A cause goes unmentioned if it affects a smaller share of the trials.
LEAST_SHARE = 0.005


def slow_detection(found: Failovers) -> str:
    settings = found.cluster.settings
    return (
        f"Detection dominates, with a median of {duration(found.quantile(0.5, 'detection').value)} "
        "before the silence is noticed, and election timers will not help with that. To shorten "
        f"it, lower {now(settings, 'leader_check_timeout')} or "
        f"{now(settings, 'leader_check_retry_count')}, but keep their product above the longest "
        "pause of a healthy leader."
    )


def failed_probes(found: Failovers) -> str:
    settings = found.cluster.settings
    limit = min(settings.probe_handshake_timeout, settings.probe_connect_timeout)
    share = float((np.isinf(found.stable_commit) & (found.terms == 0)).mean())
    if share < LEAST_SHARE or 2 * max(link_medians(found.cluster.latency)) < 0.9 * limit:
        return ""
    return (
        f"In {share:.0%} of failovers no election starts, since the nodes cannot find each other: "
        f"a round trip must fit within {now(settings, 'probe_handshake_timeout')} "
        f"and {now(settings, 'probe_connect_timeout')}."
    )


def stalled_publications(found: Failovers) -> str:
    if found.failure != "silent":
        return ""
    settings = found.cluster.settings
    late = found.stable_commit >= found.first_leader + settings.publish_timeout
    # Elections that loop are late too, for another reason.
    share = float((late & np.isfinite(found.stable_commit) & (found.term_bumps > 0)).mean())
    if share < LEAST_SHARE:
        return ""
    return (
        f"In {share:.0%} of failovers the new leader waits out {now(settings, 'publish_timeout')} "
        "for the silent node, and then starts another election. Lowering that timeout shortens "
        "these. A longer initial_timeout makes them rarer, but slows every other failover."
    )
