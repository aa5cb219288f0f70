"""Puts together the pools of several files, as the nodes and the server would."""

import os
from collections.abc import Mapping, Sequence

from .._text import shown
from .form import Form
from .formats import Found
from .formats.api import refuse_unknown
from .keys import FORCE, KEYS
from .pool import Entry, Pool
from .roles import is_eligible
from .size import is_single_node
from .source import Remarks


def started(found: Found, files: str, remarks: Remarks) -> list[Pool]:
    """The pools with the settings that their nodes start with, before any override by the API.

    The defaults in a ``_cluster/settings`` response are used only if nothing else describes a node.
    Failing those too, one empty pool is returned, so the list is never empty.
    """
    pools = [*found.answers.nodes, *found.deployed, *_left_over(found, remarks)]
    if pools or found.answers.answering:
        return pools or found.answers.answering
    if found.answers.scopes or found.answers.server:
        if not found.answers.overrides.keys() & KEYS:
            raise ValueError(f"{files}: {refuse_unknown()}")
        remarks.miss(
            f"the settings that the nodes started with, which {files} does not show",
            f"{files} shows only what was set through the API, not what the nodes' own files set. "
            "Also pass the response of GET _nodes/settings.",
        )
    return [Pool(files, "", Form(files))]


def eligible(pools: Sequence[Pool], files: str, remarks: Remarks) -> list[Pool]:
    """The pools whose settings count, since only nodes that can be elected run election timers.

    If the only input is the ``opensearch.yml`` of some other node, it is used with a warning.
    """
    found = [pool for pool in pools if is_eligible(pool)]
    # A single-node server joins no cluster, so beside other eligible nodes it is not a member.
    apart = [pool for pool in found if is_single_node(pool)]
    for pool in apart if len(apart) < len(found) else []:
        remarks.notes.append(
            f"{shown(pool.name)} is not counted, "
            "because discovery.type makes it a cluster of its own."
        )
        pool.count = 0
        found.remove(pool)
    if not found and any(pool.count is not None or not pool.home.is_yml for pool in pools):
        raise ValueError(
            f"{files}: found no cluster-manager-eligible node, and only such nodes hold elections. "
            "Pass the file for those nodes, or the whole response of GET _nodes/settings"
        )
    if not found:
        remarks.doubts.append(
            f"{files} is for a node that is not cluster-manager-eligible. Only eligible nodes "
            "hold elections, and their settings may differ. Pass the file of one of them."
        )
    for pool in found:
        for lack in filter(None, [*pool.lacks, None if pool.has_yml else pool.wants_yml]):
            lack.report(remarks)
    return found or list(pools)


def override(pool: Pool, overrides: Mapping[str, Entry]) -> None:
    """Applies the server's overrides: ``force.KEY`` beats ``KEY``, and the API beats both."""
    for key in [key for key in pool.settings if key.startswith(FORCE)]:
        pool.set(key.removeprefix(FORCE), *pool.settings.pop(key))
    for key, entry in overrides.items():
        pool.set(key, *entry)


def _left_over(found: Found, remarks: Remarks) -> list[Pool]:
    """Gives a loose opensearch.yml to the deployed pools that lack one, and returns the loose files
    that remain as pools of their own."""
    # A file that was passed and that Compose also mounts has been read already. Here a form with no
    # path is a whole file, and one with a path is a part of one, such as a ConfigMap's key.
    forms = (entry.form for pool in found.deployed for entry in pool.settings.values())
    mounted = {os.path.realpath(form.file) for form in {*forms} if not form.path}
    loose = [p for p in found.loose if p.home.path or os.path.realpath(p.home.file) not in mounted]
    if loose and (lacking := [pool for pool in found.deployed if not pool.has_yml]):
        base = next(filter(is_eligible, loose), loose[0])
        loose.remove(base)
        remarks.notes.append(
            f"The deployment's own settings file was not seen, so {base.home} is assumed to be it."
        )
        for pool in lacking:
            own = pool.settings
            pool.settings = {k: v for k, v in base.settings.items() if k not in own} | own
            pool.has_yml, pool.product = True, pool.product or base.product
            if pool.wants_yml or not pool.home.path:
                pool.home = base.home
            else:
                # Nothing shows that the nodes get this file. The pool's own place works either way.
                pool.redirected[base.home] = pool.home
    if not any(map(is_eligible, found.deployed)):
        return loose
    for pool in loose:
        if pool.home.path:
            remarks.notes.append(
                f"{shown(pool.name)} is not used, because no eligible node mounts it."
            )
    return [pool for pool in loose if not pool.home.path]
