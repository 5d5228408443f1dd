"""An empty checkout on a machine that has only the stand-in programs that a test gives it."""

import sys
import textwrap

import pytest

from setup import toolkit, wheels
from setup.checkout import Checkout

SETTINGS = ["CUDAARCHS", "CUDACXX", "CUDAHOSTCXX", "CUDAToolkit_ROOT", "CUDA_PATH", "CXX"]


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "bin"

    def program(self, name, body=""):
        """A Python script that logs its calls. A bare name goes on PATH."""
        path = self.bin / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"#!/bin/sh\n'''exec' '{sys.executable}' -IS \"$0\" \"$@\"\n' '''\n"
            "import pathlib, sys\nargs = sys.argv[1:]\n"
            f"print(*args, file=open({str(self.folder / path.name)!r} + '.log', 'a'), flush=True)\n"
            + textwrap.dedent(body)
        )
        path.chmod(0o755)
        return path

    def calls(self, name):
        log = self.folder / f"{name}.log"
        return log.read_text().splitlines() if log.exists() else []

    def gpus(self, *capabilities, driver="580.65.06"):
        self.program(
            "nvidia-smi",
            f"""
            for capability in {capabilities}:
                row = dict(name="Test GPU", driver_version="{driver}", compute_cap=capability)
                print(*(row[field] for field in args[0].split("=")[1].split(",")), sep=", ")
            """,
        )

    def nvcc(self, release, at="nvcc", error=None, cupti="include", sanitizer=True):
        if cupti:
            headers = (self.bin / at).parent.parent / cupti
            headers.mkdir(parents=True, exist_ok=True)
            (headers / "cupti.h").touch()
        if sanitizer:
            headers = (self.bin / at).parent.parent / "compute-sanitizer/include"
            headers.mkdir(parents=True, exist_ok=True)
            (headers / "sanitizer_patching.h").touch()
        return self.program(
            at,
            f"""
            if args == ["--version"]:
                print("Copyright (c) 2005-2025 NVIDIA\\nCuda compilation tools, release {release}")
            elif args[0] == "--dryrun":
                print("#$ _HERE_=" + str(pathlib.Path(sys.argv[0]).parent), file=sys.stderr)
            else:
                sys.exit({error!r})
            """,
        )

    def cmake(self, version, at="cmake"):
        return self.program(at, f"if args == ['--version']: print('cmake version {version}')")

    def build_tools(self):
        self.program("c++")
        self.program("ninja")
        self.cmake("3.25.1")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path)
    monkeypatch.setenv("PATH", str(machine.bin))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "cuda-home"))
    for name in SETTINGS:
        monkeypatch.delenv(name, raising=False)
    return machine


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "a checkout"
    root.mkdir()
    (root / "pyproject.toml").write_text(
        "[project]\ndependencies = []\noptional-dependencies.test = []\n"
    )
    return Checkout(root)


@pytest.fixture
def downloads(machine, monkeypatch):
    """Replaces pip, and lists the tools that it was asked for."""
    fetched = []

    def install(checkout, arguments):
        (target,) = (word.split("=", 1)[1] for word in arguments if word.startswith("--target="))
        folder = checkout.tools / target
        fetched.append(folder.name.partition("-")[0])
        machine.cmake("3.31.10", at=folder / "cmake/data/bin/cmake")
        machine.nvcc("13.0", at=folder / toolkit.WHEEL_ROOT / "bin/nvcc")
        for library in ("libcudart.so.13", "libcublas.so.13"):
            machine.program(folder / toolkit.WHEEL_ROOT / "lib" / library)
        return True

    monkeypatch.setattr(wheels, "install", install)
    return fetched


@pytest.fixture
def configured(checkout):
    """Writes the cache that CMake would have left."""

    def write(nvcc, source=checkout.root):
        checkout.build.mkdir()
        (checkout.build / "CMakeCache.txt").write_text(
            f"CMAKE_HOME_DIRECTORY:INTERNAL={source}\nCMAKE_CUDA_COMPILER:STRING={nvcc}\n"
        )

    return write
