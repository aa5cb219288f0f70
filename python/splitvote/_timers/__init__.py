"""The election timers of the Lean model, and what can be worked out about them without sampling.

In a *round*, each candidate's timer fires at its *offset* plus a random delay of 1 to *bound* ms.
The round is *contested* unless one timer fires at least `delta`, the *margin*, before all the
others. `m_min` is the smallest of the timers' bounds.

- `settings` has the server's settings, which give each election attempt its bound.
- `delays` turns a random 64-bit *draw* into a delay, and `generators` names the sources of draws.
- `round` has `Round`, which the other modules and `_sampling` work on.
- `exact` gives the true probability of a contest, and `bounds` the proved upper limits on it.
"""
