"""Views of a `Prediction`."""

from __future__ import annotations

import math
from typing import Any

from .._evidence.comparison import label_of
from .._failover.failovers import LEVELS
from .._failover.sweep.dataset import COUNTS, ENDS, QUANTILES_OF
from .._failover.wording import AFTER, room
from .._finding import Finding, of_kind
from .._prediction.prediction import Point, Prediction
from .._prediction.requirement import VERDICTS, Verdict, gravest
from .._text import apart
from . import calibration, failovers
from .layout import Section

# Above a table, at most so many verdicts are put into words. Each row has its own.
MOST_VERDICTS = 5
# Headrooms that differ by this factor are worth a sentence.
MUCH = 2


def report(found: Prediction) -> list[Section]:
    return [*_answer(found), *calibration.in_full(found._calibration)]


def brief(found: Prediction) -> list[Section]:
    return [*_answer(found), *calibration.in_brief(found._calibration)]


def _answer(found: Prediction) -> list[Section]:
    """The verdicts on the requirements, the outage in words, the figures, and then the reasons."""
    if not found._points:
        first, *rest = found.findings
        return [Section(first, tone="error"), Section(paragraphs=rest)]
    verdicts = [verdict for kind in VERDICTS for verdict in of_kind(found.findings, kind)]
    if found.failovers:
        leads = [Section(_outage(point, found), tone="heading") for point in found._points]
        results = [failovers.section(point.digest) for point in found._points]
    else:
        verdicts = of_kind(verdicts, "missed", "unknown")[:MOST_VERDICTS]
        leads, results = (
            [Section(_extremes(found) + _least_room(found), tone="heading")],
            [_comparison(found)],
        )
    told = {finding for point in found._points for finding in point.digest.findings}
    others = [
        f for f in failovers.shown(found.findings) if f not in told and f.kind not in VERDICTS
    ]
    return [
        *(Section(verdict, tone=verdict.severity) for verdict in verdicts),
        *leads,
        *results,
        Section(paragraphs=others, notes=failovers.basis(found.findings)),
    ]


def _outage(point: Point, found: Prediction) -> Finding | str:
    words = failovers.verdict(point.digest)
    if len(found._points) == 1:
        return words
    return (
        f"{AFTER[str(point.digest.scenario.failure)].capitalize()}: {words[0].lower()}{words[1:]}"
    )


def _extremes(found: Prediction) -> str:
    """The best and the worst row of a comparison."""
    points = found._points
    known = (q for q in reversed(LEVELS) if not any(math.isnan(_time(p, q)) for p in points))
    level = next(known, "median")
    best, *_, worst = 2 * sorted(points, key=lambda point: _time(point, level))
    times = apart(_time(best, level), _time(worst, level))
    ends = [
        f"{time} with {label_of(found._axes, point.at)}"
        for time, point in zip(times, (best, worst), strict=True)
    ]
    met = "Every requirement is met. " * (found.verdict == "met")
    if times[0] == times[1]:
        return f"{met}The {level} outage is {times[0]} in every row."
    return f"{met}The {level} outage ranges from {ends[0]} to {ends[1]}."


def _time(point: Point, level: str) -> float:
    return point.digest.times[point.digest.headline][level].value


def _comparison(found: Prediction) -> Section:
    head = [*(axis.name for axis in found._axes), *failovers.QUANTILES, "terms", "loop", "trials"]
    has_headroom = any(not math.isnan(point.headroom) for point in found._points)
    table = [[*head, "headroom" * has_headroom, "required" if found.verdict else ""]]
    for point in found._points:
        digest, labels = point.digest, (axis.cell(point.at[axis.name]) for axis in found._axes)
        times = failovers.cells(digest.times[digest.headline])
        if digest.no_quorum:
            times[-1] = f"no quorum in {digest.no_quorum / digest.trials:.0%}"
        counts = f"{digest.mean_terms:,.1f}", f"{digest.looping / digest.trials:.0%}"
        rest = f"{digest.trials:,}", failovers.headroom_cell(point.headroom), _verdict(point) or ""
        table.append([*labels, *times, *counts, *rest])
    first = found._points[0].digest.scenario
    heading = f"How long the cluster has no leader. Seed {first.seed}."
    words = f"The first row is {first.describe()}."
    if has_headroom:
        words += " Headroom is how long computing a cluster state may take before elections loop."
    return Section(heading, table, [words])


def _least_room(found: Prediction) -> str:
    """Warns that the row that looks best may be the first to loop."""
    known = [point for point in found._points if not math.isnan(point.headroom)]
    least = min(known, key=lambda point: point.headroom, default=None)
    if least is None or not 0 < MUCH * least.headroom < max(point.headroom for point in known):
        return ""
    return (
        f" With {label_of(found._axes, least.at)}, elections start to loop soonest: once computing "
        f"a cluster state takes over {room(least.headroom)}."
    )


def data(found: Prediction) -> dict[str, Any]:
    """With axes, the points are listed. Without, the one with the longest outage is at the top
    level, and they are listed too if there are several."""
    whole = {"verdict": found.verdict, "findings": found.findings}
    whole |= calibration.as_field(found._calibration)
    if not found._points:
        return failovers.data(found.failovers[0]) | {"requirements": [], "points": []} | whole
    points = [
        {"at": point.at, **_point(point), "headroom": failovers.headroom_number(point.headroom)}
        for point in found._points
    ]
    if not found.failovers:
        return {"seed": found._points[0].digest.scenario.seed, "points": points} | whole
    worst = _point(max(found._points, key=_badness))
    return worst | ({"points": points} if len(points) > 1 else {}) | whole


def rows(found: Prediction) -> list[Any]:
    if not found._points:
        times = (f"{of}_{level}{end}" for of in QUANTILES_OF for level in LEVELS for end in ENDS)
        return [[*(axis.name for axis in found._axes), *times, *COUNTS, "seed", "headroom"]]
    records = []
    for point in found._points:
        digest, record = point.digest, dict(point.at)
        for of in QUANTILES_OF:
            for level, figure in digest.times[of].items():
                record |= {f"{of}_{level}{end}": x for end, x in zip(ENDS, figure, strict=True)}
        record |= {
            name: getattr(digest, "mean_terms" if name == "terms" else name) for name in COUNTS
        }
        record["seed"] = digest.scenario.seed
        if verdict := _verdict(point):
            record |= {"met": verdict == "met", "verdict": verdict}
        record["headroom"] = point.headroom
        records.append(record)
    return [records[0], *(record.values() for record in records)]


def _verdict(point: Point) -> Verdict | None:
    return gravest(list(point.verdicts.values()))


def _badness(point: Point) -> tuple[int, float]:
    """Orders points by their verdict, and then by their highest quantile that is known."""
    verdict, figures = _verdict(point), point.digest.times[point.digest.headline].values()
    longest = max((x.value for x in figures if not math.isnan(x.value)), default=0)
    return [None, *reversed(VERDICTS)].index(verdict), longest


def _point(point: Point) -> dict[str, Any]:
    requirements = [
        {"requirement": text, "met": verdict.kind == "met", "verdict": verdict.kind}
        for text, verdict in point.verdicts.items()
    ]
    return {
        **failovers.given(point.digest.scenario, point.digest),
        **failovers.results(point.digest),
        "requirements": requirements,
        "findings": point.digest.findings,
    }


def asides(prediction: Prediction) -> list[str]:
    return calibration.asides(prediction._calibration)
