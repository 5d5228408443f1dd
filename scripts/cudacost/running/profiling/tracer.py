"""Finding the tracer, and running a program under it as a shell would run it."""

import ctypes
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cudacost.formats.profiles.stop import PYTHON_FOLDER, allow_tracing
from cudacost.model.errors import CudacostError
from cudacost.running.process_tree import members

_LIBRARY = "libcudacost-tracer.so"
_INJECTION = "CUDA_INJECTION64_PATH"
_NVTX_INJECTION = "NVTX_INJECTION64_PATH"
_PASSED_ON = {
    signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2,
}  # fmt: skip
_PR_SET_CHILD_SUBREAPER = 36
# Helpers such as multiprocessing's resource tracker end just after their parent.
_LINGER_S = 1.0


@dataclass(frozen=True, slots=True)
class TracedRun:
    """When a program ran, by the monotonic clock. A negative status is a signal."""

    start_ns: int
    end_ns: int
    status: int
    watched_ns: int  # When we stopped waiting for its children.
    survivors: int  # How many of them were still running then.


def find_tracer(binary: Path) -> Path:
    """Give the library that was built or installed with the benchmark binary."""
    if rival := os.environ.get(_INJECTION):
        raise CudacostError(
            f"another profiler is attached through {_INJECTION} ({Path(rival).name}), "
            "and CUDA takes only one; run without it"
        )
    folder = binary.resolve().parent
    for path in (folder / _LIBRARY, folder.parent / "lib/cudacost" / _LIBRARY):
        if path.is_file():
            return path
    raise CudacostError(
        f"{binary} was built without CUPTI's headers, so it has no tracer; "
        "install CUPTI, and build or install cudacost again"
    )


@contextmanager
def trace_folder() -> Iterator[Path]:
    """Give a temporary folder that is ready to be traced into."""
    with tempfile.TemporaryDirectory(prefix="cudacost-", ignore_cleanup_errors=True) as name:
        try:
            allow_tracing(Path(name))
            sampler = Path(name, PYTHON_FOLDER, "sitecustomize.py")
            sampler.parent.mkdir()
            shutil.copyfile(Path(__file__).with_name("sampler.py"), sampler)
        except OSError as error:
            raise CudacostError(
                f"{Path(name).parent}: cannot hold the trace: {error.strerror}; set TMPDIR"
            ) from error
        yield Path(name)


def tracing_variables(tracer: Path, folder: Path) -> dict[str, str]:
    """Give the environment that makes a program and its children trace into a folder."""
    folder = folder.resolve()
    python_path = filter(None, [str(folder / PYTHON_FOLDER), os.environ.get("PYTHONPATH")])
    return {
        _INJECTION: str(tracer),
        _NVTX_INJECTION: os.environ.get(_NVTX_INJECTION) or str(tracer),
        "CUDACOST_TRACE_FOLDER": str(folder),
        "PYTHONPATH": os.pathsep.join(python_path),
    }


def run_traced(command: Sequence[str], tracer: Path, folder: Path) -> TracedRun:
    """Run a program to its end, with our own streams and terminal. Signals are for the program."""
    if shutil.which(command[0]) is None and not Path(command[0]).exists():
        raise CudacostError(f"{command[0]}: no such program")
    sys.stdout.flush()
    awaited = _PASSED_ON | {signal.SIGCHLD}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    # Orphans become our children, which is how we learn of them.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    others = _descendants()
    try:
        start_ns = time.monotonic_ns()
        child = _spawn(command, {**os.environ, **tracing_variables(tracer, folder)}, mask)
        while (ended := os.waitpid(-1, os.WNOHANG))[0] != child:
            if ended[0]:
                continue
            received = signal.sigwaitinfo(awaited)
            # The terminal, whose signals have no sender, has told the program itself.
            if received.si_signo in _PASSED_ON and received.si_pid not in {0, child}:
                os.kill(child, received.si_signo)
        end_ns, deadline = time.monotonic_ns(), time.monotonic() + _LINGER_S
        while (survivors := _descendants() - others) and time.monotonic() < deadline:
            time.sleep(0.01)
        status = os.waitstatus_to_exitcode(ended[1])
        return TracedRun(start_ns, end_ns, status, time.monotonic_ns(), len(survivors))
    finally:
        while signal.sigtimedwait(awaited, 0):
            pass
        signal.signal(signal.SIGCHLD, on_child)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _descendants() -> set[int]:
    return members(session=-1, known=[os.getpid()])


def _spawn(command: Sequence[str], environment: dict[str, str], mask: set[int]) -> int:
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    try:
        return os.posix_spawnp(
            command[0], list(command), environment, setsigmask=mask, setsigdef=ignored_by_python
        )
    except OSError as error:
        hint = ""
        if command[0].endswith(".py"):
            hint = f"; try `-- python {command[0]}`"
        elif "/" not in command[0] and Path(command[0]).exists():
            hint = f"; try `-- ./{command[0]}`"
        raise CudacostError(f"{command[0]}: cannot be run: {error.strerror}{hint}") from error
