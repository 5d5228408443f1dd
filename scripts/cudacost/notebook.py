"""Results as tidy records, figures to restyle, and comparisons and explanations that print."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from cudacost.analysis.results import Result, plain, results_of
from cudacost.formats.inputs import filtered, load_runs
from cudacost.model.errors import CudacostError
from cudacost.model.records import TIME, Repetition, Run, Status
from cudacost.running.python.bench import Checks, require_callable
from cudacost.running.python.timing import Cache, Timer, Work, cache_for, measure
from cudacost.running.python.turns import in_turns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cudacost.analysis.comparison.candidates import Candidate
    from cudacost.analysis.explanations.explain import ExplainedCase, ExplainedKernel

_Path = str | os.PathLike[str]
_Record = dict[str, str | float | bool | None]


def load(
    *paths: _Path,
    filter: str | None = None,  # noqa: A002
    labels: Mapping[_Path, str] | None = None,
) -> list[_Record]:
    """Give a flat record for each repetition of each case, which `pandas.DataFrame` takes as is.

    After `cudacost run`, a repetition is a process. A skipped or failed case has no numbers.
    """
    return [
        _record(result, index, repetition)
        for result in results_of(_runs(paths, filter, labels))
        for index, repetition in _repetitions(result)
    ]


@dataclass(frozen=True, slots=True, repr=False)
class Candidates(Mapping[str, "Candidate"]):
    """Each function's time, speed-up and verdict by its name. It prints as a table."""

    _by_name: Mapping[str, "Candidate"]
    cache: Cache

    def __getitem__(self, name: str) -> "Candidate":
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        from cudacost.output.tables.candidates import candidates_text  # noqa: PLC0415

        return candidates_text(self.values(), self.cache)

    def _repr_html_(self) -> str:
        from cudacost.output.tables.candidates import candidates_html  # noqa: PLC0415

        return candidates_html(self.values(), self.cache)


def compare(
    functions: Mapping[str, Callable[..., object]],
    *,
    cache: Cache | None = None,
    timer: Timer = "kernel",
    prepare: Callable[[], object] | None = None,
    moves: int | None = None,
    computes: float | None = None,
    **checks: Unpack[Checks],
) -> Candidates:
    """Time the functions in turns, as `time` does, and judge each against the first.

    One that is wrong or raises gets the verdict `failed`, and no time.
    """
    from cudacost.analysis.comparison.candidates import judge_candidates  # noqa: PLC0415

    is_named = isinstance(functions, Mapping) and all(isinstance(x, str) for x in functions)
    if not is_named or len(functions) < 2:
        raise CudacostError(
            "compare takes two or more functions by name, the baseline first, "
            'as in {"torch": reference, "mine": mine}'
        )
    for function in functions.values():
        require_callable(function, prepare, checks)
    cache = cache_for(timer, cache)
    works = {name: Work(fn, prepare, moves, computes, checks) for name, fn in functions.items()}
    return Candidates(judge_candidates(in_turns(works, timer, cache)), cache)


@dataclass(frozen=True, slots=True, repr=False)
class Explanation:
    """It prints as `cudacost explain` does."""

    case: "ExplainedCase"

    @property
    def kernels(self) -> Sequence["ExplainedKernel"]:
        """The longest first. Each has `name`, `seconds`, `facts` and `findings`."""
        return self.case.kernels

    def __repr__(self) -> str:
        from cudacost.output.tables.explanations import explanation_text  # noqa: PLC0415

        return explanation_text(self.case)


def explain(
    fn: Callable[..., object],
    *,
    cache: Cache = "cold",
    prepare: Callable[[], object] | None = None,
    moves: int | None = None,
    computes: float | None = None,
    **checks: Unpack[Checks],
) -> Explanation:
    """Time `fn` as `time` does, and say why its kernels take that long.

    Its accesses are counted in another process, on a copy of it and of its data.
    """
    from cudacost.analysis.explanations.explain import explain_case  # noqa: PLC0415
    from cudacost.running.python.patched_call import count_accesses  # noqa: PLC0415

    _, timed = measure(Work(fn, prepare, moves, computes, checks), "kernel", cache, explains=True)
    return Explanation(explain_case("", timed, count_accesses(fn, prepare, checks)))


def figure(
    *paths: _Path,
    name: str | None = None,
    style: str = "screen",
    width: str | None = None,
    filter: str | None = None,  # noqa: A002
    labels: Mapping[_Path, str] | None = None,
    x: str | None = None,
    y: str | None = None,
    series: str | Sequence[str] | None = None,
    log_x: bool | None = None,
    log_y: bool | None = None,
    baseline: str | None = None,
) -> "Figure":
    """Draw the figure of that name, or else a view. The options are those of `cudacost plot`."""
    # matplotlib would slow the start of every command.
    from cudacost.output.figures.request import FigureRequest, style_named  # noqa: PLC0415
    from cudacost.output.figures.view import View  # noqa: PLC0415

    keys = series if series is None or isinstance(series, str) else ",".join(series)
    view = View(x, y, keys, log_x, log_y, baseline)
    request = FigureRequest(_runs(paths, filter, labels), style_named(style), width, view)
    return request.drawing(name).figure


def _runs(
    paths: tuple[_Path, ...], pattern: str | None, labels: Mapping[_Path, str] | None
) -> list[Run]:
    if not paths:
        raise CudacostError("name at least one result file or folder")
    names = {Path(path): text for path, text in (labels or {}).items()}
    runs = load_runs([Path(path) for path in paths], names)
    return runs if pattern is None else filtered(runs, pattern)


def _repetitions(result: Result) -> list[tuple[int, Repetition]]:
    """Number them before the skipped ones go, so that a number is one process in every case."""
    numbered = enumerate(result.case.repetitions)
    measured = [(index, each) for index, each in numbered if each.status is Status.OK]
    return measured if result.is_measured and measured else [(0, result.case.summary)]


def _record(result: Result, index: int, repetition: Repetition) -> _Record:
    run, case = result.run, result.case
    record: _Record = {
        "file": run.source,
        "driver": run.context.text("driver_version"),
        "commit": run.context.commit,
        "name": case.name,
        "repetition": index,
        "status": str(repetition.status),
        "message": repetition.message,
        "timer": repetition.tags.get("timer"),
        "disturbed": ",".join(repetition.disturbances),
        "loopback": case.declaration.is_loopback,
        TIME: repetition.metrics.get(TIME),
    }
    counters = [item for item in repetition.metrics.items() if item[0] != TIME]
    keys = [(key, plain(value)) for key, value in result.keys.items()]
    for key, value in (*keys, *counters):
        free = key
        while free in record:
            free += "_"
        record[free] = value
    return record
