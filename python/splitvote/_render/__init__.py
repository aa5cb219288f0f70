"""Turns results into text, HTML, JSON, CSV and XML. No other layer formats one or names a flag.

Each kind of result has a module with up to three views of it: a `report` for people, `data` for
programs, and `rows` for a table, with `asides` for what that has no room for. A `brief` is the
report without its details, and a diagnosis has a `screen` and a `document` too. The formats know no
kind of result: `layout` writes a report as text or HTML, and `formats` writes data as JSON and rows
as CSV. `hints` says which call or flag carries out a finding's advice.
"""

from collections.abc import Callable
from typing import Any, Literal

from .._check.result import Check
from .._diagnosis.report import Report
from .._evidence.evidence import Evidence
from .._failover.failovers import Failovers
from .._finding import Finding
from .._logs.calibration import Calibration
from .._logs.history import History
from .._prediction.prediction import Prediction
from .._sampling.rounds import RoundCount
from .._sampling.wait import Wait
from .._tuning.advice import Advice
from . import (
    advice,
    calibration,
    check,
    evidence,
    failovers,
    finding,
    formats,
    history,
    prediction,
    report,
    rounds,
    wait,
)
from .layout import Section, Style

__all__ = [
    "Style",
    "as_csv",
    "as_data",
    "as_document",
    "as_html",
    "as_json",
    "as_junit",
    "as_sentence",
    "as_text",
    "asides",
]

VIEWS = {
    Advice: advice,
    Calibration: calibration,
    Check: check,
    Evidence: evidence,
    Failovers: failovers,
    Finding: finding,
    History: history,
    Prediction: prediction,
    Report: report,
    RoundCount: rounds,
    Wait: wait,
}


def _view(result: object, name: str) -> Any:
    module = next(module for kind, module in VIEWS.items() if isinstance(result, kind))
    view: Callable[[object], Any] = getattr(module, name)
    return view(result)


def as_text(result: object, style: Style, detail: Literal["brief", "usual", "full"]) -> str:
    if isinstance(result, Report) and detail != "full":
        return report.screen(result, style)
    is_brief = detail == "brief" and isinstance(result, Advice | Check | Prediction)
    sections: list[Section] = _view(result, "brief" if is_brief else "report")
    return "\n\n".join(filter(None, (section.text(style) for section in sections)))


def as_document(result: object, template: str) -> str:
    assert isinstance(result, Report)
    return report.document(result, template)


def as_html(result: object) -> str:
    return "".join(section.html() for section in _view(result, "report"))


def as_data(result: object) -> dict[str, Any]:
    data: dict[str, Any] = formats.plain(_view(result, "data"))
    return data


def as_json(result: object) -> str:
    return formats.as_json(_view(result, "data"))


def as_junit(result: object) -> str:
    return formats.as_xml(_view(result, "junit"))


def as_sentence(result: object) -> str:
    return str(_view(result, "verdict"))


def as_csv(result: object) -> str:
    return formats.as_csv(_view(result, "rows"))


def asides(result: object) -> list[str]:
    """What a reader of the CSV must be told besides, such as the files that were left out."""
    return list(_view(result, "asides")) if isinstance(result, Check | Prediction | Report) else []
