"""Ties each piece of the GPU's work to the call that queued it."""

from dataclasses import dataclass

import numpy as np

from cudacost.formats.profiles.foreign.api_names import flags_of, op_of, plain_name
from cudacost.formats.profiles.foreign.events import HOST, Events, Rows
from cudacost.formats.profiles.foreign.groups import by_group, nearest, numbered
from cudacost.model.profiles import WORK_OPS, Activity, Integers, Mask, Op

NO_THREAD = -1
MADE_UP = -1  # The status of a call that stands in for one that the trace lacks.

# A call that queues nothing counts only if it is slow, as in our own tracer.
_SLOW_NS = 20_000
_CONTEXT_NS = 10_000_000
_OUT_OF_MEMORY = 2


@dataclass(frozen=True, slots=True)
class Paired:
    """Calls in the order in which they started, and the work with the call of each."""

    calls: Rows
    ops: Integers
    flags: Integers
    work: Rows
    call_of_work: Integers
    stream_of_work: Integers  # Numbered from 1, across processes and GPUs.
    without_call: int
    without_kernel: int
    out_of_memory: int


def pair(events: Events) -> Paired:
    """Work with no call gets one. If that came before the trace began, it takes no time."""
    used = np.unique(events.calls["name"]).tolist()
    # Most names are those of functions and ranges, which no call has.
    names = [""] * len(events.names)
    for each in used:
        names[each] = plain_name(events.names[each])
    op_of_name, flags_of_name = np.full(len(names), Op.OTHER), np.zeros(len(names), int)
    op_of_name[used] = [op_of(names[each]) for each in used]
    flags_of_name[used] = [flags_of(names[each]) for each in used]

    calls = events.calls[np.lexsort((-events.calls["end"], events.calls["start"]))]
    ops = np.where(calls["status"] == 0, op_of_name[calls["name"]], Op.OTHER)
    work = events.work[events.work["kind"] != Activity.MIGRATION]
    work = work[np.argsort(work["start"], kind="stable")]
    owners = _owners(calls, ops, work)
    has_work = np.isin(np.arange(len(calls)), owners)
    is_empty = np.isin(ops, WORK_OPS) & ~has_work
    is_kept = _are_outermost(calls, has_work)
    lost = is_empty & is_kept & (ops == Op.LAUNCH) & ~_are_captured(calls, names)
    ops[is_empty] = Op.OTHER
    is_kept &= has_work | (ops != Op.OTHER) | (calls["end"] - calls["start"] >= _SLOW_NS)
    failed = (calls["status"] == _OUT_OF_MEMORY) & (op_of_name[calls["name"]] != Op.OTHER)

    owners = np.where(owners < 0, -1, np.append(np.cumsum(is_kept) - 1, -1)[owners])
    calls, ops = calls[is_kept], ops[is_kept]
    streams = numbered(work["process"], work["device"], work["stream"]) + 1
    made = _made_up(calls, ops, _stand_ins(events.calls, work[owners < 0]), streams, owners)
    contexts = calls[:0]
    if events.is_from_the_start:
        contexts = _split_off_contexts(calls, ops, names, work)
    flags = np.append(flags_of_name[calls["name"]], np.zeros(len(made) + len(contexts), int))
    ops = np.concatenate(
        [ops, np.full(len(made), Op.OTHER), np.full(len(contexts), Op.MAKE_CONTEXT)]
    )
    calls = np.concatenate([calls, made, contexts])
    ops[owners] = np.where(ops[owners] == Op.LAUNCH_GRAPH, Op.LAUNCH_GRAPH, _op_for(work))

    first_work = np.full(len(calls), work["end"].max())
    np.minimum.at(first_work, owners, work["start"])
    order = np.lexsort((first_work, calls["start"]))
    counts = int(np.count_nonzero(made["status"] == MADE_UP)), int(lost.sum()), int(failed.sum())
    return Paired(
        calls[order], ops[order], flags[order], work, np.argsort(order)[owners], streams, *counts
    )


def _owners(calls: Rows, ops: Integers, work: Rows) -> Integers:
    """Give each piece's call, or -1. Of calls with one number, that which queues work counts."""
    keys, sought = _keys(calls), _keys(work)
    order = np.lexsort((~np.isin(ops, WORK_OPS), keys))
    at = np.searchsorted(keys[order], sought)
    is_found = (np.append(keys[order], -1)[at] == sought) & (work["correlation"] != 0)
    return np.where(is_found, np.append(order, -1)[at], -1)


