"""Timers of any law, and Raft's vote, against enumeration, closed forms and plain NumPy."""

import itertools
import math
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from scipy import special, stats

import splitvote as sv
from support import is_contested, run_python

TABLES = [{3: 0.5, 5: 0.25, 40: 0.25}, {0: 0.125, 4: 0.875}, {2: 0.25, 5: 0.25, 6: 0.5}]
EXPONENTIAL = stats.expon(scale=100)


def outcomes(tables):
    for entries in itertools.product(*(table.items() for table in tables)):
        yield [time for time, _ in entries], math.prod(chance for _, chance in entries)


def splits(times, latency, servers):
    """Plays the vote event by event. `latency` is by sender and receiver."""
    votes, inbox = {}, [[] for _ in times]
    for own in sorted(range(len(times)), key=times.__getitem__):
        arrived = [request for request in inbox[own] if request[0] <= times[own]]
        chosen = min(arrived, key=lambda request: request[0])[1] if arrived else own
        votes[chosen] = votes.get(chosen, 0) + 1
        for other in range(len(times)) if chosen == own else ():
            inbox[other].append((times[own] + latency[own][other], own))
    return max(votes.values()) <= servers // 2


def assert_covers(estimate, truth):
    low, high = estimate.confidence_interval(0.9999)
    assert low <= truth <= high


@pytest.mark.parametrize("delta", [0, 1, 2, 4, 39, 100])
@pytest.mark.parametrize("offsets", [(0, 0, 0), (-2, 1, 0)])
def test_a_race_of_tables_equals_its_enumeration(delta, offsets):
    race, fixed = sv.Race(TABLES, offsets), [[delta] * 3] * 3
    cases = [(list(np.add(times, offsets)), chance) for times, chance in outcomes(TABLES)]
    contested = sum(chance for times, chance in cases if is_contested(times, delta))
    assert sv.contested_probability(race, delta) == pytest.approx(contested, rel=1e-14)
    for generator in ("fast", "pcg"):
        assert_covers(
            sv.estimate_contested(race, delta, 10**5, rng=1, generator=generator), contested
        )
    for servers in (3, 4, 6):
        split = sum(chance for times, chance in cases if splits(times, fixed, servers))
        assert sv.split_vote_probability(race, delta, servers) == pytest.approx(split, rel=1e-14)
        assert_covers(sv.estimate_split_vote(race, delta, servers, 10**5, rng=1), split)


@pytest.mark.parametrize("n", [2, 4, 30])
def test_exponential_timers_rounded_up_are_geometric(n):
    stays = math.exp(-1 / 100)
    uncontested = n * (1 - stays) * stays ** ((n - 1) * 10) / (1 - stays**n)
    race = sv.Race([EXPONENTIAL] * n)
    assert sv.contested_probability(race, 10) == pytest.approx(1 - uncontested, rel=1e-12)
    assert sv.rounds_until_uncontested(race, 10).mean() == pytest.approx(1 / uncontested)
    assert_covers(sv.estimate_contested(race, 10, 10**7, rng=1), 1 - uncontested)
    assert 0 < race.left_out <= n * 1e-20


def test_a_tiny_probability_keeps_its_digits():
    # The first timer must outlast the stagger, and then has no memory of it.
    near, far = (sv.Race([EXPONENTIAL] * 2, offsets=gap) for gap in (100, 2100))
    ratio = sv.contested_probability(far, 10) / sv.contested_probability(near, 10)
    assert ratio == pytest.approx(math.exp(-20), rel=1e-9)
    speck = sv.Race([{0: 1}, {1: 0, 5: 1e-25, 50: 1}])
    assert sv.contested_probability(speck, 10) == pytest.approx(1e-25, rel=1e-6, abs=0)
    rare = sv.estimate_all_contested(far, 10, 3, method="conditional", rng=1)
    assert_covers(rare, sv.contested_probability(far, 10) ** 3)


@pytest.mark.parametrize(
    "law",
    [stats.uniform(0, 50), stats.randint(1, 51), sv.Samples(np.arange(50) + 0.5)],
    ids=["continuous", "discrete", "samples"],
)
def test_a_uniform_law_is_the_servers_round(law):
    race, same = sv.Race([law] * 4, offsets=3), sv.Round([50] * 4, [0, 3, 6, 9])
    found, truth = (sv.contested_probability(timers, [1, 7, 60]) for timers in (race, same))
    assert found == pytest.approx(truth, rel=1e-12)
    mixed = sv.estimate_all_contested([race, same, race], 7, trials=10**6, rng=1)
    assert_covers(mixed, truth[1] ** 3)


def test_our_log_normal_is_scipys():
    sigma = math.log(4) / stats.norm.ppf(0.99)
    laws = sv.LogNormal(100, 400), stats.lognorm(sigma, scale=100)
    ours, theirs = (sv.contested_probability(sv.Race([law] * 3), 20) for law in laws)
    assert ours == pytest.approx(theirs, rel=1e-10)


