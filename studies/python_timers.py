"""Times `torch.mul` with cudacost, Triton's do_bench and nvbench, beside torch.profiler's records.

It needs a GPU, PyTorch, Triton and the package cuda-bench, and prints a Markdown table. Each tool
gets a process of its own, since two of them need CUPTI.
"""

import math
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
import triton.testing

import cudacost

POWERS = (10, 16, 20, 22, 24, 26)
RECORDS = 50
FLUSH_SIZE_IN_CACHES = 4

Work = Callable[[], object]


def doubling(power: int) -> Work:
    x = torch.rand(2**power, device="cuda")
    return partial(torch.mul, x, 2, out=torch.empty_like(x))


def recorded_s(work: Work, *, is_cold: bool) -> float:
    l2_bytes = torch.cuda.get_device_properties(0).L2_cache_size
    zeros = torch.zeros(FLUSH_SIZE_IN_CACHES * l2_bytes // 4 if is_cold else 0, device="cuda")
    work()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(RECORDS):
            if is_cold:
                zeros.max()
            work()
        torch.cuda.synchronize()
    kernels = [each for each in profile.events() if "elementwise_kernel" in each.name]
    return float(statistics.median(each.device_time for each in kernels)) * 1e-6


def records() -> dict[str, list[float]]:
    return {
        f"Record, {cache}": [recorded_s(doubling(x), is_cold=cache == "cold") for x in POWERS]
        for cache in ("cold", "warm")
    }


def ours() -> dict[str, list[float]]:
    columns = {
        "cudacost, cold": [cudacost.time(doubling(x), cache="cold").seconds for x in POWERS],
        "cudacost, warm": [cudacost.time(doubling(x), cache="warm").seconds for x in POWERS],
    }
    work, start = doubling(22), time.perf_counter()
    cudacost.time(work)
    print(f"One cudacost.time call took {time.perf_counter() - start:.3f} s", file=sys.stderr)
    return columns


def do_bench() -> dict[str, list[float]]:
    median_ms = partial(triton.testing.do_bench, return_mode="median")
    return {"do_bench": [median_ms(doubling(power)) * 1e-3 for power in POWERS]}


def nvbench() -> dict[str, list[float]]:
    from cuda import bench  # type: ignore[import-not-found,unused-ignore]  # noqa: PLC0415

    def mul(state: Any) -> None:  # noqa: ANN401
        work = doubling(state.get_int64("power"))
        work()
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.ExternalStream(state.get_stream().addressof())):
            state.exec(lambda _launch: work())

    bench.register(mul).add_int64_axis("power", list(POWERS))
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "nvbench.json")
        bench.run_all_benchmarks(["nvbench", "--quiet", "--device", "0", "--json", str(result)])
        return {"nvbench": [float(each["time_s"] or math.nan) for each in cudacost.load(result)]}


def main() -> None:
    columns: dict[str, list[float]] = {}
    for tool in (records, ours, do_bench, nvbench):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            columns |= process.submit(tool).result()
    rows = [
        [f"2^{power}", *(f"{seconds * 1e6:.2f} µs" for seconds in times)]
        for power, *times in zip(POWERS, *columns.values(), strict=True)
    ]
    for cells in (["Elements", *columns], ["---"] * (len(columns) + 1), *rows):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
