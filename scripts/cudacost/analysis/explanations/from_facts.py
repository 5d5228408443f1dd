"""Findings that follow from a kernel's resources and launch. Counts only sharpen them."""

from collections.abc import Iterator

from cudacost.analysis.explanations.finding import Evidence, KernelFinding, Reason
from cudacost.model.accesses import Space
from cudacost.model.kernel_facts import WARP
from cudacost.model.text import counted
from cudacost.model.units import format_size

# The slow paths of sin and cos keep up to this much in local memory, and seldom run.
_HARMLESS_LOCAL_BYTES = 48
# Tuned matrix products spill less than this, or in fewer of their instructions.
_HARMFUL_LOCAL_BYTES, _HARMFUL_SHARE = 200, 0.1
_THIN_BLOCK = 0.75
# An H100 starts a block about every 0.6 ns.
_CYCLES_TO_START_BLOCK = 1.2
_SMALL_BLOCK, _LARGE_BLOCK = 128, 768
_FEW_ACCESSES = 8
# About this share of the warps hides the latency of memory.
_ENOUGH_WARPS = 0.5
_LOW_OCCUPANCY = 0.25
# A shorter launch is mostly its own start.
_SHORTEST_S = 5e-6


def spills(kernel: Evidence) -> Iterator[KernelFinding]:
    """Values in local memory. The patches see arrays there, but not spilled registers."""
    facts, counted_sites = kernel.facts, kernel.sites_in(Space.LOCAL)
    local = facts.local_bytes or 0
    in_code = kernel.accesses.local_instructions if kernel.accesses else ()
    instructions = sum(count for _, count in in_code)
    weight = kernel.share_of(sum(site.cost for site in counted_sites))
    if local > _HARMLESS_LOCAL_BYTES:
        severity = local / (local + _HARMFUL_LOCAL_BYTES)
        if kernel.accesses and in_code:
            severity = min(instructions / kernel.accesses.instructions / _HARMFUL_SHARE, 1)
        weight = max(weight, kernel.gap * severity)
    if not (local and weight):
        return
    what = f"each thread keeps {local:,} B in local memory, with {facts.registers} registers"
    lines = kernel.entry
    if in_code:
        what += f". {instructions:,} instructions load or store it"
        lines = max(in_code, key=lambda each: each[1])[0]
    if counted_sites:
        lines = max(counted_sites, key=lambda site: site.cost).lines
    advice = (
        "Give each thread fewer values: use smaller blocks of data, or a larger num_warps."
        if kernel.is_triton
        else "Keep fewer values in each thread, index arrays only with constants (unroll the "
        "loops over them), or loosen __launch_bounds__ and -maxrregcount."
    )
    yield KernelFinding(Reason.SPILLS, what, advice, weight, lines)


def thin_blocks(kernel: Evidence) -> Iterator[KernelFinding]:
    """Blocks that leave lanes of a warp without a thread."""
    facts = kernel.facts
    if (fill := facts.threads / (WARP * facts.warps)) <= _THIN_BLOCK:
        yield KernelFinding(
            Reason.PARTIAL_WARPS,
            f"a block of {counted(facts.threads, 'thread')} leaves {1 - fill:.0%} of the lanes of "
            f"its {'warp' if facts.warps == 1 else 'warps'} empty",
            f"Launch blocks of a multiple of {WARP} threads, such as 128 or 256.",
            kernel.gap * max(1 - fill, min(_starting_share(kernel), 1)),
            kernel.entry,
        )


def small_grid(kernel: Evidence) -> Iterator[KernelFinding]:
    """Too few blocks to give each multiprocessor enough warps."""
    facts = kernel.facts
    if not facts.waves or kernel.seconds / kernel.launches < _SHORTEST_S:
        return
    idle = max(1 - facts.blocks / facts.multiprocessors, 0)
    filled = facts.blocks * facts.warps / (facts.multiprocessors * facts.most_warps)
    is_sparse = facts.waves < 0.5 and filled < _LOW_OCCUPANCY and not facts.is_pipelined
    weight = max(idle, is_sparse * (1 - filled / _ENOUGH_WARPS))
    if weight < 0.25:
        return
    blocks = f"{facts.blocks:,} {'block' if facts.blocks == 1 else 'blocks'}"
    yield KernelFinding(
        Reason.SMALL_GRID,
        f"the grid has {blocks} for {facts.multiprocessors} multiprocessors, and fills "
        f"{_percent(filled)} of the GPU's warps",
        f"Split the work among more blocks: {facts.blocks / facts.waves:,.0f} like these fit at "
        "once. A reduction then needs a second step, or atomics.",
        kernel.gap * weight,
        kernel.entry,
    )


