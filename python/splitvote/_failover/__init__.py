"""Simulated failovers of a whole cluster, and advice drawn from them. The core runs the trials.

A *cost* is the time that a node takes for one step: `disk`, `compute`, `apply` or `processing`. A
*scenario* is a cluster, a failure and a seed. The failure has a name, such as "crash", or is a
*script*: the user's own list of faults. A trial is *unsettled* if it has no stable commit by the
*horizon*, the time at which its simulation stops. Elections *loop* if winner after winner is
deposed before it can commit. The *cliff* is the cost at which that sets in, and tuning reports it
as that cost's *headroom*. *Recordings* are measurements of real clusters: see docs/validation.md.

- Input: `cluster` is built from `distributions` and `latency`, and `scenario` adds the failure.
- Public calls: `simulate`, `headroom`, `tune` and `sweep`. `pace` warns if a run will be long.
- Results: `outcomes` holds the arrays, and `failovers` adds what users see of them, with `quantile`
  and `trace`. `advice` is the result of `tune`.
- Reports: `summary` describes failovers, with `causes` and `assumptions`. `reasons` explains
  advice, and `change` writes the lines to paste. They share the phrases in `wording`.
"""
