"""cudacost.time, through the real timers, on a fake GPU whose kernels have known lengths."""

import gc
import itertools
import shutil
import subprocess
import sys
import time
import weakref
from pathlib import Path
from types import SimpleNamespace

import pytest
from fake_framework import US, fake_torch, launch, side_stream, wait

import cudacost
from cudacost import CudacostError

pytestmark = pytest.mark.usefixtures("gpu")

ON_GPU = ["kernel", "device"]
SCRIPTS = Path(cudacost.__file__).parents[1]


def ten_microseconds():
    launch(10 * US)


@pytest.mark.parametrize("timer", ON_GPU)
@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_neither_python_nor_prepare_is_in_the_time(gpu, timer, cache):
    def slow_python():
        launch(4 * US)
        time.sleep(0.001)
        launch(6 * US)

    timing = cudacost.time(slow_python, timer=timer, cache=cache, prepare=lambda: launch(500 * US))
    assert timing.seconds == pytest.approx(10 * US, rel=1e-3)
    assert (timing.timer, timing.cache, timing.disturbed) == (timer, cache, ())
    assert gpu.fake_allocations() == 0


def test_each_kernel_is_named_with_its_time():
    timing = cudacost.time(lambda: (launch(2 * US, "fill"), launch(8 * US, "scale")))
    assert list(timing.kernels.items()) == [
        ("scale", pytest.approx(8 * US)),
        ("fill", pytest.approx(2 * US)),
    ]
    assert repr(timing).splitlines() == [
        f"10.0 µs, spread 0.0% (kernel timer, cold cache, {len(timing.samples)} samples)",
        "   8.00 µs  scale",
        "   2.00 µs  fill",
    ]


def test_the_median_and_the_spread_are_the_samples():
    timing = cudacost.Timing((1, 100, 2, 4, 3), {}, "kernel", "cold", ())
    assert (timing.seconds, timing.spread) == (3, pytest.approx(2 / 3))


@pytest.mark.parametrize("timer", ON_GPU)
def test_compiling_and_tuning_come_before_the_samples(timer):
    lengths = itertools.chain([0.5, 0.5, 0.5], itertools.repeat(10 * US))
    timing = cudacost.time(lambda: launch(next(lengths)), timer=timer)
    assert max(timing.samples) == pytest.approx(10 * US, rel=1e-3)


# Like a driver before 555, the fake cannot hold other streams behind the gate.
@pytest.mark.filterwarnings("ignore:.*ungated")
def test_work_on_a_side_stream_is_counted_or_refused():
    side = side_stream()

    def both():
        launch(5 * US)
        launch(50 * US, "aside", side)

    assert cudacost.time(both).seconds == pytest.approx(50 * US)
    with pytest.raises(CudacostError, match=r'not joined.*timer="kernel"'):
        cudacost.time(both, timer="device")


def test_the_frameworks_current_stream_is_timed(monkeypatch):
    side = side_stream()
    cuda = SimpleNamespace(get_current_stream=lambda: SimpleNamespace(ptr=side))
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda))
    timing = cudacost.time(lambda: launch(7 * US, stream=side), timer="device")
    assert timing.seconds == pytest.approx(7 * US, rel=1e-3)


@pytest.mark.parametrize("timer", ON_GPU)
def test_queueing_nothing_is_an_error(timer):
    with pytest.raises(CudacostError, match=r'ran no kernel.*timer="host"'):
        cudacost.time(lambda: None, timer=timer)


@pytest.mark.parametrize("timer", ON_GPU)
def test_work_that_waits_is_marked(timer):
    with pytest.warns(RuntimeWarning, match="includes the launch"):
        timing = cudacost.time(lambda: (launch(US), wait(), launch(US)), timer=timer)
    assert timing.disturbed == ("ungated",)
    assert "disturbed: ungated" in repr(timing)


@pytest.mark.filterwarnings("ignore:.*busy_host")
def test_the_host_timer_includes_python():
    timing = cudacost.time(lambda: time.sleep(0.002), timer="host")
    assert min(timing.samples) >= 0.002
    assert (timing.cache, timing.kernels) == ("warm", {})


def test_without_cupti_only_the_device_timer_works_and_is_marked(gpu):
    gpu.fake_plug_in(False)
    with pytest.raises(CudacostError, match="needs CUPTI"):
        cudacost.time(ten_microseconds)
    with pytest.warns(RuntimeWarning, match="unchecked_streams"):
        cudacost.time(ten_microseconds, timer="device")


@pytest.mark.parametrize("timer", ON_GPU)
@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("fails_at", range(7))
def test_an_exception_comes_back_as_it_was_raised(gpu, timer, kind, fails_at):
    calls = itertools.count()

    def work():
        launch(US)
        if next(calls) == fails_at:
            raise kind("mine")

    with pytest.raises(kind, match="mine"):
        cudacost.time(work, timer=timer)
    assert gpu.fake_allocations() == 0
    assert cudacost.time(ten_microseconds).seconds == pytest.approx(10 * US)


