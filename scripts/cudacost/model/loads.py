"""What a case took under steady load, beside its time, which is that of a burst."""

from collections.abc import Iterable, Mapping

from cudacost.model.records import FLOPS, ITEMS, RATE, TIME, Case
from cudacost.model.text import counted

SUSTAINED, JOULES, CLOCK = "sustained_s", "joules", "sustained_mhz"
NO_ENERGY = {
    "shared": "another process was using the GPU",
    "no_counter": "NVML has no energy counter for this GPU",
    "prepare": "it would include that of preparing each call",
    "several_gpus": "the case uses several GPUs",
}

_PREFIX = "load:"
_OF_BURSTS = {TIME, RATE, FLOPS, ITEMS, "ceiling_share", "p99_s", "busy_s"}
_NOTABLE = 0.03


def is_of_curve(counter: str) -> bool:
    """Tell whether a counter is a call's time after so many milliseconds of load."""
    return counter.startswith(_PREFIX) and counter.removeprefix(_PREFIX).isdecimal()


def is_load_time(metric: str) -> bool:
    """Tell whether a time is of steady load, and so need not come from the case's own timer."""
    return metric == SUSTAINED or is_of_curve(metric)


def curve_in(counters: Mapping[str, float]) -> dict[float, str]:
    """Give those counters by their seconds of load, which rise."""
    found = ((int(x.removeprefix(_PREFIX)) / 1000, x) for x in counters if is_of_curve(x))
    return dict(sorted(found))


def load_seconds(counters: Mapping[str, float]) -> float:
    """Give how long a case ran under load, or 0."""
    return max(curve_in(counters), default=0)


def time_after(seconds: float, counters: Mapping[str, float]) -> float | None:
    """Give a call's time after so much load, if there was that much."""
    return next((counters[name] for at, name in curve_in(counters).items() if at >= seconds), None)


def slowing_of(case: Case) -> float:
    """Give the share by which steady load lengthens the time, or 0."""
    burst, sustained = case.value(), case.value(SUSTAINED)
    return sustained / burst - 1 if burst and sustained else 0


def burst_note(case: Case) -> str:
    """Mark a time beside which the case has a sustained one."""
    return "a burst" if case.value(SUSTAINED) else ""


def which_time(cases: Iterable[Case], metric: str = TIME) -> str:
    """Say whether timed figures are bursts, where that makes a difference."""
    if is_load_time(metric) or metric in {JOULES, CLOCK}:
        return "Measured under steady load."
    slowed = [(case.name, share) for case in cases if (share := slowing_of(case)) > _NOTABLE]
    if not slowed or metric not in _OF_BURSTS:
        return ""
    names, shares = map(set, zip(*slowed, strict=True))
    most = "up to " * (len(shares) > 1) + f"{max(shares):.0%}"
    return f"Measured in bursts. Steady load slows {counted(len(names), 'case')} by {most}."
