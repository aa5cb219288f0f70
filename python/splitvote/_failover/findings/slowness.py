"""Findings on nodes that a script slows. The times alone would show such a cluster as healthy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..._finding import Finding
from ..._laws.distributions import Distribution, median
from ..._text import duration
from ...faults import Slow, native_names
from ..scenario import Scenario
from ..wording import now, some_nodes

if TYPE_CHECKING:
    from ..failovers import Failovers

# A slowed node is mentioned only if it holds each task up by at least this many ms.
SLOW_TASK = 1000


class Slowed(NamedTuple):
    """A `Slow` fault, and whom it strikes."""

    fault: Slow
    # Whether that is sure to include the leader.
    is_leader: bool
    # The nodes that it names by index or zone.
    eligible: list[int]
    data_nodes: list[int]


def slowed(scenario: Scenario) -> Iterator[Slowed]:
    cluster = scenario.cluster
    for fault in scenario.faults:
        if isinstance(fault, Slow):
            names = [name for name in native_names(fault.who) if name is not None]
            nodes = sorted(set(cluster._native.named(names)))
            eligible = [node for node in nodes if node < cluster.nodes]
            is_named = None in native_names(fault.who) or cluster.leader in eligible
            is_leader = is_named or len(eligible) == cluster.nodes
            yield Slowed(fault, is_leader, eligible, nodes[len(eligible) :])


def slow_nodes(found: Failovers) -> Iterator[Finding]:
    """The slowest leader that stays in office, and the slowest other node that it waits for."""
    cluster, leaders, members = found.cluster, [], []
    for fault, is_leader, eligible, data_nodes in slowed(found._scenario):
        # A leader whose write outlasts the publish timeout stands down, which is another finding.
        may_stay = _total(fault.disk) < cluster.settings.publish_timeout
        if may_stay and (is_leader or (eligible and cluster.leader is None)):
            task = _total(fault.compute, fault.disk, fault.apply)
            leaders.append((task, [] if is_leader else eligible))
        if not is_leader:
            # Only the leader computes states, and data nodes write them in the background.
            members.append((_total(fault.disk, fault.apply), eligible))
            members.append((_total(fault.apply), data_nodes))
    task, nodes = max(leaders, default=(0, []))
    # `stable_commit` is 0 in a trial whose leader stayed.
    if task >= SLOW_TASK and not found.stable_commit.all():
        subject = f"If {some_nodes(nodes, 'or')} leads, it" if nodes else "The slowed leader"
        yield Finding(
            "slow_leader",
            "warning",
            f"{subject} needs about {duration(task)} for each task, while other tasks wait. It "
            "still answers health checks, so it stays the leader and counts as serving.",
            "To move the leadership, restart it or exclude it from voting.",
            {"task": task},
            nodes,
        )
    wait, nodes = max(((wait, nodes) for wait, nodes in members if nodes), default=(0, []))
    if wait >= SLOW_TASK:
        yield Finding(
            "slow_member",
            "warning",
            f"Each new cluster state takes about {duration(wait)} to take effect on "
            f"{some_nodes(nodes)}. The leader runs no other task until then, or until "
            f"{now(cluster.settings, 'publish_timeout')} has passed.",
            "Repair or stop what is slow there. Another leader would wait just as long.",
            {"wait": wait},
            nodes,
        )


def _total(*costs: Distribution | None) -> float:
    return sum(median(cost) for cost in costs if cost is not None)