def test_only_the_first_result_is_held_and_none_afterwards():
    class Array:
        pass

    made, alive = [], []

    def work():
        alive.append([at for at, each in enumerate(made) if each()])
        launch(US)
        made.append(weakref.ref(result := Array()))
        return result

    gc.disable()  # Arrays on a GPU are too large to wait for it.
    try:
        cudacost.time(work)
        assert alive[1:] == [[0]] * (len(alive) - 1)
        assert not any(each() for each in made)
    finally:
        gc.enable()


def test_a_result_on_another_gpu_is_refused(monkeypatch):
    torch = SimpleNamespace(
        Tensor=SimpleNamespace,
        autograd=fake_torch().autograd,
        cuda=SimpleNamespace(current_device=lambda: 0, is_initialized=bool),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)

    def on(index):
        return lambda: launch(US) or torch.Tensor(is_cuda=True, device=SimpleNamespace(index=index))

    assert cudacost.time(on(0)).seconds == pytest.approx(US)
    with pytest.raises(CudacostError, match=r"ran on GPU 1.*set_device\(1\)"):
        cudacost.time(on(1))


def test_timing_within_timing_is_refused():
    with pytest.raises(CudacostError, match="two things at once"):
        cudacost.time(lambda: cudacost.time(ten_microseconds))


@pytest.mark.parametrize(
    ("work", "options", "message"),
    [
        (3.5, {}, "must be a function.*float"),
        (print, {"prepare": 0}, "prepare must be a function"),
        (print, {"timer": "events"}, "kernel, device, host"),
        (print, {"cache": "hot"}, "cold, warm"),
        (print, {"cache": False}, "cold, warm"),
        (print, {"timer": "host", "cache": "cold"}, "does not flush"),
    ],
)
def test_a_wrong_call_is_named(work, options, message):
    with pytest.raises(CudacostError, match=message):
        cudacost.time(work, **options)


def in_python(code, folder=SCRIPTS):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=False
    )


@pytest.mark.usefixtures("binary")
def test_the_real_library_says_that_there_is_no_gpu():
    last = in_python("import cudacost; cudacost.time(print)").stderr.splitlines()[-1]
    assert "CannotRunError: no " in last


def test_importing_loads_nothing_heavy():
    loaded = in_python("import sys, cudacost; print(*sys.modules)").stdout.split()
    assert "cudacost.running.python.timing" in loaded
    assert not {"numpy", "matplotlib", "torch"} & set(loaded)


def test_a_checkout_with_no_build_uses_the_installed_library(fake_library, tmp_path, monkeypatch):
    shutil.copytree(SCRIPTS / "cudacost", tmp_path / "checkout/scripts/cudacost")
    for folder in ("bin", "lib/cudacost"):
        (tmp_path / "prefix" / folder).mkdir(parents=True)
    (tmp_path / "prefix/bin/cudacost-bench").touch(mode=0o755)
    installed = tmp_path / "prefix/lib/cudacost" / fake_library.name
    installed.symlink_to(fake_library)
    monkeypatch.setenv("PATH", str(tmp_path / "prefix/bin"))
    code = "from cudacost.running.python.library import library; print(library()._name)"
    assert in_python(code, tmp_path / "checkout/scripts").stdout.strip() == str(installed)


def test_bytes_give_a_share_of_what_a_plain_read_reaches():
    def moving(seconds):
        return cudacost.time(lambda: launch(seconds), moves=2**20)

    fast, slow = moving(10 * US), moving(40 * US)
    assert fast.bytes_per_second == pytest.approx(2**20 / (10 * US))
    assert (fast.bound, fast.ceiling_share) == ("memory", pytest.approx(4 * slow.ceiling_share))
    assert f"105 GB/s: {fast.ceiling_share:.0%} of the ceiling, bound by memory" in repr(fast)


def test_operations_give_a_share_of_the_arithmetic():
    timing = cudacost.time(lambda: launch(40 * US), moves=1024, computes=1e7)
    assert (timing.flops_per_second, timing.bound) == (pytest.approx(0.25e12), "f32")
    assert "of the ceiling, bound by f32 arithmetic" in repr(timing)


@pytest.mark.parametrize("amount", [-1, "4096", (64, 64), float("nan")])
def test_what_is_no_amount_is_refused(amount):
    with pytest.raises(CudacostError, match="moves takes a number"):
        cudacost.time(ten_microseconds, moves=amount)


def test_a_quick_timing_of_a_long_kernel_says_that_it_is_a_burst():
    assert "burst" in repr(cudacost.time(lambda: launch(2000 * US)))
    assert "burst" not in repr(cudacost.time(ten_microseconds))


def test_sustained_runs_the_work_for_two_seconds_more():
    calls = []
    timing = cudacost.time(lambda: calls.append(launch(5000 * US)), sustained=True)
    assert len(calls) - len(timing.samples) == pytest.approx(400, abs=10)
    assert timing.sustained_seconds == pytest.approx(5000 * US, rel=0.01)
    assert repr(timing).endswith("no energy, since NVML has no energy counter for this GPU")
    with pytest.raises(CudacostError, match="sustained needs a timer on the GPU"):
        cudacost.time(ten_microseconds, sustained=True, timer="host")
