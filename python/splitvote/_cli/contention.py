"""``splitvote contention``: a sweep as a table."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import splitvote as sv

from .._render import contention
from .._render.hints import flag
from . import output, values

SUMMARY = "estimate how often election timers collide, beside the exact value and the bounds"
EXAMPLE = "splitvote contention --n 3 5 --delta 10:500:10 --m-min 1s --plot out.png"
# Each axis's help text and default values.
AXES = {
    "n": ("number of candidates", "3 5"),
    "delta": (
        "lead that the first timer needs over all others, or else the round is contested",
        "10 25 50 100 250",
    ),
    "m_min": ("longest delay that a timer can draw", "100ms 1s 10s"),
}
METHODS = {
    "direct": "counts contested rounds",
    "conditional": "is for rare events",
    "exact": "samples nothing",
}
GENERATORS = {"fast": "is the default", "pcg": "is a slow reference", "java": "is the server's own"}


def add_arguments(parser: ArgumentParser) -> None:
    grid = parser.add_argument_group(
        "grid",
        "Each takes several values, and ranges written as FIRST:LAST:STEP.\n"
        "A time is a number of milliseconds, or has a unit, as in 2s.",
    )
    for name, (about, default) in AXES.items():
        grid.add_argument(
            flag(name), nargs="+", action="extend", help=f"{about} (default: {default})"
        )
    add = parser.add_argument_group("sampling").add_argument
    about = "number of trials for each point (default: 1,000,000, or fewer if that would take long)"
    add("--trials", type=values.number, metavar="N", help=about)
    about = "in place of --trials, sample until the relative error is this small, such as 0.01"
    add("--rel-error", type=values.number, metavar="SHARE", help=about)
    about = "with --rel-error, the most trials to run for each point"
    add("--max-trials", type=values.number, metavar="N", help=about)
    about = f"how to estimate: {_each(METHODS)} (default: direct)"
    add("--method", choices=METHODS, default="direct", help=about)
    about = f"source of random numbers: {_each(GENERATORS)}. A checkpoint supplies its own"
    add("--generator", choices=GENERATORS, help=about)
    about = "give the probability that this many rounds in a row are all contested (default: 1)"
    add("--rounds", type=values.number, default=1, metavar="K", help=about)
    about = "start each candidate's timer this long after the one before (default: all at once)"
    add("--stagger", type=values.time, metavar="TIME", help=about)
    about = "save finished work in this file, so that the same command can resume"
    add("--checkpoint", metavar="FILE", help=about)
    output.add_arguments(parser, csv=True)


def _each(choices: dict[str, str]) -> str:
    return ", ".join(f"{name} {about}" for name, about in choices.items())


def run(options: Namespace) -> int:
    n, delta, m_min = (
        values.axis(name, getattr(options, name) or default.split())
        for name, (_, default) in AXES.items()
    )
    ds = sv.sweep(
        n,
        delta,
        m_min,
        options.trials,
        rng=options.seed,
        method=options.method,
        generator=options.generator,
        rounds=options.rounds,
        offsets=options.stagger,
        rel_error=options.rel_error,
        max_trials=options.max_trials,
        threads=options.threads,
        checkpoint=options.checkpoint,
        progress=options.progress,
    )
    write = contention.as_csv if options.csv else contention.as_text
    print(contention.as_json(ds) if options.json else write(ds))
    if options.plot:
        output.save(sv.plot.contention(ds), options.plot)
    return 0
