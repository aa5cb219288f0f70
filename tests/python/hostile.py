"""Calls every public function with hostile arguments. test_hostile.py runs it under caps."""

import io
import itertools
import math
import warnings
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import splitvote as sv
from splitvote import faults
from splitvote import prevote as pv
from support import DATA

# Each is small or beyond every limit on work, so a long call is a fault and not a large request.
NUMBERS = [-(2**63) - 1, -(2**63), -1, 0, 1, 2, 2**63 - 1, 2**63, 2**64 - 1, 2**64, 10**5000]
NUMBERS += [math.nan, math.inf, -math.inf, -0.0, 0.5, 1e-320, 1e308, Fraction(1, 3), 1j]
NUMBERS += [Decimal("NaN"), Decimal("sNaN"), np.int8(-128), np.uint64(2**63), np.float16(2)]
OTHERS = [True, None, "", "1", "-1s", "9" * 5000 + "s", "\ud800", "é", b"1", object(), abs]
OTHERS += [timedelta.max, timedelta.min, np.timedelta64("NaT"), np.datetime64(1, "s"), np.True_]
OTHERS += [[], [[]], [None], [[1], [1, 2]], {}, {1: 2}, {1}, range(10**30), [2**64], [-1, 2**63]]
OTHERS += [np.array(1), np.zeros(0), np.ones((2, 2, 2)), np.array(["a"]), np.array([np.nan])]
OTHERS += [np.arange(1, 9, dtype=">u8")[::-4], np.broadcast_to(np.uint64(1), (10**12, 2))]
OTHERS += [np.ma.array([1, 2], mask=[0, 1]), np.zeros(2, "i4,i4"), np.array([True, False])]
HOSTILE = NUMBERS + OTHERS

