"""Each case on each GPU: its steps, what still stands of them, and its newest commits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from cudacost.analysis.explanations.changes import kernel_changes
from cudacost.analysis.history.readings import Floats
from cudacost.analysis.history.standing import never_undone, without_reverts
from cudacost.analysis.history.steps import Criteria, find_cuts
from cudacost.analysis.history.tracks import CommitRuns, Track
from cudacost.analysis.machines import CARD_ALLOWANCE, cards_differ, changed_settings
from cudacost.model.declarations import Better
from cudacost.model.units import Quantity

Columns = NDArray[np.intp]

# The chance of any false step in a whole history. Its cases share it.
FALSE_ALARMS = 0.01
_SIGMAS_OF_A_DEVIATION = 1.483
_ERROR_OF_A_MEDIAN = 1.253
# Under this many sigmas, a commit beside a step often looks like the other level.
_SHARP_SIGMAS = 4.0
# The chance that a steady case's newest commit seems to have jumped.
_FALSE_JUMPS = 1e-5


@dataclass(frozen=True, slots=True)
class Search:
    """What was followed, and what counted as a step."""

    metric: str
    quantity: Quantity
    better: Better
    threshold: float
    lasting: int


@dataclass(frozen=True, slots=True)
class Step:
    """A change from level `old` to `new`. `columns` are the two commits' places in the track.

    A step in time is excused where a change of card is enough to explain it.
    """

    gpu: str
    name: str
    before: CommitRuns
    after: CommitRuns
    columns: tuple[int, int]
    old: float
    new: float
    lasted: int
    is_excused: bool

    @property
    def ratio(self) -> float:
        """The new level over the old."""
        return self.new / self.old

    @property
    def size(self) -> float:
        """The larger level over the smaller."""
        return max(self.ratio, 1 / self.ratio)

    @property
    def also_changed(self) -> Mapping[str, tuple[str, str]]:
        """What differs between the two commits' runs besides the code."""
        return changed_settings(self.before.contexts, self.after.contexts)

    @property
    def in_kernels(self) -> str:
        """What differs between the two commits' kernels, if both recorded them."""
        return kernel_changes(*(each.kernel_facts(self.name) for each in (self.before, self.after)))


@dataclass(frozen=True, slots=True)
class Regression:
    """How far a case has come from `old`, its last better level.

    `causes` holds places among the case's steps. `ratio` is `new` over `old`, less any steps that
    another card explains. `may_be_card` marks what is left of a regression that was mostly undone
    on another card.
    """

    causes: tuple[int, ...]
    old: float
    new: float
    ratio: float
    has_excused_step: bool
    may_be_card: bool

    @property
    def size(self) -> float:
        """The larger level over the smaller."""
        return max(self.ratio, 1 / self.ratio)


