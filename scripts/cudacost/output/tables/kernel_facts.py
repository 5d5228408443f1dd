"""A kernel's facts, in a sentence, as columns and as JSON."""

from collections.abc import Sequence

from cudacost.model.kernel_facts import KernelFacts
from cudacost.model.units import format_number, format_size
from cudacost.output.table import Column, filled

_LIMITS = {
    "registers": "registers",
    "shared": "shared memory",
    "blocks": "the count of blocks",
    "warps": "the block size",
}


def facts_words(facts: KernelFacts) -> str:
    """Leave out memory that it does not use."""
    words = [f"grid {_extents(facts.grid)}", f"block {_extents(facts.block)}"]
    words.append(f"{facts.registers} registers")
    memory = {"local": facts.local_bytes, "shared": facts.shared_bytes}
    words += (f"{format_size(size)} {kind}" for kind, size in memory.items() if size)
    if facts.waves:
        words += f"occupancy {_occupancy(facts)}", f"{format_number(facts.waves)} waves"
    return ", ".join(words)


def facts_columns(kernels: Sequence[KernelFacts | None]) -> list[Column]:
    """Give those that any of the kernels fills."""
    cells = [_cells(each) if each else {} for each in kernels]
    headings = next(filter(None, cells), {})
    return filled(*(Column(x, [row.get(x) for row in cells], is_quantity=True) for x in headings))


def facts_json(facts: KernelFacts) -> dict[str, object]:
    """What is not known is null."""
    return {
        "grid": facts.grid,
        "block": facts.block,
        "registers": facts.registers,
        "local_bytes": facts.local_bytes,
        "shared_bytes": facts.shared_bytes,
        "occupancy": facts.occupancy,
        "occupancy_limit": facts.limit or None,
        "waves": facts.waves,
        "code": facts.code or None,
    }


def _cells(facts: KernelFacts) -> dict[str, str]:
    return {
        "grid": _extents(facts.grid),
        "block": _extents(facts.block),
        "registers": str(facts.registers),
        "local": format_size(facts.local_bytes) if facts.local_bytes else "",
        "shared": format_size(facts.shared_bytes) if facts.shared_bytes else "",
        "occupancy": _occupancy(facts),
        "waves": format_number(facts.waves) if facts.waves else "",
    }


def _extents(extents: Sequence[int]) -> str:
    return "×".join(f"{each:,}" for each in extents)


def _occupancy(facts: KernelFacts) -> str:
    if facts.occupancy is None:
        return ""
    limit = f" (by {_LIMITS.get(facts.limit, facts.limit)})" * (facts.occupancy < 1)
    return f"{facts.occupancy:.0%}{limit}"
