"""Long kernels whose resources or launch alone show a fault."""

from collections.abc import Iterator, Sequence

from cudacost.analysis.explanations.explain import findings_of
from cudacost.analysis.explanations.finding import Evidence
from cudacost.analysis.findings.finding import Kind
from cudacost.analysis.profiles.kernels import launches_of
from cudacost.analysis.profiles.tally import Part
from cudacost.analysis.profiles.waste import UNKNOWN_PLACE, Waste
from cudacost.model.profiles import NANOSECOND, Profile
from cudacost.model.units import format_time

_MOST_KERNELS = 3
_LEAST_SHARE = 0.05
# With no ceiling to hold a kernel against, only what is plain to see is said.
_LEAST_WEIGHT = 0.5
# A profile has no clock. The fastest GPUs have about this one, so it errs towards saying nothing.
_CLOCK_HZ = 2e9


def find(profile: Profile, kernels: Sequence[Part]) -> Iterator[Waste]:
    """Give the first finding of each kernel that takes a good part of the run."""
    for kernel in kernels[:_MOST_KERNELS]:
        facts = profile.facts_of(kernel.name)
        if facts is None or kernel.seconds < _LEAST_SHARE * profile.wall * NANOSECOND:
            continue
        for found in findings_of(Evidence(facts, kernel.seconds, kernel.count, _CLOCK_HZ))[:1]:
            if found.weight >= _LEAST_WEIGHT:
                yield Waste(
                    found.kind,
                    f"kernel {kernel.name}: {found.what}",
                    kernel.count,
                    kernel.where or UNKNOWN_PLACE,
                    f"It ran for {format_time(kernel.seconds)} in all. {found.advice}",
                    stake_s=kernel.seconds * found.weight,
                    shown_as=Kind.TRAP,
                    calls=launches_of(profile, kernel.name),
                )
