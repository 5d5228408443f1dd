"""Files of Python cases under `run` and `ab`, from an installed copy whose GPU is the fake."""

import csv
import json
import os
import platform
import sys
import textwrap
from pathlib import Path

import pytest
from projects import HEAD, commit, write

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def run(command):
    """Run some cases, and give each by its name, and the context."""

    def run(source, *flags, status=0, processes=1):
        write("bench.py", HEAD + textwrap.dedent(source))
        options = ["--binary=bench.py", f"--processes={processes}", "--out=out.json", "--force"]
        command("run", *options, *flags, status=status)
        shown = json.loads(command("show", "out.json", "--format=json").stdout)
        context = json.loads(Path("out.json").read_bytes())["context"]
        return {case["name"]: case for case in shown}, context

    return run


def test_axes_name_the_cases_and_reach_the_body(run):
    cases, context = run(
        """
        print("a banner")

        def twice(us): return 2 * us

        @cudacost.case("mine/wait", us=[10, 20], how={"same": abs, "twice": twice}, cache="warm")
        def waiting(bench, us, how):
            print('{"noise": ')
            bench.moves(1000)
            bench.computes(500)
            bench.processes(10)
            bench.measure(lambda: launch(how(us) * US, "spin"))
        """,
        "--",
        "--set=us=10,25",
        processes=2,
    )
    expected = {"10/how:same": 10, "10/how:twice": 20, "25/how:same": 25, "25/how:twice": 50}
    assert list(cases) == [f"mine/wait/us:{name}/cache:warm" for name in expected]
    for case, us in zip(cases.values(), expected.values(), strict=True):
        assert case["times_s"] == pytest.approx([us * 1e-6] * 2)
        rates = [case["counters"][f"{x}_per_second"] for x in ("bytes", "flops", "items")]
        assert rates == pytest.approx([1e9 / us, 5e8 / us, 1e7 / us])
        assert case["counters"]["busy:spin"] == pytest.approx(us * 1e-6)
        assert "timer=kernel" in case["label"]
    assert (context["gpu_name"], context["git_commit"]) == ("Fake GPU", "unknown")
    assert context["python_version"] == platform.python_version()


def test_counters_notes_repeats_and_timers(run):
    cases, _ = run(
        """
        @cudacost.case(timer="device", counters={"scratch": ("bytes", "lower")}, p=[0.5, 1e-7, 2])
        def batch(bench, p):
            bench.repeats(4)
            bench.wants_samples(100)
            bench.report("scratch", 64)
            bench.report("p", p)
            bench.note("tile", (8, 16))
            bench.measure(lambda: [launch(3 * US) for _ in range(4)])
        """
    )
    assert [case["counters"]["p"] for case in cases.values()] == [0.5, 1e-7, 2]
    case = cases["batch/p:0.5"]
    assert case["time_s"] == pytest.approx(3e-6, rel=1e-3)
    assert case["counters"]["p99_s"] == pytest.approx(3e-6, rel=1e-3)
    assert {"timer=device", "tile=8_16", "depends=gpu"} <= set(case["label"].split())
    assert "scratch:bytes:lower" in Path("out.json").read_text()


def test_each_mishap_ends_its_case_alone(run):
    cases, _ = run(
        """
        import itertools, os, signal, sys
        work = lambda: launch(US)

        @cudacost.case
        def raises(bench):
            bench.measure(lambda: 1 / 0)

        @cudacost.case
        def exits(bench):
            sys.exit(0)

        @cudacost.case
        def crashes(bench):
            os.kill(os.getpid(), signal.SIGSEGV)

        @cudacost.case
        def skips(bench):
            bench.skip("needs sm_100")

        @cudacost.case
        def forgets(bench):
            pass

        @cudacost.case
        def right_only_at_first(bench):
            calls = itertools.count()
            bench.verify(bench.measure(lambda: work() or [1, 2 + (next(calls) > 3)]), [1, 2])

        @cudacost.case(rtol=[0.001, 0.1])
        def close(bench, rtol):
            bench.verify(bench.measure(lambda: work() or 1.01), 1, rtol=rtol)
        """,
        status=1,
    )
    outcomes = {name: (case["status"], case["message"]) for name, case in cases.items()}
    assert outcomes["raises"] == ("failed", "ZeroDivisionError: division by zero (bench.py:9)")
    assert outcomes["skips"] == ("skipped", "needs sm_100")
    for name, cause in {
        "exits": "SystemExit",
        "crashes": "signal 11",
        "forgets": "measured nothing",
        "right_only_at_first": "element 1: 3 where the reference has 2",
        "close/rtol:0.001": "wrong result",
    }.items():
        assert outcomes[name][0] == "failed"
        assert cause in outcomes[name][1]
    assert cases["close/rtol:0.1"]["counters"]["verified"] == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "declares no case"),
        ("def (", "SyntaxError"),
        ("import no_such_framework", f"bench.py:3); the file runs under {sys.executable}"),
        ("@cudacost.case(n=[1])\ndef f(bench): pass", "f must take (bench, n)"),
        ("@cudacost.case('a')\n@cudacost.case('a')\ndef f(bench): pass", "both called a"),
    ],
)
def test_a_file_that_cannot_run_is_named_with_its_cause(command, source, message):
    write("bench.py", HEAD + source)
    assert message in command("run", "--binary=bench.py", "--out=out.json", status=1).stderr
    assert not Path("out.json").exists()


