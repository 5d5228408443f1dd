"""NCCL's kernels, each of which starts by waiting for the other ranks to launch theirs."""

import numpy as np

from cudacost.model.profiles import CLOCK_ERROR_NS, Activity, Calls, Integers, Profile

ALONE = -1


def collectives_of(profile: Profile) -> Integers:
    """Number each call's collective. Its kernels overlap, end together, and have a rank each."""
    calls = profile.calls
    is_nccl = profile.of_places(lambda place: place.name.startswith("nccl"))[calls.place]
    chosen = np.flatnonzero(is_nccl & calls.did(Activity.KERNEL))
    chosen = chosen[np.argsort(calls[chosen].work[1], kind="stable")]
    kernels = calls[chosen]
    ranks = zip(profile.processes_of(kernels).tolist(), kernels.device.tolist(), strict=True)
    numbers, number, members, first_end = [], ALONE, set[tuple[int, int]](), 0
    for rank, start, end in zip(ranks, *(each.tolist() for each in kernels.work), strict=True):
        if not members or rank in members or start > first_end + CLOCK_ERROR_NS:
            number, members, first_end = number + 1, set(), end
        members.add(rank)
        numbers.append(number)
    collectives = np.full(len(calls), ALONE, np.int32)
    collectives[chosen] = numbers
    return collectives


def waiting_in(calls: Calls, collectives: Integers) -> Integers:
    """Give the nanoseconds of each kernel that passed before the last rank's had started."""
    chosen = np.flatnonzero(collectives != ALONE)
    kernels, which = calls[chosen], np.unique(collectives[chosen], return_inverse=True)[1]
    latest = np.zeros(len(chosen), np.int64)
    np.maximum.at(latest, which, kernels.work[0])
    waiting = np.zeros(len(calls), np.int64)
    waiting[chosen] = np.minimum(latest[which] - kernels.work[0], kernels.work_took)
    return waiting
