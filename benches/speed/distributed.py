"""Dask's overhead: one sweep on worker processes, and on as many local threads."""

from functools import partial

from distributed import Client, LocalCluster

import splitvote as sv

from .timing import best, shortest, span

WORKERS = 2
TARGET_SECONDS = 30


def run() -> None:
    sweep = partial(sv.sweep, [3, 5, 9], range(10, 501, 10), [1000, 10_000], rng=1, progress=False)
    # Scale a short run up, so that the timed sweep takes about TARGET_SECONDS on any machine.
    trials = int(10**8 * TARGET_SECONDS / shortest(partial(sweep, 10**8, threads=WORKERS), 3))
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=WORKERS, threads_per_worker=1, host="127.0.0.1", **loopback
        ) as cluster,
        Client(cluster) as client,
    ):
        times = best(
            {
                "threads": partial(sweep, trials, threads=WORKERS),
                "dask": partial(sweep, trials, executor=client),
            },
            repeats=3,
        )
    overhead = times["dask"] / times["threads"] - 1
    print(f"Threads {span(times['threads'])}, Dask {span(times['dask'])}: {overhead:+.1%}")
