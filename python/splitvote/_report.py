"""Lays out a result's summary, as text for a terminal and as HTML for Jupyter."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from ._text import table


@dataclass(frozen=True)
class Cited:
    """A paragraph followed by quoted lines, such as those of a log, which are not wrapped."""

    words: str
    lines: Sequence[str]

    def text(self) -> str:
        return "\n".join([_wrap(self.words), *(f"    {line}" for line in self.lines)])

    def html(self) -> str:
        lines = _element("pre", "\n".join(self.lines)) if self.lines else ""
        return _element("p", self.words) + lines


@dataclass(frozen=True)
class Report:
    """A heading, a table whose first row is its header, paragraphs, and `code` to paste.

    The `cited` paragraphs come before the plain `notes`.
    """

    heading: str
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    code: str = ""
    cited: Sequence[Cited] = ()

    def text(self) -> str:
        notes = "\n".join(map(_wrap, self.notes))
        cited = (paragraph.text() for paragraph in self.cited)
        parts = [_wrap(self.heading), table(self.rows), *cited, notes, self.code.rstrip()]
        return "\n\n".join(filter(None, parts))

    def html(self) -> str:
        rows = [
            "<tr>" + "".join(_element("td" if index else "th", cell) for cell in row) + "</tr>"
            for index, row in enumerate(self.rows)
        ]
        notes = "".join(paragraph.html() for paragraph in self.cited)
        notes += "".join(_element("p", note) for note in self.notes)
        code = _element("pre", self.code) if self.code else ""
        return f"{_element('p', self.heading)}<table>{''.join(rows)}</table>{notes}{code}"


def _wrap(text: str) -> str:
    return textwrap.fill(text, 88, break_on_hyphens=False)


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>"