ROUND, CLUSTER, SETTINGS = sv.Round([9, 20]), sv.Cluster(3, 1), sv.Settings()
RACE, WAIT = sv.Race([{1: 0.5, 9: 0.5}] * 2), sv.time_until_uncontested(ROUND, 2, 1, rng=1)
FAILOVERS, SWEEP = sv.simulate_failover(CLUSTER, 8, rng=1), sv.sweep(2, [1, 2], 9, 10, rng=1)
GRID = sv.sweep_failover(CLUSTER, {"disk": [1, 2], "apply": [1, 2]}, 8, rng=1)
HISTORY = sv.read_logs(DATA / "logs/n3_d10_info")
QUIET = sv.read_logs(io.StringIO("[2026-01-02T03:04:05,000][INFO ][o.o.n.Node] [a] started"))
NODE, RESPONSE, STATE = pv.Node(0), pv.Response(1, 1, 1), pv.AcceptedState(1, 1, [0], [0])
RUN = {"rng": 1, "threads": 1, "progress": False}
SAMPLE = {
    "delta": 2,
    "trials": 10,
    "method": "direct",
    "generator": "fast",
    "executor": None,
    **RUN,
}
PRECISE = SAMPLE | {"trials": None, "rel_error": 0.5, "max_trials": 10, "method": "conditional"}
COUNTING = {"delta": 2, "trials": 10, "max_rounds": 9, "generator": "fast", **RUN}
CHOICES = {"curves": "exact", "hue": "n", "panels": "m_min"}
BOUND = {"n": 3, "delta": 2, "m_min": 9}
SCENARIO = {"cluster": CLUSTER, "failure": "crash", "down": 0, **RUN}
COSTS = {"disk": 1, "compute": 1, "apply": 1, "processing": 1, "probe_round_trips": 2, "leader": 0}
CALLS = [
    (sv.Settings, {name: getattr(SETTINGS, name) for name in sv.Settings.__match_args__}),
    (sv.Settings.from_file, {"path": io.StringIO(), "server": None}),
    (sv.Cluster.from_file, {"path": io.StringIO(), "latency": 1, "nodes": 3}),
    (SETTINGS.max_delay, {"attempt": 1}),
    (SETTINGS.attempt_delay, {"attempt": 1, "draw": 1, "grace": 1}),
    (sv.non_negative, {"x": 1}),
    (sv.to_long, {"x": 1}),
    (sv.to_positive_long_at_most, {"x": 1, "upper": 2}),
    (sv.random_delay, {"bound": 2, "x": 1}),
    (sv.delay_count, {"bound": 2, "delay": 1}),
    (sv.JavaRandom, {"seed": 1}),
    (sv.Round, {"bounds": [1, 2], "offsets": [0, 0]}),
    (sv.Round.equal, {"n": 2, "bound": 2}),
    (ROUND.fire_times, {"draws": [1, 2]}),
    (ROUND.is_uncontested, {"draws": [1, 2], "delta": 1}),
    (ROUND.sample, {"size": 1, "rng": 1}),
    (sv.contested_probability, {"round": ROUND, "delta": 1, "exact": True}),
    (sv.split_vote_probability, {"round": ROUND, "delta": 1, "servers": 3, "exact": False}),
    (sv.smallest_m_min, {"n": 3, "delta": 2, "target": 0.1, "using": "exact"}),
    (SETTINGS.attempt_reaching, {"bound": 1}),
    (sv.rounds_until_uncontested, COUNTING | {"schedule": ROUND}),
    (sv.rounds_until_uncontested, COUNTING | {"schedule": sv.BackOff(SETTINGS, 2)}),
    (sv.rounds_until_uncontested(ROUND, 2).pmf, {"k": 1}),
    (sv.rounds_until_uncontested(sv.BackOff(SETTINGS, 2), 2, 10, rng=1).sf, {"k": 1}),
    (sv.rounds_until_uncontested(ROUND, 2).cdf, {"k": 1}),
    (sv.rounds_until_uncontested(ROUND, 2).ppf, {"q": 0.5}),
    (sv.rounds_until_uncontested(sv.BackOff(SETTINGS, 2), 2, 10, rng=1).ppf, {"q": 0.5}),
    (sv.worst_case_bound, BOUND),
    (sv.close_pair_bound, {"delta": 1, "m_min": 9}),
    (sv.contested_bound, BOUND),
    (sv.linear_bound, BOUND),
    (sv.all_contested_bound, BOUND | {"rounds": 2}),
    (sv.Estimate.from_counts, {"hits": 1, "trials": 2}),
    (sv.Estimate.from_counts(1, 2).confidence_interval, {"confidence_level": 0.9}),
    (sv.estimate_contested, SAMPLE | {"round": ROUND}),
    (sv.estimate_contested, PRECISE | {"round": ROUND}),
    (sv.estimate_all_contested, SAMPLE | {"schedule": sv.BackOff(SETTINGS, 2), "rounds": 2}),
    (sv.estimate_all_contested, PRECISE | {"schedule": sv.BackOff(SETTINGS, 2), "rounds": 2}),
    (sv.BackOff, {"settings": SETTINGS, "n": 2, "growth": 2}),
    (sv.BackOff(SETTINGS, 2, 2).max_delay, {"attempt": 1}),
    (sv.Race, {"laws": [{1: 1}] * 2, "offsets": 1}),
    (sv.contested_probability, {"round": RACE, "delta": 1}),
    (sv.estimate_contested, SAMPLE | {"round": RACE}),
    (sv.estimate_split_vote, {"round": RACE, "delta": 1, "servers": 3, "trials": 10, **RUN}),
    (
        sv.time_until_uncontested,
        {"schedule": RACE, "delta": 1, "trials": 1, "max_rounds": 2, **RUN},
    ),
    (WAIT.sf, {"ms": 1}),
    (WAIT.ppf, {"q": 0.5}),
    (sv.Adversary, {"n": 2, "choose": len}),
    (sv.sweep, SAMPLE | BOUND | {"rounds": 1, "offsets": 0}),
    (sv.sweep, BOUND | {"trials": 10, "stagger": 1, "servers": 5}),
    (sv.sweep, PRECISE | BOUND | {"rounds": 2, "offsets": 1}),
    (sv.LogNormal, {"median": 1, "p99": 2, "median_range": (0, 3), "fits": [(1, 2)]}),
    (sv.Samples, {"values": [1]}),
    (sv.Cluster, {"nodes": 2, "latency": 1, "settings": SETTINGS, **COSTS}),
    (CLUSTER.replace, {"data_nodes": 1, "zones": list("abc"), "full_write": 1}),
    (SETTINGS.replace, {"duration": 1, "server": "opensearch 2"}),
    (sv.Cluster.in_zones, {"zones": {"a": 1, "b": 1}, "within": 1, "between": 1}),
    (faults.Crash, {"who": 0, "at": 1}),
    (faults.Loss, {"who": 0, "rate": 0.5, "at": 1}),
    (faults.Slow, {"who": 0, "at": 1, "compute": 1, "disk": 1, "apply": 1}),
    (faults.Heal, {"at": 1}),
    (lambda groups, **rest: faults.Partition(0, groups, **rest), {"groups": 1, "silent": True}),
    (sv.simulate_failover, SCENARIO | {"trials": 2, "horizon": 1000, "executor": None}),
    (
        sv.tune,
        SCENARIO | {"down": 1, "quantile": 0.5, "min_gain": 1, "min_relative_gain": 1, "pause": 1},
    ),
    (
        sv.sweep_failover,
        SCENARIO | {"axes": {"nodes": 3}, "trials": 2, "quantiles": 0.5, "horizon": 1000},
    ),
    (sv.headroom, SCENARIO | {"cost": "disk", "limit": 1000, "quantile": 0.5, "trials": 2}),
    (FAILOVERS.quantile, {"q": 0.5, "of": "terms"}),
    (FAILOVERS.trace, {"i": 0}),
    (
        lambda logs, **rest: sv.read_logs(logs, **rest),
        {"logs": DATA / "logs/n3_d10_info", "progress": False},
    ),
    (
        lambda **given: sv.diagnose(DATA / "incidents/more/replaced_node/logs", **given),
        {"latency": 1, "since": "2026-01-01", "until": "2027-01-01", "advise": True, "pause": 1}
        | RUN,
    ),
    (HISTORY.trace, {"i": 0}),
    (sv.calibrate, {"history": QUIET, "cluster": CLUSTER, **RUN}),
    (
        lambda **given: sv.Evidence(**given).cluster(),
        {"nodes": 3, "latency": 1, "server": None, "duration": 1, "settings": None, **RUN},
    ),
    (
        lambda **given: sv.Evidence(**given).cluster(),
        {"zones": {"a": 1, "b": 1}, "within": 1, "between": 1},
    ),
    (
        sv.predict,
        {"evidence": sv.Evidence(nodes=3, latency=1), "axes": None, "failure": None, "down": 0}
        | {"require": "p50<1s", "trials": 2, "horizon": 1000, **RUN},
    ),
    (
        lambda limit, **rest: sv.check(limits={"crash": limit}, **rest),
        {"cluster": sv.Cluster(1, 1), "limit": 9, "quantile": 0.5, "pause": 1, "axes": None, **RUN},
    ),
    (pv.Node, {"id": 0, "eligible": True}),
    (pv.Response, dict.fromkeys(pv.Response.__match_args__, 1)),
    (pv.Collector, {"response": RESPONSE, "leader": NODE, "healthy": True}),
    (pv.Collector(RESPONSE).answer, {"requester": NODE}),
    (pv.AcceptedState, {"term": 1, "version": 1, "committed": [0], "accepted": [0]}),
    (pv.PreVotingRound, {"state": STATE, "local": NODE, "strategy": None}),
    (pv.PreVotingRound(STATE, NODE).handle_response, {"response": RESPONSE, "sender": NODE}),
    (pv.has_quorum, {"configuration": [0], "ids": [0]}),
    (sv.plot.contention, {"ds": SWEEP, "x": "delta", "ax": None, **CHOICES}),
    (sv.plot.rounds, {"results": sv.rounds_until_uncontested(ROUND, 2), "upto": 2, "m_min": 1}),
    (sv.plot.tightness, {"ds": SWEEP, "x": "delta", "ax": None}),
    (sv.plot.heatmap, {"ds": SWEEP, "variable": "exact", "ax": None}),
    (
        lambda results, **rest: sv.plot.failover(results, **rest),
        {"results": FAILOVERS, "of": "detection"},
    ),
    (
        sv.plot.failover_curve,
        {"ds": GRID, "x": "disk", "quantile": 0.5, "of": "serving", "ax": None},
    ),
    (sv.plot.failover_map, {"ds": GRID, "x": "disk", "y": "apply", "quantile": 0.5, "ax": None}),
    (sv.plot.timeline, {"trace": FAILOVERS.trace(0), "ax": None}),
]


