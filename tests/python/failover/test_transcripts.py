"""What the simulator does, pinned as text. After a change to the model, run
`pytest tests/python/failover/test_transcripts.py --regenerate` and review the diff."""

import hashlib

import numpy as np
import pytest

import splitvote as sv
from splitvote import faults
from support import DATA

FOLDER = DATA / "transcripts"
# Fixed costs make a story easy to follow by hand.
PLAIN = {"disk": 2, "compute": 2, "apply": 1, "processing": 0, "leader": 0}
QUICK = sv.Settings(leader_check_timeout="1s", leader_check_retry_count=2)
THREE, FIVE = sv.Cluster(3, 25, **PLAIN), sv.Cluster(5, 25, **PLAIN)

# Each story is the first trial of a scenario that shows what its name says.
STORIES = {
    "clean": (THREE, {}, "terms == 1"),
    "duel": (THREE, {}, "terms == 3 and refused_votes > 0 and resends > 0"),
    "term_bump": (FIVE, {}, "terms <= 5 and term_bumps == 1"),
    "silent": (sv.Cluster(3, 1, QUICK, **PLAIN), {"failure": "silent"}, "terms == 1"),
    "rejoin": (THREE, {"failure": "rejoin"}, "terms == 0"),
    # A data node's crash makes the leader commit, and the leader dies while the others apply that.
    "stall": (
        THREE.replace(settings=sv.Settings(initial_timeout="2s"), apply=400, data_nodes=1),
        {"failure": [faults.Crash(3), faults.Crash(faults.LEADER, at=150)]},
        "terms == 0",
    ),
    "overtaken_vote": (
        sv.Cluster(3, 5, disk=100, leader=0),
        {},
        "terms == 2 and stable_commit < 600",
    ),
    "abdication": (THREE, {"failure": [faults.Exclude(faults.LEADER)]}, "terms == 1"),
    "cold_start": (THREE, {"failure": "cold_start"}, "terms <= 2"),
}
HASHED = {
    "crash": (sv.Cluster(3, 25), {}),
    "jitter": (sv.Cluster(5, sv.LogNormal(25, 200)), {}),
    "even size, one down": (sv.Cluster(6, 5), {"down": 1}),
    "matrix, a named node down": (sv.Cluster(5, np.arange(25).reshape(5, 5)), {"down": [3]}),
    "silent": (sv.Cluster(5, 25), {"failure": "silent", "down": 1}),
    "rejoin": (sv.Cluster(3, 25), {"failure": "rejoin", "down": 1}),
    "loop": (sv.Cluster(5, 1, compute=150), {"horizon": "5s"}),
    "zone": (
        sv.Cluster.in_zones({"a": 2, "b": 2, "c": 1}, 0.2, 2, data_nodes=3),
        {"failure": "zone"},
    ),
    "elasticsearch": (sv.Cluster(5, 5, sv.Settings(server="elasticsearch 9"), apply=50), {}),
    "loss": (FIVE, {"failure": [faults.Loss(0, 0.7), faults.Heal("1m")]}),
    "slow leader": (FIVE, {"failure": [faults.Slow(0, disk="40s"), faults.Start(0, at="2m")]}),
}


@pytest.fixture
def pinned(request):
    def check(name, text):
        if request.config.getoption("--regenerate"):
            (FOLDER / name).write_text(text)
        assert text == (FOLDER / name).read_text()

    return check


def line(row):
    peer = "" if np.isnan(row.peer) else f"node {row.peer:.0f}"
    start = f"{row.time:10.1f}  node {row.node}  term {row.term}"
    return f"{start}  {row.event:<17}{peer:<8}{row.detail or ''}".rstrip()


@pytest.mark.parametrize("name", STORIES)
def test_a_story_is_told_as_before(name, pinned):
    cluster, options, wanted = STORIES[name]
    found = sv.simulate_failover(cluster, 200, rng=1, **options)
    trace = found.trace(found.to_dataframe().query(wanted).index[0]).astype({"peer": float})
    pinned(f"{name}.txt", "".join(f"{line(row)}\n" for row in trace.itertuples()))


def test_outcomes_hash_as_before(pinned):
    def digest(cluster, options):
        # Rounded, since the last bit of exp differs between platforms.
        table = sv.simulate_failover(cluster, 200, rng=1, **options).to_dataframe()
        return hashlib.sha256(table.to_csv(float_format="%.3f").encode()).hexdigest()[:16]

    pinned("hashes.txt", "".join(f"{digest(*case)}  {name}\n" for name, case in HASHED.items()))
