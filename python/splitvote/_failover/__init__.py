"""Simulated failovers of a whole cluster. The core runs the trials.

A *cost* is the time that a node takes for one step: `disk`, `compute`, `apply` or `processing`. A
*scenario* is a cluster, a failure and a seed. The failure has a name, such as "crash", or is a
*script*: the user's own list of faults. A trial is *unsettled* if it has no stable commit by the
*horizon*, the time at which its simulation stops. Elections *loop* if winner after winner is
replaced before it can commit. *Recordings* are measurements of real clusters: see
docs/validation.md.

- Input: `cluster` is built from `distributions` and `latency`, or by `assemble` from files and
  single values. `scenario` adds the failure.
- Public calls: `simulate`, `headroom` and `sweep`.
- Results: `failovers` holds the arrays, with `quantile` and `trace`. `findings` says what they show
  and what they assume, in the phrases of `wording`. `digest` is all that a report needs of them.
"""
