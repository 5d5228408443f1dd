"""Each way to install, into a fresh environment outside the checkout. Needs a package index."""

import os
import re
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from setup import release, toolkit
from setup.checkout import Checkout

CHECKOUT = Checkout(Path(__file__).resolve().parents[2])


@dataclass
class Shell:
    """Runs commands in a folder, with a new virtual environment first on PATH."""

    folder: Path
    variables: dict[str, str] = field(default_factory=dict)

    def __post_init__(self):
        subprocess.run([sys.executable, "-m", "venv", self.folder / "venv"], check=True)
        inherited = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        self.variables = inherited | self.variables
        self.prepend(self.folder / "venv/bin")

    def prepend(self, folder):
        self.variables["PATH"] = f"{folder}{os.pathsep}{self.variables['PATH']}"

    def borrow_dependencies(self):
        """Spare pip the downloads. The other ways to install show that it would make them."""
        (packages,) = self.folder.glob("venv/lib/*/site-packages")
        (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    def __call__(self, *command, status=0, cwd="."):
        result = subprocess.run(
            command,
            cwd=self.folder / cwd,
            env=self.variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result


def with_cuda(tmp_path_factory):
    nvcc = Path(CHECKOUT.cmake_cache()["CMAKE_CUDA_COMPILER"])
    variables = {"CUDACXX": str(nvcc), "CUDAToolkit_ROOT": str(toolkit.root_of(nvcc))}
    return Shell(tmp_path_factory.mktemp("user"), variables)


def like_the_test_build(folder):
    """Give pip the test build's flags and relative paths, so that ccache has the objects."""
    compiler = CHECKOUT.cmake_cache()["CMAKE_CXX_COMPILER"]  # Not Python's own name for it.
    return (
        f"--config-settings=build-dir={folder}",
        "--config-settings=cmake.define.CUDACOST_WERROR=ON",
        f"--config-settings=cmake.define.CMAKE_CXX_COMPILER={compiler}",
    )


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    shell = with_cuda(tmp_path_factory)
    # Another toolkit's runtime, which must not be linked.
    for name in ("libcudart.so", "libcudart_static.a"):
        (shell.folder / name).write_text("no library")
    searching = "env", "-u", "CUDAToolkit_ROOT", f"CMAKE_LIBRARY_PATH={shell.folder}"
    with tempfile.TemporaryDirectory(prefix="build-", dir=CHECKOUT.root) as folder:
        shell(*searching, "pip", "wheel", "--no-deps", *like_the_test_build(folder), CHECKOUT.root)
    shell("pip", "install", *shell.folder.glob("cudacost-*.whl"))
    return shell


@pytest.fixture(scope="session")
def from_git(tmp_path_factory):
    shell = with_cuda(tmp_path_factory)
    shell.borrow_dependencies()
    shell("pip", "install", *like_the_test_build("build"), f"git+{CHECKOUT.root.as_uri()}")
    return shell


@pytest.fixture(scope="session")
def moved_prefix(tmp_path_factory):
    shell = with_cuda(tmp_path_factory)
    cmake = Path(CHECKOUT.cmake_cache()["CMAKE_COMMAND"])
    shell(cmake, "--install", CHECKOUT.build, "--prefix", shell.folder / "first")
    shell.prepend((shell.folder / "first").rename(shell.folder / "moved here") / "bin")
    advice = shell("cudacost", "--version", status=2).stderr
    shell(*shlex.split(advice.partition("; run ")[2]))
    return shell


@pytest.fixture(scope="session")
def release_wheel(tmp_path_factory):
    """Packed as scripts/wheel packs it, from the test build alone. That one would take too long."""
    shell = with_cuda(tmp_path_factory)
    cache = CHECKOUT.cmake_cache()
    major = toolkit.version_of(Path(cache["CMAKE_CUDA_COMPILER"]))[0]
    builds = shell.folder / "builds"
    release.install(Path(cache["CMAKE_COMMAND"]), CHECKOUT.build, builds / f"cuda{major}")
    wheel = release.pack(CHECKOUT, builds)
    shutil.rmtree(builds)
    shell.borrow_dependencies()
    shell("env", "CXX=/nowhere", "pip", "install", wheel)
    return shell


@pytest.fixture(scope="session")
def laptop(tmp_path_factory):
    folders = [each for each in os.get_exec_path() if not Path(each, "nvcc").exists()]
    hidden = dict.fromkeys(("CUDA_HOME", "CUDAToolkit_ROOT", "CC", "CXX"), "/nowhere")
    variables = {**hidden, "CUDACXX": "", "PATH": os.pathsep.join(folders)}
    shell = Shell(tmp_path_factory.mktemp("laptop"), variables)
    shell.borrow_dependencies()
    refusal = shell("pip", "install", CHECKOUT.root, status=1).stderr
    assert "Install g++" in refusal
    shell(
        "pip",
        "install",
        *re.search(r"only reads results, add (.*)", refusal)[1].split(),
        CHECKOUT.root,
    )
    return shell


@pytest.fixture
def installed(request):
    return request.getfixturevalue(request.param)
