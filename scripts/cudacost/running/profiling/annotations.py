"""The ranges that a process named, and what the sampler saw of it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from cudacost.formats.profiles.process import MARK, Process
from cudacost.model.places import Frame
from cudacost.model.profiles import Activity, Place, PlaceTable
from cudacost.model.python_stacks import place_in
from cudacost.running.profiling.stacks import framework_of

# A span's kind, start, end, place and amount.
Row = tuple[int, int, int, int, int]


def annotations_of(
    process: Process, places: PlaceTable, calls_by_thread: Mapping[int, int], end_ns: int
) -> Iterator[Row]:
    """A range that never ends lasts until `end_ns`."""
    for start, end in process.notes["driver"]:
        yield Activity.DRIVER_START, int(start), int(end), 0, 0
    for (at,) in process.python_notes["exit"]:
        yield Activity.PYTHON_EXIT, int(at), int(at), 0, 0
    yield from _nvtx_ranges(process, places, end_ns)
    for end, start, workers, is_ready, *name in process.python_notes["range"]:
        kind = {"1": Activity.READY_BATCH, "0": Activity.BATCH}.get(is_ready, Activity.RANGE)
        place = places.number(Place(name=" ".join(name)))
        yield kind, int(start), int(end), place, int(workers or 0)
    yield from _samples(process, places, calls_by_thread)


def _nvtx_ranges(process: Process, places: PlaceTable, end_ns: int) -> Iterator[Row]:
    begun: dict[int, tuple[int, int]] = {}
    named = cache(lambda name: places.number(Place(name=process.names[name])))
    for block in process.records(".marks", MARK):
        for number, name, at in block.tolist():
            if name:
                begun[number] = at, named(name)
            elif beginning := begun.pop(number, None):
                yield Activity.RANGE, beginning[0], at, beginning[1], 0
    for start, place in begun.values():
        yield Activity.RANGE, start, max(start, end_ns), place, 0


def _samples(
    process: Process, places: PlaceTable, calls_by_thread: Mapping[int, int]
) -> Iterator[Row]:
    """Follow the thread that makes the most calls, and the main one while that runs no line."""
    notes = process.python_notes
    calls = Counter(
        {ident: calls_by_thread.get(int(at), 0) for at, ident in process.notes["thread"]}
    )
    mains = {ident for (ident,) in notes["main"]}
    frames = {at: Frame(name, file, int(line)) for at, name, file, line in notes["frame"]}
    library = framework_of(process)

    @cache
    def place_of(stack: Sequence[str]) -> Place:
        return replace(place_in([frames[each] for each in stack]), library=library)

    best: dict[tuple[int, int], tuple[tuple[bool, int, bool], Place]] = {}
    for start, end, thread, *stack in notes["sample"]:
        place = place_of(tuple(stack))
        if thread in mains or (calls[thread] and place.where):
            moment, rank = (
                (int(start), int(end)),
                (bool(place.where), calls[thread], thread in mains),
            )
            if moment not in best or rank > best[moment][0]:
                best[moment] = rank, place
    for (since, until), (_, place) in best.items():
        yield Activity.SAMPLE, since, until, places.number(place), 0
