"""Parses env files by Compose's rules, which differ from those of shells and dotenv libraries."""

import re
from collections.abc import Iterator

# A name, and a text in which Compose expands variables. The text is None for a name alone.
Assignment = tuple[str, str | None]

_GAP = re.compile(r"(?:\s+|#.*)*+")
# Whatever follows a closing quote begins the next statement, even on the same line.
_STATEMENT = re.compile(
    r"""
    (?: export \s+ )? (?P<name> [\w.\[\]-]*+ ) [^\S\n]*+
    (?: (?P<alone> \n ) | \Z
      | [=:] [^\S\n]*+
        (?: " (?P<double> (?: \\. | [^"\\] )*+ ) "
          | ' (?P<single> (?: \\. | [^'\\] )*+ ) '
          | (?! ["'] ) (?P<bare> [^\n]* )
        )
    )
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"""\\(0[0-3][0-7]{2}|[abfnrtv"\\$])""")
_ESCAPED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True)) | {"$": "$$"}


def assignments(text: str) -> Iterator[Assignment]:
    """The statements of an env file. Errors quote no line, since it may hold a password."""
    end = 0
    while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        if not (found := _STATEMENT.match(text, start)):
            raise _refuse(text.count("\n", 0, start) + 1, "close any quote that the value opens")
        name, end = found["name"], found.end()
        if found["double"] is not None:
            yield name, _ESCAPE.sub(_unescaped, found["double"])
        elif found["single"] is not None:
            yield name, _literal(found["single"].replace("\\'", "'"))
        elif found["bare"] is not None:
            yield name, found["bare"].partition(" #")[0].rstrip()
        elif found["alone"]:  # Compose misses a name that no newline follows
            yield name, None


def raw_assignments(text: str) -> Iterator[Assignment]:
    """The lines of an env file with ``format: raw``, where quotes and dollar signs are text."""
    for number, line in enumerate(map(str.lstrip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            name, sign, value = line.partition("=")
            if not re.fullmatch(r"\S+", name):
                raise _refuse(number, "put none before the equals sign")
            yield name, _literal(value) if sign else None


def _literal(text: str) -> str:
    return text.replace("$", "$$")


def _unescaped(found: re.Match[str]) -> str:
    return _ESCAPED.get(found[1]) or chr(int(found[1], 8))


def _refuse(line: int, fix: str) -> ValueError:
    return ValueError(f"line {line} is not NAME=value. Use no spaces in the name, and {fix}")
