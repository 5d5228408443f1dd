"""The loop that a program spends its calls in, and each step of it."""

import math
from dataclasses import dataclass

import numpy as np

from cudacost.model.profiles import (
    STEP_RANGE,
    SYNC_OPS,
    WORK_OPS,
    Activity,
    Calls,
    Doing,
    Integers,
    Mask,
    Op,
    Profile,
)

NO_STEP = -1

_FEWEST_STEPS = 4
_PLENTY_OF_STEPS = 16
_MOST_CANDIDATES = 12
_LEAST_SHARE_OF_CALLS = 0.3
_MOST_WARM_UP = 10
_ALIKE_SHARE = 0.8


@dataclass(frozen=True, slots=True)
class Loop:
    """A step runs from one call at `place` to the next."""

    place: int
    step: Integers  # Of each call. Set-up has none, nor has the last step of an epoch.
    is_steady: Mask  # Of each call: whether its step comes after the warm-up.
    count: int
    steady: int
    repeats: Mask  # Of each call: whether its step has the usual kernels and shapes.


def loop_of(profile: Profile) -> Loop | None:
    """Find the outermost loop that has many steps: a batch, and neither a layer nor an epoch."""
    calls, processes = profile.calls, profile.processes_of(profile.calls)
    # Ranks go in step, so the busiest stands for all. A compiler's trial runs are no loop.
    counted = calls.are(*WORK_OPS, *SYNC_OPS) & (processes == np.bincount(processes).argmax())
    counted &= profile.of_places(lambda place: place.doing is not Doing.COMPILING)[calls.place]
    if marked := _marked_loop(profile, counted):
        return marked
    work = np.flatnonzero(counted)
    # A step can be made of nothing but layers. Then only the turn from one place to another is
    # its own.
    kinds = calls.place[work].astype(np.int64) << 5 | calls.op[work]
    turns = kinds << 32 | np.roll(kinds, 1)
    passes = {turn: _passes(turns, turn) for turn in _candidates(turns)}
    covered = {turn: int((ends - starts).sum()) for turn, (starts, ends) in passes.items()}
    enough = max(0.7 * max(covered.values(), default=0), _LEAST_SHARE_OF_CALLS * len(work))
    counts = {turn: len(passes[turn][0]) for turn in passes if covered[turn] >= enough}
    if max(counts.values(), default=0) < _FEWEST_STEPS - 1:
        return None
    outermost = min((x for x in counts.values() if x >= _PLENTY_OF_STEPS), default=math.inf)
    # A turn that some steps skip is no loop of its own.
    turn = max((each for each in counts if counts[each] < 1.5 * outermost), key=counts.__getitem__)
    firsts, nexts = (work[each] for each in passes[turn])
    step = np.searchsorted(firsts, np.arange(len(calls)), side="right").astype(np.int32) - 1
    step[np.arange(len(calls)) >= nexts[step]] = NO_STEP
    warm_up, count = _warm_up(calls, firsts), int(np.count_nonzero(turns == turn))
    repeats = _repeats(calls, step, counted)
    place = int(calls.place[firsts[0]])
    return Loop(place, step, step >= warm_up, count, len(firsts) - warm_up, repeats)


def _marked_loop(profile: Profile, counted: Mask) -> Loop | None:
    """Take the steps that torch.profiler was told of, less any that its end cut short."""
    calls, ranges = profile.calls, profile.spans.only(Activity.RANGE)
    ranges = ranges[profile.of_places(lambda x: x.name.startswith(STEP_RANGE))[ranges.place]]
    ranges = ranges[np.argsort(ranges.start, kind="stable")]
    before = np.append(0, np.cumsum(counted))
    lengths = before[np.searchsorted(calls.start, ranges.end)]
    lengths -= before[np.searchsorted(calls.start, ranges.start)]
    if not lengths.any():
        return None
    ranges = ranges[2 * lengths > np.median(lengths[lengths > 0])]
    if len(ranges) < 2:
        return None
    step = np.searchsorted(ranges.start, calls.start, side="right").astype(np.int32) - 1
    step[calls.start >= ranges.end[step]] = NO_STEP
    return Loop(0, step, step != NO_STEP, len(ranges), len(ranges), _repeats(calls, step, counted))


def _candidates(turns: Integers) -> list[int]:
    """Most turns are taken once in a step. Give the first of each group that has one count."""
    distinct, first, counts = np.unique(turns, return_index=True, return_counts=True)
    groups = []
    for count in np.unique(counts[counts >= _FEWEST_STEPS]).tolist():
        size = np.count_nonzero(np.abs(counts - count) <= max(count // 50, 1))
        exact = np.flatnonzero(counts == count)
        groups.append((size, len(exact), count, int(distinct[exact[first[exact].argmin()]])))
    chosen: dict[int, int] = {}
    largest = max((size for size, *_ in groups), default=0)
    for size, _, count, turn in sorted(groups, reverse=True):
        is_new = all(abs(count - other) > max(count // 50, 1) for other in chosen)
        if is_new and 3 * size >= largest and len(chosen) < _MOST_CANDIDATES:
            chosen[count] = turn
    return list(chosen.values())


def _passes(turns: Integers, turn: int) -> tuple[Integers, Integers]:
    """Give the stretches from a turn to its next that have about the usual length."""
    starts = np.flatnonzero(turns == turn)
    lengths = np.diff(starts)
    is_usual = (2 * lengths > np.median(lengths)) & (lengths < 2 * np.median(lengths))
    return starts[:-1][is_usual], starts[1:][is_usual]


def _warm_up(calls: Calls, firsts: Integers) -> int:
    """Count the first step, whose pause before it is set-up, and the slow ones that follow."""
    times = np.diff(calls[firsts].work[1])
    is_slow = times[1 : min(_MOST_WARM_UP, len(firsts) // 4)] > 2 * np.median(times)
    return int(np.flatnonzero(is_slow).max(initial=-1)) + 2


def _repeats(calls: Calls, step: Integers, counted: Mask) -> Mask:
    launches = counted & calls.are(Op.LAUNCH) & (step != NO_STEP)
    words = calls.place[launches].astype(np.uint64) << np.uint64(32) | calls.shape[launches]
    words *= np.uint64(0x9E3779B97F4A7C15)
    signatures = np.zeros(step.max() + 1, np.uint64)
    np.add.at(signatures, step[launches], words ^ words >> np.uint64(29))
    _, which, counts = np.unique(signatures, return_inverse=True, return_counts=True)
    is_usual = counts[which] >= max(_ALIKE_SHARE * (len(signatures) - 1), 2)
    return np.asarray(is_usual[step] & (step != NO_STEP))
