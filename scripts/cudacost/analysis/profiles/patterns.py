"""What several kinds of waste need to know about a profile's calls."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.batches import Batches, batches_of
from cudacost.analysis.profiles.collectives import collectives_of
from cudacost.analysis.profiles.steps import Loop, loop_of
from cudacost.analysis.profiles.timeline import SMALL_BYTES
from cudacost.model.profiles import (
    COPIES,
    DOWNLOADS,
    SYNC_OPS,
    UPLOADS,
    Activity,
    Doing,
    Integers,
    Library,
    Mask,
    Op,
    Profile,
    Spans,
)

_REPEATS = 8


@dataclass(frozen=True)
class Patterns:
    """Each is worked out once, since a profile has millions of calls."""

    profile: Profile

    @cached_property
    def is_python(self) -> bool:
        """Whether the program is one in Python, whose cures have other names."""
        return any(place.is_python for place in self.profile.places)

    @cached_property
    def site_of_place(self) -> Integers:
        """A number for each place's line, whichever kernel it launched."""
        wheres = [place.where for place in self.profile.places]
        return np.unique(wheres, return_inverse=True)[1].astype(np.int32)

    @cached_property
    def sites(self) -> Integers:
        """That number for each call."""
        return self.site_of_place[self.profile.calls.place]

    @cached_property
    def processes(self) -> Integers:
        """Each call's."""
        return self.profile.processes_of(self.profile.calls)

    @cached_property
    def is_in_use(self) -> Mask:
        """The calls of processes that use the GPU. A compiler's worker only starts the driver."""
        uses = ~self.profile.calls.are(Op.BEGIN, Op.EXIT)
        return np.isin(self.processes, np.unique(self.processes[uses]))

    @cached_property
    def is_curable(self) -> Mask:
        """A compiler's calls, as it tries kernels out, are not the user's to change."""
        is_own = self.profile.of_places(lambda place: place.doing is not Doing.COMPILING)
        return np.asarray(is_own[self.profile.calls.place] & self.was_seen)

    @cached_property
    def was_seen(self) -> Mask:
        """Work that was queued before another profiler's trace began has a made-up call."""
        return (self.profile.calls.took > 0) | (self.profile.foreign is None)

    @cached_property
    def fewest_repeats(self) -> int:
        """Fewer calls than this from one place are no loop. An excerpt may have few steps."""
        loop = self.loop if self.profile.is_excerpt else None
        return min(max(loop.steady, 2), _REPEATS) if loop else _REPEATS

    @cached_property
    def pause(self) -> Integers:
        """The nanoseconds before each call in which its process was in no other."""
        calls = self.profile.calls
        pause = np.zeros(len(calls), np.int64)
        for process in np.unique(self.processes):
            own = np.flatnonzero(self.processes == process)
            pause[own] = calls.start[own] - np.append(0, np.maximum.accumulate(calls.end[own])[:-1])
        return pause.clip(0)

    @cached_property
    def loop(self) -> Loop | None:
        """The program's main loop, if it has one."""
        return loop_of(self.profile)

    @cached_property
    def in_loop(self) -> Mask:
        """The calls of its steady steps."""
        return self.loop.is_steady if self.loop else np.zeros(len(self.profile.calls), bool)

    @cached_property
    def nodes(self) -> tuple[Spans, Integers]:
        """The work inside graphs, and the call that launched each piece."""
        calls, spans = self.profile.calls, self.profile.spans
        nodes = spans[spans.kind < Activity.COMPILING]
        launches = np.flatnonzero(calls.did(Activity.GRAPH))
        keys = self.processes[launches] << 32 | calls.address[launches]
        order, sought = np.argsort(keys), nodes.process << 32 | nodes.amount
        found = np.searchsorted(keys[order], sought)
        is_found = np.append(keys[order], -1)[found] == sought
        return nodes[is_found], launches[order[found[is_found]]]

    @cached_property
    def batches(self) -> Batches:
        """The waits for a data loader."""
        return batches_of(self)

    @cached_property
    def collectives(self) -> Integers:
        """The number of each call's collective operation."""
        return collectives_of(self.profile)

    @cached_property
    def previous(self) -> Integers:
        """The call before each on its thread. The first has itself."""
        threads = self.profile.calls.thread
        order = np.argsort(threads, kind="stable").astype(np.int32)
        previous = np.arange(len(threads), dtype=np.int32)
        follows = threads[order[1:]] == threads[order[:-1]]
        previous[order[1:][follows]] = order[:-1][follows]
        return previous

    @cached_property
    def ends_copy(self) -> Mask:
        """Waits that come straight after a copy, which is how frameworks make one blocking."""
        calls = self.profile.calls
        return calls.are(*SYNC_OPS) & calls.did(*COPIES)[self.previous]

    @cached_property
    def small_copies(self) -> Mask:
        """Small copies that could join a larger one: all but the last of each run of them."""
        calls = self.profile.calls
        small = calls.did(*COPIES) & (calls.size <= SMALL_BYTES)
        small &= self.is_repeated(small)
        before = np.where(
            self.ends_copy[self.previous], self.previous[self.previous], self.previous
        )
        follows = small & small[before] & (before != np.arange(len(calls), dtype=before.dtype))
        follows &= calls.did(*DOWNLOADS) == calls.did(*DOWNLOADS)[before]
        follows &= calls.did(*UPLOADS) == calls.did(*UPLOADS)[before]
        chosen = np.zeros(len(calls), bool)
        chosen[before[follows]] = True
        # One between kernels can go too, unless the host reads it from the same spot each time.
        lone = small & ~chosen & ~follows
        lone &= calls.did(*UPLOADS) | self._fills_an_array(lone & calls.did(*DOWNLOADS))
        return chosen | self.but_last(lone)

    def library(self, chosen: Mask) -> Library:
        """Give the one that most of these calls went through."""
        counts = np.bincount(self.profile.calls.place[chosen], minlength=len(self.profile.places))
        libraries = self.profile.of_places(lambda place: place.library)
        return max(Library, key=lambda library: counts[libraries == library].sum())

    def is_repeated(self, chosen: Mask) -> Mask:
        """Tell which calls come from a place that makes these in a loop."""
        is_loop = self._count(chosen & self.is_curable) >= self.fewest_repeats
        return np.asarray(is_loop[self.sites] & self.is_curable)

    def but_last(self, chosen: Mask) -> Mask:
        """Leave out the last call from each place: one copy or one wait must stay."""
        backwards = np.flatnonzero(chosen)[::-1]
        rest = chosen.copy()
        rest[backwards[np.unique(self.sites[backwards], return_index=True)[1]]] = False
        return rest

    def direction(self, chosen: Mask, count: int) -> str:
        """Give the noun for so many of these copies."""
        calls = self.profile.calls
        for kinds, noun in ((UPLOADS, "upload"), (DOWNLOADS, "download")):
            if calls.did(*kinds)[chosen].all():
                return noun + "s" * (count != 1)
        return "copies"

    def _count(self, chosen: Mask) -> Integers:
        return np.bincount(self.sites[chosen], minlength=len(self.profile.places))

    def _fills_an_array(self, downloads: Mask) -> Mask:
        if self.profile.foreign:
            return np.zeros_like(downloads)
        targets = self.profile.calls.address[downloads]
        first = np.flatnonzero(downloads)[np.unique(targets, return_index=True)[1]]
        distinct = np.bincount(self.sites[first], minlength=len(self.profile.places))
        return downloads & np.asarray(2 * distinct > self._count(downloads))[self.sites]
