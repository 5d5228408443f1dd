"""Large copies that the driver stages, since their host memory is pageable."""

from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.intervals import Cover
from cudacost.analysis.profiles.steps import NO_STEP
from cudacost.analysis.profiles.timeline import NOTHING, SMALL_BYTES
from cudacost.analysis.profiles.waste import Cure, Cured, Scenario
from cudacost.model.profiles import (
    NANOSECOND,
    PAGEABLE,
    UPLOADS,
    Flag,
    Integers,
    Library,
    Mask,
    Prices,
)
from cudacost.model.units import format_size

_HOW = {
    Library.PYTORCH: "made once with pin_memory=True, which a DataLoader takes too",
    Library.CUPY: "allocated once with cupyx.empty_pinned",
    Library.JAX: "or put the data on the GPU once with jax.device_put",
    Library.THRUST: "with one cudaHostRegister of each host_vector's data",
}


class PageableCopy(Cure):
    """Pin the memory."""

    kind = "pageable_copy"
    label = "pageable copies"

    @cached_property
    def counted(self) -> Mask:
        """Large copies of pageable memory, from the places where pinning it would pay."""
        calls, prices = self.profile.calls, self.profile.prices or Prices()
        copies = np.flatnonzero(
            calls.did(*PAGEABLE) & (calls.size > SMALL_BYTES) & self.patterns.is_curable
        )
        if self.profile.foreign:
            copies = copies[self._are_reused(copies)]
        chosen = np.zeros(len(calls), bool)
        for site in np.unique(self.patterns.sites[copies]):
            own = copies[self.patterns.sites[copies] == site]
            gain = (
                calls.took[own].sum() * NANOSECOND - calls.size[own].sum() * prices.upload_per_byte
            )
            pinning = self._host_bytes(own) * prices.pinning_per_byte
            chosen[own] = gain > pinning * (not self.profile.is_excerpt)
        return chosen

    @cached_property
    def _pinned_bytes(self) -> int:
        return self._host_bytes(np.flatnonzero(self.counted))

    def prices_needed(self) -> set[str]:
        is_upload = self.profile.calls.did(*UPLOADS)[self.counted]
        ways = {"upload_per_byte" if each else "download_per_byte" for each in np.unique(is_upload)}
        return ways if self.profile.is_excerpt else ways | {"pinning_per_byte"}

    def cost_s(self, prices: Prices, /) -> float:
        return self._pinned_bytes * prices.pinning_per_byte

    def apply(self, scenario: Scenario) -> Cured:
        calls, prices, timeline = scenario.stretch.calls, scenario.prices, scenario.timeline
        chosen = scenario.among(self.counted)
        is_upload, blocks = calls.did(*UPLOADS), calls.have(Flag.SYNCHRONOUS)
        work = np.where(
            is_upload,
            prices.small_upload + calls.size * prices.upload_per_byte,
            prices.small_download + calls.size * prices.download_per_byte,
        )
        cured = timeline.where(
            chosen, cost=prices.launch, latency=0, spacing=prices.between_kernels, work=work, tail=0
        )
        return Cured(cured.where(chosen & ~blocks, awaits=NOTHING), chosen)

    def describe(self, count: int) -> tuple[str, str]:
        noun = self.patterns.direction(self.counted, count)
        moved = format_size(int(self.profile.calls.size[self.counted].sum()))
        pinned = format_size(self._pinned_bytes)
        how = _HOW.get(self.patterns.library(self.counted), "allocated once with cudaMallocHost")
        return (
            f"{count:,} {noun} of pageable memory, {moved} in all",
            (
                f"Keep the host's {pinned} in pinned memory, {how}. An "
                "asynchronous copy then returns at once, so wait before you touch its buffer."
            ),
        )

    def _host_bytes(self, copies: Integers) -> int:
        """Count the distinct bytes of host memory that some copies touch."""
        if self.profile.foreign:
            return int(self._buffers(copies)[0][:, 1].sum())
        calls = self.profile.calls[copies]
        starts = calls.address + self.profile.processes_of(calls) * 2**48
        return Cover(starts, starts + calls.size).total

    def _are_reused(self, copies: Integers) -> Mask:
        """With no addresses, a copy that each step repeats is taken to be of one buffer."""
        _, which, counts = self._buffers(copies)
        loop = self.patterns.loop
        is_in_step = loop.step[copies] != NO_STEP if loop else np.zeros(len(copies), bool)
        in_steps = np.bincount(which, is_in_step, minlength=len(counts))
        return np.asarray(((counts >= self.patterns.fewest_repeats) & (in_steps > 1))[which])

    def _buffers(self, copies: Integers) -> tuple[Integers, Integers, Integers]:
        """Give each place and size, the one of each copy, and how many copies each has."""
        keys = np.column_stack([self.patterns.sites[copies], self.profile.calls.size[copies]])
        buffers, which, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        return buffers, which.ravel(), counts
