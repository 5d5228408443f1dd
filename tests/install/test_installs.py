import json
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RECORDED = ROOT / "tests/data/recorded/h100/quick.json"
HAS_GPU = shutil.which("nvidia-smi") is not None
GPU_STATUS = "ok" if HAS_GPU else "skipped"
GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")


def installed_by(*ways):
    """Run a test for each way to install, on the worker that has made that installation."""
    grouped = [pytest.param(way, marks=pytest.mark.xdist_group(way)) for way in ways]
    return pytest.mark.parametrize("installed", grouped, indirect=True)


def statuses(shell, path):
    cases = json.loads(shell("cudacost", "show", path, "--format=json").stdout)
    return {case["name"].partition("/")[0]: case["status"] for case in cases}


def context(path):
    return json.loads(path.read_bytes())["context"]


def foreign_copies(shell, program):
    """Give any Google Benchmark that the program takes from the system, where a user has none."""
    lines = shell("ldd", program).stdout.splitlines()
    return [line for line in lines if "libbenchmark" in line and str(shell.folder) not in line]


def built_example(shell, name):
    """Copy an example into a repository of its own, and build it."""
    project = shutil.copytree(ROOT / "examples" / name, shell.folder / name)
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        shell(*GIT, *step, cwd=name)
    if not HAS_GPU:
        shell.variables["CUDAARCHS"] = "90"  # None will run, so one is enough.
    shell("cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=Release", cwd=name)
    shell("cmake", "--build", "build", cwd=name)
    return project


@installed_by("wheel", "from_git", "moved_prefix", "release_wheel")
def test_the_main_job(installed):
    cases = "row_sum/cpu|context/cold/call:cudaSetDevice"
    installed("cudacost", "run", "--filter", cases, "--processes=2", "--out=run.json")
    assert statuses(installed, "run.json") == {"row_sum": "ok", "context": GPU_STATUS}
    recorded = context(installed.folder / "run.json")
    assert recorded["git_commit"] == installed("git", "rev-parse", "HEAD", cwd=ROOT).stdout.strip()

    binary = installed.folder / recorded["executable"]
    assert binary.is_file()
    assert binary.is_relative_to(installed.folder)
    probes = [path.name for path in (ROOT / "build").glob("cudacost-probe-*")]
    assert probes
    assert all(shutil.which(probe, path=binary.parent) for probe in probes)
    assert foreign_copies(installed, binary) == []


@installed_by("wheel", "moved_prefix", "release_wheel")
def test_the_binary_is_on_path(installed):
    assert "row_sum/cpu" in installed("cudacost-bench", "--benchmark_list_tests").stdout
    assert "--no-such" in installed("cudacost-bench", "--no-such", status=2).stderr


# pip installs from git by building a wheel.
@installed_by("wheel", "moved_prefix")
def test_drawing(installed):
    installed("cudacost", "run", "--filter=row_sum/cpu", "--processes=1", "--out=cpu.json")
    assert (
        "row_sum_cpu"
        in installed("cudacost", "plot", "cpu.json", "--out=figures", "--figure=row_sum_cpu").stdout
    )
    installed("cudacost", "report", "cpu.json", "--out=report.html")
    assert "row_sum/cpu" in (installed.folder / "report.html").read_text()


@installed_by("wheel", "moved_prefix", "release_wheel")
def test_profiling_a_program(installed):
    program = ROOT / "build/tests/tracer/cudacost-traced-program"
    if not program.is_file():
        pytest.skip("the build has no CUPTI, and so no tracer")
    stand_in = f"LD_LIBRARY_PATH={program.parent}"
    installed("cudacost", "profile", "--out=run.profile", "--", "env", stand_in, program, "host")
    shown = installed("cudacost", "profile", "run.profile", "--format=json").stdout
    (kernel,) = json.loads(shown)["kernels"]
    assert (kernel["name"], kernel["count"]) == ("scale<float>", 11)
    assert kernel["where"].startswith("launch (program.cpp:")


@installed_by("wheel", "moved_prefix", "release_wheel")
def test_cases_written_in_python(installed):
    source = "import cudacost\n@cudacost.case(timer='host')\ndef mine(bench): bench.measure(dict)\n"
    (installed.folder / "cases.py").write_text(source)
    installed("cudacost", "run", "--binary=cases.py", "--processes=1", "--out=python.json")
    assert statuses(installed, "python.json") == {"mine": GPU_STATUS}


@installed_by("wheel")
def test_pytest_finds_the_fixture_and_one_version_is_everywhere(installed):
    (installed.folder / "test_k.py").write_text(
        "def test_k(cudacost_bench): cudacost_bench.skip('')"
    )
    installed("pip", "install", "pytest")
    assert "1 skipped" in installed("pytest", "test_k.py", "--cudacost-out=pytest.json").stdout
    version = context(installed.folder / "pytest.json")["cudacost_version"]
    assert installed("cudacost", "--version").stdout.split() == ["cudacost", version]
    assert f"Version: {version}\n" in installed("pip", "show", "cudacost").stdout


@installed_by("wheel", "moved_prefix")
def test_your_own_benchmark(installed, request):
    project = built_example(installed, "own_benchmark")
    installed.variables["XDG_CACHE_HOME"] = str(installed.folder / "cache")
    assert foreign_copies(installed, project / "build/my-bench") == []
    binary = "--binary=build/my-bench"
    installed("cudacost", "run", binary, "--processes=2", "--out=run.json", cwd=project)
    assert statuses(installed, project / "run.json") == {"mine": GPU_STATUS}
    commit = installed("git", "rev-parse", "HEAD", cwd=project).stdout.strip()
    assert context(project / "run.json")["git_commit"] == commit

    drawn = installed("cudacost", "plot", "run.json", "--out=figures", cwd=project)
    assert "mine_byte_copy" in drawn.stdout if HAS_GPU else "nothing to draw" in drawn.stderr
    proves_nothing = 0 if HAS_GPU else 3
    calls = [["compare", "run.json", "run.json"]]
    # It builds twice more, so only where the package is hardest to find.
    if request.node.callspec.params["installed"] == "moved_prefix":
        calls.append(["ab", "HEAD", ".", binary])
    for call in calls:
        flags = "--strict", "--format=csv"
        result = installed("cudacost", *call, *flags, cwd=project, status=proves_nothing)
        assert "mine/byte_copy/block:128" in result.stdout


@installed_by("wheel", "moved_prefix", "release_wheel")
def test_calling_the_row_sum(installed):
    program = built_example(installed, "row_sum") / "build/sum-rows"
    if HAS_GPU:
        assert installed(program).stdout.split() == ["10", "26", "42"]
    else:
        assert installed(program, status=1).stderr.startswith("CUDA: ")


def test_a_laptop_reads_results_and_says_why_it_cannot_measure(laptop):
    assert "same" in laptop("cudacost", "compare", RECORDED, RECORDED).stdout
    assert (
        "cold_warm.pdf"
        in laptop("cudacost", "plot", RECORDED, "--out=f", "--figure=cold_warm").stdout
    )
    assert "retained pool" in laptop("cudacost", "report", RECORDED, "--out=report.html").stderr
    assert "CUDACOST_PYTHON_ONLY" in laptop("cudacost", "run", status=2).stderr
