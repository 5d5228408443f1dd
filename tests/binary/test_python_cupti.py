"""Sharing CUPTI with the user's process: its profiler, its launches and its memory."""

import ctypes
import shutil
import sys

import pytest
from fake_framework import US, fake_torch, launch

import cudacost
from cudacost import CudacostError

pytestmark = pytest.mark.filterwarnings("ignore:.*busy_host")


class CuptiUse(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_bool) for name in ("has_other_client", "is_attached", "is_loaded")),
        ("unloadings", ctypes.c_int),
    )


@pytest.fixture
def fake_library(fake_library, tmp_path):
    """A copy, since a library counts its unloadings for the life of the process."""
    return shutil.copy(fake_library, tmp_path)


@pytest.fixture
def cupti(gpu):
    gpu.fake_cupti.restype = ctypes.POINTER(CuptiUse)
    return gpu.fake_cupti().contents


@pytest.fixture
def torch(monkeypatch, cupti):
    """After its profiler has run."""
    cupti.has_other_client = True
    monkeypatch.setitem(sys.modules, "torch", fake_torch())
    return sys.modules["torch"]


def work():
    launch(10 * US)


@pytest.mark.parametrize("timer", ["kernel", "device"])
def test_a_call_leaves_cupti_unloaded_until_that_has_leaked_enough(cupti, timer):
    cudacost.time(work, timer=timer)
    assert (cupti.is_loaded, cupti.unloadings) == (False, 1)
    for _ in range(30):
        assert cudacost.time(work, timer=timer).seconds == pytest.approx(10 * US, rel=1e-3)
        assert not cupti.is_attached
    assert cupti.unloadings == 16


def test_the_host_timer_never_samples_with_cupti_loaded(cupti):
    for _ in range(17):
        cudacost.time(work)
    assert cupti.is_loaded
    loaded = []
    timing = cudacost.time(lambda: loaded.append(cupti.is_loaded), timer="host")
    assert not any(loaded[2:])
    assert len(loaded[2:]) >= len(timing.samples)


def test_a_comparison_unloads_once_even_if_it_fails(cupti):
    cudacost.compare({"one": work, "other": work})
    assert (cupti.is_loaded, cupti.unloadings) == (False, 1)
    with pytest.raises(CudacostError, match="ran no kernel"):
        cudacost.compare({"one": lambda: None, "other": work})
    assert (cupti.is_loaded, cupti.unloadings) == (False, 2)


@pytest.mark.parametrize("timer", ["kernel", "device"])
def test_a_profiler_that_has_stopped_gives_way(torch, timer):
    torch.autograd.profiler.KinetoStepTracker._step_dict["ProfilerStep"] = 3
    stopped = torch.autograd.profiler.profile()
    stopped.kineto_results = object()
    timing = cudacost.time(work, timer=timer)
    assert (timing.seconds, timing.disturbed) == (pytest.approx(10 * US, rel=1e-3), ())


@pytest.mark.parametrize("is_warming_up", [False, True])
def test_a_profiler_that_is_recording_is_left_alone(torch, cupti, is_warming_up):
    torch.autograd._profiler_enabled = lambda: not is_warming_up
    torch.autograd.profiler.KinetoStepTracker._step_dict["ProfilerStep"] = 1
    _recording = torch.autograd.profiler.profile()
    with pytest.raises(CudacostError, match=r"torch\.profiler is recording"):
        cudacost.time(work)
    assert cupti.has_other_client


@pytest.mark.parametrize(
    "arrange",
    [
        lambda patch, _: patch.delitem(sys.modules, "torch"),
        lambda patch, _: patch.setenv("CUDA_INJECTION64_PATH", "tracer.so"),
        lambda patch, _: patch.setenv("TEARDOWN_CUPTI", "0"),
        lambda patch, _: patch.setitem(sys.modules, "triton.profiler", sys),
        lambda _, torch: torch.cuda.CUDAGraph(),
        lambda _, torch: type("OwnGraph", (torch.cuda.CUDAGraph,), {})(),
    ],
    ids=["no_torch", "injected", "forbidden", "proton", "graph", "own_graph"],
)
def test_a_client_stays_where_evicting_it_could_do_harm(torch, cupti, monkeypatch, arrange):
    _kept = arrange(monkeypatch, torch)
    with pytest.raises(CudacostError, match="needs CUPTI"):
        cudacost.time(work)
    assert cupti.has_other_client
