"""These tests run the real binary: build/cudacost-bench, or the one that CUDACOST_BENCH names."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from projects import caller

import cudacost
from cudacost.running.python import library

CHECKOUT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CUDACOST_BENCH", CHECKOUT / "build" / "cudacost-bench")).absolute()


@pytest.fixture
def binary(monkeypatch, tmp_path):
    """Give the binary's path, in an empty folder and with every GPU hidden."""
    if not BINARY.is_file():
        pytest.skip(f"{BINARY} is not built")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for name in [name for name in os.environ if name.startswith(("BENCHMARK_", "FORCE_COLOR"))]:
        monkeypatch.delenv(name)
    return BINARY


@pytest.fixture
def bench(binary):
    """Run the binary, and require an exit status."""
    return caller(binary)


@pytest.fixture
def command(monkeypatch):
    """Run the Python command in a process of its own, and require an exit status."""
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT / "scripts"), prepend=os.pathsep)
    return caller(sys.executable, "-m", "cudacost")


@pytest.fixture
def two_cases():
    """Flags that select one case that needs no GPU and one that does."""
    return (
        "--benchmark_filter=^row_sum/cpu/|^context/cold/call:cudaSetDevice$",
        "--set=rows=4",
        "--set=cols=64",
    )


@pytest.fixture(scope="session")
def fake_library():
    """Give the path of the library that Python calls, as built on the fake runtime."""
    path = BINARY.parent / "tests/fake_python/libcudacost-python.so"
    if not path.is_file():
        pytest.skip(f"{path} is not built")
    return path


@pytest.fixture
def gpu(fake_library, monkeypatch):
    """The fake GPU, in this process."""
    monkeypatch.setattr(library, "_NAME", str(fake_library))
    library.library.cache_clear()
    library.library().fake_plug_in(True)
    yield library.library()
    library.library.cache_clear()


@pytest.fixture(scope="session")
def prefix(fake_library, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    packages = prefix / "share/cudacost"
    shutil.copytree(Path(cudacost.__file__).parent, packages / "cudacost")
    shutil.copy(Path(__file__).with_name("fake_framework.py"), packages)
    (prefix / "lib/cudacost").mkdir(parents=True)
    (prefix / "lib/cudacost" / fake_library.name).symlink_to(fake_library)
    return prefix


@pytest.fixture
def project(command, prefix, monkeypatch, tmp_path):
    """Work in an empty folder, with an installed copy whose GPU is the fake."""
    monkeypatch.setenv("PYTHONPATH", str(prefix / "share/cudacost"), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return command
