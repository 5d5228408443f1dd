"""One finding about a profile, and the cure whose saving a replay of the run predicts."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from cudacost.analysis.findings.finding import Kind
from cudacost.analysis.profiles.patterns import Patterns
from cudacost.analysis.profiles.stretches import Stretch
from cudacost.analysis.profiles.timeline import NOTHING, Timeline
from cudacost.model.profiles import Floats, Integers, Mask, Prices, Profile

UNKNOWN_PLACE = "unknown"

_MOST_PLACES = 5


@dataclass(frozen=True, slots=True)
class Waste:
    """`places` counts its calls, and starts with `where`."""

    kind: str
    what: str
    count: int
    where: str
    advice: str
    stake_s: float  # The saving, or else what the finding is ranked by.
    saving_s: float | None = None
    low_s: float | None = None
    high_s: float | None = None
    step_saving_s: float | None = None
    places: tuple[tuple[str, int], ...] = ()
    label: str = ""  # Of its saving, in a figure.
    shown_as: Kind | None = None  # In a report, where it is neither a gain nor a mere fact.
    calls: Integers | None = field(default=None, compare=False, repr=False)  # Those it is about.


@dataclass(frozen=True, slots=True)
class Scenario:
    """A stretch as earlier cures have left it, and what its prediction assumes.

    A gap of up to `dispatch_s` before a call is a library getting to that call, and goes with it.
    A longer one is the program's own work, and stays.
    """

    stretch: Stretch
    prices: Prices
    dispatch_s: float
    timeline: Timeline
    gone: Mask

    def among(self, calls: Mask) -> Mask:
        """Give this stretch's part of a mask over the profile, without the calls that are gone."""
        return calls[self.stretch.part] & ~self.gone

    def without(self, calls: Mask, work: Floats) -> Timeline:
        """Remove calls, and leave only this much of their work."""
        timeline = self.timeline.where(calls & (self.timeline.gap <= self.dispatch_s), gap=0)
        return timeline.where(calls, cost=0, latency=0, spacing=0, work=work, awaits=NOTHING)


@dataclass(frozen=True, slots=True)
class Cured:
    """A timeline after a cure, the calls that it changed, and those that it removed."""

    timeline: Timeline
    changed: Mask
    removed: Mask | bool = False


class Cure(ABC):
    """It picks calls, and changes their times. Whether that saves anything is for the replay."""

    kind: ClassVar[str]
    label: ClassVar[str]
    # The recorded run is one sample too, so the range is wider by this share on each side.
    margin: ClassVar[float] = 0.2
    needs_own_tracer: ClassVar[bool] = False  # Or else no saving is predicted.

    def __init__(self, patterns: Patterns) -> None:
        self.patterns = patterns
        self.profile = patterns.profile

    @abstractmethod
    def apply(self, scenario: Scenario) -> Cured:
        """Make the cure in one stretch."""

    @abstractmethod
    def describe(self, count: int) -> tuple[str, str]:
        """Say what was found in so many calls, and what to do about it."""

    @cached_property
    def counted(self) -> Mask | None:
        """The calls that the finding counts, or None for those that `apply` changed."""
        return None

    @cached_property
    def where(self) -> str:
        """The line to change, if it is not that of the counted calls."""
        return ""

    @property
    def is_shown_anyway(self) -> bool:
        """Whether the cost is worth a word even where the cure saves next to nothing."""
        return False

    def occurrences(self) -> int:
        """Count what the cure would change, whether or not that saves anything."""
        return 0 if self.counted is None else int(np.count_nonzero(self.counted))

    def prices_needed(self) -> set[str]:
        """Name the `Prices` without which its saving would be a guess."""
        return set()

    def weights(self) -> Integers:
        """Give the time of each call by which the counted places are ranked."""
        return self.profile.calls.took

    def count(self, calls: int) -> int:
        """Give the finding's count, from that of its calls."""
        return calls

    def cost_s(self, _prices: Prices, /) -> float:
        """Give what the cure itself costs, once."""
        return 0


def top_places(profile: Profile, counts: Floats, weights: Floats) -> tuple[tuple[str, int], ...]:
    """Give the places with the most weight, each with its count of calls."""
    calls: Counter[str] = Counter()
    weight: Counter[str] = Counter()
    for at in np.flatnonzero(counts).tolist():
        where = profile.places[at].where or UNKNOWN_PLACE
        calls[where] += round(counts[at])
        weight[where] += round(weights[at])
    return tuple((where, calls[where]) for where, _ in weight.most_common(_MOST_PLACES))
