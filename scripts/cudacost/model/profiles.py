"""A profile: the CUDA calls of one run of a program, and the prices on its machine."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum, StrEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cudacost.model.kernel_facts import KernelFacts, facts_in

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

MAX_CALLS = 20_000_000
MAX_SPANS = 20_000_000
NANOSECOND = 1e-9
# The GPU's clock is set against the host's about this well.
CLOCK_ERROR_NS = 20_000
UNKNOWN_WORKERS = -1
STEP_RANGE = "ProfilerStep#"  # How torch.profiler starts the name of each step.


class Op(IntEnum):
    """What a call asks for. The numbers here and below are the tracer's, and the file format's."""

    BEGIN = 1
    EXIT = 2
    MAKE_CONTEXT = 3
    LOAD_CODE = 4
    LAUNCH = 5
    LAUNCH_GRAPH = 6
    COPY = 7
    FILL = 8
    RECORD_EVENT = 9
    WAIT_EVENT = 10
    SYNC_STREAM = 11
    SYNC_EVENT = 12
    SYNC_CONTEXT = 13
    ALLOCATE = 14
    FREE = 15
    ALLOCATE_ASYNC = 16
    FREE_ASYNC = 17
    PIN = 18
    UNPIN = 19
    MAP = 20
    UNMAP = 21
    OCCUPY = 22  # It takes a stream's time, and leaves no record of that.
    OTHER = 23  # It is known only by its name.


class Flag(IntEnum):
    """The bits of a call's flags."""

    OUT_OF_MEMORY = 1
    SLEPT = 2  # Its thread slept through most of the time since its last call.
    SYNCHRONOUS = 4
    BLOCKING_STREAM = 8  # Its stream takes turns with the default stream.
    HOST_ARGUMENT = 16
    MANAGED = 32
    DEFAULT_STREAM = 64
    FILLS_GPU = 128  # Its kernel has a block for each multiprocessor.


class Activity(IntEnum):
    """What the GPU did for a call. Those from `COMPILING` on are the kinds of spans."""

    NONE = 0
    KERNEL = 1
    GRAPH = 2
    PINNED_UPLOAD = 3
    PAGEABLE_UPLOAD = 4
    PINNED_DOWNLOAD = 5
    PAGEABLE_DOWNLOAD = 6
    OTHER_COPY = 7
    FILL = 8
    COMPILING = 9
    LOADING = 10
    TRACING = 11
    MIGRATION = 12  # Of managed memory, to a GPU.
    DRIVER_START = 13
    RANGE = 14  # The program gave it a name.
    BATCH = 15  # A wait for PyTorch's data loader.
    SAMPLE = 16  # From the last sample of Python's stack until this one.
    PYTHON_EXIT = 17
    READY_BATCH = 18  # As `BATCH`, where a worker had it ready.
    UNRECORDED = 19  # Never stored: the work of a call, where the analysis has inferred it.


class Doing(StrEnum):
    """What a framework was doing, by its part of the stack."""

    UNKNOWN = ""
    IMPORTING = "importing"
    COMPILING = "compiling"
    LOADING_DATA = "loading data"
    BACKWARD = "backward"


class Library(StrEnum):
    """What a call went through, which decides the words of a cure."""

    NONE = ""
    PYTORCH = "pytorch"
    CUPY = "cupy"
    JAX = "jax"
    THRUST = "thrust"


WORK_OPS = (Op.LAUNCH, Op.LAUNCH_GRAPH, Op.COPY, Op.FILL)
SYNC_OPS = (Op.SYNC_STREAM, Op.SYNC_EVENT, Op.SYNC_CONTEXT)
ALLOCATING_OPS = (Op.ALLOCATE, Op.ALLOCATE_ASYNC, Op.PIN, Op.MAP)
FREEING_OPS = (Op.FREE, Op.FREE_ASYNC, Op.UNPIN, Op.UNMAP)
UPLOADS = (Activity.PINNED_UPLOAD, Activity.PAGEABLE_UPLOAD)
DOWNLOADS = (Activity.PINNED_DOWNLOAD, Activity.PAGEABLE_DOWNLOAD)
PAGEABLE = (Activity.PAGEABLE_UPLOAD, Activity.PAGEABLE_DOWNLOAD)
BATCHES = (Activity.BATCH, Activity.READY_BATCH)
COPIES = (*UPLOADS, *DOWNLOADS, Activity.OTHER_COPY)


