import pytest

import splitvote as sv
from support import ROOT, linux_only, run_python


@pytest.mark.slow
@linux_only
def test_hostile_arguments_get_an_answer_or_an_error_that_names_them():
    code = """
        import resource
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (300, 300))
        import hostile
        hostile.main()
    """
    assert run_python(code, PYTHONPATH=str(ROOT / "tests/python"), OPENBLAS_NUM_THREADS="1") == ""


@pytest.mark.parametrize("value", [True, None, [None], 1j])
def test_a_wrong_type_is_a_type_error(value):
    with pytest.raises(TypeError, match="delta must be milliseconds"):
        sv.contested_bound(3, value, 100)


@pytest.mark.parametrize("value", [-1, 0.5, float("nan"), 2**64, 2.0**60, "soon", "0.5ms"])
def test_a_bad_value_is_a_value_error(value):
    with pytest.raises(ValueError, match="delta"):
        sv.contested_bound(3, value, 100)


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (lambda c: sv.contested_probability(5, 100, 10_000), "Round.equal"),
        (lambda c: sv.Round(5, "10s"), "Round.equal"),
        (lambda c: sv.plot.timeline(sv.simulate_failover(c, 1)), r"\.trace\(i\)"),
        (lambda c: sv.simulate_failover(c, failure=[sv.faults.Partition(0, 1, "5s")]), "at="),
    ],
)
def test_a_newcomers_slip_is_told_the_way_out(call, hint):
    with pytest.raises((TypeError, ValueError), match=hint):
        call(sv.Cluster(3, 1))
