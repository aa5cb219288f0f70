"""What a summary says: the headline, the causes, and what it assumed."""

import re

import pytest

import splitvote as sv
from splitvote import faults
from splitvote._failover import pace

THREE = sv.Cluster(3, 25)


def said(cluster, trials=200, **options):
    return " ".join(repr(sv.simulate_failover(cluster, trials, rng=1, **options)).split())


def test_the_headline_is_the_time_until_the_cluster_serves():
    assert re.search(r"p99 serving again 62\.\d s", said(sv.Cluster(3, 1), failure="silent"))
    advice = repr(sv.tune(THREE, rng=1))
    assert advice.split("\n\n")[1].splitlines()[1].startswith("serving again")
    assert "Assumed: OpenSearch 3.5" in advice


@pytest.mark.parametrize(
    ("cluster", "options", "cause"),
    [
        (sv.Cluster(3, 1, disk="1m"), {}, "60 s, which is longer than the publish timeout"),
        (sv.Cluster(5, 1, compute=1000), {"horizon": "10s"}, "Elections loop to the end"),
        (sv.Cluster(3, 600), {}, "discovery.probe.handshake_timeout"),
        (sv.Cluster(3, [[0, 1, 600], [1, 0, 600], [600, 600, 0]]), {}, "handshake_timeout"),
        (THREE, {"failure": "silent", "horizon": "10s"}, "no quorum had noticed the failure"),
        (THREE, {"failure": "silent", "horizon": "50s"}, "but no leader serving yet"),
    ],
)
def test_the_cause_is_named_when_nothing_settles(cluster, options, cause):
    assert cause in said(cluster, 24, **options)
    assert cause not in said(THREE)


def test_trials_that_were_cut_short_are_not_said_to_have_reached_the_horizon():
    words = said(sv.Cluster(5, 1, compute=1000), 2, horizon="1h")
    assert "2 of 2 trials did not settle before they were cut short" in words
    assert "within 3600 s" not in words


def test_a_wait_for_the_publish_timeout_is_named_where_it_happens():
    crash, silent = (said(sv.Cluster(5, 25), failure=failure) for failure in ("crash", "silent"))
    assert "publish.timeout" not in crash
    assert "can run no task for 29.9 s" in silent
    assert "and then starts another election" in silent


def test_costs_and_settings_are_stated():
    words = said(sv.Cluster(3, 25, sv.Settings(duration="2s"), compute=sv.LogNormal(100, 400)))
    assert "OpenSearch 3.5, with cluster.election.duration 2s, and otherwise its default" in words
    assert "disk 1.5 ms (default, p99 9 ms); compute 100 ms (p99 400 ms)" in words


def test_a_list_of_costs_stays_samples_for_all_and_points_to_slow():
    listed = sv.Cluster(3, 1, disk=[1.5, 60000, 1.5])
    assert listed.disk == sv.Samples([1.5, 60000, 1.5])
    assert "3 samples of 1.5 ms to 60 s on every node" in said(listed)
    assert "faults.Slow(1, disk=60000)" in said(listed)
    assert "faults.Slow" not in said(listed.replace(disk=[1, 2, 3, 4]))


@pytest.mark.parametrize(
    ("changes", "failure", "beyond"),
    [
        ({}, "crash", None),
        ({"nodes": 5, "compute": 150, "data_nodes": 2}, "silent", None),
        ({"nodes": 9}, "crash", "9 eligible nodes"),
        ({"data_nodes": 50}, "crash", "50 data nodes"),
        ({"latency": sv.LogNormal(1, 9)}, "crash", "unequal or jittering links"),
        ({"apply": 5000}, "crash", "this cost of apply"),
        ({}, "cold_start", "this failure"),
        ({}, [faults.Exclude(0)], "this failure"),
    ],
)
def test_a_summary_says_whether_its_regime_was_recorded(changes, failure, beyond):
    words = said(THREE.replace(**changes), 8, failure=failure)
    assert ("Validated" in words) == (beyond is None)
    assert (f"no recording of a real cluster covers {beyond}." in words) == (beyond is not None)


def test_a_run_that_would_take_hours_says_so_while_it_can_still_be_stopped(monkeypatch):
    monkeypatch.setattr(pace, "FIRST_LOOK", 0.2)
    # Warnings are errors here, so this one ends the run.
    with pytest.raises(RuntimeWarning, match="10,000 trials will take at least"):
        sv.simulate_failover(sv.Cluster(100, 0.5), threads=2)


def test_a_search_for_a_hundred_nodes_says_at_once_that_it_may_be_long():
    with pytest.raises(RuntimeWarning, match="100 eligible nodes can take from minutes to hours"):
        sv.tune(sv.Cluster(100, 0.5))
