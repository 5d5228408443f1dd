"""Starting a child that stops when we are suspended, and never outlives us."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any, Protocol, TypeVar

from cudacost.model.errors import CudacostError
from cudacost.running import process_tree, watcher
from cudacost.running.signals import handled, uninterrupted

_BARE_PYTHON = (sys.executable, "-I", "-S")
# Its input closes however we die. PR_SET_PDEATHSIG would end a wrapper, but not what that started.
_GUARD_SCRIPT = "trap '' HUP INT TERM; read session || exit; read _; exec \"$@\" $session"
_GUARD = ("/bin/sh", "-c", _GUARD_SCRIPT, "cudacost-guard", *_BARE_PYTHON, process_tree.__file__)


class Process(Protocol):
    """The part of `Popen` that a fork has too."""

    pid: int
    stdout: IO[bytes] | None
    stderr: IO[bytes] | None

    def poll(self) -> int | None: ...
    def wait(self) -> int: ...


_Process = TypeVar("_Process", bound=Process)


@contextmanager
def child(
    command: Sequence[str | Path],
    environment: Mapping[str, str],
    *,
    folder: Path | str | None = None,
    log: IO[bytes] | None = None,
) -> Iterator[Popen[bytes]]:
    """Start a program, and end it with all that it started when the block ends.

    Both of its streams go to `log`, or else each to a pipe. The environment may ask for the
    watcher.
    """
    command = watched_if_asked(command, environment)
    streams = {"stdin": DEVNULL, "stdout": log or PIPE, "stderr": log or PIPE}
    with (
        guarded(lambda: start(command, cwd=folder, env=environment, **streams)) as process,
        suspended_with_us(process.pid),
    ):
        yield process


def watched_if_asked(
    command: Sequence[str | Path], environment: Mapping[str, str]
) -> Sequence[str | Path]:
    """Put the watcher before a command, if the environment names its log."""
    opened = environment.get(watcher.LOG)
    return [*_BARE_PYTHON, watcher.__file__, opened, *command] if opened else command


@contextmanager
def guarded(begin: Callable[[], AbstractContextManager[_Process]]) -> Iterator[_Process]:
    """Begin the leader of a session, and end that session with the block, or with us."""
    stack = ExitStack()
    try:
        with uninterrupted():
            guard = start(_GUARD, bufsize=0, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)
            stack.enter_context(guard)
            stack.callback(guard.kill)
            process = stack.enter_context(begin())
            stack.callback(process_tree.end, process.pid)
            if guard.stdin:
                with suppress(BrokenPipeError):
                    guard.stdin.write(b"%d\n" % process.pid)
        yield process
    finally:
        with uninterrupted():
            stack.close()


def start(command: Sequence[str | Path], **options: Any) -> Popen[bytes]:  # noqa: ANN401
    """Start a program in a session of its own."""
    try:
        return Popen(command, start_new_session=True, **options)
    except OSError as error:
        raise CudacostError(f"{Path(command[0]).name}: cannot be run: {error.strerror}") from error


def suspended_with_us(session: int) -> AbstractContextManager[None]:
    """Pass Ctrl-Z on, since the terminal does not reach another session."""
    return handled([signal.SIGTSTP], lambda *_: _suspend(session))


def _suspend(session: int) -> None:
    stopped = process_tree.members(session)
    process_tree.send(stopped, signal.SIGSTOP)
    handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    try:
        os.kill(os.getpid(), signal.SIGTSTP)
    finally:
        signal.signal(signal.SIGTSTP, handler)
        process_tree.send(stopped, signal.SIGCONT)