def refusal(function, arguments):
    """The message, if the call is refused. Any other kind of exception is a fault."""
    try:
        repr(function(**arguments))
    except (OSError, UnicodeEncodeError):
        if not {"path", "logs"} & set(arguments):
            raise
        return "the system refused the path of the logs"
    except (ValueError, TypeError) as error:
        return str(error)
    return None


def one_at_a_time():
    """Print each refusal that does not name the argument."""
    for function, good in CALLS:
        assert refusal(function, good) is None
        for name, (index, value) in itertools.product(good, enumerate(HOSTILE)):
            message = refusal(function, good | {name: value})
            if message is not None and (name not in message or len(message) > 400):
                print(f"{function.__qualname__}({name}=HOSTILE[{index}]): {message[:150]!a}")


@settings(
    max_examples=500,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=HealthCheck,
)
@given(st.data())
def several_at_once(data):
    function, good = CALLS[data.draw(st.integers(0, len(CALLS) - 9))]
    places = st.integers(0, len(NUMBERS) - 1)
    bad = data.draw(st.dictionaries(st.sampled_from(list(good)), places, max_size=3))
    assert refusal(function, good | {name: NUMBERS[i] for name, i in bad.items()}) != ""


def main():
    warnings.simplefilter("ignore")
    one_at_a_time()
    several_at_once()
