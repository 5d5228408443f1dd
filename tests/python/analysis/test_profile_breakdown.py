"""Where a run's time went: on made-up runs with known parts, and on public programs."""

import json
from dataclasses import replace

import pytest
from machine import MIB, MS, US, Machine, run
from places import SHARED

from cudacost.analysis.profiles.findings import diagnose
from cudacost.formats.profiles.kernel_names import kernel_name
from cudacost.formats.profiles.own_lines import with_own_lines
from cudacost.formats.profiles.saved import profile_bytes
from cudacost.model.places import Frame
from cudacost.model.profiles import Activity, Doing, Op, Place
from cudacost.model.python_stacks import place_in


def parts_of(diagnosis):
    return {(part.kind, part.name, part.where): part.seconds for part in diagnosis.breakdown}


def training(gpu, _cures):
    gpu.compute(500 * MS)
    gpu.make_context(100 * MS)
    for _ in range(3):
        for step in range(40):
            gpu.compute(2 * MS)
            gpu.copy(Activity.PAGEABLE_UPLOAD, 10 * MIB)
            with gpu.span(Activity.RANGE, Place(name="forward")):
                for _ in range(12):
                    gpu.launch(100 * US, where="layer", name="attend")
                    gpu.launch(150 * US, where="layer", name="multiply")
            gpu.launch(500 * US, where="update", name="update")
            if step % 10 == 0:
                gpu.launch(US, where="log", name="norm")
            gpu.wait()
        for _ in range(200):
            gpu.launch(US, where="evaluate", name="score")


def test_each_part_has_its_time_and_its_place():
    diagnosis = diagnose(run(training))
    known = {
        ("before_cuda", "before CUDA starts", "before context"): 500 * MS,
        ("host", "the program's own code", "between wait and copy"): 117 * 2 * MS,
        ("kernel", "multiply", "layer"): 120 * 12 * 150 * US,
        ("kernel", "attend", "layer"): 120 * 12 * 100 * US,
        ("copy", "uploads of pageable memory", "copy"): 120 * (US + 10 * MIB / 10e9),
        ("start_up", "creating the context", "context"): 100 * MS,
    }
    largest = dict(list(parts_of(diagnosis).items())[:6])
    assert list(largest) == list(known)
    assert largest == pytest.approx(known, rel=1e-3)


def test_the_step_is_a_batch_and_no_layer_or_epoch():
    step = diagnose(run(training)).step
    assert step.count in {119, 120}
    assert step.seconds == pytest.approx(2 * MS + 1.05 * MS + 3.5 * MS, rel=0.02)
    assert 600 * MS < step.set_up_s < 620 * MS


def test_a_run_with_no_loop_has_no_step():
    assert diagnose(run(lambda gpu, _: [gpu.launch(MS, where=x) for x in "abcdefgh"])).step is None


def test_a_range_has_its_own_work_even_where_that_runs_later():
    diagnosis = diagnose(run(training), "forward")
    assert {each.name: each.count for each in diagnosis.kernels} == {
        "attend": 1440,
        "multiply": 1440,
    }
    assert diagnosis.wall_s == pytest.approx(1440 * 250 * US, rel=0.01)
    assert sum(parts_of(diagnosis).values()) == pytest.approx(diagnosis.wall_s)


def test_a_range_is_not_charged_for_waiting_on_earlier_work():
    def program(gpu, _cures):
        for _ in range(50):
            gpu.launch(5 * MS, name="earlier")
            with gpu.span(Activity.RANGE, Place(name="read")):
                gpu.launch(10 * US, name="own")
                gpu.wait()

    assert diagnose(run(program), "read").wall_s < 50 * 20 * US


def test_overlapped_kernels_count_once_in_the_breakdown_and_whole_in_the_list():
    def program(gpu, _cures):
        gpu.launch(10 * MS, stream=1, name="long")
        gpu.launch(4 * MS, stream=2, name="hidden")
        gpu.wait()
        gpu.graph([1 * MS, 2 * MS, 1 * MS], ["edge", "middle", "edge"])

    diagnosis = diagnose(run(program))
    listed = {each.name: (round(each.seconds / MS), each.count) for each in diagnosis.kernels}
    assert listed == {"long": (10, 1), "hidden": (4, 1), "middle": (2, 1), "edge": (2, 2)}
    assert diagnosis.share_of("kernel") * diagnosis.wall_s == pytest.approx(14 * MS, rel=0.01)


def test_samples_split_a_pause_by_line():
    def program(gpu, _cures):
        gpu.launch(US)
        for where, count in (("parse", 30), ("sort", 10)):
            for _ in range(count):
                with gpu.span(Activity.SAMPLE, Place(where, "read_csv" * (where == "parse"))):
                    gpu.compute(20 * MS)
        gpu.compute(US)
        gpu.launch(US)

    parts = parts_of(diagnose(run(program)))
    assert parts["host", "read_csv()", "parse"] == pytest.approx(600 * MS, rel=1e-3)
    assert parts["host", "this line", "sort"] == pytest.approx(200 * MS, rel=1e-3)


