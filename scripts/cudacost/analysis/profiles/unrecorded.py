"""Work that took a stream's time and left no record: why, and how long it must have run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cudacost.model.profiles import SYNC_OPS, WORK_OPS, Activity, Calls, Integers, Op, Profile

_LEAST_LOST = 0.01
_DELAYED_NS = 50_000  # An idle GPU starts work, and a wait for it ends, sooner than this.
_NEVER = 2**62


def with_inferred_work(profile: Profile) -> Profile:
    """Let a prefetch, a host function or a lost launch last until what it held up went on.

    Or else that time would pass for the overhead of the next launch, or of the next wait. A graph
    is lengthened likewise, since the trips of a WHILE node have no records.
    """
    calls = profile.calls
    lacking = calls.are(*WORK_OPS, Op.OCCUPY) & calls.did(Activity.NONE, Activity.GRAPH)
    if not lacking.any():
        return profile
    kind, after, took = calls.kind.copy(), calls.work_after.copy(), calls.work_took.copy()
    for stream in np.unique(calls.stream[lacking]):
        chosen, starts, ends = _inferred(calls, np.flatnonzero(lacking & (calls.stream == stream)))
        new = kind[chosen] == Activity.NONE
        kind[chosen[new]], after[chosen[new]] = (
            Activity.UNRECORDED,
            (starts - calls.start[chosen])[new],
        )
        took[chosen] = ends - calls.start[chosen] - after[chosen]
    return replace(profile, calls=replace(calls, kind=kind, work_after=after, work_took=took))


def _inferred(calls: Calls, lacking: Integers) -> tuple[Integers, Integers, Integers]:
    on_stream = calls.stream == calls.stream[lacking[0]]
    waits = calls.are(Op.SYNC_CONTEXT, Op.SYNC_EVENT) & (calls.context == calls.context[lacking[0]])
    later = np.flatnonzero(waits | on_stream & (~calls.did(Activity.NONE) | calls.are(*SYNC_OPS)))
    following = calls[later]
    is_wait, (work_start, work_end) = following.are(*SYNC_OPS), following.work
    went_on = np.append(np.where(is_wait, following.end, work_start), -_NEVER)
    asked = np.append(np.where(is_wait, following.start, following.end), _NEVER)
    busy_until = np.append(0, np.maximum.accumulate(np.where(is_wait, 0, work_end)))
    # Of several in a row, the first gets all of the time.
    held_up, first = np.unique(np.searchsorted(later, lacking, "right"), return_index=True)
    chosen = lacking[first]
    starts, ends = np.maximum(calls.end[chosen], busy_until[held_up]), went_on[held_up]
    was_delayed = ends - np.maximum(starts, asked[held_up]) > _DELAYED_NS
    return chosen[was_delayed], starts[was_delayed], ends[was_delayed]


def warnings_of_loss(profile: Profile) -> Iterator[str]:
    """Count the launches and copies that lack a record, by the cause that each process shows."""
    calls = profile.calls
    queued = calls.are(*WORK_OPS)
    lost = queued & calls.did(Activity.NONE)
    if np.count_nonzero(lost) <= _LEAST_LOST * np.count_nonzero(queued):
        return
    processes, causes = profile.processes_of(calls), Counter[str]()
    for process in np.unique(processes[lost]):
        own = processes == process
        last_record = np.flatnonzero(own & queued & ~lost).max(initial=-1)
        late = int((own & lost)[last_record + 1 :].sum())
        causes[_why_at_the_end(profile, calls[own], late)] += late
        causes[_WHY_EARLIER] += int((own & lost).sum()) - late
    for cause, count in (+causes).most_common():
        yield (
            f"{count:,} launches and copies have no record from the GPU, because {cause}; "
            "the GPU's share reads low, and savings among them are missed"
        )


_WHY_EARLIER = "the GPU had no memory left for the records, or another profiler took them"


def _why_at_the_end(profile: Profile, calls: Calls, count: int) -> str:
    if profile.stopped_early:
        return "recording stopped before those arrived"
    if not calls.are(Op.EXIT).any():
        return "their process ended abruptly"
    since = np.flatnonzero(calls.are(*WORK_OPS))[-count]
    was_awaited = calls[since:].are(*SYNC_OPS, Op.FREE).any()
    return _WHY_EARLIER if was_awaited else "their process ended without waiting for them"
