"""A bench in the user's own process, outside any run."""

import ctypes
import socket
import statistics
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from cudacost.model.errors import CudacostError
from cudacost.model.records import TIME, Context, Repetition, Status
from cudacost.running.python import frameworks
from cudacost.running.python.bench import Bench
from cudacost.running.python.library import TakeNumber, TakeText, call, strings

_in_use = threading.Lock()


@dataclass(frozen=True, slots=True)
class LoneBench:
    """It can be read once its bench has measured."""

    bench: Bench
    handle: int

    def read(self) -> tuple[tuple[float, ...], Repetition]:
        """End the case. Gives the samples, and the row that a run would have."""
        self.bench.close()
        numbers: list[tuple[str, float]] = []
        take = TakeNumber(lambda name, value: numbers.append((name.decode(), value)))
        label = call("read", self.handle, take)
        samples = tuple(value for name, value in numbers if not name)
        counters = {name: value for name, value in numbers if name}
        metrics = {**counters, TIME: statistics.median(samples)}
        return samples, Repetition(Status.OK, metrics, label=label)


@contextmanager
def lone_bench(
    timer: str, *, sustained: bool = False, explains: bool = False
) -> Iterator[LoneBench]:
    """Raise `CannotRunError` where there is no GPU."""
    if not _in_use.acquire(blocking=False):
        raise CudacostError("cudacost.time cannot time two things at once")
    with ExitStack() as stack:
        stack.callback(_in_use.release)
        handle = ctypes.c_size_t()
        call("open_bench", timer, bool(sustained), explains, ctypes.byref(handle))
        stack.callback(call, "close_bench")
        bench = Bench(handle.value)
        stack.callback(bench.close)
        yield LoneBench(bench, handle.value)


@contextmanager
def as_one_measurement() -> Iterator[None]:
    """Let the benches in the block share their checked calls, and one unloading of CUPTI."""
    call("take_turns", True)
    try:
        yield
    finally:
        call("take_turns", False)


def own_context(commit: Mapping[str, str]) -> Context:
    """Give the context of a result file for what such benches have measured."""
    entries = {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "host_name": socket.gethostname(),
    }
    take = TakeText(lambda key, text: entries.update({key.decode(): text.decode()}))
    call("read_context", strings(list(commit.values())), take)
    return Context(entries | frameworks.versions())
