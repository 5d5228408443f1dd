"""The files that the tracer leaves for each process, as benchmarks/tracer/records.hpp has them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cudacost.formats.profiles.stop import PYTHON_FOLDER
from cudacost.model.grouping import multimap

Notes = Mapping[str, Sequence[Sequence[str]]]

CALL = np.dtype(
    [(name, "<i8") for name in ("start", "end", "stream", "address", "target", "size")]
    + [(name, "<u4") for name in ("correlation", "place", "own", "thread", "context")]
    + [("device", "<u2"), ("flags", "u1"), ("op", "u1")]
)
WORK = np.dtype(
    [(name, "<i8") for name in ("start", "end", "amount")]
    + [(name, "<u4") for name in ("correlation", "stream", "name")]
    + [("device", "<u2"), ("unused", "u1"), ("kind", "u1")]
)
MARK = np.dtype([(name, "<i8") for name in ("range", "name", "at")])
_BLOCK = 2**18


@dataclass(frozen=True)
class Process:
    """A process's files, and its notes by their first word."""

    stem: Path

    @cached_property
    def notes(self) -> Notes:
        """The tracer's."""
        return _notes(self.stem.with_suffix(".notes"))

    @cached_property
    def python_notes(self) -> Notes:
        """The sampler's, which has none unless the process ran Python."""
        pid = self.stem.name.partition("-")[2]
        paths = (self.stem.parent / PYTHON_FOLDER).glob(f"*-{pid}.notes")
        earlier = [path for path in paths if _start_of(path) <= _start_of(self.stem)]
        return _notes(max(earlier, key=_start_of)) if earlier else defaultdict(list)

    @cached_property
    def names(self) -> Mapping[int, str]:
        """Of its kernels, calls and ranges. 0 is none."""
        return defaultdict(str, {int(number): name for number, name in self.notes["name"]})

    def records(self, suffix: str, layout: np.dtype[np.void]) -> Iterator[NDArray[Any]]:
        """Give its calls, work or marks, a block at a time."""
        path = self.stem.with_suffix(suffix)
        if path.exists():
            with path.open("rb") as file:
                while len(content := file.read(_BLOCK * layout.itemsize)) >= layout.itemsize:
                    block = np.frombuffer(content, layout, len(content) // layout.itemsize)
                    yield block[block[(layout.names or ())[-1]] != 0]

    def calls_before(self, end_ns: int) -> Iterator[NDArray[Any]]:
        """Give the calls that had started by then."""
        return (block[block["start"] < end_ns] for block in self.records(".calls", CALL))


def processes_in(folder: Path) -> list[Process]:
    """Find each process that started CUDA, the earliest first."""
    stems = {path.with_suffix("") for path in folder.glob("[0-9]*-*.*")}
    return list(map(Process, sorted(stems, key=_start_of)))


def _start_of(path: Path) -> int:
    return int(path.name.partition("-")[0])


def _notes(path: Path) -> Notes:
    text = path.read_bytes().decode(errors="replace") if path.exists() else ""
    entries = (entry.split("\x1f") for entry in text.split("\x1e")[:-1])
    return defaultdict(list, multimap((word, rest) for word, *rest in entries))
