"""Works out which server, by product and version, the files are for.

Zen discovery, the election protocol before Elasticsearch 7, is not modelled and is refused here.
"""

import re
from collections.abc import Iterable, Sequence

from .. import _core
from .._text import shown
from .keys import ASSUMED_ELASTICSEARCH, KEYS, server_name
from .pool import Pool

# Settings that came with the present protocol. Beside them, Zen's are leftovers of an upgrade.
_MODERN = (
    "discovery.seed_",
    "cluster.initial_",
    "cluster.election.",
    "cluster.fault_detection.",
    *KEYS,
)
# The major and minor version at the start of a tag. The lookahead rejects most hashes and dates.
_VERSION = re.compile(r"v?(\d{1,2})(?:\.(\d{1,2}))?(?![\da-z])")


def stated(named: Iterable[tuple[str, str]], file: str) -> list[str]:
    """Turns (product, version) pairs into servers' names, oldest first. A pair that lacks either
    part is skipped, and a version that is not modelled is refused."""
    found = set()
    for product, text in named:
        if product and (version := _VERSION.match(text)):
            # A major version alone stands for its last release, so 99 sorts it after the others.
            found.add((product, int(version[1]), int(version[2] or 99)))
    names = []
    for product, major, minor in sorted(found):
        name = f"{product} {major}" + f".{minor}" * (minor != 99)
        if product == "elasticsearch" and major < 7:
            raise refuse_zen(file, f"the nodes run {name.capitalize()}")
        try:
            names.append(server_name(name))
        except ValueError:
            raise ValueError(
                f"{file}: the nodes run {name}, which splitvote does not know. "
                "Say which known version "
                "is closest"
            ) from None
    return names


def product(pools: Sequence[Pool]) -> str:
    """The product that the pools name, or that their settings give away, or else ""."""
    keys = [key for pool in pools for key in pool.settings]
    hints = [pool.product for pool in pools]
    if any(key.startswith(("plugins.security", "cluster.initial_cluster_manager")) for key in keys):
        hints.append("opensearch")
    roles = ("node.roles", "cluster.election.strategy")
    if any("voting_only" in pool.text(key) for pool in pools for key in roles):
        hints.append("elasticsearch")
    if any(key.startswith(("xpack.", "node.voting_only")) for key in keys):
        hints.append("elasticsearch")
    return next(filter(None, hints), "")


def assumed(product: str, pools: Sequence[Pool]) -> str:
    """The server to use when the files give no version."""
    if product != "elasticsearch":
        return _core.SERVER
    # Both of these first appeared in Elasticsearch 8.
    is_eight = any(
        pool.text("discovery.type") == "multi-node"
        or pool.text("xpack.security.enrollment.enabled")
        for pool in pools
    )
    return "elasticsearch 8" if is_eight else ASSUMED_ELASTICSEARCH


def check_not_zen(pools: Sequence[Pool]) -> None:
    """Refuses a pool with only Zen's discovery settings. It is for files that give no version."""
    for pool in pools:
        zen = [key for key in pool.settings if key.startswith("discovery.zen.")]
        if zen and not any(key.startswith(_MODERN) for key in pool.settings):
            raise refuse_zen(
                pool.settings[zen[0]].form.file,
                f"the file sets {shown(zen[0])} and no newer discovery setting, so it seems to be "
                "for Elasticsearch 6 or older (if not, say which server you run)",
            )


def zen_leftovers(pools: Sequence[Pool]) -> list[str]:
    """The keys of Zen's timings that are still set. People expect them to matter, but the server
    ignores them."""
    timings = re.compile(r"discovery\.zen\.(fd\.ping_|(ping|publish|commit|join)_timeout)")
    # A response's "defaults" include settings that nobody wrote, so they are skipped.
    kept = (key for pool in pools if pool.home.path != ("defaults",) for key in pool.settings)
    return list(dict.fromkeys(filter(timings.match, kept)))


def refuse_zen(file: str, why: str) -> ValueError:
    return ValueError(
        f"{file}: {why}. Before version 7, Elasticsearch elected its leader with Zen discovery, a "
        "different protocol that splitvote does not model"
    )
