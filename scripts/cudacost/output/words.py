"""English for keys, values and metrics, as figures and tables print them.

Only the suite's own cases are translated: a user's `block` or `host` may mean anything.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cudacost.analysis.results import CASE_KEY, RUN_KEY, SUFFIX_KEY, Result
from cudacost.model.loads import JOULES, SUSTAINED
from cudacost.model.names import Param
from cudacost.model.records import CPU_TIME, FLOPS, ITEMS, RATE, TIME
from cudacost.model.units import Bytes, format_param

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LEAST_POWER = 2**16
_PLURAL = re.compile(r"\((e?s)\)")


class _Term:
    """A key or a metric. `phrase` makes a value stand alone, and `values` do so already."""

    def __init__(self, noun: str, phrase: str = "", /, **values: str) -> None:
        self.noun, self.phrase, self.values = noun, phrase, values


_EVERYONES = {
    CASE_KEY: _Term("benchmark", "{}"),
    RUN_KEY: _Term("GPU", "{}"),
    TIME: _Term("time"),
    CPU_TIME: _Term("CPU time"),
    RATE: _Term("bandwidth"),
    FLOPS: _Term("throughput"),
    ITEMS: _Term("throughput"),
    "p99_s": _Term("99th percentile of time"),
    SUSTAINED: _Term("sustained time"),
    JOULES: _Term("energy"),
    "ceiling_share": _Term("share of the ceiling"),
    "threads": _Term("threads", "{} thread(s)"),
    "arg0": _Term("first argument"),
    "arg1": _Term("second argument"),
    "arg2": _Term("third argument"),
}

_OURS = {
    "access": _Term("peer access"),
    "allocator": _Term(
        "allocator",
        "{}",
        retained="retaining pool",
        vmm="virtual memory API",
        managed="managed memory",
        pinned="pinned host memory",
        registered="registered host memory",
        **{"async": "default pool"},
    ),
    "api": _Term("API", "{} API"),
    "block": _Term("threads per block", "{} thread(s) per block"),
    "busy_us": _Term("kernel length in µs", "kernel of {} µs"),
    "by": _Term(
        "method",
        "by {}",
        cpu="by the CPU",
        kernel="by a kernel",
        fault="by page faults",
        prefetch="prefetched",
        launches="separate launches",
        graph="one graph",
    ),
    "bytes": _Term("size", "{}"),
    "cache": _Term("cache", "{} cache"),
    "call": _Term("call", "{}"),
    "chunk": _Term("chunk size", "chunks of {}"),
    "code": _Term("code", "{}", ptx="PTX"),
    "cols": _Term("columns per row", "{} column(s)"),
    "connections": _Term("connections", "{} connection(s)"),
    "context": _Term("context", shared="one shared context", own="a context per thread"),
    "depth": _Term("depth"),
    "device": _Term("GPU index", "GPU {}"),
    "devices": _Term("GPUs"),
    "direction": _Term("direction", up="host to device", down="device to host", both="both ways"),
    "dst": _Term("destination GPU", "to GPU {}"),
    "elements": _Term("elements", "{} element(s)"),
    "flops_per_byte": _Term("operations per byte", "{} operations per byte"),
    "gpu_": _Term("GPU's state", idle="idle GPU", held="GPU held by another process"),
    "heap": _Term("heap", "{} heap", neighbour="beside a live block"),
    "height": _Term("height"),
    "host": _Term("host memory", "{}", write_combined="write-combined"),
    "impl": _Term(
        "implementation",
        "{}",
        tuned="cudacost",
        cub="CUB",
        cublas="cuBLAS",
        torch="torch.sum",
        torch_compile="torch.compile",
    ),
    "jit_cache": _Term("JIT cache"),
    "kernel": _Term(
        "kernel",
        tuned="cudacost",
        thread="one thread per row",
        warp="one warp per row",
        block="one block per row",
    ),
    "kernels": _Term("kernels", "{} kernel(s)"),
    "loading": _Term("module loading", "{} loading"),
    "memory": _Term(
        "memory",
        "{} memory",
        managed_on_host="managed memory, starting on the host",
        mapped="mapped host memory",
    ),
    "node": _Term("NUMA node"),
    "ns": _Term("kernel length in ns", "kernel of {} ns"),
    "object": _Term("object", "{}", timing_event="timing event"),
    "offset": _Term("offset"),
    "overlap": _Term("overlap", no="without overlap", yes="with overlap"),
    "padding": _Term("padding"),
    "path": _Term(
        "path",
        "{}",
        peer="peer to peer",
        peer_off="peer access off",
        push="pushed by a kernel",
        pull="pulled by a kernel",
        staged="staged, pinned",
        staged_pageable="staged, pageable",
    ),
    "pattern": _Term(
        "pattern",
        lifo="newest freed first",
        fifo="oldest freed first",
        checkerboard="every other one freed",
        growing="growing buffers",
        random="random lifetimes",
        mixed="small among large",
    ),
    "piece": _Term("piece size", "pieces of {}"),
    "processes": _Term("processes", "{} process(es)"),
    "request": _Term("request", "request of {}"),
    "rows": _Term("rows", "{} row(s)"),
    "seed": _Term("seed"),
    "shape": _Term("shape", "{}", **{"2d": "2D", "3d": "3D"}),
    "side": _Term("side"),
    "split": _Term("split", even="split evenly", speed="split by speed", queue="from a queue"),
    "src": _Term("source GPU", "from GPU {}"),
    "step": _Term("step", "{}"),
    "steps": _Term("steps", "{} step(s)"),
    "total": _Term("total size", "{} in all"),
    "type": _Term(
        "element type",
        "{}",
        f16="FP16",
        bf16="BF16",
        f32="FP32",
        f64="FP64",
        tf32="TF32",
        fp8="FP8",
    ),
    "visible": _Term("visible GPUs", all="all GPUs visible", one="one GPU visible"),
    "wait": _Term("way of waiting", spin="spinning", block="blocking", **{"yield": "yielding"}),
    "width": _Term("row width in bytes", "rows of {} B"),
    # Counters.
    "cpu_share": _Term("share of a CPU core"),
    "cycles": _Term("clock cycles"),
    "device_bytes": _Term("device memory"),
    "each_bytes_per_second": _Term("bandwidth of each copy"),
    "error_s": _Term("timer error"),
    "freed_bytes": _Term("memory freed"),
    "held_bytes": _Term("memory held"),
    "held_ratio": _Term("memory held per byte requested"),
    "host_bytes": _Term("host memory used"),
    "largest_bytes": _Term("largest allocation that succeeds"),
    "launches_per_second": _Term("launch rate"),
    "live_bytes": _Term("live memory"),
    "occupancy": _Term("occupancy"),
    "padding_share": _Term("share of padding"),
    "peak_held_bytes": _Term("peak memory held"),
    "peak_live_bytes": _Term("peak live memory"),
    "registers": _Term("registers per thread"),
    "returned_bytes": _Term("memory returned to the device"),
    "returned_share": _Term("memory returned per byte freed"),
    "submit_s": _Term("time to submit"),
    "wasted_share": _Term("wasted share of held memory"),
}

_OF_ONE_CASE = {
    "hierarchy/bandwidth": {"bytes": _Term("working set", "working set of {}")},
    "hierarchy/in_flight": {"bytes": _Term("bytes in flight per multiprocessor", "{} in flight")},
    "hierarchy/latency": {"bytes": _Term("working set", "working set of {}")},
    "timer/spin": {
        "by": _Term(
            "timer",
            device="CUDA events, one launch",
            kernel="CUPTI activity records",
            graph="CUDA events, mean in a graph",
        )
    },
}

_CASES = {
    "api/allocate": "allocating and freeing a small block",
    "api/backlog": "each tiny kernel in a full queue",
    "api/chain": "a chain of tiny kernels",
    "api/copy": "a small synchronous upload",
    "api/create": "creating and destroying a stream or an event",
    "api/free_memory": "querying free memory",
    "api/launch": "a launch call",
    "api/new_thread": "a new thread's first call",
    "api/push_pop": "pushing and popping a context",
    "api/round_trip": "launching a tiny kernel and waiting for it",
    "api/set_device": "switching the current GPU",
    "api/threads": "concurrent launches",
    "api/wait": "launching a kernel and waiting for it",
    "compute/fma": "fused multiply-adds",
    "compute/intensity": "reading, computing and writing",
    "compute/matmul": "tensor-core products",
    "context/after_reset": "creating a context after a reset",
    "context/cold": "a process's first CUDA call",
    "context/cublas": "starting cuBLAS",
    "context/module": "loading a module and running a kernel",
    "context/reclaim": "reclaiming a killed process's memory",
    "context/second": "creating a second context",
    "context/start": "a minimal program from fork to exit",
    "context/together": "the slowest of simultaneous starts",
    "context/warm": "a call once the context exists",
    "copy/between": "copies between GPUs",
    "copy/both": "copies both ways at once",
    "copy/download": "copies from device to host",
    "copy/enable_access": "enabling peer access",
    "copy/exchange": "copies both ways between GPUs",
    "copy/numa": "copies with host memory on one NUMA node",
    "copy/peer_malloc": "allocating memory on a peer",
    "copy/pieces": "copying a buffer in pieces",
    "copy/pipeline": "pipelined staging",
    "copy/pitched": "pitched copies",
    "copy/threaded_upload": "threaded uploads of pageable memory",
    "copy/upload": "copies from host to device",
    "hierarchy/bandwidth": "repeated reads",
    "hierarchy/in_flight": "reading 1 GiB",
    "hierarchy/latency": "one dependent load",
    "memory/allocate": "allocating memory",
    "memory/checkerboard": "a checkerboard of frees",
    "memory/during_kernel": "allocating or freeing during a kernel",
    "memory/first_touch": "filling new managed memory",
    "memory/free": "freeing memory",
    "memory/full_device": "a request on a fragmented, full device",
    "memory/granularity": "allocating and freeing one of many equal blocks",
    "memory/pattern": "a pattern of allocations and frees",
    "memory/pitch": "pitched allocations",
    "memory/replay": "replaying a trace",
    "memory/threads": "concurrent allocations or frees",
    "multi_gpu/host": "copies between the host and every GPU",
    "multi_gpu/ring": "copies around a ring of GPUs",
    "multi_gpu/row_sum": "row sums shared among GPUs",
    "multi_gpu/stencil": "a stencil shared among GPUs",
    "row_sum/block": "row sums",
    "row_sum/ceiling": "reading device memory",
    "row_sum/cpu": "row sums on one CPU core",
    "row_sum/end_to_end": "row sums from host to host",
    "row_sum/padded": "row sums of padded matrices",
    "row_sum/placement": "row sums",
    "row_sum/width": "row sums",
    "timer/spin": "a kernel of known length",
}


@dataclass(frozen=True, slots=True)
class Words:
    """What to call things. `about(results)` adds the suite's vocabulary where it applies.

    An author's own words come first: `own_keys` by key or metric, and `own_values` by key and then
    by the value as a case's name spells it. All other text passes through `escape`.
    """

    own_keys: Mapping[str, str] = field(default_factory=dict)
    own_values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    escape: Callable[[str], str] = str
    _terms: Mapping[str, _Term] = field(default_factory=lambda: _EVERYONES)
    _cases: Mapping[str, str] = field(default_factory=dict)

    def about(self, results: Sequence[Result]) -> "Words":
        """Give the words for these results."""
        if not all(each.case.declaration.is_built_in for each in results):
            return replace(self, _terms=_EVERYONES, _cases={})
        return self.of_suite(results)

    def of_suite(self, results: Sequence[Result]) -> "Words":
        """Give the words for results that are known to be the suite's own."""
        stems = {each.case.stem for each in results}
        special = _OF_ONE_CASE.get(stems.pop(), {}) if len(stems) == 1 else {}
        return replace(self, _terms=_EVERYONES | _OURS | special, _cases=_CASES)

    def noun(self, key: str) -> str:
        """Name a key or a metric inside a sentence: `columns per row`."""
        if key in self.own_keys:
            return self.own_keys[key]
        return self.escape(self._terms[key].noun if key in self._terms else key)

    def title(self, key: str) -> str:
        """Name a key or a metric on an axis or over a column: `Columns per row`."""
        if key in self.own_keys or key not in self._terms:
            return self.noun(key)
        noun = self._terms[key].noun
        return self.escape(noun[0].upper() + noun[1:])

    def value(self, key: str, value: Param) -> str:
        """Give a value that stands under its key's title: `FP32`, `1,024`, `2²⁸`, `64 MiB`."""
        if (own := self._own(key, value)) is not None:
            return own
        term = self._terms.get(key)
        known = term.values.get(str(value)) if term else None
        # A user's number may be a year or a seed, so it keeps its digits.
        is_count = self._cases and isinstance(value, int) and not isinstance(value, Bytes)
        return self.escape(known or (format_count(int(value)) if is_count else format_param(value)))

    def setting(self, key: str, value: Param) -> str:
        """Give a value that stands alone: `FP32`, `2²⁸ elements`, `depth 4`, `n = 1000`."""
        term, shown = self._terms.get(key), self.value(key, value)
        if self._own(key, value) is not None or (term and str(value) in term.values):
            return shown
        if term is None or key in self.own_keys or not (term.phrase or self._cases):
            is_plain = isinstance(value, str) and term is not None and term.phrase == "{}"
            return shown if is_plain else f"{self.noun(key)} = {shown}"
        phrase = term.phrase or f"{term.noun} {{}}"
        before, _, after = _PLURAL.sub("" if value == 1 else r"\1", phrase).partition("{}")
        return self.escape(before) + shown + self.escape(after)

    def settings(self, settings: Iterable[tuple[str, Param]]) -> str:
        """Join several: `FP32, 2²⁸ elements`."""
        return ", ".join(self.setting(key, value) for key, value in settings)

    def details(self, shared: Mapping[str, Param]) -> str:
        """Give what all cases of a caption share: ` (FP32, 17 columns)`."""
        # A suffix, such as Google Benchmark's `manual_time`, means nothing to a paper's reader.
        settings = self.settings(item for item in shared.items() if item[0] != SUFFIX_KEY)
        return settings and f" ({settings})"

    def has_phrase(self, key: str) -> bool:
        """Whether `setting` puts this key's values in words, and not as `key = value`."""
        return key in self._terms and key not in self.own_keys

    def subject(self, stem: str) -> str:
        """Say in a caption what one kind of case measures: `row sums`."""
        own = self._own(CASE_KEY, stem)
        return self.escape(self._cases.get(stem, stem)) if own is None else own

    def _own(self, key: str, value: Param) -> str | None:
        return self.own_values.get(key, {}).get(str(value))


def format_count(count: int) -> str:
    """Give a count with its thousands apart, or as a power of two where it is a large one."""
    is_power = count >= _LEAST_POWER and count.bit_count() == 1
    return power_of(2, count.bit_length() - 1) if is_power else f"{count:,}"


def power_of(base: int, exponent: int) -> str:
    """Give `2²⁸`."""
    return f"{base}{str(exponent).translate(_SUPERSCRIPTS)}"
