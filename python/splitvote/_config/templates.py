"""Masks the Jinja, Go, ERB or Terraform tags in a file that has not been rendered.

Such a file can be read as long as no tag touches one of our settings.
"""

import re

from .._text import shown

# Stands for what a tag would have become.
BLANK = "⟦template⟧"
# The lengths are bounded so that a text full of unclosed tags does not take quadratic time.
_TAG = re.compile(
    r"""
      \{\{ .{0,500}? \}\}  # a Jinja expression, or a Go action
    | \{%  .{0,500}? %\}   # a Jinja statement
    | <%   .{0,500}? %>    # ERB
    | %\{  .{0,500}? \}    # a Terraform directive
    """,
    re.VERBOSE,
)
# Tags that cannot produce a setting, so that dropping them loses nothing.
_COMMENT = re.compile(
    r"""
      \{\# .{0,2000}? \#\}                          # a Jinja comment
    | \{\{-? [ ]* /\* .{0,2000}? \*/ [ ]* -?\}\}    # a Go comment
    | \{\{ [ ]* ansible_managed .{0,80}? \}\}       # Ansible's "do not edit" banner
    """,
    re.DOTALL | re.VERBOSE,
)
# Tags that open and close a block, whose lines may be left out or repeated in rendering.
_OPENS = re.compile(r"\W+(?:if|unless|for|range|with|define|block|raw)\b|<%.* do\b")
_CLOSES = re.compile(r"\W+end")
# A line that may be one of our settings, or a part of one.
_OURS = re.compile(
    r"""
    # Words from our keys. Variables are in capitals, and ES_SETTING_ ones double each underscore.
    election | fault_+detection
    | er_+check                        # leader_check and follower_check
    | publish [._:] (?: timeout | $ )  # but not network.publish_host
    | find_+peers
    | \b probe [.:]
    # The last part of a key, alone on its line as in nested YAML.
    | ^(?: \w+_timeout | timeout | interval | retry_count | duration | back_off_time ) :
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Signs that a value is still to be filled in by some tool. No valid time or count contains them.
_UNRENDERED = re.compile(
    rf"""
    {BLANK}          # a tag that `masked` replaced
    | [{{}}$%<>@]    # as in $NAME, %NAME%, <name> or @name@
    | __\w+__        # __NAME__
    | \(\(           # ((name))
    """,
    re.VERBOSE,
)


def has_tags(text: str) -> bool:
    return bool(_TAG.search(text) or _COMMENT.search(text))


def masked(text: str) -> tuple[str, bool]:
    """The text with its tags masked so that it parses, and whether whole lines were left out.

    A tag in a value becomes `BLANK`. A line inside a block, or one that starts with a tag, is left
    out, unless it may be one of our settings: then the file is refused.
    """
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    lines, depth, has_gaps = text.split("\n"), 0, False
    for index, line in enumerate(lines):
        tags, rest = _TAG.findall(line), _TAG.sub("", line).strip()
        was_inside = depth > 0
        depth += sum(bool(_OPENS.match(tag)) - bool(_CLOSES.match(tag)) for tag in tags)
        is_made = line.lstrip().startswith(tuple(tags))  # a tag makes the key, or the whole line
        if not (was_inside or depth > 0 or is_made):
            lines[index] = _TAG.sub(BLANK, line)
        elif _OURS.search(rest) and not rest.startswith("#"):
            raise refuse(f"line {index + 1}, {shown(line.strip())},")
        else:
            lines[index], has_gaps = "", True
    return "\n".join(lines), has_gaps


def is_rendered(text: str) -> bool:
    return not _UNRENDERED.search(text)


def refuse(what: str) -> ValueError:
    return ValueError(
        f"{what} depends on an unrendered template or placeholder. Render the file first, or pass "
        "the response of GET _nodes/settings"
    )
