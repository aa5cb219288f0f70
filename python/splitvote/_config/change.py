"""A change of settings, written the way that the user's own files hold them."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence

from .._text import listed
from .._timers.settings import Settings
from .form import Form, written
from .keys import Spec, specs_on
from .origin import Target


class Change:
    """Works out which settings to write and where, and words the instructions and the lines.

    A *plain* change goes into ``opensearch.yml`` or its like. Otherwise it is written as excerpts
    of the files that were read, such as Helm values.
    """

    def __init__(self, old: Settings, new: Settings) -> None:
        self._new, origin = new, old._origin
        specs = specs_on(new.server).values()
        # The user may have overridden a file's value for this run. The advice rests on that value,
        # so a change must write it down too.
        in_files = {reading.key: reading.value for reading in origin.readings} if origin else {}

        def is_changed(spec: Spec) -> bool:
            value = getattr(new, spec.name)
            is_unwritten = origin is not None and value != in_files.get(spec.key, spec.default)
            return bool(value != getattr(old, spec.name) or (is_unwritten and old != new))

        changed = list(filter(is_changed, specs))
        # The four election settings are tuned together, so if one changes, all are written.
        has_timers = any(spec.is_election for spec in changed)
        self._specs = [s for s in specs if s in changed or (has_timers and s.is_election)]
        self._overridden = dict(origin.overridden) if origin else {}
        self._parts = self._placed(origin.targets if origin else ())
        self._is_plain = all(form.is_yml for form in self._parts)

    def instructions(self) -> str:
        if self._is_plain:
            words = (
                f"Put these lines in {self._new.server.split()[0]}.yml on every "
                "cluster-manager-eligible node. Replace any that have the same keys, since a "
                "repeated key stops the node. A node reads the file only at a restart."
            )
        else:
            files = listed(list(dict.fromkeys(form.file for form in self._parts)))
            words = (
                f"Merge this into {files}: keep what else is in these places, and replace any "
                "setting that has the same key. Then restart the eligible nodes, one at a time."
            )
        if held := [spec.key for spec in self._specs if spec.key in self._overridden]:
            words += f" The API overrides {listed(held)}, so only the request below changes that."
        return words

    def lines(self) -> str:
        static = [spec for spec in self._specs if not spec.is_dynamic]
        dynamic = [spec for spec in self._specs if spec.is_dynamic]
        at_restart = "# Static: these take effect only at a restart.\n" if static else ""
        at_once = ""
        if dynamic:
            # Only plain lines are sorted into static and dynamic ones.
            which = "these" if self._is_plain else "some"
            at_once = f"# Dynamic: {which} can also be set at once, which overrides the file:\n"
            at_once += f"#   PUT _cluster/settings {json.dumps(self._request(dynamic))}\n"
        if self._is_plain:
            return at_restart + self._plain(static) + at_once + self._plain(dynamic)
        excerpts = [
            f"# In {file}\n" + written((f, v) for f, v in self._parts.items() if f.file == file)
            for file in dict.fromkeys(form.file for form in self._parts)
        ]
        return at_once + "---\n".join(excerpts)

    def _plain(self, specs: Sequence[Spec]) -> str:
        return "".join(spec.line(getattr(self._new, spec.name)) for spec in specs)

    def _text(self, spec: Spec) -> str:
        return spec.format(getattr(self._new, spec.name))

    def _request(self, specs: Sequence[Spec]) -> dict[str, dict[str, str | None]]:
        """The body of the ``PUT _cluster/settings`` request that sets these dynamic settings."""
        body: dict[str, dict[str, str | None]] = {
            "persistent": {s.key: self._text(s) for s in specs}
        }
        # A transient value overrides a persistent one, so it is cleared by setting it to null.
        if stale := [spec.key for spec in specs if self._overridden.get(spec.key) == "transient"]:
            body["transient"] = dict.fromkeys(stale)
        return body

    def _placed(self, targets: Sequence[Target]) -> dict[Form, dict[str, str]]:
        """The keys and values to write in each place, for each pool of eligible nodes.

        A key that is already set is changed where it takes effect, since that place would override
        a value written elsewhere. Any other key goes to the pool's `home`.
        """
        parts: dict[Form, dict[str, str]] = defaultdict(dict)
        for home, forms in targets or [Target(Form(""), ())]:
            for spec in self._specs:
                parts[dict(forms).get(spec.key, home)][spec.key] = self._text(spec)
        return parts
