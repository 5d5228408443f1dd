"""From another profiler's events to the records of a profile."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import prod

import numpy as np

from cudacost.formats.profiles.foreign.api_names import plain_name
from cudacost.formats.profiles.foreign.events import Events, Rows
from cudacost.formats.profiles.foreign.groups import nearest, numbered
from cudacost.formats.profiles.foreign.inference import infer
from cudacost.formats.profiles.foreign.pairing import MADE_UP, NO_THREAD, Paired, pair
from cudacost.formats.profiles.foreign.prices import DETAIL_NS, FUNCTION_NS, OPERATOR_NS, prices_in
from cudacost.formats.profiles.foreign.scopes import LOADER_RANGE, Scopes
from cudacost.formats.profiles.kernel_names import bare_name, kernel_name
from cudacost.model.kernel_facts import launch_text
from cudacost.model.profiles import (
    COLUMN_TYPES,
    COPIES,
    MAX_CALLS,
    STEP_RANGE,
    UNKNOWN_WORKERS,
    Activity,
    Calls,
    Flag,
    Foreign,
    Integers,
    Op,
    Place,
    PlaceTable,
    Profile,
    Spans,
)

_LONGEST_DAYS = 7
_LEAST_LOST = 0.01
_SAMPLE_NS, _MOST_SAMPLES = 50_000, 500_000
# Taking a finished batch from a worker is quicker than this.
_READY_NS = 1_500_000
_OVERHEADS = {
    Activity.TRACING: re.compile("Buffer Request|[Ff]lush|Instrumentation|profiling|TLS|Chunk"),
    Activity.LOADING: re.compile("(Module|Function) Loading"),
}
_PROFILERS_OWN = re.compile(r"cu(da)?Profiler(Start|Stop)")


def profile_of(events: Events, name: str) -> Profile:
    """The run is the time from the first record to the last. Raises ValueError."""
    events, wall = _from_zero(events)
    return _Assembly(events, wall).profile(name)


def _from_zero(events: Events) -> tuple[Events, int]:
    is_own = np.array([bool(_PROFILERS_OWN.match(name)) for name in events.names], bool)
    calls = events.calls[~is_own[events.calls["name"]]]
    # CUPTI gives no end to work whose record it could not finish.
    work = events.work[events.work["end"] >= events.work["start"]]
    if not (work["kind"] != Activity.MIGRATION).any():
        raise ValueError(f"the trace holds no kernel or copy of a GPU; {events.how_to_record}")
    if len(calls) + len(work) > 2 * MAX_CALLS:
        raise ValueError(f"it is past the limit of {2 * MAX_CALLS:,} calls and kernels together")
    # Any other range may have begun long before the recording did.
    is_step = np.array([name.startswith(STEP_RANGE) for name in events.names])
    steps = events.ranges[is_step[events.ranges["name"]]]
    timed = [rows for rows in (calls, work, events.operators, steps) if len(rows)]
    origin = min(int(rows["start"].min()) for rows in timed)
    wall = max(max(int(rows["end"].max()) for rows in timed) - origin, 1)
    if wall > _LONGEST_DAYS * 86_400 * 10**9:
        raise ValueError(f"its events lie over {_LONGEST_DAYS} days apart, so some times are wrong")
    events = replace(events, calls=calls, work=work)
    for rows in (calls, work, events.operators, events.ranges, events.functions, events.overheads):
        rows["end"] = np.maximum(rows["end"], rows["start"]) - origin
        rows["start"] -= origin
    return events, wall


class _Assembly:
    def __init__(self, events: Events, wall: int) -> None:
        self._events, self._wall = events, wall
        self._paired, self._places = pair(events), PlaceTable()
        self._scopes = Scopes(events, wall, self._places)
        rows = self._paired.calls
        self._process_ids, self._processes = np.unique(rows["process"], return_inverse=True)

    def profile(self, name: str) -> Profile:
        events = self._events
        calls, process_of_thread = self._calls()
        nodes = self._add_work(calls)
        infer(calls, self._processes)
        self._name_by_launches(calls)
        self._estimate_tracing(calls)
        spans = Spans.joined([nodes, *self._samples(), *self._ranges(), *self._other_spans()])
        prices, unpriced = prices_in(calls, nodes)
        return Profile(
            command=(name,),
            status=0,
            wall=self._wall,
            date=events.date,
            gpu=events.gpu,
            variables={},
            calls=calls,
            process_of_thread=process_of_thread,
            places=tuple(self._places),
            spans=spans,
            prices=prices,
            warnings=tuple(_warnings(self._paired)),
            kernel_facts=self._facts(),
            foreign=Foreign(events.profiler, not events.is_from_the_start, unpriced),
        )

    def _calls(self) -> tuple[Calls, tuple[int, ...]]:
        rows, names = self._paired.calls, self._events.names
        calls = Calls(**{name: np.zeros(len(rows), kind) for name, kind in COLUMN_TYPES.items()})
        calls.start[:], calls.took[:] = rows["start"], rows["end"] - rows["start"]
        calls.op[:], calls.flags[:] = self._paired.ops, self._paired.flags
        calls.thread[:] = numbered(self._processes, rows["thread"])
        real = rows["status"] != MADE_UP
        middles = (rows["start"] + rows["end"]) // 2
        calls.place[real] = self._scopes.places_at(rows["thread"][real], middles[real])
        calls.place[:] = self._places.changed(
            calls.place,
            (rows["name"] + 1) * calls.are(Op.OTHER),
            lambda place, name: replace(place, name=plain_name(names[name - 1]) if name else ""),
        )
        firsts = np.unique(calls.thread, return_index=True)[1]
        return calls, tuple(self._processes[firsts].tolist())

    def _add_work(self, calls: Calls) -> Spans:
        """Give the nodes of graphs."""
        work, call, launches = self._paired.work, self._paired.call_of_work, self._events.launches
        owners, firsts = np.unique(call, return_index=True)
        ends = np.zeros(len(calls), np.int64)
        np.maximum.at(ends, call, work["end"])
        first, is_graph = work[firsts], calls.are(Op.LAUNCH_GRAPH)
        calls.work_after[owners] = first["start"] - calls.start[owners]
        calls.work_took[owners] = ends[owners] - first["start"]
        calls.kind[owners], calls.device[owners] = first["kind"], first["device"]
        calls.kind[is_graph], calls.address[is_graph] = Activity.GRAPH, np.flatnonzero(is_graph)
        calls.size[owners] = first["bytes"] * calls.did(*COPIES)[owners]
        calls.shape[owners], calls.stream[owners] = (
            first["launch"],
            self._paired.stream_of_work[firsts],
        )
        calls.context[owners] = numbered(self._processes[owners], first["device"]) + 1
        most = self._events.multiprocessors
        fills = np.array([0 < most <= prod(each.grid) for each in launches])[calls.shape]
        calls.flags[fills & calls.did(Activity.KERNEL)] |= np.uint8(Flag.FILLS_GPU)

        names = self._events.names
        places = self._places.changed(
            calls.place[call],
            (work["name"] + 1) * (work["kind"] == Activity.KERNEL),
            lambda place, name: replace(place, name=kernel_name(names[name - 1]) if name else ""),
        )
        calls.place[call[~is_graph[call]]] = places[~is_graph[call]]
        is_node = is_graph[call] & (work["kind"] != Activity.GRAPH)
        return self._spans(work[is_node], work["kind"][is_node], places[is_node], call[is_node])

    def _name_by_launches(self, calls: Calls) -> None:
        """With no operator or range around a call, the last kernel says where it is."""
        places = list(self._places)
        lacks = ~np.array([bool(place.where) for place in places])[calls.place]
        last = nearest(self._processes, calls.did(Activity.KERNEL))
        lacks &= (last >= 0) & (self._paired.calls["thread"] != NO_THREAD)

        def named(place: Place, launch: int) -> Place:
            kernel = bare_name(places[launch // 2].name.partition("<")[0]).rpartition("::")[2]
            return replace(place, where=f"{'after ' * (launch % 2)}the launch of {kernel}")

        launches = 2 * calls.place[last].astype(np.int64) + ~calls.did(Activity.KERNEL)
        calls.place[lacks] = self._places.changed(calls.place[lacks], launches[lacks], named)

    def _estimate_tracing(self, calls: Calls) -> None:
        """Charge each operator, range and function to the pause of its thread that it began in."""
        events, rows = self._events, self._paired.calls
        operator_ns = OPERATOR_NS + events.details * DETAIL_NS
        costs = (events.operators, operator_ns), (events.ranges, operator_ns)
        for thread in np.unique(rows["thread"]):
            own = np.flatnonzero(rows["thread"] == thread)
            spent = np.zeros(len(own) + 1)
            for scopes, cost in (*costs, (events.functions, FUNCTION_NS)):
                starts = scopes["start"][scopes["thread"] == thread]
                at = np.searchsorted(rows["start"][own], starts, side="right")
                spent += cost * np.bincount(at, minlength=len(spent))
            pauses = np.append(rows["start"][own[1:]], self._wall) - rows["end"][own]
            calls.own[own] = np.minimum(spent[1:], pauses // 2).clip(0, 2**32 - 1)

    def _samples(self) -> Iterator[Spans]:
        """Sample the thread that makes the next call, or else the one that made the last."""
        events, rows = self._events, self._paired.calls
        rows = rows[rows["thread"] != NO_THREAD]
        if not (len(rows) and any(map(len, (events.operators, events.ranges, events.functions)))):
            return
        step = max(_SAMPLE_NS, self._wall // _MOST_SAMPLES)
        ticks = np.arange(step, self._wall, step)
        at = np.searchsorted(rows["start"], ticks)
        later, earlier = rows[at.clip(max=len(rows) - 1)], rows[(at - 1).clip(0)]
        places, others = (self._scopes.places_at(x["thread"], ticks) for x in (later, earlier))
        is_placed = np.array([bool(place.where) for place in self._places])
        places = np.where(
            is_placed[places] | (later["process"] != earlier["process"]), places, others
        )
        later["start"], later["end"] = ticks - step, ticks
        yield self._spans(later, Activity.SAMPLE, places)

    def _ranges(self) -> Iterator[Spans]:
        rows, names = self._events.ranges, self._events.names
        places = self._places.changed(
            np.zeros(len(rows), np.int64), rows["name"], lambda _, name: Place(name=names[name])
        )
        is_batch = np.array([name.startswith(LOADER_RANGE) for name in names])[rows["name"]]
        has_workers = is_batch & np.array(["_Multi" in name for name in names])[rows["name"]]
        is_ready = has_workers & (rows["end"] - rows["start"] < _READY_NS)
        kinds = np.select(
            [is_ready, is_batch], [Activity.READY_BATCH, Activity.BATCH], Activity.RANGE
        )
        yield self._spans(rows, kinds, places, has_workers * UNKNOWN_WORKERS)

    def _other_spans(self) -> Iterator[Spans]:
        events = self._events
        pages = events.work[events.work["kind"] == Activity.MIGRATION]
        yield self._spans(pages, Activity.MIGRATION, 0, pages["bytes"])
        for kind, pattern in _OVERHEADS.items():
            used = np.unique(events.overheads["name"]).tolist()
            chosen = [name for name in used if pattern.search(events.names[name])]
            yield self._spans(events.overheads[np.isin(events.overheads["name"], chosen)], kind, 0)

    def _spans(
        self, rows: Rows, kinds: Integers | int, places: Integers | int, amounts: Integers | int = 0
    ) -> Spans:
        processes = np.searchsorted(self._process_ids, rows["process"])
        times = (rows[edge].clip(0, self._wall) for edge in ("start", "end"))
        columns = np.broadcast_arrays(kinds, processes, *times, places, amounts)
        is_seen = np.isin(rows["process"], self._process_ids)
        is_seen &= (rows["end"] >= 0) & (rows["start"] <= self._wall)
        return Spans(*(column[is_seen].astype(np.int64) for column in columns))

    def _facts(self) -> dict[str, str]:
        """Of each name's longest launch."""
        events, work = self._events, self._paired.work
        kernels = work[work["kind"] == Activity.KERNEL]
        kernels = kernels[np.argsort(kernels["start"] - kernels["end"], kind="stable")]
        longest = kernels[np.sort(np.unique(kernels["name"], return_index=True)[1])][::-1]
        facts = {}
        for name, launch in longest[["name", "launch"]].tolist():
            grid, block, registers, shared = events.launches[launch]
            if text := launch_text(grid, block, registers, shared, events.multiprocessors):
                facts[kernel_name(events.names[name])] = text
        return facts


def _warnings(paired: Paired) -> Iterator[str]:
    least = _LEAST_LOST * len(paired.work)
    if paired.without_call > least:
        yield (
            f"{paired.without_call:,} kernels and copies have no call in the trace, as when they "
            "were queued before it began; their time counts, but their places are unknown"
        )
    if paired.without_kernel > least:
        yield (
            f"{paired.without_kernel:,} launches have no kernel in the trace, as when it ended "
            "before they ran; the GPU's share reads low"
        )
    if paired.out_of_memory:
        yield (
            f"{paired.out_of_memory:,} calls ran out of memory; `cudacost profile -- PROGRAM` "
            "says who held it"
        )
