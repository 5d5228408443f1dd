"""What a case's numbers mean: the timer behind them, their quantity and their better direction."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cudacost.model.declarations import Better
from cudacost.model.loads import JOULES, SUSTAINED
from cudacost.model.records import CPU_TIME, FLOPS, ITEMS, RATE, TIME, Case, Status
from cudacost.model.units import Quantity


@dataclass(frozen=True, slots=True)
class Timer:
    """How a caption names a timer, and whose clock it reads.

    `others` are the counters in which such a case also holds another timer's time, by that timer.
    """

    words: str
    is_on_gpu: bool
    others: Mapping[str, str] = field(default_factory=dict)


TIMERS: Mapping[str, Timer] = {
    "device": Timer("CUDA events", is_on_gpu=True),
    "kernel": Timer("CUPTI's activity records", is_on_gpu=True),
    "host": Timer("the host's clock", is_on_gpu=False),
    "process": Timer("the host's clock in fresh processes", is_on_gpu=False),
    "nvbench": Timer(
        "nvbench, as the median of cold launches",
        is_on_gpu=True,
        others={"nvbench_mean": "mean_s", "nvbench_batch": "batch_s"},
    ),
    "nvbench_mean": Timer(
        "nvbench, as the mean of cold launches", is_on_gpu=True, others={"nvbench_batch": "batch_s"}
    ),
    "nvbench_batch": Timer("nvbench, as the mean of a batch of launches", is_on_gpu=True),
    "nvbench_cpu": Timer(
        "nvbench, as the median on the host's clock",
        is_on_gpu=False,
        others={"nvbench_cpu_mean": "mean_s"},
    ),
    "nvbench_cpu_mean": Timer("nvbench, as the mean on the host's clock", is_on_gpu=False),
}

_STANDARD = {
    **dict.fromkeys((TIME, CPU_TIME, "p99_s", "host_s"), Quantity.DURATION),
    RATE: Quantity.BANDWIDTH,
}
# The ways in which a case's own time is reported.
TIMES = (TIME, CPU_TIME, "p99_s", "batch_s", "mean_s")
# The metrics that the harness, Google Benchmark and nvbench write by themselves.
_STANDARD_DIRECTIONS = {
    **dict.fromkeys((*TIMES, "host_s", "max_error", SUSTAINED, JOULES), Better.LOWER),
    **dict.fromkeys((RATE, ITEMS, FLOPS, "peak_bandwidth_share", "ceiling_share"), Better.HIGHER),
    **dict.fromkeys(
        ("allocs_per_iter", "max_bytes_used", "total_allocated_bytes", "net_heap_growth"),
        Better.LOWER,
    ),
}
# The percentages that nvbench takes from CUPTI are throughputs, efficiencies and hit rates.
_NVBENCH_PERCENTAGE = re.compile(r"nv/cupti/.*\.pct")


def is_gpu_timed(case: Case) -> bool:
    """Whether the time is known to come from the GPU's own clock."""
    return case.timer in TIMERS and TIMERS[case.timer].is_on_gpu


def gpu_timers_of(case: Case) -> set[str]:
    """Give each of the GPU's timers that some measured repetition used."""
    used = {each.tags.get("timer", "") for each in case.repetitions if each.status is Status.OK}
    return {name for name in used if name in TIMERS and TIMERS[name].is_on_gpu}


def quantity_of(case: Case, metric: str) -> Quantity:
    """Give what one of the case's metrics measures."""
    declared = case.declaration.metrics.get(metric)
    return declared.quantity if declared else _STANDARD.get(metric, Quantity.NUMBER)


def shared_quantity(cases: Sequence[Case], metric: str) -> Quantity:
    """Give the quantity for an axis or a series. Cases that disagree leave a plain number."""
    found = {quantity_of(case, metric) for case in cases if case.value(metric) is not None}
    return found.pop() if len(found) == 1 else _STANDARD.get(metric, Quantity.NUMBER)


def directions_of(case: Case) -> Mapping[str, Better]:
    """Give the counters that are judged. A case may lack some of them."""
    return {name: x.better for name, x in case.declaration.metrics.items() if x.better}


def better_of(case: Case, metric: str) -> Better | None:
    """Give the way in which a metric improves, if the case or the tool that wrote it says."""
    if _NVBENCH_PERCENTAGE.match(metric):
        return Better.HIGHER
    return directions_of(case).get(metric) or _STANDARD_DIRECTIONS.get(metric)
