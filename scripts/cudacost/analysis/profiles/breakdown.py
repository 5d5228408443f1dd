"""All of a run's time, in parts that do not overlap.

Each moment goes to the first of these that was under way: a kernel, a copy, start-up, a call, the
exit, the host's own code. So the host is charged only for time in which the GPU was idle.
"""

import numpy as np

from cudacost.analysis.profiles.collectives import waiting_in
from cudacost.analysis.profiles.host_time import add_host_time
from cudacost.analysis.profiles.intervals import Cover
from cudacost.analysis.profiles.kernels import name_of
from cudacost.analysis.profiles.patterns import Patterns
from cudacost.analysis.profiles.tally import Name, Part, Tally
from cudacost.model.profiles import (
    ALLOCATING_OPS,
    FREEING_OPS,
    SYNC_OPS,
    Activity,
    Integers,
    Mask,
    Op,
    Place,
    Spans,
)

_Times = tuple[Integers, Integers]

TRACING = "the tracer's own work"
ESTIMATED_TRACING = "recording operators, as estimated"

COPY_NAMES = {
    Activity.PAGEABLE_UPLOAD: "uploads of pageable memory",
    Activity.PAGEABLE_DOWNLOAD: "downloads to pageable memory",
    Activity.PINNED_UPLOAD: "uploads of pinned memory",
    Activity.PINNED_DOWNLOAD: "downloads to pinned memory",
    Activity.OTHER_COPY: "copies within or between GPUs",
    Activity.FILL: "memsets",
}
SPAN_NAMES = {
    Activity.DRIVER_START: "starting the driver",
    Activity.COMPILING: "compiling PTX",
    Activity.LOADING: "loading code",
    Activity.TRACING: TRACING,
    Activity.MIGRATION: "migrations of managed memory",
}
_CALLS = {
    "allocating and freeing": (*ALLOCATING_OPS, *FREEING_OPS),
    "launching": (Op.LAUNCH, Op.LAUNCH_GRAPH, Op.FILL, Op.RECORD_EVENT, Op.WAIT_EVENT),
    "copy calls, beyond the transfer": (Op.COPY,),
    "waits, beyond the work": SYNC_OPS,
}


def breakdown_of(patterns: Patterns) -> list[Part]:
    """Give the parts, the largest first."""
    ledger = _Ledger(patterns)
    ledger.add_kernels()
    ledger.add_copies()
    ledger.add_start_up()
    ledger.add_calls()
    ledger.add_exit()
    add_host_time(ledger.tally, patterns, ledger.taken)
    return ledger.tally.parts()


def _unrecorded(place: Place) -> str:
    return f"{place.name or 'work'}, on its stream with no record"


