"""Predicted outages of a real cluster, side by side and against limits.

`predict` simulates each *point*, which is one failure with one value for each axis. `requirement`
judges a point, and `prediction` is the result.
"""
