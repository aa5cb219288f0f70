"""Recognises the servers' container images, and applies variables and flags as they would."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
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
# A container's command that starts the server.
_LAUNCH = re.compile(
    r"""
    ^-  # Only flags, which go to the image's own entry point.
    # The server's program, where a shell would run it, and not as the start of a longer name
    # such as elasticsearch-certutil or opensearch:9200.
    | (?: ^ | [;&|\n][ ]* | exec[ ] | -c[ ]['"]? | bin/ )
      (?: opensearch | elasticsearch ) (?! [\w:./-] )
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


def configure_a_server(variables: Iterable[str]) -> bool:
    return any(map(_ONLY_ON_SERVERS.match, variables))


def runs_server(image: Image, variables: Collection[str], command: str, has_yml: bool) -> bool:
    """Whether a container runs a server. The image alone does not settle it, as a server's image
    also runs one-off jobs, such as making certificates."""
    is_configured = configure_a_server([*variables, *(key for key, _ in _FLAG.findall(command))])
    is_job = command and not _LAUNCH.search(command) and not (is_configured and image.product)
    if image.is_companion or is_job:
        return False
    return image.is_known or is_configured or has_yml


def start(
    pool: Pool,
    image: Image,
    variables: Mapping[str, Entry],
    command: str = "",
    form: Form | None = None,
) -> None:
    """Applies a container's ``-E`` flags and then its variables, as the image's entry point does.

    Both override the pool's ``opensearch.yml``, so add that first. `form` is where `command` is
    written.
    """
    pool.product, pool.version = image.product or pool.product, image.version or pool.version
    pool.environment |= {name: text for name, (text, _) in variables.items() if text is not None}
    for key, text in _FLAG.findall(command):
        pool.set(key, text, form or pool.home)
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
            continue
        if given.setdefault(key, text) != text and key in KEYS:
            raise ValueError(f"{its_form}: {key} has two variables that disagree: remove one")
        pool.set(key, text, its_form)


def _start_bitnami(pool: Pool, variables: Mapping[str, Entry]) -> None:
    """Bitnami's scripts read only variables of their own, and pass none on as settings. So a
    variable for one of our settings is refused, and only the roles are taken."""
    for name, (_, form) in variables.items():
        if (unshouted(name) if name.startswith(ES_SETTING) else name) in KEYS:
            raise ValueError(
                f"{form}: Bitnami's image does not pass {name} on to the server, so it is not read "
                f"from there: put it in extraConfig, or in my_{pool.product or 'opensearch'}.yml"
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