def occupancy(kernel: Evidence) -> Iterator[KernelFinding]:
    """Too few warps at work, although the grid has enough."""
    facts = kernel.facts
    if not facts.occupancy or facts.is_pipelined or (facts.waves or 0) < 0.5:
        return
    if facts.threads / (WARP * facts.warps) > _THIN_BLOCK:
        found = (*_small_blocks(kernel), *_few_blocks(kernel), *_large_blocks(kernel))
        yield from sorted(found, key=lambda each: -each.weight)[:1]


def _starting_share(kernel: Evidence) -> float:
    starts = kernel.facts.blocks * _CYCLES_TO_START_BLOCK / kernel.clock_hz
    return starts * kernel.launches / kernel.seconds


def _accesses_of_thread(kernel: Evidence) -> float:
    warps = kernel.facts.blocks * kernel.facts.warps * kernel.launches
    return sum(site.requests for site in kernel.sites_in(Space.GLOBAL)) / warps


def _small_blocks(kernel: Evidence) -> Iterator[KernelFinding]:
    facts, starting = kernel.facts, min(_starting_share(kernel), 1)
    if facts.threads <= _SMALL_BLOCK and starting >= 0.8:
        what = (
            f"{facts.blocks:,} blocks of {facts.threads} threads end about as fast as the GPU can "
            "start them, so few warps are at work at once"
        )
    elif facts.limit == "blocks":
        what = (
            f"a multiprocessor holds at most {facts.resident} blocks, and with {facts.threads} "
            f"threads in each they fill {facts.occupancy:.0%} of its warps"
        )
    else:
        return
    advice = (
        "Give each program more to do, with a larger block size and num_warps."
        if kernel.is_triton
        else "Launch fewer and larger blocks, as of 256 threads, or give each thread more work."
    )
    weight = kernel.gap * max(starting, 0.5)
    yield KernelFinding(Reason.OCCUPANCY, what, advice, weight, kernel.entry)


def _few_blocks(kernel: Evidence) -> Iterator[KernelFinding]:
    facts, share = kernel.facts, kernel.facts.occupancy or 0
    if share >= _ENOUGH_WARPS or facts.limit not in {"registers", "shared"}:
        return
    if facts.limit == "shared":
        cause = f"{format_size(facts.shared_bytes)} of shared memory for each block"
        advice = "Use less shared memory in a block, or share it among more threads."
    elif (facts.local_bytes or 0) > _HARMLESS_LOCAL_BYTES:
        return  # Fewer registers would only spill more.
    else:
        cause = f"{facts.registers} registers for each thread"
        advice = "Keep fewer values in each thread, as by spreading them over more threads."
    what = (
        f"with {cause}, a multiprocessor holds {counted(facts.resident or 0, 'block')}: "
        f"{_percent(share)} of its warps"
    )
    lack = 1 - share / _ENOUGH_WARPS
    # A thread with many registers and many accesses hides some latency by itself.
    hides = facts.limit == "registers" and not 0 < _accesses_of_thread(kernel) <= _FEW_ACCESSES
    weight = kernel.gap * (lack**2 if hides else lack)
    yield KernelFinding(Reason.OCCUPANCY, what, advice, weight, kernel.entry)


def _large_blocks(kernel: Evidence) -> Iterator[KernelFinding]:
    facts, accesses = kernel.facts, _accesses_of_thread(kernel)
    if (
        facts.threads >= _LARGE_BLOCK
        and kernel.sites_in(Space.SHARED)
        and accesses <= _FEW_ACCESSES
    ):
        what = (
            f"a multiprocessor holds {counted(facts.resident or 0, 'block')} of {facts.threads:,} "
            f"threads, and a thread makes only {accesses:.1f} global accesses, so memory idles "
            "while a block waits at a barrier"
        )
        advice = (
            "Use a smaller num_warps, such as 4 or 8."
            if kernel.is_triton
            else "Use blocks of 128 or 256 threads, and give each thread several elements."
        )
        yield KernelFinding(Reason.OCCUPANCY, what, advice, kernel.gap / 2, kernel.entry)


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"
