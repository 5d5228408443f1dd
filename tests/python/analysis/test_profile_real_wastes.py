"""The wastes of frameworks and of several ranks, against cured twins on the made-up machine."""

from dataclasses import replace

import pytest
from machine import MIB, MS, PRICES, US, Machine, run

from cudacost.analysis.profiles.findings import diagnose
from cudacost.model.profiles import Activity, Flag, Library

HANDOVER = 0.6 * MS


def finding(program, kind, *cures):
    return next((x for x in diagnose(run(program, *cures)).findings if x.kind == kind), None)


def saved_by(program, *cures):
    return (run(program).wall - run(program, *cures).wall) * 1e-9


def loading(workers, making_s, handover_s=HANDOVER):
    """A cure is a number of workers. Each has up to two batches in hand."""

    def program(gpu, cures):
        count = cures[0] if cures else workers
        gpu.compute(50 * MS * (count - workers))
        made, taken = [], []
        for batch in range(1000):
            free = made[batch - count] if batch >= count > 0 else 0
            asked = taken[batch - 2 * count] if batch >= 2 * count > 0 else 0
            made.append((max(free, asked) if count else gpu.now) + making_s)
            with gpu.span(
                Activity.BATCH if made[-1] > gpu.now else Activity.READY_BATCH, amount=count
            ):
                gpu.now = max(gpu.now, made[-1]) + handover_s * bool(count)
            taken.append(gpu.now)
            for layer in range(20):
                gpu.launch(US, name=f"layer {layer}")
                gpu.compute(100 * US)
            gpu.wait()

    return program


@pytest.mark.parametrize(("workers", "making_s"), [(0, 6 * MS), (1, 6 * MS), (2, 40 * MS)])
def test_a_starved_loader_gets_a_number_of_workers(workers, making_s):
    program = loading(workers, making_s)
    found = finding(program, "data_loader")
    advised = int(found.advice.partition("num_workers=")[2].partition(",")[0])
    assert workers < advised < 8
    assert found.saving_s == pytest.approx(saved_by(program, advised), rel=0.05)
    assert found.step_saving_s == pytest.approx(found.saving_s / 1000, rel=0.1)


def test_a_slow_handover_is_no_starvation():
    assert finding(loading(2, 2 * MS, handover_s=3 * MS), "data_loader") is None


def test_nothing_is_gained_behind_a_loader_that_has_no_cores_left():
    assert diagnose(replace(run(loading(2, 40 * MS)), cpus=3)).findings == []


def growing(*, loads_code):
    def program(gpu, cures):
        for step in range(300):
            length = 0 if cures else step % 50
            gpu.launch(10 * US, where="embed")
            if step == length:
                gpu.compute(30 * MS)
                if loads_code:
                    gpu.load_code("attention")
            for layer in range(5):
                gpu.launch(US, where="attention", name=f"part {layer}", shape=length)
            gpu.wait()

    return program


@pytest.mark.parametrize("loads_code", [False, True])
def test_a_plan_for_each_shape_and_so_no_graph(loads_code):
    program = growing(loads_code=loads_code)
    found = finding(program, "new_shapes")
    assert found.where == "attention"
    assert found.saving_s == pytest.approx(saved_by(program, "cured"), rel=0.05)
    assert finding(program, "launches") is None
    assert finding(program, "new_shapes", "cured") is None


def test_host_work_before_shapes_that_vary_is_no_planning():
    def program(gpu, _cures):
        for step in range(100):
            gpu.compute(5 * MS)
            gpu.launch(US, shape=step % 60)

    assert finding(program, "new_shapes") is None


def there_and_back(host_s):
    def program(gpu, cures):
        for step in range(100):
            if step == 0 or not cures:
                gpu.copy(Activity.PAGEABLE_UPLOAD, 8 * MIB)
            gpu.launch(100 * US)
            if step == 99 or not cures:
                gpu.copy(Activity.PAGEABLE_DOWNLOAD, 8 * MIB)
            gpu.compute(host_s)

    return program


