"""Compose files, with the files that they refer to.

Relative paths start at the first file's folder, whichever file they stand in. Only a file that is
reached through ``extends`` has paths relative to itself.
"""

import os
import re
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from ..._text import shown
from ..document import Document, embedded, load, read_text
from ..form import Form
from ..place import Place
from ..pool import Entry, Lack, Pool, Unknown, form_of
from ..source import Remarks
from ..tree import Table
from . import images, plain
from .interpolation import Variables

MOST_EXTENDS = 20
# SOURCE:TARGET[:MODE], where the source may begin with a drive's letter.
_SHORT_VOLUME = re.compile(r"((?:\w:[\\/])?[^:]*):([^:]*)")
# In that syntax, any other source is the name of a volume.
_HOST_PATH = re.compile(r"[./~\\]|\w:")
_SERVICE_KEYS = {"image", "build", "environment", "env_file", "extends", "deploy", "scale"}
_SECTIONS = {"services", "include", "configs", "secrets", "volumes", "networks"}
# Without -f, Compose reads a file of such a name, and then the first of these overrides.
_MAIN_NAME = re.compile(r"(?:docker-)?compose\.ya?ml")
_OVERRIDES = [
    f"{stem}.override.{end}" for stem in ("compose", "docker-compose") for end in ("yml", "yaml")
]
_RENDER = "Pass the output of `docker compose config` instead"


def is_compose(root: Place) -> bool:
    services = root["services"]
    if any(_SERVICE_KEYS & {*services[name].names()} for name in services.names()):
        return True
    # One of several files may hold as little as a mount.
    keys = {key for key in root.names() if not key.startswith("x-")} - {"name", "version"}
    return keys <= _SECTIONS and any(root[key].names() or key == "include" for key in keys)


def pools(documents: list[Document], remarks: Remarks) -> list[Pool]:
    """A pool for each service that runs a server, from the Compose files among all the documents.
    Later files override earlier ones, as with several ``-f`` flags."""
    own = [each for each in documents if is_compose(Place.of([each], remarks))]
    project = _Project(own, remarks)
    _report_other_files(own, documents, project.variables, remarks)
    for part in project.root["include"].by_file():
        if part:
            Lack("the files under include", part.file.name, f"{_RENDER}.").report(remarks)
    found = [(project.pool(name, each), each) for name, each in project.services()]
    if bare := [pool.name for pool, each in found if pool and not (each["image"] or each["build"])]:
        remarks.miss(
            "the Compose file that these files override",
            f"The service {shown(bare[0])} has no image, so these files seem to override another "
            "Compose file. Any settings in that one were missed. Pass it too, before these.",
        )
    active = {*map(str.strip, (project.variables.get("COMPOSE_PROFILES") or "").split(","))}
    servers = [
        (pool, [*map(project.variables.expand, its["profiles"].texts())])
        for pool, its in found
        if pool
    ]
    idle = [pool for pool, profiles in servers if profiles and not active & {"*", *profiles}]
    # If every server needs a profile, one is presumably chosen at start-up, so none is left out.
    for pool in idle if len(idle) < len(servers) else []:
        pool.count = 0
        remarks.notes.append(
            f"The service {shown(pool.name)} is not counted, because none of its profiles is in "
            "COMPOSE_PROFILES."
        )
    return [pool for pool, _ in servers]


def _report_other_files(
    own: list[Document], documents: list[Document], variables: Variables, remarks: Remarks
) -> None:
    """Names the files that Compose would read along with these, if it were run without ``-f``."""
    first, names = own[0].file, []
    if first.folder is None:
        return
    if listed := variables.get("COMPOSE_FILE"):
        names = listed.split(variables.get("COMPOSE_PATH_SEPARATOR") or os.pathsep)
    elif len({each.file for each in own}) == 1 and _MAIN_NAME.fullmatch(Path(first.name).name):
        names = [name for name in _OVERRIDES if first.beside(name)][:1]
    # A file of comments is no Compose file to `is_compose`, but was passed all the same.
    passed = {os.path.realpath(each.file.name) for each in documents}
    others = [name for name in names if os.path.realpath(first.folder / name) not in passed]
    if listed and others == names:  # it describes some other project
        return
    for name in others:
        remarks.miss(
            f"the Compose file {shown(name)}",
            f"Compose also reads {shown(name)}{', as COMPOSE_FILE lists it' * bool(listed)}. That "
            "file was not passed, so any settings in it were missed. Pass it too.",
        )


class _Mount(NamedTuple):
    """What a container gets as its file of settings."""

    # The volume, config or secret that provides it.
    place: Place
    # What the file calls it, for messages.
    name: str
    # The file on this machine, if there is one.
    path: Path | None


