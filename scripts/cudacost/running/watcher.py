"""Running a command under ptrace, to log each file that it or any of its children opens.

It runs as a script, with no package: `watcher.py LOG COMMAND...`. Each entry of the log is one
of the letters below, a path and a zero byte. Where ptrace is forbidden, the command runs unseen.
A command that opens the log ends the watch: the log is then whole, and the command runs on freely.
"""

import ctypes
import os
import signal
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# The variable that names the log, and so asks for a child to be watched.
LOG = "CUDACOST_WATCH"
READ, WRITTEN, MISSING = "r", "w", "m"

_TRACEME, _DETACH, _SYSCALL, _SETOPTIONS, _GETREGSET = 0, 17, 24, 0x4200, 0x4204
_FOLLOW_FORKS_AND_EXECS = 0x1F
_SYSCALL_STOP = signal.SIGTRAP | 0x80
_ALL_THREADS = 0x40000000
_NO_SUCH_FILE = -2
_LONGEST_PATH = 4096
_SPIN_S = 200e-6


class _Machine(NamedTuple):
    """The registers of a system call's number and result, and of the path of each call."""

    number: int
    result: int
    opens: dict[int, int]
    execs: dict[int, int]


_MACHINES = {
    "x86_64": _Machine(15, 10, opens={2: 14, 257: 13, 437: 13}, execs={59: 14}),
    "aarch64": _Machine(8, 0, opens={56: 1, 437: 1}, execs={221: 0}),
}
_ptrace = ctypes.CDLL(None).ptrace
_ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)


class _Watcher:
    def __init__(self, machine: _Machine, log: Path) -> None:
        self._machine = machine
        self._log = log
        self._entries: set[str] = set()
        self._registers = (ctypes.c_long * 64)()
        self._span = (ctypes.c_size_t * 2)(ctypes.addressof(self._registers), 0)

    def follow(self, command: int) -> int:
        """Give the command's status, once it has ended."""
        while True:
            thread, status = _next_change()
            if not os.WIFSTOPPED(status):
                if thread == command:
                    self._save()
                    return os.waitstatus_to_exitcode(status)
                continue
            stop, seen = os.WSTOPSIG(status), []
            with suppress(OSError):
                if stop == _SYSCALL_STOP:
                    seen = list(self._at_call(thread))
                elif stop == signal.SIGTRAP:
                    _ptrace(_SETOPTIONS, thread, 0, _FOLLOW_FORKS_AND_EXECS)
                    seen = [f"{READ}{Path(f'/proc/{thread}/exe').readlink()}"]
            if thread == command and seen == [f"{READ}{self._log}"]:
                self._save()
                _ptrace(_DETACH, thread, 0, 0)
                continue
            self._entries.update(seen)
            is_ours = stop in {_SYSCALL_STOP, signal.SIGTRAP, signal.SIGSTOP}
            _ptrace(_SYSCALL, thread, 0, 0 if is_ours else stop)

    def _save(self) -> None:
        if self._entries:  # After the watch, the log may be gone.
            with self._log.open("ab") as file:
                file.writelines(os.fsencode(entry) + b"\0" for entry in self._entries)
        self._entries.clear()

    def _at_call(self, thread: int) -> Iterator[str]:
        machine, registers = self._machine, self._registers
        self._span[1] = ctypes.sizeof(registers)
        if _ptrace(_GETREGSET, thread, 1, self._span):
            return
        number, result = registers[machine.number], registers[machine.result]
        if number in machine.execs:
            program = _path_at(thread, registers[machine.execs[number]])
            if not program.exists():
                yield f"{MISSING}{program}"
            # Watching would take sudo's rights away. Git reads files only to compare them.
            elif program.stat().st_mode & (stat.S_ISUID | stat.S_ISGID) or program.name == "git":
                _ptrace(_DETACH, thread, 0, 0)
        elif number in machine.opens and result >= 0:
            link = Path(f"/proc/{thread}/fd/{result}")
            flags = Path(f"/proc/{thread}/fdinfo/{result}").read_text().partition("flags:")[2]
            is_written = int(flags.split()[0], 8) & os.O_ACCMODE != os.O_RDONLY
            yield f"{WRITTEN if is_written else READ}{link.readlink()}"
        elif number in machine.opens and result == _NO_SUCH_FILE:
            yield f"{MISSING}{_path_at(thread, registers[machine.opens[number]])}"


def _next_change() -> tuple[int, int]:
    """Being woken for each system call would take longer than PyTorch's import itself."""
    deadline = time.monotonic() + _SPIN_S
    while time.monotonic() < deadline:
        if (changed := os.waitpid(-1, _ALL_THREADS | os.WNOHANG))[0]:
            return changed
        os.sched_yield()
    return os.waitpid(-1, _ALL_THREADS)


def _path_at(thread: int, address: int) -> Path:
    with Path(f"/proc/{thread}/mem").open("rb", buffering=0) as memory:
        text = os.pread(memory.fileno(), _LONGEST_PATH, address).partition(b"\0")[0]
    return Path(f"/proc/{thread}/cwd").readlink() / os.fsdecode(text)


def _main(log: str, *command: str) -> int:
    os.environ.pop(LOG, None)
    machine = _MACHINES.get(os.uname().machine)
    if machine is None or (child := os.fork()) == 0:
        if machine:
            _ptrace(_TRACEME, 0, 0, 0)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(command[0], command)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The command gets it too, and through us.
    status = _Watcher(machine, Path(log).resolve()).follow(child)
    if status < 0:
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
