"""Zones, data nodes and servers."""

import io

import numpy as np
import pytest
from scipy import stats

import splitvote as sv

FREE = {"disk": 0, "compute": 0, "apply": 0, "processing": 0}
# Timers so far apart that nearly every election is clean.
CALM = sv.Settings(initial_timeout="10s")


def simulate(cluster, trials=300, **options):
    return sv.simulate_failover(cluster, trials, rng=1, **options)


def words(result):
    return " ".join(repr(result).split())


def test_zones_make_the_matrix_that_one_would_write():
    between = {("a", "b"): 2, ("c", "a"): "3ms", ("b", "c"): 4, ("c", "b"): 5}
    cluster = sv.Cluster.in_zones({"a": 2, "b": 1, "c": 1}, within=1, between=between, disk=7)
    assert cluster.latency == ((1, 1, 2, 3), (1, 1, 2, 3), (2, 2, 1, 4), (3, 3, 5, 1))
    assert cluster.replace(disk=8) == sv.Cluster(4, cluster.latency, disk=8, zones=list("aabc"))


@pytest.mark.parametrize(
    ("between", "cause"),
    [({("a", "b"): 1}, r"no latency for the zones \('a', 'c'\)"), ({("a", "z"): 1}, "'z'")],
)
def test_latencies_that_do_not_fit_the_zones_are_refused(between, cause):
    with pytest.raises(ValueError, match=cause):
        sv.Cluster.in_zones({"a": 1, "b": 1, "c": 1}, 1, between)


def test_a_zone_fails_with_its_data_nodes():
    cluster = sv.Cluster.in_zones({"a": 2, "b": 2, "c": 1}, 0.2, 1, data_nodes=6, leader=1)
    found = simulate(cluster, failure="zone")
    trace = found.trace(0)
    assert list(trace.node[trace.event == "down"]) == [0, 1, 5, 6, 10]
    assert found.unsettled == 0
    assert "Losing zone" not in words(found)


@pytest.mark.parametrize(
    ("zones", "share", "verdict"),
    [
        ({"big": 2, "small": 1}, 2 / 3, "Losing zone 'big' leaves no quorum"),
        # The leader votes, so the node with no vote is its neighbour one time in three.
        ({"a": 2, "b": 2}, 2 / 3, "Losing zone 'a' or 'b' can leave no quorum"),
        ({"a": 2, "b": 1, "c": 1}, 1 / 3, "Losing zone 'a' can leave no quorum"),
    ],
)
@pytest.mark.slow
def test_the_zone_whose_loss_leaves_no_quorum_is_named(zones, share, verdict):
    cluster = sv.Cluster.in_zones(zones, 0.2, 1)
    with pytest.warns(RuntimeWarning, match=verdict):
        found = simulate(cluster, 2000, failure="zone")
    assert stats.binomtest(found.unsettled, 2000, share).pvalue > 0.001
    assert verdict in words(found)
    assert verdict in words(simulate(cluster))
    assert verdict in sv.tune(cluster, failure="zone", rng=1).reason


def test_elections_pass_data_nodes_by_but_publications_wait_for_them():
    alone, many = (simulate(sv.Cluster(3, 1, data_nodes=count), 100) for count in (0, 500))
    assert stats.ks_2samp(alone.first_leader, many.first_leader).pvalue > 0.001
    assert np.median(many.serving - many.first_leader) > 5 * np.median(alone.serving)
    trace = many.trace(0)
    assert trace.node[trace.event.isin(["schedule", "leader"])].max() < 3
    assert trace.node[trace.event == "apply"].nunique() == 502
    assert len(sv.plot.timeline(trace).get_yticks()) == 3


def test_the_joins_of_data_nodes_share_publications():
    trace = simulate(sv.Cluster(3, 1, data_nodes=500), 1, failure="cold_start").trace(0)
    assert trace.node[trace.event == "apply"].nunique() == 503
    assert (trace.event == "publish").sum() < 20


@pytest.mark.parametrize(
    ("server", "trips"),
    [
        ("opensearch 1", 0),
        ("elasticsearch 7.15", 0),
        ("elasticsearch 7.16", 2),
        ("elasticsearch 9", 2),
    ],
)
def test_elasticsearch_pings_a_voter_before_it_counts_the_vote(server, trips):
    ours, theirs = (
        simulate(sv.Cluster(3, 1, s, **FREE)) for s in (CALM, CALM.replace(server=server))
    )
    assert np.median(theirs.serving - ours.serving) == trips


def test_from_8_3_a_voter_waits_for_its_applier():
    old, new = (
        simulate(sv.Cluster(3, 1, sv.Settings(server=f"elasticsearch {version}"), apply=800))
        for version in ("8.2", "8.3")
    )
    assert np.median(old.first_leader) < 200 < 800 < new.first_leader.min()


@pytest.mark.parametrize(
    ("server", "loops"),
    [
        ("opensearch 1.3", 1),
        ("opensearch 3.5", 1),
        ("elasticsearch 8.9", 1),
        ("elasticsearch 8.10", 0),
    ],
)
def test_only_a_back_off_that_survives_ends_a_loop(server, loops):
    cluster = sv.Cluster(5, 1, sv.Settings(server=server), compute=1000)
    assert simulate(cluster, 8, horizon="2m").unsettled == 8 * loops


@pytest.mark.parametrize(
    ("server", "probe_timeouts", "caps"),
    [
        ("OpenSearch 2.11.1", (3000, 1000), (300_000, None, None)),
        ("opensearch 2.17", (3000, 1000), (300_000, 60_000, 60_000)),
        ("opensearch 2.x", (3000, 1000), (300_000, 60_000, 150_000)),
        ("elasticsearch 7.10", (3000, 1000), (300_000, None, None)),
        ("elasticsearch 7", (30_000, 30_000), (300_000, None, None)),
        ("elasticsearch-8.15.3", (30_000, 30_000), (600_000, None, None)),
    ],
)
def test_a_server_has_its_own_defaults_and_ranges(server, probe_timeouts, caps):
    settings = sv.Settings(server=server)
    assert (settings.probe_connect_timeout, settings.probe_handshake_timeout) == probe_timeouts
    assert settings == sv.Settings().replace(server=server) == eval(repr(settings), vars(sv))
    names = ["duration", "leader_check_timeout", "follower_check_timeout"]
    for name, cap in zip(names, caps, strict=True):
        changed = settings.replace(**{name: cap or 10**9})
        assert sv.Settings.from_file(io.StringIO(changed.to_yaml()), server=server) == changed
        if cap:
            with pytest.raises(ValueError, match=name):
                settings.replace(**{name: cap + 1})


@pytest.mark.parametrize("server", ["elasticsearch", "elasticsearch 6.8", "opensearch 7.10", "3.5"])
def test_an_unknown_server_is_refused(server):
    with pytest.raises(ValueError, match="server must be opensearch 1 to 3 or elasticsearch 7"):
        sv.Settings(server=server)


@pytest.mark.slow
def test_elasticsearch_is_labelled_only_modelled_wherever_it_is_shown():
    cluster = sv.Cluster(3, 100, sv.Settings(server="elasticsearch 8.15"))
    found, advice = simulate(cluster), sv.tune(cluster, min_gain=0, rng=1)
    [legend] = sv.plot.failover(found).get_legend().get_texts()
    title = sv.plot.failover(advice).get_legend().get_texts()[0].get_text()
    for text in (words(found), found._repr_html_(), words(advice), legend.get_text(), title):
        assert "Elasticsearch 8.15 (only modelled)" in text
    assert advice.settings.server == "elasticsearch 8.15"
    assert "elasticsearch.yml" in words(advice)
