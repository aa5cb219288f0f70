"""Compose files, with the files that they refer to."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..._text import shown
from ..document import Document, embedded, load, read_text
from ..form import Form
from ..place import Place
from ..pool import Entry, Pool, form_of
from ..source import Remarks
from ..tree import Table
from . import images, plain
from .interpolation import Variables

MOST_EXTENDS = 20
# SOURCE:TARGET[:MODE], where the source may begin with a drive's letter.
_SHORT_VOLUME = re.compile(r"((?:\w:[\\/])?[^:]*):([^:]*)")
_SERVICE_KEYS = {"image", "build", "environment", "env_file", "extends", "deploy", "scale"}


def is_compose(root: Place) -> bool:
    services = root["services"]
    return any(_SERVICE_KEYS & {*services[name].names()} for name in services.names())


def pools(documents: list[Document], remarks: Remarks) -> list[Pool]:
    """A pool for each service that runs a server. Later files override earlier ones, as with
    several ``-f`` flags."""
    project, first = _Project(Place.of(documents, remarks)), documents[0].file
    name = Path(first.name)
    override = f"{name.stem}.override{name.suffix}"
    if len(documents) == 1 and first.beside(override):
        remarks.doubts.append(f"Compose also reads {override}, which was not passed: add it.")
    if project.root["include"]:
        remarks.doubts.append(
            f"The files that {first.name} includes were not read: pass the output of "
            "`docker compose config`."
        )
    services = project.root["services"]
    found = [(project.pool(services[name]), services[name]) for name in services.names()]
    active = {*(project.variables.get("COMPOSE_PROFILES") or "").split(",")}
    servers = [(pool, service["profiles"].texts()) for pool, service in found if pool]
    idle = [pool for pool, profiles in servers if profiles and not active & {"*", *profiles}]
    # If every server needs a profile, one is presumably chosen at start-up, so none is left out.
    for pool in idle if len(idle) < len(servers) else []:
        pool.count = 0
        remarks.notes.append(f"{shown(pool.name)} is left out, as its profile is not active.")
    return [pool for pool, _ in servers]


class _Project:
    """The merged Compose files, and the variables that are substituted into them."""

    def __init__(self, root: Place) -> None:
        self.root = root
        self.variables = Variables(root.stack[0][0])

    def pool(self, service: Place) -> Pool | None:
        """The pool of a service, or None if the service runs no server."""
        name, service = str(service.path[-1]), self._extended(service, 0)
        home = _form(service["environment"])
        pool = Pool(name, "a Compose file", home, has_yml=False)
        image = images.Image.of(self._text(service["image"]))
        if image.is_companion:
            return None
        variables, mounts = dict(self._environment(service, pool)), self._mounts(service)
        words = [*service["entrypoint"].texts(), *service["command"].texts()]
        command = " ".join(map(self.variables.expand, words))
        if not images.runs_server(image, variables, command, bool(mounts)):
            return None
        for target, source in mounts:
            self._mount(pool, target, source)
        images.start(pool, image, variables, command, service["command"].form("flags"))
        if image.is_bitnami:
            # Bitnami's image takes no settings from variables, so advice goes into the file it
            # merges.
            pool.home = Form(f"my_{pool.product}.yml")
        replicas = service["deploy"]["replicas"] or service["scale"]
        pool.count = replicas.holding(self._text(replicas) or "1").count(None)
        pool.cluster = pool.text("cluster.name")
        return pool

    def _text(self, place: Place) -> str:
        return self.variables.expand(place.text)

    def _extended(self, service: Place, depth: int) -> Place:
        """The service merged over the one that it ``extends``, which may be in another file."""
        extends, root = service["extends"], self.root
        if not extends:
            return service
        if depth > MOST_EXTENDS:
            raise ValueError(f"{extends} goes in a circle, or over {MOST_EXTENDS} services deep")
        name, other = extends.text or extends["service"].text, self._text(extends["file"])
        # Load another file if one is named, or if this service itself came from such a file.
        if other or extends.file not in dict(root.stack):
            if not (path := extends.file.beside(other or Path(extends.file.name).name)):
                raise ValueError(
                    f"{extends} needs {shown(other)}, which is not beside it: pass the output of "
                    "`docker compose config`"
                )
            root = Place.of(load(path, service.remarks)[:1], service.remarks)
        if name not in root["services"]:
            raise ValueError(f"{extends} names {shown(name)}, which is no service")
        base = self._extended(root["services"][name], depth + 1)
        return replace(service, stack=(*base.stack, *service.stack))

    def _environment(self, service: Place, pool: Pool) -> Iterator[tuple[str, Entry]]:
        """The service's variables, weakest first. Compose merges ``env_file`` and ``environment``
        across files, where it replaces a list such as ``command``."""
        for part in service["env_file"].by_file():
            for entry in [part] if part.text else part.entries():
                name = self._text(entry["path"] or entry)
                if path := part.file.beside(name):
                    form = Form(str(path), style="dotenv")
                    yield from ((key, Entry(text, form)) for key, text in self.variables.read(path))
                elif entry["required"].flag(default=True):
                    pool.lacks.append(f"the env_file {shown(name)}")
        for part in service["environment"].by_file():
            pairs = {key: part[key].value for key in part.names()}
            for entry in part.entries():
                key, sign, text = entry.text.partition("=")
                pairs[key.strip()] = text if sign else None
            for key, value in pairs.items():
                # A name with no value takes that of Compose's own environment, or else is unset.
                own = self.variables.expand(value) if isinstance(value, str) else None
                yield key, Entry(self.variables.get(key) if own is None else own, _form(part))

    def _mounts(self, service: Place) -> list[tuple[str, Place]]:
        """Each file of settings in the container, with the path or config that it comes from."""
        sources: dict[str, Place] = {}
        for entry in (each for part in service["volumes"].by_file() for each in part.entries()):
            source, target = self._text(entry["source"]), self._text(entry["target"])
            if short := _SHORT_VOLUME.match(self._text(entry)):
                source, target = short.groups()
            # If a host folder is mounted as the whole config folder, look for the file inside it.
            if (folder := plain.FOLDER.search(target)) and source.startswith((".", "/", "~")):
                source, target = (f"{path}/{folder[1]}.yml" for path in (source, target))
            sources[target] = entry.holding(source)
        for entry in (each for part in service["configs"].by_file() for each in part.entries()):
            config = self.root["configs"][entry["source"].text]
            sources[entry["target"].text] = config["file"] or config
        # Bitnami's my_opensearch.yml goes last, so that `_mount` knows if there is a main file.
        targets = sorted(filter(plain.product_of, sources), key=lambda target: "/my_" in target)
        return [(target, sources[target]) for target in targets]

    def _mount(self, pool: Pool, target: str, source: Place) -> None:
        """Reads the file that is mounted at `target` into the pool, or notes that it is missing."""
        pool.product = plain.product_of(target)
        if pool.has_yml and "/my_" in target:
            return  # Bitnami's image ignores my_opensearch.yml if opensearch.yml is mounted
        if content := source["content"]:
            pool.add_from(content.holding(self._text(content)))
            pool.home = form_of(content)
        elif path := source.file.beside(self._text(source)):
            file, text = read_text(path)
            pool.home = Form(file.name)
            pool.add(embedded(text, file.name, source.remarks), pool.home)
        else:
            pool.wants_yml = f"the mounted file {shown(source.text or target)}"
            return
        pool.has_yml = True


def _form(environment: Place) -> Form:
    style = "flat" if isinstance(environment.value, Table) else "assignments"
    return environment.form(style)
