"""Finding the benchmark binary, and running it in a fresh process."""

import io
import math
import os
import selectors
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cudacost.model.errors import CudacostError
from cudacost.running.children import Process, child
from cudacost.running.installation import bundled_bench
from cudacost.running.python.forks import current
from cudacost.running.python.launch import command_for

OnLine = Callable[[bytes], None]

_NAME = "cudacost-bench"
_CHECKOUT = Path(__file__).resolve().parents[3]
_POLL_S = 0.2
# After a wrapper has ended, its `tee` may have more to pass on. A daemon never closes the pipe.
_LINGER_S = 1.0


@dataclass(frozen=True, slots=True)
class EndedProcess:
    """What a process left behind. A negative status is the signal that killed it."""

    status: int
    output: bytes
    messages: tuple[str, ...]

    @property
    def crashed(self) -> bool:
        """Whether it ended in none of the ways that a benchmark program means to."""
        return self.status not in {0, 1, 2}

    @property
    def text(self) -> str:
        """All that it printed, on either stream."""
        return "\n".join([*self.messages, self.output.decode(errors="replace")])

    @property
    def ending(self) -> str:
        """How it ended, in words."""
        if self.status < 0:
            return f"was killed by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}"


def find_binary(chosen: Path | None) -> Path:
    """Take the user's choice, else the checkout's build, the installed one, or the one on PATH."""
    if chosen is None:
        if bundled := bundled_bench():
            return bundled
        folders = (_CHECKOUT / "build", Path(sys.argv[0]).resolve().parent, Path(sys.prefix, "bin"))
        places = [folder / _NAME for folder in folders]
    else:
        places = [chosen]
    if found := next(filter(Path.is_file, places), None) or shutil.which(chosen or _NAME):
        return Path(found).absolute()
    if chosen:
        raise CudacostError(f"{chosen}: no such program")
    raise CudacostError(
        f"{_NAME} was not found; in a checkout run scripts/bench --build-only, "
        "or install cudacost on Linux without CUDACOST_PYTHON_ONLY"
    )


def execute(
    binary: Path,
    flags: Sequence[str],
    on_line: OnLine = lambda _: None,
    variables: Mapping[str, str] | None = None,
    on_message: Callable[[str], None] = lambda _: None,
) -> EndedProcess:
    """Run the binary to its end, passing on each line of both of its streams as it comes.

    It runs in the folder that `variables` give as PWD, or else in ours.
    """
    lines: list[bytes] = []
    messages: list[str] = []

    def take_line(line: bytes) -> None:
        lines.append(line)
        on_line(line)

    def take_message(line: bytes) -> None:
        messages.append(line.decode(errors="replace").rstrip("\r\n"))
        on_message(messages[-1])

    variables = variables or {}
    command, folder = [*command_for(binary), *flags], variables.get("PWD")
    forks = current[-1] if current else None
    fork = forks and forks.child(binary, flags, variables)
    with fork or child(command, {**os.environ, **variables}, folder=folder) as process:
        _follow(process, (take_line, take_message))
        ended = EndedProcess(process.wait(), b"".join(lines), tuple(messages))
    if forks:
        forks.note(binary, ended.output)
    return ended


def _follow(process: Process, takers: Sequence[OnLine]) -> None:
    """Give each line of standard output to the first taker, and of standard error to the second."""
    begun = [bytearray() for _ in takers]
    try:
        for stream, chunk in _chunks(process):
            for piece in io.BytesIO(chunk):
                begun[stream] += piece
                if piece.endswith(b"\n"):
                    line, begun[stream] = bytes(begun[stream]), bytearray()
                    takers[stream](line)
    finally:
        # The harness ends a row's last line only when the next row begins.
        for take, rest in zip(takers, begun, strict=True):
            if rest:
                take(bytes(rest))


def _chunks(process: Process) -> Iterator[tuple[int, bytes]]:
    with selectors.DefaultSelector() as selector:
        for stream, pipe in enumerate(filter(None, (process.stdout, process.stderr))):
            selector.register(pipe, selectors.EVENT_READ, stream)
        deadline = math.inf
        while selector.get_map() and time.monotonic() < deadline:
            if process.poll() is not None:
                deadline = min(deadline, time.monotonic() + _LINGER_S)
            for key, _ in selector.select(_POLL_S):
                if chunk := os.read(key.fd, 2**20):
                    yield key.data, chunk
                else:
                    selector.unregister(key.fileobj)