class _Ledger:
    def __init__(self, patterns: Patterns) -> None:
        self._patterns, self._profile = patterns, patterns.profile
        self._calls, self._spans = patterns.profile.calls, patterns.profile.spans
        self._in_loop = patterns.in_loop
        self.tally = Tally(self._profile.places)
        self.taken = Cover.of(Spans.of([]))

    def add_kernels(self) -> None:
        calls = self._calls
        starts, ends = calls.work
        # A rank that waits for another is idle.
        starts += waiting_in(calls, self._patterns.collectives)
        self._add("kernel", name_of, calls.did(Activity.KERNEL), (starts, ends))
        self._add_nodes("kernel", name_of, Activity.KERNEL)

    def add_copies(self) -> None:
        calls, work = self._calls, self._calls.work
        for kind, name in COPY_NAMES.items():
            self._add("copy", name, calls.did(kind), work, by_place=kind != Activity.FILL)
            self._add_nodes("copy", name, kind)
        rest = "in a graph, but in no recorded node" if len(self._patterns.nodes[0]) else name_of
        self._add("kernel", rest, calls.did(Activity.GRAPH), work)
        self._add_spans("copy", Activity.MIGRATION)
        self._add("calls", _unrecorded, calls.did(Activity.UNRECORDED), work)

    def add_start_up(self) -> None:
        calls = self._calls
        whole = calls.start, calls.end
        self._add("start_up", TRACING, calls.are(Op.BEGIN), (calls.start, calls.end + calls.own))
        self._add_spans("start_up", Activity.DRIVER_START)
        self._add_spans("start_up", Activity.COMPILING)
        self._add_spans("calls", Activity.TRACING)
        self._add("start_up", "creating the context", calls.are(Op.MAKE_CONTEXT), whole)
        self._add("start_up", SPAN_NAMES[Activity.LOADING], calls.are(Op.LOAD_CODE), whole)
        self._add_spans("start_up", Activity.LOADING)

    def add_calls(self) -> None:
        calls = self._calls
        # While one thread waits and others go on, the time is theirs.
        last_inside = calls.start[np.searchsorted(calls.start, calls.end - 1, side="right") - 1]
        may_wait = calls.are(*SYNC_OPS, Op.COPY, Op.FREE)
        own = np.where(may_wait, last_inside.clip(calls.start, calls.end), calls.start), calls.end
        self._add("calls", lambda place: place.name, calls.are(Op.OTHER, Op.OCCUPY), own)
        for name, ops in _CALLS.items():
            self._add("calls", name, calls.are(*ops), own, by_place=Op.COPY in ops)
        name = ESTIMATED_TRACING if self._profile.foreign else TRACING
        self._add("calls", name, calls.own > 0, (calls.end, calls.end + calls.own))

    def add_exit(self) -> None:
        """From the end of Python's own code, or else from the exit handlers, to the next call."""
        calls, exits = self._calls, self._spans.only(Activity.PYTHON_EXIT)
        used = np.flatnonzero(self._patterns.is_in_use)
        ending = used[calls.are(Op.EXIT)[used]]
        starts = calls.start[ending]
        of_python = dict(zip(exits.process.tolist(), exits.start.tolist(), strict=True))
        owners = self._patterns.processes[ending].tolist()
        starts = np.minimum(starts, [of_python.get(each, self._profile.wall) for each in owners])
        is_last = ending == used.max(initial=0)
        ends = np.where(is_last, self._profile.wall, calls.start[ending])
        times = self._take(starts.astype(np.int64), ends)
        self.tally.add("exit", "the exit", np.zeros(len(times), int), times)

    def _add(
        self, kind: str, name: Name, chosen: Mask, times: _Times, *, by_place: bool = False
    ) -> None:
        taken, in_loop = self._take(times[0][chosen], times[1][chosen]), self._in_loop[chosen]
        places = self._calls.place[chosen] * (name not in {TRACING, ESTIMATED_TRACING})
        self.tally.add(kind, name, places, taken, in_loop, by_place=by_place)

    def _add_nodes(self, kind: str, name: Name, activity: Activity) -> None:
        nodes, launches = self._patterns.nodes
        nodes, launches = nodes.only(activity), launches[nodes.did(activity)]
        times = self._take(nodes.start, nodes.end)
        self.tally.add(kind, name, nodes.place, times, self._in_loop[launches])

    def _add_spans(self, kind: str, activity: Activity) -> None:
        """A span belongs to the call that it lies in, or else to the next."""
        spans, calls = self._spans.only(activity), self._calls
        call = np.searchsorted(np.maximum.accumulate(calls.end), spans.start).clip(
            0, len(calls) - 1
        )
        places = calls.place[call] * (activity not in {Activity.TRACING, Activity.DRIVER_START})
        times = self._take(spans.start, spans.end)
        self.tally.add(kind, SPAN_NAMES[activity], places, times, self._in_loop[call])

    def _take(self, starts: Integers, ends: Integers) -> Integers:
        """Give each interval the time that neither an earlier one nor an earlier part has."""
        starts, ends = (each.clip(0, self._profile.wall) for each in (starts, ends))
        order = np.argsort(starts, kind="stable")
        starts, ends = starts[order], np.maximum.accumulate(ends[order])
        np.maximum(starts[1:], ends[:-1], out=starts[1:])
        times = np.empty(len(order), np.int64)
        times[order] = ends - starts - (self.taken.until(ends) - self.taken.until(starts))
        self.taken |= Cover(starts, ends)
        return times
