"""A process that makes the first imports of a file of cases, and then forks for each run of it.

It runs the very statements that open the file, in their order, so a fork differs from a fresh
process only in having them done already.
"""

import ast
import atexit
import ctypes
import gc
import io
import os
import sys
import weakref
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import Any, NoReturn

from cudacost.model.errors import CudacostError
from cudacost.running.python import frameworks, program
from cudacost.running.python.library import call
from cudacost.running.python.sources import Sources

_STREAMS = (1, 2)
_STATELESS_FILES = {"/dev/null", "/dev/random", "/dev/urandom"}


def main() -> NoReturn:
    """Take the file, the connection, and the most imports to make. Only a fork runs cases."""
    name, descriptor, most = sys.argv[1:]
    os.set_inheritable(int(descriptor), False)
    connection, file = Connection(int(descriptor)), Path(name).resolve()
    sys.argv, sys.stdout = [name], sys.stderr
    program.extend_path(file, Sources(file).root)
    unsafe = _first_unsafe(_opening_imports(file)[: int(most)], file)
    connection.send(unsafe)
    if unsafe is not None:
        _leave(0)
    frameworks.warm_compilers()
    with suppress(CudacostError):  # Each fork then says why.
        call("share_survey")
    sys.stderr.flush()
    printed = os.pread(2, os.fstat(2).st_size, 0)
    gc.freeze()  # The collection after each case would walk the whole framework.
    try:
        flags = _serve(connection)
    except (EOFError, ConnectionError):
        _leave(0)
    sys.stderr.buffer.write(printed)
    sys.stderr.flush()
    _leave(program.run([name, *flags]))


def _serve(connection: Connection) -> list[str]:
    """Return only in a fork, with its flags."""
    while True:
        if isinstance(request := connection.recv(), Path):
            request.open("rb").close()  # The watcher's log, so the watcher lets go.
            connection.send(None)
            continue
        flags, variables = request
        streams = [recv_handle(connection) for _ in _STREAMS]
        if (fork := os.fork()) == 0:
            _become_own_process(connection, streams)
            os.environ.update(variables)
            return list(flags)
        for stream in streams:
            os.close(stream)
        connection.send(os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]))


def _opening_imports(file: Path) -> list[ast.stmt]:
    """Any other statement may set a variable or a path that the later imports read."""
    try:
        module = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return []
    statements = module.body[ast.get_docstring(module) is not None :]
    return list(takewhile(lambda x: isinstance(x, ast.Import | ast.ImportFrom), statements))


def _first_unsafe(imports: Sequence[ast.stmt], file: Path) -> int | None:
    """Give the number of the import that fails, or after which no fork would be whole."""
    files = _open_files()
    for number, statement in enumerate(imports):
        try:
            exec(compile(ast.Module([statement], []), file, "exec"), {"__name__": file.stem})
        except BaseException:  # noqa: BLE001
            return number
        is_circular = getattr(sys.modules.get(file.stem), "__file__", None) == str(file)
        # CUDA and NVML hold the GPU's files open, and any other file would share its position.
        if is_circular or _open_files() - files or _has_threads():
            return number
    return None


def _open_files() -> set[str]:
    links = [each for each in Path("/proc/self/fd").iterdir() if each.is_symlink()]
    return {str(each.readlink()) for each in links} - _STATELESS_FILES


def _has_threads() -> bool:
    """Fork first, since OpenBLAS then stops its own, and starts them again when it needs them."""
    if (fork := os.fork()) == 0:
        os._exit(0)
    os.waitpid(fork, 0)
    return len(list(Path("/proc/self/task").iterdir())) > 1


def _become_own_process(connection: Connection, streams: Sequence[int]) -> None:
    os.setsid()
    connection.send(os.getpid())
    connection.close()
    for stream, number in zip(streams, _STREAMS, strict=True):
        os.dup2(stream, number)
        os.close(stream)
    # What the imports clean up at exit, such as a temporary folder, the next fork still needs.
    atexit._clear()
    finalizers: Any = weakref.finalize
    finalizers._registry.clear()
    finalizers._registered_with_atexit = False


def _leave(status: int) -> NoReturn:
    """Keep what an ordinary exit saves, without taking the framework apart, which is slow."""
    atexit._run_exitfuncs()
    files = [each for each in gc.get_objects() if issubclass(type(each), io.IOBase)]
    for file in (*files, sys.stderr):
        with suppress(OSError, ValueError):
            file.flush()
    ctypes.CDLL(None).fflush(None)
    os._exit(status)