@dataclass(frozen=True, slots=True)
class _Columns:
    kind: Integers

    def __len__(self) -> int:
        return len(self.kind)

    def __getitem__(self, chosen: slice | Integers | Mask) -> Self:
        return type(self)(*(getattr(self, column.name)[chosen] for column in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put the rows of one or more after each other."""
        names = (column.name for column in fields(cls))
        return cls(*(np.concatenate([getattr(each, name) for each in parts]) for name in names))

    def did(self, *kinds: Activity) -> Mask:
        """Tell which rows are of any of these kinds."""
        return _among(self.kind, kinds)


@dataclass(frozen=True, slots=True)
class Calls(_Columns):
    """Columns, in the order in which the calls started. Times are nanoseconds.

    `address` is a block, an event, or a copy's host memory. For a failed allocation it is the
    bytes that were free, and for a launch the argument that points to a host block of `size`.
    """

    start: Integers  # Since the program was started.
    took: Integers
    own: Integers  # What the tracer spent after the call.
    op: Integers
    flags: Integers
    thread: Integers  # Threads, contexts and streams are numbered across all processes.
    context: Integers
    stream: Integers
    device: Integers
    place: Integers
    address: Integers
    size: Integers
    shape: Integers  # A hash of a launch's grid, block and whole-number arguments.
    work_after: Integers  # From the start of the call to that of its work on the GPU.
    work_took: Integers

    @property
    def end(self) -> Integers:
        """When each returned."""
        return self.start + self.took

    @property
    def work(self) -> tuple[Integers, Integers]:
        """When the work of each started and ended."""
        start = self.start + self.work_after
        return start, start + self.work_took

    def are(self, *ops: Op) -> Mask:
        """Tell which calls are any of these."""
        return _among(self.op, ops)

    def have(self, flag: Flag) -> Mask:
        """Tell which calls have a flag."""
        return np.asarray(self.flags & np.uint8(flag) != 0)


COLUMN_TYPES = {
    **dict.fromkeys(("start", "took", "address", "size", "work_after", "work_took"), "<i8"),
    **dict.fromkeys(("own", "thread", "context", "stream", "place", "shape"), "<u4"),
    "device": "<u2",
    **dict.fromkeys(("op", "flags", "kind"), "u1"),
}


@dataclass(frozen=True, slots=True)
class Spans(_Columns):
    """Columns of all that took time and is no call, in no order.

    Those with a kind of GPU work are the nodes of a graph, and their `amount` is the `address` of
    its launch. For others it is a migration's bytes, or a data loader's workers.
    """

    process: Integers
    start: Integers
    end: Integers
    place: Integers
    amount: Integers

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> Self:
        """Make them from rows, whose last columns may be missing."""
        width = len(fields(cls))
        table = np.array([(*row, 0, 0)[:width] for row in rows], np.int64)
        return cls(*table.reshape(-1, width).T)

    def only(self, *kinds: Activity) -> Self:
        """Keep those of some kinds."""
        return self[self.did(*kinds)]


@dataclass(frozen=True, slots=True)
class Place:
    """A line of the user's own, and the name of the kernel, call, function or range there."""

    where: str = ""
    name: str = ""
    is_python: bool = False
    library: Library = Library.NONE
    doing: Doing = Doing.UNKNOWN


class PlaceTable:
    """Numbers the places of a profile. 0 is the unknown one."""

    def __init__(self, places: Iterable[Place] = (Place(),)) -> None:
        self._places = list(places)
        self._numbers = {place: number for number, place in enumerate(self._places)}

    def __iter__(self) -> Iterator[Place]:
        return iter(self._places)

    def number(self, place: Place) -> int:
        """Add it if it is new."""
        if self._numbers.setdefault(place, len(self._places)) == len(self._places):
            self._places.append(place)
        return self._numbers[place]

    def changed(
        self, places: Integers, values: Integers, change: Callable[[Place, int], Place]
    ) -> Integers:
        """Give the number of `change(place, value)` for each pair."""
        pairs, which = np.unique(places.astype(np.int64) << 32 | values, return_inverse=True)
        distinct = (divmod(pair, 2**32) for pair in pairs.tolist())
        numbers = [self.number(change(self._places[at], value)) for at, value in distinct]
        return np.array(numbers, np.int64)[which]


@dataclass(frozen=True, slots=True)
class Prices:
    """Seconds, from our own cases. A price `per_byte` is for large blocks."""

    driver_start: float = 0
    context: float = 0
    context_with_one_connection: float = 0
    exit_spared_by_one_connection: float = 0
    pooled_allocation: float = 0
    pinning_per_byte: float = 0
    small_upload: float = 0
    small_download: float = 0
    upload_per_byte: float = 0
    download_per_byte: float = 0
    pageable_upload_per_byte: float = 0
    pageable_download_per_byte: float = 0
    launch: float = 0
    round_trip: float = 0
    between_kernels: float = 0
    between_kernels_in_graph: float = 0
    # What tracing adds, beyond the time that the tracer measures itself.
    tracing_call: float = 0
    tracing_launch: float = 0
    tracing_round_trip: float = 0
    tracing_copy: float = 0
    tracing_between_kernels: float = 0


@dataclass(frozen=True, slots=True)
class Foreign:
    """What sets apart another profiler's trace, which holds no addresses and is never stored.

    Its `own` times and tracing prices are estimates.
    """

    profiler: str
    is_excerpt: bool  # It is a few steps of a longer run.
    unpriced: frozenset[str]  # The names of the `Prices` that are unknown, and 0.


@dataclass(frozen=True, slots=True)
class Profile:
    """One run. A negative `status` is the signal that killed the program."""

    command: tuple[str, ...]  # A file keeps only the names of the program and its script.
    status: int
    wall: int
    date: str
    gpu: str
    variables: Mapping[str, str]  # Those of CUDA's that change what a start costs.
    calls: Calls
    process_of_thread: tuple[int, ...]
    places: tuple[Place, ...]
    spans: Spans
    prices: Prices | None
    warnings: tuple[str, ...]
    stopped_early: bool = False  # The run went on after the last of the calls.
    cpus: int = 0  # How many the program could use, if that is known.
    kernel_facts: Mapping[str, str] = field(default_factory=dict)  # Of each name's longest launch.
    foreign: Foreign | None = None

    @property
    def profiler(self) -> str:
        """What recorded it."""
        return self.foreign.profiler if self.foreign else "cudacost"

    @property
    def is_excerpt(self) -> bool:
        """Whether the real run has many more steps, so that what is paid once matters little."""
        return bool(self.foreign and self.foreign.is_excerpt)

    def facts_of(self, kernel: str) -> KernelFacts | None:
        """Profiles of format 1 have none."""
        return facts_in(self.kernel_facts[kernel]) if kernel in self.kernel_facts else None

    def processes_of(self, calls: Calls) -> Integers:
        """Give each call's process."""
        return np.array(self.process_of_thread, np.int64)[calls.thread]

    def of_places(self, value_of: Callable[[Place], object]) -> NDArray[Any]:
        """Give a value for each place, to be indexed by a column of places."""
        return np.array(list(map(value_of, self.places)))


def _among(codes: Integers, wanted: tuple[int, ...]) -> Mask:
    table = np.zeros(256, bool)
    table[list(wanted)] = True
    return table[codes]
