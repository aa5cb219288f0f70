"""Refuses stray settings: ours, but misspelt or in a place from which they are not read.

Ignoring one would silently give an answer for the defaults, while the user believes it is for their
settings.
"""

import difflib
import re
from collections.abc import Set
from functools import lru_cache

from .._text import shown
from .keys import KEYS
from .tree import Tree, leaves

# Every real key in these sections is in KEYS or is _IGNORED, so any other key there is a mistake.
_SECTIONS = ("cluster.election", "cluster.fault_detection")
_IGNORED = "cluster.election.strategy"
_TAILS = {key.removeprefix("cluster."): key for key in KEYS}
_VARIABLES = [key.upper().replace(".", "_") for key in KEYS]
# What is left of a key that has lost the two sections above it, such as "initial_timeout". A single
# word such as "duration" is too common to count.
_ENDINGS = {
    key.split(".", 2)[2]: key
    for key in KEYS
    if key.startswith(_SECTIONS) and "_" in key.split(".", 2)[2]
}
_COMMENTS = re.compile(r"(?m)(?:^|(?<=\s))#.*$")
# One of our settings in a text that has not been parsed, such as a script or an embedded file.
_EMBEDDED = re.compile(
    rf"""
    # A whole key before ":" or "=", or at the end, unless it names a placeholder.
    (?<! \$\{{ ) (?: {"|".join(map(re.escape, KEYS))} ) ["']? [ \t]* (?: [:=] | \Z )
    # A key spelt as a variable, as in CLUSTER_ELECTION_DURATION, again unless in a placeholder.
    | (?<! [\w{{] ) (?: OPENSEARCH_SETTING_ )? (?: {"|".join(_VARIABLES)} ) \b
    # A part of a key in nested YAML, as in "election:" or "probe.connect_timeout:".
    | (?<! [\w.] ) (?: cluster\. )?
      (?: election | fault_detection | publish | find_peers_interval | probe )
      (?: \.[\w.]{{1,60}} )? ["']? [ ]{{0,9}} :
    """,
    re.VERBOSE,
)


def check(key: str, text: str | None) -> None:
    """Refuses a setting that is not ours but seems meant to be, or whose text holds one of ours."""
    if key in KEYS or key == _IGNORED:
        return
    _check_key(key)
    if text is None and key in ("election", "fault_detection", "leader_check", "follower_check"):
        raise ValueError(
            f"nothing is nested below {shown(key)}, so it seems that the indentation was lost"
        )
    if text and _EMBEDDED.search(_COMMENTS.sub("", text)):
        raise ValueError(
            f"the text under {shown(key)} mentions an election setting, but a setting is not read "
            "from there. Pass the nodes' opensearch.yml, or the response of GET _nodes/settings"
        )


def check_variable(name: str, keys: Set[str]) -> None:
    """Refuses a variable that is named after one of our settings but never reaches the server.

    It is allowed if that setting is among the pool's `keys`, as it may fill a placeholder there.
    """
    spelled = _spelled_alike(name)
    for known in KEYS.keys() - keys:
        if spelled.endswith(_spelled_alike(known)):
            raise ValueError(
                f"this image does not pass the variable {shown(name)} to the server, "
                "so the setting "
                f"is not read from there. Rename the variable to {known}"
            )


def mentioned(text: str) -> bool:
    """Whether the text seems to hold one of our settings, in any spelling."""
    return bool(_EMBEDDED.search(text) or _ANY_SPELLING.search(_spelled_alike(text)))


def check_unread(file: str, tree: Tree, seen: Set[str]) -> None:
    """Refuses a document that has one of our settings in a place that no adapter read.

    `seen` holds the keys that the adapters did read. A key that was read anywhere is allowed
    everywhere, since YAML anchors and Kubernetes annotations repeat settings.
    """
    unseen = {_spelled_alike(key): key for key in KEYS if key not in seen}
    sections = [name for name in _SECTIONS if not any(key.startswith(name) for key in seen)]
    for path, text in leaves(tree):
        # Kubernetes lists the names of fields there, without their values.
        if "managedFields" in path:
            continue
        place, text = ".".join(path).replace(".[", "["), _COMMENTS.sub("", text or "")
        met = _ANY_SPELLING.findall(_spelled_alike(f"{place} {text}"))
        lost = [unseen[key] for key in met if key in unseen]
        # In embedded YAML that is nested, no key appears whole, so look for the section's heading.
        lost += (
            name
            for name in sections
            if re.search(rf"(?m)^ +{name.partition('.')[2]}:", text) and "cluster:" in text
        )
        if lost:
            raise ValueError(
                f"{file}: {lost[0]} appears under {shown(place)}, but is not read from there, "
                "because that place is not known to reach the server. Check its spelling and "
                "indentation, or pass the response of GET _nodes/settings"
            )


def _spelled_alike(text: str) -> str:
    """Erases differences of case and punctuation, so that a key and its variable compare equal."""
    return re.sub(r"[\W_]+", "_", text.lower())


_ANY_SPELLING = re.compile("|".join(map(_spelled_alike, KEYS)))


def refuse_several(key: str) -> ValueError:
    return ValueError(f"{key} must be a single value, not a list or a section")


@lru_cache(maxsize=4096)  # a response has the same keys for every node
def _check_key(key: str) -> None:
    """Refuses a key that is one of ours with the wrong nesting, a prefix or a typing error."""
    for known in KEYS:
        if key.startswith(f"{known}."):
            raise refuse_several(known)
        if known.startswith(f"{key}.") and key.startswith(_SECTIONS):
            raise ValueError(f"{key} has no settings under it: indent them, or remove the line")
    tidy = key.lower().replace("-", "_")
    if known := _ENDINGS.get(re.sub(r"^(cluster|fault_detection)\.", "", tidy), ""):
        raise ValueError(
            f"{shown(key)} is only the end of a setting's name. Indent it under its sections, "
            f"or write {known} in full"
        )
    for tail, known in _TAILS.items():
        spellings = known, known.replace(".", "_"), tail if known.startswith(_SECTIONS) else known
        if tidy.endswith(spellings):
            raise ValueError(
                f"{shown(key)} is not a name that the server reads. "
                f"Write {known} at the top level of the file, or check its indentation"
            )
    in_section = key.startswith(tuple(f"{section}." for section in _SECTIONS))
    for close in difflib.get_close_matches(tidy, KEYS, n=1, cutoff=0 if in_section else 0.85):
        # Some real settings resemble our keys outside _SECTIONS, such as
        # cluster.publish.info_timeout. So only a very close match to one of those counts as a slip.
        is_slip = difflib.SequenceMatcher(None, tidy, close).ratio() >= 0.95
        if in_section or close.startswith(_SECTIONS) or is_slip:
            raise ValueError(f"{shown(key)} is not a setting: did you mean {close}?")
    if any(f".{section}." in key for section in _SECTIONS):
        raise ValueError(
            f"{shown(key)} is nested under another key. Move the setting to the top level"
        )
