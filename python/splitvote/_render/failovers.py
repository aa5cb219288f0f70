"""Views of `Failovers`. They are made from its digest, as are those of a `Prediction`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from .. import _core
from .._failover.cluster import Cluster
from .._failover.digest import Digest, Figure
from .._failover.failovers import LEVELS, TIMES, Failovers
from .._failover.findings.assumptions import BASIS, only_modelled
from .._failover.scenario import Scenario
from .._failover.wording import room, span
from .._finding import Finding, of_kind
from .._text import apart, counted, digits_apart, duration
from .layout import Section

# The header above `cells`.
QUANTILES = (*LEVELS, "95% interval of p99")
# With fewer trials than this, the slowest is quoted in place of the p99.
FEW = 100


def report(found: Failovers) -> list[Section]:
    if not found.trials:
        return [Section(paragraphs=found.findings)]
    digest = Digest.of(found)
    times = section(digest)
    times = replace(times, paragraphs=[verdict(digest), *times.paragraphs])
    return [times, Section(notes=basis(digest.findings))]


def data(found: Failovers) -> dict[str, Any]:
    digest = digest_of(found)
    return given(found._scenario, digest) | results(digest) | {"findings": found.findings}


def digest_of(found: Failovers) -> Digest | None:
    """None if no prediction could be given."""
    return Digest.of(found) if found.trials else None


def basis(findings: Iterable[Finding]) -> list[Finding]:
    return of_kind(findings, *BASIS)


def shown(findings: Iterable[Finding]) -> list[Finding]:
    """The findings other than those on what was assumed."""
    return [finding for finding in findings if finding.kind not in BASIS]


def verdict(digest: Digest) -> Finding | str:
    """How long the cluster has no leader, in words."""
    if finding := _instead_of_times(digest):
        return finding
    return _over_the_script(digest) if digest.headline == "leaderless" else _in_words(digest)


def _instead_of_times(digest: Digest) -> Finding | None:
    """The finding that there was no quorum, or no election."""
    findings = shown(digest.findings)
    is_timeless = digest.no_quorum == digest.trials or of_kind(findings, "leader_stayed")
    return next(iter(findings), None) if is_timeless else None


def section(digest: Digest) -> Section:
    """The times of one simulation, and why they are so. It leaves out the `verdict`."""
    trials = counted(digest.trials, "trial")
    heading = f"{digest.scenario.describe()}. {trials}, seed {digest.scenario.seed}."
    findings = shown(digest.findings)
    if _instead_of_times(digest):
        has_outage = digest.longest and digest.no_quorum < digest.trials
        outage = [_over_the_script(digest)] if has_outage else []
        return Section(heading, paragraphs=[*outage, *findings[1:]])
    # Without a script, `leaderless` would mostly repeat `serving`.
    names = [
        digest.headline,
        *(of for of in digest.times if of not in (digest.headline, "leaderless")),
    ]
    rows = [["", *QUANTILES], *([TIMES[of], *cells(digest.times[of])] for of in names)]
    return Section(heading, rows, [_terms(digest), *findings])


def cells(figures: Mapping[str, Figure]) -> list[str]:
    """The table cells for one time's quantiles, and for the last one's interval.

    After a long fixed wait, such as a timeout, the times differ only in their later digits. So all
    get enough digits to show the difference.
    """
    first, *_, last = figures.values()
    digits = max(digits_apart(first.value, last.value), digits_apart(last.low, last.high))
    if math.isinf(last.high):
        ends = span(last.low, last.high)
    else:
        ends = " to ".join(dict.fromkeys(duration(end, digits) for end in (last.low, last.high)))
    return [*(duration(figure.value, digits) for figure in figures.values()), ends]


def headroom_cell(headroom: float) -> str:
    if math.isnan(headroom):
        return ""
    return room(headroom) if headroom else "none"


def headroom_number(headroom: float) -> float:
    """JSON has no infinity, so the end of the search stands for that or more."""
    return min(headroom, _core.MOST_HEADROOM)


def _in_words(digest: Digest) -> str:
    median, p99 = (digest.times[digest.headline][level].value for level in ("median", "p99"))
    goal = "serves again" if digest.headline == "serving" else "has a stable leader"
    if math.isinf(median):
        return f"In most trials the cluster never {goal} in the time simulated."
    if digest.trials < FEW:
        p99 = digest.longest
    usual, slow = apart(median, p99)
    tail = f"1 in 100 takes over {slow}"
    if math.isinf(p99):
        tail = "in some it never does in the time simulated"
    elif digest.trials < FEW:
        tail = f"the slowest of these few took {slow}"
    if median == 0:
        return f"In most trials the leader stays; {tail}." if p99 else "The leader mostly stays."
    return f"In half of all trials the cluster {goal} within {usual}; {tail}."


def _over_the_script(digest: Digest) -> str:
    usual, slow = (digest.times["leaderless"][level].value for level in ("median", "p99"))
    median, p99 = apart(usual, slow)
    tail = "" if math.isnan(slow) else f", and a p99 of {p99}"
    scenario = digest.scenario
    whole = "script" if scenario.is_script else "restart"
    text = f"Over the whole {whole}, no leader serves for a median of {median}{tail}."
    if scenario.native.stays_lossy():
        return (
            f"{text} The packet loss never ends, so outages can recur, and that is their sum over "
            f"{duration(scenario.horizon)}. The other times are those of the last leader."
        )
    if digest.unsettled:
        text += (
            " Where a trial did not settle, that counts only the first "
            f"{duration(scenario.horizon)}, and the real outage is longer."
        )
    if (last := scenario.native.end()) and digest.times["serving"]["median"].value:
        text += f" The other times count from 0, and the script's last step is at {duration(last)}."
    elif not scenario.is_script:
        text += " The other times count from when the first node stops."
    return text


def _terms(digest: Digest) -> str:
    if not digest.mean_terms:
        return ""
    return (
        f"A trial takes {digest.mean_terms:,.1f} terms on average, "
        f"and {digest.with_several_terms:,} of {digest.trials:,} took more than one."
    )


def given(scenario: Scenario, digest: Digest | None) -> dict[str, Any]:
    """The data on what was asked."""
    return {
        "cluster": scenario.cluster,
        "config": config(scenario.cluster),
        "failure": scenario.failure,
        "down": scenario.down,
        "seed": scenario.seed,
        "has_quorum": digest and digest.no_quorum < digest.trials,
        "model_version": scenario.model_version,
        "only_modelled": only_modelled(scenario),
    }


def results(digest: Digest | None) -> dict[str, Any]:
    """The data on what came of it, or on nothing if no prediction could be given."""
    if digest is None:
        unknown = ("horizon", "unsettled", "abandoned", "looping", "mean_terms", "mean_dropped")
        times: dict[str, Any] = {
            of: dict.fromkeys(LEVELS, dict.fromkeys(Figure._fields)) for of in TIMES
        }
        return {"trials": 0, "causes": [], **dict.fromkeys(unknown), **times}
    counts = ("leader_stayed", "vital_zone", "unsettled")
    return {
        "trials": digest.trials,
        "horizon": digest.scenario.horizon,
        "unsettled": digest.unsettled,
        "abandoned": digest.abandoned,
        "looping": digest.looping,
        "causes": [str(found) for found in shown(digest.findings) if found.kind not in counts],
        "mean_terms": digest.mean_terms,
        "mean_dropped": digest.mean_dropped,
        **{
            of: {level: figure._asdict() for level, figure in figures.items()}
            for of, figures in digest.times.items()
        },
    }


def config(cluster: Cluster) -> dict[str, Any] | None:
    """The data on what was read from settings files, or None if there were none."""
    if (origin := cluster.settings._origin) is None:
        return None
    size, contradictions = origin.size, origin.other_server(cluster.settings.server)
    return {
        "settings": [reading._asdict() for reading in origin.readings],
        "server": origin.server,
        **size._asdict() | {"zones": size.zones and dict(size.zones)},
        "notes": [*origin.notes, *contradictions, *cluster._contradictions()],
    }
