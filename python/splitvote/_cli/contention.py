"""``splitvote contention``: a sweep as a table."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .. import plot
from .._sampling.estimators import simd_level
from .._sampling.plan import DEFAULT_TRIALS
from .._sampling.sweep import SWEEP_METHODS, sweep
from .._text import digits_apart, number, table
from .._timers.generators import GENERATORS
from . import output, values

if TYPE_CHECKING:
    from pandas import DataFrame
    from xarray import Dataset

SUMMARY = "estimate how often timers collide, beside the exact value and the bounds"
EXAMPLE = "splitvote contention --n 3 5 --delta 10:500:10 --m-min 1s --plot out.png"
FEWEST_DIGITS = 5
# Each axis's help text and default values.
AXES = {
    "n": ("candidates", "3 5"),
    "delta": (
        "the margin: a round is contested if no timer leads by this much",
        "10 25 50 100 250",
    ),
    "m_min": ("the timers' bound", "100ms 1s 10s"),
}


def add_arguments(parser: ArgumentParser) -> None:
    grid = parser.add_argument_group(
        "grid", "Each takes values and FIRST:LAST:STEP ranges. Times are ms, or carry a unit."
    )
    for name, (about, default) in AXES.items():
        text = f"{about} (default: {default})"
        grid.add_argument(values.flag(name), nargs="+", action="extend", help=text)
    group = parser.add_argument_group("sampling")
    add = group.add_argument
    about = f"for each point (default: {DEFAULT_TRIALS:,}, or fewer if conditional would be slow)"
    add("--trials", type=values.number, metavar="N", help=about)
    add(
        "--rel-error",
        type=values.number,
        metavar="SHARE",
        help="or sample to this precision, as 0.01",
    )
    add("--max-trials", type=values.number, metavar="N", help="the budget for --rel-error")
    about = "conditional is for rare events; exact samples nothing"
    add("--method", choices=SWEEP_METHODS, default="direct", help=about)
    about = (
        "the source of random numbers (default: fast, or the checkpoint's own). pcg is a slow "
        "reference with the same law, and java is the server's own"
    )
    add("--generator", choices=GENERATORS, help=about)
    add(
        "--rounds",
        type=values.number,
        default=1,
        metavar="K",
        help="in a row, all contested (default: 1)",
    )
    add("--stagger", type=values.time, metavar="TIME", help="between consecutive candidates")
    add("--checkpoint", metavar="FILE", help="keeps finished work, so the same command resumes")
    output.add_arguments(parser, csv=True)


def run(options: Namespace) -> None:
    n, delta, m_min = (
        values.axis(name, getattr(options, name) or default.split())
        for name, (_, default) in AXES.items()
    )
    ds = sweep(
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
    points = ds.to_dataframe(["n", "m_min", "delta"]).reset_index()
    if options.json:
        output.print_json({**ds.attrs, "points": points.to_dict("records")})
    elif options.csv:
        points.assign(seed=ds.attrs.get("seed")).to_csv(
            sys.stdout, index=False, lineterminator="\n"
        )
    else:
        print(_table(points), "", *_notes(ds), sep="\n")
    if options.plot:
        output.save(plot.contention(ds), options.plot)


def _notes(ds: Dataset) -> Iterator[str]:
    is_sampled = "estimate" in ds
    interval = ", and low to high is a 95% interval" if is_sampled else ""
    yield f"Times are ms{interval}. A bound above 1 says nothing."
    yield "contested_bound is machine-checked, and linear_bound is proved on paper."
    if ds.attrs["offsets"] == 0:
        yield "exact is also the worst case over all offsets, by a proof on paper."
    else:
        yield f"The candidates start {abs(ds.attrs['offsets']):,} ms apart."
    if ds.rounds > 1:
        yield f"Each figure is for {ds.rounds:,} contested rounds in a row."
    if is_sampled:
        yield f"Seed {ds.seed}; generator {ds.generator}; vector path {simd_level()}."


def _table(points: DataFrame) -> str:
    """The points as text, with enough digits to tell the ends of every interval apart."""
    digits = FEWEST_DIGITS
    if "low" in points:
        ends = zip(points["low"], points["high"], strict=True)
        digits = max(digits, *(digits_apart(low, high, number) for low, high in ends))
    columns = [
        [
            str(name),
            *(
                format(value, f"#.{digits}g" if column.dtype.kind == "f" else "")
                for value in column
            ),
        ]
        for name, column in points.drop(columns=["stderr", "hits"], errors="ignore").items()
    ]
    return table(list(zip(*columns, strict=True)), labelled=False)
