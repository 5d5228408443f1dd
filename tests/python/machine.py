"""A made-up GPU that runs a program forwards and records it, as the tracer would.

It shares nothing with the analysis, so the time that a cured program takes on it is an
independent answer.
"""

from collections import defaultdict
from contextlib import contextmanager

import numpy as np

from cudacost.model.profiles import (
    COLUMN_TYPES,
    Activity,
    Calls,
    Flag,
    Library,
    Op,
    Place,
    Prices,
    Profile,
    Spans,
)

US, MS, MIB = 1e-6, 1e-3, 2**20
PRICES = Prices(
    driver_start=100 * MS,
    context=100 * MS,
    context_with_one_connection=100 * MS,
    pooled_allocation=2 * US,
    pinning_per_byte=0.4e-9,
    small_upload=4 * US,
    small_download=4 * US,
    upload_per_byte=1 / 50e9,
    download_per_byte=1 / 50e9,
    pageable_upload_per_byte=1 / 10e9,
    pageable_download_per_byte=1 / 10e9,
    launch=3 * US,
    round_trip=9 * US,
    between_kernels=1.5 * US,
    between_kernels_in_graph=0.5 * US,
)
LATENCY, WAKING, MALLOC, FREE, TRACER = 3 * US, 2 * US, 60 * US, 40 * US, 2 * US


