"""`sweep_failover`: failovers over a grid of clusters.

`grid` turns the axes into a scenario for each point, and `run` simulates those. `tallies` is the
form in which their trials are kept and checkpointed, and `key` names a point in a checkpoint.
`dataset` sums them up for the user.
"""

from .run import sweep_failover

__all__ = ["sweep_failover"]
