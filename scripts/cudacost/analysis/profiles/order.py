"""What CUDA makes each call's work wait for, and what each sleeping thread waited for."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice

from cudacost.model.profiles import WORK_OPS, Calls, Flag, Integers, Op

Earlier = tuple[int, ...]

# A free waits for the whole context, as a synchronisation does.
_JOINING = {Op.SYNC_CONTEXT, Op.FREE, Op.UNPIN, Op.UNMAP}
_QUEUED = {*WORK_OPS, Op.OCCUPY, Op.RECORD_EVENT, Op.WAIT_EVENT}
_MOST_WAKERS = 64


@dataclass(slots=True)
class _Context:
    """The last calls on the streams that were used since each kind of join."""

    unjoined: dict[int, int] = field(default_factory=dict)
    blocking: dict[int, int] = field(default_factory=dict)
    default: Earlier = ()


def gpu_order(calls: Calls, processes: Integers) -> list[Earlier]:
    """Give for each call the earlier ones that must have ended on the GPU before it can."""
    contexts: dict[int, _Context] = defaultdict(_Context)
    last: dict[int, Earlier] = {}
    events: dict[tuple[int, int], Earlier] = {}
    order: list[Earlier] = []
    is_default, is_blocking = calls.have(Flag.DEFAULT_STREAM), calls.have(Flag.BLOCKING_STREAM)
    columns = (calls.op, calls.context, calls.stream, calls.address, processes)
    rows = zip(*(each.tolist() for each in (*columns, is_default, is_blocking)), strict=True)
    for call, (op, number, stream, event, process, default, blocking) in enumerate(rows):
        context = contexts[number]
        earlier: Earlier = ()
        if op in _JOINING:
            earlier, context.unjoined = tuple(context.unjoined.values()), {-1: call}
        if op in _QUEUED or op == Op.SYNC_STREAM:
            earlier = last.get(stream, ()) + (context.default if blocking else ())
            earlier += tuple(context.blocking.values()) if default else ()
        if op in {Op.WAIT_EVENT, Op.SYNC_EVENT}:
            earlier += events.get((process, event), ())
        order.append(earlier)
        if op in _QUEUED:
            last[stream], context.unjoined[stream] = (call,), call
            if default:
                context.default, context.blocking = (call,), {}
            elif blocking:
                context.blocking[stream] = call
            if op == Op.RECORD_EVENT:
                events[process, event] = (call,)
    return order


def host_order(calls: Calls, processes: Integers) -> list[Earlier]:
    """Give for each call the earlier ones that must have returned before its thread goes on.

    Locks and joins are not recorded. A thread that starts, wakes or ends its process is taken to
    have waited for the calls that other threads finished meanwhile, and a process for those that
    ended before it began.
    """
    starts, ends = calls.start.tolist(), calls.end.tolist()
    may_have_waited = (calls.have(Flag.SLEPT) | calls.are(Op.EXIT)).tolist()
    final = {process: call for call, process in enumerate(processes.tolist())}
    latest: dict[int, dict[int, int]] = defaultdict(dict)
    finished: list[int] = []
    order: list[Earlier] = []
    rows = zip(calls.thread.tolist(), processes.tolist(), strict=True)
    for call, (thread, process) in enumerate(rows):
        threads = latest[process]
        previous = threads.pop(thread, None)
        earlier: Earlier = () if previous is None else (previous,)
        if previous is None or may_have_waited[call]:
            since = -1 if previous is None else ends[previous]
            others = reversed(threads.values() if threads or earlier else finished)
            recent = islice(others, _MOST_WAKERS)
            earlier += tuple(other for other in recent if since < ends[other] <= starts[call])
        order.append(earlier)
        threads[thread] = call
        if final[process] == call:
            finished.append(call)
    return order
