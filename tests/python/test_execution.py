"""Executors, interruption, forking, memory and progress: none may change a result."""

import io
import multiprocessing
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
import xarray

import splitvote as sv
from support import linux_only, posix_only, run_python, start_python, wait_until

GRID = {"n": [3, 9], "delta": [10, 100], "m_min": [1000, 2**40], "trials": 3_000_001, "rng": 1}
FIVE = sv.Round.equal(5, 10_000)


def assert_same_as_local(executor):
    for options in [{}, {"method": "conditional", "trials": 100_001}]:
        found = sv.sweep(**GRID | options, executor=executor)
        xarray.testing.assert_identical(found, sv.sweep(**GRID | options, threads=1))
    cluster = sv.Cluster(5, sv.LogNormal(20, 60), disk=sv.Samples([1, 2, 30]))
    found = sv.simulate_failover(cluster, 1001, rng=1, executor=executor).to_dataframe()
    assert found.equals(sv.simulate_failover(cluster, 1001, rng=1, threads=1).to_dataframe())


def test_threads_give_the_local_results():
    with ThreadPoolExecutor(3) as executor:
        assert_same_as_local(executor)


@pytest.mark.slow
def test_processes_give_the_local_results():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        assert_same_as_local(executor)


@pytest.mark.slow
def test_dask_gives_the_local_results_until_it_is_closed(client):
    assert_same_as_local(client)
    client.close()
    with pytest.raises(ValueError, match="closed"):
        sv.sweep(**GRID, executor=client)


@pytest.mark.slow
@posix_only
def test_dask_survives_a_killed_worker(client):
    def finished():
        return client.run(lambda dask_worker: dask_worker.state.executed_count)

    victim, pid = client.run(os.getpid).popitem()
    with ThreadPoolExecutor(1) as caller:
        run = caller.submit(sv.estimate_contested, FIVE, 100, 2 * 10**9, rng=1, executor=client)
        wait_until(lambda: finished()[victim] >= 2)
        os.kill(pid, signal.SIGKILL)
        assert not run.done()
        assert run.result() == sv.estimate_contested(FIVE, 100, 2 * 10**9, rng=1)


def test_one_point_is_split_with_few_tasks_in_flight():
    futures, in_flight = [], []

    class Counting(ThreadPoolExecutor):
        def submit(self, *arguments):
            futures.append(super().submit(*arguments))
            in_flight.append(sum(not future.done() for future in futures))
            return futures[-1]

    with Counting(2) as executor:
        sv.estimate_contested(FIVE, 100, 10**8, rng=1, executor=executor)
    assert len(futures) >= 30
    assert max(in_flight) <= 6


@pytest.mark.parametrize(
    "call",
    [
        "sv.estimate_contested(sv.Round.equal(5, 10_000), 100, 10**15)",
        "sv.estimate_contested(sv.Round.equal(5, 10_000), 100, 10**15, method='conditional')",
        "sv.estimate_all_contested(sv.BackOff(sv.Settings(), 5), 10**6, 10_000, 10**15)",
        "sv.simulate_failover(sv.Cluster(5, 1, compute=1000), 10**6, horizon='24h')",
        "sv.tune(sv.Cluster(100, 1, compute=1000), quantile=0.999)",
        "sv.contested_probability(sv.Round([10_000] * 999 + [10_001]), 10, exact=True)",
    ],
)
@pytest.mark.slow
@posix_only
def test_an_endless_call_releases_the_interpreter_and_stops_at_ctrl_c(call):
    code = f"""
        import signal, threading, splitvote as sv
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, print, ["running"], dict(flush=True)).start()
        {call}
    """
    with start_python(code) as child:
        try:
            assert child.stdout.readline() == "running\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        finally:
            child.kill()


@posix_only
def test_a_child_forked_after_sampling_samples():
    code = """
        import multiprocessing, splitvote as sv
        def hits():
            return sv.estimate_contested(sv.Round.equal(5, 1000), 9, 10**7, rng=1, threads=4).hits
        before = hits()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(hits).get(60) == before)
    """
    assert run_python(code) == "True"


@pytest.mark.parametrize(
    "schedule",
    ["sv.Round.equal(3, 9)", "sv.BackOff(sv.Settings(), 3)", "sv.Adversary(3, lambda _: (0, 9))"],
)
@pytest.mark.slow
@linux_only
def test_memory_is_flat_in_the_trials(schedule):
    code = f"""
        import pathlib, splitvote as sv
        for trials in (3 * 10**5, 10**7):
            sv.estimate_all_contested({schedule}, 50, 2, trials, threads=2)
            # Unlike ru_maxrss, this peak is not inherited from the parent.
            print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    """
    few, many = map(int, run_python(code).split())
    assert many < 1.1 * few


def test_importing_loads_no_heavy_library():
    code = "import sys, splitvote; splitvote.plot.contention; print(*sys.modules)"
    heavy = {"matplotlib", "xarray", "pandas", "scipy", "tqdm", "distributed", "ruamel"}
    assert not heavy & set(run_python(code).split())


@pytest.mark.parametrize(
    ("progress", "terminal", "long", "shown"),
    [
        (None, True, True, True),
        (None, True, False, False),
        (None, False, True, False),
        (False, True, True, False),
        (True, False, False, True),
    ],
)
def test_progress_shows_only_where_it_is_wanted(progress, terminal, long, shown, monkeypatch):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(sv._progress, "QUIET_SECONDS", 0 if long else 1000)
    sv.sweep(**GRID, progress=progress)
    sv.simulate_failover(sv.Cluster(3, 1), 100, progress=progress)
    text = screen.getvalue()
    assert ("12.0M/12.0M" in text and "100/100" in text) if shown else not text
