"""All that is guessed about files that declare nothing: other projects', and our oldest."""

from collections.abc import Mapping
from functools import lru_cache

from cudacost.model.context_keys import LOOKED_FOR, VARIABLES
from cudacost.model.declarations import Better, Cause, Declaration, Dependence, Meaning
from cudacost.model.metrics import is_gpu_timed
from cudacost.model.names import SIZE_KEYS
from cudacost.model.records import Case, Context, Status
from cudacost.model.units import quantity_by_suffix

_OLD_FAMILIES = ("context", "api", "memory", "copy", "multi_gpu", "row_sum")
_OLD_TRANSFERS = ("copy/", "multi_gpu/", "row_sum/end_to_end")
_OLD_REASONS = {
    Cause.CONTEXT_LOST: "the CUDA context was lost in ",
    Cause.NO_PEER_ACCESS: "the pair has no peer access",
    Cause.DOES_NOT_FIT: "the trace does not fit",
}
_DIRECTIONS_BY_NAME = {
    **dict.fromkeys(
        ("held_bytes", "peak_held_bytes", "held_ratio", "wasted_share", "device_bytes"),
        Better.LOWER,
    ),
    **dict.fromkeys(("largest_bytes", "returned_bytes", "request_fits"), Better.HIGHER),
}


def assumed_context(context: Context) -> Context:
    """The first release recorded every `CUDA_` variable, and did not say so."""
    was_recorded = context.is_ours or (context.is_nvbench and context.is_merged)
    if LOOKED_FOR in context.entries or not was_recorded:
        return context
    names = (name for name in VARIABLES.values() if name.startswith("CUDA_"))
    return context.with_sentences(LOOKED_FOR, *names)


def assumed_declaration(context: Context, case: Case) -> Declaration:
    """Read a case by its name, and by the names of its counters."""
    rows = (*case.repetitions, *filter(None, [case.aggregate]))
    counters = frozenset(name for each in rows for name in each.metrics)
    src, dst = case.params.get("src"), case.params.get("dst")
    is_on_one_gpu = case.stem == "copy/between" and src is not None and src == dst
    return Declaration(
        _dependence_by_name(case),
        _meanings(counters),
        cause=None if counters else _cause(case),
        is_gauge=_is_gauge_by_name(case),
        is_loopback=is_on_one_gpu or case.tags.get("link") == "loopback",
        is_built_in=context.is_ours and case.stem.partition("/")[0] in _OLD_FAMILIES,
        size_keys=SIZE_KEYS,
    )


@lru_cache(maxsize=2**10)
def _meanings(counters: frozenset[str]) -> Mapping[str, Meaning]:
    names = [*_DIRECTIONS_BY_NAME, *sorted(counters)]
    return {x: Meaning(quantity_by_suffix(x), _DIRECTIONS_BY_NAME.get(x)) for x in names}


def _cause(case: Case) -> Cause | None:
    reason = case.summary.message if case.status is Status.SKIPPED else ""
    return next((cause for cause, start in _OLD_REASONS.items() if reason.startswith(start)), None)


def _dependence_by_name(case: Case) -> Dependence:
    if case.stem in {"row_sum/cpu", "run/start"}:
        return Dependence.CPU
    if not _is_transfer_by_name(case):
        return Dependence.GPU if is_gpu_timed(case) else Dependence.HOST
    if case.params.get("path") in {"peer", "push", "pull"}:
        return Dependence.PEER_LINK
    return Dependence.HOST_LINK


def _is_transfer_by_name(case: Case) -> bool:
    reads_host = case.params.get("memory") in {"mapped", "managed_on_host"}
    return reads_host or case.name.startswith(_OLD_TRANSFERS)


def _is_gauge_by_name(case: Case) -> bool:
    if case.stem in {"copy/upload", "copy/download"}:
        return case.params.get("host") == "pinned" and "by" not in case.params
    if case.stem == "copy/between":
        return case.params.get("path") == "peer"
    return not (_is_transfer_by_name(case) or case.stem.startswith("api/"))
