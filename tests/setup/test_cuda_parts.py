"""What `pip install` takes from NVIDIA's wheels."""

import pytest

from setup import cuda_parts, toolkit
from setup.process import SetupError


def test_a_whole_toolkit_needs_no_wheel(machine):
    nvcc = machine.nvcc("12.8")
    assert cuda_parts.choose() == cuda_parts.Parts(nvcc)


@pytest.mark.usefixtures("machine")
def test_with_no_toolkit_the_compiler_is_only_for_the_build_and_pytorchs_pins_stand():
    parts = cuda_parts.choose()
    assert (parts.to_build, parts.folders) == (toolkit.WHEELS, {"nvidia/cu13"})
    assert sorted(parts.to_run) == [
        "nvidia-cublas>=13,<14",
        "nvidia-cuda-cupti>=13,<14",
        "nvidia-cuda-sanitizer-api==13.0.*",
    ]


def test_what_a_toolkit_lacks_comes_in_its_own_version(machine):
    machine.nvcc("12.8", cupti=None)
    parts = cuda_parts.choose()
    assert parts.to_build == ["nvidia-cuda-cupti-cu12==12.8.*"]
    assert (parts.to_run, parts.folders) == (
        ["nvidia-cuda-cupti-cu12>=12,<13"],
        {"nvidia/cuda_cupti"},
    )


@pytest.mark.parametrize("has_toolkit", [False, True])
def test_an_old_driver_is_refused_with_the_remedy(machine, has_toolkit):
    machine.gpus("9.0", driver="550.54")
    if has_toolkit:
        machine.nvcc("13.0")
    with pytest.raises(SetupError, match=r"driver 550 is too old.*a CUDA 12 toolkit"):
        cuda_parts.choose()
