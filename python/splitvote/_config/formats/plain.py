"""Reads a bare ``opensearch.yml`` or ``elasticsearch.yml``, and recognises their paths."""

import re

from .. import strays
from ..document import Document, naming
from ..form import Form
from ..place import Place
from ..pool import Pool
from ..tree import leaves
from .api import refuse_unknown
from .images import configure_a_server

# First parts of the server's keys, by which a document is recognised as its file.
SECTIONS = (
    "cluster",
    "discovery",
    "force",
    "http",
    "network",
    "node",
    "path",
    "plugins",
    "transport",
    "xpack",
)
_USUAL = re.compile(r"node\.name|network\.host|path\.(data|logs|repo)|plugins\.security|xpack\.")
# The names under which the servers and their images look for the file.
NAME = re.compile(r"(?:^|[/\\])(?:my_)?(opensearch|elasticsearch)\.ya?ml(?:\.\w+)?$")
# The server's config folder in a container, which may be mounted whole.
FOLDER = re.compile(r"/(opensearch|elasticsearch)/config/?$")
PASS_IT = "Pass the file that is mounted there too."


def is_yml(root: Place) -> bool:
    def is_setting(key: str) -> bool:
        section, dot, _ = key.partition(".")
        if dot and product_of(root.file.name):
            return True
        return section in SECTIONS and bool(dot or root[key].names())

    return any(map(is_setting, root.names()))


def is_for_a_server(pool: Pool) -> bool:
    """Whether a loose file is surely a server's. Other programs have sections such as "http"."""
    keys = pool.settings
    return bool(pool.product) or configure_a_server(keys) or any(map(_USUAL.match, keys))


def pool(root: Place) -> Pool:
    name = root.file.name
    found = Pool(name, "", Form(name), product=product_of(name))
    found.add(root.value, found.home)
    return found


def product_of(file_name: str) -> str:
    return found[1] if (found := NAME.search(file_name)) else ""


def holds_yml(mount_path: str) -> bool:
    return bool(product_of(mount_path) or FOLDER.search(mount_path))


def check_unrelated(document: Document) -> None:
    """Refuses a document that no adapter knows if it seems meant to hold settings: it has a stray
    one, or it is a response of the wrong endpoint."""
    with naming(document.file.name):
        for path, text in leaves(document.tree):
            strays.check(".".join(path), text)
        if document.is_answer:
            raise refuse_unknown()
