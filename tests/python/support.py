"""Recorded data, child processes, and references that share no code with splitvote."""

import itertools
import json
import math
import os
import subprocess
import sys
import textwrap
import time
from fractions import Fraction
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
H = 2**63
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits or fork")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's files or limits")


def answers(name):
    lines = (DATA / "answers" / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def start_python(code, *arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def run_python(code, *arguments, **environment):
    """What a fresh interpreter prints."""
    with start_python(code, *arguments, **environment) as child:
        try:
            out, errors = child.communicate(timeout=600)
        finally:
            child.kill()
    assert child.returncode == 0, errors
    return out.strip()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_contested(times, delta):
    others = (times[:i] + times[i + 1 :] for i in range(len(times)))
    return not any(all(t + delta <= u for u in o) for t, o in zip(times, others, strict=True))


def outcomes(bounds, offsets):
    """Every combination of fire times, with its probability."""
    for delays in itertools.product(*(range(1, bound + 1) for bound in bounds)):
        shares = (Fraction((H - d) // m + 1, H) for d, m in zip(delays, bounds, strict=True))
        yield tuple(map(sum, zip(offsets, delays, strict=True))), math.prod(shares)


def enumerated_probability(bounds, offsets, delta):
    return sum(p for times, p in outcomes(bounds, offsets) if is_contested(times, delta))


def always_150(history):
    """An adversary that can be pickled."""
    return 0, 150
