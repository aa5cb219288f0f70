"""Sweeps and headroom, against single simulations."""

import dataclasses
import math
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import xarray

import splitvote as sv
from splitvote._failover.scenario import Scenario
from splitvote._failover.sweep.key import STORED, key
from support import DATA

CLUSTER = sv.Cluster(3, 1)
AXES = {"nodes": [3, 5], "compute": [10, 100], "initial_timeout": ["100ms", "2s"]}
STUDY = {"cluster": CLUSTER, "axes": AXES, "trials": 100, "quantiles": [0.5, 0.9], "rng": 1}


@pytest.fixture(scope="module")
def ds():
    return sv.sweep_failover(**STUDY)


@pytest.fixture
def simulated(monkeypatch):
    """The number of trials in each task that is run from now on."""
    sizes, run = [], Scenario.run
    monkeypatch.setattr(Scenario, "run", lambda *given: sizes.append(len(given[1])) or run(*given))
    return sizes


def test_each_point_is_what_a_single_simulation_gives(ds):
    for nodes, compute, timeout in ds.terms.to_series().index:
        cluster = sv.Cluster(nodes, 1, sv.Settings(timeout), compute=compute)
        alone = sv.simulate_failover(cluster, 100, rng=1)
        point = ds.sel(nodes=nodes, compute=compute, initial_timeout=timeout, quantile=0.9)
        for of in ("serving", "stable_commit", "leaderless"):
            quantile = alone.quantile(0.9, of)
            found = [point[of + end].item() for end in ("", "_low", "_high")]
            assert found == [quantile.value, *quantile.confidence_interval()]
        assert (point.terms, point.unsettled) == (alone.terms.mean(), alone.unsettled)
        assert point.looping == (alone.terms >= 20).sum()


def test_any_argument_can_be_an_axis_and_survives_netcdf(tmp_path):
    axes = {
        "cluster": {"flat": CLUSTER, "zones": sv.Cluster.in_zones({"a": 2, "b": 1}, 0.2, 5)},
        "disk": [sv.LogNormal(5, 20), "50ms"],
        "server": ["OpenSearch 2.11", "elasticsearch 8"],
        "failure": ["crash", "silent"],
        "leader": [None, 0],
        "leader_check_retry_count": 1,
    }
    ds = sv.sweep_failover(CLUSTER, axes, 16, rng=1)
    ds.to_netcdf(tmp_path / "sweep.nc")
    xarray.testing.assert_identical(xarray.load_dataset(tmp_path / "sweep.nc"), ds)
    settings = sv.Settings(server="opensearch 2.11", leader_check_retry_count=1)
    cluster = axes["cluster"]["zones"].replace(disk=axes["disk"][0], settings=settings, leader=0)
    point = ds.sel(cluster="zones", disk=5, server="opensearch 2.11", failure="silent", leader="0")
    alone = sv.simulate_failover(cluster, 16, failure="silent", rng=1)
    assert point.serving.sel(quantile=0.5).item() == alone.quantile(0.5, "serving").value


def test_points_that_never_settle_or_have_no_quorum_are_infinite():
    with pytest.warns(RuntimeWarning, match="at 1 of 3 points"):
        ds = sv.sweep_failover(
            CLUSTER.replace(compute=1000), {"nodes": [2, 3, 5]}, 8, horizon="5s", rng=1
        )
    assert np.isinf(ds.serving.sel(quantile=0.5)).values.tolist() == [True, False, True]
    assert [ds[name].values.tolist() for name in ("no_quorum", "looping")] == [[8, 0, 0], [0, 0, 8]]


@pytest.mark.slow
def test_executors_and_dask_give_the_same(ds, client):
    with ThreadPoolExecutor(2) as pool:
        for executor in (pool, client):
            xarray.testing.assert_identical(sv.sweep_failover(**STUDY, executor=executor), ds)


@pytest.mark.parametrize(
    ("change", "new_trials"),
    [
        ({"rng": None}, 0),
        ({"quantiles": 0.25}, 0),
        ({"axes": AXES | {"nodes": [4, 5]}}, 400),
        ({"trials": 120}, 8 * 24),
        ({"cluster": CLUSTER.replace(disk=[1, 2])}, 800),
        ({"down": 0, "horizon": "1m"}, 800),
    ],
)
@pytest.mark.slow
def test_a_checkpoint_is_reused_for_the_same_points_only(change, new_trials, tmp_path, simulated):
    expected = sv.sweep_failover(**STUDY | change | {"rng": 1})
    sv.sweep_failover(**STUDY, checkpoint=tmp_path / "a.db")
    simulated.clear()
    found = sv.sweep_failover(**STUDY | change, checkpoint=tmp_path / "a.db")
    xarray.testing.assert_identical(found, expected)
    assert sum(simulated) == new_trials


