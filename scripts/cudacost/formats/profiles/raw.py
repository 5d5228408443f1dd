"""Joins the calls of all traced processes with their work on the GPU."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cudacost.formats.profiles.kernel_names import kernel_name
from cudacost.formats.profiles.process import WORK, Process
from cudacost.model.profiles import (
    COLUMN_TYPES,
    COPIES,
    DOWNLOADS,
    MAX_CALLS,
    WORK_OPS,
    Activity,
    Calls,
    Flag,
    Integers,
    Op,
    PlaceTable,
    Spans,
)

_NEVER = 2**62
_OF_STREAM = np.uint8(Flag.DEFAULT_STREAM | Flag.BLOCKING_STREAM)


@dataclass(frozen=True, slots=True)
class Merged:
    """The records of all processes. Times are by the monotonic clock."""

    calls: Calls
    threads: tuple[tuple[int, int], ...]  # The process of each, and its number there.
    spans: Spans
    left_out: int  # Calls past the limit.
    unknown: int  # Launches and copies from calls that the tracer does not know.


def merge(
    processes: Sequence[Process],
    places: PlaceTable,
    renumbered: Sequence[Mapping[int, int]],
    end_ns: int = _NEVER,
) -> Merged:
    """Keep the calls before `end_ns`. `renumbered` finds each process's places in the table."""
    counts = kept = [sum(map(len, each.calls_before(end_ns))) for each in processes]
    if sum(counts) > MAX_CALLS:
        # All processes are cut at one moment, so that the profile is whole up to there.
        blocks = (block for each in processes for block in each.calls_before(end_ns))
        starts = np.concatenate([block["start"].copy() for block in blocks])
        starts.partition(MAX_CALLS)
        end_ns = int(starts[MAX_CALLS])
        kept = [sum(map(len, each.calls_before(end_ns))) for each in processes]
    calls = Calls(**{name: np.zeros(sum(kept), kind) for name, kind in COLUMN_TYPES.items()})
    numbers, spans, added, unknown = _Numbers(), [Spans.of([])], [], 0
    for index, process in enumerate(processes):
        own = calls[sum(kept[:index]) : sum(kept[: index + 1])]
        correlations, targets = _read_calls(process.calls_before(end_ns), index, own, numbers)
        new_places = np.zeros(own.place.max(initial=0) + 1, own.place.dtype)
        for old, new in renumbered[index].items():
            new_places[old : old + 1] = new
        own.place[:] = new_places[own.place]
        work = _Work(process, index, own, correlations, places)
        np.copyto(own.address, targets, where=own.did(*DOWNLOADS))
        spans += work.spans
        added += work.added
        unknown += work.unknown
    if added:
        calls = Calls.joined([calls, *added])
    order = np.argsort(calls.start, kind="stable")[:MAX_CALLS]
    for name in COLUMN_TYPES:
        getattr(calls, name)[: len(order)] = getattr(calls, name)[order]
    threads = tuple(numbers.known["thread"])
    left_out = sum(counts) - sum(kept) + len(calls) - len(order)
    return Merged(calls[: len(order)], threads, Spans.joined(spans), left_out, unknown)


class _Numbers:
    """Gives the threads, contexts and streams of all processes small numbers of their own."""

    def __init__(self) -> None:
        self.known: dict[str, dict[tuple[int, int], int]] = defaultdict(dict)

    def of(self, column: str, process: int, values: Integers) -> Integers:
        known = self.known[column]
        distinct, which = np.unique(values, return_inverse=True)
        numbers = [known.setdefault((process, value), len(known)) for value in distinct.tolist()]
        return np.array(numbers, np.int64)[which]


def _read_calls(
    blocks: Iterator[NDArray[Any]], index: int, calls: Calls, numbers: _Numbers
) -> tuple[Integers, Integers]:
    correlations, targets = np.zeros(len(calls), np.uint32), np.zeros(len(calls), np.int64)
    done = 0
    for whole in blocks:
        block = whole[: len(calls) - done]
        here = slice(done, done := done + len(block))
        part = calls[here]
        for name in ("start", "own", "op", "flags", "device", "place", "address", "size"):
            getattr(part, name)[:] = block[name]
        part.took[:] = block["end"] - block["start"]
        part.shape[:] = np.where(part.are(Op.LAUNCH), block["target"], 0)
        is_default = block["stream"] == 0
        part.flags[is_default] |= np.uint8(Flag.DEFAULT_STREAM)
        part.thread[:] = numbers.of("thread", index, block["thread"])
        part.context[:] = numbers.of("context", index, block["context"])
        # Each context has a default stream of its own.
        streams = np.where(is_default, -block["context"].astype(np.int64), block["stream"])
        part.stream[:] = numbers.of("stream", index, streams)
        correlations[here], targets[here] = block["correlation"], block["target"]
    return correlations, targets


