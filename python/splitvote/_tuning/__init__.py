"""Advice on a cluster's settings. The core does the search.

`tune` asks for it, `reasons` turns what it found into findings, and `advice` is the result. A
cost's *headroom* is the value at which elections begin to loop.
"""
