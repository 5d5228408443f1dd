"""Pairs of a slow Triton kernel and its cure. causes.json has the cause that each cure removes."""

import torch
import triton
import triton.language as tl

import cudacost

VERSIONS = ["slow", "cured"]


@triton.jit
def column_max_kernel(
    x: tl.tensor, y: tl.tensor, rows: int, cols: int, height: tl.constexpr, width: tl.constexpr
) -> None:
    """Find the largest value in each of `width` adjacent columns."""
    col = tl.program_id(0) * width + tl.arange(0, width)
    largest = tl.full((height, width), float("-inf"), tl.float32)
    for first in range(0, rows, height):
        row = first + tl.arange(0, height)
        largest = tl.maximum(largest, tl.load(x + row[:, None] * cols + col[None, :]))
    tl.store(y + col, tl.max(largest, 0))


@cudacost.case("pair/triton_column_max", version=VERSIONS)
def column_max(bench: cudacost.Bench, version: str) -> None:
    """A program that takes one column uses 4 bytes of each sector that it reads."""
    rows, cols = 2048, 16384
    x = torch.rand(rows, cols, device="cuda")
    y = torch.empty(cols, device="cuda")
    width = 1 if version == "slow" else 32
    bench.moves(x.nbytes + y.nbytes)
    bench.measure(lambda: column_max_kernel[(cols // width,)](x, y, rows, cols, 128, width))


@triton.jit
def rms_norm_kernel(x: tl.tensor, y: tl.tensor, cols: tl.constexpr) -> None:
    """Scale one row, which stays in registers if it fits."""
    at = tl.program_id(0) * cols + tl.arange(0, cols)
    row = tl.load(x + at)
    tl.store(y + at, row * tl.rsqrt(tl.sum(row * row, 0) / cols + 1e-5))


@cudacost.case("pair/triton_rms_norm", version=VERSIONS)
def rms_norm(bench: cudacost.Bench, version: str) -> None:
    """Two warps have too few registers for a row of 32,768."""
    rows, cols = 2048, 32768
    x = torch.rand(rows, cols, device="cuda")
    y = torch.empty_like(x)
    warps = 2 if version == "slow" else 16
    bench.moves(x.nbytes + y.nbytes)
    bench.measure(lambda: rms_norm_kernel[(rows,)](x, y, cols, num_warps=warps))


@triton.jit
def clamp_kernel(x: tl.tensor, y: tl.tensor, n: int, block: tl.constexpr) -> None:
    """Clamp the blocks that fall to this program. `block` divides `n`."""
    for first in range(tl.program_id(0) * block, n, tl.num_programs(0) * block):
        at = first + tl.arange(0, block)
        tl.store(y + at, tl.clamp(tl.load(x + at), 0.25, 0.75))


@cudacost.case("pair/triton_few_programs", version=VERSIONS, timer="device")
def few_programs(bench: cudacost.Bench, version: str) -> None:
    """Sixteen programs leave most SMs idle."""
    n = 2**24
    x = torch.rand(n, device="cuda")
    y = torch.empty_like(x)
    programs = 16 if version == "slow" else 2048
    bench.measure(lambda: clamp_kernel[(programs,)](x, y, n, 4096, num_warps=8))
