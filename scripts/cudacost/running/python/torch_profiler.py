"""Taking turns with torch.profiler, since CUPTI serves one client at a time."""

import gc
import os
import sys
from typing import Any

from cudacost.model.errors import CudacostError

# With the first, a profiler is outside Python. With the second, PyTorch lets go of CUPTI by itself,
# or has found that unsafe.
_VARIABLES = ("CUDA_INJECTION64_PATH", "TEARDOWN_CUPTI")
_OTHER_CLIENTS = ("triton.profiler", "cupti")


def refuse_while_recording() -> None:
    """Timing would take the profiler's records from it."""
    if (torch := sys.modules.get("torch")) and _is_recording(torch):
        raise CudacostError("torch.profiler is recording; time the call outside its `with` block")


def may_be_evicted() -> bool:
    """Whether CUPTI's client is a stopped torch.profiler, which never lets go of it."""
    torch = sys.modules.get("torch")
    if not torch or os.environ.keys() & _VARIABLES or sys.modules.keys() & _OTHER_CLIENTS:
        return False
    # A graph that CUPTI has seen may fail once CUPTI is unloaded.
    return not _is_recording(torch) and not _instances_of(torch.cuda.CUDAGraph)


def _is_recording(torch: Any) -> bool:  # noqa: ANN401
    if torch.autograd._profiler_enabled():
        return True
    # That misses other threads, and a schedule's warm-up. The search takes 30 ms, so it is made
    # only while some profile counts steps.
    profiler = torch.autograd.profiler
    profiles = _instances_of(profiler.profile) if profiler.KinetoStepTracker._step_dict else []
    return any(each.entered and each.kineto_results is None for each in profiles)


def _instances_of(kind: type) -> list[Any]:
    kinds = (kind, *kind.__subclasses__())
    return [each for each in gc.get_referrers(*kinds) if type(each) in kinds]
