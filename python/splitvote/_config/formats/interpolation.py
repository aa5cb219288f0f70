"""Expands Compose's variables, such as ``${NAME:-fallback}``, and reads its env files."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from ..._text import shown
from ..document import read_text
from ..pool import Unknown
from ..source import File
from ..tree import LARGEST_YAML

# A fallback may hold further variables, two levels deep.
_NESTED = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\}){0,1000}+"
_VARIABLE = re.compile(
    rf"""
    \$\$                              # an escaped dollar sign
    | \$ (\w+)                        # $NAME
    | \$\{{ (\w+)                     # or a name in braces,
      (?: (:?[-?+]) ({_NESTED}) )?    # perhaps with an operator such as ":-" and its text
      \}}
    """,
    re.VERBOSE,
)


class Variables:
    """The variables for a Compose file: this process's, and then those in the ``.env`` beside
    it."""

    def __init__(self, file: File) -> None:
        self._file, self._values = file, dict(os.environ)
        if path := file.beside(".env"):
            self._values = dict(self.read(path)) | self._values

    def get(self, name: str) -> str | None:
        return self._values.get(name)

    def read(self, path: Path) -> Iterator[tuple[str, str]]:
        """The variables in an env file. A value may use earlier ones, unless it is
        single-quoted."""
        file, text = read_text(path)
        if len(text) > LARGEST_YAML:
            raise ValueError(f"{file.name}: the file is larger than {LARGEST_YAML >> 20} MiB")
        earlier: dict[str, str] = {}
        text = re.sub(r"(?m)^([\w.]+): +", r"\1=", text)  # Compose takes a colon too
        for line in parse_stream(io.StringIO(text)):
            if line.error:
                raise ValueError(f"{file.name}: line {line.original.line} is not NAME=value")
            if line.key and line.value is not None:
                is_literal = line.original.string.partition("=")[2].lstrip().startswith("'")
                earlier[line.key] = line.value if is_literal else self.expand(line.value, earlier)
                yield line.key, earlier[line.key]

    def expand(self, text: str, earlier: Mapping[str, str] | None = None) -> str:
        """Substitutes variables in `text`. `earlier` has those from above it in the same env file.

        Compose would take a variable that is not set as empty. But it may well be set where the
        cluster is started, so here the result is an `Unknown`.
        """
        unset, length = [], len(text)

        def value(found: re.Match[str]) -> str:
            nonlocal length
            name, operator, other = found[1] or found[2], found[3] or "", found[4] or ""
            if not name:
                return "$"
            given = self._values.get(name, (earlier or {}).get(name))
            # With a colon, as in ":-", an empty variable counts as not set.
            is_set = bool(given) if operator.startswith(":") else given is not None
            if operator.endswith("+"):
                return _VARIABLE.sub(value, other) if is_set else ""
            if operator.endswith("-") and not is_set:
                return _VARIABLE.sub(value, other)
            if given is None or not is_set or isinstance(given, Unknown):
                unset.append(name)
                return f"${{{name}}}"
            if (length := length + len(given)) > LARGEST_YAML:
                raise ValueError(
                    f"{self._file.name}: a value expands to over {LARGEST_YAML >> 20} MiB"
                )
            return given

        done = _VARIABLE.sub(value, text)
        if not unset:
            return done
        why = f"has an unresolved placeholder: export {shown(unset[0])}, or put it in .env"
        return Unknown.because(why, done)
