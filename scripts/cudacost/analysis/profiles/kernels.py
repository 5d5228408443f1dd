"""The time of each kernel, those inside graphs too."""

import numpy as np

from cudacost.analysis.profiles.patterns import Patterns
from cudacost.analysis.profiles.tally import Part, Tally
from cudacost.model.profiles import Activity, Integers, Op, Place, Profile


def kernels_of(patterns: Patterns) -> list[Part]:
    """Give every kernel on every GPU, overlapped or not, the longest first."""
    calls, tally = patterns.profile.calls, Tally(patterns.profile.places)
    nodes, launches = patterns.nodes
    listed = calls.did(Activity.KERNEL, Activity.GRAPH)
    listed[launches] = False
    tally.add(
        "kernel", name_of, calls.place[listed], calls.work_took[listed], patterns.in_loop[listed]
    )
    kernels = nodes.only(Activity.KERNEL)
    in_loop = patterns.in_loop[launches[nodes.did(Activity.KERNEL)]]
    tally.add("kernel", name_of, kernels.place, np.asarray(kernels.end - kernels.start), in_loop)
    return tally.parts()


def launches_of(profile: Profile, kernel: str) -> Integers:
    """Give the calls that launched it outside a graph."""
    is_named = profile.of_places(lambda place: place.name == kernel)[profile.calls.place]
    return np.flatnonzero(is_named & profile.calls.are(Op.LAUNCH))


def name_of(place: Place) -> str:
    """Format 1, and Nsight Systems by default, have no names for a graph's kernels."""
    return place.name or "the kernels of a graph"
