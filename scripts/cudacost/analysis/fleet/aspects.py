"""Which cases say something about a GPU's health, and how much slower is slow."""

from dataclasses import dataclass
from enum import StrEnum

from cudacost.analysis.curves import LEAST_PEAK_BYTES
from cudacost.model.declarations import (
    Dependence,
    dependence_of,
    is_gauge,
    is_gpu_timed,
    is_loopback,
)
from cudacost.model.records import RATE, Case


class Aspect(StrEnum):
    """What a case measures of the hardware."""

    DEVICE = "kernels and memory"
    HOST_LINK = "host link"
    BUSY_HOST_LINK = "host link beside other ranks"
    PAIR = "direct link"

    @property
    def hardware(self) -> "Aspect":
        """The host link is the same link, whoever else uses it."""
        return Aspect.HOST_LINK if self is Aspect.BUSY_HOST_LINK else self


@dataclass(frozen=True, slots=True)
class Floor:
    """The least ratio to the peers that counts: shown by several processes, and by one."""

    several: float
    lone: float


# Among a fleet's many thousand timings, a process or two will now and then be slow.
LEAST_SIGHTINGS = 3
FLOORS = {
    # Healthy H100s differ by up to 6% on some kernels.
    Aspect.DEVICE: Floor(1.08, 1.1),
    # Healthy hosts upload at 34 to 55 GB/s, a ratio of 1.6. Half the lanes, or a generation, is 2.
    Aspect.HOST_LINK: Floor(1.7, 1.8),
    # Two healthy GPUs behind one switch halve each other's rate.
    Aspect.BUSY_HOST_LINK: Floor(3, 3),
    Aspect.PAIR: Floor(1.25, 1.5),
}


def aspect_of(case: Case, *, has_neighbours: bool) -> Aspect | None:
    """Give None for a case in which the host's speed has a part that cannot be told apart."""
    if not (is_gpu_timed(case) and is_gauge(case)):
        return None
    dependence = dependence_of(case)
    if dependence is Dependence.GPU:
        return Aspect.DEVICE
    if _bytes_moved(case) < LEAST_PEAK_BYTES:
        return None
    if dependence is Dependence.HOST_LINK:
        return Aspect.BUSY_HOST_LINK if has_neighbours else Aspect.HOST_LINK
    # A loopback is a copy within the GPU's own memory.
    if case.params.get("src") == case.params.get("dst"):
        return Aspect.DEVICE
    return None if is_loopback(case) else Aspect.PAIR


def is_direct_copy(case: Case) -> bool:
    """Whether the case goes straight from `src` to `dst`, with peer access on."""
    return dependence_of(case) is Dependence.PEER_LINK and is_gauge(case)


def _bytes_moved(case: Case) -> int:
    size = case.params.get("bytes")
    return size if isinstance(size, int) else round((case.value(RATE) or 0) * (case.value() or 0))
