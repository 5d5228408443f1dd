"""Names the time that the host spends in the program's own code, between its calls."""

import numpy as np

from cudacost.analysis.profiles.intervals import Cover
from cudacost.analysis.profiles.patterns import Patterns
from cudacost.analysis.profiles.tally import Tally
from cudacost.model.profiles import (
    NANOSECOND,
    Activity,
    Doing,
    Integers,
    Mask,
    Op,
    Place,
    Profile,
    Spans,
)

# A shorter pause is a library getting to its next call.
_LONG_S = 200e-6
_CONTEXT_S = 10e-3
_SHORT = "short pauses between calls"
_OWN_CODE = "the program's own code"
_SET_UP = "set-up, or creating the context"
_FEWEST_SAMPLES = 2
_DOINGS = {
    Doing.IMPORTING: "imports",
    Doing.COMPILING: "compiling",
    Doing.LOADING_DATA: "the data loader",
    Doing.BACKWARD: "backward()",
}


def add_host_time(tally: Tally, patterns: Patterns, taken: Cover) -> None:
    """Add all that is not taken: by Python's sampled line, or else by the two calls around it."""
    profile, calls = patterns.profile, patterns.profile.calls
    # Each moment belongs to the next call. One more stands for the end of the run.
    nexts = np.flatnonzero(patterns.is_in_use & ~calls.are(Op.BEGIN))
    edges = np.concatenate([[0], calls.start[nexts], [profile.wall]]).clip(max=profile.wall)
    times = np.diff(edges - taken.until(edges))
    places, in_loop = np.append(calls.place[nexts], 0), np.append(patterns.in_loop[nexts], False)
    processes = patterns.processes[nexts]
    processes = np.append(processes, processes[-1] if len(nexts) else 0)
    earlier, is_first = _places_before(processes, places)
    is_first &= np.isin(processes, patterns.processes[calls.are(Op.BEGIN)])
    if profile.foreign:
        is_first = _may_hold_context(patterns, nexts)
    is_short = np.append(patterns.pause[nexts] * NANOSECOND < _LONG_S, False) & ~is_first
    tally.add("host", _SHORT, places[is_short], times[is_short], in_loop[is_short])

    long = np.flatnonzero(~is_short & (times > 0))
    sites = patterns.site_of_place
    keys = np.column_stack(
        [is_first[long], in_loop[long], sites[earlier[long]], sites[places[long]]]
    )
    _, firsts, which = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    group = np.full(len(times), -1)
    group[long] = which = which.ravel()
    samples = profile.spans.only(Activity.SAMPLE)
    samples = samples[~taken.holds(samples.end) & (samples.end < profile.wall)]
    pause = np.searchsorted(edges[1:-1], samples.end, side="right")
    of_sample = np.where(samples.process == processes[pause], group[pause], -1)
    order = np.argsort(of_sample, kind="stable")
    bounds = np.searchsorted(of_sample[order], np.arange(len(firsts) + 1))
    totals, counts = np.bincount(which, times[long]), np.bincount(which)
    for number, first in enumerate(long[firsts].tolist()):
        kind = "before_cuda" if is_first[first] and not profile.foreign else "host"
        pieces = np.outer([1, in_loop[first]], [totals[number], counts[number]]).ravel()
        own = samples[order[bounds[number] : bounds[number + 1]]]
        around = _between(profile.places[earlier[first]].where, profile.places[places[first]].where)
        if len(own) < _FEWEST_SAMPLES:
            opening = _SET_UP if profile.foreign else "before CUDA starts"
            name = opening if is_first[first] else _OWN_CODE
            tally.add_one(kind, name, around, pieces.tolist())
        for at, share in _shares(own).items():
            place = profile.places[at]
            name = _name(place, profile)
            tally.add_one(kind, name, place.where or around, (pieces * share).tolist())


def _may_hold_context(patterns: Patterns, nexts: Integers) -> Mask:
    """Nsight Systems records no cudaSetDevice, so a context can be made in a long pause."""
    calls, chosen = patterns.profile.calls, np.zeros(len(patterns.profile.calls), bool)
    for process in np.unique(patterns.processes) if not patterns.profile.is_excerpt else ():
        own = np.flatnonzero(patterns.processes == process)
        if not calls.are(Op.MAKE_CONTEXT)[own].any():
            chosen[own[: np.argmin(calls.are(Op.OTHER, Op.LOAD_CODE)[own]) + 1]] = True
    return np.append((chosen & (patterns.pause * NANOSECOND > _CONTEXT_S))[nexts], False)


def _places_before(processes: Integers, places: Integers) -> tuple[Integers, Mask]:
    """Give the place of the call before each in its process, and whether there is none."""
    order = np.argsort(processes, kind="stable")
    is_first, earlier = np.ones(len(order), bool), np.zeros_like(places)
    is_first[order[1:]] = np.diff(processes[order]) != 0
    earlier[order[1:]] = places[order[:-1]]
    return np.where(is_first, 0, earlier), is_first


def _shares(samples: Spans) -> dict[int, float]:
    """A sample comes late while a call holds the interpreter's lock, and stands for all of that."""
    if len(samples) < _FEWEST_SAMPLES:
        return {}
    times = np.bincount(samples.place, samples.end - samples.start + 1)
    return {at: times[at] / times.sum() for at in np.flatnonzero(times).tolist()}


def _name(place: Place, profile: Profile) -> str:
    own = _OWN_CODE if profile.foreign else "this line" if place.where else "Python"
    return _DOINGS.get(place.doing) or (f"{place.name}()" if place.name else own)


def _between(earlier: str, later: str) -> str:
    earlier, later = (each.removeprefix("after ") for each in (earlier, later))
    if earlier and later:
        return earlier if earlier == later else f"between {earlier} and {later}"
    return f"after {earlier}" if earlier else later and f"before {later}"
