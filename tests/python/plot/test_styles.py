"""Every plot in one column of a paper, in somebody else's style."""

from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pytest
from cycler import cycler
from matplotlib.colors import to_hex, to_rgb
from matplotlib.text import Text

import splitvote as sv

CYCLE = ["#ff8888", "#88ff88", "#8888ff", "#ffff88"]
STYLE = [
    "dark_background",
    {"figure.figsize": (3.3, 2.5), "axes.prop_cycle": cycler(color=CYCLE), "image.cmap": "magma"},
]


def timers():
    return sv.sweep([3, 5], np.geomspace(1, 1000, 13), [1000, 10_000], 2000, rng=1)


def clusters():
    axes = {"compute": [10, 30, 300], "initial_timeout": [100, 2000]}
    return sv.sweep_failover(sv.Cluster(5, 1), axes, 20, horizon="10s", rng=1)


def failovers(failure="crash"):
    return sv.simulate_failover(sv.Cluster(3, 25), 200, failure=failure, rng=1)


def back_off():
    return sv.rounds_until_uncontested(sv.BackOff(sv.Settings(), 3), 75, 1000, rng=1)


PLOTS = {
    "contention": lambda: sv.plot.contention(timers().sel(m_min=1000)),
    "tightness": lambda: sv.plot.tightness(timers().sel(m_min=1000)),
    "heatmap": lambda: sv.plot.heatmap(timers().sel(n=5)),
    "rounds": lambda: sv.plot.rounds(back_off()),
    "failover": lambda: sv.plot.failover(failovers(), failovers("silent")),
    "failover_curve": lambda: sv.plot.failover_curve(clusters()),
    "failover_map": lambda: sv.plot.failover_map(clusters()),
    "timeline": lambda: sv.plot.timeline(failovers("silent").trace(0)),
}


@pytest.fixture(params=sv.plot.__all__)
def ax(request):
    with plt.style.context(STYLE):
        ax = PLOTS[request.param]()
        ax.figure.draw_without_rendering()
        yield ax


@pytest.mark.slow
def test_colours_are_the_styles_and_show_on_black(ax):
    texts = [text for text in ax.figure.findobj(Text) if text.get_text() and text.get_visible()]
    colours = {to_hex(artist.get_color()) for artist in [*ax.lines, *texts]}
    assert all(colour in CYCLE or len(set(to_rgb(colour))) == 1 for colour in colours)
    assert min(max(to_rgb(colour)) for colour in colours) > 0.3
    assert colours & set(CYCLE) or ax.images[0].get_cmap().name == "magma"


@pytest.mark.slow
def test_all_fits_the_column_and_no_ticks_collide(ax):
    drawn = ax.figure.get_tightbbox()
    assert tuple(ax.figure.get_size_inches()) == (3.3, 2.5)
    assert (drawn.min > -0.02).all()
    assert (drawn.max < (3.32, 2.52)).all()
    for axis in (ax.xaxis, ax.yaxis):
        low, high = sorted(axis.get_view_interval())
        ticks = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
        boxes = [tick.label1.get_window_extent() for tick in ticks]
        assert len(boxes) >= 2
        assert not any(a.overlaps(b) for a, b in pairwise(boxes))


@pytest.mark.slow
def test_the_legend_is_small_and_an_ordinary_one(ax):
    legend = ax.get_legend()
    box, labels = legend.get_window_extent(), [text.get_text() for text in legend.get_texts()]
    assert not ax.figure.legends
    assert np.prod(box.size) < 0.25 * np.prod(ax.figure.bbox.size)
    moved = ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    assert [text.get_text() for text in moved.get_texts()] == labels
    assert moved.get_window_extent().x0 > ax.bbox.x1


def test_series_differ_in_more_than_colour():
    ax = sv.plot.contention(timers().sel(m_min=1000), hue="n")
    looks = [
        (line.get_marker(), line.get_linestyle()) for line in ax.lines if len(line.get_xdata())
    ]
    bounds = [look for look in looks if look[1] in ("--", ":")]
    assert len(set(bounds)) == len(bounds) == 4


def test_the_axes_own_cycle_and_background_count_too():
    _, ax = plt.subplots(subplot_kw={"facecolor": "black"})
    ax.set_prop_cycle(color=CYCLE)
    sv.plot.contention(timers().sel(n=5, m_min=1000), ax=ax)
    colours = {line.get_label().split()[0]: to_hex(line.get_color()) for line in ax.lines}
    assert (colours["exact"], colours["contestedBound"]) == ("#ffffff", CYCLE[1])


@pytest.mark.parametrize(
    ("limits", "labels"),
    [
        ((1, 1000), ["1", "10", "100", "1,000"]),
        ((10, 200), ["10", "20", "50", "100", "200"]),
        ((100, 140), ["100", "110", "120", "130", "140"]),
    ],
)
def test_a_log_axis_has_round_ticks_at_any_zoom(limits, labels):
    ax = sv.plot.contention(timers().sel(n=5, m_min=1000))
    ax.set_xlim(limits)
    assert [label.get_text() for label in ax.get_xticklabels()] == labels


def test_a_label_stays_text_in_a_new_legend():
    ax = sv.plot.failover({r"_$\nonsense$": [1, 2]})
    [text] = ax.legend().get_texts()
    ax.figure.draw_without_rendering()
    assert text.get_text() == r" _\$\nonsense\$"


def test_a_map_over_a_logarithmic_axis_has_round_ticks_in_the_right_cells():
    ds = sv.sweep(5, np.geomspace(10, 10_000, 19), [10**5, 10**6], method="exact")
    ax = sv.plot.heatmap(ds)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["10", "100", "1,000", "10,000"]
    assert ax.get_xticks() == pytest.approx([0, 6, 12, 18])


@pytest.mark.slow
def test_crosses_and_hollow_marks_show_in_a_style_without_edges():
    with plt.style.context("seaborn-v0_8"):
        drawn = [PLOTS[name]() for name in ("timeline", "failover_map", "tightness")]
    lines = [line for ax in drawn for line in ax.lines if line.get_marker() not in ("", "None")]
    assert min(line.get_markeredgewidth() for line in lines) > 0


def test_a_second_plot_hides_nothing_of_the_first_and_the_shade_is_no_data():
    ds, (_, axes) = timers().sel(m_min=10_000), plt.subplots(1, 2, sharey=True)
    for n, ax in zip([3, 5], axes, strict=True):
        sv.plot.contention(ds.sel(n=n), ax=ax, curves="exact")
    assert axes[0].get_ylim()[0] < ds.exact.min()
    axes[0].autoscale()
    assert axes[0].get_ylim()[1] < 10
    ax = sv.plot.rounds(sv.rounds_until_uncontested(sv.Round.equal(5, 10_000), 1))
    lowest = ax.get_ylim()[0]
    assert sv.plot.rounds(back_off(), ax=ax).get_ylim()[0] <= lowest


def test_the_legend_covers_no_curve_if_there_is_a_way():
    with plt.rc_context({"figure.figsize": (3.3, 2.5), "font.size": 8}):
        ax = sv.plot.tightness(
            sv.sweep([3, 5, 9], np.geomspace(1, 1000, 20), "10s", method="exact")
        )
    box = ax.get_legend().get_window_extent()
    points = np.concatenate(
        [line.get_transform().transform(line.get_xydata()) for line in ax.lines]
    )
    assert box.count_contains(points) == 0
