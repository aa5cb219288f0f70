"""From the text of an argument to what the library takes. The library checks the ranges."""

from __future__ import annotations

import re
from argparse import Action, ArgumentError, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator
from typing import Any

from .._arguments import UINT64, whole, whole_ms
from .._failover.distributions import LogNormal
from .._text import shown


def number(text: str) -> int | float:
    """Such as 25, 0.5, 1e9 or 1_000_000."""
    try:
        return int(text) if re.fullmatch(r"[-+\d_ ]+", text) else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{shown(text)} is not a number such as 25, 0.5 or 1e6") from None


def time(text: str) -> int | float | str:
    """A bare number is milliseconds. Text with a unit is left for the library to read."""
    return text if text.rstrip()[-1:].isalpha() else number(text)


def distribution(text: str) -> int | float | str | LogNormal:
    """A time, or MEDIAN:P99."""
    median, colon, p99 = text.partition(":")
    try:
        return LogNormal(time(median), time(p99)) if colon else time(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def axis(name: str, words: Iterable[str]) -> Iterator[int]:
    """Values and FIRST:LAST[:STEP] ranges, apart by spaces or commas. They come lazily, so that
    the library can refuse an endless axis."""

    def value(text: str) -> int:
        return (
            whole(name, number(text), UINT64) if name == "n" else whole_ms(name, time(text), UINT64)
        )

    try:
        for item in (item for word in words for item in _items(word)):
            first, *rest = map(value, item.split(":"))
            last, step = [*rest, 1][:2] if rest else (first, 1)
            if len(rest) > 2 or last < first or step == 0:
                raise ValueError(
                    f"{name}: write a range as FIRST:LAST:STEP, rising, got {shown(item)}"
                )
            yield from range(first, last + 1, step)
    except ArgumentTypeError as error:
        raise ValueError(f"{name}: {error}") from None


class Several(Action):
    """A flag with one value or more, apart by spaces or commas. Its attribute gets the first, and
    ``several`` gets them all."""

    def __init__(
        self,
        option_strings: list[str],
        dest: str,
        type: Any = str,
        choices: Any = None,
        **keywords: Any,
    ) -> None:
        super().__init__(option_strings, dest, nargs="+", **keywords)
        self._read, self._allowed = type, choices

    def __call__(self, _: Any, options: Namespace, words: Any, flag: str | None = None) -> None:
        try:
            values = [self._read(item) for word in words for item in _items(word)]
        except ArgumentTypeError as error:
            raise ArgumentError(self, str(error)) from None
        if odd := [value for value in values if self._allowed and value not in self._allowed]:
            raise ArgumentError(
                self, f"choose from {', '.join(self._allowed)}, got {shown(odd[0])}"
            )
        setattr(options, self.dest, values[0])
        options.several = options.several | {self.dest: values}


def _items(word: str) -> list[str]:
    if re.search(r",0\d", word):  # as in 1,000
        raise ArgumentTypeError(
            f"commas separate values, so write {shown(word)} with none inside a number"
        )
    return [item for item in word.split(",") if item] or [word]
