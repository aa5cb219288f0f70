"""Benchmarks that print the tables of docs/performance.md. Run them with `make bench`.

`__main__` lists the sections, and `timing` has the helpers that they share. A *peer* is what a user
would use instead of splitvote, such as the NumPy and Numba code in `peers`. Both are timed in one
run, so that their ratio holds even on a machine whose speed drifts. `coverage` and `java` measure
accuracy rather than speed, for docs/estimators.md.
"""
