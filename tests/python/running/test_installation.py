"""Which of the release's builds a machine gets."""

import os
import subprocess
import sys

import pytest
from places import ROOT

CUBLAS = {12: "nvidia/cublas/lib/libcublas.so.12", 13: "nvidia/cu13/lib/libcublas.so.13"}
DRIVER = """
#include <stdlib.h>
extern "C" int cuDriverGetVersion(int* version) { return *version = atoi(getenv("VERSION")), 0; }
"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    command = ["c++", "-shared", "-fPIC", "-x", "c++", "-", "-o", folder / "libcuda.so.1"]
    subprocess.run(command, input=DRIVER, text=True, check=True)
    return folder


@pytest.fixture
def bench(tmp_path, driver):
    """Run the wheel's `cudacost-bench`, in a site-packages whose builds say which they are."""
    module = tmp_path / "cudacost/running/installation.py"
    module.parent.mkdir(parents=True)
    module.write_bytes((ROOT / "scripts" / module.relative_to(tmp_path)).read_bytes())
    for major in CUBLAS:
        binary = tmp_path / f"cudacost/builds/cuda{major}/bin/cudacost-bench"
        script(binary, f'printf "%s\\n" {major} "$CUDACOST_NVIDIA_WHEELS" "$@"')

    def run(version, gpus, cublas, *flags):
        script(tmp_path / "nvidia-smi", f"printf '%s\\n' {gpus}" if gpus else "exit 9")
        for major in cublas:
            script(tmp_path / CUBLAS[major], "")
        start = "from cudacost.running.installation import run_bench; run_bench()"
        variables = {"PATH": tmp_path, "LD_LIBRARY_PATH": driver, "VERSION": str(version)}
        command = [sys.executable, "-S", "-c", start, *flags]
        return os.fsdecode(subprocess.check_output(command, cwd=tmp_path, env=variables))

    return run


@pytest.mark.parametrize(
    ("version", "gpus", "cublas", "major"),
    [
        pytest.param(13000, "9.0", [], 13, id="the newest that runs"),
        pytest.param(12040, "9.0", [], 12, id="an older driver"),
        pytest.param(14000, "12.0", [], 13, id="a later driver"),
        pytest.param(11080, "8.0", [], 12, id="too old for both"),
        pytest.param(0, "", [], 13, id="no driver"),
        pytest.param(13000, "9.0", [12], 12, id="PyTorch's version"),
        pytest.param(13000, "9.0", [12, 13], 13, id="both"),
        pytest.param(12080, "9.0", [13], 12, id="a PyTorch that the driver cannot run"),
        pytest.param(13000, "9.0 7.0", [], 12, id="a V100"),
        pytest.param(13000, "7.0", [13], 12, id="a PyTorch that the GPU cannot run"),
        pytest.param(13000, "7.5", [], 13, id="a T4"),
        pytest.param(13000, "'[N/A]'", [], 13, id="an unknown GPU"),
    ],
)
def test_the_build_fits_the_driver_the_gpus_and_the_framework(bench, version, gpus, cublas, major):
    assert bench(version, gpus, cublas).split()[0] == str(major)


def test_the_binary_gets_its_flags_and_the_folder_of_nvidias_wheels(bench, tmp_path):
    (carried := tmp_path / "cudacost/builds/nvidia").mkdir()
    _, wheels, *flags = bench(13000, "9.0", [13], "--filter=a b", "$HOME").splitlines()
    assert (wheels, flags) == (f"{tmp_path}/nvidia:{carried}", ["--filter=a b", "$HOME"])