@dataclass(frozen=True)
class CaseHistory:
    """One row of a track. `false_alarms` is its share of the chance of a false step."""

    track: Track
    row: int
    search: Search
    false_alarms: float

    @property
    def name(self) -> str:
        """The case."""
        return self.track.names[self.row]

    @property
    def values(self) -> Floats:
        """A value or NaN for each of the track's commits."""
        return np.asarray(self.track.values[self.row])

    @cached_property
    def measured(self) -> Columns:
        """The columns that hold a value."""
        return np.flatnonzero(self.values > 0)

    @property
    def is_searched(self) -> bool:
        """Whether there are enough commits to hold a step."""
        return len(self.measured) >= 2 * self.search.lasting

    @cached_property
    def steps(self) -> list[Step]:
        """Its lasting changes of level, excused or not."""
        return [self._step(old, new) for old, new in pairwise(self._levels)]

    @cached_property
    def failures(self) -> list[int]:
        """The columns at which the case failed in some run."""
        return [at for at, point in enumerate(self.track.points) if self.name in point.failed]

    @property
    def failing(self) -> list[int]:
        """The failures that no later measurement has followed, under any timer."""
        if not self.failures:
            return []
        rows = [row for row, name in enumerate(self.track.names) if name == self.name]
        measured = np.flatnonzero(~np.isnan(self.track.values[rows]).all(axis=0))
        return [at for at in self.failures if at >= measured.max(initial=0)]

    def is_sharp(self, step: Step) -> bool:
        """Whether the step is so far above the noise that its commits are certain."""
        return math.log(step.size) >= _SHARP_SIGMAS * self._noise

    def jump(self) -> Step | None:
        """Give a change in the newest commits, which has not yet lasted long enough to be a step.

        They lie outside the prediction interval of the last level, and all on one side of it.
        """
        if not self.is_searched:
            return None
        *earlier, last = self._levels
        settled = last[: 1 - self.search.lasting]
        logs = [np.log(self.values[level]) for level in (*earlier, settled)]
        freedom = sum(len(level) - 1 for level in logs)
        spread = math.sqrt(sum(level.var() * len(level) for level in logs) / freedom)
        by_luck = -stdtrit(freedom, _FALSE_JUMPS / 2) * spread * math.sqrt(1 + 1 / len(settled))
        reach = max(by_luck, math.log1p(self.search.threshold))
        distances = np.log(self.values[last[len(settled) :]]) - np.median(logs[-1])
        is_far = distances * np.sign(distances[-1]) > reach
        count = int(np.cumprod(is_far[::-1]).sum())
        if not count:
            return None
        step = self._step(last[:-count], last[-count:])
        return None if step.is_excused else step

    def regression(self) -> Regression | None:
        """Give the change for the worse that still stands."""
        if not self.steps:
            return None
        sign = 1 if self.search.better is Better.LOWER else -1
        rises = [0.0 if step.is_excused else sign * math.log(step.ratio) for step in self.steps]
        errors = _ERROR_OF_A_MEDIAN * self._noise / np.sqrt([len(each) for each in self._levels])
        least = math.log1p(self.search.threshold)
        standing = never_undone(rises, errors, least)
        if not standing:
            return None
        first = standing[0]
        start, end = self.steps[first], self.steps[-1]
        left = sum(rises[first:])
        return Regression(
            causes=tuple(never_undone(without_reverts(rises, first), errors, least) or standing),
            old=start.old,
            new=end.new,
            ratio=math.exp(sign * left),
            has_excused_step=any(step.is_excused for step in self.steps[first:]),
            may_be_card=self.search.quantity.is_timed
            and min(rises[first:]) < 0
            and left <= math.log(CARD_ALLOWANCE)
            and cards_differ(start.before.contexts, end.after.contexts),
        )

    def _step(self, old: Columns, new: Columns) -> Step:
        """Describe the change between two neighbouring levels."""
        points, lasting = self.track.points, self.search.lasting
        before, after = (
            [context for column in level for context in points[column].contexts]
            for level in (old[-lasting:], new[:lasting])
        )
        levels = [float(np.median(self.values[level])) for level in (old, new)]
        is_small = self.search.quantity.is_timed and max(levels) / min(levels) <= CARD_ALLOWANCE
        return Step(
            gpu=self.track.gpu,
            name=self.name,
            before=points[old[-1]],
            after=points[new[0]],
            columns=(int(old[-1]), int(new[0])),
            old=levels[0],
            new=levels[1],
            lasted=len(new),
            is_excused=is_small and cards_differ(before, after),
        )

    @cached_property
    def _levels(self) -> list[Columns]:
        criteria = Criteria(self.search.threshold, self.search.lasting, self.false_alarms)
        return np.split(self.measured, find_cuts(np.log(self.values[self.measured]), criteria))

    @cached_property
    def _noise(self) -> float:
        """The standard deviation of the logarithms around their levels, whatever the spikes."""
        logs = [np.log(self.values[level]) for level in self._levels]
        deviations = np.concatenate([np.abs(level - np.median(level)) for level in logs])
        return _SIGMAS_OF_A_DEVIATION * float(np.median(deviations))


def all_series(tracks: Sequence[Track], search: Search) -> list[CaseHistory]:
    """Give each row of each track."""
    searchable = sum(track.searchable(search.lasting) for track in tracks)
    return [
        CaseHistory(track, row, search, FALSE_ALARMS / max(searchable, 1))
        for track in tracks
        for row in range(len(track.names))
    ]
