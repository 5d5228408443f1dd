"""Data that is uploaded again just after it was downloaded."""

from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.timeline import SMALL_BYTES
from cudacost.analysis.profiles.waste import Cure, Cured, Scenario
from cudacost.model.profiles import DOWNLOADS, NANOSECOND, UPLOADS, Integers, Mask, Op
from cudacost.model.units import format_size

# A host that took longer than this may have worked on all of the data.
_REWRITING_S_PER_BYTE = 1 / 10e9
_GLANCE_S = 100e-6


class RoundTrips(Cure):
    """Leave it on the GPU."""

    kind = "round_trip"
    label = "round trips"

    @cached_property
    def _pairs(self) -> tuple[Integers, Integers]:
        """Each download, and the upload that is the next copy of its buffer."""
        calls, patterns = self.profile.calls, self.patterns
        copies = np.flatnonzero(calls.did(*UPLOADS, *DOWNLOADS) & (calls.size > SMALL_BYTES))
        keys = calls.size[copies], calls.address[copies], patterns.processes[copies]
        order = np.lexsort(keys)
        down, up = copies[order[:-1]], copies[order[1:]]
        is_pair = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
        is_pair &= calls[down].did(*DOWNLOADS) & calls[up].did(*UPLOADS)
        is_pair &= self.profile.foreign is None  # It does not say which buffer a copy is of.
        is_pair &= calls.device[down] == calls.device[up]
        # With kernels in between, this is a pipeline over more data than the GPU holds at once.
        launched = np.cumsum(calls.are(Op.LAUNCH, Op.LAUNCH_GRAPH))
        is_pair &= launched[up] == launched[down]
        host_s = np.cumsum(patterns.pause) * NANOSECOND
        is_pair &= host_s[up] - host_s[down] < _GLANCE_S + calls.size[up] * _REWRITING_S_PER_BYTE
        return down[is_pair], up[is_pair]

    @cached_property
    def counted(self) -> Mask:
        chosen = np.zeros(len(self.profile.calls), bool)
        chosen[self._pairs[1]] = True
        return chosen & self.patterns.is_repeated(chosen)

    @cached_property
    def _removed(self) -> Mask:
        down, up = self._pairs
        copies = self.counted.copy()
        copies[down[self.counted[up]]] = True
        return copies | (self.patterns.ends_copy & copies[self.patterns.previous])

    def apply(self, scenario: Scenario) -> Cured:
        removed = scenario.among(self._removed)
        cured = scenario.without(removed, np.zeros(len(removed)))
        return Cured(cured, scenario.among(self.counted), removed)

    def describe(self, count: int) -> tuple[str, str]:
        size = format_size(int(np.median(self.profile.calls.size[self.counted])))
        return (
            f"{count:,} uploads of the {size} that had just been downloaded",
            (
                "Keep the data on the GPU, and download it once at the end. If the host reads or "
                "changes a part of it in between, copy only that part."
            ),
        )
