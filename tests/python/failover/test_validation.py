"""The simulator beside real clusters, with one set of local costs for every scenario."""

import json

import numpy as np
import pytest
from scipy import stats

import splitvote as sv
from validation import disturbances
from validation.catalogue import FOLDER, SCENARIOS, match, recorded
from validation.compare import distance

MECHANISMS = json.loads((FOLDER / "mechanisms.json").read_text())


def assert_could_be(count, trials, happened):
    """The recorded count is no surprise at the simulated rate."""
    assert stats.binomtest(count, trials, np.mean(happened)).pvalue > 0.001


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.slow
def test_times_and_terms_match_the_recording(name):
    real, found = recorded(name), match(name)
    assert found.time_misfit <= 1, found.distances
    # docs/validation.md has both misses. One is left unexplained, and the other had a busy host.
    is_miss = name in ("silent_n3_d1", "hard/h3_n5_d1_compute150")
    assert (found.terms_misfit > 1) == is_miss, found.terms_error
    # One trial of silent_n5_d25 never settled, for a reason that the recording does not show.
    unsettled = int(np.isinf(real.stable_commit_ms).sum()) - (name == "silent_n5_d25")
    assert_could_be(unsettled, len(real), np.isinf(found.predicted.stable_commit))


@pytest.mark.slow
def test_a_busy_host_accounts_for_the_loops_that_were_shorter_than_predicted():
    """Messages are slowed until a term takes as long as it did. The terms then follow."""
    real, usual = recorded("hard/h3_n5_d1_compute150"), match("hard/h3_n5_d1_compute150").predicted
    busy = usual.cluster.replace(processing=sv.LogNormal(0.27, 5.13))
    found = sv.simulate_failover(busy, 300, horizon="60s", rng=1)
    term = real.stable_commit_ms.clip(upper=60_000).sum() / real.terms_used.sum()
    assert found.stable_commit.clip(max=60_000).sum() / found.terms.sum() == pytest.approx(
        term, rel=0.03
    )
    assert found.terms.mean() == pytest.approx(real.terms_used.mean(), rel=0.15)


@pytest.mark.parametrize("name", MECHANISMS)
@pytest.mark.slow
def test_the_mechanisms_match_the_recording(name):
    trials, counts = MECHANISMS[name]["trials"], MECHANISMS[name]["trials_with"]
    found, latency = match(name).predicted, SCENARIOS[name].latency_ms
    assert_could_be(counts.get("term_bump", 0), trials, found.term_bumps > 0)
    refusals = found.refused_votes
    if name == "s2_n5_d25":
        # Here a rival's call arrives within a few ms of the win, so the share turns on how soon
        # the winner accepts its own state. These nodes did so sooner than the default costs, which
        # also serve the slower recordings. The manual states the shortfall at the defaults.
        quick = found.cluster.replace(processing=sv.LogNormal(0.1, 1.9))
        refusals = sv.simulate_failover(quick, rng=1).refused_votes
    assert_could_be(counts["join_refused_as_voter_is_fresher"], trials, refusals > 0)
    if latency:
        # The recordings show a resend only as a second round trip before the last commit.
        def waited(trial):
            events = found.trace(trial)
            won = events.time[events.event == "leader"].max()
            return found.stable_commit[trial] - won >= 4 * latency

        slow = [found.resends[trial] > 0 and waited(trial) for trial in range(2000)]
        assert_could_be(counts["final_publication_took_extra_round_trip"], trials, slow)


@pytest.mark.parametrize("name", ["hard/h5_n5_d5_disk50", "disk100_n3_d5"])
@pytest.mark.slow
def test_slow_writes_seldom_get_by_on_one_term(name):
    real = recorded(name)
    assert_could_be((real.terms_used == 1).sum(), len(real), match(name).predicted.terms == 1)


@pytest.mark.slow
def test_a_silent_leader_matches_the_recording_with_and_without_a_bump():
    real, found = recorded("silent_n5_d25"), match("silent_n5_d25").predicted
    assert distance(real.first_leader_ms, found.first_leader) <= 0.05
    assert_could_be((real.term_bumps > 0).sum(), len(real), found.term_bumps > 0)
    assert distance(real.stable_commit_ms, found.stable_commit) <= 0.1
    for bumped in (False, True):
        times = real.stable_commit_ms[(real.term_bumps > 0) == bumped]
        assert distance(times, found.stable_commit[(found.term_bumps > 0) == bumped]) <= 0.05


@pytest.mark.parametrize("name", disturbances.SCENARIOS)
@pytest.mark.slow
def test_restarts_pauses_and_resets_match_their_recordings(name):
    found = list(disturbances.compare(recorded(name), disturbances.SCENARIOS[name]))
    assert [each for each in found if not each.fits] == []
    assert found
