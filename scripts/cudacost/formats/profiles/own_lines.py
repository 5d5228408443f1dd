"""Gives a line of the user's own to the calls that a framework made from elsewhere."""

from dataclasses import replace

import numpy as np

from cudacost.model.profiles import Activity, Doing, Integers, Mask, Op, Place, PlaceTable, Profile


def with_own_lines(profile: Profile) -> Profile:
    """Autograd's thread gets the call of backward(), and any other the process's last line."""
    calls, places = profile.calls, PlaceTable(profile.places)
    is_placed = profile.of_places(lambda place: bool(place.where))
    is_backward = profile.of_places(lambda place: place.doing is Doing.BACKWARD)
    lacking = ~is_placed[calls.place] & ~calls.are(Op.BEGIN, Op.EXIT)
    processes = profile.processes_of(calls)
    new = calls.place.copy()
    for process in np.unique(processes[lacking]):
        own = processes == process
        samples = profile.spans[profile.spans.process == process].only(Activity.SAMPLE)
        times = np.concatenate([calls.start[own], samples.end])
        seen = np.concatenate([calls.place[own], samples.place])
        chosen = np.flatnonzero(own & lacking)
        starts = calls.start[chosen]
        sources = _latest(times, seen, is_placed[seen], starts)
        # With a gradient given, backward() itself makes no call, so a sample has to show it.
        passes = _latest(times, seen, (is_placed & is_backward)[seen], starts)
        is_in_pass = is_backward[calls.place[chosen]] & (passes != 0)
        new[chosen] = places.changed(
            calls.place[chosen],
            np.where(is_in_pass, passes, sources),
            lambda place, source: _placed(place, profile.places[source]),
        )
    return replace(profile, calls=replace(calls, place=new), places=tuple(places))


def _latest(times: Integers, places: Integers, chosen: Mask, moments: Integers) -> Integers:
    """Give the place of the last chosen event before each moment, or 0."""
    order = np.argsort(times[chosen], kind="stable")
    return np.append(0, places[chosen][order])[np.searchsorted(times[chosen][order], moments)]


def _placed(place: Place, source: Place) -> Place:
    is_sure = place.doing is source.doing is Doing.BACKWARD or source.doing is Doing.COMPILING
    where = source.where if is_sure or not source.where else f"after {source.where}"
    doing = source.doing if source.doing is Doing.COMPILING else place.doing
    return replace(place, where=where, is_python=source.is_python, doing=doing)
