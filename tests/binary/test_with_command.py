"""The Python command over the real binary."""

import json
import statistics
from pathlib import Path

import pytest

from cudacost.output.figures.catalogue import DESIGNS

CPU = "row_sum/cpu/rows:4/cols:64"
COLD = "context/cold/call:cudaSetDevice"


@pytest.fixture
def run(command, binary):
    def call(*flags, status=0):
        own = ("--binary", binary, "--processes=2", "--out=run.json")
        return command("run", *own, "--", *flags, status=status)

    return call


def shown(command, path):
    cases = json.loads(command("show", path, "--format=json").stdout)
    return {case["name"]: case for case in cases}


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--benchmark_repetitions=3", "--benchmark_time_unit=ms"),
        ("--benchmark_repetitions=3", "--benchmark_report_aggregates_only"),
    ],
)
def test_run_gives_one_repetition_for_each_process(command, run, two_cases, flags):
    assert run(*two_cases, *flags).stdout == "run.json\n"
    merged = json.loads(Path("run.json").read_bytes(), parse_constant=pytest.fail)
    assert merged["context"]["cudacost_processes"] == "2"
    cases = shown(command, "run.json")
    assert {name: case["status"] for name, case in cases.items()} == {CPU: "ok", COLD: "skipped"}
    assert (cases[CPU]["samples"], cases[CPU]["params"]) == (2, {"rows": 4, "cols": 64})


@pytest.mark.parametrize(
    ("flag", "status", "cause"),
    [("--set=no_such_key=1", 2, "no_such_key"), ("--require-gpu", 1, "no usable GPU")],
)
def test_run_passes_a_refusal_on_and_writes_nothing(run, flag, status, cause):
    assert cause in run(flag, status=status).stderr.splitlines()[0]
    assert list(Path().iterdir()) == []


def test_show_reads_the_binarys_own_file(bench, command, two_cases):
    bench(*two_cases, "--benchmark_repetitions=3", "--benchmark_out=own.json")
    rows = json.loads(Path("own.json").read_bytes())["benchmarks"]
    times = [row["real_time"] for row in rows if row["name"] == f"{CPU}/iterations:1/manual_time"]
    case = shown(command, "own.json")[CPU]
    assert case["time_s"] == pytest.approx(statistics.median(times) * 1e-9, abs=0, rel=1e-9)


def test_plot_draws_no_gpu_figure_from_skipped_cases(command, run):
    run("--benchmark_min_time=1x")
    result = command("plot", "run.json", "--out=figures", "--figure=copy_bandwidth", status=2)
    assert result.stdout == ""
    assert "copy_bandwidth: left out" in result.stderr


def test_every_figure_knows_the_binarys_names(bench, command):
    """Skipped cases are given made-up times, since only a GPU could measure them."""
    bench("--benchmark_min_time=1x", "--benchmark_out=own.json")
    document = json.loads(Path("own.json").read_bytes())
    for index, row in enumerate(document["benchmarks"]):
        if row.pop("error_occurred", False):
            del row["error_message"]
            row.update(real_time=1000 + index, bytes_per_second=1e9 + index, ceiling_share=0.5)
            row.update(wasted_share=0.25, returned_share=0.5, error_s=1e-6)
            row.update({"flops_per_second": 1e12, "sustained_s": 2e-6, "load:30": 2e-6})
    Path("own.json").write_text(json.dumps(document))
    result = command("plot", "own.json", "--out=figures", "--formats=svg")
    assert "left out" not in result.stderr
    assert {path.stem for path in Path("figures").glob("*.svg")} == set(DESIGNS)
