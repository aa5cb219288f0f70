import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import splitvote as sv
from support import DATA


@pytest.fixture(scope="module")
def ds():
    return sv.sweep([3, 5], range(10, 201, 10), [100, 10_000], 10_000, rng=1)


def svg(ax):
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(text := io.StringIO(), format="svg")
    return text.getvalue()


def draws(ax, values):
    return any(np.array_equal(line.get_ydata(), values) for line in ax.lines)


def test_contention_draws_every_curve_with_units(ds):
    ax, first = sv.plot.contention(ds), ds.sel(n=3, m_min=100)
    assert (len(ax.figure.axes), ax.get_title()) == (4, "n = 3, Mmin = 100 ms")
    assert all(
        draws(ax, first[v]) for v in ("estimate", "exact", "contested_bound", "linear_bound")
    )
    assert all(text in svg(ax) for text in ("margin δ (ms)", "a bound says nothing"))


def test_tightness_is_bound_over_truth(ds):
    piece = ds.sel(n=5, m_min=10_000)
    assert draws(sv.plot.tightness(piece), piece.linear_bound / piece.exact)


def test_the_heat_map_has_a_cell_for_each_point(ds):
    cells = sv.plot.heatmap(ds.sel(n=5), "exact").images[0].get_array()
    assert np.array_equal(cells, ds.exact.sel(n=5).T)


@pytest.mark.parametrize("plot", [sv.plot.contention, sv.plot.tightness, sv.plot.heatmap])
@pytest.mark.parametrize("cut", [{"n": 0}, {"n": [1], "delta": [5, 2]}, {"n": 0, "delta": 0}])
def test_a_sliced_dataset_is_drawn_on_the_callers_axes(ds, plot, cut):
    _, ax = plt.subplots()
    assert plot(ds.isel(cut), ax=ax) is ax
    assert "margin δ (ms)" in svg(ax)


def test_a_survival_curve_keeps_unsettled_trials_and_its_label_stays_text():
    label = r"_$\nonsense$ 5%"
    ax = sv.plot.failover({label: [100, 300, 300, np.inf]})
    x, y = ax.lines[0].get_data()
    assert (list(x), list(y)) == ([0, 100, 300, 315], [1, 0.75, 0.25, 0.25])
    assert f"{label} (1 of 4 unsettled)" in svg(ax)


def test_a_timeline_has_a_lane_for_each_node_and_marks_each_election():
    trace = sv.simulate_failover(sv.Cluster(5, 25), 1, rng=1).trace(0)
    ax = sv.plot.timeline(trace)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [f"node {i}" for i in range(5)]
    assert draws(ax, trace.node[trace.event == "election"])


def test_a_node_with_no_event_has_its_lane_and_data_nodes_are_named():
    cluster, pause = (
        sv.Cluster(3, 1, leader=0, data_nodes=1),
        [sv.faults.Freeze(0), sv.faults.Heal(50)],
    )
    ax = sv.plot.timeline(sv.simulate_failover(cluster, 1, failure=pause, rng=1).trace(0))
    lanes = [tick.get_text() for tick in ax.get_yticklabels()]
    assert lanes == ["node 0", "node 1", "node 2", "data node 3"]


def width(ax, start, end):
    """The share of the axes that these times take up."""
    return np.ptp((ax.transData - ax.transAxes).transform([(start, 0), (end, 0)])[:, 0])


def test_a_timeline_folds_the_waits_before_and_after_a_silent_leaders_election():
    found = sv.simulate_failover(sv.Cluster(3, 25), 1, failure="silent", rng=1)
    trace = found.trace(0)
    ax, noticed = sv.plot.timeline(trace), trace.time[trace.event == "candidate"].min()
    assert ax.get_xlim()[0] == 0 < found.serving[0] < ax.get_xlim()[1]
    assert width(ax, noticed, found.stable_commit[0]) > 0.5
    assert len([text for text in ax.texts if text.get_text().endswith(" s")]) == 2


@pytest.mark.parametrize("is_real", [False, True])
def test_a_timeline_shows_both_ends_of_a_loop_and_counts_the_rest(is_real):
    if is_real:
        trace = sv.read_logs(DATA / "logs/h3_n5_d1_compute150_info").trace(1)
    else:
        trace = sv.simulate_failover(sv.Cluster(5, 1, compute=150), 1, rng=2).trace(0)
    ax, last = sv.plot.timeline(trace), trace.term.max()
    labels = [text.get_text() for text in ax.texts if text.get_text()]
    [folded] = (int(label.split()[0].replace(",", "")) for label in labels if "terms" in label)
    assert 200 < last - trace.term.min() - 30 < folded < last - trace.term.min()
    assert str(last) in labels
    assert len(labels) < 20
    assert width(ax, 0, 300) > 0.15


def test_a_real_trace_keeps_its_names_through_csv():
    trace = sv.read_logs(DATA / "logs/h1_n5_d1_compute50_debug").trace(2)
    for table in (trace, pd.read_csv(io.StringIO(trace.to_csv()))):
        ax = sv.plot.timeline(table)
        assert [tick.get_text() for tick in ax.get_yticklabels()] == [f"node-{i}" for i in "12345"]
        assert draws(ax, trace.node[trace.event == "election"])


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_the_legend_fits_the_callers_figure(ds, layout):
    figure, ax = plt.subplots(layout=layout)
    sv.plot.contention(ds, ax=ax)
    figure.draw_without_rendering()
    assert figure.bbox.count_contains(ax.get_legend().get_window_extent().corners()) == 4


def test_survival_curves_are_labelled_by_the_settings_that_differ():
    clusters = [sv.Cluster(3, 25, sv.Settings(duration=time)) for time in (500, 2000)]
    ax = sv.plot.failover([sv.simulate_failover(cluster, 8, rng=1) for cluster in clusters])
    labels = [text.get_text().splitlines()[1] for text in ax.get_legend().get_texts()]
    assert labels == ["duration 500ms", "duration 2s"]
