"""Predictions on made-up timelines, against what the cured program takes on the same machine."""

import csv
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from machine import FREE, MALLOC, MIB, MS, PRICES, US, run

from cudacost.analysis.profiles import stretches
from cudacost.analysis.profiles.findings import diagnose
from cudacost.analysis.profiles.patterns import Patterns
from cudacost.analysis.profiles.timeline import timeline_of
from cudacost.formats.profiles.saved import profile_bytes
from cudacost.model.profiles import Activity, Flag, Op


def scratch_around(kernel_s):
    def program(gpu, cures):
        for step in range(200):
            if step == 0 or not cures:
                gpu.malloc()
            gpu.launch(kernel_s)
            if step == 199 or not cures:
                gpu.free()

    return program


def pageable_frames(gpu, cures):
    if cures:
        gpu.pin(16 * MIB)
    for _ in range(50):
        gpu.compute(1 * MS)
        gpu.copy(Activity.PINNED_UPLOAD if cures else Activity.PAGEABLE_UPLOAD, 16 * MIB)
        gpu.launch(0.2 * MS)


def pageable_pipeline(gpu, cures):
    """Pinning also lets the next upload overlap this kernel's download."""
    up, down = (
        (Activity.PINNED_UPLOAD, Activity.PINNED_DOWNLOAD)
        if cures
        else (Activity.PAGEABLE_UPLOAD, Activity.PAGEABLE_DOWNLOAD)
    )
    if cures:
        gpu.pin(16 * MIB)
    for _ in range(100):
        gpu.copy(up, 8 * MIB, stream=1, blocks=False)
        gpu.record(7, stream=1)
        gpu.follow(7, stream=2)
        gpu.launch(0.1 * MS, stream=2)
        gpu.copy(down, 8 * MIB, address=2**41, stream=2, blocks=False)


def row_by_row(gpu, cures):
    for row in range(1 if cures else 2000):
        gpu.copy(Activity.PINNED_UPLOAD, 256 * (2000 if cures else 1), address=2**40 + 256 * row)


def waits_with_work_between(gpu, cures):
    for _ in range(200):
        gpu.compute(150 * US)
        gpu.launch(200 * US)
        if not cures:
            gpu.wait()


def tiny_kernels(gpu, cures):
    for _ in range(20):
        if cures:
            gpu.graph([1 * US] * 100)
        else:
            for _ in range(100):
                gpu.launch(1 * US)


def two_threads(gpu, cures):
    """Only the second thread wastes, and the first hides a part of that."""
    for _ in range(100):
        gpu.compute(300 * US)
        gpu.launch(10 * US, stream=1, where="other")
    first_ended, gpu.now, gpu.thread = gpu.now, 5 * US, 1
    for _ in range(100):
        gpu.compute(200 * US)
        gpu.launch(200 * US, stream=2)
        if not cures:
            gpu.wait(stream=2)
    gpu.thread = 0
    gpu.sleep_until(first_ended)


def pinning_holds_up_another_thread(gpu, cures):
    for step in range(100):
        if step == 0 or not cures:
            gpu.pin(4 * MIB)
        if step == 99 or not cures:
            gpu.unpin()
        gpu.compute(50 * US)
    first_ended, gpu.now, gpu.thread = gpu.now, 5 * US, 1
    for _ in range(300):
        gpu.compute(200 * US)
        gpu.launch(10 * US, stream=2)
    gpu.thread = 0
    gpu.sleep_until(first_ended)


def mixed(gpu, cures):
    if "pageable_copy" in cures:
        gpu.pin(4 * MIB)
    for step in range(200):
        if step == 0 or "allocation" not in cures:
            gpu.malloc()
        gpu.copy(
            Activity.PINNED_UPLOAD if "pageable_copy" in cures else Activity.PAGEABLE_UPLOAD,
            4 * MIB,
        )
        gpu.launch(300 * US)
        if "synchronisation" not in cures:
            gpu.wait()
        if step == 199 or "allocation" not in cures:
            gpu.free()


