"""From Python's stacks to the user's line, and to what a framework was doing for it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from cudacost.model.places import Frame, is_users
from cudacost.model.profiles import Doing, Library, Place

# The first that is anywhere in the stack counts. Each matches a frame's file and function.
_DOINGS = {
    Doing.IMPORTING: re.compile(r"<frozen importlib\._bootstrap> _find_and_load$"),
    Doing.COMPILING: re.compile(
        r"/torch/_dynamo/convert_frame\.py |/torch/_inductor/(compile_fx|async_compile)\.py "
        r"|/triton/compiler/compiler\.py compile$|/cupy/cuda/compiler\.py "
        r"|/jax/_src/(compiler|interpreters/(mlir|partial_eval))\.py |/numba/core/compiler\.py "
    ),
    Doing.LOADING_DATA: re.compile(r"/torch/utils/data/dataloader\.py (__next__|__iter__)$"),
    Doing.BACKWARD: re.compile(
        r"/torch/autograd/(__init__\.py (backward|grad)|function\.py apply)$"
    ),
}
_PACKAGES = {
    Library.PYTORCH: re.compile(r"/torch/(nn|cuda|autograd|optim|_tensor|__init__)\b"),
    Library.JAX: re.compile(r"/jax/_src/"),
    Library.CUPY: re.compile(r"/cupy/_"),
}
# These only pass a call on.
_WRAPPER = re.compile(r"^_(?!_init__)|^<|wrap|^decorate|^inner$|^reraise|^cache_miss$")


def place_in(frames: Sequence[Frame], name: str | None = None) -> Place:
    """The frames come innermost first. With no name, it gets that of what the line has called."""
    inside = list(takewhile(lambda frame: not is_users(frame), frames))
    own = frames[len(inside) : len(inside) + 1]
    # A data set's own code runs inside the loader, but a module's own code is no import.
    doing = next(_doings(inside), Doing.UNKNOWN)
    if Doing.LOADING_DATA in _doings(frames):
        doing = Doing.LOADING_DATA
    if name is None:
        called = (x.function for x in reversed(inside) if not _WRAPPER.search(x.function))
        name = "" if doing else next(called, "")
    return Place(str(own[0]) if own else "", name, is_python=True, doing=doing)


def library_of(files: str) -> Library:
    """Tell the framework by the files that a process has run."""
    return next((each for each, mark in _PACKAGES.items() if mark.search(files)), Library.NONE)


def _doings(frames: Sequence[Frame]) -> Iterator[Doing]:
    for doing, pattern in _DOINGS.items():
        if any(pattern.search(f"{frame.file} {frame.function}") for frame in frames):
            yield doing
