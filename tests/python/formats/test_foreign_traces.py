"""Traces of torch.profiler and Nsight Systems are read whole, or refused with the cause."""

import gzip
import json
import lzma
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from foreign_traces import MAIN, OTHER, Run, as_nsys, as_torch, reads_each_loss, steps
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from places import RECORDED, SHARED
from samples import row

from cudacost.formats.profiles.foreign import nsys_export, torch_trace

both = pytest.mark.parametrize("write", [as_torch, as_nsys])


def kernels(report):
    return {
        x["name"]: (x["count"], round(x["seconds"] * 1e6), x["where"]) for x in report["kernels"]
    }


def parts(report, kind):
    return {x["name"]: round(x["seconds"] * 1e6) for x in report["breakdown"] if x["kind"] == kind}


@both
def test_kernels_copies_and_steps_are_those_of_the_run(profiled, write):
    run = steps(reads_each_loss)
    report = profiled(write(run))
    assert kernels(report) == {"product": (20, 60_000, "aten::mm")}
    assert parts(report, "copy") == {"downloads to pinned memory": 40}
    assert report["wall_s"] == pytest.approx((run.now - 1000) * 1e-6)
    assert report["step"]["count"] == 20
    assert report["kernels"][0]["block"] == [256, 1, 1]
    assert report["kernels"][0]["occupancy"] is None


@pytest.mark.parametrize(
    ("name", "count", "seconds", "largest_s"),
    [
        ("alexnet.json.gz", 79, 10.692e-3, 2.621e-3),
        ("bert.json.gz", 60, 307.197e-6, 98.718e-6),
        ("mfu.sqlite.xz", 3587, 488.835e-3, 240.756e-3),
    ],
)
def test_public_traces_have_the_totals_that_were_counted(profiled, name, count, seconds, largest_s):
    if not (path := SHARED / "other-traces" / name).exists():
        pytest.skip("the sample is absent")
    if path.suffix == ".xz":
        content, path = lzma.decompress(path.read_bytes()), Path(path.stem)
        path.write_bytes(content)
    report = profiled(path)
    assert sum(each["count"] for each in report["kernels"]) == count
    assert sum(each["seconds"] for each in report["kernels"]) == pytest.approx(seconds, rel=1e-5)
    assert report["kernels"][0]["seconds"] == pytest.approx(largest_s, rel=1e-5)
    assert "allocation" not in [each["kind"] for each in report["findings"]]


def test_a_real_trace_with_stacks_a_graph_and_a_backward_thread(profiled):
    path = RECORDED / "traces/steps.json.gz"
    events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    times = [each["dur"] for each in events if each.get("cat") == "kernel"]
    report = profiled(path)
    assert sum(each["count"] for each in report["kernels"]) == len(times)
    assert sum(each["seconds"] for each in report["kernels"]) == pytest.approx(sum(times) * 1e-6)
    assert report["step"]["count"] == 3
    places = {each["name"]: each["where"] for each in report["breakdown"]}
    assert places["uploads of pageable memory"] == "aten::to in train_step (dev.py:48)"
    assert "the data loader" in places


def test_a_real_export_with_whole_graphs_counts_them_as_kernels(profiled):
    packed = RECORDED / "traces/graph.sqlite.xz"
    Path("graph.sqlite").write_bytes(lzma.decompress(packed.read_bytes()))
    with closing(sqlite3.connect("graph.sqlite")) as database:
        query = "SELECT count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE"
        count, nanoseconds = database.execute(query).fetchone()
    (part,) = (each for each in profiled("graph.sqlite")["breakdown"] if each["kind"] == "kernel")
    assert (part["count"], part["seconds"]) == (count, pytest.approx(nanoseconds * 1e-9))


@both
def test_a_graph_is_listed_by_its_kernels(profiled, write):
    run = Run()
    for _ in range(3):
        run.call("cudaGraphLaunch")
        run.queue("first", 100)
        run.queue("second", 200)
    report = profiled(write(run))
    assert {name: row[:2] for name, row in kernels(report).items()} == {
        "first": (3, 300),
        "second": (3, 600),
    }


@both
def test_launches_that_a_graph_captures_are_not_missed_but_others_are(profiled, write):
    run = Run()
    for name in ("cudaStreamBeginCapture", "cudaLaunchKernel", "cudaStreamEndCapture"):
        run.call(name)
    run.launch("only", 10)
    assert not [each for each in profiled(write(run))["warnings"] if "no kernel" in each]
    run.call("cudaLaunchKernel")
    assert "1 launches have no kernel" in profiled(write(run))["warnings"][0]


@both
def test_work_from_before_the_trace_counts_and_is_never_blamed(profiled, write):
    run = Run(first_call=0)
    for _ in range(200):
        run.launch("earlier", 2)
    run.calls, run.correlation = [], 5000
    run.launch("later", 50)
    report = profiled(write(run))
    assert kernels(report)["earlier"] == (200, 400, "")
    assert "200 kernels and copies have no call" in report["warnings"][0]
    assert report["findings"] == []


