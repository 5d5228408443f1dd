"""Adds up many small pieces of time into a few named parts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cudacost.model.profiles import NANOSECOND, Integers, Mask, Place

Name = str | Callable[[Place], str]


@dataclass(frozen=True, slots=True)
class Part:
    """`where` is the place with the most of its time."""

    kind: str
    name: str
    where: str
    seconds: float
    count: int
    loop_s: float  # What lies in the loop's steady steps.
    other_places: int
    loop_count: float = 0


@dataclass(slots=True)
class _Sum:
    by_place: Counter[str] = field(default_factory=Counter)
    count: float = 0
    loop: float = 0
    loop_count: float = 0


class Tally:
    """Times come in as nanoseconds."""

    def __init__(self, places: Sequence[Place]) -> None:
        self._places = places
        self._sums: dict[tuple[str, str, str], _Sum] = defaultdict(_Sum)

    def add(
        self,
        kind: str,
        name: Name,
        places: Integers,
        times: Integers,
        in_loop: Mask | bool = False,
        *,
        by_place: bool = False,
    ) -> None:
        """Pieces of one name make one part, or one for each place."""
        counts = np.bincount(places)
        totals, loops = np.bincount(places, times), np.bincount(places, times * in_loop)
        loop_counts = np.bincount(places, np.broadcast_to(in_loop, len(places)))
        for at in np.flatnonzero(counts).tolist():
            place = self._places[at]
            named = name if isinstance(name, str) else name(place)
            pieces = totals[at], counts[at], loops[at], loop_counts[at]
            self.add_one(kind, named, place.where, pieces, by_place=by_place)

    def add_one(
        self, kind: str, name: str, where: str, pieces: Sequence[float], *, by_place: bool = True
    ) -> None:
        """`pieces` holds their time, their count, and those two in the loop."""
        total = self._sums[kind, name, where if by_place else ""]
        total.by_place[where] += round(pieces[0])
        total.count += pieces[1]
        total.loop += pieces[2]
        total.loop_count += pieces[3]

    def parts(self) -> list[Part]:
        """Give those that took any time, the largest first."""
        parts = [
            Part(
                kind,
                name,
                where=total.by_place.most_common(1)[0][0],
                seconds=total.by_place.total() * NANOSECOND,
                count=max(round(total.count), 1),
                loop_s=float(total.loop) * NANOSECOND,
                other_places=len(+total.by_place) - 1,
                loop_count=float(total.loop_count),
            )
            for (kind, name, _), total in self._sums.items()
            if total.by_place.total()
        ]
        return sorted(parts, key=lambda part: -part.seconds)
