"""How much is covered by intervals that may overlap."""

from typing import Self

import numpy as np

from cudacost.model.profiles import NANOSECOND, Floats, Integers, Mask, Spans


class Cover:
    """The union of some intervals."""

    def __init__(self, starts: Integers, ends: Integers) -> None:
        # The union stays the same whichever start is paired with whichever end.
        starts, ends = np.sort(starts, kind="stable"), np.sort(ends, kind="stable")
        breaks = np.flatnonzero(starts[1:] > ends[:-1])
        self.starts = np.append(starts[:1], starts[breaks + 1]).astype(np.int64)
        self.ends = np.append(ends[breaks], ends[-1:]).astype(np.int64)
        self._before = np.append(0, np.cumsum(self.ends - self.starts))

    @classmethod
    def of(cls, spans: Spans) -> Self:
        """Cover these."""
        return cls(spans.start, spans.end)

    def __or__(self, other: Self) -> Self:
        return type(self)(np.append(self.starts, other.starts), np.append(self.ends, other.ends))

    @property
    def total(self) -> int:
        """Its length."""
        return int(self._before[-1])

    def until(self, moments: Integers) -> Integers:
        """Give what it covers before each moment."""
        begun = np.searchsorted(self.starts, moments, side="right")
        return np.asarray(self._before[begun] - self._left(begun, moments))

    def holds(self, moments: Integers) -> Mask:
        """Tell which moments it covers."""
        return np.asarray(self._left(np.searchsorted(self.starts, moments, "right"), moments) > 0)

    def seconds_within(self, since: Integers, until: Integers) -> Floats:
        """Give the seconds that it covers of each window."""
        return np.asarray((self.until(until) - self.until(since)) * NANOSECOND)

    def _left(self, begun: Integers, moments: Integers) -> Integers:
        return np.where(begun > 0, np.maximum(np.append(0, self.ends)[begun] - moments, 0), 0)
