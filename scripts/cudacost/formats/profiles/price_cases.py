"""The cases that say what a cure costs, and the prices that follow from their times."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from cudacost.model.errors import CudacostError
from cudacost.model.messages import warnings_of
from cudacost.model.profiles import NANOSECOND, Activity, Profile
from cudacost.model.records import Run

SMALL, LARGE = 4096, 2**24
CASES = {
    "launch": "api/launch/api:runtime",
    "round_trip": "api/round_trip/api:runtime",
    "graph": "api/chain/by:graph/kernels:1000",
    "pooled_allocation": f"memory/allocate/allocator:retained/heap:empty/bytes:{SMALL}",
    "pinning": f"memory/allocate/allocator:pinned/heap:empty/bytes:{LARGE}",
    "small_upload": f"copy/upload/host:pinned/bytes:{SMALL}",
    "small_download": f"copy/download/host:pinned/bytes:{SMALL}",
    "upload": f"copy/upload/host:pinned/bytes:{LARGE}",
    "download": f"copy/download/host:pinned/bytes:{LARGE}",
    "pageable_upload": f"copy/upload/host:pageable/bytes:{LARGE}",
    "pageable_download": f"copy/download/host:pageable/bytes:{LARGE}",
}

_AS_MEASURED = ("launch", "round_trip", "pooled_allocation", "small_upload", "small_download")


def prices_of(seconds: Mapping[str, float], tiny_kernel_s: float) -> dict[str, float]:
    """Give each of the `Prices` whose cases have a time."""
    prices = {name: seconds[name] for name in _AS_MEASURED if name in seconds}
    for name in seconds.keys() & {"pinning", "pageable_upload", "pageable_download"}:
        prices[f"{name}_per_byte"] = seconds[name] / LARGE
    for way in ("upload", "download"):
        if {way, f"small_{way}"} <= seconds.keys():
            prices[f"{way}_per_byte"] = (seconds[way] - seconds[f"small_{way}"]) / (LARGE - SMALL)
    if "graph" in seconds:
        prices["between_kernels_in_graph"] = max(seconds["graph"] / 1000 - tiny_kernel_s, 0)
    return prices


def command_for(prices: Collection[str]) -> str:
    """Give one that measures these. The quick suite has all but the price of pinning."""
    cases = " --suite full --filter 'load/host:p|pinned/heap:e|chain'"
    return f"cudacost run{cases * ('pinning_per_byte' in prices)} --out machine.json"


def with_prices(profile: Profile, run: Run) -> Profile:
    """Give another profiler's trace the prices in a result file of its machine."""
    if not (profile.foreign and profile.prices):
        raise CudacostError("--prices is for another profiler's trace; a profile has its own")
    if profile.gpu not in {"", run.context.gpu}:
        raise CudacostError(
            f"--prices: the trace is from {profile.gpu}, and {run.source} from {run.context.gpu}; "
            "measure on the trace's machine"
        )
    cases = [case for case in run.cases if case.name in CASES.values() and case.value()]
    times = {case.name: case.value() or 0 for case in cases}
    kernels = profile.calls.work_took[profile.calls.did(Activity.KERNEL)]
    prices = prices_of(
        {key: times[name] for key, name in CASES.items() if name in times},
        float(kernels.min()) * NANOSECOND if len(kernels) else 0,
    )
    if not prices:
        raise CudacostError(
            f"--prices: {run.source} has none of the cases that price a cure; make it with "
            f"`{command_for([])}`"
        )
    doubts = (f"in the prices: {doubt}" for doubt in warnings_of(replace(run, cases=tuple(cases))))
    return replace(
        profile,
        prices=replace(profile.prices, **prices),
        foreign=replace(profile.foreign, unpriced=profile.foreign.unpriced - prices.keys()),
        warnings=(*profile.warnings, *doubts),
    )
