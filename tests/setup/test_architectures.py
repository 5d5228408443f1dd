import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CMAKE = next(ROOT.glob(".tools/cmake-*/cmake/data/bin/cmake"), None) or shutil.which("cmake")
CUDA_12 = "sm_60 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90"
CUDA_13 = "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_110 sm_120"
COMMON_13 = "75-real;80-real;90-real;100-real;120-real;120-virtual"


@pytest.fixture
def configure(machine, checkout):
    """Configures a project that only chooses architectures, and returns its choice."""
    (checkout.root / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(trial NONE)\n"
        f'include("{ROOT}/cmake/Architectures.cmake")\n'
        'file(WRITE "${CMAKE_BINARY_DIR}/chosen" "${CMAKE_CUDA_ARCHITECTURES}")\n'
    )
    machine.program("make")

    def run(supported, *options):
        machine.program("nvcc", f"print({supported!r})")
        folders = ["-S", checkout.root, "-B", checkout.build]
        subprocess.run([CMAKE, "-G", "Unix Makefiles", *folders, *options], check=True)
        return (checkout.build / "chosen").read_text()

    return run


@pytest.mark.parametrize(
    ("present", "supported", "expected"),
    [
        ((), CUDA_13, COMMON_13),
        ((), CUDA_12, "70-real;75-real;80-real;90-real;80-virtual"),
        (("9.0", "9.0"), CUDA_13, "90-real;90-virtual"),
        (("12.0", "8.6"), CUDA_13, "86-real;120-real;120-virtual"),
        (("12.0",), CUDA_12, "70-real;75-real;80-real;90-real;80-virtual"),
        (("7.0",), CUDA_13, COMMON_13),
    ],
)
def test_the_choice_follows_the_gpus_and_nvcc(machine, configure, present, supported, expected):
    machine.gpus(*present)
    assert configure(supported) == expected


def test_an_earlier_choice_stands_while_its_code_runs_on_the_gpu(machine, configure):
    machine.gpus()
    configure(CUDA_13)
    machine.gpus("8.9")
    assert configure(CUDA_13) == COMMON_13
    machine.gpus("11.0")
    assert configure(CUDA_13) == "110-real;110-virtual"


def test_the_users_choice_wins(machine, configure, monkeypatch):
    machine.gpus("9.0")
    monkeypatch.setenv("CUDAARCHS", "86")
    assert configure(CUDA_13) == "86"
    assert configure(CUDA_13, "-DCMAKE_CUDA_ARCHITECTURES=80") == "80"


def test_the_runtime_comes_from_the_toolkit_of_the_chosen_nvcc(machine, checkout, monkeypatch):
    machine.nvcc("13.0")
    monkeypatch.setenv("CUDACXX", str(machine.nvcc("12.8", at=machine.folder / "old/bin/nvcc")))
    script = checkout.root / "trial.cmake"
    script.write_text(f'include("{ROOT}/cmake/FindNvcc.cmake")\nmessage("${{CUDAToolkit_ROOT}}")')
    said = subprocess.run([CMAKE, "-P", script], check=True, capture_output=True, text=True).stderr
    assert said.strip() == str(machine.folder / "old")
