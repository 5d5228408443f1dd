"""A trace's savings are those of the run's cured twin, and are left out where it shows no price."""

import lzma
from pathlib import Path

import pytest
from foreign_traces import (
    GPU,
    MAIN,
    OTHER,
    Run,
    as_nsys,
    as_torch,
    reads_each_loss,
    reads_no_loss,
    steps,
)
from places import RECORDED
from samples import MIB, row

both = pytest.mark.parametrize("write", [as_torch, as_nsys])


@pytest.fixture
def findings(profiled):
    def call(path, *flags):
        return {each["kind"]: each for each in profiled(path, *flags)["findings"]}

    return call


@pytest.fixture
def prices(result_file):
    """Pinned memory moves at 50 GB/s."""
    sizes = (4096, 16 * MIB)
    rows = [row(f"copy/upload/host:pinned/bytes:{x}", 5000 + x / 50) for x in sizes]
    return lambda gpu=GPU: f"--prices={result_file(rows, gpu_name=gpu)}"


def saved_by(cured, plain, count=20):
    return (steps(plain, count).now - steps(cured, count).now) * 1e-6


def uploads(way, took):
    def step(run):
        with run.inside("aten::to", "cpu_op"):
            run.copy(way, 16 * MIB, took)
        run.launch("product", 100)

    return step


@both
@pytest.mark.parametrize("count", [4, 20])
def test_waits_save_what_the_twin_without_them_saves(findings, write, count):
    found = findings(write(steps(reads_each_loss, count)))["synchronisation"]
    assert found["saving_s"] == pytest.approx(
        saved_by(reads_no_loss, reads_each_loss, count), rel=0.02
    )
    assert found["where"] == "aten::item"


@both
def test_a_run_that_keeps_its_gpu_busy_has_no_finding(findings, write):
    assert findings(write(steps(reads_no_loss))) == {}


@both
def test_pinning_has_no_saving_until_a_result_file_prices_it(findings, write, prices):
    plain, cured = uploads("upload", 2000), uploads("pinned upload", 340)
    path = write(steps(plain))
    found = findings(path)["pageable_copy"]
    assert (found["saving_s"], found["low_s"], found["count"]) == (None, None, 20)
    assert "cudacost run --out machine.json" in found["advice"]
    found = findings(path, prices())["pageable_copy"]
    assert found["saving_s"] == pytest.approx(saved_by(cured, plain), rel=0.05)


def test_a_pinned_copy_in_the_trace_is_a_price(findings):
    plain, cured = uploads("upload", 2000), uploads("pinned upload", 340)
    run = steps(plain)
    cured(run)
    saving_s = findings(as_torch(run))["pageable_copy"]["saving_s"]
    assert saving_s == pytest.approx(saved_by(cured, plain), rel=0.05)


def test_a_whole_run_also_needs_the_price_of_pinning(findings, prices):
    found = findings(as_nsys(steps(uploads("upload", 2000), first_call=1)), prices())
    assert found["pageable_copy"]["saving_s"] is None
    assert "pinned/heap" in found["pageable_copy"]["advice"]


def test_prices_that_cannot_be_this_machines_are_refused(refusal, prices, result_file):
    path = as_torch(steps(reads_each_loss))
    assert f"the trace is from {GPU}" in refusal("profile", path, prices("Other GPU"))
    assert "none of the cases" in refusal("profile", path, "--prices", result_file([row("mine")]))
    assert "has its own" in refusal("profile", RECORDED / "traces/forecast.profile", prices())


@both
def test_buffers_are_not_guessed_to_be_the_same(findings, write):
    def weights_once(run):
        for size in range(1, 30):
            run.copy("upload", size * MIB, 100 * size)

    def next_batch(run):
        run.copy("pinned upload", MIB, 500)
        run.launch("product", 100)
        run.copy("pinned download", MIB, 500)

    weights_once(run := Run())
    assert "pageable_copy" not in findings(write(run))
    assert "round_trip" not in findings(write(steps(next_batch)))


@both
def test_a_block_that_each_step_frees_again_is_found(findings, write):
    def allocates(run):
        with run.inside("scratch"):
            run.call("cudaMalloc", 1000)
        run.launch("product", 100)
        run.wait()
        run.call("cudaFree", 1000)

    found = findings(write(steps(allocates)))["allocation"]
    assert found["saving_s"] == pytest.approx(19 * 2e-3, rel=0.02)


def test_a_graph_saves_on_autograds_thread_too_and_the_range_is_wide(findings):
    def trains(run):
        for run.thread in (MAIN, OTHER):
            for number in range(50):
                with run.inside(f"aten::op{number}", "cpu_op"):
                    run.think(20)
                    run.launch(f"tiny{run.thread}_{number}", 2)
        run.thread = MAIN

    run = steps(trains)
    assert findings(as_torch(run))["launches"]["saving_s"] is None
    for _ in range(8):  # These show how closely kernels can follow each other.
        run.launch("long", 100)
    found = findings(as_torch(run))["launches"]
    # Of the 30 µs of a launch, the profiler is taken to have added 4, and a graph keeps about 3.
    assert found["saving_s"] == pytest.approx(2000 * 23e-6, rel=0.1)
    assert found["low_s"] < 2000 * 19e-6 < 2000 * 27e-6 < found["high_s"]


@both
def test_a_stream_that_waits_for_an_event_still_waits_after_a_cure(findings, write):
    def two_streams(run, *, waits):
        run.launch("product", 3000)
        run.call("cudaEventRecord")
        run.call("cudaStreamWaitEvent")
        run.busy_until[9] = max(run.busy_until.values())
        run.launch("reduce", 3000, stream=9)
        run.call("cudaEventRecord")
        if waits:
            run.wait(9)
            run.think(1000)
        run.call("cudaStreamWaitEvent")
        run.busy_until[7] = max(run.busy_until.values())

    found = findings(write(steps(lambda run: two_streams(run, waits=True))))
    assert found["synchronisation"]["saving_s"] == pytest.approx(19 * 1.03e-3, rel=0.1)


@pytest.mark.parametrize(
    ("loader", "cure"), [("_SingleProcess", "num_workers="), ("_MultiProcessing", "Double")]
)
def test_a_slow_data_loader_is_found_with_no_saving(findings, loader, cure):
    def loads(run):
        with run.inside(f"enumerate(DataLoader)#{loader}DataLoaderIter.__next__"):
            run.think(20_000)
        run.launch("product", 5000)

    found = findings(as_torch(steps(loads, 5)))["data_loader"]
    assert cure in found["advice"]
    assert found["saving_s"] is None


def test_one_program_recorded_both_ways_on_an_h100_gets_the_same_findings(findings):
    Path("a.sqlite").write_bytes(
        lzma.decompress((RECORDED / "traces/forecast.sqlite.xz").read_bytes())
    )
    ours, theirs = findings(RECORDED / "traces/forecast.profile"), findings("a.sqlite")
    assert list(theirs) == ["pageable_copy", "allocation", "small_copies"]
    assert set(ours) == {*theirs, "start_up"}
    assert theirs["small_copies"]["count"] == ours["small_copies"]["count"] == 170 * 63
