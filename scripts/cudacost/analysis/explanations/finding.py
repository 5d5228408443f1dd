"""One reason for a kernel's time, and what the rules know about the kernel."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from cudacost.model.accesses import KernelAccesses, Lines, Site, Space
from cudacost.model.kernel_facts import KernelFacts
from cudacost.model.places import Frame, is_users

# Work that reads and writes reaches about this share of a ceiling that only reads.
_REACHABLE = 0.93
_TOOLKIT = re.compile(r"^/usr/include/|/targets/[\w-]+/include/|/cuda[\w.-]*/(bin/\.\./)?include/")


class Reason(StrEnum):
    """The kinds of finding."""

    AT_CEILING = "at_ceiling"
    UNCOALESCED = "uncoalesced"
    BANK_CONFLICTS = "bank_conflicts"
    SPILLS = "spills"
    OCCUPANCY = "occupancy"
    SMALL_GRID = "small_grid"
    PARTIAL_WARPS = "partial_warps"

    @property
    def words(self) -> str:
        """As people write it."""
        return self.replace("_", " ")


@dataclass(frozen=True, slots=True)
class KernelFinding:
    """`weight` is a rough share of the kernel's time. It ranks findings, and is never shown."""

    kind: Reason
    what: str
    advice: str
    weight: float
    lines: Lines = ()

    @property
    def frames(self) -> list[Frame]:
        """The innermost line that is the user's, and then the kernel's own, if that is another."""
        frames = [Frame("", file, line) for file, line in self.lines]
        own = [x for x in frames if is_users(x) and not _TOOLKIT.search(x.file)] or frames[-1:]
        return list(dict.fromkeys([*own[:1], *own[-1:]]))

    @property
    def where(self) -> str:
        """Without folders."""
        return ", inlined at ".join(map(str, self.frames))


@dataclass(frozen=True)
class Evidence:
    """One kernel. `seconds` and `accesses` are of all its launches, and `facts` of the largest."""

    facts: KernelFacts
    seconds: float
    launches: int
    clock_hz: float
    ceiling_share: float | None = None
    bytes_per_second: float | None = None  # The memory's, on a large read.
    accesses: KernelAccesses | None = None
    is_triton: bool = False

    @property
    def gap(self) -> float:
        """The most of its time that any cure could save."""
        return max(1 - (self.ceiling_share or 0) / _REACHABLE, 0)

    @property
    def entry(self) -> Lines:
        """Where the kernel starts."""
        return self.accesses.entry if self.accesses else ()

    @cached_property
    def sites(self) -> tuple[Site, ...]:
        """None without a patched run."""
        return self.accesses.sites if self.accesses else ()

    def sites_in(self, space: Space) -> list[Site]:
        """Give those of one kind of memory."""
        return [site for site in self.sites if site.space is space]

    def share_of(self, cycles: float) -> float:
        """Give the share of its time that so many cycles take, spread over its multiprocessors."""
        busy = min(self.facts.blocks, self.facts.multiprocessors or 1)
        return cycles / busy / self.clock_hz / self.seconds
