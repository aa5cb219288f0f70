"""Simulated failovers of a whole cluster, and advice drawn from them."""
