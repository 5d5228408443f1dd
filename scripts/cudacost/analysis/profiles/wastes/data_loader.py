"""A data loader that cannot keep up with the GPU."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.batches import Batches, with_pace
from cudacost.analysis.profiles.timeline import NOTHING, Timeline
from cudacost.analysis.profiles.waste import Cure, Cured, Scenario
from cudacost.model.profiles import NANOSECOND, UNKNOWN_WORKERS, Activity, Doing, Mask, Prices
from cudacost.model.units import format_time

_WORKER_START_S = 0.05
_MOST_WORKERS = 16
_MOSTLY = 0.9


class DataLoader(Cure):
    """Give it more workers."""

    kind = "data_loader"
    label = "waits for data"
    margin = 0.4
    needs_own_tracer = True  # For the workers and the cores.

    @cached_property
    def _workers(self) -> int:
        """Enough to make a batch in the time that the rest of a step takes, if there are cores."""
        batches = self.patterns.batches
        if batches.workers == UNKNOWN_WORKERS or len(batches.call) < self.patterns.fewest_repeats:
            return 0
        if batches.was_ready.mean() > _MOSTLY:
            return 0
        lag = min(max(batches.workers, 1), len(batches.call) - 1)
        starts = self.profile.calls.start[batches.call] * NANOSECOND
        period = float(np.median(starts[lag:] - starts[:-lag])) / lag
        wait = float(np.median(np.convolve(batches.wait, np.ones(lag) / lag, "valid")))
        making = period * batches.workers if batches.workers else wait
        needed = math.ceil(making / (max(period - wait, 0) + batches.handover_s)) + 1
        cores = needed if self.profile.foreign else self.profile.cpus - 1
        return min(needed, cores, _MOST_WORKERS)

    @cached_property
    def counted(self) -> Mask:
        chosen = np.zeros(len(self.profile.calls), bool)
        chosen[self.patterns.batches.call] = True
        return chosen

    @cached_property
    def where(self) -> str:
        samples = self.profile.spans.only(Activity.SAMPLE)
        is_loading = self.profile.of_places(lambda place: place.doing is Doing.LOADING_DATA)
        times = np.bincount(samples.place[is_loading[samples.place]])
        return self.profile.places[times.argmax()].where if len(times) else ""

    def occurrences(self) -> int:
        return int(np.count_nonzero(~self.patterns.batches.was_ready))

    def cost_s(self, _prices: Prices, /) -> float:
        return max(self._workers - self.patterns.batches.workers, 0) * _WORKER_START_S

    def apply(self, scenario: Scenario) -> Cured:
        timeline, batches = scenario.timeline, self.patterns.batches.among(scenario.stretch.part)
        changed = scenario.among(self.counted)
        if batches.workers == UNKNOWN_WORKERS:
            halved = replace(timeline, pace=timeline.pace / 2)
            return Cured(_halved(halved, batches) if self.profile.foreign else halved, changed)
        if self._workers <= batches.workers:
            return Cured(timeline, changed)
        if batches.workers:
            is_paced = timeline.paced_by != NOTHING
            pace = timeline.pace * batches.workers / self._workers
            return Cured(timeline.where(is_paced, pace=pace), changed)
        return Cured(with_pace(timeline, batches, 1, batches.wait[1:] / self._workers), changed)

    def describe(self, count: int) -> tuple[str, str]:
        batches = self.patterns.batches
        what = f"{count:,} waits for the data loader, of {format_time(batches.wait.mean())} each"
        if batches.workers == UNKNOWN_WORKERS:
            return what, "Double the DataLoader's num_workers, if the machine has cores to spare."
        return what, (
            f"Give the DataLoader num_workers={self._workers}, where it has {batches.workers}, and "
            "persistent_workers=True. Or prepare the data once, before the loop."
        )


def _halved(timeline: Timeline, batches: Batches) -> Timeline:
    """Too few batches show no pace, and their waits stand for it."""
    starved = ~batches.was_ready & (timeline.paced_by[batches.call] == NOTHING)
    gap = timeline.gap.copy()
    gap[batches.call[starved]] -= np.minimum(batches.wait / 2, gap[batches.call])[starved]
    return replace(timeline, gap=gap)
