"""Finds settings that were meant for us but would be missed, leaving the defaults in silence."""

import difflib
import re
from collections.abc import Mapping

from .._text import shown
from .keys import KEYS

# We know every key in these sections.
_SECTIONS = ("cluster.election", "cluster.fault_detection")
_IGNORED = "cluster.election.strategy"
_TAILS = {key.removeprefix("cluster."): key for key in KEYS}
_VARIABLES = [key.upper().replace(".", "_") for key in KEYS]
_EMBEDDED = re.compile(
    rf"(?<!\$\{{)(?:{'|'.join(map(re.escape, KEYS))})[\"']?[ \t]*(?:[:=]|\Z)"
    rf"|(?<![\w{{])(?:OPENSEARCH_SETTING_)?(?:{'|'.join(_VARIABLES)})\b"
    r"|(?<![\w.])(?:cluster\.)?(?:election|fault_detection|publish|find_peers_interval|probe)"
    r"(?:\.[\w.]{1,60})?[\"']? {0,9}:"
)


def check(settings: Mapping[str, str | None]) -> None:
    for key, value in settings.items():
        if key in KEYS or key == _IGNORED:
            continue
        _check_key(key)
        if value and _EMBEDDED.search(value):
            raise ValueError(
                f"the text under {shown(key)} holds election settings, which are not read from "
                "there: pass the opensearch.yml that the nodes get, or their _nodes/settings"
            )


def _check_key(key: str) -> None:
    for known in KEYS:
        if key.startswith(f"{known}."):
            raise ValueError(f"{known} must be a single value, not a list or a section")
        if known.startswith(f"{key}.") and key.startswith(_SECTIONS):
            raise ValueError(f"{key} has no settings under it: indent them, or remove the line")
    tidy = key.lower().replace("-", "_")
    for tail, known in _TAILS.items():
        spellings = known, known.replace(".", "_"), tail if known.startswith(_SECTIONS) else known
        if tidy.endswith(spellings):
            raise ValueError(
                f"{shown(key)} is not where the server or splitvote looks: "
                f"write {known} at the top level of the file"
            )
    in_section = key.startswith(tuple(f"{section}." for section in _SECTIONS))
    for close in difflib.get_close_matches(tidy, KEYS, n=1, cutoff=0 if in_section else 0.85):
        # Outside these sections, real settings have names that are close to ours, but not so close.
        is_slip = difflib.SequenceMatcher(None, tidy, close).ratio() >= 0.95
        if in_section or close.startswith(_SECTIONS) or is_slip:
            raise ValueError(f"{shown(key)} is not a setting: did you mean {close}?")
    if any(f".{section}." in key for section in _SECTIONS):
        raise ValueError(f"{shown(key)} is not at the top level, where settings are read")
