"""Monte Carlo estimates of contested rounds, from one point to a resumable sweep.

A *schedule* gives the timers of each successive round, and a *trial* plays it once with random
draws. An *experiment* is a schedule with a number of rounds, a method, a generator and a seed. A
*point* is an experiment at one margin. A *tally* is a point's integer totals over a range of
trials; the tallies of disjoint ranges add up. `_timers` defines rounds and margins.

- `estimators`, `rounds`, `wait` and `sweep` have the public functions.
- `schedules` and `experiment` say what is sampled, and `grid` lays out a sweep's points.
- `plan` says when to stop, and `study` runs the points until then, through `_execution`.
- `survival` samples the curve that `rounds` gives for a back-off or an adversary.
- `tallies` is the form in which a checkpoint stores a sweep's work.
"""
