"""Holds sustained times against a plain loop of 4 s, and repeats each energy three times.

It needs a GPU and PyTorch, and prints a Markdown table.
"""

import time
from collections.abc import Callable

import torch

import cudacost

LOOP_SECONDS, REST_SECONDS, REPEATS = 4, 1, 3

Work = Callable[[], object]


def product(side: int, dtype: torch.dtype) -> Work:
    """Give a product of two random square matrices."""
    a, b, out = (torch.randn(side, side, device="cuda", dtype=dtype) for _ in range(3))
    return lambda: torch.mm(a, b, out=out)


def copy(size: int) -> Work:
    """Give a copy within the GPU, which the power limit should not slow."""
    source, target = (torch.randn(size // 4, device="cuda") for _ in range(2))
    return lambda: target.copy_(source)


def looped(work: Work, call_seconds: float) -> float:
    """Give a call's mean time in a loop that waits only at its end."""
    calls = round(LOOP_SECONDS / call_seconds)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def main() -> None:
    """Print a row for each piece of work."""
    works = {
        "bf16 product, 8192": product(8192, torch.bfloat16),
        "f16 product, 4096": product(4096, torch.float16),
        "f32 product, 4096": product(4096, torch.float32),
        "copy of 1 GiB": copy(2**30),
    }
    print("| Work | Burst, µs | Sustained, µs | Plain loop, µs | Joules | Next burst, µs |")
    print("| --- " * 6 + "|")
    for name, work in works.items():
        time.sleep(REST_SECONDS)
        timings = [cudacost.time(work, sustained=True) for _ in range(REPEATS)]
        first, second, *_ = timings
        time.sleep(REST_SECONDS)
        loop = looped(work, first.seconds)
        sustained = ", ".join(f"{1e6 * (x.sustained_seconds or 0):.1f}" for x in timings)
        joules = ", ".join(f"{x.joules:.4g}" if x.joules else x.no_energy for x in timings)
        print(
            f"| {name} | {1e6 * first.seconds:.1f} | {sustained} | {1e6 * loop:.1f} "
            f"| {joules} | {1e6 * second.seconds:.1f} |"
        )


if __name__ == "__main__":
    main()
