"""Kernels that stall while pages of managed memory come over from the host."""

from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.waste import Cure, Cured, Scenario
from cudacost.model.profiles import NANOSECOND, Activity, Floats, Integers, Mask
from cudacost.model.units import format_size


class Migration(Cure):
    """Prefetch them."""

    kind = "migration"
    label = "migrations"
    margin = 0.4

    def prices_needed(self) -> set[str]:
        return {"upload_per_byte"}

    @cached_property
    def _stalls(self) -> tuple[Floats, Floats]:
        """Each kernel's time until the last page came, and the bytes that came while it ran."""
        calls, pages = self.profile.calls, self.profile.spans.only(Activity.MIGRATION)
        stalls, moved = np.zeros(len(calls)), np.zeros(len(calls))
        for process in np.unique(pages.process):
            own = pages[pages.process == process]
            runs = calls.did(Activity.KERNEL, Activity.GRAPH) & (self.patterns.processes == process)
            kernels = np.flatnonzero(runs)[np.argsort(calls[runs].work[0], kind="stable")]
            starts, ends = calls[kernels].work
            at = np.searchsorted(starts, own.start, side="right") - 1
            during = (at >= 0) & (own.start < np.append(ends, 0)[at])
            at, own = at[during], own[during]
            np.maximum.at(stalls, kernels[at], np.minimum(own.end, ends[at]) - starts[at])
            np.add.at(moved, kernels[at], own.amount)
        return stalls * NANOSECOND, moved

    @cached_property
    def counted(self) -> Mask:
        return np.asarray(self._stalls[1] > 0)

    def weights(self) -> Integers:
        return self.profile.calls.work_took

    def apply(self, scenario: Scenario) -> Cured:
        stall, moved = (each[scenario.stretch.part] for each in self._stalls)
        chosen, timeline, prices = scenario.among(self.counted), scenario.timeline, scenario.prices
        prefetch = np.minimum(prices.round_trip + moved * prices.upload_per_byte, stall)
        return Cured(timeline.where(chosen, work=timeline.work - stall + prefetch), chosen)

    def describe(self, count: int) -> tuple[str, str]:
        moved = format_size(int(self._stalls[1].sum()))
        kernels = "a kernel waits" if count == 1 else f"{count:,} kernels wait"
        return (
            f"{kernels} for {moved} of managed memory to migrate, a page at a time",
            (
                "After the host has written the data, call cudaMemPrefetchAsync on it before the "
                "launch. Or use cudaMalloc and cudaMemcpy."
            ),
        )
