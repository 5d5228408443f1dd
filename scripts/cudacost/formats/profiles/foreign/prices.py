"""The prices that a trace shows itself, and what its profiler is taken to have added."""

from dataclasses import fields

import numpy as np

from cudacost.formats.profiles.foreign.groups import neighbours
from cudacost.model.profiles import NANOSECOND, Activity, Calls, Floats, Integers, Prices, Spans

# What torch.profiler added to PyTorch 2.11 on an H100. docs/traces.md has the method.
OPERATOR_NS, DETAIL_NS, FUNCTION_NS = 1000, 350, 600
_CALL_S, _NODE_S = 3e-6, 0.4e-6

_FEWEST = 4
_LARGE_BYTES = 2**20
_BACK_TO_BACK_NS = 10_000


def prices_in(calls: Calls, nodes: Spans) -> tuple[Prices, frozenset[str]]:
    """Give them, and the names of those that the trace does not show."""
    kernels = calls[calls.did(Activity.KERNEL) & (calls.took > 0)]
    between = _median(_gaps_in_streams(calls))
    in_graph = _median(_gaps_in_graphs(nodes))
    shown = {
        "launch": _median(np.maximum(kernels.took - _CALL_S / NANOSECOND, kernels.took / 2)),
        "round_trip": _least(np.maximum(kernels.work_after, kernels.took) + kernels.work_took),
        "between_kernels": between,
        # A graph's kernels are no further apart than a stream's.
        "between_kernels_in_graph": between if in_graph is None else in_graph,
        "upload_per_byte": _per_byte(calls, Activity.PINNED_UPLOAD, _LARGE_BYTES),
        "download_per_byte": _per_byte(calls, Activity.PINNED_DOWNLOAD, _LARGE_BYTES),
        # These only bound what is left of small copies once they are joined.
        "pageable_upload_per_byte": _per_byte(calls, Activity.PAGEABLE_UPLOAD, 1),
        "pageable_download_per_byte": _per_byte(calls, Activity.PAGEABLE_DOWNLOAD, 1),
    }
    known = {name: price for name, price in shown.items() if price is not None}
    known |= dict.fromkeys(("tracing_call", "tracing_launch", "tracing_copy"), _CALL_S)
    known |= {"tracing_round_trip": 2 * _CALL_S, "tracing_between_kernels": _NODE_S}
    return Prices(**known), frozenset(x.name for x in fields(Prices) if x.name not in known)


def _gaps_in_streams(calls: Calls) -> Floats:
    """Before kernels that were queued well before the last one ended."""
    starts, ends = calls.work
    first, then = neighbours(calls.stream, np.flatnonzero(~calls.did(Activity.NONE)))
    is_kernel = calls.did(Activity.KERNEL) & (calls.took > 0)
    chosen = is_kernel[first] & is_kernel[then]
    chosen &= calls.end[then] + _BACK_TO_BACK_NS < ends[first]
    return _untraced((starts[then] - ends[first])[chosen])


def _gaps_in_graphs(nodes: Spans) -> Floats:
    first, then = neighbours(nodes.amount, np.argsort(nodes.start, kind="stable"))
    return _untraced(nodes.start[then] - nodes.end[first])


def _untraced(gaps: Integers) -> Floats:
    return np.asarray(gaps[gaps < _BACK_TO_BACK_NS] - _NODE_S / NANOSECOND).clip(0)


def _per_byte(calls: Calls, kind: Activity, least_bytes: int) -> float | None:
    copies = calls[calls.did(kind) & (calls.size >= least_bytes)]
    return _least(copies.work_took / copies.size)


def _median(times: Floats) -> float | None:
    return float(np.median(times)) * NANOSECOND if len(times) >= _FEWEST else None


def _least(times: Floats | Integers) -> float | None:
    return float(np.quantile(times, 0.1)) * NANOSECOND if len(times) else None
