"""A profile becomes a breakdown of its time, and findings with the most at stake first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cudacost.analysis.profiles.breakdown import breakdown_of
from cudacost.analysis.profiles.kernels import kernels_of
from cudacost.analysis.profiles.narrowing import (
    PROFILER_RANGE,
    part_within,
    ranges_named,
    recorded_part,
)
from cudacost.analysis.profiles.patterns import Patterns
from cudacost.analysis.profiles.savings import savings_of
from cudacost.analysis.profiles.stretches import MOST_REPLAYED, stretches_of
from cudacost.analysis.profiles.tally import Part
from cudacost.analysis.profiles.unrecorded import warnings_of_loss, with_inferred_work
from cudacost.analysis.profiles.waste import Cure, Waste
from cudacost.analysis.profiles.wastes import (
    allocation,
    data_loader,
    host_memory,
    jit,
    launches,
    migration,
    new_shapes,
    out_of_memory,
    pageable_copy,
    round_trips,
    slow_kernels,
    small_copies,
    start_up,
    synchronisation,
)
from cudacost.model.grouping import multimap
from cudacost.model.profiles import NANOSECOND, Profile

_CURES: tuple[type[Cure], ...] = (
    start_up.StartUp,
    jit.Jit,
    data_loader.DataLoader,
    new_shapes.NewShapes,
    allocation.Allocation,
    round_trips.RoundTrips,
    pageable_copy.PageableCopy,
    small_copies.SmallCopies,
    migration.Migration,
    synchronisation.Synchronisation,
    launches.Launches,
)


@dataclass(frozen=True, slots=True)
class Step:
    """The mean of the loop's steady steps."""

    count: int
    steady: int  # Those after the warm-up that have about the usual calls.
    seconds: float
    untraced_s: float
    where: str
    set_up_s: float  # All that comes before the first steady step.


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """All that is said about a profile. Its times and shares are of `extent`."""

    profile: Profile
    patterns: Patterns  # Of the part that `extent` names, whose calls the findings number.
    within: str
    wall_s: float
    untraced_wall_s: float
    breakdown: Sequence[Part]
    kernels: Sequence[Part]
    step: Step | None
    findings: Sequence[Waste]
    warnings: Sequence[str]
    occurrences: Mapping[str, int]  # Of each kind, also where it costs too little for a finding.

    @property
    def extent(self) -> str:
        """What its shares are of."""
        if self.within:
            return "the range"
        if self.profile.foreign:
            return "the trace"
        return "the recorded part" if self.profile.stopped_early else "the run"

    def share_of(self, *kinds: str) -> float:
        """Give the share of some kinds of part."""
        return sum(part.seconds for part in self.breakdown if part.kind in kinds) / self.wall_s


def diagnose(whole: Profile, within: str | None = None) -> Diagnosis:
    """Analyse a profile, or one range of it. By default that is the profiler's, if it has one."""
    recorded = recorded_part(whole)
    warnings = list(_warnings(recorded))
    profile = with_inferred_work(recorded)
    if within is None:
        within = PROFILER_RANGE if _is_profiled(profile) else ""
    if within:
        profile = part_within(profile, within)
    patterns, wall_s = Patterns(profile), profile.wall * NANOSECOND
    breakdown, stretches = breakdown_of(patterns), stretches_of(patterns)
    tracing = sum((each.weight * each.tracing for each in stretches), np.zeros(2))
    untraced_s = float(max(wall_s - tracing[0] - profile.calls.own[-1] * NANOSECOND, 0))
    step = _step(patterns, breakdown, float(tracing[1]))
    cures = [cure(patterns) for cure in _CURES]
    findings = list(savings_of(cures, patterns, stretches, untraced_s))
    # No replay can tell what curing these would save.
    kernels = kernels_of(patterns)
    findings += (*host_memory.find(profile), *out_of_memory.find(whole))
    findings += slow_kernels.find(profile, kernels)
    findings.sort(key=lambda finding: -finding.stake_s)
    if profile.is_excerpt and not step:
        warnings.append("the trace shows no loop, which most findings need; record several steps")
    if len(profile.calls) > MOST_REPLAYED:
        warnings.append(
            f"{MOST_REPLAYED:,} of the {len(profile.calls):,} calls were replayed, in stretches "
            "from all over the run, so the savings and the count of launches are estimates from a "
            "sample"
        )
    by_kind = multimap((each.kind, each.count) for each in findings)
    occurrences = {kind: sum(counts) for kind, counts in by_kind.items()}
    occurrences |= {cure.kind: cure.occurrences() for cure in cures}
    return Diagnosis(
        whole,
        patterns,
        within,
        wall_s,
        untraced_s,
        breakdown,
        kernels,
        step,
        findings,
        warnings,
        occurrences,
    )


def _is_profiled(profile: Profile) -> bool:
    ranges, starts = ranges_named(profile, PROFILER_RANGE), profile.calls.start
    return bool((np.searchsorted(starts, ranges.end) > np.searchsorted(starts, ranges.start)).any())


def _step(patterns: Patterns, breakdown: Sequence[Part], tracing_s: float) -> Step | None:
    if (loop := patterns.loop) is None:
        return None
    profile, seconds = patterns.profile, sum(part.loop_s for part in breakdown)
    first = int(loop.is_steady.argmax())
    return Step(
        loop.count,
        loop.steady,
        seconds / loop.steady,
        max(seconds - tracing_s, 0) / loop.steady,
        profile.places[loop.place].where.removeprefix("after "),
        float(profile.calls.start[first] - patterns.pause[first]) * NANOSECOND,
    )


def _warnings(profile: Profile) -> Iterator[str]:
    yield from profile.warnings
    if profile.status < 0:
        yield f"the program was killed by signal {-profile.status}; this is what came before"
    if not profile.prices:
        yield "there are no prices, so no saving is predicted"
    yield from warnings_of_loss(profile)
