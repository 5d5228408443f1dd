"""A framework for the fake GPU of tests/fake_python. Its kernels take as long as they are told."""

import ctypes
from types import SimpleNamespace

from cudacost.running.python.library import library

US = 1e-6


def launch(seconds, name="work", stream=0):
    library().fake_launch(name.encode(), ctypes.c_double(seconds), ctypes.c_void_p(stream))


def launch_grid(seconds, name="work", blocks=4096, threads=256, registers=32):
    library().fake_launch_grid(name.encode(), ctypes.c_double(seconds), blocks, threads, registers)


def launch_parent(seconds, child_seconds):
    library().fake_launch_parent(ctypes.c_double(seconds), ctypes.c_double(child_seconds))


def compute_on_host(seconds):
    library().fake_compute_on_host(ctypes.c_double(seconds))


def side_stream():
    library().fake_stream.restype = ctypes.c_void_p
    return library().fake_stream()


def wait():
    library().fake_wait()


def fake_torch():
    """The parts of PyTorch 2.11 that show what its profiler is doing."""
    profiler = SimpleNamespace(
        profile=type("profile", (), {"entered": True, "kineto_results": None}),
        KinetoStepTracker=SimpleNamespace(_step_dict={}),
    )
    return SimpleNamespace(
        Tensor=type("Tensor", (), {}),
        autograd=SimpleNamespace(_profiler_enabled=bool, profiler=profiler),
        cuda=SimpleNamespace(is_initialized=bool, CUDAGraph=type("CUDAGraph", (), {})),
    )