def test_an_interrupted_sweep_resumes(ds, tmp_path, monkeypatch, simulated):
    monkeypatch.setattr(sv._execution, "LARGEST_TASK", 2**27)
    with monkeypatch.context() as patch:
        run = Scenario.run
        patch.setattr(
            Scenario, "run", lambda *given: run(*given) if sum(simulated) < 500 else 1 / 0
        )
        with pytest.raises(ZeroDivisionError):
            sv.sweep_failover(**STUDY, checkpoint=tmp_path / "a.db")
    simulated.clear()
    xarray.testing.assert_identical(sv.sweep_failover(**STUDY, checkpoint=tmp_path / "a.db"), ds)
    assert 0 < sum(simulated) < 400


def test_the_first_stored_checkpoint_opens_and_others_are_refused(tmp_path, simulated):
    path, study = tmp_path / "a.db", STUDY | {"trials": 8}
    shutil.copy(DATA / "stored/checkpoint_v1_failover.db", path)

    def rows():
        with closing(sqlite3.connect(path)) as db:
            return set(db.execute("SELECT * FROM failovers"))

    old = rows()
    stored = sv.sweep_failover(**study, checkpoint=path)
    assert len(simulated) == len(old)  # since they are of an earlier model
    assert rows() > old
    xarray.testing.assert_allclose(stored, sv.sweep_failover(**study))
    with pytest.raises(ValueError, match="seed 1, not 2"):
        sv.sweep_failover(**study | {"rng": 2}, checkpoint=path)
    with pytest.raises(ValueError, match="is a checkpoint of sweep_failover"):
        sv.sweep(3, 1, 9, 10, checkpoint=path)
    for change in ("'A' || substr(tally, 3) || 'A'", "substr(tally, 5)"):
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(f"UPDATE failovers SET tally = {change}")
        with pytest.raises(ValueError, match="is damaged"):
            sv.sweep_failover(**study, checkpoint=path)


@pytest.mark.parametrize(
    ("axes", "cause"),
    [
        ({"node": [3]}, "'nodes'"),
        ({"nodes": []}, "empty"),
        ({"duration": [2000, "2s"]}, "repeated"),
        ({"nodes": [3, 0]}, "nodes must be from 1"),
        ({"initial_timeout": ["1m"]}, "initial_timeout"),
        ({"latency": [[[0, 1], [1, 0]]]}, "a dict from labels"),
        ({"compute": range(1000), "disk": range(1000)}, "limit"),
    ],
)
def test_a_bad_axis_is_refused_before_any_file_is_made(axes, cause, tmp_path):
    with pytest.raises((ValueError, TypeError), match=cause):
        sv.sweep_failover(CLUSTER, axes, checkpoint=tmp_path / "a.db")
    assert not list(tmp_path.iterdir())


def test_a_curve_draws_the_quantile_in_seconds(ds):
    ax = sv.plot.failover_curve(ds, "compute", quantile=0.5)
    wanted = ds.serving.sel(nodes=5, initial_timeout=100, quantile=0.5).values / 1000
    assert any(np.array_equal(line.get_ydata(), wanted) for line in ax.lines)
    curves = [line for line in ax.lines if len(line.get_xdata())]
    assert (ax.get_xlabel(), len(curves)) == ("compute (ms)", 4)
    with pytest.raises(ValueError, match=r"\[0.5, 0.9\]"):
        sv.plot.failover_curve(ds, quantile=0.99)


def test_a_curve_hides_no_zero_no_open_interval_and_no_unsettled_point():
    axes = {"compute": [1, 1000, 2000], "nodes": [5, 7], "failure": ["crash", "rejoin"]}
    ax = sv.plot.failover_curve(sv.sweep_failover(CLUSTER, axes, 8, horizon="3s", rng=1))
    assert ax.get_yscale() == "linear"
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == ax.get_ylim()[1]
    marks = [tuple(xy) for line in ax.lines if line.get_marker() == "^" for xy in line.get_xydata()]
    assert len(set(marks)) == len(marks) == 4


def test_numbers_as_labels_stay_numbers():
    ds = sv.sweep_failover(CLUSTER, {"nodes": {30: 3, 10: 5}}, 8, rng=1)
    assert ds.nodes.values.tolist() == [30, 10]


def test_a_map_marks_the_cells_that_loop(ds):
    three, five = sv.plot.failover_map(ds, "compute", "initial_timeout").figure.axes[:2]
    assert not three.patches
    assert [tuple(patch.get_center()) for patch in five.patches] == [(1, 0)]
    assert np.array_equal(five.images[0].get_array().T, ds.serving.sel(nodes=5, quantile=0.9))


