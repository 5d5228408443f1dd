"""A profile as Chrome trace JSON, which ui.perfetto.dev opens."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from cudacost.analysis.profiles.breakdown import COPY_NAMES, SPAN_NAMES
from cudacost.analysis.profiles.findings import Diagnosis
from cudacost.analysis.profiles.kernels import name_of
from cudacost.analysis.profiles.waste import Waste
from cudacost.model.errors import CudacostError
from cudacost.model.profiles import BATCHES, Activity, Op, Place

MOST_CALLS = 2_000_000

_CALLS = {
    Op.BEGIN: "start of tracing",
    Op.MAKE_CONTEXT: "create the context",
    Op.SYNC_STREAM: "wait for a stream",
    Op.SYNC_EVENT: "wait for an event",
    Op.SYNC_CONTEXT: "wait for the GPU",
    Op.WAIT_EVENT: "make a stream wait",
    Op.FILL: "memset",
}
# A slice is one migration, where a part of the breakdown is all of them.
_SPANS = SPAN_NAMES | {Activity.MIGRATION: "migration"}
_FINDINGS = "Findings"
_ARROW = '"cat":"launch","name":"launch"'

# Perfetto shows an escape such as \u00b5 as it is written.
_json = partial(json.dumps, ensure_ascii=False)
_text = cache(_json)


def timeline_json(diagnosis: Diagnosis) -> bytes:
    """Give threads, streams and findings as tracks, with an arrow from each call to its work."""
    patterns = diagnosis.patterns
    if (count := len(patterns.profile.calls) + len(patterns.nodes[0])) > MOST_CALLS:
        raise CudacostError(
            f"a timeline holds up to {MOST_CALLS:,} calls and nodes of graphs, and this has "
            f"{count:,}; choose a range with --within, or record a shorter run"
        )
    timeline = _Timeline(diagnosis)
    content = bytearray(b'{"displayTimeUnit":"ns","traceEvents":[')
    for event in timeline.events():
        content += f"\n{event},".encode(errors="replace")
    return bytes(content[:-1] + b"\n]}\n")


class _Tracks:
    """Slices of a track must nest, so one that overlaps another's end gets a track beside it."""

    def __init__(self) -> None:
        self._groups: dict[str, int] = {}
        self._lanes: dict[tuple[str, str], list[tuple[int, list[int]]]] = defaultdict(list)
        self._names: list[tuple[int, str]] = []

    def place(self, group: str, name: str, start: int, end: int, *, may_nest: bool = False) -> str:
        """Give a slice's track and start. Slices must come in the order of their starts."""
        pid, lanes = self._groups.setdefault(group, len(self._groups) + 1), self._lanes[group, name]
        for lane in lanes:
            tid, ends = lane
            while ends and ends[-1] <= start:
                ends.pop()
            if not ends or (may_nest and end <= ends[-1]):
                break
        else:
            self._names.append((pid, f"{name} ({len(lanes) + 1})" if lanes else name))
            # A thread with the number of its process would be that process's main one.
            lanes.append((tid := 10**6 + len(self._names), ends := list[int]()))
        ends.append(max(end, start + 1))
        return f'"pid":{pid},"tid":{tid},"ts":{start / 1000:.3f}'

    def names(self) -> Iterator[str]:
        for name, pid in self._groups.items():
            yield f'{{"ph":"M","name":"process_name","pid":{pid},"args":{{"name":{_text(name)}}}}}'
        for tid, (pid, name) in enumerate(self._names, 10**6 + 1):
            ids = f'"pid":{pid},"tid":{tid}'
            yield f'{{"ph":"M","name":"thread_name",{ids},"args":{{"name":{_text(name)}}}}}'


