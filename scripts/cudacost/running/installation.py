"""The builds that the release's wheel holds, one for each major CUDA, and NVIDIA's own wheels."""

import ctypes
import os
import re
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NoReturn

_BUILDS = Path(__file__).resolve().parents[1] / "builds"
_CUBLAS = {12: "cublas/lib/libcublas.so.12", 13: "cu13/lib/libcublas.so.13"}
_OLDEST_GPU_OF_CUDA_13 = 7.5


def publish_wheels() -> None:
    """Tell the harness, here and in child processes, where it may find NVIDIA's libraries."""
    if folders := _nvidia_folders():
        os.environ["CUDACOST_NVIDIA_WHEELS"] = os.pathsep.join(map(str, folders))


@cache
def bundled_bench() -> Path | None:
    """Give the binary that fits this machine, or None where the installation has no choice."""
    builds = {int(each.name.removeprefix("cuda")): each for each in _BUILDS.glob("cuda*")}
    return builds[_best_of(sorted(builds))] / "bin/cudacost-bench" if builds else None


def run_bench() -> NoReturn:
    """Become that binary. It is the wheel's `cudacost-bench`."""
    publish_wheels()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    binary = str(bundled_bench())
    os.execv(binary, [binary, *sys.argv[1:]])


def _best_of(majors: list[int]) -> int:
    driver = _major_of_driver()
    # With no driver, or one too old for all, the build itself says what is wrong.
    usable = [major for major in majors if major <= driver or not driver] or majors[:1]
    # PyTorch and its like bring cuBLAS, and load the CUPTI of the same version.
    folders = _nvidia_folders()
    present = [major for major in usable if any((at / _CUBLAS[major]).is_file() for at in folders)]
    best = max(present or usable)
    return usable[0] if best != usable[0] and _has_old_gpu() else best


def _nvidia_folders() -> list[Path]:
    """The last is our own CUPTI. A framework that is imported later must find its version."""
    folders = (Path(entry, "nvidia").absolute() for entry in [*sys.path, str(_BUILDS)])
    return list(filter(os.path.isdir, folders))


def _major_of_driver() -> int:
    """Give 0 with no driver. Unlike the runtime's function, this does not start CUDA."""
    version = ctypes.c_int(0)
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except OSError:
        return 0
    return version.value // 1000


def _has_old_gpu() -> bool:
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return False
    return any(float(each) < _OLDEST_GPU_OF_CUDA_13 for each in re.findall(rb"\d+\.\d", listed))
