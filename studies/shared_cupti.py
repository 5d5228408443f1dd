"""Shows what calls of `cudacost.time` leave behind, and how they take turns with torch.profiler.

It needs a GPU, PyTorch and Triton, and prints a Markdown table. Each column should stay level.
"""

import argparse
import time

import torch

import cudacost
from python_timers import Work, doubling, recorded_s

LAUNCHES, CHAIN = 2000, 50


def launch_us(work: Work) -> float:
    """Give what the user's own launches cost, with no timer at work."""
    batches = []
    for _ in range(9):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(LAUNCHES):
            work()
        torch.cuda.synchronize()
        batches.append(time.perf_counter() - start)
    return min(batches) / LAUNCHES * 1e6


def main() -> None:
    """Print a row after each thing that could change one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    calls = parser.parse_args().calls
    launch, kernel = doubling(10), doubling(24)

    def row(after: str) -> None:
        free, total = torch.cuda.mem_get_info()
        launches = launch_us(launch)
        by_kernel = cudacost.time(kernel, cache="warm").seconds
        chain = cudacost.time(lambda: [launch() for _ in range(CHAIN)], timer="device").seconds
        times = (f"{us:.2f} µs" for us in (launches, by_kernel * 1e6, chain * 1e6))
        print(f"| {after} | {(total - free) / 2**20:.0f} MiB | {' | '.join(times)} |", flush=True)

    print("| After | Memory in use | A launch | Kernel timer | Device timer, a chain |")
    print("| --- " * 5 + "|")
    row("Nothing")
    row("Two calls")
    row(f"torch.profiler, which read {recorded_s(kernel, is_cold=False) * 1e6:.2f} µs")
    row("Two more calls")
    for _ in range(2):
        for _ in range(calls // 2):
            cudacost.time(launch)
        row(f"{calls // 2} more calls")
    row(f"torch.profiler, which read {recorded_s(kernel, is_cold=False) * 1e6:.2f} µs")


if __name__ == "__main__":
    main()
