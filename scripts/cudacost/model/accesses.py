"""What a patched run counted, as benchmarks/harness/patching/accesses.cpp writes it."""

from dataclasses import dataclass
from enum import IntEnum

# A file and a line in it. After the first come the calls that it is inlined into.
Lines = tuple[tuple[str, int], ...]

SECTOR_BYTES = 32


class Space(IntEnum):
    """A kind of memory."""

    GLOBAL = 0
    SHARED = 1
    LOCAL = 2


@dataclass(frozen=True, slots=True)
class Site:
    """A line's loads or its stores. A request is one warp's instruction.

    `cost` is in sectors, or for shared memory in passes over the banks. `excess` of it is needless.
    """

    lines: Lines
    space: Space
    is_write: bool
    requests: int
    cost: int
    excess: int
    extra_lines: int
    idle_lanes: int

    @property
    def ideal(self) -> int:
        """The cost, had the same bytes lain as well as they can."""
        return self.cost - self.excess


@dataclass(frozen=True, slots=True)
class KernelAccesses:
    """All launches of one kernel. `distinct_bytes` is estimated, and lies in `distinct_sectors`.

    Instructions are counted in the code, however often each runs. `unseen` names the kinds
    of instruction in it that no patch sees.
    """

    name: str
    code: str
    entry: Lines
    launches: int
    distinct_bytes: int
    distinct_sectors: int
    unseen: tuple[str, ...]
    instructions: int
    local_instructions: tuple[tuple[Lines, int], ...]
    sites: tuple[Site, ...]


@dataclass(frozen=True, slots=True)
class CaseAccesses:
    """A case's kernels, or the `obstacle` to counting them, with its remedy."""

    case: str
    kernels: tuple[KernelAccesses, ...] = ()
    obstacle: str = ""
