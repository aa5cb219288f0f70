"""Numbers and tables as people read them."""

import math
import reprlib
from collections.abc import Sequence


def shown(value: object) -> str:
    """A value, kept short for an error message."""
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length()} bits"
    short = reprlib.Repr()
    short.maxstring = short.maxother = 60
    try:
        return " ".join(short.repr(value).splitlines())
    except ValueError:  # it holds an integer that is too long to print
        return f"a {type(value).__name__}"


def encodable(text: str) -> str:
    """Text that the core can take. Bad bytes in an argument or variable arrive as surrogates."""
    return text.encode(errors="backslashreplace").decode()


def duration(millis: float) -> str:
    """A time to three digits. An infinite one was not reached."""
    if math.isinf(millis):
        return "unsettled"
    value, unit = (millis, "ms") if millis < 999.5 else (millis / 1000, "s")
    return f"{value:.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def table(rows: Sequence[Sequence[str]], *, labelled: bool = True) -> str:
    """Right-aligned columns, after one of left-aligned labels."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell.rjust(width) for cell, width in zip(row, widths, strict=True)]
        if labelled:
            cells[0] = row[0].ljust(widths[0])
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
