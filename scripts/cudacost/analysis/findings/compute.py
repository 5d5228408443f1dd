"""What the GPU computes in each type, and what the power limit takes from that."""

from collections.abc import Iterator

from cudacost.analysis.comparison.sides import side_of
from cudacost.analysis.findings.finding import Finding, Kind
from cudacost.analysis.findings.measured import Measured, evidence, gap_of
from cudacost.model.loads import SUSTAINED, slowing_of
from cudacost.model.records import FLOPS, RATE, TIME, Case
from cudacost.model.text import counted
from cudacost.model.units import Quantity, format_number, format_time, format_value

_CORES = {"compute/fma": "plain cores", "compute/matmul": "tensor cores"}


def arithmetic_name(case: Case) -> str:
    """Give `bf16 on tensor cores`, or nothing for a case that is no compute ceiling."""
    is_ceiling = case.declaration.is_built_in and case.stem in _CORES and "type" in case.params
    return f"{case.params['type']} on {_CORES[case.stem]}" if is_ceiling else ""


def ceilings(measured: Measured) -> Iterator[Finding]:
    """Each type's rate, and the work on a byte that it takes to reach it."""
    ours = (case for stem in _CORES for case in measured.having(stem) if arithmetic_name(case))
    if not (rates := [(case, rate) for case in ours if (rate := case.value(FLOPS))]):
        return
    lead, rate = next(((x, rate) for x, rate in rates if x.params["type"] == "bf16"), rates[0])
    bandwidth = max((x.value(RATE) or 0 for x in measured.having("compute/intensity")), default=0)
    action = "Give a kernel's bytes and operations to see its share of the ceiling."
    if bandwidth:
        needed = format_number(rate / bandwidth)
        action = f"A kernel with under {needed} operations for each byte waits for memory instead."
    yield Finding(
        "arithmetic",
        Kind.FACT,
        _rate(rate),
        f"A burst of {arithmetic_name(lead)} reaches {_rate(rate)}",
        action,
        tuple(f"{arithmetic_name(case)}: {_rate(each)}." for case, each in rates),
        evidence(*(case for case, _ in rates), metric=FLOPS),
        see="roofline",
    )


def power_limit(measured: Measured) -> Iterator[Finding]:
    """The cases whose time would mislead about a long job."""
    cases = side_of(measured.run.label, [measured.run]).cases.values()
    slowed = [
        case
        for case in cases
        if slowing_of(case) > 0 and gap_of(case.values(SUSTAINED), case.values(), [case]).is_clear
    ]
    if not slowed:
        return
    worst = max(slowed, key=slowing_of)
    burst, sustained = (format_time(worst.value(x) or 0) for x in (TIME, SUSTAINED))
    yield Finding(
        "power_limit",
        Kind.TRAP,
        f"{slowing_of(worst):.0%}",
        f"Steady load slows {counted(len(slowed), 'case')}, and {worst.name} most: "
        f"from {burst} to {sustained}",
        "Plan a long job by sustained_s. The time is of a burst, before the power limit bites.",
        evidence=evidence(worst) + evidence(worst, metric=SUSTAINED),
        see="steady_load",
    )


def _rate(flops: float) -> str:
    return format_value(Quantity.FLOPS, flops)
