"""Parses a file into its YAML or JSON documents, or explains why it holds none."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ruamel.yaml.reader import Reader, ReaderError

from .._text import shown
from . import paste, strays, templates
from .source import File, Remarks, Source, read
from .tree import Items, NotYaml, Table, Tree, from_json, from_yaml, leaves

# The heading of a section with nothing nested below it. In a file that has no indented line at all,
# this shows that the indentation was lost in copying.
_FLATTENED = re.compile(
    r"""
    ^(
        # A section of the server's settings, or of Helm values, a Compose file or a manifest,
        (?: cluster | discovery | election | fault_detection | \w+_check | publish | probe
          | config | esConfig | extraConfig | services | environment | spec | data )
        # with any subsections, as in "cluster.election:".
        (?: \. (?: election | fault_detection | \w+_check | publish | probe ) )* :
        # Or the start of an embedded file, as in "opensearch.yml: |".
      | [\w.-]+ \.ya?ml : [ ]* [|>] [-+]?
    )
    [ ]* (?: \#.* )? $  # Only a comment may follow on that line.
    # After any blank lines and comments, the next key starts in the first column.
    (?= (?: \n [ ]* (?: \#.* )? $ )* \n [\w"'] )
    """,
    re.MULTILINE | re.VERBOSE,
)
_INDENTED = re.compile(r"^[ \t]+[^\s#-]", re.MULTILINE)
_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml|head|body|h1)", re.IGNORECASE)
# The start of an error message that was saved in place of a response. Many of these happen to be
# valid YAML, so parsing alone would not catch them.
_COMPLAINT = re.compile(
    r"""
    \s* (?:
        (?: curl | wget | cat | bash | sh | zsh | fatal ) :  # "curl: (7) Failed to connect"
      | error (?: :[ \t]+[^\s{] | [ ]from[ ]server )  # kubectl, but not an "error:" mapping
      | unable[ ]to[ ]                                # "Unable to connect to the server"
      | upstream[ ] (?: connect | request )           # a proxy's "upstream connect error"
      | the[ ]connection[ ]to[ ]the[ ]server          # kubectl, when it is refused
      | Invoke-\w+ [ ]? :                             # PowerShell's "Invoke-WebRequest :"
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The keys of the error bodies of the servers, and of the proxies and clouds in front of them.
_ERROR_KEYS = {
    "error",
    "status",
    "statuscode",
    "message",
    "ok",
    "code",
    "reason",
    "__type",
    "error_description",
}
_FAILURE = re.compile(r"(?i)denied|not found|\berror\b|unauthori|forbidden|unavailable|\bfailed")


class Document(NamedTuple):
    file: File
    tree: Tree
    # Whether it looks like a response of the API: it is JSON, or followed a request or status line.
    # If no adapter knows such a document, the user is told which response to save instead.
    is_answer: bool
    # Whether its file holds nothing, not even a comment.
    is_blank: bool = False


def load(source: Source, remarks: Remarks) -> list[Document]:
    """The documents in a file. There is at least one: an empty file gives an empty mapping."""
    file, text = read_text(source)
    with naming(file.name):
        text, is_odd = paste.plain_characters(text)
        if is_odd:
            remarks.doubts.append(
                f"{file.name} has non-breaking spaces or curly quotes. They were read as plain "
                "spaces and quotes. A server would not do that, "
                "so retype them before you deploy it."
            )
        parts = list(paste.pieces(text))
        if text.strip() and not parts:
            raise ValueError(
                "the file has a request or HTTP headers, but no response. Save the response's body"
            )
        found = [each for part in parts for each in _documents(file, part, len(parts) > 1, remarks)]
        if not found and len(parts) > 1:
            raise ValueError(
                "none of the code blocks or command outputs in the file holds settings"
            )
    # Number the parts of a paste, so that a message about a disagreement can tell them apart.
    if len(parts) > 1 and len(found) > 1:
        names = (file._replace(name=f"{file.name} (part {i + 1})") for i in range(len(found)))
        found = [each._replace(file=name) for each, name in zip(found, names, strict=True)]
    return found or [Document(file, Table(), is_answer=False, is_blank=not text.strip())]


def embedded(text: str, label: str, remarks: Remarks) -> Tree:
    """Parses an ``opensearch.yml`` that a document holds as text or mounts. `label` names it in
    messages."""
    with naming(label):
        trees = _yaml(text, label, remarks)
        if len(trees) > 1:
            raise ValueError(
                "the server takes one YAML document, but this has several. "
                "Remove the '---' between them"
            )
        return trees[0] if trees else Table()


def read_text(source: Source) -> tuple[File, str]:
    """Reads a file as text with plain newlines. The YAML library detects UTF-8 or UTF-16."""
    file, content = read(source)
    try:
        text = str(Reader(content).buffer).rstrip("\0")
    except ReaderError as error:
        if error.character == ord("\x1b"):
            raise ValueError(
                f"{file.name}: the file has terminal colour codes. Save it again with colours off"
            ) from None
        raise ValueError(
            f"{file.name}: the file is not readable text at position {error.position} "
            f"({error.reason}). Save it as UTF-8"
        ) from None
    return file, re.sub("\r\n?", "\n", text.lstrip("\ufeff"))


@contextmanager
def naming(label: str) -> Iterator[None]:
    """Puts `label`, a file or a place in one, in front of any ValueError raised inside."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{label}: {error}") from None


def _documents(
    file: File, piece: paste.Piece, has_company: bool, remarks: Remarks
) -> list[Document]:
    """Parses one piece of a paste. `has_company` says whether the paste has other pieces."""
    text = piece.text
    # A proxy's one-line error, such as "404: Not Found", is valid YAML. A file of one setting
    # differs from it by the dot in its key.
    line = text.strip()
    is_one_line = (
        "\n" not in line and not line.startswith(("{", "#")) and "." not in line.partition(":")[0]
    )
    if _PAGE.match(text) or _COMPLAINT.match(text) or (is_one_line and _FAILURE.search(line)):
        words = re.sub(r"<[^<>]*>", " ", text).split()
        # Quote the page without its tags, and each word once, as a heading often repeats the title.
        raise paste.refuse_answer(shown(" ".join(dict.fromkeys(words))))
    trees, rest = from_json(text)
    # Text that only begins like JSON may be YAML, or a template that starts with "{{".
    is_json = bool(trees) and paste.is_prompt(rest)
    try:
        trees = trees if is_json else _yaml(text, file.name, remarks)
    except ValueError:
        if has_company and not piece.is_answer and not strays.mentioned(text):
            return []  # a page may show a log or a script beside the settings
        raise
    for tree in trees:
        _check_not_an_error(tree)
    return [Document(file, tree, is_json or piece.is_answer) for tree in trees]


def _yaml(text: str, label: str, remarks: Remarks) -> list[Tree]:
    if not _INDENTED.search(text) and (section := _FLATTENED.search(text)):
        raise ValueError(
            f"nothing is nested below {shown(section[1])}, so it seems that the indentation was "
            "lost. Copy the file again with its leading spaces"
        )
    try:
        trees = from_yaml(text)
        # A line that is only a template tag can parse as YAML, as the continuation of the value
        # above it. Send such a file down the path for templates all the same.
        if re.search(r"(?m)^(?:\{\{|\{%|<%|%\{)", text):
            raise NotYaml("a line begins with a template tag that is not closed")
    except NotYaml:
        if not templates.has_tags(text):
            raise
        trees = _template(text, label, remarks)
    return [_as_settings(tree) for tree in trees if tree is not None]


def _template(text: str, label: str, remarks: Remarks) -> list[Tree]:
    """Parses a template with its tags masked. If lines had to be left out and the rest mentions
    none of our settings, it is refused, since those lines may be what sets them."""
    masked, has_gaps = templates.masked(text)
    try:
        trees = from_yaml(masked)
    except NotYaml:
        raise templates.refuse("the file's structure") from None
    if has_gaps and not strays.mentioned(masked):
        raise templates.refuse("the file's content")
    if has_gaps:
        remarks.miss(
            f"the lines of {label} that depend on template tags",
            f"{label} is a template. Lines that depend on its tags were skipped, and they may hold "
            "settings. Render the template and pass the result.",
        )
    return trees


def _as_settings(tree: Tree) -> Tree:
    """Returns the tree, unless it is bare text or a list of anything but mappings."""
    if isinstance(tree, str):
        if re.search(r"\w[:=]\S", tree) and strays.mentioned(tree):
            raise ValueError(
                f"the file holds the text {shown(tree)}. Write each setting as 'key: value', "
                "with a colon and a space"
            )
        raise ValueError(
            f"the file holds the text {shown(tree)} instead of settings. If that is an error from "
            "a request, check the address and credentials. Otherwise write each setting as "
            "'key: value', with a colon and a space"
        )
    if isinstance(tree, Items) and not (tree and all(isinstance(item, Table) for item in tree)):
        raise ValueError("the file holds a list instead of settings. Write each as 'key: value'")
    return tree


def _check_not_an_error(tree: Tree) -> None:
    """Refuses the error body of a server or a proxy, or a failed Status from Kubernetes."""
    if not isinstance(tree, Table):
        return
    keys = {key.lower() for key in tree}
    is_status = tree.get("kind") == "Status" and tree.get("status") == "Failure"
    if is_status or (
        keys & {"error", "message"} and (keys <= _ERROR_KEYS or {"error", "status"} <= keys)
    ):
        told = (text for path, text in leaves(tree) if text and not {"root_cause", "ok"} & {*path})
        raise paste.refuse_answer(", ".join(sorted(told, key=len)))
