"""The waits for PyTorch's data loader, whose workers go at their own pace."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cudacost.analysis.profiles.intervals import Cover
from cudacost.analysis.profiles.timeline import Timeline
from cudacost.model.profiles import (
    BATCHES,
    NANOSECOND,
    UNKNOWN_WORKERS,
    UPLOADS,
    Activity,
    Calls,
    Flag,
    Floats,
    Integers,
    Library,
    Mask,
)

if TYPE_CHECKING:
    from cudacost.analysis.profiles.patterns import Patterns

# About what taking a finished batch from a worker costs, where the profile does not show it.
_HANDOVER_S = 0.6e-3
_FEWEST = 8


@dataclass(frozen=True, slots=True)
class Batches:
    """Each is known by the first call that follows the wait for it."""

    call: Integers
    wait: Floats
    was_ready: Mask
    workers: int
    handover_s: float = _HANDOVER_S

    def among(self, part: slice) -> "Batches":
        """Keep those of a stretch, and number their calls from its start."""
        inside = (part.start <= self.call) & (self.call < part.stop)
        call, wait, was_ready = self.call[inside], self.wait[inside], self.was_ready[inside]
        return replace(self, call=call - part.start, wait=wait, was_ready=was_ready)


def batches_of(patterns: "Patterns") -> Batches:
    """Give those of the loader that the program waits for most."""
    profile, calls = patterns.profile, patterns.profile.calls
    waits = profile.spans.only(*BATCHES)
    if len(waits):
        counts, which = np.unique(waits.amount, return_inverse=True)
        workers = int(counts[np.bincount(which, waits.end - waits.start).argmax()])
        waits = waits[waits.amount == workers]
        waits = waits[waits.process == np.bincount(waits.process).argmax()]
        own = np.flatnonzero(patterns.processes == waits.process[0])
        pauses = calls.start[own] - patterns.pause[own], calls.start[own]
        seconds = Cover.of(waits).seconds_within(*pauses)
        was_ready = Cover.of(waits.only(Activity.BATCH)).seconds_within(*pauses)[seconds > 0] == 0
        own, seconds = own[seconds > 0], seconds[seconds > 0]
        handover_s = float(np.median(seconds[was_ready])) if was_ready.any() else _HANDOVER_S
        return Batches(own, seconds, was_ready, workers, handover_s)
    # With no ranges, a thread that sleeps before an upload in each step waits for workers.
    asleep = calls.did(*UPLOADS) & calls.have(Flag.SLEPT)
    asleep &= patterns.pause * NANOSECOND > 4 * _HANDOVER_S
    asleep &= patterns.is_repeated(asleep) & (patterns.library(asleep) is Library.PYTORCH)
    chosen = np.flatnonzero(asleep & ~profile.spans.did(Activity.SAMPLE).any())
    return Batches(
        chosen, patterns.pause[chosen] * NANOSECOND, np.zeros(len(chosen), bool), UNKNOWN_WORKERS
    )


def paced(timeline: Timeline, calls: Calls, batches: Batches) -> Timeline:
    """Where workers fall behind, a quicker step only waits longer for the next batch."""
    lag = max(batches.workers, 1)
    if batches.workers == 0 or len(batches.call) < _FEWEST + lag:
        return timeline
    pace = (calls.start[batches.call[lag:]] - calls.end[batches.call[:-lag]]) * NANOSECOND
    # A far longer one holds the end of an epoch.
    is_starved = ~batches.was_ready[lag:] & (pace < 3 * np.median(pace))
    is_starved &= batches.wait[lag:] > batches.handover_s
    return with_pace(timeline, batches, lag, np.where(is_starved, pace, 0))


def with_pace(timeline: Timeline, batches: Batches, lag: int, pace: Floats) -> Timeline:
    """In place of its wait, let each batch with a pace follow the one `lag` before it no sooner."""
    chosen = np.flatnonzero(pace)
    later, wait = batches.call[chosen + lag], batches.wait[chosen + lag]
    gap, paced_by, paces = timeline.gap.copy(), timeline.paced_by.copy(), timeline.pace.copy()
    gap[later] = np.maximum(gap[later] - wait, 0) + batches.handover_s
    paced_by[later], paces[later] = batches.call[chosen], pace[chosen]
    return replace(timeline, gap=gap, paced_by=paced_by, pace=paces)
