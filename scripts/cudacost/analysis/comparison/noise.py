"""How noisy each kind of case is taken to be, and which of them the host has a part in."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import quantiles

from cudacost.model.declarations import Dependence
from cudacost.model.loads import JOULES, SUSTAINED
from cudacost.model.metrics import is_gpu_timed, quantity_of
from cudacost.model.records import CPU_TIME, Case

# Below this, a few ticks of the event timer are a percent.
SHORT_KERNEL_S = 20e-6


@dataclass(frozen=True, slots=True)
class Noise:
    """The default threshold, and the factor that two lone processes are taken to stay within."""

    threshold: float
    margin: float
    has_two_speeds: bool = False


STEADY = Noise(0.01, 1.1)
UNKNOWN_NOISE = Noise(0.01, 1.5)
HOST_NOISE = Noise(0.05, 1.5, has_two_speeds=True)
# The clock under a power limit follows the card's heat.
_UNDER_LOAD = Noise(0.03, 1.2)
_SHORT_KERNEL = Noise(0.03, 1.5)
_DEVICE_TRANSFER = Noise(0.03, 1.8, has_two_speeds=True)
_HOST_TRANSFER = Noise(0.05, 1.8, has_two_speeds=True)

# Processes whose own repetitions agreed have still differed by 1.2 times.
_CALM_MARGIN = 1.25
_ENOUGH_REPETITIONS = 9


def host_part(case: Case) -> str:
    """Say how the machine around the GPU enters the time. Empty if it is not known to."""
    if not is_gpu_timed(case):
        return "host-timed" if case.timer else ""
    match case.declaration.dependence:
        case Dependence.GPU:
            return ""
        case Dependence.PEER_LINK:
            return "" if case.declaration.is_loopback else "over a peer link"
        case Dependence.UNKNOWN:
            return "uses memory outside the GPU and declares no depends_on"
        case _:
            return "through the host"


def noise_of(case: Case, metric: str, time_s: float | None = None) -> Noise:
    """Give the noise of a case's metric, where the case takes `time_s` or else its own time."""
    dependence = case.declaration.dependence
    if metric in {SUSTAINED, JOULES} and is_gpu_timed(case):
        return _UNDER_LOAD
    if not quantity_of(case, metric).is_timed:
        return STEADY
    if not case.timer:
        return UNKNOWN_NOISE
    if metric == CPU_TIME:
        return HOST_NOISE
    if not is_gpu_timed(case):
        is_transfer = dependence in {Dependence.HOST_LINK, Dependence.PEER_LINK}
        return _HOST_TRANSFER if is_transfer else HOST_NOISE
    if dependence not in {Dependence.GPU, Dependence.UNKNOWN}:
        return _DEVICE_TRANSFER
    if (time_s or case.value() or 0) < SHORT_KERNEL_S:
        return _SHORT_KERNEL
    return STEADY if dependence is Dependence.GPU else UNKNOWN_NOISE


def calmed(margin: float, processes: Sequence[Sequence[float]]) -> float:
    """Narrow the margin when many repetitions of each process show that its host was calm."""
    calm = _CALM_MARGIN
    for values in processes:
        if len(values) < _ENOUGH_REPETITIONS or min(values) <= 0:
            return margin
        low, *_, high = quantiles(values, n=10, method="inclusive")
        calm *= high / low
    return min(calm, margin)