class _Work:
    """Fills in the work of one process's calls. A call's work spans all of its records."""

    def __init__(
        self, process: Process, index: int, calls: Calls, correlations: Integers, places: PlaceTable
    ) -> None:
        self.spans: list[Spans] = []
        self.added: list[Calls] = []
        self.unknown = 0
        self._process, self._index, self._calls, self._places = process, index, calls, places
        self._order = np.argsort(correlations, kind="stable")
        self._sought = correlations[self._order]
        self._call_on_stream: dict[int, int] = {}
        if len(calls):
            self._read()

    def _read(self) -> None:
        calls = self._calls
        may_queue = calls.are(*WORK_OPS, Op.OCCUPY, Op.OTHER)
        calls.work_after[:] = _NEVER
        strays, unread = [np.zeros(0, WORK)], [(np.zeros(0, int), np.zeros(0, WORK))]
        for block in self._process.records(".work", WORK):
            self._add_spans(block[block["kind"] >= Activity.COMPILING], 0)
            work = block[block["kind"] < Activity.COMPILING]
            found = np.searchsorted(self._sought, work["correlation"]).clip(max=len(calls) - 1)
            call = self._order[found]
            is_matched = (self._sought[found] == work["correlation"]) & may_queue[call]
            # One after the last call belongs to the part of the run that was cut off.
            strays.append(work[~is_matched & (work["correlation"] <= self._sought[-1])])
            work, call = work[is_matched], call[is_matched]
            self._fill(calls, call, work)
            is_unread = calls.op[call] == Op.OTHER
            unread.append((call[is_unread], work[is_unread]))
            streams, first = np.unique(work["stream"][~is_unread], return_index=True)
            self._call_on_stream |= zip(streams.tolist(), call[~is_unread][first], strict=True)
        self._describe(calls, *map(np.concatenate, zip(*unread, strict=True)))
        if len(work := np.concatenate(strays)):
            self.added.append(self._calls_for(work))
        _make_relative(calls)

    def _fill(self, calls: Calls, call: Integers, work: NDArray[Any]) -> None:
        np.minimum.at(calls.work_after, call, work["start"])
        np.maximum.at(calls.work_took, call, work["end"])
        in_graph = calls.op[call] == Op.LAUNCH_GRAPH
        calls.kind[call] = np.where(in_graph, Activity.GRAPH, work["kind"])
        calls.device[call] = work["device"]
        is_copy = np.isin(work["kind"], COPIES) & ~in_graph
        np.add.at(calls.size, call[is_copy], work["amount"][is_copy])
        multiprocessors = next((int(gpu[2]) for gpu in self._process.notes["gpu"]), 0)
        is_wide = (work["kind"] == Activity.KERNEL) & (work["amount"] >= multiprocessors)
        calls.flags[call[is_wide & ~in_graph]] |= np.uint8(Flag.FILLS_GPU)
        nodes, launch = work[in_graph], call[in_graph]
        calls.address[launch] = nodes["amount"] = nodes["correlation"]
        self._add_spans(nodes, self._renamed(calls.place[launch], nodes))

    def _calls_for(self, work: NDArray[Any]) -> Calls:
        """Make up a call for each record, after the last one that has a lower number."""
        before = np.searchsorted(self._sought, work["correlation"]) - 1
        by_time = np.searchsorted(np.sort(self._calls.start), work["start"]) - 1
        made = self._calls[np.where(before < 0, by_time.clip(0), self._order[before])]
        made.start[:] = np.minimum(made.end, work["start"])
        for column in (made.took, made.own, made.place, made.address, made.size, made.work_took):
            column[:] = 0
        made.flags[:] &= _OF_STREAM
        made.op[:], made.work_after[:] = Op.OTHER, _NEVER
        self._fill(made, np.arange(len(made)), work)
        self._describe(made, np.arange(len(made)), work)
        _make_relative(made)
        return made

    def _describe(self, calls: Calls, call: Integers, work: NDArray[Any]) -> None:
        """Take from the GPU's records what the tracer could not read in the calls."""
        self.unknown += len(np.unique(call))
        kinds, ops = [Activity.KERNEL, Activity.FILL], [Op.LAUNCH, Op.FILL]
        calls.op[call] = np.select([work["kind"] == kind for kind in kinds], ops, Op.COPY)
        calls.place[call] = self._renamed(calls.place[call], work)
        for stream in self._call_on_stream.keys() & set(work["stream"].tolist()):
            alike, chosen = self._call_on_stream[stream], call[work["stream"] == stream]
            calls.stream[chosen] = self._calls.stream[alike]
            calls.context[chosen] = self._calls.context[alike]
            calls.flags[chosen] &= ~_OF_STREAM
            calls.flags[chosen] |= self._calls.flags[alike] & _OF_STREAM

    def _renamed(self, places: Integers, work: NDArray[Any]) -> Integers:
        names = self._process.names
        return self._places.changed(
            places, work["name"], lambda place, name: replace(place, name=kernel_name(names[name]))
        )

    def _add_spans(self, work: NDArray[Any], places: Integers | int) -> None:
        columns = work["kind"], self._index, work["start"], work["end"], places, work["amount"]
        self.spans.append(Spans(*(x.astype(np.int64) for x in np.broadcast_arrays(*columns))))


def _make_relative(calls: Calls) -> None:
    """The two columns of work held its start and its end."""
    calls.work_took[:] -= calls.work_after
    calls.work_after[:] -= calls.start
    is_idle = calls.did(Activity.NONE)
    calls.work_after[is_idle] = calls.work_took[is_idle] = 0