def saved_by(program, *cures):
    return (run(program).wall - run(program, *cures).wall) * 1e-9


def cures_in(profile):
    return [each for each in diagnose(profile).findings if each.kind != "start_up"]


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize(
    ("program", "kind", "where"),
    [
        (scratch_around(10 * US), "allocation", "malloc"),
        (scratch_around(2 * MS), "allocation", "malloc"),
        (pageable_frames, "pageable_copy", "copy"),
        (pageable_pipeline, "pageable_copy", "copy"),
        (row_by_row, "small_copies", "copy"),
        (waits_with_work_between, "synchronisation", "wait"),
        (tiny_kernels, "launches", "launch"),
        (two_threads, "synchronisation", "wait"),
        (pinning_holds_up_another_thread, "allocation", "pin"),
        (mixed, "pageable_copy", "copy"),
    ],
)
def test_the_first_finding_saves_what_its_cure_saves(program, kind, where, traced):
    first = cures_in(run(program, traced=traced))[0]
    assert (first.kind, first.where) == (kind, where)
    assert first.saving_s == pytest.approx(saved_by(program, kind), rel=0.05)
    assert first.low_s <= first.saving_s <= first.high_s


def test_time_in_a_free_that_waits_is_not_offered_as_a_saving():
    (found,) = cures_in(run(scratch_around(2 * MS)))
    assert found.count == 199
    assert found.saving_s == pytest.approx(199 * (MALLOC + FREE), rel=0.1)


def test_savings_that_overlap_add_up_to_what_all_cures_save():
    findings = cures_in(run(mixed))
    assert len(findings) > 1
    all_cures = saved_by(mixed, "pageable_copy", "allocation", "synchronisation")
    assert sum(each.saving_s for each in findings) == pytest.approx(all_cures, rel=0.05)


@pytest.mark.parametrize("program", [tiny_kernels, row_by_row, waits_with_work_between, mixed])
def test_tracing_is_taken_out(program):
    diagnosis = diagnose(run(program, traced=True))
    assert diagnosis.untraced_wall_s == pytest.approx(run(program).wall * 1e-9, rel=0.005)


@pytest.mark.parametrize(
    "program", [scratch_around(2 * MS), pageable_frames, pageable_pipeline, waits_with_work_between]
)
def test_a_cured_program_has_nothing_left(program):
    profile = run(program, "cured", traced=True)
    assert all(each.saving_s < 0.03e-9 * profile.wall for each in cures_in(profile))


def test_savings_are_plain_numbers(tmp_path, cudacost):
    (tmp_path / "a.profile").write_bytes(profile_bytes(run(tiny_kernels)))
    (row,) = csv.DictReader(cudacost("profile", "a.profile", "--format=csv").out.splitlines())
    assert float(row["low_s"]) < float(row["saving_s"]) < float(row["high_s"])


def test_with_no_prices_no_saving_is_made_up():
    assert {each.saving_s for each in cures_in(replace(run(mixed), prices=None))} == {None}


def test_memory_that_is_copied_once_is_not_worth_pinning():
    def program(gpu, _cures):
        for block in range(20):
            gpu.copy(Activity.PAGEABLE_UPLOAD, 16 * MIB, address=2**40 + block * 16 * MIB)

    assert cures_in(run(program)) == []


def test_a_wait_for_a_result_is_said_to_be_perhaps_needed():
    def program(gpu, _cures):
        for _ in range(100):
            gpu.compute(150 * US)
            gpu.launch(200 * US)
            gpu.copy(Activity.PAGEABLE_DOWNLOAD, 4)

    first = cures_in(run(program))[0]
    assert first.kind == "synchronisation"
    assert "reads a result after 99" in first.advice
    assert "illegal" in first.advice


def test_compiling_is_saved_only_where_the_gpu_waits_for_it():
    def program(gpu, _cures):
        gpu.launch(30 * MS)
        with gpu.span(Activity.COMPILING):
            gpu.compute(100 * MS)
        gpu.launch(1 * MS)

    (found,) = cures_in(run(program))
    assert (found.kind, found.saving_s) == ("jit", pytest.approx(70 * MS, rel=0.01))


