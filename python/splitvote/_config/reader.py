"""From any number of files to one value for each setting, and an account of how it was found."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence

from .._text import abridged, listed, shown
from .._warn import warn
from . import combine, formats, servers, strays
from .document import load
from .keys import FORCE, KEYS, server_title, specs_on
from .origin import Followers, Origin, Reading, Target
from .pool import Pool
from .roles import is_eligible, is_voting_only
from .size import combined_size
from .source import Remarks, Source
from .values import differences, values, with_defaults

MOST_FILES = 1000


class Configuration:
    """Files that have been parsed once, and whose settings can then be read for any server.

    The two steps are separate because defaults and valid ranges depend on the server.
    """

    def __init__(self, sources: Sequence[Source]) -> None:
        if len(sources) > MOST_FILES:
            raise ValueError(f"at most {MOST_FILES:,} paths can be combined, got {len(sources):,}")
        remarks = self._remarks = Remarks()
        documents = [document for source in sources for document in load(source, remarks)]
        self._files = abridged(_distinct(document.file.name for document in documents))
        for document in documents if len(documents) > 1 else []:
            if document.is_blank:  # as when the command that was to write it failed
                name = document.file.name
                remarks.miss(
                    f"whatever should be in {name}", f"{name} is empty. Check that it should be."
                )
        found = self._found = formats.gather(documents, remarks)
        self._pools = combine.started(found, self._files, remarks)
        self._eligible = combine.eligible(self._pools, self._files, remarks)
        # Advice goes into the files that people edit, so pools from responses are no targets. This
        # comes before `override`, which replaces a setting's place in a file with the API's.
        kept = [pool for pool in self._eligible if pool.home.style != "node"]
        self._targets = tuple(dict.fromkeys(map(_target, kept)))
        for pool in [*self._pools, *found.answers.answering]:
            combine.override(pool, found.answers.overrides)
        self.size = combined_size(found.answers.nodes, found.deployed, self._eligible, remarks)
        self._has_zones = found.names_a_zone_label or any(
            pool.zones or pool.zone_key() in pool.settings for pool in self._pools
        )

    def versions(self) -> list[str]:
        """The servers that the files name with a version, oldest first."""
        named = [(pool.product, pool.version) for pool in self._eligible]
        return servers.stated([*named, *filter(None, [self._found.answers.server])], self._files)

    def settings(
        self, server: str | None, *, is_quiet: bool = False
    ) -> tuple[dict[str, int], str, Origin]:
        """Every value by name, the server that they are for, and where they came from.

        With `server` None, the files decide it. Doubts are raised as warnings, unless `is_quiet`.
        """
        # Remarks about this server must not carry over to a call for another.
        remarks = copy.deepcopy(self._remarks)
        server, named = self._server(server, remarks)
        # A voting_only node does not stay leader, so it need not agree with the others.
        voters = [pool for pool in self._eligible if is_voting_only(pool)]
        leaders = [pool for pool in self._eligible if not is_voting_only(pool)] or voters
        found = self._agreed(leaders, server)
        if odd := self._unlike(found, voters, server):
            remarks.notes.append(
                f"The voting_only nodes have other settings, which were not used: {odd}."
            )
        for document in self._found.partly_read:
            strays.check_unread(document.file.name, document.tree, self._found.seen)
        followers = self._followers(found, server, remarks)
        self._say_what_is_missed(server, found, remarks)
        overrides = self._found.answers.overrides
        origin = Origin(
            self._files,
            abridged(_distinct(pool.kind for pool in self._eligible)),
            tuple(Reading(key, found[key], _source(key, leaders)) for key in KEYS if key in found),
            named or None,
            self.size,
            tuple(dict.fromkeys([*remarks.doubts, *remarks.notes])),
            self._targets,
            tuple((key, overrides[key].form.style) for key in KEYS if key in overrides),
            is_recognised=bool(found) or self._found.is_recognised,
            unread=tuple(dict.fromkeys(remarks.unread)),
            followers=followers,
            has_zones=self._has_zones,
        )
        for doubt in (
            () if is_quiet else dict.fromkeys([*remarks.doubts, *origin.other_server(server)])
        ):
            warn(doubt, UserWarning)
        return with_defaults(found, server), server, origin

    def _server(self, given: str | None, remarks: Remarks) -> tuple[str, str]:
        """The server to use, and the one that the files name, which may be just a product or ""."""
        try:
            versions = self.versions()
        except ValueError as error:
            if given is None:
                raise
            # The user named the server, and a custom image's tag need not be the server's version.
            versions = []
            remarks.doubts.append(
                f"{error}. {server_title(given)} is used because you asked for it."
            )
        if len(versions) > 1:
            names = listed([*map(server_title, versions)])
            remarks.notes.append(
                f"The eligible nodes run {names}. The oldest is assumed for all of them."
            )
        if versions:
            return given or versions[0], versions[0]
        known = self._found.answers.server
        product = known[0] if known else servers.product(self._eligible)
        if given is None:
            servers.check_not_zen(self._eligible)
            given = servers.assumed(product, self._eligible)
            remarks.notes.append(
                f"The files give no version, so {server_title(given)} is assumed. "
                "If that is wrong, "
                "say which server you run."
            )
        return given, product

    def _agreed(self, pools: Sequence[Pool], server: str) -> dict[str, int]:
        """The values that these pools set, by key. Refuses pools that disagree."""
        found = [(shown(pool.name), values(pool, server)) for pool in pools]
        if odd := differences(found, server):
            raise ValueError(
                f"{self._files}: the eligible nodes disagree: {odd}. Give them the same settings, "
                "or pass only the files of the nodes that you want to model"
            )
        return {key: value for _, own in found for key, value in own.items()}

    def _unlike(self, found: dict[str, int], pools: Sequence[Pool], server: str) -> str:
        """Describes how these pools' values differ from `found`, or returns ""."""
        others = [(shown(pool.name), values(pool, server)) for pool in pools]
        return differences([("the others", found), *others], server)

    def _followers(
        self, found: dict[str, int], server: str, remarks: Remarks
    ) -> tuple[Followers, ...]:
        """The nodes that cannot lead, and whose checks on the leader differ from those `found`."""

        def checks(stated: dict[str, int]) -> tuple[tuple[str, int], ...]:
            named = with_defaults(stated, server).items()
            return tuple(each for each in named if each[0].startswith("leader_check_"))

        usual = checks(found)
        names: dict[tuple[tuple[str, int], ...], str] = {}
        for pool in self._pools:
            if pool.count == 0 or is_eligible(pool) or pool in self._eligible:
                continue
            name = f"the nodes of {shown(pool.name)} in {pool.file}"
            try:
                own = checks(values(pool, server))
            except ValueError as error:
                remarks.miss(
                    f"the settings of {name}", f"The settings of {name} were not read: {error}."
                )
                continue
            if own != usual:
                names.setdefault(own, name)
        if names:
            remarks.notes.append(
                f"Other settings of the leader check apply to {abridged([*names.values()])}. Those "
                "cannot lead, so failovers are simulated with the settings of the eligible nodes."
            )
        return tuple(Followers(name, own) for own, name in names.items())

    def _say_what_is_missed(self, server: str, found: dict[str, int], remarks: Remarks) -> None:
        """Adds remarks on what the files cannot show, and on what in them has no effect."""
        answers = self._found.answers
        for key, file in self._found.replaced.items():
            remarks.notes.append(
                f"{file} sets {key}, but a later file replaces the block or list that holds it. "
                "Files are merged into one cluster, so pass another cluster's files on their own."
            )
        if not found:
            whose = " that apply to the eligible nodes" * (not self._found.seen.isdisjoint(KEYS))
            remarks.doubts.append(
                "Found none of the election, "
                f"fault detection or discovery timings{whose} in {self._files}, "
                f"so the defaults of {server_title(server)} are used."
            )
        forms = (entry.form for pool in self._eligible for entry in pool.settings.values())
        if server.startswith("elasticsearch 7") and any(form.is_shouted for form in forms):
            remarks.notes.append(
                "Check your Elasticsearch version: images before about 7.15 ignore ES_SETTING_ "
                "variables."
            )
        if leftovers := servers.zen_leftovers(self._eligible):
            remarks.doubts.append(
                f"The server ignores {listed(leftovers)}. "
                "Such settings worked only before Elasticsearch 7."
            )
        for key in (key for key in KEYS if key in answers.overrides):
            if not specs_on(server)[KEYS[key].name].is_dynamic:
                remarks.notes.append(
                    f"The response shows {key} as set through the API, "
                    f"which {server_title(server)} "
                    "does not allow. Check the server's version."
                )
        if not answers.scopes and any(s.is_dynamic for s in specs_on(server).values()):
            remarks.notes.append(
                "Some timeouts can also be changed through the API, and these files would not show "
                "that. To be sure, add the response of GET _cluster/settings."
            )
        # `combine.started` returns this very list when a response's defaults are all that there is.
        if self._pools is answers.answering:
            remarks.notes.append(
                "The response shows the settings of only the one node that answered, "
                "and other nodes "
                "may differ. To be sure, add the response of GET _nodes/settings."
            )
            return
        for node in answers.answering:
            # A filtered response says nothing of the settings that it leaves out, so those are
            # filled in from `found` and not from the defaults.
            if odd := differences(
                [("the eligible nodes", found), (node.name, found | values(node, server))], server
            ):
                remarks.notes.append(
                    f"The defaults in {node.file} differ from the other files and were not used: "
                    f"{odd}."
                )


def is_configuration(source: Source) -> bool:
    """Whether a file by itself says something of a server. It raises if that cannot be read."""
    remarks = Remarks()
    found = formats.gather(load(source, remarks), remarks)
    return found.is_recognised or found.answers.server is not None


def _target(pool: Pool) -> Target:
    """Where advice for this pool goes. A new setting goes beside the last of ours that was set,
    since settings are known to take effect there."""
    ours = {
        key: pool.redirected.get(form._replace(is_shouted=False), form)
        for key, (_, form) in pool.settings.items()
        if key.removeprefix(FORCE) in KEYS
    }
    home = next(reversed(ours.values()), pool.home)
    return Target(home, tuple((pool.blank | ours).items()), is_home_safe=True)


def _source(key: str, pools: Sequence[Pool]) -> str:
    """Where these pools set `key`, for a report. It quotes any placeholder that gave the value."""
    entries = [pool.settings[key] for pool in pools if key in pool.settings]
    through = (
        f" as {text}" if text and "${" in text and text.isprintable() else "" for text, _ in entries
    )
    places = (f"{entry.form}{how}" for entry, how in zip(entries, through, strict=True))
    return abridged(_distinct(places), most=1)


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))
