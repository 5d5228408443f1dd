"""What our tracer reads from a call's arguments, worked out from the times instead.

Each function fills in columns of `calls`, whose work has its stream, device and context already.
"""

from collections import defaultdict

import numpy as np

from cudacost.formats.profiles.foreign.groups import NONE, by_group, nearest, neighbours
from cudacost.model.profiles import (
    ALLOCATING_OPS,
    CLOCK_ERROR_NS,
    FREEING_OPS,
    Activity,
    Calls,
    Flag,
    Integers,
    Mask,
    Op,
)

_LONG_AGO = -(2**62)
_FEWEST_HANDED_OVER = 3


def infer(calls: Calls, processes: Integers) -> None:
    """Give each call its stream, event and block, and each thread its sleep."""
    has_work = ~calls.did(Activity.NONE)
    last = nearest(calls.thread, has_work)
    following = nearest(calls.thread, has_work, is_later=True)
    # An event marks the work before it, and a stream waits for the sake of the work after it.
    _adopt(calls, np.where(calls.are(Op.WAIT_EVENT), following, last))
    for process in np.unique(processes):
        own = processes == process
        _tie_waits(calls, own)
        _tie_events(calls, own, last, following)
        _mark_sleep(calls, own)
    _pair_blocks(calls, processes)


def _adopt(calls: Calls, sources: Integers) -> None:
    known = sources != NONE
    for column in (calls.stream, calls.context, calls.device):
        column[known] = column[sources[known]]


def _tie_waits(calls: Calls, own: Mask) -> None:
    """A wait was for the stream that had run dry last when it returned."""
    waits = np.flatnonzero(own & calls.are(Op.SYNC_STREAM, Op.SYNC_CONTEXT))
    ends, returned = calls.work[1], calls.end[waits] + CLOCK_ERROR_NS
    best, best_end = np.full(len(waits), NONE), np.full(len(waits), _LONG_AGO)
    for queued in by_group(calls.stream, np.flatnonzero(own & ~calls.did(Activity.NONE))):
        last = np.append(NONE, queued)[np.searchsorted(queued, waits)]
        is_better = (last != NONE) & (ends[last] <= returned) & (ends[last] > best_end)
        best[is_better], best_end[is_better] = last[is_better], ends[last[is_better]]
    sources = np.full(len(calls), NONE)
    sources[waits] = best
    calls.stream[waits] = calls.context[waits] = 0  # No work has these.
    _adopt(calls, sources)


def _tie_events(calls: Calls, own: Mask, last: Integers, following: Integers) -> None:
    """What waited went on after the last event that had been recorded and had happened."""
    records = np.flatnonzero(own & calls.are(Op.RECORD_EVENT) & (last != NONE))
    on_host = np.flatnonzero(own & calls.are(Op.SYNC_EVENT))
    on_gpu = np.flatnonzero(own & calls.are(Op.WAIT_EVENT) & (following != NONE))
    calls.address[records] = records + 1
    starts, ends = calls.work
    happened = ends[last[records]]
    for waits, went_on in (
        (on_host, calls.end[on_host] + CLOCK_ERROR_NS),
        (on_gpu, starts[following[on_gpu]]),
    ):
        best_end = np.full(len(waits), _LONG_AGO)
        for stream in np.unique(calls.stream[records]):
            there = calls.stream[records] == stream
            times = np.append(_LONG_AGO, np.maximum.accumulate(happened[there]))
            count = np.minimum(
                np.searchsorted(records[there], waits),
                np.searchsorted(times[1:], went_on, side="right"),
            )
            is_better = times[count] > best_end
            is_better &= (calls.stream[waits] != stream) | (calls.op[waits] == Op.SYNC_EVENT)
            best_end[is_better] = times[count[is_better]]
            calls.address[waits[is_better]] = records[there][count[is_better] - 1] + 1


def _mark_sleep(calls: Calls, own: Mask) -> None:
    """A thread that lets others queue several pieces of work, as for backward(), waits for them."""
    queued = np.cumsum(own & ~calls.did(Activity.NONE))
    earlier, later = neighbours(calls.thread, np.flatnonzero(own))
    slept = queued[later - 1] - queued[earlier] >= _FEWEST_HANDED_OVER
    calls.flags[later[slept]] |= np.uint8(Flag.SLEPT)


def _pair_blocks(calls: Calls, processes: Integers) -> None:
    """Take each free to be of the newest block of its kind."""
    chosen = np.flatnonzero(calls.are(*ALLOCATING_OPS, *FREEING_OPS))
    maker = dict(zip(FREEING_OPS, ALLOCATING_OPS, strict=True))
    live: dict[tuple[int, int], list[int]] = defaultdict(list)
    addresses = []
    rows = zip(chosen.tolist(), calls.op[chosen].tolist(), processes[chosen].tolist(), strict=True)
    for call, op, process in rows:
        blocks = live[process, maker.get(op, op)]
        if op not in maker:
            blocks.append(call)
        addresses.append(blocks.pop() if op in maker and blocks else call)
    calls.address[chosen] = addresses