def test_ranks_on_two_gpus_keep_their_own_calls_and_nccl_counts_from_the_last(profiled):
    early, late = Run(process=1), Run(process=2)
    late.device = 1
    late.think(4000)
    early.launch("ncclDevKernel_AllReduce", 5000)
    late.launch("ncclDevKernel_AllReduce", 1000)
    report = profiled(as_nsys(early, others=[late]))
    assert kernels(report)["ncclDevKernel_AllReduce"][:2] == (2, 6000)
    assert parts(report, "kernel") == {"ncclDevKernel_AllReduce": 1000}


def test_the_place_is_the_users_function_or_else_the_range_or_the_last_kernel(profiled):
    run = Run()
    with (
        run.inside("/home/someone/train.py(12): step", "python_function"),
        run.inside("torch/nn/modules/linear.py(100): forward", "python_function"),
        run.inside("aten::linear", "cpu_op"),
        run.inside("aten::addmm", "cpu_op"),
    ):
        run.launch("in_function", 30)
    for number in range(3):
        with run.inside("model"), run.inside(f"layer {number}"):
            run.launch("in_range", 5)
    run.launch("void ns::bare<int>(int*)", 10)
    run.copy("download", 8, 2)
    report = profiled(as_torch(run))
    assert [each["where"] for each in report["kernels"]] == [
        "aten::linear in step (train.py:12)",
        "layer N",
        "the launch of bare",
    ]
    assert {x["where"] for x in report["breakdown"] if x["kind"] == "copy"} == {
        "after the launch of bare"
    }


def test_pytorchs_nvtx_ranges_are_operators_whatever_their_counters(profiled):
    run = Run()
    for number in range(2):
        with run.inside(f"aten::mul, seq = {number}, op_id = {number}"):
            run.launch("f<g()::[lambda(int) (instance 2)]::operator ()() const>(int)", 5)
    assert kernels(profiled(as_nsys(run))) == {"f<g>": (2, 10, "aten::mul")}


@both
def test_within_keeps_one_range(profiled, write):
    run = Run()
    for name in ("forward", "backward"):
        with run.inside(name):
            run.launch(f"of_{name}", 100)
            run.wait()
    assert list(kernels(profiled(write(run), "--within=backward"))) == ["of_backward"]


def test_the_first_slow_call_of_a_whole_run_is_its_context(profiled):
    def run_of(first_call):
        run = Run(first_call=first_call)
        run.call("cudaMalloc", 200_000)
        run.launch("only", 10)
        return profiled(as_nsys(run))

    assert parts(run_of(1), "start_up") == {"creating the context": 200_000}
    assert parts(run_of(50_000), "start_up") == {}


@pytest.mark.parametrize("no_number", [None, 0])
def test_a_call_with_no_number_does_not_make_a_run_whole(profiled, no_number):
    run = Run(first_call=50_000)
    run.call("cudaMalloc", 200_000)
    run.launch("only", 10)
    run.calls.append(("cudaProfilerStop", run.now, 10, MAIN, no_number, 0))
    assert parts(profiled(as_nsys(run)), "start_up") == {}


def test_a_context_that_no_call_shows_is_not_the_programs_own_code(profiled):
    run = Run(first_call=1)
    run.call("cuInit", 50)
    run.think(100_000)
    run.launch("only", 10)
    assert parts(profiled(as_nsys(run)), "host")["set-up, or creating the context"] == 100_000


def test_a_failed_allocation_is_counted_and_is_no_block(profiled):
    run = Run()
    run.call("cudaMalloc", 500, status=2)
    run.launch("only", 10)
    report = profiled(as_nsys(run))
    assert parts(report, "calls")["cudaMalloc"] == 500
    assert "1 calls ran out of memory" in report["warnings"][0]


@both
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.integers(0, 2**32))
def test_any_run_keeps_its_kernels_and_its_parts_add_up(profiled, write, seed):
    chance, run = random.Random(seed), Run(first_call=seed % 2 * 5000)
    run.launch("k0", 1)
    for _ in range(chance.randrange(120)):
        run.thread, stream = chance.choice([MAIN, MAIN, OTHER]), chance.choice([7, 7, 9])
        chance.choice(
            [
                lambda s: run.launch(f"k{chance.randrange(3)}", chance.randrange(1, 300), s),
                lambda s: run.queue("k3", 20, s),
                lambda _: run.copy(chance.choice(["upload", "pinned download"]), 2**20, 40),
                lambda s: run.wait(
                    s, chance.choice(["cudaStreamSynchronize", "cudaEventSynchronize"])
                ),
                lambda _: run.call(chance.choice(["cudaEventRecord", "cudaStreamWaitEvent"]), 0),
                lambda _: run.call(chance.choice(["cudaMalloc", "cudaFree", "cudaOdd"]), 30),
                lambda _: run.think(chance.randrange(20_000)),
            ]
        )(stream)
    run.calls = [each for each in run.calls if chance.random() < 0.9]
    report = profiled(write(run))
    times = [took for name, _, took, *_ in run.work if name.startswith("k")]
    assert sum(count for count, *_ in kernels(report).values()) == len(times)
    assert sum(took for _, took, _ in kernels(report).values()) == sum(times)
    assert sum(x["seconds"] for x in report["breakdown"]) == pytest.approx(report["wall_s"])
    assert min(x["seconds"] for x in report["breakdown"]) > 0
    assert all(
        x["low_s"] <= x["saving_s"] <= x["high_s"] for x in report["findings"] if x["saving_s"]
    )


