"""The command line under a real shell."""

import shlex
import subprocess
import sys

import pytest

from support import linux_only

pytestmark = linux_only

COMMAND = f"{shlex.quote(sys.executable)} -m splitvote"
FAILOVER = f"{COMMAND} failover --nodes 3 --ping 1 --trials 9"
# More than a pipe holds, so that the reader's leaving is felt.
LONG = f"{COMMAND} contention --n 3 --m-min 1s --delta 1:5000 --method exact"


@pytest.fixture
def shell(tmp_path):
    def run(line):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line], cwd=tmp_path, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        assert "Exception ignored" not in done.stderr
        return done

    return run


@pytest.mark.slow
def test_the_plot_is_written_though_the_reader_leaves(shell, tmp_path):
    assert shell(f"{LONG} --plot a.png | head -1").returncode == 141
    assert shell(f"{FAILOVER} --plot b.png >&-").returncode == 0
    assert all((tmp_path / name).stat().st_size for name in ("a.png", "b.png"))


@pytest.mark.parametrize(
    ("line", "status", "told"),
    [
        (f"{FAILOVER} >&-", 1, "standard output is closed"),
        (f"{FAILOVER} --config - <&-", 1, "standard input, which is closed"),
        (f"{FAILOVER} --logs - <&-", 1, "standard input, which is closed"),
        (f"{FAILOVER} >/dev/full", 1, "standard output: No space"),
        (f"{FAILOVER} --require 'p50<=1ms' | true", 3, "missed"),
        (f"{FAILOVER} --disk -1 2>&-", 1, ""),
        (f"{COMMAND} --help >&-", 0, ""),
    ],
    ids=lambda value: str(value).removeprefix(FAILOVER)[-30:],
)
@pytest.mark.slow
def test_closed_and_full_streams(line, status, told, shell):
    done = shell(line)
    assert (done.returncode, done.stdout) == (status, "")
    assert told in done.stderr


def test_a_pipe_as_a_file_serves_every_row_and_any_name_can_be_printed(shell):
    text = "services: {nœud: {image: opensearch, environment: [cluster.election.duration=2s]}}"
    done = shell(f"PYTHONIOENCODING=ascii {FAILOVER} --disk 1 2 --config <(echo '{text}')")
    assert done.returncode == 0
    assert "n\\u0153ud" in done.stdout
