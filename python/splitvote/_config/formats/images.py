"""Recognises the servers' container images, and applies variables and flags as they would."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..form import ES_SETTING, Form, unshouted
from ..keys import KEYS
from ..place import Place
from ..pool import Entry, Pool, Unknown

_SERVERS = ("opensearch", "elasticsearch", "elasticsearch-oss", "elasticsearch-wolfi")
_COMPANIONS = re.compile(
    r"dashboards|kibana|logstash|exporter|operator|curator|benchmark|prepper|beat$|-head$|-hq$|dump"
)
# The entry points pass on a variable as a setting if its name has this form.
_SETTING = re.compile(r"[-a-z0-9_]+(\.[-a-z0-9_]+)+")
# The beginnings of variables' names that show a container to be a server, whatever its image.
_ONLY_ON_SERVERS = re.compile(
    r"""
      cluster\. (name | initial_ | election | fault_ | publish | routing)
    | node\. (roles | master)
    | ES_SETTING_  # any setting, in Elasticsearch's spelling for variables
    | discovery\. (type | seed_ | zen | probe | find_)
    """,
    re.VERBOSE,
)
# The server's program, where a shell would run it, and not as the start of a longer name such as
# elasticsearch-certutil or opensearch:9200.
_PROGRAM = re.compile(
    r"""
    (?: ^ | [;&|\n][ ]* | exec[ ] | -c[ ]['"]? | bin/ )
    (?: opensearch | elasticsearch ) (?! [\w:./-] )
    """,
    re.VERBOSE,
)
# A container's command that starts the server.
_LAUNCH = re.compile(
    rf"""
    ^-                                      # Only flags, which go to the image's own entry point.
    | {_PROGRAM.pattern}
    | eswrapper                             # The default command of Elastic's image.
    | docker-entrypoint                     # The official images' entry points.
    | search/ (?: entrypoint | run ) \.sh   # Bitnami's scripts.
    """,
    re.VERBOSE,
)
# A setting on the server's command line: -Ekey=value.
_FLAG = re.compile(
    r"""
    (?<! [^\s'"] ) -E [ ]*   # at the start, or after a space or a quote
    ['"]? ([\w.-]+) =        # the key
    ['"]? ([^\s'"]*)         # the value
    """,
    re.VERBOSE,
)


class Image(NamedTuple):
    """What an image's name and tag say. `product` and `version` are "" if they do not tell."""

    product: str
    version: str
    is_bitnami: bool
    is_companion: bool
    # Whether it has exactly the name of a server's image, and does not merely contain one.
    is_known: bool = False

    @classmethod
    def of(cls, reference: str) -> Image:
        repository, _, last = reference.partition("@")[0].rpartition("/")
        name, _, tag = last.partition(":")
        is_companion = bool(_COMPANIONS.search(name))
        # Open Distro's tags are its own versions, not Elasticsearch's.
        if name == "opendistro-for-elasticsearch":
            return cls("elasticsearch", "", is_bitnami=False, is_companion=False, is_known=True)
        inside = (product for product in ("opensearch", "elasticsearch") if product in name)
        product = "" if is_companion else next(inside, "")
        # A custom image's tag need not be the server's version, so only a known image's is used.
        is_known = name in _SERVERS
        return cls(product, tag * is_known, "bitnami" in repository, is_companion, is_known)

    @classmethod
    def in_values(cls, values: Place) -> Image:
        """The image in a chart's values. If they name none, go by the key that they lie under,
        which in an umbrella chart is the name of the dependency."""
        image = values["image"]
        tag = image["tag"].text or values["imageTag"].text
        if repository := image.text or image["repository"].text:
            return cls.of(f"{repository}:{tag}" if tag else repository)
        return cls.of(str(values.path[-1]).lower() if values.path else "")._replace(version=tag)


class Command(NamedTuple):
    """One part of a container's command line, such as its ``args``, and where it is written."""

    text: str
    form: Form


def command_line(places: Sequence[Place], expand: Callable[[str], str]) -> list[Command]:
    """The parts of a command line that are not empty, with their variables expanded."""
    words = [word for place in places for word in place.texts()]
    # A further flag can be an entry of its own only if each word is, and no shell runs them.
    is_listed = not any(place.text for place in places) and not any(
        re.search(r"\s|^-(?:E|[a-z]*c)$", word) for word in words
    )
    style = "flags" if is_listed else "command"
    return [Command(" ".join(map(expand, p.texts())), p.form(style)) for p in places if p]


def configure_a_server(variables: Iterable[str]) -> bool:
    return any(map(_ONLY_ON_SERVERS.match, variables))


def runs_server(
    image: Image, variables: Collection[str], commands: Sequence[Command], has_yml: bool
) -> bool:
    """Whether a container runs a server. The image alone does not settle it, as a server's image
    also runs one-off jobs, such as making certificates."""
    command = " ".join(text for text, _ in commands)
    is_configured = configure_a_server([*variables, *(key for key, _ in _FLAG.findall(command))])
    is_job = command and not _LAUNCH.search(command) and not (is_configured and image.product)
    if image.is_companion or is_job:
        return False
    return image.is_known or is_configured or has_yml


def start(
    pool: Pool,
    image: Image,
    variables: Mapping[str, Entry],
    commands: Sequence[Command] = (),
) -> None:
    """Applies a container's ``-E`` flags and then its variables, as the image's entry point does.

    Both override the pool's ``opensearch.yml``, so add that first.
    """
    pool.product, pool.version = image.product or pool.product, image.version or pool.version
    pool.environment |= {name: text for name, (text, _) in variables.items() if text is not None}
    for command, form in commands:
        for key, text in _FLAG.findall(command):
            pool.set(key, text, form)
    if not pool.has_yml:
        pool.home = _home(pool, image, commands)
    if image.is_bitnami:
        _start_bitnami(pool, variables)
        return
    given: dict[str, str] = {}
    for name, (text, its_form) in variables.items():
        if name.startswith(ES_SETTING) and pool.product != "opensearch":
            key, its_form = unshouted(name), its_form._replace(is_shouted=True)
            pool.product = "elasticsearch"
        elif _SETTING.fullmatch(name):
            key = name
        else:
            pool.passed_over[name] = its_form
            continue
        pool.seen.add(key)
        if not text:  # the entry point skips it
            if key in KEYS:
                pool.blank[key] = its_form
            continue
        if given.setdefault(key, text) != text and key in KEYS:
            raise ValueError(f"{its_form}: two variables set {key}, and they disagree. Remove one")
        pool.set(key, text, its_form)


def _home(pool: Pool, image: Image, commands: Sequence[Command]) -> Form:
    """Where advice goes if no ``opensearch.yml`` was read: the variables, if they would work."""
    if image.is_bitnami and pool.wants_yml:
        return Form(pool.wants_yml.what, style="mounted")
    if image.is_bitnami:
        # An opensearch.yml would stop the image from generating its own, with the TLS settings.
        return Form(_bitnami_file(pool))
    # In some images only the entry point passes variables on, and such a command may go round it.
    if any("docker-entrypoint" in text for text, _ in commands):
        return pool.home
    return next((form for text, form in commands if _PROGRAM.search(text)), pool.home)


def _bitnami_file(pool: Pool) -> str:
    return f"my_{pool.product or 'opensearch'}.yml"


def _start_bitnami(pool: Pool, variables: Mapping[str, Entry]) -> None:
    """Bitnami's scripts read only variables of their own, and pass none on as settings. So a
    variable for one of our settings is refused, and only the roles are taken."""
    for name, (_, form) in variables.items():
        if (unshouted(name) if name.startswith(ES_SETTING) else name) in KEYS:
            raise ValueError(
                f"{form}: Bitnami's image does not pass the variable {name} to the server, so it "
                f"has no effect. Move the setting to extraConfig or {_bitnami_file(pool)}"
            )
    own = {
        name.partition("_")[2]: entry
        for name, entry in variables.items()
        if name.startswith(("OPENSEARCH_", "ELASTICSEARCH_"))
    }
    dedicated = own.get("IS_DEDICATED_NODE")
    if dedicated and (dedicated.text or "").lower() in ("yes", "true", "1"):
        text, form = own.get("NODE_ROLES") or own.get("NODE_TYPE") or Entry("", dedicated.form)
        if "node.roles" not in pool.settings:
            roles = text if isinstance(text, Unknown) else f"[{re.sub('[; ]', ',', text or '')}]"
            pool.set("node.roles", roles, form)
