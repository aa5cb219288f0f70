"""The table of events that a simulated failover and a real one share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from .._deferred import pandas

# One row of the table, in the order of `COLUMNS`. docs/failover.md lists the events.
Event: TypeAlias = tuple[float, int, str, int, int | None, int]
COLUMNS = {
    "time": "float64",
    "node": "int64",
    "event": "str",
    "term": "int64",
    "peer": "Int64",
    "detail": "int64",
}


def trace_table(events: Sequence[Event], nodes: int, data_nodes: int) -> pandas.DataFrame:
    table = pandas.DataFrame(list(events), columns=list(COLUMNS)).astype(COLUMNS)
    # A timeline needs a lane even for a node that has no event, so record how many there are.
    table.attrs.update(nodes=nodes, data_nodes=data_nodes)
    return table
