"""Kernels that read or write the host's memory."""

import re
from collections.abc import Iterator

import numpy as np

from cudacost.analysis.findings.finding import Kind
from cudacost.analysis.profiles.kernels import launches_of
from cudacost.analysis.profiles.timeline import SMALL_BYTES
from cudacost.analysis.profiles.waste import Waste, top_places
from cudacost.model.profiles import NANOSECOND, Flag, Profile
from cudacost.model.units import format_size, format_time

_MOST_KERNELS = 3
_LEAST_SHARE = 0.01
# These are handed their library's own flags and buffers.
_LIBRARYS = re.compile(r"nccl|cudnn|cublas|cutlass|nvjet|sm\d+_")


def find(profile: Profile) -> Iterator[Waste]:
    """Name the slowest kernels that are handed host memory."""
    handed = profile.calls[profile.calls.have(Flag.HOST_ARGUMENT)]
    kernels = np.array([place.name for place in profile.places])
    names, which = np.unique(kernels, return_inverse=True)
    times = np.bincount(which[handed.place], handed.work_took + 1, minlength=len(names))
    for kernel in np.argsort(-times)[: min(np.count_nonzero(times), _MOST_KERNELS)]:
        own = handed[which[handed.place] == kernel]
        size, argument = int(own.size[0]), int(own.address[0])
        memory = f"{format_size(size)} of pinned" if size else "pageable"
        seconds = float(own.work_took.sum()) * NANOSECOND
        counts = np.bincount(own.place, minlength=len(kernels)).astype(float)
        places = top_places(profile, counts, counts)
        is_small = 0 < size <= SMALL_BYTES
        is_tiny = seconds < _LEAST_SHARE * profile.wall * NANOSECOND
        # A kernel that only a graph launches has no time of its own here.
        if (is_tiny and (seconds or is_small)) or _LIBRARYS.match(names[kernel]):
            continue
        yield Waste(
            "host_memory",
            f"kernel {names[kernel]} is handed {memory} host memory, in argument {argument}",
            len(own),
            places[0][0],
            f"It ran for {format_time(seconds)} in all, and each access to that memory crosses the "
            "link to the host. Copy the data to device memory first"
            + (", unless it is a flag or a result that is written once." if is_small else "."),
            stake_s=0 if is_small else seconds,
            places=places,
            shown_as=Kind.TRAP,
            calls=launches_of(profile, names[kernel]),
        )
