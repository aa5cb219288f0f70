"""The simulator beside real clusters, with one set of local costs for every scenario."""

import functools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import splitvote as sv
from support import DATA
from validation.compare import distance, predict

RECORDINGS = DATA / "recordings"
SCENARIOS = json.loads((RECORDINGS / "scenarios.json").read_text())
MECHANISMS = json.loads((RECORDINGS / "mechanisms.json").read_text())


@functools.cache
def predicted(name):
    scenario = SCENARIOS[name]
    given = {key.rpartition(".")[2]: value for key, value in scenario["settings"].items()}
    return predict(scenario["nodes"], scenario["one_way_delay_ms"], sv.Settings(**given), "crash")


def assert_could_be(count, trials, happened):
    """The recorded count is no surprise at the simulated rate."""
    assert stats.binomtest(count, trials, np.mean(happened)).pvalue > 0.001


@pytest.mark.parametrize("name", SCENARIOS)
def test_times_and_terms_match_the_recording(name):
    recorded, found = pd.read_csv(RECORDINGS / f"{name}.csv"), predicted(name)
    allowed = 0.15 if name.startswith("s3") else 0.1
    assert found.unsettled == 0
    assert distance(recorded.stable_commit_ms, found.stable_commit) <= allowed
    assert found.terms.mean() == pytest.approx(recorded.terms_used.mean(), rel=0.1)


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_mechanisms_match_the_recording(name):
    trials, counts = MECHANISMS[name]["trials"], MECHANISMS[name]["trials_with"]
    found, latency = predicted(name), SCENARIOS[name]["one_way_delay_ms"]
    assert_could_be(counts.get("term_bump", 0), trials, found.term_bumps > 0)
    assert_could_be(counts["join_refused_as_voter_is_fresher"], trials, found.refused_votes > 0)
    if latency:
        # The recordings show a resend only as a second round trip before the last commit.
        def waited(trial):
            events = found.trace(trial)
            won = events.time[events.event == "leader"].max()
            return found.stable_commit[trial] - won >= 4 * latency

        slow = [found.resends[trial] > 0 and waited(trial) for trial in range(2000)]
        assert_could_be(counts["final_publication_took_extra_round_trip"], trials, slow)


def own_recording(name, nodes, latency, failure):
    settings = sv.Settings.from_file(RECORDINGS / f"{name}.yml")
    return pd.read_csv(RECORDINGS / f"{name}.csv"), predict(nodes, latency, settings, failure)


@pytest.mark.parametrize("name", ["advised_a_n3_d100", "advised_b_n3_d100"])
def test_advised_settings_do_on_a_real_cluster_what_was_predicted(name):
    recorded, found = own_recording(name, 3, 100, "crash")
    assert distance(recorded.stable_commit_ms, found.stable_commit) <= 0.1
    assert found.terms.mean() == pytest.approx(recorded.terms_used.mean(), rel=0.1)


def test_a_silent_leader_matches_the_recording():
    recorded, found = own_recording("silent_n5_d25", 5, 25, "silent")
    assert distance(recorded.first_leader_ms, found.first_leader) <= 0.05
    assert_could_be((recorded.term_bumps > 0).sum(), len(recorded), found.term_bumps > 0)
    assert distance(recorded.stable_commit_ms, found.stable_commit) <= 0.1
    for bumped in (False, True):
        real = recorded.stable_commit_ms[(recorded.term_bumps > 0) == bumped]
        assert distance(real, found.stable_commit[(found.term_bumps > 0) == bumped]) <= 0.05
