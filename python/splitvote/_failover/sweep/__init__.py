"""Failovers over a grid of clusters."""

from .run import sweep_failover

__all__ = ["sweep_failover"]
