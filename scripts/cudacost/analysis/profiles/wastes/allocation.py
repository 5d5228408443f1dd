"""Memory that is freed, and then allocated again."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.intervals import Cover
from cudacost.analysis.profiles.timeline import NOTHING, Timeline
from cudacost.analysis.profiles.waste import Cure, Cured, Scenario
from cudacost.model.profiles import (
    ALLOCATING_OPS,
    FREEING_OPS,
    SYNC_OPS,
    Flag,
    Floats,
    Integers,
    Library,
    Mask,
    Op,
)

_ALLOCATORS = {
    Op.ALLOCATE: (
        "cudaMalloc and cudaFree pairs",
        (
            "Allocate once and reuse the buffer, or use cudaMallocAsync with a pool whose "
            "cudaMemPoolAttrReleaseThreshold keeps its memory. cudaFree also waits for the GPU, so "
            "add a wait if the program relied on that."
        ),
    ),
    Op.ALLOCATE_ASYNC: (
        "cudaMallocAsync and cudaFreeAsync pairs",
        (
            "Raise the pool's cudaMemPoolAttrReleaseThreshold. At its default of 0, the pool "
            "gives its memory back at every synchronisation."
        ),
    ),
    Op.PIN: (
        "pinned host buffers made and freed",
        (
            "Pin each buffer once and reuse it. cudaFreeHost also waits for the GPU, so wait for a "
            "buffer's last copy before you fill it again."
        ),
    ),
    Op.MAP: ("cuMemMap and cuMemUnmap pairs", "Keep the memory mapped, and reuse it."),
}
_POOLS = {
    Library.PYTORCH: "Let the pool keep its memory: call no torch.cuda.empty_cache() in the loop.",
    Library.CUPY: "Leave CuPy's pool switched on, and call no free_all_blocks() in the loop.",
    Library.THRUST: (
        "Thrust allocates scratch memory in each call. Make one caching allocator, such as "
        "thrust::mr::disjoint_unsynchronized_pool_resource, and pass thrust::cuda::par(allocator) "
        "to each. Make each device_vector once, outside the loop."
    ),
}


class Allocation(Cure):
    """Reuse the blocks."""

    kind = "allocation"
    label = "allocations"

    @cached_property
    def _chosen(self) -> Mask:
        """Allocations that a block freed earlier by the same code could serve, and those frees."""
        made, freed = self._blocks()
        sites = self.patterns.sites[made]
        events = np.concatenate([made, freed[freed >= 0]])
        event_sites = np.concatenate([sites, sites[freed >= 0]])
        order = np.lexsort((events, event_sites))
        events, event_sites, is_made = events[order], event_sites[order], order < len(made)
        # Where the count of live blocks sets no record, a spare one was there. Each site's
        # count is lifted above the last site's.
        live = np.cumsum(np.where(is_made, 1, -1)) + event_sites * np.int64(2 * len(events))
        is_first = np.diff(event_sites, prepend=-1) != 0
        reuses = is_made & ~is_first & (live <= np.roll(np.maximum.accumulate(live), 1))
        reused = np.bincount(event_sites[reuses], minlength=len(self.profile.places))
        frees = ~is_made
        is_spare = _rank(event_sites[frees]) < reused[event_sites[frees]]
        chosen = np.zeros(len(self.patterns.sites), bool)
        # Without addresses, a library's cudaFree(nullptr) passes for the free of some block.
        fewest = self.patterns.fewest_repeats if self.profile.foreign else 2
        chosen[events[reuses & (reused[event_sites] >= fewest)]] = True
        chosen[events[frees][is_spare & (reused[event_sites[frees]] >= fewest)]] = True
        return chosen & self.patterns.is_curable

    @cached_property
    def counted(self) -> Mask:
        return self._chosen & self.profile.calls.are(*ALLOCATING_OPS)

    def apply(self, scenario: Scenario) -> Cured:
        calls, prices = scenario.stretch.calls, scenario.prices
        chosen = scenario.among(self._chosen)
        timeline = _unlocked(scenario, chosen)
        # The default pool gives its memory back in the next wait.
        trims = calls.are(*SYNC_OPS) & self._chosen[self.patterns.previous[scenario.stretch.part]]
        pooled = np.minimum(timeline.cost, prices.pooled_allocation)
        cured = timeline.where(chosen, cost=pooled, awaits=NOTHING)
        cured = cured.where(trims, tail=np.minimum(timeline.tail, prices.round_trip))
        return Cured(cured, chosen, removed=chosen)

    def describe(self, count: int) -> tuple[str, str]:
        calls = self.profile.calls
        times = {op: calls.took[self._chosen & calls.are(op)].sum() for op in ALLOCATING_OPS}
        used = [op for op in sorted(times, key=times.__getitem__, reverse=True) if times[op]]
        pairs, advice = _ALLOCATORS[used[0]]
        if used[0] is not Op.PIN:
            advice = _POOLS.get(self.patterns.library(self.counted), advice)
        what = pairs if len(used) == 1 else "allocations that were freed again"
        return f"{count:,} {what}", advice

    def _blocks(self) -> tuple[Integers, Integers]:
        """Give each allocation, and its free or -1."""
        calls = self.profile.calls
        allocates = calls.are(*ALLOCATING_OPS) & ~calls.have(Flag.OUT_OF_MEMORY)
        events = np.flatnonzero(allocates | calls.are(*FREEING_OPS))
        is_made = allocates[events]
        process = self.patterns.processes[events]
        # Another thread can have an address again as soon as its free has started.
        moment = calls.start[events] + np.where(is_made, calls.took[events], 0)
        order = np.lexsort((moment, calls.address[events], process))
        events, is_made, process = events[order], is_made[order], process[order]
        address = calls.address[events]
        is_freed = np.roll(~is_made, -1) & (np.roll(address, -1) == address)
        is_freed &= np.roll(process, -1) == process
        is_freed[-1:] = False
        return events[is_made], np.where(is_freed, np.roll(events, -1), -1)[is_made]


def _unlocked(scenario: Scenario, holders: Mask) -> Timeline:
    """Take out of other threads' calls the time in which these held the driver's lock."""
    calls, prices, timeline = scenario.stretch.calls, scenario.prices, scenario.timeline
    processes, ends = scenario.stretch.processes, calls.end
    held = np.zeros(len(calls))
    for process in np.unique(processes[holders]):
        own = processes == process
        locked = Cover(calls.start[own & holders], ends[own & holders])
        held[own] = locked.seconds_within(calls.start[own], ends[own])

    def less(seconds: Floats, usual: float) -> Floats:
        return np.maximum(seconds - held, np.minimum(seconds, usual))

    return replace(
        timeline,
        cost=less(timeline.cost, prices.launch),
        latency=less(timeline.latency, prices.launch),
        spacing=less(timeline.spacing, prices.between_kernels),
        tail=less(timeline.tail, prices.round_trip),
    )


def _rank(groups: Integers) -> Integers:
    """Number the members of each group from 0. The groups are in order."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)