USES_PACKAGE = """
from mylib import kernels

@cudacost.case
def scale(bench):
    bench.measure(lambda: launch(kernels.LENGTH_US * US))
"""


def write_package(folder, us):
    write(f"{folder}/mylib/__init__.py", "")
    write(f"{folder}/mylib/kernels.py", f"LENGTH_US = {us}\n")


def test_the_commit_is_that_of_the_users_file(run):
    write_package("src", 100)
    write("bench.py", "")
    head = commit()
    _, context = run(USES_PACKAGE)
    assert (context["git_commit"], context["git_dirty"]) == (head, "true")


@pytest.fixture
def two_commits(monkeypatch, tmp_path):
    """The second is 3% slower, in a package of which a copy is installed."""

    def make(folder):
        write("benchmarks/bench.py", HEAD + USES_PACKAGE)
        for us in (100, 103):
            write_package(folder, us)
            commit()
        write_package(tmp_path / "installed", 100)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"), prepend=os.pathsep)
        return "ab", "HEAD~", "HEAD", "--binary=benchmarks/bench.py", "--budget=0"

    return make


def test_ab_times_each_revisions_own_package_with_no_build(command, two_commits):
    result = command(*two_commits("src"), "--format=csv", status=1)
    (row,) = csv.DictReader(result.stdout.splitlines())
    assert (row["verdict"], float(row["ratio"])) == ("slower", pytest.approx(1.03))
    assert "building" not in result.stderr


def test_a_stale_installed_copy_is_never_timed_as_the_commit(command, two_commits):
    ab = two_commits("python")
    (row,) = csv.DictReader(command(*ab, "--format=csv", status=1).stdout.splitlines())
    assert (row["verdict"], float(row["ratio"])) == ("slower", pytest.approx(1.03))
    differs = "differs from this commit's python/mylib/kernels.py"
    assert differs in command("run", "--binary=benchmarks/bench.py", status=1).stderr


def test_an_executable_script_may_still_wrap_a_program(binary, command, two_cases):
    wrapper = f"#!{sys.executable}\nimport os, sys\nos.execv({str(binary)!r}, sys.argv)\n"
    write("wrapper.py", wrapper)
    Path("wrapper.py").chmod(0o755)
    command("run", "--binary=wrapper.py", "--processes=1", "--out=out.json", "--", *two_cases)
    assert "row_sum/cpu" in Path("out.json").read_text()


def test_a_failure_names_its_folders_only_on_the_terminal(command):
    body = "@cudacost.case()\ndef reads(bench):\n    open('/home/canary/data/x.bin')\n"
    write("bench.py", HEAD + body)
    said = command("run", "--binary=bench.py", "--processes=1", "--out=out.json", status=1).stderr
    assert "/home/canary/data/x.bin" in said
    stored = Path("out.json").read_text()
    assert "'x.bin'" in stored
    assert "canary" not in stored
    assert str(Path.cwd()) not in stored


def test_a_configuration_that_does_not_fit_is_skipped(run):
    write("triton/runtime/errors.py", "class OutOfResources(Exception): pass")
    cases, _ = run(
        """
        from triton.runtime.errors import OutOfResources

        @cudacost.case(stages=[2, 8])
        def product(bench, stages):
            def work():
                if stages == 8:
                    raise OutOfResources("out of resource: shared memory")
                launch(US)
            bench.measure(work)
        """
    )
    assert [each["status"] for each in cases.values()] == ["ok", "skipped"]
    assert "out of resource: shared memory" in cases["product/stages:8"]["message"]


def test_a_frameworks_version_is_recorded_whatever_its_wheel_is_called(run):
    for wheel, version, package in [("cupy_a", "1", "cupy_a"), ("cupy_cuda13x", "14.1", "cupy")]:
        write(f"{wheel}-{version}.dist-info/METADATA", f"Name: {wheel}\nVersion: {version}\n")
        write(f"{wheel}-{version}.dist-info/RECORD", f"{package}/__init__.py,,\n")
    _, context = run("cudacost.case('a')(lambda bench: bench.measure(lambda: launch(US)))")
    assert context["cupy_version"] == "14.1"
