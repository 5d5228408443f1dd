"""Made-up result files. The numbers follow simple formulas, so that tests can recompute them."""

import json
from itertools import product

from cudacost.formats.reader import parse_run

SUFFIX = "/iterations:1/manual_time"
MIB = 2**20
CEILING = 3e12
JITTER = (0.999, 0.9995, 1, 1.0005, 1.001)
COMPUTING = (
    "timer=device depends=gpu counters=ceiling_share:share,flops_per_second:flops_per_second,"
    "joules:joules,sustained_s:seconds"
)
CONTEXT = {
    "cudacost_format": "1",
    "gpu_name": "Test GPU",
    "driver_version": "580.1",
    "git_commit": "0123456789abcdef",
    "git_dirty": "false",
}


def row(name, ns=100.0, **extra):
    return {
        "name": name + SUFFIX,
        "run_name": name + SUFFIX,
        "run_type": "iteration",
        "iterations": 1,
        "real_time": ns,
        "cpu_time": ns,
        "time_unit": "ns",
        **extra,
    }


def processes(name, ns=1e5, **extra):
    return [row(name, ns * factor, **extra) for factor in JITTER]


def skipped(name, reason="no second GPU"):
    return row(name, 0, error_occurred=True, error_message=f"skipped: {reason}")


def failed(name, reason="wrong result"):
    return row(name, 0, error_occurred=True, error_message=reason)


def document(rows, **context):
    return {"context": CONTEXT | context, "benchmarks": list(rows)}


def run_of(rows, **context):
    return parse_run(json.dumps(document(rows, **context)).encode(), "sample.json")


def copy(name, size, rate, **extra):
    return row(f"copy/{name}/bytes:{size}", size / rate * 1e9, bytes_per_second=rate, **extra)


def kernel(name, fraction):
    return row(f"row_sum/{name}", bytes_per_second=fraction * CEILING, ceiling_share=fraction)


def whole_suite():
    """One repetition of every family."""
    yield from _start_up()
    yield from _memory_and_copies()
    yield from _row_sums()
    yield from spins()
    yield from hierarchy()
    yield from arithmetic()


def arithmetic(scale=1):
    """Plain cores do 20 operations for each byte of bandwidth. Load slows bf16 by a fifth."""
    for kind, rate in (("f32", 60e12), ("f64", 30e12)):
        yield computing(f"compute/fma/type:{kind}", rate * scale)
    for kind, rate in (("f64", 66e12), ("tf32", 4e14), ("f16", 8e14), ("fp8", 16e14)):
        yield computing(f"compute/matmul/type:{kind}", rate * scale)
    yield computing("compute/matmul/type:bf16", 8e14 * scale, slowing=1.2)
    for intensity in (0.25, 4, 16, 32, 256):
        rate = min(CEILING, 60e12 * scale / intensity)
        name = f"compute/intensity/bytes:{2**29}/flops_per_byte:{intensity}"
        rates = {"bytes_per_second": rate, "flops_per_second": rate * intensity}
        yield row(name, 2**29 / rate * 1e9, label=COMPUTING, **rates)


def computing(name, rate, slowing=1, **extra):
    """A trillion operations, under a load that slows them after 60 ms."""
    counters = under_load(1e12 / rate, slowing) | {"label": COMPUTING}
    return row(name, 1e21 / rate, flops_per_second=rate, **counters | extra)


def under_load(seconds, slowing):
    curve = {f"load:{ms}": seconds * (slowing if ms > 60 else 1) for ms in (30, 60, 120, 250)}
    return curve | ({"sustained_s": seconds * slowing} if slowing > 1.03 else {})


def hierarchy():
    """L1 holds 192 KiB, and L2 24 MiB quickly and 48 in all. 36 KiB in flight fill the bus."""
    levels = ((192 * 1024, 20, 24e12), (24 * MIB, 150, 6e12), (48 * MIB, 250, 4e12))
    label = "timer=device depends=gpu"
    for size in sorted([*(2**power for power in range(12, 31)), 48 * MIB]):
        ns, rate = next((each[1:] for each in levels if size <= each[0]), (400, CEILING))
        yield row(f"hierarchy/latency/bytes:{size}", ns, cycles=1.5 * ns, label=label)
        name = f"hierarchy/bandwidth/bytes:{size}"
        yield row(name, size / rate * 1e9, bytes_per_second=rate, label=label)
    for kib in (4, 8, 16, 24, 32, 48, 64, 128):
        rate = CEILING * min(kib / 36, 1)
        name = f"hierarchy/in_flight/bytes:{kib * 1024}"
        yield row(name, 2**30 / rate * 1e9, bytes_per_second=rate, label=label)


