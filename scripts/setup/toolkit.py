"""Finding a CUDA toolkit, and getting what is missing from NVIDIA's wheels."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from setup import wheels
from setup.checkout import Checkout
from setup.gpus import Gpu
from setup.process import SetupError, Version, capture, dotted, say, version_in

OLDEST_TOOLKIT = (12, 4)
CUDA_13_DRIVER = (580,)
CUDA_13_CAPABILITY = (7, 5)

# CUDA 13.0 update 2. Every CUDA 13 driver can compile the PTX of a 13.0 toolkit.
WHEELS = [
    "nvidia-cublas==13.1.0.3",
    "nvidia-cuda-cccl==13.0.85",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-cupti==13.0.85",
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-sanitizer-api==13.0.85",
    "nvidia-nvtx==13.0.85",
    "nvidia-nvvm==13.0.88",
]
WHEELS_RELEASE = (13, 0)
WHEEL_ROOT = "nvidia/cu13"

# Distributions package nvcc apart from these.
NEEDED_HEADERS = ["cublas_v2.h", "cub/version.cuh", "nvtx3/nvToolsExt.h"]

# With no network, pip should give up soon and leave the message to us.
PIP_OPTIONS = ["--retries=1", "--timeout=10", "--quiet", "--quiet"]


@dataclass(frozen=True)
class Extra:
    """A part that not every toolkit has, and that the build can go without."""

    key: str
    name: str
    headers: list[str]
    # For each major version of CUDA: its wheel, and the folder that holds include/ and lib/.
    wheels: dict[int, tuple[str, str]]
    loss: str

    def is_beside(self, nvcc: Path) -> bool:
        root = root_of(nvcc)
        return any((root / header).is_file() for header in self.headers)

    def pin(self, release: Version) -> str:
        """The requirement to build with. Its headers must agree with the toolkit's cuda.h."""
        return f"{self.wheels[release[0]][0]}=={dotted(release)}.*"

    def to_run(self, release: Version) -> str:
        """The requirement of what was built with this release of CUDA."""
        # PyTorch pins its own CUPTI, which must stay. Patches need the library of their compiler.
        if self.key == "cupti":
            return f"{self.wheels[release[0]][0]}>={release[0]},<{release[0] + 1}"
        return self.pin(release)


CUPTI = Extra(
    "cupti",
    "CUPTI",
    ["include/cupti.h", "extras/CUPTI/include/cupti.h"],
    {
        12: ("nvidia-cuda-cupti-cu12", "nvidia/cuda_cupti"),
        13: ("nvidia-cuda-cupti", WHEEL_ROOT),
    },
    "the build has no kernel timer and no check for work on other streams",
)
SANITIZER = Extra(
    "sanitizer",
    "the Sanitizer API",
    ["include/sanitizer_patching.h", "compute-sanitizer/include/sanitizer_patching.h"],
    {
        12: ("nvidia-cuda-sanitizer-api-cu12", "nvidia/cuda_sanitizer_api"),
        13: ("nvidia-cuda-sanitizer-api", WHEEL_ROOT),
    },
    "`cudacost explain` counts no accesses",
)
EXTRAS = [CUPTI, SANITIZER]


def find(checkout: Checkout, gpus: list[Gpu]) -> Path | None:
    """The nvcc to build with, or None when none here will do."""
    if named := os.environ.get("CUDACXX"):
        nvcc = Path(shutil.which(named) or named).absolute()
        if fault := _fault(nvcc):
            raise SetupError(f"CUDACXX names {nvcc}, but {fault}. Change or unset CUDACXX.")
        return nvcc

    too_new = None
    for nvcc in dict.fromkeys(_candidates(checkout)):
        if not nvcc.is_file():
            continue
        if fault := _fault(nvcc):
            say(f"Not using {nvcc}: {fault}.")
        elif version_of(nvcc) >= (13,) and _obstacle_to_cuda_13(gpus):
            too_new = too_new or nvcc
        else:
            return nvcc
    # It still builds the CPU cases, and the binary says why the GPU is out of reach.
    return too_new


def download(checkout: Checkout, gpus: list[Gpu]) -> Path:
    require_cuda_13(gpus)
    remedy = f"install the CUDA toolkit, {dotted(OLDEST_TOOLKIT)} or later"
    return nvcc_of_wheels(wheels.fetch(checkout, "cuda", WHEELS, remedy) / WHEEL_ROOT)


