"""Findings that follow from the accesses which a patched run counted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from cudacost.analysis.explanations.finding import Evidence, KernelFinding, Reason
from cudacost.model.accesses import SECTOR_BYTES, Site, Space
from cudacost.model.kernel_facts import WARP
from cudacost.model.units import format_number

# A neighbour's misalignment costs a quarter more, and is no fault.
_LEAST_RATIO = 1.45
# L1 looks up a line in a cycle, and a bank serves a word in one. A store goes through to L2.
_CYCLES_OF_STORED_SECTOR = 3
_CYCLES_AROUND_REQUEST = 8
_LEAST_PART = 0.15
_MOST_LINES = 3
_THIN_WARP = 0.5

_COALESCE = (
    "Have neighbouring threads touch neighbouring addresses: let threadIdx.x run along the "
    "contiguous axis, keep each field in an array of its own, or use a tile in shared memory."
)
_COALESCE_IN_TRITON = (
    "Let tl.arange run along the contiguous axis of that tensor, or load a two-dimensional block "
    "that is contiguous along one side."
)
_UNCONFLICT = (
    "Have the lanes of a warp use different banks: pad each row of the shared array by one access, "
    "swizzle the index, or index by consecutive threads."
)
_UNCONFLICT_IN_TRITON = (
    "Triton lays out shared memory itself. Try another block shape or num_warps."
)


def uncoalesced(kernel: Evidence) -> Iterator[KernelFinding]:
    """Global accesses that take more sectors than their bytes need."""
    sites = kernel.sites_in(Space.GLOBAL)
    excess, total = sum(x.excess for x in sites), sum(x.cost for x in sites)
    unused_s = 0.0
    if kernel.accesses and kernel.bytes_per_second:
        fetched = SECTOR_BYTES * kernel.accesses.distinct_sectors
        unused_s = (fetched - kernel.accesses.distinct_bytes) / kernel.bytes_per_second

    def finding(site: Site) -> KernelFinding:
        cycles = _CYCLES_OF_STORED_SECTOR * site.excess if site.is_write else site.extra_lines
        weight = max(kernel.share_of(cycles), unused_s / kernel.seconds * site.excess / excess)
        what = _counts(site, total, "sectors", "traffic with global memory")
        advice = _COALESCE_IN_TRITON if kernel.is_triton else _COALESCE
        return KernelFinding(Reason.UNCOALESCED, what, advice, weight, site.lines)

    return _worst(sites, finding)


def bank_conflicts(kernel: Evidence) -> Iterator[KernelFinding]:
    """Shared accesses that take more passes over the banks than they need."""
    sites = kernel.sites_in(Space.SHARED)
    total = sum(each.cost for each in sites)

    def finding(site: Site) -> KernelFinding:
        what = _counts(site, total, "passes over the banks", "traffic with shared memory")
        advice = _UNCONFLICT_IN_TRITON if kernel.is_triton else _UNCONFLICT
        weight = kernel.share_of(site.excess)
        return KernelFinding(Reason.BANK_CONFLICTS, what, advice, weight, site.lines)

    return _worst(sites, finding)


def divergence(kernel: Evidence) -> Iterator[KernelFinding]:
    """Warps in which most threads sit out the accesses, although the block fills them."""
    facts, sites = kernel.facts, kernel.sites
    requests, idle = sum(x.requests for x in sites), sum(x.idle_lanes for x in sites)
    if not requests:
        return
    active = WARP - idle / requests
    if (fill := active / (facts.threads / facts.warps)) > _THIN_WARP:
        return
    yield KernelFinding(
        Reason.PARTIAL_WARPS,
        f"{format_number(active)} of a warp's {WARP} threads take part in a memory access, on "
        f"average over {requests:,}",
        "Mask off fewer elements: use a block that the data fills, or fewer warps."
        if kernel.is_triton
        else "Give the work to consecutive threads, so that whole warps take each branch.",
        min((1 - fill) * kernel.gap, kernel.share_of(_CYCLES_AROUND_REQUEST * idle / WARP)),
        max(sites, key=lambda site: site.idle_lanes).lines,
    )


def _counts(site: Site, total: int, unit: str, traffic: str) -> str:
    each, ideal = (_briefly(count / site.requests) for count in (site.cost, site.ideal))
    return (
        f"each of {site.requests:,} {'stores' if site.is_write else 'loads'} by a warp takes "
        f"{each} {unit}, where {ideal} would do. They are {site.cost / total:.0%} of the kernel's "
        f"{traffic}"
    )


def _briefly(count: float) -> str:
    return f"{count:.1f}".removesuffix(".0")


def _worst(
    sites: Sequence[Site], finding: Callable[[Site], KernelFinding]
) -> Iterator[KernelFinding]:
    """Lines with one fault have one cure, so each carries the weight of them all."""
    faulty = (finding(site) for site in sites if site.cost >= _LEAST_RATIO * site.ideal > 0)
    found = sorted(faulty, key=lambda each: -each.weight)
    total = sum(each.weight for each in found)
    for place, each in enumerate(found[:_MOST_LINES]):
        if place == 0 or each.weight >= _LEAST_PART * total:
            yield replace(each, weight=total)