class Machine:
    """Streams do not block one another, and each call's `where` is its name unless it is given."""

    def __init__(self, *, traced=False):
        self.now, self.thread, self.has_slept = 0.0, 0, False
        self.own = TRACER if traced else 0
        self.busy_until = defaultdict(float)
        self.events, self.locked = {}, []
        self.rows, self.places, self.spans = [], {Place(): 0}, []
        self.library, self.processes = Library.NONE, {}
        self._call(Op.BEGIN, "")

    def compute(self, seconds):
        self.now += seconds

    def sleep_until(self, moment):
        self.now, self.has_slept = max(self.now, moment) + WAKING, True

    def make_context(self, seconds):
        self._call(Op.MAKE_CONTEXT, "context", seconds)

    @contextmanager
    def span(self, kind, place=None, amount=0):
        start = self.now
        yield
        self.add_span(kind, start, self.now, place, amount)

    def add_span(self, kind, start, end, place=None, amount=0):
        at = self.places.setdefault(place or Place(), len(self.places))
        self.spans.append((kind, 0, round(start * 1e9), round(end * 1e9), at, amount))

    def load_code(self, where):
        self._call(Op.LOAD_CODE, where, self._until_idle(None) + 50 * US)

    def unrecorded(self, seconds, op=Op.OCCUPY):
        self._queue(0, seconds, self.now + PRICES.launch)
        self._call(op, "unrecorded", PRICES.launch, name="cuLaunchHostFunc")

    def launch(self, seconds, stream=0, where="launch", **more):
        took = PRICES.launch + sum(
            end - self.now for at, end in self.locked if at <= self.now < end
        )
        work = self._queue(stream, seconds, self.now + took)
        self._call(Op.LAUNCH, where, took, work, kind=Activity.KERNEL, stream=stream, **more)

    def graph(self, kernels, names=()):
        seconds = sum(kernels) + (len(kernels) - 1) * PRICES.between_kernels_in_graph
        work = self._queue(0, seconds, self.now + PRICES.launch)
        start, number = self.now + work[0], len(self.rows)
        for name, took in zip(names, kernels, strict=False):
            self.add_span(Activity.KERNEL, start, start + took, Place("graph", name), number)
            start += took + PRICES.between_kernels_in_graph
        about = {"kind": Activity.GRAPH, "address": number}
        self._call(Op.LAUNCH_GRAPH, "graph", PRICES.launch, work, **about)

    def wait(self, stream=None, where="wait"):
        op = Op.SYNC_CONTEXT if stream is None else Op.SYNC_STREAM
        self._call(op, where, self._until_idle(stream) + WAKING, stream=stream or 0)

    def record(self, event, stream):
        self.events[event] = self.busy_until[stream]
        self._call(Op.RECORD_EVENT, "record", US, address=event, stream=stream)

    def follow(self, event, stream):
        self.busy_until[stream] = max(self.busy_until[stream], self.events[event])
        self._call(Op.WAIT_EVENT, "follow", US, address=event, stream=stream)

    def malloc(self, address=4096, size=4 * MIB, where="malloc", **more):
        self._call(Op.ALLOCATE, where, MALLOC, address=address, size=size, **more)

    def free(self, address=4096):
        self._call(Op.FREE, "free", self._until_idle(None) + FREE, address=address)

    def pin(self, size):
        took = size * PRICES.pinning_per_byte
        self.locked.append((self.now, self.now + took))
        self._call(Op.PIN, "pin", took, address=2**40, size=size)

    def unpin(self):
        self._call(Op.UNPIN, "unpin", FREE, address=2**40)

    def fail(self, op, size, flags=0):
        self._call(op, "fail", size=size, flags=Flag.OUT_OF_MEMORY | flags)

    def copy(self, kind, size, *, address=2**40, stream=0, blocks=True):
        is_pageable = kind in {Activity.PAGEABLE_UPLOAD, Activity.PAGEABLE_DOWNLOAD}
        per_byte = PRICES.pageable_upload_per_byte if is_pageable else PRICES.upload_per_byte
        work = self._queue(stream, US + size * per_byte, self.now)
        took = self._until_idle(stream) + WAKING if blocks or is_pageable else PRICES.launch
        about = {"kind": kind, "address": address, "size": size, "stream": stream}
        self._call(Op.COPY, "copy", took, work, flags=Flag.SYNCHRONOUS * blocks, **about)

    def profile(self):
        self.wait(where="last wait")
        self._call(Op.EXIT, "")
        rows = sorted(self.rows, key=lambda row: row["start"])
        columns = {
            name: np.array([row.get(name, 0) for row in rows], kind)
            for name, kind in COLUMN_TYPES.items()
        }
        return Profile(
            command=("made-up",),
            status=0,
            wall=round(self.now * 1e9),
            date="2030-01-01T00:00:00Z",
            gpu="Made-up GPU",
            variables={},
            calls=Calls(**columns),
            process_of_thread=tuple(
                self.processes.get(x, 0) for x in range(columns["thread"].max() + 1)
            ),
            places=tuple(self.places),
            spans=Spans.of(self.spans),
            prices=PRICES,
            warnings=(),
            cpus=8,
        )

    def _until_idle(self, stream):
        ends = self.busy_until.values() if stream is None else [self.busy_until[stream]]
        return max([self.now, *ends]) - self.now

    def _queue(self, stream, seconds, queued):
        start = max(queued + LATENCY, self.busy_until[stream] + PRICES.between_kernels)
        self.busy_until[stream] = start + seconds
        return start - self.now, seconds

    def _call(self, op, where, took=0, work=(0, 0), name="", **columns):
        names = ("start", "took", "own", "work_after", "work_took")
        times = (round(each * 1e9) for each in (self.now, took, self.own, *work))
        place = self.places.setdefault(Place(where, name, library=self.library), len(self.places))
        row = dict(zip(names, times, strict=True))
        row["took"] = round((self.now + took) * 1e9) - row["start"]  # Calls must not overlap.
        row |= {"op": op, "place": place, "thread": self.thread} | columns
        self.rows.append(row | {"flags": row.get("flags", 0) | Flag.SLEPT * self.has_slept})
        self.now, self.has_slept = self.now + took + self.own, False


def run(program, *cures, traced=False):
    """Give the profile of `program(machine, cures)`."""
    machine = Machine(traced=traced)
    program(machine, cures)
    return machine.profile()