@pytest.mark.slow
def test_a_heavy_tail_is_answered_only_where_its_cut_cannot_matter():
    pareto = stats.pareto(1, scale=100)
    race = sv.Race([pareto] * 3)
    times = np.sort(np.ceil(pareto.rvs((10**6, 3), random_state=1)))
    hits = int((times[:, 1] - times[:, 0] < 50).sum())
    assert_covers(sv.Estimate.from_counts(hits, 10**6), sv.contested_probability(race, 50))
    assert race.left_out == pytest.approx(3 * 100 / 2**22, rel=1e-3)
    with pytest.raises(ValueError, match="too long"):
        sv.contested_probability(race, "2h")


@pytest.mark.slow
def test_a_long_discrete_law_with_only_a_pmf_is_added_up_once():
    laws = [stats.zipf(2.5)]
    if hasattr(stats, "Binomial"):  # discrete random variables came with it
        laws.append(stats.make_distribution(stats.zipf)(a=2.5))
    for law in laws:
        # Two timers tie with probability sum(k^-5) / zeta(2.5)^2.
        race = sv.Race([law] * 2)
        beyond = special.zeta(2.5, 2**22) / special.zeta(2.5)
        truth = special.zeta(5) / special.zeta(2.5) ** 2
        assert race.left_out == pytest.approx(2 * beyond, rel=1e-4)
        assert sv.contested_probability(race, 1) == pytest.approx(truth, abs=race.left_out)
    cost = sv.Cluster(3, latency=1, compute=stats.zipf(2.5)).compute
    assert cost.chances[:3] == pytest.approx(stats.zipf(2.5).pmf([1, 2, 3]))


def test_laws_without_a_name_are_told_apart():
    one, other = (stats.rv_discrete(values=([1, last], [0.5, 0.5])) for last in (5, 9))
    names = [*map(repr, sv.Race([one, other]).laws)]
    assert names == ["rv_sample(mean=3, std=2)", "rv_sample(mean=5, std=4)"]


def test_a_table_is_a_latency_or_a_cost_as_its_scipy_twin_is():
    twin = stats.rv_discrete(values=([1, 40], [0.75, 0.25]))
    ours, theirs = (sv.Cluster(3, law, disk=law) for law in ({1: 0.75, "40ms": 0.25}, twin))
    assert ours == theirs


@pytest.mark.parametrize(
    ("law", "error", "words"),
    [
        ({-1: 1}, ValueError, "0 or more"),
        ({math.nan: 1}, ValueError, "time"),
        ({1: 0.5, 2: 0.4}, ValueError, "add up to 1, got 0.9"),
        ({1: 1.5, 2: -0.5}, ValueError, "0 or more, got -0.5"),
        ({1: math.nan}, ValueError, "(?i)nan"),
        ({math.inf: 1}, ValueError, "inf"),
        ({}, ValueError, "number of times"),
        (stats.norm(100, 50), ValueError, "negative time with probability 0.023"),
        (stats.expon(scale=math.nan), ValueError, "NaN"),
        (stats.expon(scale=-1), ValueError, "out of range"),
        (stats.expon(scale=[1, 2]), ValueError, "several laws"),
        (stats.gamma, TypeError, "needs its parameters"),
        (stats.expon, TypeError, "needs its parameters"),
        (stats.expon(scale="100ms"), TypeError, "as numbers"),
        (100, TypeError, "a SciPy distribution"),
    ],
)
def test_a_bad_law_is_refused_by_its_fault(law, error, words):
    with pytest.raises(error, match=words):
        sv.Race([law, law])
    if law != 100:
        with pytest.raises(error, match=f"delta.*{words.removeprefix('(?i)nan')}"):
            sv.estimate_split_vote(sv.Round.equal(3, 9), law, 3)


@pytest.mark.parametrize(("alive", "published"), [(4, 0.16), (3, 0.39)])
def test_jitter_gives_the_dissertations_split_votes(alive, published):
    found = sv.estimate_split_vote(sv.Round.equal(alive, 1000), stats.uniform(100, 100), 5, rng=1)
    assert found.value == pytest.approx(published, abs=0.01)


