"""`@cudacost.case`: declaring the cases of a file."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar, get_args, overload

from cudacost.model.errors import CudacostError
from cudacost.model.units import Quantity
from cudacost.running.python.axes import Axis, axis_of
from cudacost.running.python.bench import require_one_of, require_word
from cudacost.running.python.timing import Timer

_Body = TypeVar("_Body", bound=Callable[..., object])
_UNITS = tuple(each.value for each in Quantity)
_DIRECTIONS = ("lower", "higher", "unjudged")


@dataclass(frozen=True, slots=True)
class Declared:
    """A body, and the axes whose values it takes. Each counter has a unit and a direction."""

    name: str
    body: Callable[..., object]
    timer: Timer
    axes: Sequence[Axis]
    passed: Sequence[Axis]
    counters: Mapping[str, tuple[str, str]]

    def overlaps(self, other: "Declared") -> bool:
        """Whether some case would have the same name in both."""
        mine, theirs = ((x.name, x.timer, [axis.key for axis in x.axes]) for x in (self, other))
        pairs = zip(self.axes, other.axes, strict=False)
        return mine == theirs and all(a.values.keys() & b.values.keys() for a, b in pairs)


declared: list[Declared] = []


@overload
def case(name: _Body, /) -> _Body: ...
@overload
def case(
    name: str | None = None,
    /,
    *,
    timer: Timer = "kernel",
    counters: Mapping[str, tuple[str, str]] | None = None,
    **axes: object,
) -> Callable[[_Body], _Body]: ...
def case(
    name: str | _Body | None = None,
    /,
    *,
    timer: Timer = "kernel",
    counters: Mapping[str, tuple[str, str]] | None = None,
    **axes: object,
) -> _Body | Callable[[_Body], _Body]:
    """Declare `body(bench, **values)` for each combination of the axes' values.

    `cudacost run --binary FILE.py` runs the cases of a file.
    """
    if callable(name):
        return case(timer=timer, counters=counters, **axes)(name)
    require_one_of(timer, get_args(Timer), "timer")
    all_axes = [axis_of(key, values) for key, values in axes.items()]
    for counter, meaning in (counters or {}).items():
        _check_counter(counter, meaning)

    def declare(body: _Body) -> _Body:
        full_name = body.__name__ if name is None else name
        for part in str(full_name).split("/"):
            require_word(part, "each part of a case's name")
        passed = _passed(body, all_axes)
        declared.append(Declared(full_name, body, timer, all_axes, passed, counters or {}))
        return body

    return declare


def _check_counter(name: str, meaning: object) -> None:
    require_word(name, "a counter's name")
    if not isinstance(meaning, tuple) or len(meaning) != 2:
        raise CudacostError(f'declare the counter {name} as a pair, such as ("bytes", "lower")')
    require_one_of(meaning[0], _UNITS, f"the unit of {name}")
    require_one_of(meaning[1], _DIRECTIONS, f"the better direction of {name}")


def _passed(body: Callable[..., object], axes: Sequence[Axis]) -> list[Axis]:
    """The timer reads `cache`, so the body need not take it."""
    signature = inspect.signature(body)
    passed = [axis for axis in axes if axis.key != "cache" or "cache" in signature.parameters]
    try:
        signature.bind(None, **dict.fromkeys(axis.key for axis in passed))
    except TypeError as error:
        wanted = ", ".join(["bench", *(axis.key for axis in passed)])
        name = getattr(body, "__name__", "the body")
        raise CudacostError(f"{name} must take ({wanted}): {error}") from None
    return passed
