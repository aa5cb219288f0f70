import os
import random
import shlex
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
import xarray

import splitvote as sv
from splitvote._sampling.experiment import Pass
from support import DATA, posix_only, start_python, wait_until

GRID = {"n": [3, 5], "delta": [10, 100], "m_min": 1000, "trials": 50_000, "rng": 1}
# Small tasks, so that a short run stores many of them.
LONG = {"n": [3, 5], "delta": list(range(10, 200, 10)), "m_min": 1000, "trials": 10**8, "rng": 1}
CHILD = f"""
    import signal, sys
    import splitvote as sv
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sv._execution.LARGEST_TASK = 2**21
    if sys.argv[2:]:
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
    print(sv.sweep(**{LONG}, checkpoint=sys.argv[1]).hits.values.tolist())
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / ("study 1#.db" if os.name == "nt" else "study 1?#.db")


@pytest.fixture
def sampled(monkeypatch):
    """The number of trials in each pass that is run from now on."""
    sizes, run = [], Pass.run

    def counted(job, trials, how):
        sizes.append(len(trials))
        return run(job, trials, how)

    monkeypatch.setattr(Pass, "run", counted)
    return sizes


@pytest.fixture(scope="module")
def unbroken():
    return sv.sweep(**LONG)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.mark.parametrize("blow", ["SIGINT", "SIGKILL", "full disk"])
@posix_only
@pytest.mark.slow
def test_a_broken_run_resumes_to_the_counts_of_an_unbroken_one(blow, path, unbroken, sampled):
    with start_python(CHILD, path, *[40_000] * (blow == "full disk")) as child:
        if blow != "full disk":
            wait_until(lambda: path.exists() and path.stat().st_size > 30_000)
            child.send_signal(signal.Signals[blow])
        errors = child.communicate()[1]
    assert child.returncode != 0
    assert ("cannot be written" in errors) == (blow == "full disk")
    xarray.testing.assert_identical(sv.sweep(**LONG, checkpoint=path), unbroken)
    assert 0 < sum(sampled) < 2 * 10**8


@pytest.mark.slow
def test_two_processes_on_one_file_count_each_trial_once(path, unbroken, sampled):
    with (
        start_python(CHILD, path) as one,
        start_python(CHILD.replace("2**21", "10**7"), path) as two,
    ):
        printed = [child.communicate()[0].strip() for child in (one, two)]
    assert printed == 2 * [str(unbroken.hits.values.tolist())]
    xarray.testing.assert_identical(sv.sweep(**LONG, checkpoint=path), unbroken)
    assert sum(sampled) < 10**8  # the two cut their work differently, which may leave gaps


@pytest.mark.parametrize("method", ["direct", "conditional"])
@pytest.mark.parametrize(
    ("change", "new_trials"),
    [
        ({}, 0),
        ({"rng": None}, 0),
        ({"n": [5, 4]}, 50_000),
        # The ragged end of the 50,000 is sampled again.
        ({"trials": 70_000}, 2 * (70_000 - 49_152)),
        ({"trials": 49_152}, 0),
    ],
)
def test_stored_work_is_reused(change, new_trials, method, path, sampled):
    grid = GRID | {"method": method, "delta": 10}
    expected = sv.sweep(**grid | change | {"rng": 1})
    sv.sweep(**grid, checkpoint=path)
    sampled.clear()
    xarray.testing.assert_identical(sv.sweep(**grid | change, checkpoint=path), expected)
    assert sum(sampled) == new_trials


def test_a_run_to_precision_resumes(path, sampled):
    grid = GRID | {"trials": None, "rel_error": 0.02}
    first = sv.sweep(**grid, checkpoint=path)
    sampled.clear()
    xarray.testing.assert_identical(sv.sweep(**grid, checkpoint=path), first)
    assert sum(sampled) == 0


@pytest.mark.parametrize("method", ["direct", "conditional"])
def test_a_version_1_file_opens_and_agrees_with_todays_sampler(method, path, sampled):
    shutil.copy(DATA / f"stored/checkpoint_v1_{method}.db", path)
    stored = sv.sweep(**GRID, method=method, checkpoint=path)
    assert sum(sampled) == 0
    assert stored.generator == "pcg"
    anew = sv.sweep(**GRID, method=method, generator="pcg")
    xarray.testing.assert_allclose(stored, anew, rtol=1e-12, atol=0)


def test_a_file_supplies_its_generator_for_more_trials_and_on_the_command_line(path, run):
    shutil.copy(DATA / "stored/checkpoint_v1_direct.db", path)
    more = GRID | {"trials": 200_000}
    assert sv.sweep(**more, checkpoint=path).identical(sv.sweep(**more, generator="pcg"))
    command = f"contention --n 3 --delta 10 --m-min 1s --checkpoint {shlex.quote(str(path))}"
    assert "Seed 1; generator pcg" in run(command)
    assert "made with generator 'pcg', not 'fast'" in run(f"{command} --generator fast", 1)


@pytest.mark.parametrize(
    ("statement", "change", "message"),
    [
        (None, {"rng": 2}, "seed 1, not 2"),
        (None, {"generator": "java"}, "generator 'fast', not 'java'"),
        (None, {"n": [2, 3], "offsets": 5}, "offsets for n = 3"),
        (None, {"n": 7, "offsets": 5}, "offsets 0, not 5"),
        ("PRAGMA user_version = 2", {}, "format version 2"),
        ("PRAGMA application_id = 0", {}, "not a splitvote checkpoint"),
        ("UPDATE tallies SET tally = 'ffffffff'", {}, "damaged"),
    ],
)
def test_another_studys_file_is_refused_and_left_untouched(statement, change, message, path):
    sv.sweep(**GRID, checkpoint=path)
    if statement:
        execute(path, statement)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message) as refusal:
        sv.sweep(**GRID | change, checkpoint=path)
    assert str(path) in str(refusal.value)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", ["\n", "my notes\n", "n,delta\n" * 1000])
def test_a_file_that_is_no_checkpoint_is_refused_and_left_untouched(content, path):
    path.write_text(content)
    with pytest.raises(ValueError, match="not a splitvote checkpoint"):
        sv.sweep(**GRID, checkpoint=path)
    assert path.read_text() == content


@pytest.mark.parametrize("checksums", [True, False])
@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE tallies SET tally = CAST(x'ff80' AS TEXT)",
        "UPDATE tallies SET tally = x'31'",
        "UPDATE tallies SET tally = '-1'",
        "UPDATE tallies SET tally = '1 1 1 1'",
        "UPDATE tallies SET start = 'x' || start",
        "UPDATE tallies SET start = start + 1",
        "UPDATE model SET value = CAST(x'ff80' AS TEXT) WHERE name = 'seed'",
        "UPDATE model SET value = '1.5' WHERE name = 'seed'",
        "UPDATE model SET value = '-1' WHERE name = 'seed'",
        "UPDATE model SET value = '[0,' WHERE name = 'offsets for n = 3'",
        "DELETE FROM model WHERE name = 'seed'",
        "DROP TABLE tallies",
        "ALTER TABLE tallies ADD COLUMN note",
    ],
)
def test_a_damaged_file_is_refused_before_anything_is_added(statement, checksums, path):
    sv.sweep(**GRID, checkpoint=path)
    execute(path, statement)
    if not checksums:
        execute(path, "DROP TABLE checksums")
    before = path.read_bytes()
    with pytest.raises(ValueError, match="is damaged"):
        sv.sweep(**GRID | {"n": [2, 3], "rng": None}, checkpoint=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE tallies SET tally = '1' WHERE start = 0",
        "UPDATE tallies SET delta = '11' WHERE delta = '100'",
        "UPDATE model SET value = '2' WHERE name = 'seed'",
    ],
)
def test_a_plausible_change_is_caught_by_its_checksum(statement, path):
    sv.sweep(**GRID, checkpoint=path)
    execute(path, statement)
    with pytest.raises(ValueError, match="checksum"):
        sv.sweep(**GRID | {"rng": None}, checkpoint=path)


@pytest.mark.parametrize("table", ["tallies WHERE n = 3", "checksums WHERE rowid > 5"])
def test_missing_rows_or_checksums_do_no_harm(table, path):
    expected = sv.sweep(**GRID, checkpoint=path)
    execute(path, f"DELETE FROM {table}")
    xarray.testing.assert_identical(sv.sweep(**GRID, checkpoint=path), expected)


@pytest.mark.parametrize("method", ["direct", "conditional"])
@pytest.mark.slow
def test_a_changed_byte_gives_the_right_result_or_a_refusal(method, path):
    grid = GRID | {"method": method, "trials": 17_000}
    expected = sv.sweep(**grid, checkpoint=path)
    sound, rng, refusals = path.read_bytes(), random.Random(1), 0
    used = [place for place, byte in enumerate(sound) if byte]
    for place in rng.sample(used, 300):
        damaged = bytearray(sound)
        damaged[place] ^= rng.choice([1, 2, 0x20, 0x80, 0xFF])
        path.write_bytes(damaged)
        try:
            assert sv.sweep(**grid | {"rng": None}, checkpoint=path).identical(expected)
        except (ValueError, OSError) as refusal:
            assert str(path) in str(refusal)  # noqa: PT017 (a refusal is one of two right outcomes)
            assert path.read_bytes() == damaged
            refusals += 1
    assert refusals > 200


@pytest.mark.parametrize("change", [{"trials": 30}, {"trials": 1500, "rounds": 200}])
def test_runs_in_whole_batches_resume(change, path, sampled):
    grid = GRID | {"method": "conditional", "delta": [0, 300, 2000]} | change
    first = sv.sweep(**grid, checkpoint=path)
    sampled.clear()
    xarray.testing.assert_identical(sv.sweep(**grid, checkpoint=path), first)
    assert sum(sampled) == 0


def test_unsound_conditional_tallies_in_a_version_1_file_are_kept_but_not_used(path):
    shutil.copy(DATA / "stored/checkpoint_v1_many_rounds.db", path)
    grid = {"n": 3, "delta": 90, "m_min": 100, "trials": 1024, "rounds": 10_000, "rng": 3}
    found = sv.sweep(**grid, method="conditional", checkpoint=path).squeeze()
    assert found.estimate.item() == pytest.approx(found.exact.item(), rel=0.01)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(*) FROM tallies").fetchall() == [(2,)]
