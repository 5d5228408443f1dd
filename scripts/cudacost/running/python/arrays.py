"""Arrays of any framework as the harness reads them, and the tuples and dicts that hold them."""

import copy
import ctypes
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np

from cudacost.model.errors import CudacostError
from cudacost.running.python import frameworks
from cudacost.running.python.library import ELEMENTS, Role, call

_PARTS = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}
_READABLE = {*ELEMENTS, *_PARTS, "bool"}
_MOST_DIMENSIONS = 8


class _Array(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("element", ctypes.c_int),
        ("device", ctypes.c_int),
        ("rank", ctypes.c_int),
        ("shape", ctypes.c_int64 * _MOST_DIMENSIONS),
        ("strides", ctypes.c_int64 * _MOST_DIMENSIONS),
    )


@dataclass(frozen=True, slots=True)
class View:
    """An array's memory, which `owner` keeps alive. Strides are in bytes."""

    owner: object
    address: int
    dtype: str
    item_bytes: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def is_empty(self) -> bool:
        """Whether it has no element."""
        return 0 in self.shape

    @property
    def is_complex(self) -> bool:
        """Whether each element has two parts."""
        return self.dtype in _PARTS

    @property
    def layout(self) -> tuple[object, ...]:
        """All but where it is."""
        return self.dtype, self.shape, self.strides

    @property
    def extent(self) -> range:
        """The addresses from its lowest byte to its highest."""
        reaches = [(size - 1) * step for size, step in zip(self.shape, self.strides, strict=True)]
        first = self.address + sum(min(reach, 0) for reach in reaches)
        return range(first, first + sum(map(abs, reaches)) + self.item_bytes)

    def give(self, givens: int, role: Role, name: str = "") -> None:
        """Add it to what the harness has asked for."""
        if not self.is_empty:
            call("give", givens, role, self._described(), name)

    def fingerprint(self) -> str:
        """Give what changes if any element does."""
        return "" if self.is_empty else call("fingerprint", self._described())

    def _described(self) -> "ctypes._CArgObject":
        axes = [*zip(self.shape, self.strides, strict=True)]
        if self.is_complex:
            axes.append((2, self.item_bytes // 2))
        merged: list[tuple[int, int]] = []
        for size, step in axes:
            if merged and merged[-1][1] == size * step:
                merged[-1] = merged[-1][0] * size, step
            elif size != 1:
                merged.append((size, step))
        if len(merged) > _MOST_DIMENSIONS:
            raise CudacostError(f"an array has over {_MOST_DIMENSIONS} strides; make it contiguous")
        shape, strides = zip(*merged or [(1, self.item_bytes)], strict=True)
        element = 0 if self.dtype == "bool" else ELEMENTS.index(_PARTS.get(self.dtype, self.dtype))
        return ctypes.byref(_Array(self.address, element, 0, len(shape), shape, strides))


def is_array(value: object) -> bool:
    """Tell an array from a plain number or any other value."""
    kinds = ("data_ptr", "__cuda_array_interface__")
    is_numpy = isinstance(value, np.ndarray) and value.dtype.kind not in "OSU"
    return is_numpy or (hasattr(value, "shape") and any(hasattr(value, kind) for kind in kinds))


def view_of(value: Any) -> View:  # noqa: ANN401
    """Give an array's own memory, or that of a copy if the harness could not read or write it."""
    dtype = str(getattr(value, "dtype", "")).removeprefix("torch.")
    if hasattr(value, "resolve_conj"):  # PyTorch's.
        tensor = value.detach().to_dense().resolve_conj().resolve_neg()
        if dtype not in _READABLE:
            return view_of(tensor.float())
        size = tensor.element_size()
        strides = tuple(size * step for step in tensor.stride())
        return View(tensor, tensor.data_ptr(), dtype, size, tuple(tensor.shape), strides)
    if dtype in _READABLE and (interface := getattr(value, "__cuda_array_interface__", None)):
        size, shape = value.dtype.itemsize, tuple(interface["shape"])
        packed = tuple(size * int(np.prod(shape[axis + 1 :])) for axis in range(len(shape)))
        strides = tuple(interface.get("strides") or packed)
        return View(value, interface["data"][0], dtype, size, shape, strides)
    numbers = np.asarray(value)
    if not np.can_cast(numbers.dtype, np.clongdouble):
        raise CudacostError(f"verify compares arrays of numbers, and got a {type(value).__name__}")
    if str(numbers.dtype) not in _READABLE:
        numbers = numbers.astype(complex if np.iscomplexobj(numbers) else float)
    numbers = np.require(numbers, requirements=["ALIGNED", "WRITEABLE"])
    layout = numbers.itemsize, numbers.shape, numbers.strides
    return View(numbers, numbers.ctypes.data, str(numbers.dtype), *layout)


def copied(value: Any) -> Any:  # noqa: ANN401
    """Copy the arrays in a value, and share the rest."""
    if hasattr(value, "resolve_conj"):
        return value.detach().clone().requires_grad_(value.requires_grad)
    if is_array(value):
        # CuPy's deep copy would change the layout. JAX's arrays have none to keep.
        return value.copy(order="K") if hasattr(value, "flags") else copy.deepcopy(value)
    if type(value) is dict:
        return {key: copied(each) for key, each in value.items()}
    if isinstance(value, tuple | list) and _children(value):
        return getattr(value, "_make", type(value))([copied(each) for each in value])
    return value


def leaves_of(value: object, name: str = "") -> Iterator[tuple[str, object]]:
    """Give what the tuples, lists and dicts of a value hold, each with its place in them."""
    if (children := _children(value)) is None:
        yield name, value
    for key, child in (children or {}).items():
        yield from leaves_of(child, f"{name}[{key!r}]")


def arrays_in(value: object, name: str = "") -> list[tuple[str, View]]:
    """Give the leaves that are arrays."""
    return [(place, view_of(leaf)) for place, leaf in leaves_of(value, name) if is_array(leaf)]


def give_free_memory(givens: int, sizes: Sequence[int]) -> list[View]:
    """Have the harness poison where results of these sizes may land. Drop the blocks to free it."""
    blocks = [view_of(block) for block in frameworks.take_free_memory(sizes)]
    for block in blocks:
        block.give(givens, Role.OUTPUT)
    return blocks


@dataclass(frozen=True, slots=True)
class Pair:
    """An array of a result, and what it should hold."""

    name: str
    result: View
    reference: View

    def give(self, givens: int, before: View | None = None) -> None:
        """Add both to what the harness has asked for, and what work in place started from."""
        name = "" if self.name == "result" else self.name
        self.result.give(givens, Role.RESULT)
        self.reference.give(givens, Role.REFERENCE, name)
        if before:
            before.give(givens, Role.IN_PLACE, name)


def pairs_of(result: object, reference: object, name: str = "result") -> list[Pair]:
    """Match the arrays of a result with those of its reference. `None` matches `None`."""
    if result is None and reference is None:
        return []
    if result is None:
        raise CudacostError(f"wrong result: {name} is None; let the work return its result")
    if reference is None:
        raise CudacostError(f"wrong result: the reference has None for {name}")
    if (children := _children(result)) is not None:
        wanted = _matching(children, reference, name)
        return [
            pair
            for key, child in children.items()
            for pair in pairs_of(child, wanted[key], f"{name}[{key!r}]")
        ]
    if isinstance(reference, Mapping):
        raise CudacostError(f"wrong result: {name} is no dict, and the reference is one")
    got, expected = view_of(result), view_of(reference)
    if got.shape != expected.shape:
        raise CudacostError(
            f"wrong result: {name} has the shape {got.shape} "
            f"where the reference has {expected.shape}"
        )
    if got.is_complex != expected.is_complex:
        got, expected = (view_of(each.owner + 0j) for each in (got, expected))  # type: ignore[operator]
    return [] if got.is_empty else [Pair(name, got, expected)]


def _matching(children: Mapping[Any, object], reference: Any, name: str) -> Mapping[Any, object]:  # noqa: ANN401
    is_sequence = isinstance(reference, Sized) and getattr(reference, "ndim", 1) > 0
    if not isinstance(reference, Mapping):
        reference = dict(enumerate(reference if is_sequence else [reference]))
    if children.keys() == reference.keys():
        return reference  # type: ignore[no-any-return]
    if all(isinstance(key, int) for key in (*children, *reference)):
        raise CudacostError(
            f"wrong result: {name} holds {len(children)} where the reference holds {len(reference)}"
        )
    raise CudacostError(
        f"wrong result: {name} has the keys {[*children]} where the reference has {[*reference]}"
    )


def _children(value: object) -> Mapping[Any, object] | None:
    """A list of plain numbers, however nested, is one array."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) or (isinstance(value, list) and not _is_plain(value)):
        return dict(enumerate(value))
    return None


def _is_plain(values: Sequence[object]) -> bool:
    return all(_is_plain(x) if isinstance(x, list) else isinstance(x, Number) for x in values)
