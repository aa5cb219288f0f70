"""Checks the simulator against real OpenSearch clusters on loopback. Run with `make validate`.

A *scenario* (`scenario`) is a cluster and a failure. A *recording* is a table of that scenario's
real failovers, one row a trial. A trial is *unsettled* if no leader lasts within the scenario's
cap. A *step* is computing, writing or applying a cluster state, and is slowed by adding a sleep.

- `recorder` makes recordings. Its `rig` runs servers (`node`) behind a `proxy` that delays and cuts
  their links, with the agent SlowSteps.java to slow them. `trials` brings each failure about, and
  times it from the `events` in the logs.
- `compare` sets a recording beside the prediction, and `catalogue` does so for all the failovers in
  tests/data. `disturbances` does both for restarts, pauses and resets.
- `advised` follows the advice from a real cluster's logs, and measures what it brings.
- `slowed` and `written` check `calibrate`, on real and on simulated logs whose costs are known.
"""