def _older(event):
    names = {"kernel": "Kernel", "gpu_memcpy": "Memcpy", "cuda_runtime": "Runtime"}
    return event | {"cat": names.get(event["cat"], "Operator"), "tid": str(event["tid"])}


@pytest.mark.parametrize(
    "change",
    [
        gzip.compress,
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: json.dumps(json.loads(content), indent=2).replace("\n", "\r\n").encode(),
        lambda content: content.replace(b"ProfilerStep#3", b"ProfilerStep#3\xff"),
        lambda content: json.dumps(
            (x := json.loads(content)) | {"traceEvents": list(map(_older, x["traceEvents"]))[::-1]}
        ).encode(),
    ],
)
def test_a_trace_saved_another_way_reads_the_same(profiled, change):
    path = as_torch(steps(reads_each_loss))
    Path("other").write_bytes(change(path.read_bytes()))
    assert profiled("other") == profiled(path)


@both
def test_nothing_private_reaches_a_page_or_a_timeline(cudacost, write):
    run = Run()
    with run.inside("load /home/someone/data/a.bin <b>"):
        run.launch("only", 10)
    Path("someone").mkdir()
    path = write(run, "someone/trace").absolute()
    assert cudacost("report", path, "--out=a.html").status == 0
    page = Path("a.html").read_text()
    for text in (page, cudacost("profile", path, "--format=perfetto").out):
        assert "a.bin" in text
        assert "someone" not in text
        assert "hunter2" not in text
    assert "a.bin <b>" not in page


def test_a_database_is_left_as_it_was_whatever_its_name(profiled):
    path = as_nsys(steps(reads_each_loss))
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    path = path.rename("100% a?b#c.sqlite")
    before = path.read_bytes()
    assert profiled(path)["profiler"] == "Nsight Systems"
    assert path.read_bytes() == before
    assert list(Path().iterdir()) == [path]


def test_a_report_of_nsight_gets_the_command_that_exports_it(refusal):
    Path("my run.nsys-rep").write_bytes(b"NVIDIA Tegra Profiler Report 1.\n")
    line = refusal("profile", "my run.nsys-rep")
    assert "nsys export --type sqlite --output 'my run.sqlite' 'my run.nsys-rep'" in line


def test_traces_that_cannot_be_analysed_say_why(cudacost, refusal):
    cudacost("profile", as_torch(steps(reads_each_loss)), "--format=perfetto", "--out=ours.json")
    assert "not torch.profiler's" in refusal("profile", "ours.json")
    assert "give one profile or trace" in refusal("profile", ".")
    run = Run()
    run.call("cudaMalloc")
    assert "ProfilerActivity.CUDA" in refusal("profile", as_torch(run))
    assert "--trace cuda" in refusal("profile", as_nsys(run))
    run.call("hipLaunchKernel")
    assert "ROCm" in refusal("profile", as_torch(run))
    first, second = steps(reads_each_loss), steps(reads_each_loss, process=8)
    joined = as_torch(first, traceEvents=[*first.events(), *second.events()])
    assert "several processes" in refusal("profile", joined)
    with closing(sqlite3.connect("other.db")) as database:
        database.execute("CREATE TABLE users (name)")
    assert "no export of Nsight Systems" in refusal("profile", "other.db")


@pytest.mark.parametrize(
    ("write", "name"), [(as_torch, "a.json"), (as_torch, "a.json.gz"), (as_nsys, "a.sqlite")]
)
def test_a_file_that_is_cut_short_is_refused(refusal, write, name):
    path = write(steps(reads_each_loss, 200), name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    line = refusal("profile", path)
    assert "cut short" in line or "not a whole export" in line


def test_a_trace_past_the_limit_is_refused(refusal, monkeypatch):
    run = steps(reads_each_loss)
    monkeypatch.setattr(torch_trace, "MAX_BYTES", 5000)
    monkeypatch.setattr(nsys_export, "MAX_CALLS", 10)
    for path in (as_torch(run), as_torch(run, "a.json.gz"), as_nsys(run)):
        assert "past the limit" in refusal("profile", path)


@both
@pytest.mark.parametrize("command", ["show", "replay", "history"])
def test_other_commands_point_to_profile(refusal, write, command):
    assert "cudacost profile" in refusal(command, write(steps(reads_each_loss)))


def test_a_result_with_a_key_of_a_trace_is_still_a_result(cudacost, result_file):
    path = result_file([row("mine")], deviceProperties="any", schemaVersion="2")
    assert "cases" in json.loads(cudacost("compare", path, path, "--format=json").out)
