"""Large copies that the driver stages, since their host memory is pageable."""

from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.intervals import Cover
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
        chosen = np.zeros(len(calls), bool)
        for site in np.unique(self.patterns.sites[copies]):
            own = copies[self.patterns.sites[copies] == site]
            gain = (
                calls.took[own].sum() * NANOSECOND - calls.size[own].sum() * prices.upload_per_byte
            )
            chosen[own] = gain > self._host_bytes(own) * prices.pinning_per_byte
        return chosen

    @cached_property
    def _pinned_bytes(self) -> int:
        return self._host_bytes(np.flatnonzero(self.counted))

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
        calls = self.profile.calls[copies]
        starts = calls.address + self.profile.processes_of(calls) * 2**48
        return Cover(starts, starts + calls.size).total
