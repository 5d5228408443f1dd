"""Starting the processes of a file of cases as forks, so that only the first waits for imports."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import IO

from cudacost.model.errors import MeasurementError
from cudacost.running import watcher
from cudacost.running.children import Process, guarded, start, suspended_with_us, watched_if_asked
from cudacost.running.python.launch import is_file_of_cases, python_calling

# The one variable that differs from process to process.
_JOURNAL = "CUDACOST_JOURNAL"
_CLEAN_UP_S = 5

_Key = tuple[Path, frozenset[tuple[str, str]]]


class _Fork:
    """A child of the server, which alone can wait for it."""

    stdout: IO[bytes] | None
    stderr: IO[bytes] | None

    def __init__(self, connection: Connection, pipes: Sequence[IO[bytes]]) -> None:
        self._connection = connection
        self.stdout, self.stderr = pipes
        self.pid = int(connection.recv())
        self.returncode: int | None = None

    def poll(self) -> int | None:
        return self.wait() if self._connection.poll() else self.returncode

    def wait(self) -> int:
        if self.returncode is None:
            self.returncode = int(self._connection.recv())
        return self.returncode


class Forks:
    """A server for each file and environment, so for each side of `ab`."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._servers: dict[_Key, Connection | None] = {}
        self._timing_host: set[Path] = set()

    def child(
        self, file: Path, flags: Sequence[str], variables: Mapping[str, str]
    ) -> AbstractContextManager[Process] | None:
        """Give None for a program that must start afresh."""
        if file in self._timing_host or not is_file_of_cases(file):
            return None
        key = _key(file, variables)
        if key not in self._servers:
            self._servers[key] = self._server(file, dict(key[1]))
        if (server := self._servers[key]) is None:
            return None
        own = {name: text for name, text in variables.items() if name == _JOURNAL}
        return _forked(server, flags, own)

    def note(self, file: Path, output: bytes) -> None:
        """Forks share one layout in memory, which would hide how the host's times vary."""
        if b"timer=host" in output:
            self._timing_host.add(file)

    def end_watch(self, log: str) -> None:
        """Make a watcher's log whole, and keep its servers for processes that are not watched."""
        asked = watcher.LOG, log
        for file, variables in [key for key in self._servers if asked in key[1]]:
            if server := self._servers.pop((file, variables)):
                with suppress(EOFError, ConnectionError):  # It is dead, and so the log is written.
                    server.send(Path(log))
                    server.recv()
                    self._servers[file, variables - {asked}] = server

    def _server(self, file: Path, variables: Mapping[str, str]) -> Connection | None:
        """After an import that cannot be forked, try again with those before it."""
        most = sys.maxsize
        while True:
            with ExitStack() as stack, suppress(EOFError):
                server = stack.enter_context(_serving(file, most, variables))
                if (most := server.recv()) is None:
                    self._stack.push(stack.pop_all())
                    return server
                continue
            return None


current: list[Forks] = []


@contextmanager
def forking() -> Iterator[None]:
    """Within this block, files of cases are started as forks."""
    with ExitStack() as stack:
        current.append(Forks(stack))
        stack.callback(current.pop)
        yield


def _key(file: Path, variables: Mapping[str, str]) -> _Key:
    return file, frozenset(x for x in variables.items() if x[0] != _JOURNAL)


@contextmanager
def _serving(file: Path, most: int, variables: Mapping[str, str]) -> Iterator[Connection]:
    ours, theirs = Pipe()
    module = "cudacost.running.python.fork_server"
    words = [*python_calling(module), file, str(theirs.fileno()), str(most)]
    command = watched_if_asked(words, variables)
    options = {"cwd": variables.get("PWD"), "env": {**os.environ, **variables}}
    with ours, theirs, tempfile.TemporaryFile() as printed:
        streams = {"stdin": subprocess.DEVNULL, "stdout": printed, "stderr": printed}
        with guarded(
            lambda: start(command, pass_fds=[theirs.fileno()], **options, **streams)
        ) as it:
            theirs.close()
            yield ours
            ours.close()
            with suppress(subprocess.TimeoutExpired):
                it.wait(_CLEAN_UP_S)


@contextmanager
def _forked(
    server: Connection, flags: Sequence[str], variables: Mapping[str, str]
) -> Iterator[Process]:
    try:
        with guarded(lambda: _fork(server, flags, variables)) as fork, suspended_with_us(fork.pid):
            yield fork
    except (EOFError, ConnectionError) as error:
        if not server.poll():
            raise
        raise MeasurementError("the process that holds the file's imports was killed") from error


@contextmanager
def _fork(
    server: Connection, flags: Sequence[str], variables: Mapping[str, str]
) -> Iterator[_Fork]:
    with ExitStack() as stack:
        server.send((list(flags), dict(variables)))
        pipes = []
        for reader, writer in (os.pipe(), os.pipe()):
            pipes.append(stack.enter_context(os.fdopen(reader, "rb", buffering=0)))
            send_handle(server, writer, 0)
            os.close(writer)
        fork = _Fork(server, pipes)
        stack.callback(fork.wait)
        yield fork
