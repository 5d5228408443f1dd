"""Counting a function's accesses in a fresh process, which gets a copy of it and of its data.

The Sanitizer API must be there when CUDA starts, and keeps CUPTI out afterwards. So the user's own
process cannot be patched.
"""

import importlib.machinery
import importlib.util
import linecache
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from cudacost.formats.accesses import accesses_in
from cudacost.model.accesses import CaseAccesses
from cudacost.running.children import child
from cudacost.running.python.bench import Bench, Checks
from cudacost.running.python.launch import python_calling
from cudacost.running.python.library import Callback, CannotRunError, call

_REMEDY = "write it as a case in a file, and run cudacost explain --binary FILE"
_JIT_OPTIONS = ("do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline")

Prepare = Callable[[], object] | None


def count_accesses(work: Callable[..., object], prepare: Prepare, checks: Checks) -> CaseAccesses:
    """What goes wrong here is an obstacle, since the facts and the time still hold."""
    with tempfile.NamedTemporaryFile(prefix="cudacost-") as file:
        try:
            pickle.dump(sys.path, file)
            _Pickler(file).dump((_TorchSettings(), work, prepare, checks))
        except Exception as error:  # noqa: BLE001
            return _uncounted(f"the function cannot be copied to another process ({error})")
        file.flush()
        with child([*python_calling(__name__), file.name], os.environ) as process:
            output, messages = process.communicate()
    last = messages.decode(errors="replace").strip().rpartition("\n")[2]
    ending = last or f"exit status {process.returncode}"
    return accesses_in(output).get("") or _uncounted(
        f"its copy failed in another process ({ending})"
    )


def main() -> None:
    """Be that process."""
    call("start_patching")
    with Path(sys.argv[1]).open("rb") as file:
        sys.path[:] = pickle.load(file)
        _, work, prepare, checks = pickle.load(file)

    def body(handle: int) -> None:
        with suppress(CannotRunError):  # This is how an untimed case ends.
            Bench(handle).measure(work, prepare, **checks)

    print("\n" + call("count_accesses", Callback(body)))


def _uncounted(why: str) -> CaseAccesses:
    return CaseAccesses("", (), f"{why}; {_REMEDY}")


class _TorchSettings:
    """Those that choose kernels. Unpickling one applies them."""

    def __reduce__(self) -> tuple[Any, ...]:
        if not (torch := sys.modules.get("torch")):
            return tuple, ()
        precision = torch.backends.cuda.matmul.fp32_precision if _is_recent(torch) else None
        return _set_up_torch, (torch.cuda.current_device(), torch.is_grad_enabled(), precision)


def _is_recent(torch: Any) -> bool:  # noqa: ANN401
    return hasattr(torch.backends.cuda.matmul, "fp32_precision")


def _set_up_torch(device: int, has_gradients: bool, precision: str | None) -> None:
    torch = importlib.import_module("torch")
    torch.cuda.set_device(device)
    torch.set_grad_enabled(has_gradients)
    if precision:
        torch.backends.cuda.matmul.fp32_precision = precision


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """What holds compiled code is sent as the means to compile or load it again."""

    def reducer_override(self, value: Any) -> Any:  # noqa: ANN401
        if (triton := sys.modules.get("triton")) and type(value) is triton.JITFunction:
            file = value.fn.__code__.co_filename
            options = {key: getattr(value, key) for key in _JIT_OPTIONS if hasattr(value, key)}
            return _triton_kernel, (value.fn, linecache.getlines(file), options)
        if callable(value) and type(value).__name__ == "function":
            original = value.__dict__.get("_torchdynamo_orig_callable")
            if original and "get_compiler_config" in value.__dict__:
                return _compiled, (original,)
        if isinstance(value, ModuleType) and _is_loose_extension(value):
            return _extension, (value.__name__, value.__file__)
        return super().reducer_override(value)


def _triton_kernel(function: Any, source: list[str], options: Mapping[str, object]) -> object:  # noqa: ANN401
    file = function.__code__.co_filename  # A notebook's cell is in no file.
    linecache.cache[file] = (len("".join(source)), None, source, file)
    return importlib.import_module("triton").jit(function, **options)


def _compiled(function: object) -> object:
    return importlib.import_module("torch").compile(function)


def _is_loose_extension(module: ModuleType) -> bool:
    """Such as one from PyTorch's load_inline, which no import would find."""
    is_binary = str(getattr(module, "__file__", "")).endswith(".so") and "." not in module.__name__
    return is_binary and not importlib.machinery.PathFinder.find_spec(module.__name__)


def _extension(name: str, path: str) -> ModuleType:
    loader = importlib.machinery.ExtensionFileLoader(name, path)
    module = importlib.util.module_from_spec(
        importlib.machinery.ModuleSpec(name, loader, origin=path)
    )
    loader.exec_module(module)
    return module