def _are_outermost(calls: Rows, has_work: Mask) -> Mask:
    """The runtime calls the driver. Keep the outer call, unless the inner one has the work."""
    is_kept = np.ones(len(calls), bool)
    for own in by_group(calls["thread"], np.arange(len(calls))):
        starts, ends = calls["start"][own], calls["end"][own]
        reach = np.append(starts[:1], np.maximum.accumulate(ends)[:-1])
        is_inner = (ends <= reach) & (starts < reach)
        outer = own[np.maximum.accumulate(np.where(is_inner, 0, np.arange(len(own))))]
        is_kept[own[is_inner]] = is_kept[outer[is_inner & has_work[own]]] = False
    return is_kept | has_work


def _are_captured(calls: Rows, names: list[str]) -> Mask:
    """A launch that a graph captures runs nothing."""
    begins, ends = (
        np.array([name.endswith(suffix) for name in names], bool)[calls["name"]]
        for suffix in ("BeginCapture", "EndCapture")
    )
    last = nearest(calls["process"], begins | ends)
    return np.asarray((last >= 0) & begins[last])


def _made_up(
    calls: Rows, ops: Integers, stand_ins: Rows, streams: Integers, owners: Integers
) -> Rows:
    """Add to `owners` a call for each piece that has none, or shares one that is no graph's."""
    is_first = np.zeros(len(owners), bool)
    is_first[np.unique(owners, return_index=True)[1]] = True
    is_lone = owners < 0
    lacks = is_lone | ~(is_first | (np.append(ops, 0)[owners] == Op.LAUNCH_GRAPH))
    made = np.append(calls, np.zeros(1, HOST))[owners]
    made[is_lone] = stand_ins
    # A stream runs its work in the order of the calls.
    following = nearest(streams, ~is_lone, is_later=True)
    latest = np.where(following < 0, made["start"], made["start"][following])
    made["start"] = np.minimum(made["start"], latest)
    made["end"] = made["start"] + (made["thread"] != NO_THREAD)
    owners[lacks] = len(calls) + np.arange(np.count_nonzero(lacks))
    return np.asarray(made[lacks])


def _stand_ins(calls: Rows, work: Rows) -> Rows:
    """Some versions record no call of the driver. Such a call came after that of a lower number."""
    made = np.zeros(len(work), HOST)
    made["start"], made["process"] = work["start"], work["process"]
    made["thread"], made["status"] = NO_THREAD, MADE_UP
    keys = _keys(calls)
    order = np.argsort(keys, kind="stable")
    at = np.searchsorted(keys[order], _keys(work)) - 1
    inside = np.flatnonzero(at >= 0)
    before = calls[order[at[inside]]]
    fits = (before["process"] == work["process"][inside]) & (before["end"] <= work["start"][inside])
    made["start"][inside[fits]], made["thread"][inside[fits]] = (
        before["end"][fits],
        before["thread"][fits],
    )
    return made


def _keys(rows: Rows) -> Integers:
    return np.asarray(rows["process"] << 40 | rows["correlation"])


def _op_for(work: Rows) -> Integers:
    ops = {Activity.KERNEL: Op.LAUNCH, Activity.GRAPH: Op.LAUNCH_GRAPH, Activity.FILL: Op.FILL}
    return np.select([work["kind"] == kind for kind in ops], list(ops.values()), Op.COPY)


def _split_off_contexts(calls: Rows, ops: Integers, names: list[str], work: Rows) -> Rows:
    """The first call that needs a context makes it. Take that time out of the call."""
    is_slow = calls["end"] - calls["start"] > _CONTEXT_NS
    needs_one = ~np.isin(ops, (Op.OTHER, Op.LOAD_CODE))
    needs_one |= is_slow & np.array([name != "cuInit" for name in names])[calls["name"]]
    contexts = []
    for process in np.unique(calls["process"][needs_one]):
        call = int(np.argmax(needs_one & (calls["process"] == process)))
        end = int(work["start"][work["process"] == process].min(initial=calls["end"][call]))
        # Pinning can take as long by itself.
        if end - calls["start"][call] > _CONTEXT_NS and ops[call] != Op.PIN:
            contexts.append(context := calls[call : call + 1].copy())
            context["end"] = calls["start"][call] = end
    return np.concatenate([calls[:0], *contexts])
