"""A stretch of calls as times that a cure can change, and its replay."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from math import inf
from typing import Any

import numpy as np

from cudacost.analysis.profiles.collectives import ALONE, waiting_in
from cudacost.analysis.profiles.order import Earlier, gpu_order, host_order
from cudacost.model.grouping import multimap
from cudacost.model.profiles import (
    CLOCK_ERROR_NS,
    DOWNLOADS,
    NANOSECOND,
    PAGEABLE,
    SYNC_OPS,
    UPLOADS,
    WORK_OPS,
    Activity,
    Calls,
    Flag,
    Floats,
    Integers,
    Mask,
    Op,
    Prices,
)

NOTHING = -1
# The driver puts a pageable upload of up to this size in its queue, and does not wait.
SMALL_BYTES = 2**16

_LOADING_S = 1e-3  # The most that loading a kernel takes once the GPU is idle.
_STALLED = 3  # Times the median.


@dataclass(frozen=True, slots=True)
class Timeline:
    """Seconds for each call, in the order in which they pass. Replayed, they give the recording."""

    host_order: list[Earlier]
    gpu_order: list[Earlier]
    sequence: Sequence[int]  # Each call comes after those that it depends on.
    has_work: Mask
    gap: Floats  # The program's own code, before the call.
    cost: Floats  # The call, until its work is queued.
    latency: Floats  # From then until an idle GPU starts the work.
    spacing: Floats  # From the end of earlier work until a busy GPU starts it.
    work: Floats
    awaits: Integers  # The call whose work the host then waits for: itself, an earlier one or none.
    tail: Floats  # From the end of that wait until the call returns.
    paced_by: Integers  # The call starts no sooner than `pace` after this earlier one returned.
    pace: Floats

    def where(self, calls: Mask, **columns: Floats | float) -> "Timeline":
        """Give these calls other values in some columns."""
        changed: dict[str, Any] = {
            name: np.where(calls, value, getattr(self, name)) for name, value in columns.items()
        }
        return replace(self, **changed)

    def differs_from(self, other: "Timeline") -> bool:
        """Tell whether a cure has changed any time or wait of `other`."""
        return not all(map(np.array_equal, self._curable, other._curable))

    def replay(self) -> Floats:
        """Give how much later each call makes the run end."""
        count = len(self.work)
        returned, ended = [0.0] * count, [-inf] * count
        columns = (column.tolist() for column in (self.has_work, *self._curable))
        rows = list(zip(self.host_order, self.gpu_order, *columns, strict=True))
        for call in self.sequence:
            on_host, on_gpu, works, gap, cost, latency, spacing, work, awaits, tail, by, pace = (
                rows[call]
            )
            now, ready = 0.0, -inf
            for earlier in on_host:
                now = max(now, returned[earlier])
            for earlier in on_gpu:
                ready = max(ready, ended[earlier])
            now = (now + gap if by == NOTHING else max(now + gap, returned[by] + pace)) + cost
            ended[call] = max(now + latency, ready + spacing) + work if works else ready
            returned[call] = now if awaits == NOTHING else max(now, max(now, ended[awaits]) + tail)
        return np.diff(np.maximum.accumulate(np.maximum(returned, ended)), prepend=0)

    @property
    def _curable(self) -> tuple[Floats | Integers, ...]:
        queued = self.gap, self.cost, self.latency, self.spacing
        return *queued, self.work, self.awaits, self.tail, self.paced_by, self.pace


def timeline_of(
    calls: Calls, processes: Integers, collectives: Integers, prices: Prices
) -> Timeline:
    """Take a recording apart. What it does not show, such as a busy GPU's latency, is priced."""
    start = (calls.start - calls.start[0]) * NANOSECOND
    took = calls.took * NANOSECOND
    on_host, on_gpu = host_order(calls, processes), gpu_order(calls, processes)
    if (joined := _joined(on_host, on_gpu, collectives)) is None:
        work, sequence = calls.work_took * NANOSECOND, None
    else:
        work = (calls.work_took - waiting_in(calls, collectives)) * NANOSECOND
        on_gpu, sequence = joined
    end, work_start = start + took, start + calls.work_after * NANOSECOND
    has_work = ~calls.did(Activity.NONE)
    rank = np.arange(len(calls)) if sequence is None else np.argsort(sequence)
    _take_turns(on_gpu, calls, rank, work_start, work_start + work)
    ready, ended = _as_recorded(on_gpu, np.where(has_work, work_start + work, np.nan))

    waits = calls.are(*SYNC_OPS) | (_may_wait(calls) & (ready <= end + CLOCK_ERROR_NS * NANOSECOND))
    awaits = np.where(waits, np.arange(len(calls)), NOTHING)
    cost = np.where(waits, 0, took)
    _find_full_queues(calls, cost, awaits, ready > end, (start, end, ended), rank)
    _find_lazy_loads(calls, cost, awaits, (start, end, ended), rank)
    queued = start + cost

    after_call, after_work = work_start - queued, work_start - ready
    spacing = prices.between_kernels + prices.tracing_between_kernels
    idle = has_work & ~waits & (ready < start)
    latency = float(np.median(after_call[idle])) if idle.any() else prices.launch
    was_idle = ready + spacing < queued + latency
    ends = end.tolist()
    return Timeline(
        host_order=on_host,
        gpu_order=on_gpu,
        sequence=sequence or range(len(calls)),
        has_work=has_work,
        gap=start - [max((ends[earlier] for earlier in each), default=0) for each in on_host],
        cost=cost,
        latency=np.where(was_idle, after_call, np.minimum(after_call, latency)),
        spacing=np.where(was_idle, np.minimum(after_work, spacing), after_work),
        work=work,
        awaits=awaits,
        tail=np.where(awaits == NOTHING, 0, end - np.maximum(queued, ended[awaits])),
        paced_by=np.full(len(calls), NOTHING),
        pace=np.zeros(len(calls)),
    )


