"""What an adapter makes of a file: pools of nodes that are configured alike."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from .document import embedded, naming
from .form import Form
from .place import Place
from .source import Remarks
from .tree import Table, Tree, dotted

ZONE = "node.attr.zone"
# Where people put a node's zone, unless cluster.routing.allocation.awareness names another place.
_ZONE_ATTRIBUTES = ("zone", "availability_zone", "aws_availability_zone", "az")


class Unknown(str):
    """A value that the files do not determine, such as one from a Secret that was not passed.

    Most such values have nothing to do with elections, so `why` becomes an error only when the
    value is needed. The string itself is as much of the value as is known.
    """

    why: str

    @classmethod
    def because(cls, why: str, known_part: str = "?") -> Unknown:
        unknown = cls(known_part)
        unknown.why = why
        return unknown


class Entry(NamedTuple):
    """The text of a setting or a variable, or None if it has no value, and where it is written."""

    text: str | None
    form: Form


class Lack(NamedTuple):
    """A source of a pool's settings that could not be read."""

    # Such as "the ConfigMap 'files'".
    what: str
    # The file that refers to it.
    file: str
    # A sentence on how to have it read.
    fix: str = "Pass the response of GET _nodes/settings to see what the nodes really use."
    is_doubt: bool = True

    def report(self, remarks: Remarks) -> None:
        remarks.miss(
            f"{self.what} in {self.file}",
            f"{self.file} refers to {self.what}, which could not be read, so any settings there "
            f"were missed. {self.fix}",
            is_doubt=self.is_doubt,
        )


@dataclass(eq=False)
class Pool:
    """Nodes that are configured alike, with their settings still as text."""

    name: str
    # What kind of file describes it, such as "a Compose file".
    kind: str
    # Where advice puts a setting, if the pool has none of ours to put it beside. Writing there must
    # not replace anything that the user, a chart or an image supplies.
    home: Form
    # The number of nodes: None if unknown, and 0 for a pool that is read but not counted.
    count: int | None = None
    product: str = ""
    version: str = ""
    settings: dict[str, Entry] = field(default_factory=dict)
    # The container's variables, which fill ${NAME} placeholders.
    environment: dict[str, str] = field(default_factory=dict)
    # The zones that its nodes are spread over. A zone attribute among its settings beats this.
    zones: tuple[str, ...] = ()
    # Identifies its cluster, if known, so that nodes of different clusters are not added up.
    cluster: str = ""
    # Whether its opensearch.yml was found. If not, a loose file is taken to be it.
    has_yml: bool = True
    # The thing that it mounts as opensearch.yml, if that was not found.
    wants_yml: Lack | None = None
    # Other sources of its settings that could not be read, such as an env_file.
    lacks: list[Lack] = field(default_factory=list)
    # Places that were read but where advice might have no effect, each with the place to use.
    redirected: dict[Form, Form] = field(default_factory=dict)
    # The keys whose variable is empty. It sets nothing, but hides a weaker variable of that name.
    blank: dict[str, Form] = field(default_factory=dict)
    # The variables that its image does not pass on as settings.
    passed_over: dict[str, Form] = field(default_factory=dict)
    # Every key that was met, even if it was then overridden or dropped.
    seen: set[str] = field(default_factory=set)
    # The file that describes it, for messages. `home` may later move to another.
    file: str = field(init=False)

    def __post_init__(self) -> None:
        self.file = self.home.file

    def set(self, key: str, text: str | None, form: Form) -> None:
        """Overrides any earlier value, and moves the key last, so strong sources end up last."""
        self.settings.pop(key, None)
        self.settings[key] = Entry(text, form)
        self.seen.add(key)

    def add(self, tree: Tree, form: Form) -> None:
        with naming(str(form)):
            for key, text in dotted(tree) if tree else ():
                self.set(key, text, form)

    def add_from(self, place: Place) -> None:
        """Adds the settings at `place`, be they a mapping or the text of an ``opensearch.yml``."""
        if place.is_encoded and isinstance(place.text, Unknown):
            self.lacks.append(Lack(f"the invalid base64 under {place.path[-1]}", place.file.name))
        for part in place.by_file() if isinstance(place.value, Table) else [place]:
            form = form_of(part)
            self.add(
                embedded(part.text, str(form), part.remarks) if part.text else part.value, form
            )

    def text(self, key: str) -> str:
        return (self.settings[key].text if key in self.settings else None) or ""

    def zone_key(self) -> str:
        """The key of the node attribute that holds this pool's zone, or `ZONE` if it has none."""
        named = split_list(self.text("cluster.routing.allocation.awareness.attributes"))
        # ECK, Elastic's Kubernetes operator, uses the host as an awareness attribute. That is no
        # zone.
        names = [
            *_ZONE_ATTRIBUTES,
            *(name for name in named if "node" not in name and "host" not in name),
        ]
        return next((key for name in names if (key := f"node.attr.{name}") in self.settings), ZONE)


def form_of(place: Place, absent: str = "flat") -> Form:
    """The form of the settings at this place. If it holds none, the style is `absent`."""
    style = "block" if place.text else "flat" if place.names() else absent
    # A section that a merge key brings in would be hidden by one that advice adds here.
    sections = [place[key] for key in ("cluster", "discovery") if place[key].names()]
    if sections and all(each.form().path[:-1] == place.form().path for each in sections):
        style = "nested"
    if place.is_encoded:
        style = "encoded"
    return place.form(style)


def split_list(text: str) -> list[str]:
    """Splits a list setting, written "[a, b]" in a file or "a,b," in a variable."""
    return [item for part in text.strip("[] ").split(",") if (item := part.strip(" \"'"))]
