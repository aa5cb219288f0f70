"""`Finding`: one diagnosis drawn from the logs, with the lines that support it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NoReturn, Self

from .._report import Cited


class Finding(str):
    """One entry of `History.findings`: a string that says what happened, and what to do next.

    Attributes:
        kind: A name for programs, such as "loop" or "no_quorum".
        text: What happened.
        advice: What to do next, or how to learn more.
        lines: A few lines that show it, each as its file, its number and its shortened text.

    Examples:
        >>> import splitvote as sv
        >>> [finding.kind for finding in sv.read_logs(sv.example_logs()).findings]
        ['crash', 'slow_compute', 'duel', 'partial']
    """

    kind: str
    text: str
    advice: str
    lines: tuple[tuple[str, int, str], ...]

    def __new__(
        cls, kind: str, text: str, advice: str, lines: Iterable[tuple[str, int, str]]
    ) -> Self:
        lines = tuple(lines)
        finding = super().__new__(cls, "\n    ".join([f"{text} {advice}", *map(_quote, lines)]))
        vars(finding).update(kind=kind, text=text, advice=advice, lines=lines)
        return finding

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self.kind, self.text, self.advice, self.lines)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"cannot assign to field {name!r}")

    def __repr__(self) -> str:
        return self._cited().text()

    def _repr_html_(self) -> str:
        return self._cited().html()

    def _cited(self) -> Cited:
        return Cited(f"{self.text} {self.advice}", [_quote(line) for line in self.lines])


def _quote(line: tuple[str, int, str]) -> str:
    return "{}:{}: {}".format(*line)
