"""Works out a pool's roles, to tell which nodes can be elected."""

from .placeholders import resolved
from .pool import Pool, split_list

_ELIGIBLE = {"cluster_manager", "master"}


def roles(pool: Pool) -> set[str] | None:
    """The pool's roles, or None if they cannot be told, as with an unresolved placeholder.

    Without ``node.roles``, only the roles that matter to elections are worked out.
    """
    try:
        if pool.text("node.roles"):
            found = {role.lower() for role in split_list(resolved("node.roles", pool))}
            return found if all(role.replace("_", "").isalnum() for role in found) else None
        # Before node.roles, each role had a switch.
        defaults = {"master": "true", "voting_only": "false"}
        switches = {role: resolved(f"node.{role}", pool) or on for role, on in defaults.items()}
    except ValueError:
        return None
    if not {text.lower() for text in switches.values()} <= {"true", "false"}:
        return None
    return {role for role, text in switches.items() if text.lower() == "true"}


def is_eligible(pool: Pool) -> bool:
    """Whether the pool has nodes that can be elected. A pool with unknown roles counts as eligible,
    so that its settings are not ignored."""
    found = roles(pool)
    return pool.count != 0 and (found is None or bool(found & _ELIGIBLE))


def is_voting_only(pool: Pool) -> bool:
    """The role is Elasticsearch's. OpenSearch takes the name as a custom role with no effect."""
    return pool.product != "opensearch" and "voting_only" in (roles(pool) or ())
