"""A track for each GPU: its commits in order, with the runs of each commit pooled."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from cudacost.analysis.history.order import Ancestry, Order
from cudacost.analysis.history.readings import Floats, Reading
from cudacost.analysis.history.sequence import commit_of, in_sequence
from cudacost.model.grouping import multimap
from cudacost.model.programs import Programs, endings, program_of, programs_in, renamings
from cudacost.model.records import UNKNOWN, Context
from cudacost.model.spellings import common_spellings

_DIRTY = "-dirty"


@dataclass(frozen=True, slots=True)
class CommitRuns:
    """One commit on one GPU. A run that names no commit goes by its file.

    `place` counts the commits before it on any GPU. `failed` names the cases that failed there.
    """

    commit: str
    label: str
    place: int
    contexts: tuple[Context, ...]
    failed: frozenset[str]
    readings: Sequence[Reading] = field(default=(), compare=False)

    def kernel_facts(self, name: str) -> list[str]:
        """Give a case's words about its kernels, from each run that has it."""
        own = (x.kernel_facts[x.names.index(name)] for x in self.readings if name in x.names)
        return [word for words in own for word in words.split()]

    @property
    def clean_commit(self) -> str:
        """The commit without the mark of a dirty tree."""
        return self.commit.removesuffix(_DIRTY)


@dataclass(frozen=True, slots=True)
class Track:
    """One GPU's history. `values` has a row for each name and a column for each point.

    A case that changed its timer has a row for each, so that no step lies between two timers.
    """

    gpu: str
    points: tuple[CommitRuns, ...]
    names: tuple[str, ...]
    timers: tuple[str, ...]
    values: Floats

    @property
    def retimed(self) -> list[str]:
        """The cases that were measured under more than one timer."""
        return [name for name, rows in Counter(self.names).items() if rows > 1]

    def searchable(self, lasting: int) -> int:
        """Count the cases measured at enough commits to hold a step."""
        return int(((self.values > 0).sum(axis=1) >= 2 * lasting).sum())


def build_tracks(
    readings: Sequence[Reading], ancestry: Ancestry, order: Order | None = None
) -> list[Track]:
    """Group runs by GPU and commit. A dirty tree is a point of its own, after its commit."""

    def point_of(run: Reading) -> str:
        return commit_of(run, ancestry) + _DIRTY * run.context.commit.endswith(_DIRTY)

    commits = in_sequence(readings, ancestry, order)
    measured = set(map(point_of, readings))
    points = [point for each in commits for point in (each, each + _DIRTY) if point in measured]
    places = {point: place for place, point in enumerate(points)}
    in_order = sorted(readings, key=lambda run: places[point_of(run)])
    return [
        _track(gpu, _aligned(multimap((point_of(run), run) for run in runs)), places)
        for gpu, runs in sorted(multimap((run.context.gpu, run) for run in in_order).items())
    ]


def _aligned(commits: Mapping[str, Sequence[Reading]]) -> Mapping[str, Sequence[Reading]]:
    """Give a case one name throughout, and another than the same name of another program."""
    programs = _lasting_programs(commits)
    renamed = renamings(list(_contemporaries(commits, programs)))
    listings = [
        (run.context, [renamed.get((programs[run.source], name), name) for name in run.names])
        for runs in commits.values()
        for run in runs
    ]
    spellings = iter(common_spellings(listings))
    return {
        commit: [replace(run, names=tuple(next(spellings))) for run in runs]
        for commit, runs in commits.items()
    }


def _lasting_programs(commits: Mapping[str, Sequence[Reading]]) -> Mapping[str, str]:
    """Give each file's program. A folder that only one commit has is its build's, so it goes."""
    paths = {run.source: program_of(run.context) for runs in commits.values() for run in runs}
    seen = Counter(
        ending
        for runs in commits.values()
        for ending in {ending for run in runs for ending in endings(paths[run.source])}
    )
    return {
        source: max((x for x in endings(path) if seen[x] > 1 or "/" not in x), key=len)
        for source, path in paths.items()
    }


def _contemporaries(
    commits: Mapping[str, Sequence[Reading]], programs: Mapping[str, str]
) -> Iterator[Programs]:
    """Give the programs in use wherever one first appears. A renamed program goes on."""
    moments: dict[object, list[Reading]] = {}
    for commit, runs in commits.items():
        # Runs with no commit are points of their own, but those of one date have no order.
        date = runs[0].context.timestamp("date") if commit == runs[0].name else None
        moments.setdefault(date or commit, []).extend(runs)
    present = [{programs[run.source] for run in runs} for runs in moments.values()]
    last = {program: index for index, own in enumerate(present) for program in own}
    names = programs_in(
        (programs[run.source], run.names) for runs in commits.values() for run in runs
    )
    in_use: set[str] = set()
    for index, own in enumerate(present):
        if not own <= in_use:
            in_use = own | {program for program in in_use if last[program] >= index}
            yield {program: names[program] for program in in_use}


def _track(gpu: str, commits: Mapping[str, Sequence[Reading]], places: Mapping[str, int]) -> Track:
    readings = [run for runs in commits.values() for run in runs]
    series = dict.fromkeys(key for run in readings for key in _measured(run))
    names = {name for name, _ in series}
    series |= {(name, ""): None for run in readings for name in run.names if name not in names}
    rows = {key: row for row, key in enumerate(series)}
    values = np.column_stack([_pooled(runs, rows) for runs in commits.values()])
    points = tuple(_point(commit, places[commit], runs) for commit, runs in commits.items())
    return Track(gpu, points, tuple(name for name, _ in rows), tuple(t for _, t in rows), values)


def _measured(run: Reading) -> Iterator[tuple[str, str]]:
    return compress(zip(run.names, run.timers, strict=True), ~np.isnan(run.values))


def _point(commit: str, place: int, runs: Sequence[Reading]) -> CommitRuns:
    first = runs[0]
    label = first.name if first.context.text("git_commit") == UNKNOWN else first.context.commit
    failed = frozenset(run.names[index] for run in runs for index in run.failed)
    return CommitRuns(commit, label, place, tuple(run.context for run in runs), failed, runs)


def _pooled(runs: Sequence[Reading], rows: Mapping[tuple[str, str], int]) -> Floats:
    grid = np.full((len(rows), len(runs)), np.nan)
    for column, run in enumerate(runs):
        grid[[rows[key] for key in _measured(run)], column] = run.values[~np.isnan(run.values)]
    pooled = np.full(len(rows), np.nan)
    measured = ~np.isnan(grid).all(axis=1)
    pooled[measured] = np.nanmedian(grid[measured], axis=1)
    return pooled