def _joined(
    on_host: list[Earlier], on_gpu: list[Earlier], collectives: Integers
) -> tuple[list[Earlier], list[int]] | None:
    """Make what follows a collective wait for all of its kernels, some of which are later calls."""
    chosen = np.flatnonzero(collectives != ALONE).tolist()
    groups = multimap((int(collectives[call]), call) for call in chosen).values()
    whole = {call: tuple(members) for members in groups if len(members) > 1 for call in members}
    if not whole:
        return None
    joined = [tuple(x for call in each for x in whole.get(call, (call,))) for each in on_gpu]
    needs = {call: on_host[call] + each for call, each in enumerate(joined)}
    try:
        return joined, list(TopologicalSorter(needs).static_order())
    except CycleError:  # Kernels of two collectives were taken for one.
        return None


def _may_wait(calls: Calls) -> Mask:
    is_staged = calls.did(*PAGEABLE) & (calls.did(*DOWNLOADS) | (calls.size > SMALL_BYTES))
    blocks = calls.have(Flag.SYNCHRONOUS) & calls.did(*UPLOADS, *DOWNLOADS)
    return is_staged | blocks | calls.are(Op.FREE, Op.UNPIN, Op.UNMAP)


def _take_turns(
    order: list[Earlier], calls: Calls, rank: Integers, starts: Floats, ends: Floats
) -> None:
    """Keep in turn the work of different streams that needs one link or all multiprocessors."""
    for needs in (calls.did(*UPLOADS), calls.did(*DOWNLOADS), calls.have(Flag.FILLS_GPU)):
        users = np.flatnonzero(needs)
        users = users[np.lexsort((starts[users], calls.device[users]))]
        first, then = users[:-1], users[1:]
        in_turn = (first < then) & (rank[first] < rank[then]) & (ends[first] <= starts[then])
        in_turn &= calls.device[first] == calls.device[then]
        in_turn &= calls.stream[first] != calls.stream[then]
        for earlier, call in zip(first[in_turn].tolist(), then[in_turn].tolist(), strict=True):
            order[call] += (earlier,)


def _as_recorded(order: list[Earlier], work_ends: Floats) -> tuple[Floats, Floats]:
    """Give when each call's turn came on the GPU, and when it ended there."""
    ready: list[float] = []
    ended: list[float] = work_ends.tolist()
    for call, has_none in enumerate(np.isnan(work_ends).tolist()):
        ready.append(max((ended[earlier] for earlier in order[call]), default=-inf))
        if has_none:
            ended[call] = ready[call]
    return np.array(ready), np.array(ended)


def _find_lazy_loads(
    calls: Calls, cost: Floats, awaits: Integers, times: tuple[Floats, ...], rank: Integers
) -> None:
    """Make a call that loaded a kernel wait for the work before it, as the driver does."""
    start, end, ended = times
    works = np.where(calls.did(Activity.NONE), NOTHING, np.arange(len(calls)))
    last = np.append(NOTHING, np.maximum.accumulate(works)[:-1])
    waited, after = ended[last] - start, end - ended[last]
    stalled = calls.are(Op.LOAD_CODE, Op.LAUNCH) & (awaits == NOTHING) & (last != NOTHING)
    stalled &= (waited > _LOADING_S) & (after >= 0) & (after < _LOADING_S) & (rank[last] < rank)
    cost[stalled], awaits[stalled] = 0, last[stalled]


def _find_full_queues(
    calls: Calls,
    cost: Floats,
    awaits: Integers,
    is_ahead: Mask,
    times: tuple[Floats, ...],
    rank: Integers,
) -> None:
    """Make each call that stalled behind a busy GPU wait for the work that made room for it."""
    start, end, ended = times
    by_end = np.argsort(ended, kind="stable")
    room = by_end[np.maximum(np.searchsorted(ended[by_end], end, side="right") - 1, 0)]
    made_room = (rank[room] < rank) & (start < ended[room]) & (ended[room] <= end)
    for op in (*WORK_OPS, Op.RECORD_EVENT, Op.WAIT_EVENT):
        alike = calls.are(op) & (awaits == NOTHING)
        if alike.any():
            # Most calls of a long run may stall, and its first ones never do.
            quick = cost[alike & ~made_room] if (alike & ~made_room).any() else cost[alike]
            usual = np.median(quick)
            stalled = alike & is_ahead & made_room & (cost > _STALLED * usual)
            cost[stalled], awaits[stalled] = usual, room[stalled]