@pytest.mark.parametrize(
    ("timer", "latency", "alive", "servers"),
    [
        (stats.uniform(0, 1000), stats.uniform(100, 100), 5, 5),
        # Latencies below a millisecond decide only which request is first.
        (stats.uniform(0, 3), stats.uniform(0.1, 0.8), 5, 7),
        (EXPONENTIAL, stats.expon(scale=30), 7, 9),
    ],
)
def test_a_vote_with_jitter_equals_a_plain_simulation(timer, latency, alive, servers):
    rng, trials = np.random.default_rng(1), 20_000
    times = np.ceil(timer.rvs((trials, alive), random_state=rng)).tolist()
    links = latency.rvs((trials, alive, alive), random_state=rng).tolist()
    plain = sv.Estimate.from_counts(sum(map(splits, times, links, [servers] * trials)), trials)
    race = sv.Race([timer] * alive)
    fast = sv.estimate_split_vote(race, latency, servers, 10**6, rng=1)
    assert_covers(plain, fast.value)
    assert_covers(
        sv.estimate_split_vote(race, latency, servers, 10**5, rng=1, generator="pcg"), fast
    )


def test_a_margin_that_is_a_law_is_drawn_for_each_of_the_others():
    margins, race, truth = {1.5: 0.75, 3: 0.25}, sv.Race(TABLES), 0
    for times, chance in outcomes(TABLES):
        first, *others = sorted(times)
        leads = (sum(p for delta, p in margins.items() if first + delta <= t) for t in others)
        truth += chance * (1 - math.prod(leads))
    assert_covers(sv.estimate_contested(race, margins, rng=1), truth)
    assert_covers(sv.estimate_all_contested(race, margins, 3, rng=1), truth**3)
    with pytest.raises(ValueError, match="only for one Round or Race"):
        sv.estimate_all_contested(sv.BackOff(sv.Settings(), 3), margins, 2)
    with pytest.raises(TypeError, match="estimate_split_vote"):
        sv.contested_probability(race, EXPONENTIAL)


def test_a_constant_latency_is_not_rounded():
    # A request that takes 2.5 ms misses the timers of the next 2 ms, as one of 3 ms does.
    four = sv.Round.equal(4, 10)
    assert_covers(
        sv.estimate_split_vote(four, 2.5, 5, rng=1), sv.split_vote_probability(four, 3, 5)
    )


@pytest.mark.slow
def test_a_seed_gives_the_same_counts_anywhere_and_in_later_releases(monkeypatch):
    race, latency = sv.Race([dict.fromkeys(range(1, 101), 0.01)] * 4, 2), {5.5: 0.5, 20: 0.5}

    def counts(trials=100_001, **how):
        contested = sv.estimate_all_contested(race, 20, 2, trials, rng=1, **how)
        return contested.hits, sv.estimate_split_vote(race, latency, 5, trials, rng=1, **how).hits

    pinned = 33_386, 16_360
    assert counts(threads=1) == counts(threads=3) == pinned
    assert counts(generator="pcg") == (33_464, 16_553)
    with ProcessPoolExecutor(2) as pool:
        assert counts(2 * 10**6, executor=pool) == counts(2 * 10**6)
    monkeypatch.setenv("SPLITVOTE_SIMD", "scalar")
    assert counts() == pinned


@pytest.mark.slow
def test_nothing_needs_scipy_not_even_a_pickle_that_was_made_with_it(tmp_path):
    race, cluster = sv.Race([EXPONENTIAL] * 2), sv.Cluster(3, stats.gamma(2, scale=5))
    (path := tmp_path / "laws.pickle").write_bytes(pickle.dumps((race, cluster)))
    code = """
        import pickle, sys
        sys.modules["scipy"] = None
        import splitvote as sv
        race, cluster = pickle.load(open(sys.argv[1], "rb"))
        sv.estimate_split_vote(sv.Race([sv.LogNormal(9, 20)] * 3), sv.LogNormal(1, 2), 3)
        print(sv.contested_probability(race, 10), cluster.latency)
    """
    assert run_python(code, path) == f"{sv.contested_probability(race, 10)} gamma(2, scale=5)"


def test_a_scipy_latency_or_cost_simulates_as_our_own_of_that_shape(tmp_path):
    sigma = math.log(3) / stats.norm.ppf(0.99)
    laws = sv.LogNormal(20, 60), stats.lognorm(sigma, scale=20)
    ours, theirs = (
        sv.simulate_failover(sv.Cluster(3, law, disk=law), 5000, rng=seed)
        for seed, law in enumerate(laws)
    )
    assert stats.ks_2samp(ours.serving, theirs.serving).pvalue > 0.001
    assert "a median of 20 ms" in repr(theirs)
    assert theirs.to_dict()["cluster"]["disk"].startswith("lognorm(")
    axes, store = {"latency": [EXPONENTIAL, stats.expon(scale=5)]}, tmp_path / "sweep.db"
    first, again = (
        sv.sweep_failover(ours.cluster, axes, 50, rng=1, checkpoint=store) for _ in "12"
    )
    assert first.equals(again)
    assert first.serving[0, 0] > 3 * first.serving[1, 0]
    with pytest.raises(ValueError, match=r"latency: norm\(5, 5\) gives a negative time"):
        sv.Cluster(3, stats.norm(5, 5))
