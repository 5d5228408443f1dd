"""Numbers in cells, and their footnotes. A unit that suits them all goes to the heading."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cudacost.analysis.comparison.intervals import Estimate
from cudacost.model.records import Case
from cudacost.model.units import Quantity, unit_for
from cudacost.output.table import Entry
from cudacost.output.tables.cases import caveats
from cudacost.output.tables.gains import format_factor
from cudacost.output.tables.paper.keys import latex

ON_HOST = "Depends on the host as well as the GPU, and the hosts may differ."
_SENTENCES = {"loopback": "A loopback: one GPU is at both ends."}
# Beyond this factor, the largest values would have too many digits in the unit of the smallest.
_WIDEST_RANGE = 1e5

Bounds = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Scale:
    """`anchor` is the value that chooses the unit. With none, each cell has its own."""

    anchor: tuple[Quantity, float] | None

    def heading(self, title: str) -> str:
        """Give `Bandwidth (GB/s)`."""
        unit = unit_for(*self.anchor)[1].strip() if self.anchor else ""
        return f"{title} ({latex(unit)})" if unit else title

    def entry(self, quantity: Quantity, value: float | None, bounds: Bounds | None = None) -> Entry:
        """Spell a value, and its interval in the same unit."""
        if value is None:
            return Entry()
        spell, unit = unit_for(*(self.anchor or (quantity, value)))
        return _entry(spell, "" if self.anchor else unit, value, bounds)


def scale_of(values: Iterable[tuple[Quantity, float | None]]) -> Scale:
    """Choose the unit of the smallest value."""
    found = {(quantity, value) for quantity, value in values if value is not None}
    quantities = {quantity for quantity, _ in found}
    if len(quantities) != 1:
        return Scale(None)
    quantity, sizes = quantities.pop(), [abs(value) for _, value in found if value] or [0]
    has_one_unit = unit_for(quantity, min(sizes))[1] == unit_for(quantity, max(sizes))[1]
    is_narrow = has_one_unit or max(sizes) <= _WIDEST_RANGE * min(sizes)
    return Scale((quantity, min(sizes)) if is_narrow else None)


def ratio_entry(found: Estimate, sign: str = "") -> Entry:
    """Spell a ratio and its interval."""
    return _entry(format_factor, sign, found.ratio, (found.low, found.high))


def sentence(note: str) -> str:
    """Make a remark stand alone."""
    return latex(_SENTENCES.get(note) or f"{note[:1].upper()}{note[1:].removesuffix('.')}.")


def caveat_notes(cases: Iterable[Case]) -> list[str]:
    """Give what a reader must know before trusting these cases' numbers."""
    return list(dict.fromkeys(sentence(mark) for case in cases for mark in caveats(case)))


def _entry(spell: Callable[[float], str], unit: str, value: float, bounds: Bounds | None) -> Entry:
    def number(each: float) -> str:
        text = latex(spell(abs(each))) if math.isfinite(each) else r"$\infty$"
        return "$-$" * (each < 0) + text

    interval = f"[{number(bounds[0])}, {number(bounds[1])}]" if bounds else ""
    return Entry(number(value) + latex(unit).replace(" ", "~"), interval=interval)
