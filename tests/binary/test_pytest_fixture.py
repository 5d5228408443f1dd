"""`cudacost_bench`, in a user's own run of pytest, on the fake GPU."""

import json
import sys
import textwrap
from pathlib import Path

import pytest
from projects import HEAD, caller, commit, write

pytestmark = pytest.mark.usefixtures("project")

KERNELS = """
    import numpy as np, pytest

    def measure(bench, us=100, factor=2):
        work = lambda x: launch(us * US) or factor * x
        bench.measure(work, inputs=lambda: np.random.rand(300), reference=lambda x: 2 * x)
"""
SIZES = """
    @pytest.mark.parametrize(("n", "dtype"), [(1, np.float32), (2, np.float32)])
    def test_scale(cudacost_bench, n, dtype):
        cudacost_bench.moves(1000)
        measure(cudacost_bench, n * {us})
"""


@pytest.fixture
def run_tests(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    call = caller(sys.executable, "-B", "-m", "pytest", "-p", "pytest_cudacost", "-rs")

    def run(source, *flags, status=0):
        write("tests/test_k.py", HEAD + textwrap.dedent(KERNELS) + textwrap.dedent(source))
        return call(*flags, status=status)

    return run


def saved(command, path="out.json"):
    cases = json.loads(command("show", path, "--format=json").stdout)
    return {each["name"].removeprefix("tests/test_k/"): each for each in cases}


def test_compare_reads_what_two_runs_saved(run_tests, command):
    assert "100 µs" in run_tests(SIZES.format(us=100)).stdout
    write(".gitignore", "*.json")
    head = commit()
    run_tests(SIZES.format(us=100), "--cudacost-out=out.json")
    run_tests(SIZES.format(us=200), "--cudacost-out=new.json")
    case = saved(command)["test_scale/n:2/dtype:float32"]
    assert (case["time_s"], case["commit"], case["gpu"]) == (pytest.approx(2e-4), head, "Fake GPU")
    assert (case["counters"]["verified"], case["counters"]["bytes_per_second"]) == (1, 5e6)
    verdicts = command("compare", "out.json", "new.json", "--format=csv", status=1).stdout
    assert verdicts.count("\nslower,") + verdicts.count(",slower,") == 2
    assert str(Path.cwd()) not in Path("out.json").read_text()


def test_only_a_test_that_passes_keeps_its_time(run_tests, command):
    out = run_tests(
        """
        @pytest.fixture
        def messy():
            yield
            raise OSError("in teardown")

        def test_wrong(cudacost_bench): measure(cudacost_bench, factor=3)
        def test_idle(cudacost_bench): pass
        def test_teardown(cudacost_bench, messy): measure(cudacost_bench)
        def test_skips(cudacost_bench): cudacost_bench.skip("too small")
        def test_other(): assert cudacost.time(lambda: launch(US)).seconds

        def test_asserts(cudacost_bench):
            measure(cudacost_bench)
            assert 1 > 2

        @pytest.mark.skip(reason="not today")
        def test_marked(cudacost_bench): pass

        class TestMore:
            @pytest.mark.parametrize("f", [pytest.param(lambda: 1, id="mine")])
            def test_right(self, cudacost_bench, f): measure(cudacost_bench)
        """,
        "--cudacost-out=out.json",
        status=1,
    ).stdout
    assert "3 failed, 3 passed, 2 skipped, 1 error" in out
    expected = {
        "test_wrong": ("failed", "wrong result"),
        "test_idle": ("failed", "measured nothing"),
        "test_teardown": ("failed", "OSError: in teardown"),
        "test_skips": ("skipped", "too small"),
        "test_asserts": ("failed", "assert 1 > 2"),
        "test_marked": ("skipped", "not today"),
        "TestMore/test_right/id:mine": ("ok", ""),
    }
    cases = saved(command)
    assert cases.keys() == expected.keys()
    for name, (status, reason) in expected.items():
        assert (cases[name]["status"], reason in cases[name]["message"]) == (status, True), name


def test_a_wrong_kernel_is_shown_by_the_users_line_and_none_of_ours(run_tests):
    shown = run_tests("\ndef test_it(cudacost_bench): measure(cudacost_bench, factor=3)", status=1)
    assert ">       bench.measure(work" in shown.stdout
    assert "running/python" not in shown.stdout


def test_a_case_that_is_named_warm_is_warm(run_tests):
    source = """
        kept_warm = []
        cudacost.Bench.keep_cache_warm = lambda bench: kept_warm.append(bench)

        @pytest.mark.parametrize("cache", ["cold", "warm"])
        def test_it(cudacost_bench, cache):
            measure(cudacost_bench)
            assert (cudacost_bench in kept_warm) == (cache == "warm")
    """
    assert "2 passed" in run_tests(source).stdout


def test_two_tests_never_share_a_name(run_tests, command):
    source = """
        @pytest.mark.parametrize("how", ["a b", "a_b"])
        def test_it(cudacost_bench, how): measure(cudacost_bench)
    """
    assert "would both be saved as" in run_tests(source, "--cudacost-out=out.json", status=1).stdout
    assert [each["status"] for each in saved(command).values()] == ["failed"]


def test_a_run_that_stops_early_is_saved_as_partial(run_tests, command):
    source = "def test_a(cudacost_bench): 1 / 0\ndef test_b(cudacost_bench): pass"
    run_tests(source, "-x", "--cudacost-out=out.json", status=1)
    assert "partial run" in command("show", "out.json").stderr


def test_a_file_is_never_replaced_nor_silently_missing(run_tests):
    write("kept.json", "mine")
    assert "already exists" in run_tests("", "--cudacost-out=kept.json", status=4).stderr
    assert Path("kept.json").read_text() == "mine"
    out = run_tests("def test_a(): pass", "--cudacost-out=out.json", status=4).stdout
    assert "no test that ran uses cudacost_bench" in out
    flags = "-p", "xdist.plugin", "-n2", "--cudacost-out=out.json"
    assert "pass -n 0" in run_tests("", *flags, status=4).stderr


@pytest.mark.usefixtures("binary")
def test_with_no_gpu_it_skips_and_other_tests_import_nothing(run_tests, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2] / "scripts"))
    write("test_a.py", "import sys\ndef test_a(): assert 'cudacost' not in sys.modules")
    write("test_b.py", "def test_b(cudacost_bench): assert False")
    assert "1 passed, 1 skipped" in run_tests("", "test_a.py", "test_b.py").stdout
