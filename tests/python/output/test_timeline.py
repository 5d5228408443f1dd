"""`profile --format perfetto`, against the rules of Chrome's trace format."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from foreign_traces import Run, as_torch, reads_each_loss, steps
from places import RECORDED

from cudacost.output.renderers import perfetto

FORECAST = RECORDED / "traces/forecast.profile"


@pytest.fixture
def events(cudacost):
    return lambda path: json.loads(cudacost("profile", path, "--format=perfetto").out)[
        "traceEvents"
    ]


def span(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event["dur"] * 1000)


def slices(events, category=None):
    return [x for x in events if x["ph"] == "X" and category in {None, x["cat"]}]


def assert_nested(events):
    by_track = defaultdict(list)
    for each in slices(events):
        by_track[each["pid"], each["tid"]].append(span(each))
    assert set(by_track) == {(x["pid"], x["tid"]) for x in events if x["name"] == "thread_name"}
    for spans in by_track.values():
        ends = []
        for start, end in sorted(spans, key=lambda each: (each[0], -each[1])):
            ends = [each for each in ends if each > start]
            assert all(end <= each for each in ends)
            ends.append(end)


@pytest.mark.parametrize(
    "name",
    ["traces/forecast.profile", "traces/steps.json.gz", "profiles/pinned_per_request.profile"],
)
def test_slices_nest_and_each_launch_leads_to_its_kernel(events, cudacost, name):
    found = events(RECORDED / name)
    assert_nested(found)
    at = {(x["pid"], x["tid"], x["ts"]): x for x in slices(found)}
    ends = {
        phase: {x["id"]: at[x["pid"], x["tid"], x["ts"]] for x in found if x["ph"] == phase}
        for phase in "sf"
    }
    assert ends["s"].keys() == ends["f"].keys()
    launched = {number: x for number, x in ends["f"].items() if x["cat"] == "kernel"}
    assert launched
    assert all(ends["s"][number]["name"] == f"launch {x['name']}" for number, x in launched.items())
    kernels = json.loads(cudacost("profile", RECORDED / name, "--format=json").out)["kernels"]
    assert Counter(x["name"] for x in slices(found, "kernel")) == {
        x["name"]: x["count"] for x in kernels
    }


def test_work_that_overlaps_on_one_stream_gets_a_second_track(events):
    run = Run()
    run.launch("first", 100)
    run.busy_until[7] -= 30
    run.launch("second", 100)
    found = events(as_torch(run))
    assert_nested(found)
    assert [span(each) for each in slices(found, "kernel")] == [
        (15_000, 115_000),
        (86_000, 186_000),
    ]


def test_a_finding_has_a_track_and_marks_its_calls(events):
    found = events(as_torch(steps(reads_each_loss)))
    whole, *calls = slices(found, "finding")
    marked = [each for each in slices(found, "call") if each["args"].get("finding")]
    assert whole["name"] == "19 waits that leave the GPU idle"
    assert whole["args"]["saving_s"] == pytest.approx(19 * 2e-3, rel=0.03)
    assert list(map(span, calls)) == list(map(span, marked))
    assert Counter(each["name"] for each in marked) == {"wait for a stream": 19}


def test_out_takes_the_timeline_and_replaces_nothing_unasked(cudacost, refusal):
    call = "profile", as_torch(steps(reads_each_loss)), "--format=perfetto"
    assert cudacost(*call, "--out=new/a.json").out == "new/a.json\n"
    assert Path("new/a.json").read_text() == cudacost(*call).out
    assert "--force" in refusal(*call, "--out=new/a.json")
    assert "is one of the inputs" in refusal(*call, "--out=trace.json", "--force")
    Path("other name.json").hardlink_to("trace.json")
    assert "is one of the inputs" in refusal(*call, "--out=other name.json", "--force")


def test_a_program_is_not_run_for_a_timeline_nor_a_long_run_drawn(refusal, monkeypatch):
    assert "is for a file" in refusal("profile", "--format=perfetto", "--", "touch", "ran")
    assert not Path("ran").exists()
    monkeypatch.setattr(perfetto, "MOST_CALLS", 100)
    assert "--within" in refusal("profile", FORECAST, "--format=perfetto")
