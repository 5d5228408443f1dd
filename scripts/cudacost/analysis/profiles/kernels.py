"""The time of each kernel, those inside graphs too."""

import numpy as np

from cudacost.analysis.profiles.patterns import Patterns
from cudacost.analysis.profiles.tally import Part, Tally
from cudacost.model.profiles import Activity, Place


def kernels_of(patterns: Patterns) -> list[Part]:
    """Give every kernel on every GPU, overlapped or not, the longest first."""
    calls, tally = patterns.profile.calls, Tally(patterns.profile.places)
    nodes, launches = patterns.nodes
    listed = calls.did(Activity.KERNEL, Activity.GRAPH)
    listed[launches] = False
    tally.add("kernel", name_of, calls.place[listed], calls.work_took[listed])
    kernels = nodes.only(Activity.KERNEL)
    tally.add("kernel", name_of, kernels.place, np.asarray(kernels.end - kernels.start))
    return tally.parts()


def name_of(place: Place) -> str:
    """A profile of format 1 has no names for a graph's kernels."""
    return place.name or "the kernels of a graph"
