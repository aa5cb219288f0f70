"""Random times, for timers, latencies and costs alike.

`distributions` has those that users make, and checks an argument that is one. `table` is the form
that a law of any other shape takes, and `curves` turns a SciPy distribution into that.
"""
