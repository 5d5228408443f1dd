"""Measuring several functions in turn, in the user's own process."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

from cudacost.formats.declarations import with_declarations
from cudacost.model.errors import CudacostError
from cudacost.model.records import Case, Context, Repetition, Run, Status
from cudacost.running.python.lone_bench import as_one_measurement
from cudacost.running.python.problems import row_of
from cudacost.running.python.timing import Cache, Timer, Work, measure

# Even, so that drift affects all alike, and so that the baseline is measured last.
ROUNDS = 10


@as_one_measurement()
def in_turns(works: Mapping[str, Work], timer: Timer, cache: Cache) -> Sequence[Case]:
    """Give a repetition for each round. What the first raises is raised, and others drop out."""
    rows: dict[str, list[Repetition]] = {name: [] for name in works}
    names = list(works)
    for number in range(ROUNDS):
        for name in names[:: -1 if number % 2 else 1]:
            if rows[name] and rows[name][-1].status is not Status.OK:
                continue
            try:
                rows[name].append(measure(works[name], timer, cache)[1])
            except Exception as error:  # noqa: BLE001
                if name == names[0]:
                    _raise_for_baseline(error, rows)
                rows[name] = [row_of(error)]
    cases = tuple(Case(name, name, tuple(own)) for name, own in rows.items())
    return with_declarations(Run("", "", Context({}), cases)).cases


def _raise_for_baseline(error: Exception, rows: Mapping[str, Sequence[Repetition]]) -> NoReturn:
    """A kernel that faults takes the context with it, and so makes all after it fail."""
    baseline = next(iter(rows))
    failed = (name for name, own in rows.items() if own and own[-1].status is Status.FAILED)
    if culprit := next(failed, None):
        raise CudacostError(
            f"{baseline} stopped working after {culprit} failed: {rows[culprit][-1].message}"
        ) from error
    error.add_note(f"This was in {baseline}, the baseline.")
    raise error
