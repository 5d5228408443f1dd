"""Waits in a loop, after which the GPU is idle."""

from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.timeline import SMALL_BYTES
from cudacost.analysis.profiles.waste import Cure, Cured, Scenario
from cudacost.model.profiles import DOWNLOADS, SYNC_OPS, Activity, Flag, Library, Mask, Op

_READING_NS = 100_000
_HOW = {
    Library.PYTORCH: "Each .to(device) waits, unless it has non_blocking=True. ",
    Library.THRUST: "Each Thrust call waits, unless it gets thrust::cuda::par_nosync. ",
}


class Synchronisation(Cure):
    """Wait once, at the end."""

    kind = "synchronisation"
    label = "waits"

    @cached_property
    def counted(self) -> Mask:
        """Repeated waits, but none for a large download, which the host plainly needs."""
        calls = self.profile.calls
        syncs = calls.are(*SYNC_OPS)
        order = np.argsort(calls.thread, kind="stable")
        is_sync = syncs[order]
        # A step is some calls of a thread, and the waits that follow them.
        step = np.cumsum(~is_sync & np.roll(is_sync, 1) | (self.patterns.previous[order] == order))
        is_needed = np.zeros(step[-1] + 1, bool)
        is_needed[step[(calls.did(*DOWNLOADS) & (calls.size > SMALL_BYTES))[order]]] = True
        syncs[order[is_needed[step]]] = False
        syncs &= ~(self.patterns.ends_copy & self.patterns.small_copies[self.patterns.previous])
        if (calls.are(Op.ALLOCATE) & calls.have(Flag.MANAGED)).any():
            # No copy shows that the host reads managed memory, but a long pause does.
            syncs[self.patterns.previous[self.patterns.pause > _READING_NS]] = False
        blocks = calls.have(Flag.SYNCHRONOUS) | calls.did(Activity.PAGEABLE_DOWNLOAD)
        chosen = syncs | (self._small_reads & blocks)
        return self.patterns.but_last(chosen & self.patterns.is_repeated(chosen))

    @cached_property
    def _small_reads(self) -> Mask:
        """Downloads of a value or two that the host looks at, such as `.item()` makes."""
        calls = self.profile.calls
        return calls.did(*DOWNLOADS) & (calls.size <= SMALL_BYTES) & ~self.patterns.small_copies

    def apply(self, scenario: Scenario) -> Cured:
        calls, part = scenario.stretch.calls, scenario.stretch.part
        chosen = scenario.among(self.counted)
        # A read goes with the wait for it.
        read = np.zeros(len(calls), bool)
        before = self.patterns.previous[part][chosen] - part.start
        read[before[before >= 0]] = True
        removed = chosen | (read & scenario.among(self._small_reads) & calls.did(*DOWNLOADS))
        return Cured(scenario.without(removed, np.zeros(len(calls))), chosen, removed)

    def describe(self, count: int) -> tuple[str, str]:
        patterns = self.patterns
        reads = self._small_reads | (patterns.ends_copy & self._small_reads[patterns.previous])
        what = f"{count:,} waits that leave the GPU idle"
        if reading := np.count_nonzero(self.counted & reads):
            example = ", as .item() does" if self.patterns.is_python else ""
            return what, (
                f"The host reads a result after {reading:,} of them{example}, so the cure may be "
                "illegal: if the next step depends on that result, the wait must stay. Otherwise "
                "keep the result on the GPU, and read it once at the end."
            )
        return what, (
            "Wait once, at the end: a stream runs its work in order anyway. "
            + _HOW.get(patterns.library(self.counted), "")
            + "The cure is illegal where the host reads a result or refills a buffer afterwards."
        )
