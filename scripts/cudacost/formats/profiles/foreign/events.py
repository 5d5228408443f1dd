"""What another profiler recorded, before its calls and their work are tied together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cudacost.model.profiles import Activity

Rows = NDArray[Any]


def _row(*columns: str) -> np.dtype[Any]:
    return np.dtype([(name, np.int64) for name in ("start", "end", "process", *columns)])


# Times are nanoseconds. A name is an index into `Events.names`, and a launch into `launches`.
HOST = _row("thread", "name", "correlation", "status")
WORK = _row("device", "stream", "correlation", "kind", "name", "bytes", "launch")


class Launch(NamedTuple):
    """A kernel's shape and resources. What the trace leaves out is empty."""

    grid: tuple[int, ...] = ()
    block: tuple[int, ...] = ()
    registers: int = 0
    shared_bytes: int = 0


@dataclass(frozen=True, slots=True)
class Events:
    """A thread's number is its own across all processes. A correlation is so within one."""

    profiler: str
    how_to_record: str
    date: str
    gpu: str
    multiprocessors: int
    is_from_the_start: bool
    details: int  # How many of shapes and memory were recorded with each operator.
    names: Sequence[str]
    launches: Sequence[Launch]
    calls: Rows
    work: Rows
    operators: Rows
    ranges: Rows
    functions: Rows  # Python's, each named `file(line): function`.
    overheads: Rows  # What CUPTI says of its own work.


def kind_of_copy(*, is_upload: bool, is_download: bool, is_pageable: bool) -> Activity:
    """Name a copy by its direction and its host memory."""
    if is_upload:
        return Activity.PAGEABLE_UPLOAD if is_pageable else Activity.PINNED_UPLOAD
    if is_download:
        return Activity.PAGEABLE_DOWNLOAD if is_pageable else Activity.PINNED_DOWNLOAD
    return Activity.OTHER_COPY
