"""Where a thread was at a moment: in which operator, and in which function or range."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from cudacost.formats.profiles.foreign.events import Events, Rows
from cudacost.formats.profiles.foreign.groups import by_group, numbered
from cudacost.model.paths import without_folders
from cudacost.model.places import Frame, is_users
from cudacost.model.profiles import STEP_RANGE, Doing, Integers, Library, Place, PlaceTable
from cudacost.model.python_stacks import place_in

LOADER_RANGE = "enumerate(DataLoader)#"

_BACKWARD = "autograd::engine::evaluate_function: "
_FUNCTION = re.compile(r"(?P<file>.+)\((?P<line>\d{1,9})\): (?P<function>.+)")
# PyTorch cuts off the folders of sys.path, so only its name tells a library from the user's code.
_LIBRARIES = sys.stdlib_module_names | {
    "accelerate", "apex", "datasets", "deepspeed", "diffusers", "einops", "flash_attn",
    "flashinfer", "IPython", "ipykernel", "lightning", "lightning_fabric", "megatron", "numpy",
    "pandas", "peft", "PIL", "pytorch_lightning", "sglang", "sympy", "timm", "torch", "torchaudio",
    "torchmetrics", "torchvision", "tqdm", "transformer_engine", "transformers", "triton",
    "typing_extensions", "vllm", "wandb", "xformers",
}  # fmt: skip
_FEWEST_NUMBERED = 3
_LONGEST_NAME = 80


class Scopes:
    """Looks up the places of many moments at once."""

    def __init__(self, events: Events, wall: int, places: PlaceTable) -> None:
        self._names, self._places, self._wall = events.names, places, wall
        self._threads = np.unique(events.calls["thread"])
        is_torch = len(events.operators) or events.profiler == "torch.profiler"
        self._library = Library.PYTORCH if is_torch else Library.NONE
        self._labels = _labels(events.ranges, events.names)
        self._frames = _telling_frames(events.functions, events.names)
        self._operators = _Nesting(*self._laid_out(_outermost(events.operators)))
        self._ranges, self._functions = (
            _Nesting(*self._laid_out(rows[np.isin(rows["name"], list(chosen))]))
            for rows, chosen in ((events.ranges, self._labels), (events.functions, self._frames))
        )

    def places_at(self, threads: Integers, moments: Integers) -> Integers:
        """Give each its place, which is named after its operator."""
        keys = self._keys(threads, moments)
        found = [each.at(keys) for each in (self._operators, self._ranges, self._functions)]
        numbers = numbered(*found)
        firsts = np.unique(numbers, return_index=True)[1]
        distinct = zip(*(stacks[firsts].tolist() for stacks in found), strict=True)
        places = [self._places.number(self._place(*each)) for each in distinct]
        return np.array(places, np.int64)[numbers]

    def _place(self, operator: int, ranges: int, functions: int) -> Place:
        name = "".join(self._names[each] for each in self._operators.stack(operator))
        labels = [self._labels[each] for each in self._ranges.stack(ranges)]
        python = place_in([self._frames[each] for each in self._functions.stack(functions)])
        doing = Doing.BACKWARD if name.startswith(_BACKWARD) else python.doing
        if any(label.startswith(LOADER_RANGE) for label in labels):
            doing = Doing.LOADING_DATA
        name = _shown(name.removeprefix(_BACKWARD))
        around = python.where or next((label for label in labels if label != name), "")
        where = " in ".join(filter(None, (name, around)))
        return Place(where, name, self._library is Library.PYTORCH, self._library, doing)

    def _laid_out(self, rows: Rows) -> tuple[Integers, Integers, Integers]:
        rows = rows[np.isin(rows["thread"], self._threads)]
        starts, ends = (self._keys(rows["thread"], rows[edge]) for edge in ("start", "end"))
        return starts, ends, rows["name"]

    def _keys(self, threads: Integers, moments: Integers) -> Integers:
        """Lay the threads' times end to end."""
        offsets = np.searchsorted(self._threads, threads) * (self._wall + 2)
        return np.asarray(offsets + moments.clip(0, self._wall + 1))


class _Nesting:
    """Intervals inside each other, as the stack of their names at each moment."""

    def __init__(self, starts: Integers, ends: Integers, names: Integers) -> None:
        order = np.lexsort((-ends, starts))
        numbers: dict[tuple[int, int], int] = {}
        edges, stacks, unfinished = [-1], [0], [(sys.maxsize, 0)]

        def close_until(moment: int) -> None:
            while unfinished[-1][0] <= moment:
                edges.append(unfinished.pop()[0])
                stacks.append(unfinished[-1][1])

        rows = zip(*(each[order].tolist() for each in (starts, ends, names)), strict=True)
        for start, end, name in rows:
            close_until(start)
            outer_end, outer = unfinished[-1]
            unfinished.append(
                (min(end, outer_end), numbers.setdefault((outer, name), len(numbers) + 1))
            )
            edges.append(start)
            stacks.append(unfinished[-1][1])
        close_until(sys.maxsize - 1)
        self._edges, self._stacks, self._links = np.array(edges), np.array(stacks), list(numbers)

    def at(self, moments: Integers) -> Integers:
        """Number the stack at each. 0 is the empty one."""
        return self._stacks[np.searchsorted(self._edges, moments, side="right") - 1]

    def stack(self, number: int) -> list[int]:
        """Give its names, the innermost first."""
        names = []
        while number:
            number, name = self._links[number - 1]
            names.append(name)
        return names


def _outermost(operators: Rows) -> Rows:
    """Those are the ones that the user called."""
    outermost = []
    for own in by_group(operators["thread"], np.lexsort((-operators["end"], operators["start"]))):
        reach = np.append(-sys.maxsize, np.maximum.accumulate(operators["end"][own]))[:-1]
        outermost.append(own[operators["start"][own] >= reach])
    return np.asarray(operators[np.concatenate(outermost)])


def _labels(ranges: Rows, names: Sequence[str]) -> dict[int, str]:
    """Name the ranges that say where a call is. `step 1`, `step 2` and so on are one place."""
    pairs, counts = np.unique(ranges[["name", "process"]], return_counts=True)
    repeated = set(pairs["name"][counts > 1].tolist())
    labels = {x: names[x] for x in pairs["name"].tolist() if not names[x].startswith(STEP_RANGE)}
    masked = {x: re.sub(r"\d+", "N", label) for x, label in labels.items() if x not in repeated}
    alike = Counter(masked.values())
    labels |= {x: label for x, label in masked.items() if alike[label] >= _FEWEST_NUMBERED}
    return {number: _shown(label) for number, label in labels.items()}


def _telling_frames(functions: Rows, names: Sequence[str]) -> dict[int, Frame]:
    """Keep the user's functions, and those that show what a framework is doing."""
    frames = {}
    for number in np.unique(functions["name"]).tolist():
        if parts := _FUNCTION.fullmatch(names[number]):
            file = parts["file"].replace("\\", "/")
            if file.partition("/")[0].removesuffix(".py") in _LIBRARIES:
                file = f"/site-packages/{file}"
            frame = Frame(parts["function"], file, int(parts["line"]))
            if is_users(frame) or place_in([frame]).doing:
                frames[number] = frame
    return frames


@cache
def _shown(name: str) -> str:
    name = without_folders(name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
