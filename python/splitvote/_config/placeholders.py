"""``${NAME}`` and ``${NAME:fallback}``, resolved as the server resolves them."""

import os
import re

from .._text import shown
from .pool import Pool, Unknown

# Placeholders that refer to each other can grow exponentially, so both are limited for each
# setting.
MOST_PLACEHOLDERS = 100
LONGEST_VALUE = 10_000
_MARK = re.compile(r"\$\{|\}")


def resolved(key: str, pool: Pool) -> str:
    """The text of `key` with its placeholders filled in, or "" if it has none.

    A name is looked up in the pool's container, then in this process's environment, and then among
    the pool's settings. The fallback comes last.
    """
    expanded = 0

    def expand(text: str, chain: tuple[str, ...]) -> str:
        # Replace each outermost ${...}; `look_up` expands those nested in it. `chain` holds the
        # names that are being expanded, to detect a cycle.
        done, depth, start, end = "", 0, 0, 0
        for mark in _MARK.finditer(text):
            if mark[0] == "${":
                start = start if depth else mark.start()
                depth += 1
            elif depth and not (depth := depth - 1):
                done += text[end:start] + look_up(text[start + 2 : mark.start()], chain)
                end = mark.end()
        if len(done) + len(text) > LONGEST_VALUE:
            raise ValueError(f"{key} is longer than {LONGEST_VALUE:,} characters")
        return done + text[end:]

    def look_up(placeholder: str, chain: tuple[str, ...]) -> str:
        nonlocal expanded
        expanded += 1
        if expanded > MOST_PLACEHOLDERS:
            raise ValueError(f"{key} expands more than {MOST_PLACEHOLDERS} placeholders")
        name, colon, fallback = expand(placeholder, chain).partition(":")
        if name in chain:
            raise ValueError(
                f"{key} has placeholders that refer to each other in a circle, "
                f"through {shown(name)}"
            )
        own = pool.environment.get(name)
        value = (
            own if own is not None and not isinstance(own, Unknown) else os.environ.get(name, own)
        )
        if value is None and name in pool.settings:
            value = pool.settings[name].text
        if isinstance(value, Unknown):
            raise ValueError(f"{key} needs {shown(name)}, which {value.why}")
        if value is None and not colon:
            raise ValueError(
                f"{key} has an unresolved placeholder: the variable {shown(name)} is not set. "
                "Export "
                "it with the value that it has on the server, add a fallback as in ${NAME:500ms}, "
                "or render the template"
            )
        return fallback if value is None else expand(value, (*chain, name))

    if isinstance(text := pool.text(key), Unknown):
        raise ValueError(f"{key} {text.why}")
    return expand(text, (key,))
