"""cudacost.compare, on a fake GPU whose kernels have known lengths."""

import itertools
import random
import time

import numpy as np
import pytest
from fake_framework import US, launch

import cudacost
from cudacost import CudacostError

pytestmark = pytest.mark.usefixtures("gpu")

RANDOM = np.random.default_rng(1)
CHECKS = {"inputs": lambda: RANDOM.standard_normal(300, np.float32), "reference": lambda x: 2 * x}


def taking(microseconds, factor=2):
    return lambda x: launch(microseconds * US) or factor * x


def test_each_function_is_verified_and_judged_against_the_first():
    functions = {"old": taking(100), "new": taking(50), "slow": taking(125), "twin": taking(100)}
    found = cudacost.compare({**functions, "wrong": taking(1, factor=3)}, moves=10**6, **CHECKS)
    assert {name: (x.verdict, x.speedup, x.seconds) for name, x in found.items()} == {
        "old": ("baseline", 1, pytest.approx(100 * US)),
        "new": ("faster", pytest.approx(2), pytest.approx(50 * US)),
        "slow": ("slower", pytest.approx(0.8), pytest.approx(125 * US)),
        "twin": ("same", pytest.approx(1), pytest.approx(100 * US)),
        "wrong": ("failed", None, None),
    }
    assert [name for name, each in found.items() if not each.verified] == ["wrong"]
    assert "wrong result" in found["wrong"].message
    line = " ".join(repr(found).splitlines()[3].split())
    assert line.startswith("new 50.0 µs 2.000× [2.000, 2.000] faster 20.0 GB/s")
    assert "one process" in repr(found)


def test_the_turns_alternate_so_that_drift_favours_neither():
    calls = []
    found = cudacost.compare({x: lambda x=x: calls.append(x) or launch(US) for x in "abc"})
    assert "".join(name for name, _ in itertools.groupby(calls)) == "abcb" * 5 + "a"
    assert found["b"].message == "not verified"


def test_noise_alone_is_no_verdict():
    noise = random.Random(1)

    def noisy():
        launch(noise.lognormvariate(0, 0.1) * 1000 * US)

    found = cudacost.compare(dict.fromkeys("abcdefgh", noisy))
    assert len({each.speedup for each in found.values()}) == len(found)
    assert not {each.verdict for each in found.values()} & {"faster", "slower"}


def test_an_exception_fails_its_function_alone_but_the_baselines_is_raised():
    functions = {"right": lambda: launch(US), "<b>broken</b>": lambda: 1 / 0}
    found = cudacost.compare(functions)
    assert found["<b>broken</b>"].message == "ZeroDivisionError: division by zero"
    assert "&lt;b&gt;broken&lt;/b&gt;</td>" in found._repr_html_()
    with pytest.raises(ZeroDivisionError, match="the baseline"):
        cudacost.compare(dict(reversed(functions.items())))


def test_a_function_that_ruins_the_process_is_the_one_blamed():
    faults = []

    def sound():
        if faults:
            raise RuntimeError("sticky")
        launch(US)

    with pytest.raises(CudacostError, match="first stopped working after faulty failed"):
        cudacost.compare({"first": sound, "faulty": lambda: faults.append(1), "last": sound})


@pytest.mark.parametrize(
    ("functions", "cause"),
    [
        ([abs, abs], "by name"),
        ({"only": abs}, "two or more"),
        ({1: abs, 2: abs}, "by name"),
        ({"a": abs, "called": 3.0}, "must be a function"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_runs(functions, cause):
    with pytest.raises(CudacostError, match=cause):
        cudacost.compare(functions)


def test_the_rounds_together_check_calls_enough_and_no_round_checks_that_many():
    checked = []
    functions = {"one": taking(100), "other": taking(100)}
    cudacost.compare(
        functions,
        prepare=lambda: time.sleep(0.001),  # Or else a round's 10 ms would hold any number.
        inputs=CHECKS["inputs"],
        reference=lambda x: checked.append(x) or 2 * x,
    )
    assert 64 <= len(checked) / len(functions) <= 300
