"""Configuring and building, with a CMake that is new enough."""

import os
import shutil
from pathlib import Path

from setup import gpus, toolkit, wheels
from setup.checkout import Checkout
from setup.process import SetupError, capture, dotted, run, say, usable_cores, version_in

OLDEST_CMAKE = (3, 25)
CMAKE_WHEEL = "cmake==3.31.10"
NINJA_WHEEL = "ninja==1.13.0"


def configure(checkout: Checkout, preset: str, nvcc: Path | None) -> Path:
    """Configures build/, with a downloaded toolkit if `nvcc` is None. Returns the cmake used."""
    require_compiler()
    nvcc = nvcc or toolkit.download(checkout, gpus.present())
    cmake = _cmake(checkout)

    cache = checkout.cmake_cache()
    if cache.get("CMAKE_HOME_DIRECTORY", str(checkout.root)) != str(checkout.root):
        say("The checkout has moved, so build/ starts again.")
        shutil.rmtree(checkout.build)
        cache = {}
    roots = {extra.key.upper(): toolkit.provide(checkout, nvcc, extra) for extra in toolkit.EXTRAS}
    options = [f"-DCUDACOST_{key}_ROOT={root}" for key, root in roots.items() if root]
    # CMake cannot change compilers in place: it would drop the preset's variables.
    if cache.get("CMAKE_CUDA_COMPILER") != str(nvcc):
        options += ["--fresh", f"-DCMAKE_CUDA_COMPILER={nvcc}", *_generator(checkout, cache)]

    if run([cmake, "-S", checkout.root, "--preset", preset, *options]):
        raise SetupError(
            "CMake could not configure the build; its message is above. If a download failed, run "
            "this command once with a network, or install the library (libbenchmark-dev, "
            "libgmock-dev on Debian and Ubuntu), or name a copy in CMAKE_PREFIX_PATH."
        )
    return cmake


def compile_all(checkout: Checkout, cmake: Path) -> None:
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(usable_cores())
    if run([cmake, "--build", checkout.build, "--parallel", jobs]):
        raise SetupError("The build failed; the compiler's message is above.")


def require_compiler() -> None:
    compiler = os.environ.get("CXX", "").split() or ["c++"]
    trial = "#include <span>\nstd::span<int> numbers;\n"
    if capture([*compiler, "-std=c++20", "-fsyntax-only", "-x", "c++", "-"], trial).returncode:
        raise SetupError(
            f"`{compiler[0]}` is missing or cannot compile C++20. Install g++ 11 or later, or "
            "name one in CXX and CUDAHOSTCXX."
        )


def _cmake(checkout: Checkout) -> Path:
    installed = shutil.which("cmake")
    if installed and version_in(capture([installed, "--version"]).stdout) >= OLDEST_CMAKE:
        return Path(installed)
    remedy = f"install CMake {dotted(OLDEST_CMAKE)} or later"
    return wheels.fetch(checkout, "cmake", [CMAKE_WHEEL], remedy) / "cmake/data/bin/cmake"


def _generator(checkout: Checkout, cache: dict[str, str]) -> list[str]:
    # Downloaded libraries keep caches of their own, which refuse another generator.
    if Path(program := cache.get("CMAKE_MAKE_PROGRAM", "")).is_file():
        return ["-G", cache["CMAKE_GENERATOR"], f"-DCMAKE_MAKE_PROGRAM={program}"]
    if shutil.which("ninja"):
        return ["-G", "Ninja"]
    if shutil.which("make"):
        return ["-G", "Unix Makefiles"]
    ninja = wheels.fetch(checkout, "ninja", [NINJA_WHEEL], "install ninja or make") / "bin/ninja"
    return ["-G", "Ninja", f"-DCMAKE_MAKE_PROGRAM={ninja}"]
