"""Expands Compose's variables, such as ``${NAME:-fallback}``, and reads its env files."""

import os
import re
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path

from ..._text import shown
from ..document import naming, read_text
from ..form import Form
from ..pool import Entry, Lack, Unknown
from ..source import File, Remarks
from ..tree import LARGEST_YAML
from . import dotenv

# A fallback may hold further variables, two levels deep.
_NESTED = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\}){0,1000}+"
_VARIABLE = re.compile(
    rf"""
    \$\$                              # an escaped dollar sign
    | \$ ((?!\d)\w+)                  # $NAME
    | \$\{{ (\w+)                     # or a name in braces,
      (?: (:?[-?+]) ({_NESTED}) )?    # perhaps with an operator such as ":-" and its text
      \}}
    """,
    re.VERBOSE,
)


class Variables:
    """The variables of a Compose project: this process's, and then those in its ``.env``."""

    def __init__(self, first: File, remarks: Remarks) -> None:
        self._file, self._values = first, dict(os.environ)
        paths = []
        if named := os.environ.get("COMPOSE_ENV_FILES"):
            for name in named.split(","):
                paths.append(path := first._replace(folder=Path()).beside(name))
                if not path:
                    Lack(f"the file {shown(name)}", "COMPOSE_ENV_FILES").report(remarks)
        elif os.environ.get("COMPOSE_DISABLE_ENV_FILE", "").lower() not in ("1", "t", "true"):
            paths.append(first.beside(".env"))
        found = self.read(dict.fromkeys(filter(None, paths), False), {})
        self._values = _texts(found) | self._values

    def get(self, name: str) -> str | None:
        return self._values.get(name)

    def read(
        self, paths: Mapping[Path, bool], environment: Mapping[str, Entry]
    ) -> dict[str, Entry]:
        """The variables in env files, each of which is paired with whether its format is raw.

        A value may use the project's variables, then a service's `environment`, and then what the
        files have set so far.
        """
        found: dict[str, Entry] = {}
        so_far: dict[str, str] = {}
        others = ChainMap(_texts(environment), so_far)
        for path, is_raw in paths.items():
            file, text = read_text(path)
            with naming(file.name):
                if len(text) > LARGEST_YAML:
                    raise ValueError(f"the file is larger than {LARGEST_YAML >> 20} MiB")
                pairs = list((dotenv.raw_assignments if is_raw else dotenv.assignments)(text))
            for name, given in pairs:
                value = self._values.get(name) if given is None else self.expand(given, others)
                if value is not None:
                    so_far[name] = value
                    found[name] = Entry(value, Form(file.name, style="dotenv"))
        return found

    def expand(self, text: str, others: Mapping[str, str] | None = None) -> str:
        """Substitutes variables in `text`: the project's, and failing those the `others`.

        Compose would take a variable that is not set as empty. But it may well be set where the
        cluster is started, so here the result is an `Unknown`.
        """
        unset, length = [], len(text)

        def value(found: re.Match[str]) -> str:
            nonlocal length
            name, operator, other = found[1] or found[2], found[3] or "", found[4] or ""
            if not name:
                return "$"
            given = self._values.get(name, (others or {}).get(name))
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
        why = f"has an unresolved placeholder: export {shown(unset[0])}, or set it in .env"
        return Unknown.because(why, done)


def _texts(variables: Mapping[str, Entry]) -> dict[str, str]:
    return {name: text for name, (text, _) in variables.items() if text is not None}