@pytest.mark.parametrize("op", [Op.OCCUPY, Op.LAUNCH])
def test_work_with_no_record_is_no_overhead_of_launches_or_waits(op):
    def program(gpu, _cures):
        for _ in range(100):
            gpu.unrecorded(2 * MS, op)
            for _ in range(5):
                gpu.launch(20 * US)
            gpu.unrecorded(1 * MS, op)
            gpu.wait()

    diagnosis = diagnose(run(program))
    assert "cuLaunchHostFunc" in diagnosis.breakdown[0].name
    assert diagnosis.breakdown[0].seconds == pytest.approx(300 * MS, rel=0.02)
    assert sum(each.saving_s for each in diagnosis.findings) < 5 * MS


@pytest.mark.parametrize(
    ("dropped", "cause"),
    [
        (slice(0, 0), "the GPU had no memory left"),
        (slice(-2, None), "ended abruptly"),
        (slice(-2, -1), "ended without waiting"),
    ],
)
def test_lost_records_get_their_own_cause(dropped, cause):
    gpu = Machine()
    gpu.launch(US)
    gpu.unrecorded(US, Op.LAUNCH)
    whole = gpu.profile()
    kept = list(range(len(whole.calls)))
    del kept[dropped]
    (warning,) = diagnose(replace(whole, calls=whole.calls[kept])).warnings
    assert cause in warning


def test_another_threads_calls_get_the_line_of_backward():
    gpu = Machine()
    for where in ("forward", "backward", "", "update", "forward", ""):
        gpu.launch(US, where=where, name=f"in {where}")
    whole = gpu.profile()
    doing = {"in backward": Doing.BACKWARD, "in ": Doing.BACKWARD}
    places = tuple(replace(x, doing=doing.get(x.name, Doing.UNKNOWN)) for x in whole.places)
    placed = with_own_lines(replace(whole, places=places))
    assert [placed.places[at].where for at in placed.calls.place[[3, 6]]] == ["backward"] * 2
    placed = with_own_lines(whole)
    assert placed.places[placed.calls.place[6]].where == "after forward"


@pytest.mark.parametrize(
    "file",
    [
        "<string>",
        "/tmp/torchinductor_me/ab/" + "c" * 52 + ".py",
        "/cache/" + "c4" * 26 + ".py",
        "/env/lib/python3.12/site-packages/torch/nn/modules/linear.py",
    ],
)
def test_a_line_that_the_user_cannot_edit_is_skipped(file):
    assert place_in([Frame("call", file, 5), Frame("f", "/src/m.py", 9)]).where == "f (m.py:9)"


@pytest.mark.parametrize(
    ("signature", "name"),
    [
        ("Fan2(float*, int)", "Fan2"),
        (
            "void a::(anonymous namespace)::k<4, a::Add<float> >(int, a::Add<float>)",
            "a::k<4, Add<float>>",
        ),
        ("triton_poi_fused_0", "triton_poi_fused_0"),
        ("void k<run(int)::{lambda(float)#1}>(int)", "k<run>"),
    ],
)
def test_a_kernel_keeps_what_tells_it_from_others(signature, name):
    assert kernel_name(signature) == name


def test_names_stay_text(tmp_path, cudacost):
    name = r"<b>$\frac{$|"
    (tmp_path / "a.profile").write_bytes(
        profile_bytes(run(lambda gpu, _: gpu.launch(1, name=name)))
    )
    assert cudacost("report", "a.profile", "--out=a.html").status == 0
    assert "<b>" not in (tmp_path / "a.html").read_text().partition("<main")[2]
    assert name in cudacost("profile", "a.profile").out


def real(cudacost, name):
    path = SHARED / f"real-profiles/{name}.profile"
    if not path.is_file():
        pytest.skip("the profiles of public programs are not here")
    return json.loads(cudacost("profile", path, "--format=json").out)


@pytest.mark.parametrize(
    ("name", "kind", "words", "seconds", "steps", "cure"),
    [
        (
            "nanogpt_sample",
            "host",
            "model.py:56) and forward (model.py:64",
            12.4,
            1000,
            "new_shapes",
        ),
        ("gaussian", "kernel", "Fan2", 2.59, 4095, "start_up"),
        ("mnist", "before_cuda", "main.py:127", 7.8, 469, "data_loader"),
        ("srad", "copy", "srad.cu:228", 0.4, 200, "round_trip"),
    ],
)
def test_the_largest_cost_of_a_public_program(cudacost, name, kind, words, seconds, steps, cure):
    shown = real(cudacost, name)
    first = shown["breakdown"][0]
    assert (first["kind"], first["seconds"]) == (kind, pytest.approx(seconds, rel=0.04))
    assert words in first["name"] + first["where"]
    assert sum(part["seconds"] for part in shown["breakdown"]) == pytest.approx(shown["wall_s"])
    assert shown["step"]["count"] == steps
    assert shown["findings"][0]["kind"] == cure
    assert "launches" not in [each["kind"] for each in shown["findings"]]


@pytest.mark.parametrize("name", ["nanogpt_compiled", "batch_norm", "mnist"])
def test_a_framework_gets_no_place_and_no_finding_of_its_own(cudacost, name):
    text = json.dumps(real(cudacost, name))
    for word in ("<string>", "libtorch", "kuk3o7", "pin_memory.py", "host_memory"):
        assert word not in text