class _Timeline:
    def __init__(self, diagnosis: Diagnosis) -> None:
        self._findings, self._patterns = diagnosis.findings, diagnosis.patterns
        self._profile, self._tracks = self._patterns.profile, _Tracks()
        self._has_arrow = ~self._profile.calls.did(Activity.NONE) & self._patterns.was_seen
        self._marks = np.full(len(self._profile.calls), "", object)
        for found in reversed(self._findings):
            self._marks[found.calls if found.calls is not None else []] = found.kind

    def events(self) -> Iterator[str]:
        for rank, found in enumerate(self._findings, 1):
            yield from self._finding(rank, found)
        yield from self._spans()
        yield from self._calls()
        yield from self._work()
        yield from self._tracks.names()

    def _finding(self, rank: int, found: Waste) -> Iterator[str]:
        """One slice has the finding, and those inside it are its calls."""
        calls, name = self._profile.calls, f"{rank}. {found.kind}"
        its = calls[found.calls] if found.calls is not None and len(found.calls) else calls[:0]
        start, end = (
            (int(its.start[0]), int(its.end.max())) if len(its) else (0, self._profile.wall)
        )
        said = {
            key: getattr(found, key) for key in ("where", "advice", "saving_s", "low_s", "high_s")
        }
        track = self._tracks.place(_FINDINGS, name, start, end + 1)
        yield _slice(track, "finding", found.what, end + 1 - start, _json(said))
        for start, took in zip(its.start.tolist(), its.took.tolist(), strict=True):
            track = self._tracks.place(_FINDINGS, name, start, start + took, may_nest=True)
            yield _slice(track, "finding", found.kind, took, "{}")

    def _spans(self) -> Iterator[str]:
        spans = self._profile.spans.only(Activity.RANGE, *BATCHES, *_SPANS)
        spans = spans[np.lexsort((-spans.end, spans.start))]
        columns = spans.kind, spans.process, spans.start, spans.end, spans.place
        for kind, process, start, end, place in zip(*(x.tolist() for x in columns), strict=True):
            name = "driver" if kind in _SPANS else "ranges"
            track = self._tracks.place(f"Process {process}", name, start, end, may_nest=True)
            yield _slice(
                track, name, _SPANS.get(kind) or self._profile.places[place].name, end - start, "{}"
            )

    def _calls(self) -> Iterator[str]:
        calls, places = self._profile.calls, self._profile.places
        columns = (
            self._patterns.processes,
            calls.thread,
            calls.start,
            calls.took,
            calls.op,
            calls.place,
            self._marks,
        )
        seen = np.flatnonzero(self._patterns.was_seen)
        rows = zip(seen.tolist(), *(x[seen].tolist() for x in columns), strict=True)
        for call, process, thread, start, took, op, place, mark in rows:
            track = self._tracks.place(
                f"Process {process}", f"thread {thread}", start, start + took
            )
            yield _slice(
                track, "call", _call_name(op, places[place]), took, _about(places[place], mark)
            )
            if self._has_arrow[call]:
                yield f'{{"ph":"s",{_ARROW},"id":{call + 1},{track}}}'

    def _work(self) -> Iterator[str]:
        """A graph is one slice, and its nodes have a track beside it."""
        calls, places = self._profile.calls, self._profile.places
        nodes, launches = self._patterns.nodes
        own = np.flatnonzero(~calls.did(Activity.NONE))
        of_calls = own, *(x[own] for x in (*calls.work, calls.kind, calls.place))
        of_nodes = launches, nodes.start, nodes.end, nodes.kind, nodes.place
        call, starts, ends, kinds, at = map(np.append, of_calls, of_nodes)
        is_node = np.arange(len(call)) >= len(own)
        order = np.lexsort((is_node, starts))
        sizes = calls.size[call] * calls.are(Op.COPY)[call]
        columns = (
            call,
            is_node,
            calls.device[call],
            calls.stream[call],
            starts,
            ends,
            kinds,
            at,
            sizes,
        )
        for row in zip(*(x[order].tolist() for x in columns), strict=True):
            number, in_graph, device, stream, start, end, kind, place, size = row
            name = f"stream {stream}{', in graphs' * in_graph}"
            track = self._tracks.place(f"GPU {device}", name, start, end)
            about = _about(places[place], self._marks[number], size)
            yield _slice(track, *_work_name(kind, places[place]), end - start, about)
            if self._has_arrow[number] and not in_graph:
                yield f'{{"ph":"f","bp":"e",{_ARROW},"id":{number + 1},{track}}}'


def _slice(track: str, category: str, name: str, took: int, about: str) -> str:
    what = f'"cat":"{category}","name":{_text(name)}'
    return f'{{"ph":"X",{what},{track},"dur":{took / 1000:.3f},"args":{about}}}'


@cache
def _about(place: Place, finding: str, size: int = 0) -> str:
    about = {"where": place.where, "finding": finding, "bytes": size}
    return _json({key: value for key, value in about.items() if value})


def _call_name(op: int, place: Place) -> str:
    if op in {Op.OTHER, Op.OCCUPY}:
        return place.name or "call"
    name = _CALLS.get(Op(op)) or Op(op).name.lower().replace("_", " ")
    return f"{name} {place.name}".strip() if op == Op.LAUNCH else name


def _work_name(kind: int, place: Place) -> tuple[str, str]:
    if kind == Activity.KERNEL:
        return "kernel", name_of(place)
    if kind == Activity.GRAPH:
        return "graph", "graph"
    return (
        ("copy", COPY_NAMES[Activity(kind)])
        if kind in COPY_NAMES
        else ("inferred", "work with no record")
    )
