"""A kernel's resources, launch and machine code, as a label or a profile holds them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

WORD = "kernel_facts"
WARP = 32

_REST = "*"


@dataclass(frozen=True, slots=True)
class KernelFacts:
    """Of one launch. Memory is in bytes: local for a thread, and shared for a block.

    `resident` blocks fit on a multiprocessor, and `limit` says what keeps out more. It has room for
    `most_warps`. `code` is a hash. What could not be found out is None or empty.
    """

    grid: tuple[int, ...]
    block: tuple[int, ...]
    registers: int
    local_bytes: int | None
    shared_bytes: int
    resident: int | None
    limit: str
    most_warps: int
    multiprocessors: int
    is_pipelined: bool
    code: str

    @property
    def blocks(self) -> int:
        """In the grid."""
        return math.prod(self.grid)

    @property
    def threads(self) -> int:
        """In a block."""
        return math.prod(self.block)

    @property
    def warps(self) -> int:
        """In a block."""
        return -(-self.threads // WARP)

    @property
    def occupancy(self) -> float | None:
        """The share of a multiprocessor's warps that its blocks could fill."""
        return self.resident * self.warps / self.most_warps if self.resident else None

    @property
    def waves(self) -> float | None:
        """How many times the grid fills the GPU."""
        return self.blocks / (self.resident * self.multiprocessors) if self.resident else None


@dataclass(frozen=True, slots=True)
class NamedKernel:
    """All launches of one name. The `facts` are the largest's, and `variants` hashes any others."""

    name: str
    launches: int
    facts: KernelFacts
    variants: str


@dataclass(frozen=True, slots=True)
class LaunchedKernels:
    """What one call of a case launches. If the list leaves kernels out, `rest` hashes them all."""

    by_name: Mapping[str, NamedKernel]
    launches: int
    rest: str


def facts_in(text: str) -> KernelFacts:
    """Read what `facts_text` wrote in benchmarks/harness/code. Raises ValueError."""
    grid, block, registers, local, shared, resident, limit, *others = text.split(":")
    most_warps, multiprocessors, traits, code = others
    facts = KernelFacts(
        _extents(grid),
        _extents(block),
        _count(registers),
        _count(local) if local else None,
        _count(shared),
        _count(resident) if resident else None,
        limit,
        _count(most_warps),
        _count(multiprocessors),
        "p" in traits,
        code,
    )
    if facts.resident and not (facts.most_warps and facts.multiprocessors):
        raise ValueError("a kernel is resident on a GPU with no multiprocessor")
    return facts


def launch_text(
    grid: Sequence[int], block: Sequence[int], registers: int, shared: int, multiprocessors: int
) -> str:
    """Write what another profiler records of a launch, for `facts_in`. Unsound facts give none."""
    extents = ("x".join(map(str, each)) for each in (grid, block))
    text = f"{':'.join(extents)}:{registers}::{shared}:::0:{multiprocessors}::"
    try:
        facts_in(text)
    except ValueError:
        return ""
    return text


@lru_cache(maxsize=2**10)
def launched_in(word: str) -> LaunchedKernels | None:
    """Read the value of a label's word. One that is damaged, or a user's own, gives None."""
    try:
        entries = [entry.split(":") for entry in word.split(",")]
        _, total, rest = entries.pop() if entries[-1][0] == _REST else ("", "", "")
        kernels = [
            NamedKernel(unquote(name), _count(launches), facts_in(":".join(facts)), variants)
            for name, launches, *facts, variants in entries
        ]
        count = _count(total) if rest else sum(each.launches for each in kernels)
    except ValueError:
        return None
    return LaunchedKernels({each.name: each for each in kernels}, count, rest)


def _count(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) <= 10):
        raise ValueError(f"{text!r:.20} is no count")
    return int(text)


def _extents(text: str) -> tuple[int, ...]:
    extents = tuple(map(_count, text.split("x")))
    if len(extents) > 3 or not all(extents):
        raise ValueError(f"{text!r:.40} is no grid or block")
    return extents