def test_a_round_trip_is_found_unless_the_host_works_on_the_data():
    program = there_and_back(5 * US)
    found = finding(program, "round_trip")
    assert (found.count, found.saving_s) == (99, pytest.approx(saved_by(program, "x"), rel=0.05))
    assert finding(there_and_back(20 * MS), "round_trip") is None


def managed(gpu, cures):
    gpu.malloc(flags=Flag.MANAGED)
    for _ in range(20):
        gpu.compute(5 * MS)
        moving_s = 64 * MIB * PRICES.upload_per_byte if cures else 12 * MS
        for page in range(32 * (not cures)):
            start = gpu.now + 10 * US + page * moving_s / 32
            gpu.add_span(Activity.MIGRATION, start, start + moving_s / 33, amount=2 * MIB)
        gpu.launch(moving_s + 1 * MS)
        gpu.load_code("next kernel")
        gpu.wait()


def test_migrations_are_cured_and_the_waits_stay():
    (found,) = diagnose(run(managed)).findings
    assert (found.kind, found.count) == ("migration", 20)
    assert found.saving_s == pytest.approx(saved_by(managed, "prefetch"), rel=0.05)


def two_ranks(*, is_cured):
    """Rank 1 uploads pageable memory, and rank 0 spends that time in its all-reduce."""
    gpu, clocks = Machine(), [0, 0]
    gpu.processes = {1: 1}
    kind = Activity.PINNED_UPLOAD if is_cured else Activity.PAGEABLE_UPLOAD
    if is_cured:
        clocks[1] = 32 * MIB * PRICES.pinning_per_byte
    for _ in range(100):
        gpu.now, gpu.thread = clocks[1], 1
        gpu.copy(kind, 32 * MIB, stream=1)
        clocks[1] = gpu.now
        end = max(clocks) + 500 * US
        for rank in (0, 1):
            gpu.now, gpu.thread = clocks[rank], rank
            about = {
                "stream": rank,
                "context": rank,
                "device": rank,
                "name": "ncclDevKernel_AllReduce",
            }
            gpu.launch(end - gpu.now, **about)
            gpu.wait(rank)
            clocks[rank] = gpu.now
    return gpu.profile()


def test_a_rank_that_waits_does_not_hide_the_others_waste():
    profile = two_ranks(is_cured=False)
    diagnosis = diagnose(profile)
    saved_s = (profile.wall - two_ranks(is_cured=True).wall) * 1e-9
    first = diagnosis.findings[0]
    assert (first.kind, first.saving_s) == ("pageable_copy", pytest.approx(saved_s, rel=0.05))
    copies, reduces = diagnosis.breakdown[:2]
    assert (copies.kind, reduces.seconds) == ("copy", pytest.approx(100 * 500 * US, rel=0.05))


@pytest.mark.parametrize(
    ("name", "seconds", "is_found"),
    [("lookup", 50 * MS, True), ("lookup", 50 * US, False), ("ncclDevKernel", 50 * MS, False)],
)
def test_host_memory_counts_in_a_long_kernel_of_the_users(name, seconds, is_found):
    def program(gpu, _cures):
        gpu.compute(100 * MS)
        gpu.launch(seconds, name=name, flags=Flag.HOST_ARGUMENT, address=2, size=MIB)

    what = "kernel lookup is handed 1 MiB of pinned host memory, in argument 2"
    assert [each.what for each in diagnose(run(program)).findings] == [what] * is_found


@pytest.mark.parametrize(
    ("library", "kind", "words"),
    [
        (Library.PYTORCH, "pageable_copy", "pin_memory=True"),
        (Library.CUPY, "pageable_copy", "cupyx.empty_pinned"),
        (Library.THRUST, "allocation", "thrust::cuda::par(allocator)"),
        (Library.NONE, "allocation", "cudaMallocAsync"),
    ],
)
def test_a_cure_is_in_the_users_own_terms(library, kind, words):
    def program(gpu, _cures):
        gpu.library = library
        for _ in range(50):
            gpu.malloc()
            gpu.copy(Activity.PAGEABLE_UPLOAD, MIB)
            gpu.free()

    assert words in finding(program, kind).advice