def test_one_connection_is_offered_only_to_a_program_with_one_stream():
    def start_up(streams, kernel_s=1 * MS):
        def program(gpu, _cures):
            gpu.make_context(100 * MS)
            for stream in range(streams):
                gpu.launch(kernel_s, stream)

        spared = {"context_with_one_connection": 55 * MS, "exit_spared_by_one_connection": 30 * MS}
        findings = diagnose(replace(run(program), prices=replace(PRICES, **spared))).findings
        return next(iter(findings), None)

    assert start_up(1).saving_s == pytest.approx(75 * MS)
    assert "CUDA_DEVICE_MAX_CONNECTIONS=1" in start_up(1).advice
    assert start_up(1, kernel_s=60) is None
    assert start_up(2).saving_s == 0
    assert "CUDA_DEVICE_MAX_CONNECTIONS" not in start_up(2).advice


@pytest.mark.parametrize(
    ("op", "flags", "memory"), [(Op.PIN, 0, "pinned host"), (Op.ALLOCATE, Flag.MANAGED, "managed")]
)
def test_a_failure_outside_the_gpus_memory_is_a_finding(op, flags, memory):
    (found,) = cures_in(run(lambda gpu, _: gpu.fail(op, 3 * MIB, flags)))
    assert (found.kind, found.what) == ("out_of_memory", f"3 MiB of {memory} memory failed")


def test_a_sample_of_a_long_run_gives_the_savings_of_the_whole(monkeypatch):
    def program(gpu, _cures):
        for _ in range(12):
            waits_with_work_between(gpu, ())
        for _ in range(8):
            scratch_around(10 * US)(gpu, ())

    profile = run(program, traced=True)
    whole = {each.kind: each.saving_s for each in cures_in(profile)}
    monkeypatch.setattr(stretches, "MOST_REPLAYED", 4000)
    monkeypatch.setattr(stretches, "_STRETCH", 100)
    sampled = {each.kind: each.saving_s for each in cures_in(profile)}
    for kind in ("synchronisation", "allocation"):
        assert sampled[kind] == pytest.approx(whole[kind], rel=0.1)


STREAMS, LENGTHS = st.integers(0, 2), st.sampled_from([1 * US, 20 * US, 500 * US])
COPIES = st.sampled_from(
    [Activity.PINNED_UPLOAD, Activity.PAGEABLE_UPLOAD, Activity.PAGEABLE_DOWNLOAD]
)
STEPS = st.one_of(
    st.tuples(st.just("compute"), LENGTHS),
    st.tuples(st.just("launch"), LENGTHS, STREAMS),
    st.tuples(st.just("wait"), st.none() | STREAMS),
    st.tuples(st.just("copy"), COPIES, st.sampled_from([4, MIB])),
    st.tuples(st.sampled_from(["malloc", "free"])),
)


@given(st.lists(STEPS, max_size=8))
def test_any_loop_replays_as_recorded_and_saves_no_more_than_it_took(steps):
    def program(gpu, _cures):
        for name, *arguments in steps * 12:
            getattr(gpu, name)(*arguments)

    profile = run(program)
    patterns = Patterns(profile)
    timeline = timeline_of(profile.calls, patterns.processes, patterns.collectives, PRICES)
    assert timeline.replay().sum() == pytest.approx(profile.wall * 1e-9, rel=1e-3)
    diagnosis = diagnose(profile)
    assert sum(part.seconds for part in diagnosis.breakdown) == pytest.approx(diagnosis.wall_s)
    assert all(0 <= part.loop_s <= part.seconds + 1e-9 for part in diagnosis.breakdown)
    findings = diagnosis.findings
    savings = [each.saving_s for each in findings]
    assert 0 <= sum(savings) <= profile.wall * 1e-9
    assert all(0 <= each.low_s <= each.saving_s <= each.high_s for each in findings)
