"""Writes settings as excerpts of the user's files.

An excerpt that replaced the list or block that it shows would drop the user's other settings, so
comments mark each as a part. That is why this is not left to the YAML library.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from .form import Form, Step, shouted

_KEEP = "# ... and keep whatever else you have here"
# What every version of YAML reads as text without quotes: a word or a time. Or a merge key.
_BARE = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][\w./=-]*|\d+(?:ms|[smhd])|<<"
)


def written(parts: Mapping[Form, Mapping[str, str]]) -> str:
    """An excerpt for each file, in which each group of settings stands in its form."""
    sections: dict[str, _Outline] = {}
    for form, given in parts.items():
        values = {shouted(key) if form.is_shouted else key: text for key, text in given.items()}
        heading, is_outlined = _heading(form)
        section = sections.setdefault(heading, _Outline())
        if is_outlined:
            section.add(form, values)
        else:
            section.lines += _lines(form.style, values)
    return "---\n".join(
        "".join(f"{line}\n" for line in [f"# {heading}", *section.text()])
        for heading, section in sections.items()
    )


def _heading(form: Form) -> tuple[str, bool]:
    """What to do with the lines, and whether they can be shown under the keys that lead to them."""
    if form.style == "command":
        return f"In {form}, keep the command and give the server these flags:", False
    if form.style == "encoded":
        return f"In {form}, decode the base64, add these lines, and encode it again:", False
    return f"In {form.file}, change or add these lines:", bool(form.path)


def _lines(style: str, values: Mapping[str, str]) -> Iterator[str]:
    for key, text in values.items():
        match style:
            case "variables":
                yield from (f"- name: {key}", f"  value: {_scalar(text)}")
            case "assignments":
                yield f"- {key}={text}"
            case "flags":
                yield f"- -E{key}={text}"
            case "command":
                yield f"#   -E{key}={text}"
            case "dotenv":
                yield f"{key}={text}"
            case "flat":
                # Kubernetes and the OpenSearch operator refuse a number here.
                yield f"{key}: {_scalar(text)}"
            case _:
                yield f"{key}: {text}"


def _scalar(text: str) -> str:
    return text if _BARE.fullmatch(text) else json.dumps(text, ensure_ascii=not text.isprintable())


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


@dataclass
class _Outline:
    """A place in an excerpt: the places below it, and the lines to add to it."""

    below: dict[Step, _Outline] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    is_text: bool = False
    # Whether a comment says that the file may have more here.
    is_part: bool = False

    def add(self, form: Form, values: Mapping[str, str]) -> None:
        if form.text_at:
            holder = self._at(form.path[: form.text_at])
            holder.is_text = holder.is_part = True
        place = self._at(form.path)
        place.is_part = True
        place.is_text |= form.style == "block"
        if form.style != "nested":
            place.lines += _lines(form.style, values)
            return
        for key, text in values.items():
            *sections, last = key.split(".")
            place._at(sections).lines += _lines("flat", {last: text})

    def text(self) -> Iterator[str]:
        for step, place in self.below.items():
            if isinstance(step, str):
                yield f"{_scalar(step)}:{' |' * place.is_text}"
            elif step[0]:
                yield f"- {step[0]}: {_scalar(step[1])}"
            else:
                yield f"- # entry number {int(step[1]) + 1} of this list"
            yield from _indented(place.text())
        yield from self.lines
        if self.is_part:
            yield _KEEP

    def _at(self, path: Iterable[Step]) -> _Outline:
        place = self
        for step in path:
            place.is_part |= not isinstance(step, str)
            place = place.below.setdefault(step, _Outline())
        return place