@pytest.mark.parametrize(
    ("nodes", "cost"), [(5, "compute"), (3, "compute"), (3, "latency"), (3, "disk")]
)
@pytest.mark.slow
def test_the_limit_is_met_below_the_headroom_and_passed_above(nodes, cost):
    cluster = sv.Cluster(nodes, 1)
    found = sv.headroom(cluster, cost, limit="3s", rng=1)
    changed = (cluster.replace(**{cost: k * found}) for k in (0.85, 1.15))
    below, above = (sv.simulate_failover(c, rng=2).quantile(0.99, "serving").value for c in changed)
    assert below < 3000 < above


@pytest.mark.slow
def test_headroom_keeps_the_shape_of_what_was_given():
    found = sv.headroom(sv.Cluster(3, 1, compute=sv.LogNormal(10, 40)), "compute", "8s", rng=1)
    assert found == pytest.approx(8000 / 4, rel=0.15)
    near, far = (sv.Cluster.in_zones({"a": 2, "b": 1}, k, 10 * k) for k in (1, 4))
    assert sv.headroom(near, "latency", "3s", rng=1) == sv.headroom(far, "latency", "3s", rng=1)


def test_headroom_is_nothing_or_endless_where_the_cost_does_not_decide():
    cases = [(CLUSTER, "20ms", "even with no compute"), (sv.Cluster(2, 1), "1m", "no quorum")]
    for cluster, limit, why in cases:
        with pytest.warns(RuntimeWarning, match=why):
            assert sv.headroom(cluster, "compute", limit, rng=1) == 0
    pause = [sv.faults.Freeze(sv.faults.LEADER), sv.faults.Heal(100)]
    for failure in (pause, "rejoin"):
        assert sv.headroom(CLUSTER, "compute", "5s", failure=failure, trials=20, rng=1) == math.inf


def test_a_resumed_sweep_is_paced_by_the_trials_that_are_left(tmp_path, monkeypatch):
    grid = {"cluster": sv.Cluster(3, 1), "axes": {"disk": [1, 2]}, "checkpoint": tmp_path / "a.db"}
    sv.sweep_failover(**grid, trials=80, rng=1)
    monkeypatch.setattr(sv._pace, "FIRST_LOOK", 0)
    monkeypatch.setattr(sv._pace, "LONG", -1)
    with pytest.warns(RuntimeWarning, match="At this pace 16 trials"), ThreadPoolExecutor() as pool:
        sv.sweep_failover(**grid, trials=88, rng=1, executor=pool)


@pytest.mark.parametrize(("trials", "is_open"), [(367, True), (368, False)])
def test_a_quantile_with_no_upper_limit_is_marked_and_not_shaded(trials, is_open):
    ds = sv.sweep_failover(sv.Cluster(3, 1), {"disk": [1, 2]}, trials, rng=1)
    ax = sv.plot.failover_curve(ds)
    assert any("no upper limit" in label for label in ax.get_legend_handles_labels()[1]) == is_open
    band_top = ax.collections[-1].get_paths()[0].vertices[:, 1].max()
    assert (band_top == ds.serving.max() / 1000) == is_open


def test_plots_of_a_sweep_over_a_script_show_the_time_without_a_leader():
    late = [sv.faults.Crash(sv.faults.LEADER, at="2m")]
    by_axis = {"disk": [1, 2], "failure": {"late": late}}
    sweeps = [
        sv.sweep_failover(CLUSTER, {"disk": [1, 2]}, 20, failure=late, rng=1),
        sv.sweep_failover(CLUSTER, by_axis, 20, rng=1),
    ]
    stored = sweeps[0].copy()
    del stored.attrs["headline"]  # as in a file from before 0.3
    for ds in (*sweeps, stored):
        drawn = sv.plot.failover_curve(ds, "disk", quantile=0.5).lines[0].get_ydata()
        assert list(1000 * drawn) == pytest.approx(ds.leaderless.sel(quantile=0.5).values.ravel())


def every_kind_of_value():
    zoned = sv.Cluster.in_zones({"a": 2, "b": 1}, sv.LogNormal(1, 2), [2, 3], data_nodes=1)
    f = sv.faults
    script = [kind([0, f.LEADER]) for kind in (f.Crash, f.Start, f.Freeze, f.Exclude)]
    script += [f.Loss("a", 0.1), f.Slow(0, disk=9), f.Partition("a", "b"), f.Heal(5)]
    return Scenario.of(zoned, script, [1], "1m", 7)


def test_a_checkpoints_key_is_pinned_for_this_model():
    assert key(every_kind_of_value()) == (
        "39473be54b2de436832979a6537baa9f3edd0ecf0713c7fe46ef79e287e3f88e",
    )


def test_a_checkpoints_key_has_every_field_that_decides_a_trial():
    assert set(STORED) >= {getattr(sv.faults, name) for name in sv.faults.__all__[1:]} - {
        sv.faults.Fault
    }
    for kind, (_, stored) in STORED.items():
        fields = {field.name for field in dataclasses.fields(kind)} - {"median_range"}
        # A table's digest covers all its numbers.
        assert set(stored) == ({"digest"} if "chances" in fields else fields)