def spins(lengths=(0, 1000, 10_000, 100_000)):
    ways = (("device", "device", 3100), ("kernel", "kernel", 900), ("graph", "device", 800))
    for (way, timer, excess), ns in product(ways, lengths):
        label = f"timer={timer} depends=gpu counters=error_s:seconds"
        yield row(f"timer/spin/by:{way}/ns:{ns}", ns + excess, error_s=excess / 1e9, label=label)


def _start_up():
    for call, warm in (("cudaSetDevice", 50), ("cudaFree", 80), ("cudaMalloc", 6e4)):
        yield row(f"context/cold/call:{call}", 2e8)
        yield row(f"context/warm/call:{call}", warm)
    for connections, context_s in ((1, 0.01), ("default", 0.08)):
        name = f"context/start/loading:lazy/connections:{connections}/visible:all/gpu:idle"
        yield row(name, (0.2 + context_s) * 1e9, init_s=0.2, context_s=context_s)
    for call, (api, ns) in product(("launch", "copy"), (("runtime", 3000), ("driver", 2800))):
        yield row(f"api/{call}/api:{api}", ns)
    yield row("api/chain/by:graph/kernels:10", 15e3)


def _memory_and_copies():
    sizes = [2**power for power in range(8, 31, 2)]
    for action, heap, size in product(("allocate", "free"), ("empty", "neighbour"), sizes):
        ns = 1200 if heap == "neighbour" and size <= MIB else 3e4 + size / 6e3
        yield row(f"memory/{action}/allocator:cudaMalloc/heap:{heap}/bytes:{size}", ns)
    for piece in (2**16, MIB, MIB + 1, 2 * MIB, 2 * MIB + 1, 16 * MIB):
        share = float(piece > MIB)
        name = f"memory/checkerboard/allocator:cudaMalloc/piece:{piece}/total:{2**31}"
        yield row(name, freed_bytes=2**30, returned_bytes=share * 2**30, returned_share=share)
    peaks = {
        "upload/host:pinned": 54e9,
        "upload/host:pageable": 7e9,
        "download/host:pinned": 55e9,
        "download/host:pageable": 14e9,
        "between/path:peer/src:0/dst:0": 1456e9,
        "between/path:staged/src:0/dst:0": 27e9,
    }
    for (name, peak), size in product(peaks.items(), sizes[2:]):
        yield copy(name, size, size / (5e-6 + size / peak))
    yield skipped(f"copy/between/path:peer/src:0/dst:1/bytes:{MIB}")
    for chunk in (MIB, 4 * MIB):
        yield copy(f"pipeline/src:0/dst:0/depth:2/chunk:{chunk}", 2**28, 40e9)
    yield row("memory/pattern/pattern:lifo/allocator:cudaMalloc/seed:1", wasted_share=0.25)


def _row_sums():
    kernels = {"thread": 0.3, "warp": 0.95, "block": 0.7, "tuned": 0.99}
    for (name, peak), block, cols in product(kernels.items(), (32, 128, 256, 1024), (32, 1024)):
        keys = f"kernel:{name}/block:{block}/rows:{2**28 // cols}/cols:{cols}/cache:cold"
        yield kernel(f"block/{keys}", peak * block / (block + 20))
    knees = {"tuned": 0.1, "cub": 600, "cublas": 15}
    widths = (2, 17, 100, 1024, 50257, MIB)
    for (impl, knee), dtype, cols in product(knees.items(), ("f32", "f64", "f16", "bf16"), widths):
        keys = f"impl:{impl}/type:{dtype}/elements:{2**28}/cols:{cols}"
        yield kernel(f"width/{keys}", 0.98 * cols / (cols + knee))
    for rows in (1, 64, 4096):
        yield row(f"row_sum/cpu/rows:{rows}/cols:1024", 700 * rows)
        yield row(f"row_sum/end_to_end/host:pinned/rows:{rows}/cols:1024", 2e4 + 80 * rows)