class _Project:
    """The Compose files, and the variables that are substituted into them."""

    def __init__(self, documents: list[Document], remarks: Remarks) -> None:
        first = documents[0].file
        moved = [each._replace(file=each.file._replace(folder=first.folder)) for each in documents]
        self.root = Place.of(moved, remarks)
        self.variables = Variables(first, remarks)

    def services(self) -> Iterator[tuple[str, Place]]:
        """Each service by name. Compose follows ``extends`` in each file before it merges them."""
        services = self.root["services"]
        for name in services.names():
            parts = [self._extended(own, name, 0) for own in services.by_file() if name in own]
            yield name, reduce(lambda earlier, later: later.over(earlier), parts)

    def pool(self, name: str, service: Place) -> Pool | None:
        """The pool of a service, or None if the service runs no server."""
        pool = Pool(name, "a Compose file", _form(service["environment"]), has_yml=False)
        image = images.Image.of(self._text(service["image"]))
        if image.is_companion:
            return None
        variables = dict(self._environment(service, pool))
        variables = self.variables.read(self._env_files(service, pool), variables) | variables
        mounts = self._mounts(service)
        parts = [service["entrypoint"], service["command"]]
        command = images.command_line(parts, self.variables.expand)
        if not images.runs_server(image, variables, command, bool(mounts)):
            return None
        if mounts:
            # Bitnami's image ignores my_opensearch.yml if opensearch.yml is mounted.
            target = min(mounts, key=lambda target: "/my_" in target)
            pool.product = plain.product_of(target)
            self._read(pool, mounts[target])
        images.start(pool, image, variables, command)
        replicas = service["deploy"]["replicas"] or service["scale"]
        pool.count = replicas.holding(self._text(replicas) or "1").count(None)
        pool.cluster = pool.text("cluster.name")
        return pool

    def _text(self, place: Place) -> str:
        return self.variables.expand(place.text)

    def _extended(self, services: Place, name: str, depth: int) -> Place:
        """One of a file's services, merged over the one that it ``extends``."""
        service = services[name]
        if not (extends := service["extends"]):
            return service
        if depth > MOST_EXTENDS:
            raise ValueError(
                f"{extends}: services extend each other in a circle, or over {MOST_EXTENDS} deep"
            )
        if other := self._text(extends["file"]):
            if not (path := extends.file.beside(other)):
                raise ValueError(f"{extends}: the file {shown(other)} was not found. {_RENDER}")
            services = Place.of(load(path, service.remarks)[:1], service.remarks)["services"]
        if (base := self._text(extends["service"] or extends)) not in services:
            raise ValueError(f"{extends}: {services.file.name} has no service {shown(base)}")
        return service.over(self._extended(services, base, depth + 1))

    def _env_files(self, service: Place, pool: Pool) -> dict[Path, bool]:
        """The service's env files, weakest first, each with whether its format is raw. Compose
        merges this list across files, where it replaces a list such as ``command``."""
        found = {}
        for part in service["env_file"].by_file():
            for entry in [part] if part.text else part.entries():
                name = self._text(entry["path"] or entry)
                if path := entry.file.beside(name):
                    found[path] = entry["format"].text == "raw"
                elif entry["required"].flag(default=True) or isinstance(name, Unknown):
                    fix = _where_to_put(entry, name)
                    pool.lacks.append(Lack(f"the env_file {shown(name)}", entry.file.name, fix))
        return found

    def _environment(self, service: Place, pool: Pool) -> Iterator[tuple[str, Entry]]:
        """The variables under ``environment``, weakest first."""
        for part in service["environment"].by_file():
            if part.text:  # such as a template's tag
                pool.lacks.append(Lack("the variables under environment", part.file.name))
            pairs = {
                key: None if part[key].value is None else self._text(part[key])
                for key in part.names()
            }
            for entry in part.entries():
                whole = self._text(entry)
                key, sign, text = whole.partition("=")
                if isinstance(whole, Unknown):
                    text = Unknown.because(whole.why, text)
                    if "$" in key:
                        pool.lacks.append(Lack(f"the variable {shown(key)}", entry.file.name))
                pairs[key.strip()] = text if sign else None
            for key, value in pairs.items():
                # A name with no value takes the project's, or else is unset.
                own = self.variables.get(key) if value is None else value
                yield key, Entry(own, _form(part))

    def _mounts(self, service: Place) -> dict[str, _Mount]:
        """Each file of settings in the container, by its path there."""
        in_folders: dict[str, _Mount] = {}
        found: dict[str, _Mount] = {}
        for entry in _merged(service["volumes"]):
            source, target = self._text(entry["source"]), self._text(entry["target"])
            is_bound = entry["type"].text != "volume"
            if short := _SHORT_VOLUME.match(self._text(entry)):
                source, target = short.groups()
                is_bound = bool(_HOST_PATH.match(source))
            # If the whole config folder is mounted, look for the file inside it.
            if folder := plain.FOLDER.search(target):
                source, target = (
                    f"{path.rstrip('/')}/{folder[1]}.yml" for path in (source, target)
                )
            mount = _Mount(entry, source, entry.file.beside(source) if is_bound else None)
            (in_folders if folder else found)[target] = mount
        for kind in ("configs", "secrets"):
            for entry in _merged(service[kind]):
                config = self.root[kind][name := self._text(entry["source"])]
                source = self._text(config["file"])
                mount = _Mount(config, source or name, config["file"].file.beside(source))
                found[self._text(entry["target"])] = mount
        # A file that is mounted by itself covers the one in a mounted folder.
        return {path: each for path, each in (in_folders | found).items() if plain.product_of(path)}

    def _read(self, pool: Pool, mount: _Mount) -> None:
        """Reads a mounted file into the pool, or notes that it is missing."""
        if content := mount.place["content"]:
            pool.add_from(content.holding(self._text(content)))
            pool.home = form_of(content)
        elif mount.path:
            file, text = read_text(mount.path)
            pool.home = Form(file.name, style="mounted")
            pool.add(embedded(text, file.name, mount.place.remarks), pool.home)
        else:
            what = f"the mounted file {shown(mount.name)}"
            pool.wants_yml = Lack(what, mount.place.file.name, plain.PASS_IT)
            return
        pool.has_yml = True


def _where_to_put(entry: Place, name: str) -> str:
    if isinstance(name, Unknown):
        return f"Its path {name.why}."
    if entry.file.folder is None:
        return "Pass the Compose file by its path, so that the files beside it can be found."
    return f"It was looked for from the folder {shown(str(entry.file.folder))}."


def _merged(place: Place) -> Iterator[Place]:
    """The entries of a list that Compose adds up across files."""
    return (entry for part in place.by_file() for entry in part.entries())


def _form(environment: Place) -> Form:
    style = "flat" if isinstance(environment.value, Table) else "assignments"
    return environment.form(style)
