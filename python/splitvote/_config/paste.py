"""Strips the prompts, fences and headers that come along when a file or a response is copied from a
page or a terminal."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from .._text import shown
from .keys import KEYS

MOST_PIECES = 100
# A Markdown code fence. Group 1 is its indentation, or None if the fence follows text on its line.
_FENCE = re.compile(
    r"""
    ^([ \t]*) (?: ``` | ~~~ ) [`~]*                 # At the start of a line,
    (?: [ ]? [\w+-]* (?: [ ]+[\w{]+=.* )? [ ]*$ )?  # with any language and attributes.
    | (?<=[^`\s]) ``` [ ]*$                         # Or right after the text, as typed in chats.
    """,
    re.MULTILINE | re.VERBOSE,
)
_SETTING_LINE = re.compile(rf"^ *(?:{'|'.join(map(re.escape, KEYS))}): *\S+ *$", re.MULTILINE)
_BLOCK_SCALAR = re.compile(r": *[|>][-+]?$", re.MULTILINE)
# The line with which a console, such as Dev Tools, shows a request.
_REQUEST = re.compile(
    r"""
    # As typed: "GET _nodes/settings", up to the end of the line or the start of a JSON body.
    ^(?: GET | PUT | POST ) [ ]+ (?: / | _ | https?: ) [^\s{]* .*? (?= \{ | $ )
    # As echoed above a response: "# GET _nodes/settings 200 OK", perhaps numbered. Any comment
    # could begin like that, so it counts only if JSON follows.
    | ^(?: \# | // ) [ ]? (?: \d+:[ ] )? (?: GET | PUT | POST ) [ ]+ [/_] .*$ (?= \s*\{ )
    """,
    re.MULTILINE | re.VERBOSE,
)
_PROMPT = re.compile(
    r"""
    \[? [\w.-]+ @ [\w.-]+ [^$#%\n]{0,200} [$#%]  # "user@host:~$" or "[root@host tmp]#"
    | [\w.-]* \$                                 # "$" or "bash-5.2$"
    | [%\u276f\u279c]                            # zsh's "%", or the arrow of a themed prompt
    | PS[ ] [^>\n]{0,200} >                      # PowerShell
    """,
    re.VERBOSE,
)
# A shell command. In a pasted session, each one separates one output from the next.
_COMMAND = re.compile(
    rf"""
    ^(?: (?:{_PROMPT.pattern}) (?: [ ] | $ )     # After a prompt,
       | (?: curl | cat | kubectl | helm ) [ ]   # or a well-known command without one,
    ) (?: .*\\\n )* .*$                          # with the lines that backslashes continue.
    | ^EOF$                                      # Or the end of a here-document.
    """,
    re.MULTILINE | re.VERBOSE,
)
# What curl, kubectl and helm print before what was asked of them.
_CHATTER = re.compile(
    r"""
    \s* (?:
        %[ ]Total[ ].* | Dload[ ].*                 # the two headings of curl's progress meter
      | \d+ [ ]+ [\d.]+[kM]? [ ]+ \d+ [ ] .*:.*     # a row of that meter
      | (?: USER-SUPPLIED | COMPUTED ) [ ]VALUES:   # helm get values
      | Enter[ ]host[ ]password.*                   # curl --user
      | Defaulted[ ]container[ ].*                  # kubectl exec
      | Warning:[ ].*
    )
    """,
    re.VERBOSE,
)
# The lines that `curl --verbose` adds, except for the status line, which is still to be checked.
_VERBOSE = re.compile(
    r"""
    ^(?:
        [*>] (?: [ ].* )?                    # a remark on the connection, or the request
      | < (?: [ ] (?!HTTP/) .* )?            # a header of the response
      | [{}] [ ] \[ \d+ [ ]bytes[ ]data \]   # a count of the data received or sent
    )$
    """,
    re.MULTILINE | re.VERBOSE,
)
_STATUS = re.compile(r"(?:< )?HTTP/[\d.]+ +(\d{3})\b.*")
_HEADER = re.compile(r"[\w-]+:.*")
# What a word processor or a web page makes of spaces and quotes.
_LOOKALIKES = str.maketrans(
    "\xa0\u2007\u202f\u2002\u2003\u3000\u201c\u201d\u2018\u2019",
    "      \"\"''",
    "\u200b\u2060\ufeff",
)


class Piece(NamedTuple):
    """One file or response within a paste."""

    text: str
    # Whether it followed a request or an HTTP status line, and so is a response and not a file.
    is_answer: bool


def pieces(text: str) -> Iterator[Piece]:
    """The files and responses in a paste. Stripped lines are left blank, so that a parsing error
    still has the right line number."""
    if all(line.startswith(">") for line in text.strip().split("\n")):  # quoted in a reply
        text = re.sub(r"(?m)^> ?", "", text)
    if (start := text.find("\nMANIFEST:\n")) >= 0:  # helm install --dry-run
        text = _in_place(text, start + 11, len(text)).partition("\nNOTES:\n")[0]
    for block in _fenced(text):
        for part, _ in _split(block, _COMMAND):
            for body, is_requested in _split(part, _REQUEST):
                body, has_status = _without_headers(body)
                # A console puts triple quotes around a string that has quotes, which is not JSON.
                if is_requested:
                    body = re.sub(
                        r'(?s)"""(.{0,9999}?)"""', lambda found: json.dumps(found[1]), body
                    )
                if body.strip():
                    yield Piece(body, is_requested or has_status)


def plain_characters(text: str) -> tuple[str, bool]:
    """Replaces typographic spaces and quotes. Also returns whether any stood in an indentation or
    at the start of a value, where it would change what the server reads."""
    is_odd = re.search(
        "(?:^[ \t]*|^[^#\n]*?: ?)[\xa0\u2002-\u200b\u202f\u3000\u2018\u201c]", text, re.MULTILINE
    )
    # Otherwise leave curly quotes alone: inside a quoted value they are meant, and a straight one
    # would end the value.
    return text.translate(_LOOKALIKES) if is_odd else text.replace("\xa0", " "), bool(is_odd)


def is_prompt(text: str) -> bool:
    """Whether the text that follows some JSON is empty or can be ignored as a shell's prompt.

    A response often lacks a final newline, so the next prompt lands on its last line. Any single
    line passes, unless it begins like more JSON.
    """
    return "\n" not in text and bool(_PROMPT.match(text) or text[:1] not in [*'{[,:"'])


def refuse_answer(what: str) -> ValueError:
    return ValueError(
        "the file holds an error message instead of settings: "
        f"{what.rstrip('.'):.200}. Check the address, credentials and permissions of the request"
    )


def _fenced(text: str) -> list[str]:
    """The code blocks of Markdown, or else the whole text."""
    fences: list[re.Match[str]] = []
    for fence in _FENCE.finditer(text):
        # A fence that follows text on its line can only close a block, so one must be open.
        if fence[1] is not None or len(fences) % 2:
            fences.append(fence)
    # An indented fence may be part of a value, such as a note in a ConfigMap.
    if not fences or (fences[0][1] and _BLOCK_SCALAR.search(text, 0, fences[0].start())):
        return [text]
    ends = [*(fence.start() for fence in fences[1::2]), len(text)]
    spans = [(fence.end(), end) for fence, end in zip(fences[::2], ends, strict=False)]
    if len(fences) == 1 and not text[fences[0].end() :].strip():  # only the closing one
        spans = [(0, fences[0].start())]
    # Text outside the blocks is dropped as prose, so a setting there would be lost in silence.
    outside = zip(
        [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)], strict=True
    )
    for start, end in outside:
        if line := _SETTING_LINE.search(text, start, end):
            raise ValueError(
                f"{shown(line[0].strip())} is outside the code blocks, and only those are read. "
                "Move it into one"
            )
    return [textwrap.dedent(_in_place(text, *span)) for span in _few(spans)]


def _split(text: str, separator: re.Pattern[str]) -> list[tuple[str, bool]]:
    """Splits at `separator`. Returns each part, and whether a separator came before it."""
    found = list(separator.finditer(text))
    spans = list(
        zip([0, *(m.end() for m in found)], [*(m.start() for m in found), len(text)], strict=True)
    )
    return [(_in_place(text, *span), place > 0) for place, span in enumerate(_few(spans))]


def _few(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    if len(spans) > MOST_PIECES:
        raise ValueError(f"the file has more than {MOST_PIECES} code blocks, commands or requests")
    return spans


def _in_place(text: str, start: int, end: int) -> str:
    """``text[start:end]``, after enough blank lines to keep its line numbers."""
    return "\n" * text.count("\n", 0, start) + text[start:end]


def _without_headers(text: str) -> tuple[str, bool]:
    """Blanks the HTTP headers and tools' messages above a body, and says if there was a status
    line.

    A status other than 2xx is refused. Only the last counts, as a redirect or a proxy adds its own.
    """
    if "\n< HTTP/" in text:  # curl --verbose
        text = _VERBOSE.sub("", text)
    lines, status, in_headers = text.split("\n"), None, False
    for index, line in enumerate(lines):
        if found := _STATUS.fullmatch(line):
            status, in_headers = found, True
        elif not line.strip():
            in_headers = False
        elif not (_CHATTER.fullmatch(line) or (in_headers and _HEADER.fullmatch(line))):
            break
        lines[index] = ""
    if status and not status[1].startswith("2"):
        raise refuse_answer(
            f"{shown(status[0].lstrip('< '))} {' '.join(' '.join(lines).split())}".strip()
        )
    return "\n".join(lines), bool(status)
