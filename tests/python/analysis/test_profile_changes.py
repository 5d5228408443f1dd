"""`compare` of two profiles."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from foreign_traces import Run, as_nsys, as_torch, reads_each_loss, reads_no_loss, steps
from machine import MS, Machine
from places import RECORDED

from cudacost.formats.profiles.saved import profile_bytes
from cudacost.formats.recordings import read_profile

FORECAST = RECORDED / "traces/forecast.profile"
WAITS, CURED = (RECORDED / f"traces/waits_{side}.profile" for side in ("before", "after"))
WITHOUT_ENDS = "the run without start-up and exit"


@pytest.fixture
def compare(cudacost):
    def call(before, after):
        if isinstance(before, Run):
            before, after = as_torch(before, "before.json"), as_torch(after, "after.json")
        result = cudacost("compare", before, after, "--format=json")
        return result.status, json.loads(result.out)

    return call


def kernel_of(took):
    return lambda run: run.launch("product", took)


def test_a_cure_is_shown_beside_its_prediction_step_for_step(compare):
    status, report = compare(steps(reads_each_loss), steps(reads_no_loss, 33))
    (step,) = report["totals"]
    assert (status, report["per_step"], step["verdict"]) == (0, True, "faster")
    assert (step["before_s"], step["after_s"]) == pytest.approx((5e-3, 3e-3), rel=0.03)
    assert report["predicted"]["saving_s"] == pytest.approx(2e-3, rel=0.06)
    assert [(x["kind"], x["is_cured"]) for x in report["findings"]] == [("synchronisation", True)]
    assert (report["breakdown"][0]["kind"], report["breakdown"][0]["verdict"]) == ("host", "faster")
    assert [(x["name"], x["after_count"], x["verdict"]) for x in report["kernels"]] == [
        ("product", 1, None)
    ]


def test_the_noise_of_start_up_and_exit_does_not_hide_a_real_change(compare):
    _, report = compare(WAITS, CURED)
    whole, rest, _ = report["totals"]
    assert (whole["verdict"], rest["verdict"]) == (None, "faster")
    # What the program's own stopwatch printed in those two runs.
    assert (rest["before_s"], rest["after_s"]) == pytest.approx((0.550, 0.325), rel=0.04)


def test_host_work_that_only_moves_past_the_first_call_is_no_slowdown(compare):
    def saved(before_ms, after_ms):
        gpu = Machine()
        gpu.compute(before_ms * MS)
        gpu.make_context(200 * MS)
        gpu.compute(after_ms * MS)
        gpu.launch(10 * MS)
        gpu.wait()
        path = Path(f"{before_ms}-{after_ms}.profile")
        path.write_bytes(profile_bytes(gpu.profile()))
        return path

    assert compare(saved(100, 0), saved(0, 100))[0] == 0
    assert compare(saved(100, 0), saved(100, 100))[0] == 1


def test_start_up_is_cured_by_its_variable_and_not_by_a_second_stream(compare):
    def is_cured(after):
        findings = compare(FORECAST, after)[1]["findings"]
        return next(each["is_cured"] for each in findings if each["kind"] == "start_up")

    chosen = replace(read_profile(FORECAST), variables={"CUDA_DEVICE_MAX_CONNECTIONS": "1"})
    Path("chosen").write_bytes(profile_bytes(chosen))
    assert is_cured("chosen")
    assert not is_cured(RECORDED / "profiles/pipelined.profile")


def test_a_part_is_placed_where_most_of_its_time_was(compare):
    def uploads(sizes):
        def step(run):
            for name, took in sizes.items():
                with run.inside(name):
                    run.copy("upload", 2**20, took)

        return steps(step)

    both, rest = {"batch": 900, "labels": 100}, {"labels": 100}
    for sides in ((both, rest), (rest, both)):
        parts = compare(*map(uploads, sides))[1]["breakdown"]
        assert [each["where"] for each in parts if each["kind"] == "copy"] == ["batch"]


def test_a_slowdown_names_the_finding_that_is_new(compare):
    status, report = compare(steps(reads_no_loss), steps(reads_each_loss))
    (found,) = report["findings"]
    assert (status, found["kind"], found["was_found"]) == (1, "synchronisation", False)


def test_calls_that_remain_and_only_cost_less_are_not_called_cured(compare):
    def on_a_quick_host(run):
        run.launch("product", 9000)
        with run.inside("aten::item", "cpu_op"):
            run.copy("pinned download", 4, 2)

    before, after = steps(reads_each_loss), steps(on_a_quick_host)
    _, report = compare(before, after)
    assert [(x["after_count"], x["is_cured"]) for x in report["findings"]] == [(19, False)]
    assert report["predicted"]["saving_s"] is None


@pytest.mark.parametrize(
    ("took", "status", "verdict"),
    [(1000, 0, None), (1080, 0, None), (930, 0, None), (1150, 1, "slower"), (850, 0, "faster")],
)
def test_only_a_large_difference_has_a_verdict(compare, took, status, verdict):
    found, report = compare(steps(kernel_of(1000)), steps(kernel_of(took)))
    assert (found, report["totals"][0]["verdict"]) == (status, verdict)
    assert report["kernels"][0]["verdict"] == verdict


def test_a_kernel_that_is_gone_and_one_that_is_new_are_both_listed(compare):
    _, report = compare(steps(kernel_of(1000)), steps(lambda run: run.launch("fused", 400)))
    times = {x["name"]: (x["before_s"], x["after_s"]) for x in report["kernels"]}
    assert times == {"product": pytest.approx((1e-3, 0)), "fused": pytest.approx((0, 4e-4))}


def test_windows_that_may_hold_different_work_get_no_verdict(compare):
    short, long = Run(), Run()
    for run, count in ((short, 10), (long, 30)):
        for number in range(count):
            run.launch(f"kernel{number}", 1000)
    status, report = compare(long, short)
    assert status == 3
    assert not any(x["verdict"] for key in ("totals", "breakdown", "kernels") for x in report[key])


def test_two_profilers_get_no_verdict(compare):
    status, report = compare(as_torch(steps(kernel_of(2000))), as_nsys(steps(kernel_of(1000))))
    assert (status, report["totals"][0]["verdict"]) == (3, None)


@pytest.mark.parametrize("change", [{"status": 1}, {"stopped_early": True}, {"gpu": "Another"}])
def test_a_run_that_is_not_comparable_does_not_exit_0(compare, change):
    Path("after").write_bytes(profile_bytes(replace(read_profile(FORECAST), **change)))
    status, report = compare(FORECAST, "after")
    assert (status, len(report["obstacles"])) == (3, 1)


def test_the_parts_of_both_formats_add_up_to_their_runs(compare, cudacost):
    older = RECORDED / "profiles/forecast.profile"
    _, report = compare(older, FORECAST)
    assert [each["name"] for each in report["totals"]] == ["the run", WITHOUT_ENDS, "a step"]
    for key, path in (("before_s", older), ("after_s", FORECAST)):
        wall_s = json.loads(cudacost("profile", path, "--format=json").out)["wall_s"]
        assert sum(each[key] for each in report["breakdown"]) == pytest.approx(wall_s)


@pytest.mark.parametrize("output", ["table", "markdown", "latex", "csv"])
def test_each_format_names_the_kernel(cudacost, output):
    result = cudacost("compare", FORECAST, FORECAST, f"--format={output}")
    assert result.status == 0
    assert "drift" in result.out
    assert "slower" not in result.out


def test_wrong_calls_are_refused(refusal):
    results = RECORDED / "h100/quick.json"
    assert "not a profile" in refusal("compare", results, FORECAST)
    assert "two profiles" in refusal("compare", FORECAST, FORECAST, FORECAST)
    assert "--rule-out is for result files" in refusal(
        "compare", FORECAST, FORECAST, "--rule-out=0"
    )
    assert "--prices is for traces" in refusal("compare", results, results, "--prices", results)
