"""scripts/wheel: one wheel with a build for each major CUDA, for any Linux with glibc 2.28."""

import argparse
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from setup import environment, toolkit, wheels
from setup.checkout import Checkout
from setup.process import Command, SetupError, Version, dotted, run, usable_cores

# The backend's setting for the folder of the installed builds.
BUILDS = "cudacost.builds"
# Each release of CUDA, with its architectures. 12.8 is the first that knows sm_100 and sm_120.
TOOLKITS: dict[Version, list[int]] = {
    (12, 8): [70, 75, 80, 86, 89, 90, 100, 120],
    (13, 0): [75, 80, 86, 89, 90, 100, 103, 120],
}
PLATFORM = "manylinux_2_28_x86_64"
# The oldest g++ that we support, since users link the libraries with their own.
_PACKAGES = [
    "cmake", "cuda-nvcc-impl", "cuda-nvtx-dev", "gxx_impl_linux-64=11", "libcublas-dev", "ninja",
    "sysroot_linux-64=2.28",
]  # fmt: skip


def main(checkout: Checkout, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/wheel",
        description="Builds the release's wheel into dist/. micromamba gets its compilers.",
    )
    parser.add_argument(
        "-D", action="append", default=[], metavar="NAME=VALUE", help="set a CMake variable"
    )
    defined = [f"-D{each}" for each in parser.parse_args(arguments).D]

    environment.prepare(checkout, checkout.requirements("dependency-groups", "release"))
    with TemporaryDirectory(prefix="cudacost-") as scratch:
        builds = Path(scratch, "builds")
        for release in TOOLKITS:
            install(*_build(checkout, release, defined), builds / f"cuda{release[0]}")
            _carry_cupti(checkout, release, builds)
        wheel = pack(checkout, builds)
        # It refuses what needs a newer system. Our binaries leave it nothing to copy in.
        path = f"PATH={checkout.python.parent}{os.pathsep}{os.environ['PATH']}"  # For patchelf.
        repair: Command = ["env", path, checkout.python, "-m", "auditwheel", "repair", wheel]
        _require([*repair, f"--plat={PLATFORM}", "--only-plat", "-w", checkout.root / "dist"])
    return 0


def install(cmake: Path, build: Path, prefix: Path) -> None:
    """Install all but the command, which the wheel has once."""
    _require([cmake, "--install", build, "--prefix", prefix, "--strip", "--component=Unspecified"])


def pack(checkout: Checkout, builds: Path) -> Path:
    """Make a wheel of the Python packages and of `builds`, beside that folder."""
    setting = f"--config-settings={BUILDS}={builds}"
    pip: Command = [checkout.python, "-P", "-m", "pip", "wheel", "--quiet", "--no-deps"]
    _require([*pip, setting, "--wheel-dir", builds.parent, checkout.root])
    (wheel,) = builds.parent.glob("*.whl")
    return wheel


def _build(checkout: Checkout, release: Version, defined: list[str]) -> tuple[Path, Path]:
    tools = _toolchain(checkout, release)
    cmake, nvcc = tools / "bin/cmake", tools / "bin/nvcc"
    compiler = tools / "bin/x86_64-conda-linux-gnu-g++"
    architectures = TOOLKITS[release]
    settings: dict[str, object] = {
        "CMAKE_MAKE_PROGRAM": tools / "bin/ninja",
        "CMAKE_PREFIX_PATH": tools / "x86_64-conda-linux-gnu/sysroot/usr",
        "CMAKE_CXX_COMPILER": compiler,
        "CMAKE_CUDA_COMPILER": nvcc,
        "CMAKE_CUDA_HOST_COMPILER": compiler,
        "CMAKE_CUDA_ARCHITECTURES": ";".join(
            [*(f"{each}-real" for each in architectures), f"{architectures[-1]}-virtual"]
        ),
        "CMAKE_CUDA_FLAGS": "--threads=0 -Wno-deprecated-gpu-targets",
        "CMAKE_EXE_LINKER_FLAGS": "-static-libstdc++",
        "CMAKE_MODULE_LINKER_FLAGS": "-static-libstdc++",
        "CMAKE_DISABLE_FIND_PACKAGE_benchmark": "ON",
        "CUDACOST_PORTABLE": "ON",
    }
    for extra in toolkit.EXTRAS:
        settings[f"CUDACOST_{extra.key.upper()}_ROOT"] = _downloaded(checkout, release, extra)
    build = checkout.root / f"build-{tools.name}"
    options = [f"-D{name}={value}" for name, value in settings.items()]
    _require([cmake, "-S", checkout.root, "-B", build, "-G", "Ninja", *options, *defined])
    _require([cmake, "--build", build, "--parallel", str(usable_cores())])
    return cmake, build


def _carry_cupti(checkout: Checkout, release: Version, builds: Path) -> None:
    """As a dependency, the other major version's would be found and loaded by PyTorch."""
    root = _downloaded(checkout, release, toolkit.CUPTI)
    folder = builds / toolkit.CUPTI.wheels[release[0]][1]
    (folder / "lib").mkdir(parents=True)
    shutil.copy(root / f"lib/libcupti.so.{release[0]}", folder / "lib")
    (licence,) = root.parents[1].glob("*.dist-info/**/License.txt")
    shutil.copy(licence, folder)


def _downloaded(checkout: Checkout, release: Version, extra: toolkit.Extra) -> Path:
    _, inside = extra.wheels[release[0]]
    pins = [extra.pin(release)]
    return wheels.fetch(checkout, extra.key, pins, "point pip at a copy of its wheel") / inside


def _toolchain(checkout: Checkout, release: Version) -> Path:
    packages = [f"cuda-version={dotted(release)}", *_PACKAGES]
    folder = wheels.folder_for(checkout, f"cuda{release[0]}", packages)
    ready = folder / "ready"
    if not ready.exists():
        if not shutil.which("micromamba"):
            raise SetupError("micromamba is missing. Install it, and put it on PATH.")
        shutil.rmtree(folder, ignore_errors=True)
        channel = ["--override-channels", "--channel=conda-forge"]
        _require(["micromamba", "create", "--yes", f"--prefix={folder}", *channel, *packages])
        # All that this file adds is its own folder to each program's run path.
        for specs in folder.glob("lib/gcc/*/*/specs"):
            specs.unlink()
        ready.touch()
    return folder


def _require(command: Command) -> None:
    if run(command):
        raise SetupError("The wheel could not be built; the cause is above.")
