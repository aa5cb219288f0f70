import numpy as np
import pytest
import xarray
from matplotlib.text import Text

import splitvote as sv

GRID = {"n": [3, 5], "delta": range(10, 101, 30), "m_min": [100, "10s"], "trials": 40_000}


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "conditional"}, {"generator": "java"}, {"rounds": 2}],
    ids=str,
)
@pytest.mark.parametrize("offsets", [None, 7, lambda n: [i * i for i in range(n)]])
def test_a_point_is_what_the_single_functions_give(options, offsets):
    point = sv.sweep(**GRID, rng=1, offsets=offsets, **options).sel(n=5, delta=40, m_min=10_000)
    placed = offsets(5) if callable(offsets) else [i * (offsets or 0) for i in range(5)]
    round_, options = sv.Round([10_000] * 5, placed), {"rounds": 1} | options
    alone = sv.estimate_all_contested(round_, 40, trials=40_000, rng=1, **options)
    assert (point.estimate, point.low, point.high) == (alone.value, *alone.confidence_interval())
    for name, value in {
        "exact": sv.contested_probability(round_, 40),
        "contested_bound": sv.contested_bound(5, 40, 10_000),
        "linear_bound": sv.linear_bound(5, 40, 10_000),
    }.items():
        assert point[name].item() == pytest.approx(value ** options["rounds"], rel=1e-12)


def test_counts_do_not_depend_on_the_rest_of_the_grid_or_its_order():
    whole = sv.sweep(**GRID, rng=1)
    part = sv.sweep(np.array([9, 5]), np.arange(1000, 0, -1), 10_000, 40_000, rng=1)
    assert part.hits.sel(n=5, delta=whole.delta, m_min=10_000).equals(
        whole.hits.sel(n=5, m_min=10_000)
    )


def test_each_point_stops_at_its_own_precision():
    ds = sv.sweep(3, [10, 300], 1000, rel_error=0.01, rng=1).squeeze()
    assert ds.precision_reached.all()
    alone = sv.estimate_contested(sv.Round.equal(3, 1000), 300, rel_error=0.01, rng=1)
    assert ds.trials[0] > ds.trials[1] == alone.trials


def test_an_exact_value_that_underflows_is_flagged():
    with pytest.warns(RuntimeWarning, match="given as 0"):
        sv.sweep(3, 1, 10**6, 10, rounds=100)


def test_a_drawn_seed_is_recorded():
    ds = sv.sweep(**GRID)
    xarray.testing.assert_identical(ds, sv.sweep(**GRID, rng=ds.attrs["seed"]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"delta": []}, "delta must have at least one value"),
        ({"m_min": [1000, "1s"]}, "m_min must not have repeated values, got 1000"),
        ({"n": 2.5}, "n must be a whole number"),
        (
            {"delta": np.linspace(0.1, 2, 20)},
            "delta is in whole milliseconds, so 0.1 would become 0",
        ),
        ({"delta": range(10**18)}, "delta must have at most"),
        ({"delta": range(2000), "m_min": range(1, 2000)}, "points; the limit is"),
        ({"offsets": [0, 1, 2]}, "offsets must have 5 entries"),
        ({"rel_error": 0.1}, "not both"),
        ({"method": "conditional", "generator": "java"}, "needs method"),
    ],
)
def test_a_bad_grid_is_refused_before_any_file_is_made(change, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        sv.sweep(**GRID | change, checkpoint=tmp_path / "study.db")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [{"trials": 1000}, {"rel_error": 0.2, "method": "conditional"}])
def test_netcdf_keeps_large_counts_and_the_seed(stop, tmp_path):
    ds = sv.sweep([3, 5], [10, 20], 100, rng=2**63 - 1, **stop)
    ds["trials"] += 2**53 + 1
    ds.to_netcdf(tmp_path / "sweep.nc")
    loaded = xarray.load_dataset(tmp_path / "sweep.nc")
    xarray.testing.assert_identical(loaded, ds)
    assert (loaded.trials.dtype, loaded.attrs["seed"]) == (np.int64, 2**63 - 1)
    assert sv.plot.contention(loaded).has_data()


