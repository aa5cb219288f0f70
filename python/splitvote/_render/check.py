"""Views of a `Check`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from .._check.result import COLUMNS, VERDICTS, Check, Layout, Row
from .._failover.wording import AFTER, describe, level_name, other_server
from .._text import apart, counted, listed, printable
from . import calibration, failovers
from .layout import Section

# Below a comparison, the rows of at most so many clusters are put into words.
MOST_EXPLAINED = 4
HEADROOM = (
    "Headroom is how long computing a cluster state may take before the row is missed or elections "
    "loop. For the pause, it is the longest that nodes survive."
)
# The element of JUnit XML for each verdict. An unknown row must not count as skipped, which passes.
PROBLEMS = {"missed": "failure", "unknown": "error"}


def report(found: Check) -> list[Section]:
    return [*_answer(found), *calibration.in_full(found._calibration)]


def brief(found: Check) -> list[Section]:
    return [*_answer(found), *calibration.in_brief(found._calibration)]


def verdict(found: Check) -> str:
    """The whole answer in a sentence."""
    if found._axes:
        passing = [found._where(layout) for layout in found._layouts if layout.verdict == "holds"]
        if found.passed or not passing:
            return f"{'Every' if passing else 'No'} cluster passes the check."
        which = f": {'; '.join(passing)}" if len(passing) <= MOST_EXPLAINED else ""
        return f"The check passes {len(passing)} of {len(found._layouts)} clusters{which}."
    rows = found._layouts[0].rows
    if found.passed:
        loops = [AFTER[row.name] for row in rows if _needs_words(row)]
        but = f" But its elections loop {listed(loops)}." if loops else ""
        return f"The cluster passes the check: all {len(rows)} rows hold.{but}"
    parts = [
        f"{listed(names)} {'is' if len(names) == 1 else 'are'} {kind}"
        for kind in PROBLEMS
        if (names := [row.name for row in rows if row.verdict == kind])
    ]
    lead = "fails the check" if found.verdict == "missed" else "cannot be shown to pass the check"
    return f"The cluster {lead}: {'; '.join(parts)}."


def _answer(found: Check) -> list[Section]:
    tones: dict[str, Any] = {"holds": "info", "unknown": "warning", "missed": "error"}
    layouts = [layout for layout in found._layouts if any(map(_needs_words, layout.rows))]
    reasons = [words for each in layouts[:MOST_EXPLAINED] for words in _reasons(found, each)]
    if more := len(layouts[MOST_EXPLAINED:]):
        reasons.append(f"JSON and CSV have the reasons for {counted(more, 'more cluster')}.")
    pause = found._layouts[0].rows[-1]
    assumed = [pause.reason] if pause.verdict == "holds" and ". " in pause.reason else []
    rest = [f for f in failovers.shown(found._basis) if f.kind != "logged_failures"]
    return [
        Section(verdict(found), tone=tones[found.verdict]),
        _table(found),
        Section(paragraphs=reasons),
        Section(paragraphs=rest, notes=[HEADROOM, *assumed, *failovers.basis(found._basis)]),
    ]


def _table(found: Check) -> Section:
    names, first = [axis.name for axis in found._axes], found._layouts[0].cluster
    table = [[*names, "", "verdict", "outage", "limit", "headroom"]]
    for layout in found._layouts:
        labels = [printable(axis.cell(layout.at[axis.name])) for axis in found._axes]
        for place, row in enumerate(layout.rows):
            table.append([*(label * (not place) for label in labels), row.name, *_cells(row)])
    cluster = f"{'The first cluster has ' * bool(names)}{describe(first)}"
    heading = (
        f"{cluster}{other_server(first.settings)}. Each outage is the "
        f"{level_name(found.quantile)} of the time without a leader. Seed {found.seed}."
    )
    return Section(heading, table, left=len(names) + 2)


def _cells(row: Row) -> list[str]:
    outage, limit = apart(row.outage, row.limit)
    # Headroom decides the pause. Its outage, beside its limit, would look like a near miss.
    has_figure = not math.isnan(row.outage) and row.name != "pause"
    headroom = failovers.headroom_cell(row.headroom)
    if row.name == "pause" and row.headroom:
        headroom = "any" if math.isinf(row.headroom) else apart(row.headroom, row.limit)[0]
    return [
        row.verdict,
        outage * has_figure,
        "no limit" if math.isinf(row.limit) else limit,
        headroom,
    ]


def _needs_words(row: Row) -> bool:
    """A row that holds has a remedy only if its elections loop."""
    return row.verdict != "holds" or bool(row.remedy)


def _reasons(found: Check, layout: Layout) -> Iterator[str]:
    """A paragraph for each row that needs one. Rows with one remedy have it after the last."""
    rows = sorted(layout.rows, key=lambda row: VERDICTS.index(row.verdict))
    rows = [*filter(_needs_words, rows)]
    if len(rows) > 1 and len({(row.verdict, row.reason, row.remedy) for row in rows}) == 1:
        where, names = found._where(layout), listed([row.name for row in rows])
        lead = f"The rows {names} are {rows[0].verdict}{where and f' with {where}'}."
        yield printable(f"{lead} {rows[0].reason} {rows[0].remedy}")
        return
    for remedy in dict.fromkeys(row.remedy for row in rows):
        texts = [row.finding(found._where(layout)).text for row in rows if row.remedy == remedy]
        *earlier, last = map(printable, texts)
        if earlier:
            yield from (*earlier, last, remedy.replace("mend it", "mend these"))
        else:
            yield f"{last} {remedy}"


def data(found: Check) -> dict[str, Any]:
    """The rows of all clusters are in one list, where each has its labels as `at`."""
    rows = [
        {"at": layout.at, "failure": row.name}
        | {name: getattr(row, name) for name in COLUMNS}
        | ({} if row.name == "pause" else {"headroom": failovers.headroom_number(row.headroom)})
        for layout in found._layouts
        for row in layout.rows
    ]
    clusters = [
        {"at": layout.at, "verdict": layout.verdict, "cluster": layout.cluster}
        for layout in found._layouts
    ]
    return {
        "passed": found.passed,
        "verdict": found.verdict,
        "quantile": found.quantile,
        "seed": found.seed,
        "model_version": found._model_version,
        "rows": rows,
        "clusters": clusters,
        "config": failovers.config(found._layouts[0].cluster),
        "findings": found.findings,
        **calibration.as_field(found._calibration),
    }


def rows(found: Check) -> list[Any]:
    records = [record | {"seed": found.seed} for record in found._records()]
    return [records[0], *(record.values() for record in records)]


def asides(found: Check) -> list[str]:
    return calibration.asides(found._calibration)


def junit(found: Check) -> ElementTree.Element:
    """A suite for each cluster. XML allows no control characters, so names have theirs escaped."""

    def counts(rows: list[Row]) -> dict[str, str]:
        seen = Counter(row.verdict for row in rows)
        numbers = {"tests": len(rows), "failures": seen["missed"], "errors": seen["unknown"]}
        return {name: str(number) for name, number in (numbers | {"skipped": 0}).items()}

    every = [row for layout in found._layouts for row in layout.rows]
    root = ElementTree.Element("testsuites", counts(every), name="splitvote check")
    for layout in found._layouts:
        name = printable(" ".join(filter(None, ["splitvote check", found._where(layout)])))
        suite = ElementTree.SubElement(root, "testsuite", counts(list(layout.rows)), name=name)
        properties = ElementTree.SubElement(suite, "properties")
        for key, value in {"seed": found.seed, "quantile": found.quantile}.items():
            ElementTree.SubElement(properties, "property", name=key, value=str(value))
        for row in layout.rows:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=row.name)
            words = printable(f"{row.reason} {row.remedy}".rstrip())
            if row.verdict in PROBLEMS:
                about = {"type": row.verdict, "message": printable(row.reason)}
                ElementTree.SubElement(case, PROBLEMS[row.verdict], about).text = words
            else:
                ElementTree.SubElement(case, "system-out").text = words
    return root
