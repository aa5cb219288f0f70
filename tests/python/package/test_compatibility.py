"""What was released keeps working. Add to the stored files; never change what is in them."""

import argparse
import dataclasses
import inspect
import pickle

import numpy as np
import pytest

import splitvote as sv
from splitvote._cli import _parser
from support import DATA


def signature(function):
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values()]
    return str(inspect.Signature(bare))


def public_names():
    for module in (sv, sv.plot, sv.prevote, sv.faults):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isfunction(thing):
                yield path + signature(thing)
            elif inspect.isclass(thing):
                yield from members(path, thing)
    [commands] = (a for a in _parser()._actions if isinstance(a, argparse._SubParsersAction))
    for command, parser in commands.choices.items():
        yield from (f"splitvote {command} {flag}" for flag in flags(parser))


def flags(parser):
    return ([action.metavar, *action.option_strings][-1] for action in parser._actions)


def members(path, kind):
    made_by_us = kind in (sv.Advice, sv.Failovers, sv.prevote.Refusal, sv.faults.Fault)
    made_by_us |= kind in (sv.History, sv.Finding, sv.Calibration, sv.Cost, sv.RoundCount)
    made_by_us |= kind in (sv.Check, sv.Prediction, sv.Report, sv.Wait)
    yield path if made_by_us else path + signature(kind)
    fields = (
        [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    ours = (base for base in kind.__mro__ if base.__module__.startswith("splitvote"))
    for name in sorted({*fields, *(name for base in ours for name in vars(base))}):
        if not name.startswith("_"):
            member = getattr(kind, name, None)
            yield f"{path}.{name}{signature(member) if inspect.isroutine(member) else ''}"


def test_the_public_names_and_signatures_are_pinned():
    assert list(public_names()) == (DATA / "stored/interface.txt").read_text().splitlines()


def values():
    cluster = sv.Cluster(2, [[0, sv.LogNormal(1, 2)], [sv.Samples([1, 2]), 0]], sv.Settings(7))
    node, response = sv.prevote.Node(1, False), sv.prevote.Response(3, 2, 1)
    return [
        cluster,
        sv.Round([1, 2**63], [-5, 0]),
        sv.BackOff(sv.Settings(), 3),
        sv.Estimate.from_counts(3, 10),
        sv.prevote.Collector(response, node),
        sv.prevote.AcceptedState(1, 2, [0], [0, 1]),
    ]


@pytest.mark.parametrize("value", values(), ids=lambda value: type(value).__name__)
def test_values_are_immutable_hashable_and_picklable(value):
    assert {pickle.loads(pickle.dumps(value))} == {value}
    with pytest.raises(AttributeError):
        setattr(value, dataclasses.fields(value)[0].name, 1)


def test_pickles_of_the_first_release_open():
    stored, advice, quantile = pickle.loads((DATA / "stored/values_v1.pickle").read_bytes())
    assert stored == values()
    assert advice.before.quantile(0.5) == quantile
    assert np.ptp(quantile.confidence_interval()) > 0
    assert advice.reason[:20] in repr(advice)


def test_failovers_of_an_earlier_model_say_what_they_cannot_do():
    found = pickle.loads((DATA / "stored/values_v1.pickle").read_bytes())[1].before
    for old in (found, pickle.loads(pickle.dumps(found))):
        assert (old.model_version, old.has_quorum) == (1, True)
        assert np.isnan(old.to_dataframe().serving).all()
        assert "come from version 1 of the model" in " ".join(repr(old).split())
        with pytest.raises(ValueError, match="cannot be replayed"):
            old.trace(0)
        with pytest.raises(ValueError, match="did not record it"):
            old.quantile(0.5, "serving")


def scripted():
    settings = sv.Settings(server="elasticsearch 8.15")
    cluster = sv.Cluster.in_zones({"a": 2, "b": 1}, 1, [2, 3], settings=settings, data_nodes=1)
    who = [0, sv.faults.LEADER]
    kinds = [sv.faults.Crash, sv.faults.Start, sv.faults.Freeze, sv.faults.Exclude]
    script = [kind(who) for kind in kinds] + [sv.faults.Loss("a", 0.1), sv.faults.Slow(0, disk=9)]
    return cluster, (*script, sv.faults.Partition("a", "b"), sv.faults.Heal(5))


def test_pickles_of_the_second_model_open():
    found = pickle.loads((DATA / "stored/values_v2.pickle").read_bytes())
    assert (found.cluster, found.failure) == scripted()
    assert "serving again" in repr(found)


def test_the_first_pickles_of_logs_open_and_still_calibrate():
    history, fit = pickle.loads((DATA / "stored/logs_v1.pickle").read_bytes())
    assert list(history.elections.duration) == [190, 283, 203, 165, 801]
    assert (history.findings[0].kind, history.findings[0].severity) == ("crash", "warning")
    assert (fit.failures, fit.cluster.compute.median_range[0]) == (("crash",), 0)
    assert history.findings[0].text[:20] in repr(history)
    assert "leader" in set(history.trace(0).event)
    assert fit.explained
    assert "inferred" in repr(fit)
    assert sv.calibrate(history, fit.cluster, rng=1).costs["compute"].high < 100


def test_pickles_keep_what_was_read_from_files_and_numbers_of_rounds():
    cluster, exact, sampled = pickle.loads((DATA / "stored/files_v1.pickle").read_bytes())
    assert "duration: 1s, from values.yaml, extraEnvs" in cluster.settings.provenance
    assert "extraEnvs:" in sv.tune(cluster, failure="silent", rng=1).to_dict()["lines"]
    assert exact.mean() == 2
    anew = sv.rounds_until_uncontested(
        sv.BackOff(sv.Settings(), 3), 75, 1000, rng=1, generator="pcg"
    )
    assert (sampled, sampled.sf(20), sampled.generator) == (anew, anew.sf(20), None)
    assert sampled.mean().confidence_interval().low > 3


def test_an_adversarys_rounds_keep_their_bounds_and_their_tail_if_they_were_recorded():
    old, new = (pickle.loads((DATA / f"stored/adversary_v{v}.pickle").read_bytes()) for v in (1, 2))
    assert old == new
    assert (old.sf(2), old.mean()) == (new.sf(2), new.mean())
    truth = sv.contested_probability(sv.Round.equal(2, 150), 20) ** 15
    assert new.sf(15) == pytest.approx(truth, rel=0.1, abs=0)
    assert sv.plot.rounds(new, m_min=150).has_data()
    assert sv.plot.rounds(old).has_data()
    with pytest.raises(ValueError, match="Sample again"):
        old.sf(15)
    with pytest.raises(ValueError, match="does not record the adversary's bounds"):
        sv.plot.rounds(old, m_min=150)


def test_a_function_that_was_pickled_before_it_moved_opens():
    stored = b"csplitvote._timers.round\ncontested_probability\n."
    assert pickle.loads(stored) is sv.contested_probability


def test_advice_keeps_its_headroom_and_old_default_costs_are_unknown():
    advice = pickle.loads((DATA / "stored/advice_v2.pickle").read_bytes())
    assert 50 < advice.headroom_before["compute"] < 100
    assert "compute time at which a crash loops" in repr(advice)
    old = pickle.loads((DATA / "stored/values_v1.pickle").read_bytes())[1]
    assert np.isnan(old.headroom_after["compute"])
    assert (
        "No cost was given for disk" in sv.tune(old.before.cluster.replace(latency=1), rng=1).reason
    )


def test_the_first_pickles_with_findings_open():
    prediction, table, advice = pickle.loads((DATA / "stored/answers_v1.pickle").read_bytes())
    assert (prediction.verdict, prediction.failovers[0].failure) == ("missed", "silent")
    assert prediction.findings[0].numbers["limit"] == 5000
    assert table.to_dataset().nodes.values.tolist() == [3, 5]
    assert [part.before.failure for part in (advice, *advice.others)] == ["silent", "crash"]
    for answer in (prediction, table, advice):
        assert answer.findings[0].text[:20] in repr(answer)
        assert answer.to_dict()["findings"][0]["kind"] == answer.findings[0].kind


def test_stored_trials_of_the_second_model_say_that_they_are_old():
    old = pickle.loads((DATA / "stored/stuck_leader_v2.pickle").read_bytes())
    new = sv.simulate_failover(old.cluster, old.trials, failure=old.failure, rng=old.seed)
    assert (old.leaderless.max(), new.unsettled) == (0, 2)
    for found in (old, new):
        kinds = [finding.kind for finding in pickle.loads(pickle.dumps(found)).findings]
        assert ("old_model" in kinds) == (found is old)


def test_the_first_pickles_of_a_set_of_fitted_clusters_open():
    history, fit = pickle.loads((DATA / "stored/fits_v1.pickle").read_bytes())
    assert len(set(fit.clusters)) > 20
    assert fit.explained
    assert sv.calibrate(history, rng=1).explained


def test_the_first_pickles_of_causes_and_reports_open_and_so_do_older_histories():
    history, advice, report = pickle.loads((DATA / "stored/causes_v1.pickle").read_bytes())
    assert [found.cause for found in history.findings[:2]] == [None, "out_of_memory"]
    assert list(history.skipped) == ["heap/expect.json"]
    assert "no bearing" in repr(advice)
    assert report.incidents.outage.tolist() == [62_759]
    assert "idx-b, stopped answering" in report.to_html()
    older, fit = pickle.loads((DATA / "stored/fits_v1.pickle").read_bytes())
    assert (older.findings[0].cause, fit.to_dict()["skipped"]) == (None, [])
    assert [each["file"] for each in older.to_dict()["skipped"]] == list(older.skipped)
    assert "No leader" not in sv.plot.timeline(older.trace()).get_title()
    assert "elections among" in repr(older)


def test_a_pickled_cluster_remembers_its_zones_and_its_data_nodes_checks():
    cluster = pickle.loads((DATA / "stored/followers_v1.pickle").read_bytes())
    verdicts = sv.check(cluster, quantile=0.5, rng=1).table.verdict
    assert (verdicts["zone"], verdicts["pause"]) == ("unknown", "missed")


def test_the_first_pickles_of_checks_races_and_waits_open():
    check, race, wait, failovers = pickle.loads((DATA / "stored/designs_v1.pickle").read_bytes())
    assert (check.table.verdict["silent"], "<failure " in check.to_junit()) == ("missed", True)
    assert "silent is missed" in repr(check)
    assert sv.contested_probability(race, 10) == 0.5
    assert (wait.schedule.growth, wait.ppf(0.5).confidence_interval().high < 200) == (2, True)
    assert (repr(failovers.cluster.latency), *set(failovers.dropped)) == ("randint(1, 3)", 1)
