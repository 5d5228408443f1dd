"""What an axis measures: its title, its scale and how its ticks are spelt."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from cudacost.model.names import Param
from cudacost.model.records import ITEMS, RATE, TIME
from cudacost.model.units import GIGA, Bytes, Quantity, format_time, size_unit, unit_and_size
from cudacost.output.words import power_of

# Ticks outside this range are too wide in digits.
_SHORT = (1e-3, 1e5)
# Far past any measurement, yet an axis's own arithmetic cannot overflow.
_VAST = 1e100


def _plain(value: float) -> str:
    return f"{value:,.10g}" if abs(value) < 1e7 else f"{value:g}"


@dataclass(frozen=True, slots=True)
class AxisScale:
    """An axis for one key or metric, in base units. Its ticks suit powers of `base`.

    A tick's number is the value over `factor`, unless `tick` gives each its own unit. `names` has
    the words for values that name rows. With no `limits`, the axis spans the values.
    """

    key: str
    title: str
    tick: Callable[[float], str] = _plain
    is_log: bool = False
    base: int = 10
    is_size: bool = False
    unit: str = ""
    factor: float = 1
    limits: tuple[float, float] | None = None
    names: Mapping[Param, str] = field(default_factory=dict)

    @property
    def heading(self) -> str:
        """The title and the unit, which an author's title may hold already."""
        return self.title if self.unit in self.title else f"{self.title} ({self.unit})".strip()

    def holds(self, value: float) -> bool:
        """Whether a value has a place on the axis."""
        return (1 / _VAST if self.is_log else -_VAST) < value < _VAST

    def is_within_limits(self, value: float) -> bool:
        """Whether the author's limits, if any, show a value."""
        return self.limits is None or self.limits[0] <= value <= self.limits[1]

    def labels(self, places: Sequence[float]) -> dict[float, str]:
        """Spell ticks: all as powers, where they are powers and one would be too wide."""
        numbers = {place: place / self.factor for place in places}
        is_wide = any(not _SHORT[0] <= number < _SHORT[1] for number in numbers.values())
        if self.is_log and self.tick is _plain and is_wide and min(places) > 0:
            powers = {place: round(math.log(x, self.base)) for place, x in numbers.items()}
            if all(math.isclose(self.base ** powers[place], x) for place, x in numbers.items()):
                return {place: power_of(self.base, power) for place, power in powers.items()}
        return {place: self.tick(number) for place, number in numbers.items()}


def _time_tick(seconds: float) -> str:
    number, unit = format_time(seconds).split()
    return f"{float(number.replace(',', '')):g} {unit}" if seconds else "0"


def _size_tick(size: float) -> str:
    """Give every digit, since a rounded tick would name a place that it is not at."""
    unit, scale = size_unit(size)
    return f"{_plain(size / scale)} {unit}"


def share(metric: str, title: str) -> AxisScale:
    """Make a linear scale for a fraction of 1."""
    return AxisScale(metric, title, lambda percent: f"{percent:g}%", factor=0.01)


def ratio(metric: str, title: str, *, is_log: bool) -> AxisScale:
    """Make a scale for how many times one thing is another."""
    return AxisScale(metric, title, lambda value: f"{_plain(value)}×", is_log)


def count(key: str, title: str) -> AxisScale:
    """Make a scale for an argument that doubles."""
    return AxisScale(key, title, is_log=True, base=2)


def size(key: str, title: str) -> AxisScale:
    """Make a scale for bytes."""
    return AxisScale(key, title, _size_tick, is_log=True, base=2, is_size=True)


DURATION = AxisScale(TIME, "Time", _time_tick, is_log=True)
BANDWIDTH = AxisScale(RATE, "Bandwidth", unit="GB/s", factor=GIGA)


def scale_for_metric(metric: str, title: str, quantity: Quantity, largest: float) -> AxisScale:
    """Choose the unit that suits a metric's values."""
    if quantity.is_rate or quantity is Quantity.ENERGY:
        unit, factor = unit_and_size(quantity, largest)
        if metric == ITEMS and quantity is Quantity.RATE:
            unit = unit.replace("/", " items/").strip()
        return AxisScale(metric, title, unit=unit, factor=factor)
    return {
        Quantity.DURATION: AxisScale(metric, title, _time_tick),
        Quantity.SIZE: size(metric, title),
        Quantity.SHARE: share(metric, title),
        Quantity.NUMBER: AxisScale(metric, title),
    }[quantity]


def scale_for_key(key: str, title: str, values: Sequence[float]) -> AxisScale:
    """Choose ticks that fall on an argument's values."""
    if values and all(isinstance(value, Bytes) for value in values):
        return size(key, title)
    powers = [value for value in values if isinstance(value, int) and value.bit_count() == 1]
    doubles = len(powers) > len(values) / 2
    return count(key, title) if doubles else AxisScale(key, title)
