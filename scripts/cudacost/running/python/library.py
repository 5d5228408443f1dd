"""Calling the harness, through the C functions in benchmarks/python."""

import ctypes
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_double, c_int, c_void_p
from enum import IntEnum
from functools import cache, partial
from pathlib import Path

from cudacost.model.errors import CudacostError
from cudacost.running.binary import find_binary
from cudacost.running.installation import bundled_bench, publish_wheels
from cudacost.running.python import torch_profiler

__tracebackhide__ = True  # For pytest, which then shows the line of the test.

_NAME = "libcudacost-python.so"
_DONE, _SKIPPED, _FAILED = range(3)


class CannotRunError(CudacostError):
    """The work cannot run here. It skips a case."""


# In the order of `Element` in benchmarks/harness/arrays.hpp.
ELEMENTS = (
    "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64",
    "float8_e5m2", "float8_e4m3fn", "bfloat16", "float16", "float32", "float64",
)  # fmt: skip


class Role(IntEnum):
    """An array's part in a call, as in benchmarks/harness/operand.hpp."""

    INPUT = 0
    IN_PLACE = 1
    OUTPUT = 2
    RESULT = 3
    REFERENCE = 4
    FENCE = 5


class _Outcome(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", c_char_p))


_Callback = CFUNCTYPE(None, c_void_p, POINTER(_Outcome))
TakeNumber = CFUNCTYPE(None, c_char_p, c_double)
TakeText = CFUNCTYPE(None, c_char_p, c_char_p)
NO_CALLBACK = _Callback()
_DEMANDS = (c_double, c_double, c_bool)
_FUNCTIONS: dict[str, tuple[type, ...]] = {
    "add_context": (c_char_p, c_char_p),
    "add_case": (c_void_p, c_char_p, c_char_p, c_char_p, _Callback, _Callback),
    "add_axis": (c_void_p, c_char_p, c_char_p, c_char_p),
    "add_counter": (c_void_p, c_char_p, c_char_p, c_char_p),
    "read_context": (c_void_p, TakeText),
    "share_survey": (),
    "open_bench": (c_char_p, c_bool, c_bool, c_void_p),
    "close_bench": (),
    "ask_before_evicting": (c_void_p,),
    "take_turns": (c_bool,),
    "start_patching": (),
    "count_accesses": (_Callback,),
    "word": (c_void_p, c_char_p),
    "measure": (c_void_p, c_void_p, *[_Callback] * 4),
    "measure_checked": (c_void_p, c_void_p, *[_Callback] * 9, *_DEMANDS),
    "give": (c_void_p, c_int, c_void_p, c_char_p),
    "fingerprint": (c_void_p,),
    "compare": (_Callback, c_double, c_double),
    "tell": (c_void_p, c_char_p, c_double),
    "computes": (c_void_p, c_double, c_char_p),
    "report": (c_void_p, c_char_p, c_double),
    "note": (c_void_p, c_char_p, c_char_p),
    "verify": (c_void_p, *[_Callback] * 4, c_bool, *_DEMANDS),
    "read": (c_void_p, TakeNumber),
}


class Callback:
    """A function for the harness to call. Its exception waits here until the harness returns."""

    def __init__(self, function: Callable[[int], object]) -> None:
        # Not through `self`: the cycle would keep the function's arrays until a garbage collection.
        self.raised: list[tuple[BaseException, bytes]] = []
        self._as_parameter_ = _Callback(partial(_enter, function, self.raised))


def _enter(
    function: Callable[[int], object],
    raised: list[tuple[BaseException, bytes]],
    subject: int,
    outcome: "ctypes._Pointer[_Outcome]",
) -> None:
    try:
        function(subject)
    except BaseException as error:  # noqa: BLE001
        raised[:] = [(error, _encoded(str(error)))]
        status = _SKIPPED if isinstance(error, CannotRunError) else _FAILED
        outcome[0] = _Outcome(status, raised[0][1])
    else:
        outcome[0].status = _DONE


def _say_if_evictable(answer: "ctypes._Pointer[c_bool]") -> None:
    answer[0] = torch_profiler.may_be_evicted()


_MAY_EVICT = CFUNCTYPE(None, POINTER(c_bool))(_say_if_evictable)


@cache
def library() -> ctypes.CDLL:
    """Load the library that was built or installed with this package."""
    # A checkout, or a prefix that has the package under share/ or under lib/python3/site-packages/.
    above = Path(__file__).resolve().parents[3:7]
    folders = [above[1] / "build", *(prefix / "lib/cudacost" for prefix in above)]
    with suppress(CudacostError):  # For the scripts of a checkout that was only installed.
        folders.append(find_binary(None).resolve().parents[1] / "lib/cudacost")
    if bundled := bundled_bench():
        folders = [bundled.parents[1] / "lib/cudacost"]
    path = next((each / _NAME for each in folders if (each / _NAME).is_file()), None)
    if path is None:
        raise CudacostError(
            f"{_NAME} was not found; install cudacost on Linux without CUDACOST_PYTHON_ONLY, "
            "or in a checkout run scripts/bench --build-only"
        )
    publish_wheels()
    try:
        loaded = ctypes.CDLL(str(path))
    except OSError as error:
        raise CudacostError(f"this Python cannot load the timers: {error}") from error
    for name, arguments in _FUNCTIONS.items():
        function = getattr(loaded, f"cudacost_{name}")
        function.argtypes, function.restype = arguments, _Outcome
    loaded.cudacost_ask_before_evicting(_MAY_EVICT)
    return loaded


def call(name: str, *arguments: object) -> str:
    """Give a function's message. Raises what a callback raised, or else the harness's error."""
    passed = (_encoded(each) if isinstance(each, str) else each for each in arguments)
    outcome = getattr(library(), f"cudacost_{name}")(*passed)
    for each in arguments:
        if isinstance(each, Callback) and each.raised:
            raise each.raised.pop()[0]
    message: str = outcome.message.decode(errors="replace")
    if outcome.status == _DONE:
        return message
    kind = CannotRunError if outcome.status == _SKIPPED else CudacostError
    raise kind(re.sub(r"Timer::(\w+)", r'timer="\1"', message))


def strings(words: Sequence[str]) -> "ctypes.Array[ctypes.c_char_p]":
    """Give words as a C array that ends with a null."""
    return (c_char_p * (len(words) + 1))(*map(os.fsencode, words))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
