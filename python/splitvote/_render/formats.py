"""Writes data as JSON, rows as CSV, and elements as XML."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any
from xml.etree import ElementTree

import numpy as np

from .._finding import Finding
from .._laws.distributions import LogNormal
from .._laws.table import Table
from ..faults import Fault
from . import finding


def plain(value: Any) -> Any:
    """The value in JSON's types. Those have no infinity, so a time that was not reached is None."""
    match value:
        case Finding():
            return plain(finding.data(value))
        case Fault() | Table():
            return repr(value)
        case LogNormal():
            given = {"median_range": value.median_range, "fits": value.fits}
            extras = {name: plain(entry) for name, entry in given.items() if entry}
            return {"median": value.median, "p99": value.p99, **extras}
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case Mapping():
            return {key: plain(entry) for key, entry in value.items()}
        case list() | tuple():
            return list(map(plain, value))
        case float() if not math.isfinite(value):
            return None
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value


def as_json(data: Mapping[str, Any]) -> str:
    return json.dumps(plain(data), indent=2, allow_nan=False)


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """The first of the `rows` is the header."""
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(_inert, r) for r in rows)
    return text.getvalue().removesuffix("\n")


def as_xml(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    encoded: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return f"{encoded.decode()}\n"


def _inert(cell: object) -> object:
    """Puts a quote before text that a spreadsheet would run as a formula, as a node's name from a
    log might be."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
