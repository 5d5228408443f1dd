"""What differs between PyTorch, Triton and CuPy. None is imported unless the user has done so."""

import gc
import platform
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from cudacost.model.errors import CudacostError

_VERSIONED = ("torch", "triton", "cupy")
_LARGEST_SMALL_BLOCK = 2**20
_BLOCK_ALIGNMENT = 512


def current_stream() -> int:
    """Give the stream on which the framework queues work. 0 is the default one."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    of_torch = torch and torch.cuda.is_initialized() and torch.cuda.current_stream().cuda_stream
    return int(of_torch or (cupy and cupy.cuda.get_current_stream().ptr) or 0)


def refuse_other_gpu(result: object) -> None:
    """PyTorch follows a tensor to its GPU, while the timers flush and wait for the current one."""
    torch = sys.modules.get("torch")
    if torch and isinstance(result, torch.Tensor) and result.is_cuda:
        used, current = result.device.index, torch.cuda.current_device()
        if used != current:
            raise CudacostError(
                f"the work ran on GPU {used}, and the timers watch GPU {current}; choose it with "
                f"torch.cuda.set_device({used}), or for a case with -- --device={used}"
            )


class RandomState:
    """Where PyTorch's generators stand now, so that another call can draw the same numbers."""

    def __init__(self) -> None:
        torch = sys.modules.get("torch")
        uses_gpu = torch and torch.cuda.is_initialized()
        generators = [torch, torch.cuda] if torch and uses_gpu else []
        self._states = [(each, each.get_rng_state()) for each in generators]

    def restore(self) -> None:
        """Take the generators back to it."""
        for generator, state in self._states:
            generator.set_rng_state(state)

    @contextmanager
    def replayed(self) -> Iterator[None]:
        """Take them back for a block only."""
        present = RandomState()
        self.restore()
        try:
            yield
        finally:
            present.restore()


def take_free_memory(wanted_bytes: Sequence[int]) -> list[object]:
    """Allocate what the frameworks' pools would hand out next, so that it can be poisoned.

    CuPy does not list its free blocks, so it is asked for those of the last result's sizes.
    """
    blocks: list[object] = []
    with suppress(RuntimeError, MemoryError):  # It is full, or has another allocator than its own.
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            for size in sorted(_free_sizes(torch), reverse=True):
                blocks.append(torch.empty(size, dtype=torch.uint8, device="cuda"))  # noqa: PERF401
        if (cupy := sys.modules.get("cupy")) and cupy.get_default_memory_pool().free_bytes():
            blocks += (cupy.empty(size, cupy.uint8) for size in wanted_bytes)
    return blocks


def _free_sizes(torch: Any) -> Iterator[int]:  # noqa: ANN401
    ours = torch.cuda.current_device(), torch.cuda.current_stream().cuda_stream, (0, 0)
    for segment in torch.cuda.memory_snapshot():
        if (segment["device"], segment["stream"], segment.get("segment_pool_id", (0, 0))) != ours:
            continue
        for size in (block["size"] for block in segment["blocks"] if block["state"] == "inactive"):
            # Only small requests are served from a small segment.
            piece = _LARGEST_SMALL_BLOCK if segment["segment_type"] == "small" else size
            yield from (min(piece, size - start) for start in range(0, size, piece))


def slack_after(array: Any) -> range:  # noqa: ANN401
    """Give the addresses by which PyTorch's allocator rounded up a tensor's storage."""
    if not (getattr(array, "is_cuda", False) and (storage := array.untyped_storage()).resizable()):
        return range(0)
    end = storage.data_ptr() + storage.nbytes()
    return range(end, end + -end % _BLOCK_ALIGNMENT)


def overwrite(target: Any, source: object) -> bool:  # noqa: ANN401
    """Copy into an array, even one that autograd watches. False for any other value."""
    try:
        if hasattr(target, "detach"):
            if target.grad_fn:  # Its graph has the old values, or is gone.
                return False
            target.detach().copy_(source)
        else:
            target[...] = source
    except (RuntimeError, TypeError, ValueError):  # Such as a number, or an expanded array.
        return False
    return True


def renewer(values: Iterable[object]) -> Callable[[], None]:
    """Give what makes tensors pass for new ones: their present gradients, and another version."""
    torch = sys.modules.get("torch")
    tensors: list[Any] = [each for each in values if torch and isinstance(each, torch.Tensor)]
    gradients = [(each, each.grad) for each in tensors if each.is_leaf and each.requires_grad]

    def renew() -> None:
        for tensor, gradient in gradients:
            tensor.grad = gradient
        for tensor in tensors:
            if torch and tensor.is_leaf and not tensor.is_inference():
                torch.autograd.graph.increment_version(tensor)

    return renew


def leave_no_trace() -> None:
    """Give back what a case held, so that the next does not depend on it."""
    # Or else the next shape gets a kernel for any shape, and the ninth none at all.
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset()
    gc.collect()
    with suppress(RuntimeError):  # The harness itself reports a lost context.
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            torch.cuda.empty_cache()
        if cupy := sys.modules.get("cupy"):
            cupy.get_default_memory_pool().free_all_blocks()


def warm_compilers() -> None:
    """Do what Triton does before its first launch: hash its own files, and import Gluon."""
    for name in ("triton.runtime.cache", "triton.compiler.compiler"):
        with suppress(Exception):  # It is private to Triton, and only saves time.
            sys.modules[name].triton_key()
    if "triton" in sys.modules:
        with suppress(Exception):
            import_module("triton.experimental.gluon.nvidia.hopper")


def versions() -> dict[str, str]:
    """Give the context entries. A framework that is not imported yet may be so by a case."""
    found = {"python_version": platform.python_version()}
    for name in _VERSIONED:
        if version := getattr(sys.modules.get(name), "__version__", None) or _installed(name):
            found[f"{name}_version"] = str(version)
    return found


def _installed(package: str) -> str | None:
    """CuPy's wheels are called cupy-cuda13x and the like, and Triton's may be pytorch-triton."""
    from importlib import metadata  # noqa: PLC0415

    # Asking every distribution for its packages would take most of a second.
    folders = (each for place in sys.path for each in Path(place).glob(f"*{package}*.dist-info"))
    for wheel in map(metadata.Distribution.at, folders):
        if f"\n{package}/__init__.py," in f"\n{wheel.read_text('RECORD')}":
            return wheel.version
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return None


def does_not_fit(error: BaseException) -> bool:
    """Whether Triton has refused a configuration for what it needs of the GPU."""
    errors = sys.modules.get("triton.runtime.errors")
    return isinstance(error, getattr(errors, "OutOfResources", ()))
