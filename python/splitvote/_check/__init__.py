"""One verdict on a cluster, over every kind of failure.

The core decides each row. `check` asks it, and `rows` puts its answer into words and withdraws what
the evidence does not bear out. `remedies` says what would mend a row, and `result` holds them all.
"""
