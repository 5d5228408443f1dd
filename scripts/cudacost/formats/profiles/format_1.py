"""What is guessed about a profile of format 1, which has no shapes, samples or ranges."""

import re
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from cudacost.formats.profiles.own_lines import with_own_lines
from cudacost.model.profiles import NANOSECOND, Activity, Library, Op, Place, Profile, Spans

# A line of a framework's, or a library's function with no line at all.
_NOT_THE_USERS = re.compile(
    r"\((<string>|c[a-z2-7]{51}\.py|pin_memory\.py):\d+\)$|(^|\()\S+\.so[.\d]*\)?$"
)
_KERNELS = {Library.PYTORCH: "at::", Library.CUPY: "cupy_", Library.THRUST: "thrust::"}
# On an H100 and an H200, the exit gained this share of what one connection saved on the context.
_EXIT_SHARE = 0.55


class _Document(msgspec.Struct):
    places: list[tuple[str, str, bool]]
    spans: list[tuple[Activity, int, int, int]]
    prices: dict[str, float] | None
    warnings: list[str]
    stopped_early: bool | None = None


def document_of(parsed: dict[str, Any]) -> dict[str, Any]:
    """Give the document in today's form, but for its spans."""
    old = msgspec.convert(parsed, _Document)
    if prices := old.prices:
        spared = max(prices["context"] - prices["context_with_one_connection"], 0)
        prices["exit_spared_by_one_connection"] = _EXIT_SHARE * spared
    # The first profiles say so only in a warning.
    warns = any("recording stopped early" in x or "calls past the limit" in x for x in old.warnings)
    return parsed | {
        "places": [(*place, "", "") for place in old.places],
        "spans": 0,
        "prices": prices,
        "stopped_early": warns if old.stopped_early is None else old.stopped_early,
        "cpus": 0,
    }


def spans_of(parsed: dict[str, Any]) -> Spans:
    """The document lists them."""
    return Spans.of(msgspec.convert(parsed, _Document).spans)


def completed(profile: Profile) -> Profile:
    """Tell the framework by its kernels, and take the driver's start from its price."""
    kernels = "\n".join(place.name for place in profile.places)
    library = next((each for each, mark in _KERNELS.items() if mark in kernels), Library.NONE)
    is_python = any(place.is_python for place in profile.places)

    def today(place: Place) -> Place:
        is_hidden = is_python and _NOT_THE_USERS.search(place.where)
        return replace(place, where="" if is_hidden else place.where, library=library)

    profile = replace(profile, places=tuple(map(today, profile.places)))
    spans = Spans.joined([profile.spans, _driver_starts(profile)])
    return with_own_lines(replace(profile, spans=spans))


def _driver_starts(profile: Profile) -> Spans:
    calls, processes = profile.calls, profile.processes_of(profile.calls)
    price = round(profile.prices.driver_start / NANOSECOND) if profile.prices else 0
    rows = []
    for process in np.unique(processes[calls.are(Op.BEGIN)]):
        first = calls[np.flatnonzero(processes == process)[:2]]
        start = min(first.start[0] + first.own[0], first.start[-1])
        rows.append((Activity.DRIVER_START, process, start, min(start + price, first.start[-1])))
    return Spans.of(rows)
