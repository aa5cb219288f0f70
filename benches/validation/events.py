"""The steps of an election as a real node logs them, and the times that follow from those."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from .node import Node

# The lines of `node.LOGGING` that mark a step. The group that matches names the step, and most hold
# its term. That of `vote` is the term that the voter leaves.
_LINE = re.compile(
    r"(\d+) (?:Node (?P<stopping>)stopping \.\.\.|(?:Coordinat|ClusterApplier)\w+ .*?(?:"
    r"becoming CANDIDATE in term (?P<candidate>\d+)"
    r"|becoming LEADER in term (?P<leader>\d+)"
    r"|value committed for version \[\d+\] and term \[(?P<commit>\d+)"
    r"|node changed .* term: (?P<serving>\d+), version: \d+, reason: Publication"
    r"|(?<= )removed \{.* term: (?P<removed>\d+), version: \d+, reason: Publication"
    r"|(?<= )added \{.* term: (?P<added>\d+), version: \d+, reason: Publication"
    r"|handleStartJoin: leaving term \[(?P<vote>\d+)"
    r"|(?P<started>)cluster UUID \["
    r"|(?P<bump>), bumping term"
    r"|(?P<refused_vote>)ignored join as joiner has a better))"
)


class Event(NamedTuple):
    ms: int  # since 1970
    node: str
    kind: str
    term: int


def read(nodes: Iterable[Node]) -> list[Event]:
    """What these nodes have logged since they were last read."""
    found = ((node, _LINE.match(line)) for node in nodes for line in node.new_log_lines())
    return [
        Event(int(line[1]), node.name, line.lastgroup, int(line[line.lastgroup] or 0))
        for node, line in found
        if line and line.lastgroup
    ]


def leaderless(events: Iterable[Event], leader: str) -> float:
    """The milliseconds in all for which no leader served, if this one did at first."""
    total, serving, since = 0, leader, None
    for event in sorted(events):
        if event.kind == "serving":
            total += 0 if since is None else event.ms - since
            serving, since = event.node, None
        elif event.kind in ("stopping", "candidate") and event.node == serving and since is None:
            since = event.ms
    return total if since is None else math.inf
