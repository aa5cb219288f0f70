"""How many nodes the files describe, and in which zones."""

from collections import Counter
from collections.abc import Sequence

from .._text import counted, shown
from .origin import Size
from .placeholders import resolved
from .pool import Pool, split_list
from .roles import is_eligible, is_voting_only, roles
from .source import Remarks
from .templates import is_rendered

# These list the eligible nodes that first formed the cluster. They give a count if nothing else
# does.
_FOUNDERS = ("cluster.initial_cluster_manager_nodes", "cluster.initial_master_nodes")


def combined_size(
    running: Sequence[Pool], deployed: Sequence[Pool], eligible: Sequence[Pool], remarks: Remarks
) -> Size:
    """Counts the nodes in one kind of file, and warns if another kind gives a different count.

    Files of different kinds, such as Helm values and the manifests rendered from them, describe the
    same nodes, so they must not be added up. A response is preferred, then a deployment, and last a
    loose ``opensearch.yml``.
    """
    kinds: dict[str, list[Pool]] = {}
    for pool in [*running, *deployed]:
        kinds.setdefault(pool.kind, []).append(pool)
    # For each kind that has eligible nodes: all of its pools, and the eligible ones.
    sources = [(pools, own) for pools in kinds.values() if (own := [*filter(is_eligible, pools)])]
    first, *rest = sources or [(list(eligible), list(eligible))]
    # A kind with no eligible node is taken to describe further nodes, so it does add to the count.
    only_others = (pools for pools in kinds.values() if not any(map(is_eligible, pools)))
    found = _size(
        [*first[0], *(pool for pools in only_others for pool in pools)], first[1], remarks
    )
    for pools, own in rest:
        if (other := _size(pools, own, Remarks())).nodes not in (None, found.nodes):
            remarks.doubts.append(
                f"The files differ on the number of nodes. {first[1][0].file} is used, and has "
                f"{found if found.nodes else 'no number'}, but {own[0].file} has {other}."
            )
    return found


def _size(pools: Sequence[Pool], eligible: Sequence[Pool], remarks: Remarks) -> Size:
    """The size that `pools` describe, of which `eligible` are those that can be elected."""
    if single := [pool for pool in eligible if is_single_node(pool)]:
        remarks.doubts.append(
            f"{single[0].settings['discovery.type'].form} makes it a single-node cluster, which no "
            "other node can join. It has no failover, and election settings do nothing for it."
        )
        return Size(1, 0, None)
    founders = _founders(eligible[0])
    clusters = sorted({pool.cluster for pool in eligible} - {""})
    if len(clusters) > 1:
        remarks.doubts.append(
            "The nodes were not counted, "
            f"because the files describe several clusters: {shown(clusters)}."
        )
        return Size(None, None, None)
    if any(pool.count is None or roles(pool) is None for pool in eligible):
        if founders:
            remarks.notes.append(
                f"The number of eligible nodes comes from {founders[0]}. "
                "That list may be out of date."
            )
        return Size(founders[1] if founders else None, None, None)
    nodes = sum(pool.count or 0 for pool in eligible)
    if founders and founders[1] > nodes:
        remarks.notes.append(
            f"{founders[0]} names {founders[1]} nodes, but the files show "
            f"{counted(nodes, 'eligible node')}. If some are missing, give the number yourself."
        )
    if voters := sum(pool.count or 0 for pool in eligible if is_voting_only(pool)):
        remarks.notes.append(
            f"The eligible nodes include {counted(voters, 'voting_only node')}. Such a node cannot "
            "stay leader, but is modelled as if it could, so real failovers may take longer."
        )
    ours = (pool for pool in pools if not clusters or pool.cluster in ("", *clusters))
    others = [pool for pool in ours if not is_eligible(pool)]
    # A file for the eligible nodes alone does not say that there are no others.
    return Size(nodes, sum(pool.count or 0 for pool in others) or None, _zones(eligible))


def _founders(pool: Pool) -> tuple[str, int] | None:
    """The setting that lists the nodes that formed the cluster, and how many it lists."""
    lists = ((key, split_list(_known(pool, key))) for key in _FOUNDERS)
    return next(((key, len(set(names))) for key, names in lists if names), None)


def _zones(eligible: Sequence[Pool]) -> tuple[tuple[str, int], ...] | None:
    """The eligible nodes in each zone, or None unless every pool has a zone. A pool with several
    zones is spread evenly over them."""
    counts: Counter[str] = Counter()
    for pool in eligible:
        own = _known(pool, pool.zone_key())
        zones = (own,) if own else pool.zones
        if not zones:
            return None
        each, extra = divmod(pool.count or 0, len(zones))
        counts.update({zone: each + (place < extra) for place, zone in enumerate(zones)})
    # The unary plus drops zones that got no node.
    return tuple((+counts).items())


def is_single_node(pool: Pool) -> bool:
    """Whether these servers form no cluster with any other."""
    return _known(pool, "discovery.type") == "single-node"


def _known(pool: Pool, key: str) -> str:
    """The resolved text of a setting, or "" if it is not set or cannot be resolved."""
    try:
        text = resolved(key, pool)
    except ValueError:
        return ""
    return text if is_rendered(text) else ""