def nvcc_of_wheels(root: Path) -> Path:
    """Make a toolkit of the unpacked wheels."""
    # Wheels hold no symbolic links, and nvcc and CMake look for these.
    links = {"lib/libcudart.so": "libcudart.so.13", "lib/libcublas.so": "libcublas.so.13"}
    for link, target in (links | {"lib64": "lib"}).items():
        if not (root / link).exists():
            (root / link).symlink_to(target)
    nvcc = root / "bin/nvcc"
    if fault := _fault(nvcc):
        raise SetupError(
            f"The downloaded nvcc does not work: {fault}. Install GCC 11 to 15, and name its g++ "
            "in CXX and CUDAHOSTCXX."
        )
    return nvcc


def provide(checkout: Checkout, nvcc: Path, extra: Extra) -> Path | None:
    """A downloaded copy's folder. None if the toolkit has its own, or the build goes without."""
    release = version_of(nvcc)[:2]
    if not release or extra.is_beside(nvcc):
        return None
    if release[0] not in extra.wheels:
        say(
            f"CUDA {dotted(release)} here lacks {extra.name}, so {extra.loss}. Install its package."
        )
        return None
    _, inside = extra.wheels[release[0]]
    pins = [extra.pin(release)]
    folder = wheels.folder_for(checkout, extra.key, pins)
    # Remembered, so that a node with no network waits for pip only once.
    failure = folder.with_suffix(".failed")
    if folder.exists() or not failure.exists():
        try:
            remedy = f"install {extra.name}"
            return wheels.fetch(checkout, extra.key, pins, remedy, PIP_OPTIONS) / inside
        except SetupError:
            checkout.tools.mkdir(exist_ok=True)
            failure.touch()
    say(f"Could not download {extra.name}, so {extra.loss}. To try again, delete {failure}")
    return None


def root_of(nvcc: Path) -> Path:
    """Asks nvcc, since the one on PATH may be a wrapper script."""
    plan = capture([nvcc, "--dryrun", "-E", "-x", "cu", os.devnull]).stderr
    return Path(plan.partition("_HERE_=")[2].partition("\n")[0]).parent


def _candidates(checkout: Checkout) -> Iterator[Path]:
    cache = checkout.cmake_cache()
    # The build's own comes first, so that a compute node keeps its login node's choice.
    if cache.get("CMAKE_HOME_DIRECTORY") == str(checkout.root) and "CMAKE_CUDA_COMPILER" in cache:
        yield Path(cache["CMAKE_CUDA_COMPILER"])
    if root := os.environ.get("CUDAToolkit_ROOT"):  # noqa: SIM112 (CMake's spelling)
        yield Path(root, "bin/nvcc")
    if on_path := shutil.which("nvcc"):
        yield Path(on_path).absolute()
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    yield Path(home, "bin/nvcc")
    downloaded = wheels.folder_for(checkout, "cuda", WHEELS) / WHEEL_ROOT
    if (downloaded / "lib64").exists():  # The last thing that download() makes.
        yield downloaded / "bin/nvcc"


def version_of(nvcc: Path) -> Version:
    return version_in(capture([nvcc, "--version"]).stdout.partition("release")[2])


def _fault(nvcc: Path) -> str | None:
    version = version_of(nvcc)
    if not version:
        return "it does not run"
    if version < OLDEST_TOOLKIT:
        return f"it is CUDA {dotted(version)}, and {dotted(OLDEST_TOOLKIT)} or later is needed"
    host = ["-ccbin", compiler] if (compiler := os.environ.get("CUDAHOSTCXX")) else []
    includes = [f"--pre-include={header}" for header in NEEDED_HEADERS]
    trial = capture([nvcc, *host, *includes, "-E", "-x", "cu", os.devnull])
    if trial.returncode == 0:
        return None
    lines = trial.stderr.splitlines()
    return f"it fails with `{next((line for line in lines if 'error' in line), ' '.join(lines))}`"


def require_cuda_13(gpus: list[Gpu]) -> None:
    if obstacle := _obstacle_to_cuda_13(gpus):
        raise SetupError(f"There is no usable CUDA toolkit, and {obstacle}.")


def _obstacle_to_cuda_13(gpus: list[Gpu]) -> str | None:
    cuda_12 = f"a CUDA 12 toolkit ({dotted(OLDEST_TOOLKIT)} or later)"
    if gpus and all(gpu.capability and gpu.capability < CUDA_13_CAPABILITY for gpu in gpus):
        return (
            f"CUDA 13 does not support the {gpus[0].name} (compute capability "
            f"{dotted(gpus[0].capability)}). Install {cuda_12}"
        )
    if gpus and gpus[0].driver < CUDA_13_DRIVER:
        return (
            f"driver {gpus[0].driver[0]} is too old for CUDA 13. Install driver "
            f"{dotted(CUDA_13_DRIVER)} or later, or {cuda_12} with driver 525 or later"
        )
    return None
