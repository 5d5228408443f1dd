"""The part of a run that is analysed: what was recorded, or what lies in a named range."""

from collections import Counter
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from cudacost.analysis.profiles.intervals import Cover
from cudacost.model.errors import CudacostError
from cudacost.model.profiles import BATCHES, WORK_OPS, Activity, Integers, Op, Profile, Spans
from cudacost.model.text import printable

PROFILER_RANGE = "cudaProfilerStart"

_MOST_NAMED = 8


def recorded_part(profile: Profile) -> Profile:
    """Give the run as if it had ended where its records do."""
    if not profile.stopped_early:
        return profile
    calls = profile.calls
    # The GPU's records come late, so the last launches may have none.
    answered = np.flatnonzero(~calls.did(Activity.NONE)).max(initial=0)
    unanswered = calls.are(*WORK_OPS) & (np.arange(len(calls)) > answered)
    if unanswered.any():
        first = int(unanswered.argmax())
        return replace(profile, calls=calls[:first], wall=max(int(calls.start[first]), 1))
    return replace(profile, wall=max(int(calls.end.max()), 1))


def ranges_named(profile: Profile, name: str) -> Spans:
    """Give each time that the program was in it."""
    ranges = profile.spans.only(Activity.RANGE, *BATCHES)
    return ranges[profile.of_places(lambda place: place.name == name)[ranges.place]]


def part_within(profile: Profile, name: str) -> Profile:
    """Keep the calls made in a range, and close up the time between its passes.

    Their work counts even where it runs later. Time that passes while the GPU is busy with work
    from outside does not, so the ranges of a run never add up to more than the run.
    """
    ranges, calls = ranges_named(profile, name), profile.calls
    if not len(ranges):
        raise CudacostError(_missing(profile, name))
    processes, chosen = profile.processes_of(calls), np.zeros(len(calls), bool)
    for process in np.unique(ranges.process):
        own = processes == process
        chosen[own] = Cover.of(ranges[ranges.process == process]).holds(calls.start[own])
    if not (chosen & ~calls.are(Op.BEGIN, Op.EXIT)).any():
        raise CudacostError(f"the program made no CUDA call in the range {name!r}")
    kept = calls[chosen]
    own_work, all_work = Cover(*kept.work), Cover(*calls.work)
    work_or_range = all_work | Cover.of(ranges)

    def closed_up(moments: Integers) -> Integers:
        return own_work.until(moments) + work_or_range.until(moments) - all_work.until(moments)

    start, (work_start, work_end) = closed_up(kept.start), map(closed_up, kept.work)
    spans = profile.spans
    # A sample counts by its moment alone, and stands for as much time as before.
    is_sample, ends = spans.did(Activity.SAMPLE), closed_up(spans.end)
    starts = np.where(is_sample, ends - (spans.end - spans.start), closed_up(spans.start))
    is_inside = np.where(is_sample, closed_up(spans.end + 1) > ends, ends > starts)
    return replace(
        profile,
        calls=replace(
            kept,
            start=start,
            took=closed_up(kept.end) - start,
            work_after=work_start - start,
            work_took=work_end - work_start,
        ),
        spans=replace(spans, start=starts, end=ends)[is_inside],
        wall=max(int(closed_up(np.array([profile.wall]))[0]), 1),
    )


def _missing(profile: Profile, name: str) -> str:
    ranges = profile.spans.only(Activity.RANGE, *BATCHES)
    times = np.bincount(ranges.place, ranges.end - ranges.start + 1)
    longest = Counter({profile.places[at].name: times[at] for at in np.flatnonzero(times)})
    if not longest:
        return (
            f"--within {name!r}: the profile has no range; mark one with NVTX or with "
            "torch.profiler.record_function, and record it again"
        )
    names = dict.fromkeys([*get_close_matches(name, longest), *dict(longest.most_common())])
    listed = ", ".join(repr(printable(each)) for each in list(names)[:_MOST_NAMED])
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return f"--within {name!r}: the profile has no such range; it has {listed}{more}"