@pytest.mark.parametrize("offsets", [7, lambda n: [i * i for i in range(n)]])
def test_a_saved_dataset_says_how_to_get_it_again(offsets, tmp_path):
    sv.sweep([3, 5], [10, 20], 100, 1000, offsets=offsets, rounds=2).to_netcdf(tmp_path / "a.nc")
    ds = xarray.load_dataset(tmp_path / "a.nc")
    names = ["trials", "method", "generator", "rounds", "offsets"]
    again = sv.sweep(ds.n, ds.delta, ds.m_min, rng=ds.seed, **{k: ds.attrs[k] for k in names})
    xarray.testing.assert_identical(again, ds)


@pytest.mark.slow
def test_a_grid_of_a_hundred_thousand_points_is_a_tidy_table():
    table = sv.sweep(range(2, 12), range(1, 101), range(1000, 1100), 2000, rng=1).to_dataframe()
    assert (table.index.names, len(table)) == (["n", "delta", "m_min"], 10**5)
    assert 0.94 < table.exact.between(table.low, table.high).mean() < 0.975


@pytest.mark.parametrize("stopping", [{"trials": 2000}, {"rel_error": 0.05}])
def test_a_point_too_small_to_estimate_is_nan_and_the_others_are_kept(stopping):
    given = {"rounds": 50, "method": "conditional", "rng": 1, **stopping}
    with pytest.warns(RuntimeWarning, match="1 of 2 points .* below 1e-290"):
        ds = sv.sweep(2, [1, 10**5], 10**6, **given).squeeze()
    lost, kept = ds.sel(delta=1), ds.sel(delta=10**5)
    assert np.isnan([lost[name] for name in ("estimate", "stderr", "low", "high")]).all()
    assert lost.exact == pytest.approx(1e-300, abs=0, rel=1e-9)
    assert lost.trials <= kept.trials
    assert kept.estimate == sv.sweep(2, 10**5, 10**6, **given).estimate.item()
    with pytest.raises(ValueError, match="below 1e-290"):
        sv.estimate_all_contested(sv.Round.equal(2, 10**6), 1, **given)


def test_rounds_and_a_stagger_are_axes_whose_points_are_those_of_single_sweeps(tmp_path):
    grid = {"n": [2, 3], "delta": [5, 20], "m_min": [50, 70, 90], "trials": 1000, "rng": 1}
    more = {"rounds": [1, 3], "stagger": [0, 10, "1s"]}
    ds = sv.sweep(**grid, **more, checkpoint=tmp_path / "axes.db")
    assert ds.estimate.dims == ("n", "delta", "m_min", "stagger", "rounds")
    for rounds, stagger in [(1, 0), (3, 10), (1, 1000)]:
        point = ds.sel(rounds=rounds, stagger=stagger, drop=True)
        assert point.equals(sv.sweep(**grid, rounds=rounds, offsets=stagger))
    assert sv.sweep(**grid, **more, checkpoint=tmp_path / "axes.db").identical(ds)
    with pytest.raises(ValueError, match="was made with"):
        sv.sweep(**grid, checkpoint=tmp_path / "axes.db")
    ax = sv.plot.contention(ds.sel(n=3, m_min=50, delta=20), "rounds", hue="stagger")
    assert "K rounds" in " ".join(text.get_text() for text in ax.figure.findobj(Text))


def test_split_votes_are_swept_beside_their_exact_values(tmp_path):
    grid = {"n": [3, 4], "delta": [10, 20], "m_min": 100, "rng": 1}
    sv.sweep(**grid, checkpoint=tmp_path / "both.db")  # whose rows must not be taken for votes
    ds = sv.sweep(**grid, servers=5, checkpoint=tmp_path / "both.db")
    point = ds.sel(n=4, delta=20, m_min=100)
    assert point.exact == sv.split_vote_probability(sv.Round.equal(4, 100), 20, 5)
    assert point.hits == sv.estimate_split_vote(sv.Round.equal(4, 100), 20, 5, rng=1).hits
    several = sv.sweep(**grid, servers=[4, 5, 7], rounds=[1, 2])
    assert (abs(several.estimate - several.exact) <= 4.5 * several.stderr).all()
    assert ("contested_bound" in ds, ds.attrs["servers"]) == (False, 5)
    assert "split vote" in sv.plot.contention(ds.sel(n=4)).get_ylabel()
    assert sv.plot.heatmap(ds).has_data()
    with pytest.raises(ValueError, match="n must be at most servers"):
        sv.sweep(**grid, servers=3)
