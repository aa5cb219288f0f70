"""From the text of an argument to what the library takes. The library checks the ranges."""

from __future__ import annotations

import itertools
import re
from argparse import Action, ArgumentError, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator
from typing import Any

import splitvote as sv

from .._arguments import UINT64, whole, whole_ms
from .._text import shown
from .._warn import warn

# These are often tens of seconds, so "12,500" may be meant as one number of ms. See `_items`.
LONG_TIMES = ("m_min", *(name for name in sv.Settings.__match_args__ if name != "initial_timeout"))


def number(text: str) -> int | float:
    """Such as 25, 0.5, 1e9 or 1_000_000."""
    try:
        return int(text) if re.fullmatch(r"[-+\d_ ]+", text) else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{shown(text)} is not a number such as 25, 0.5 or 1e6") from None


def time(text: str) -> int | float | str:
    """A bare number is milliseconds. Text with a unit is left for the library to read."""
    return text if text.rstrip()[-1:].isalpha() else number(text)


def warn_if_not_seconds(flag: str, value: object) -> None:
    """For a time that is usually seconds, a small number with no unit was hardly meant as ms."""
    if isinstance(value, int) and 0 < value < 1000:
        warn(f"{flag} {value} is {value}ms: for seconds, write {value}s", UserWarning)


def distribution(text: str) -> int | float | str | sv.LogNormal:
    """A time, or MEDIAN:P99."""
    median, colon, p99 = text.partition(":")
    try:
        return sv.LogNormal(time(median), time(p99)) if colon else time(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def axis(name: str, words: Iterable[str]) -> Iterator[int]:
    """Parses values and FIRST:LAST[:STEP] ranges, separated by spaces or commas. They are yielded
    lazily, so that the library can refuse a huge range before it fills memory."""

    def value(text: str) -> int:
        return (
            whole(name, number(text), UINT64) if name == "n" else whole_ms(name, time(text), UINT64)
        )

    try:
        for item in (item for word in words for item in _items(word, name)):
            first, *rest = map(value, item.split(":"))
            last, step = [*rest, 1][:2] if rest else (first, 1)
            if len(rest) > 2 or last < first or step == 0:
                raise ValueError(
                    f"{name}: write a range as FIRST:LAST:STEP, with LAST above FIRST, "
                    f"got {shown(item)}"
                )
            yield from range(first, last + 1, step)
    except ArgumentTypeError as error:
        raise ValueError(f"{name}: {error}") from None


class Several(Action):
    """A flag that takes one value or more, separated by spaces or commas.

    The flag's own attribute gets the first value, so code that needs only one works unchanged.
    ``options.several`` gets the whole list, under the same name.
    """

    def __init__(
        self,
        option_strings: list[str],
        dest: str,
        type: Any = str,
        choices: Any = None,
        **keywords: Any,
    ) -> None:
        # Do not pass on `type` and `choices`: argparse would apply them before the commas are
        # split.
        super().__init__(option_strings, dest, nargs="+", **keywords)
        self._read, self._allowed = type, choices

    def __call__(self, _: Any, options: Namespace, words: Any, flag: str | None = None) -> None:
        # Latencies and costs may be fractions of a millisecond. Settings, read by `time`, may not.
        has_fractions = self.metavar == "TIME" and self._read is not time
        try:
            values = [
                self._read(item) for word in words for item in self._split(word, has_fractions)
            ]
        except ArgumentTypeError as error:
            raise ArgumentError(self, str(error)) from None
        if odd := [value for value in values if self._allowed and value not in self._allowed]:
            raise ArgumentError(
                self, f"choose from {', '.join(self._allowed)}, got {shown(odd[0])}"
            )
        if self.dest in options.several:
            values = self._repeated(options.several[self.dest], values, flag)
        setattr(options, self.dest, values[0])
        options.several = options.several | {self.dest: values}

    def _repeated(self, earlier: list[Any], later: list[Any], flag: str | None) -> list[Any]:
        warn(
            f"only the last {flag} counts: to compare values, list them after one flag", UserWarning
        )
        return later

    def _split(self, word: str, has_fractions: bool) -> list[str]:
        return _items(word, self.dest, has_fractions=has_fractions)


class Spaced(Several):
    """A flag whose values have commas of their own, so that only spaces separate them."""

    def _split(self, word: str, has_fractions: bool) -> list[str]:
        return [word]


class Adding(Several):
    """A flag whose values add up if it is repeated, since a check must not drop one."""

    def _repeated(self, earlier: list[Any], later: list[Any], flag: str | None) -> list[Any]:
        return list(dict.fromkeys([*earlier, *later]))


def _items(word: str, name: str, *, has_fractions: bool = False) -> list[str]:
    """Splits a word at its commas. It is refused if one may be a decimal comma or a thousands
    separator, since reading one number as two would silently answer another question."""
    items = [item for item in word.split(",") if item] or [word]
    for left, right in itertools.pairwise(items):
        before, after = left.rpartition(":")[2].lstrip(), right.partition(":")[0].rstrip()
        if not (before.replace(".", "").isdecimal() and after[:1].isdecimal()):
            continue
        # The ways in which "before,after" could be a single number, each with an example.
        readings = [
            after[-1].isalpha(),  # 1,5s
            re.fullmatch(r"\d+\.000", before),  # 1.000,5
            re.match(r"0\d", after),  # 10,000
            # 1,500, or 12,500 for a long time. But nobody means 100,500 or 5,100,200 as one number.
            len(after) == 3 and len(before) <= 1 + (name in LONG_TIMES) and not _rises(items),
            # 1,5. But a decimal fraction has no 0 at its end, so 10,30 is two values.
            has_fractions and len(items) == 2 and (after[-1] != "0" or before == "0"),
        ]
        if any(readings):
            raise ArgumentTypeError(
                f"{shown(word)} is ambiguous, since commas separate values: put spaces between "
                "values, and write a number with no comma, as in 1500 or 1.5s"
            )
    return items


def _rises(items: list[str]) -> bool:
    """Whether they are three or more whole numbers, each above the last."""
    numbers = [float(item) for item in items if item.isdecimal()]
    return len(numbers) == len(items) > 2 and numbers == sorted(set(numbers))
