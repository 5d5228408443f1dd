"""A timed run and a patched run of one case, as each kernel's findings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cudacost.analysis.explanations import from_counts, from_facts
from cudacost.analysis.explanations.finding import Evidence, KernelFinding, Reason
from cudacost.model.accesses import CaseAccesses, KernelAccesses
from cudacost.model.kernel_facts import WORD, KernelFacts, NamedKernel, launched_in
from cudacost.model.kernels import kernels_in
from cudacost.model.marks import explained
from cudacost.model.records import TIME, Repetition, Status
from cudacost.model.text import enumerated

_RULES = (
    from_counts.uncoalesced,
    from_counts.bank_conflicts,
    from_counts.divergence,
    from_facts.spills,
    from_facts.thin_blocks,
    from_facts.small_grid,
    from_facts.occupancy,
)
_COUNTED = frozenset({Reason.UNCOALESCED, Reason.BANK_CONFLICTS})
_AT_CEILING = 0.85
_LEAST_WEIGHT = 0.15
# What a case declares is then taken to be this kernel's work.
_DOMINANT = 0.95
_READ, _CLOCK = "explain:read:", "explain:clock_hz"
_UNSEEN = {"wgmma": "wgmma", "bulk_copy": "bulk copies", "texture": "textures or surfaces"}


@dataclass(frozen=True, slots=True)
class ExplainedKernel:
    """All launches of one name. `bound` is memory, or a kind of arithmetic.

    `limits` says what could not be seen, each with its remedy.
    """

    name: str
    seconds: float
    launches: int
    facts: KernelFacts
    ceiling_share: float | None
    bound: str
    is_share_counted: bool  # Its bytes were counted, and not declared.
    accesses: KernelAccesses | None
    findings: Sequence[KernelFinding]
    limits: Sequence[str]


@dataclass(frozen=True, slots=True)
class ExplainedCase:
    """The longest kernel comes first. `remarks` are about the case as a whole."""

    name: str
    status: Status
    seconds: float | None
    kernels: Sequence[ExplainedKernel]
    remarks: Sequence[str]


def explain_case(name: str, timed: Repetition, patched: CaseAccesses) -> ExplainedCase:
    """Join a run under the kernel timer with the counts."""
    if timed.status is not Status.OK:
        return ExplainedCase(name, timed.status, None, (), [timed.message])
    times = kernels_in(timed.metrics).seconds
    launched = launched_in(timed.tags.get(WORD, ""))
    named = [x for x in (launched.by_name.values() if launched else ()) if times.get(x.name)]
    kernels = [_explained(each, timed, patched) for each in named]
    kernels.sort(key=lambda each: -each.seconds)
    remarks = [f"disturbed: {explained(mark)}" for mark in timed.disturbances]
    if timed.tags.get("bound") == "unknown":
        remarks.append("no ceiling could be measured, as on a GPU that is shared or full")
    if not kernels:
        remarks.append("it launches no kernel")
    elif patched.obstacle:
        remarks.append(f"no accesses were counted: {patched.obstacle}")
    return ExplainedCase(name, Status.OK, timed.metrics[TIME], kernels, remarks)


def findings_of(kernel: Evidence) -> list[KernelFinding]:
    """Give what is likely to cost most first, and leave out what costs little."""
    found = [each for rule in _RULES for each in rule(kernel)]
    # Occupancy is the weakest evidence, so it yields to what the counts explain.
    counted = max((each.weight for each in found if each.kind in _COUNTED), default=0)
    left = 1 - min(counted, 1) / 2
    found = [replace(x, weight=x.weight * left) if x.kind is Reason.OCCUPANCY else x for x in found]
    costly = (each for each in found if min(each.weight, kernel.gap) >= _LEAST_WEIGHT)
    return sorted(costly, key=lambda each: -each.weight)


def new_finding(before: ExplainedCase, after: ExplainedCase) -> str:
    """Name the finding whose likely cost has grown most, if that is a good part of the slowdown."""
    earlier, later = _costs(before), _costs(after)
    growth = {kind: cost - earlier.get(kind, 0) for kind, cost in later.items()}
    kind = max(growth, key=growth.__getitem__, default=None)
    if kind is None or growth[kind] < _LEAST_WEIGHT * (
        (after.seconds or 0) - (before.seconds or 0)
    ):
        return ""
    alike = ((x.seconds * f.weight, f) for x in after.kernels for f in x.findings if f.kind is kind)
    _, found = max(alike, key=lambda each: each[0])
    return f"{kind.words}{f' at {found.where}' * bool(found.where)}: {found.what}"


def _costs(case: ExplainedCase) -> dict[Reason, float]:
    costs: dict[Reason, float] = defaultdict(float)
    for kernel in case.kernels:
        for kind, weight in {each.kind: each.weight for each in kernel.findings}.items():
            if kind is not Reason.AT_CEILING:
                costs[kind] += kernel.seconds * weight
    return costs


def _explained(kernel: NamedKernel, timed: Repetition, patched: CaseAccesses) -> ExplainedKernel:
    times = kernels_in(timed.metrics).seconds
    seconds, reads = times[kernel.name], _reading_times(timed.metrics)
    namesakes = [each for each in patched.kernels if each.name == kernel.name]
    accesses = _of_same_code(kernel, namesakes)
    # With `repeats`, times are of one repeat, and counts of them all.
    repeats = timed.metrics.get("batch", 1)

    share, bound, is_counted = None, "", False
    if "ceiling_share" in timed.metrics and seconds >= _DOMINANT * sum(times.values()):
        share = timed.metrics["ceiling_share"] * timed.metrics[TIME] / seconds
        bound = timed.tags.get("ceiling", "memory")
    elif accesses and reads and not accesses.unseen and repeats == 1:
        least = accesses.launches * _least_time(accesses.distinct_bytes / accesses.launches, reads)
        share, bound, is_counted = least / seconds, "memory", True
    if "above_peak" in timed.disturbances and not is_counted:
        share, bound = None, ""

    evidence = Evidence(
        kernel.facts,
        seconds * repeats,
        kernel.launches,
        timed.metrics[_CLOCK],
        share,
        max(reads) / reads[max(reads)] if reads else None,
        accesses,
        is_triton=bool(accesses and accesses.entry and accesses.entry[-1][0].endswith(".py")),
    )
    if share is not None and share >= _AT_CEILING:
        what = "it moves its bytes" if bound == "memory" else f"it computes in {bound}"
        findings = [
            KernelFinding(Reason.AT_CEILING, f"{what} about as fast as this GPU can", "", 1)
        ]
        limits = []
    else:
        findings = findings_of(evidence)
        limits = [] if patched.obstacle else list(_limits(accesses, namesakes))
    facts, launches = kernel.facts, kernel.launches
    return ExplainedKernel(
        kernel.name, seconds, launches, facts, share, bound, is_counted, accesses, findings, limits
    )


def _of_same_code(
    kernel: NamedKernel, namesakes: Sequence[KernelAccesses]
) -> KernelAccesses | None:
    """Another process may have tuned itself to another kernel, whose counts would mislead."""
    if not namesakes or sum(each.launches for each in namesakes) != kernel.launches:
        return None
    first, *others = namesakes
    if not others:
        codes = {first.code, kernel.facts.code}
        return first if len(codes - {""}) <= 1 else None
    return replace(
        first,
        launches=kernel.launches,
        distinct_bytes=sum(each.distinct_bytes for each in namesakes),
        distinct_sectors=sum(each.distinct_sectors for each in namesakes),
        unseen=tuple({word: None for each in namesakes for word in each.unseen}),
        instructions=sum(each.instructions for each in namesakes),
        local_instructions=tuple(x for each in namesakes for x in each.local_instructions),
        sites=tuple(site for each in namesakes for site in each.sites),
    )


def _limits(accesses: KernelAccesses | None, namesakes: Sequence[KernelAccesses]) -> Iterator[str]:
    if accesses is None:
        yield (
            "its accesses, since the patched run launched it otherwise. Fix what autotuning or "
            "the data decides"
            if namesakes
            else "its accesses, since the patched run did not see its launch. If a graph or "
            "another GPU runs it, explain a plain launch on one GPU"
        )
        return
    if accesses.unseen:
        uses = enumerated(_UNSEEN.get(word, word) for word in accesses.unseen)
        yield f"the accesses of its {uses}, which no patch sees. Nsight Compute counts those"
    if not accesses.entry:
        yield "its source lines. If it is your own, compile it with -lineinfo"


def _reading_times(counters: Mapping[str, float]) -> dict[int, float]:
    named = {key: x for key, x in counters.items() if key.startswith(_READ)}
    return dict(sorted((int(key.removeprefix(_READ)), x) for key, x in named.items()))


def _least_time(size: float, reads: Mapping[int, float]) -> float:
    """Of a kernel that only reads so many bytes."""
    largest = max(reads)
    return float(np.interp(size, list(reads), list(reads.values()))) * max(size / largest, 1)
