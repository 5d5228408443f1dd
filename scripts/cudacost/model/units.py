"""Numbers with their units. Rates are decimal and sizes are binary."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from enum import StrEnum

from cudacost.model.names import Param

GIGA = 1e9

_TIME_UNITS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))
_ENERGY_UNITS = (("J", 1.0), ("mJ", 1e-3), ("µJ", 1e-6))
_SIZE_UNITS = (("TiB", 2**40), ("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10), ("B", 1))
_PREFIXES = (("P", 1e15), ("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3), ("", 1.0))


class Quantity(StrEnum):
    """What a metric measures, in the words that declare it."""

    NUMBER = "number"
    DURATION = "seconds"
    SIZE = "bytes"
    SHARE = "share"
    RATE = "per_second"
    BANDWIDTH = "bytes_per_second"
    FLOPS = "flops_per_second"
    ENERGY = "joules"

    @property
    def is_rate(self) -> bool:
        """Whether it counts something for each second."""
        return self in {Quantity.RATE, Quantity.BANDWIDTH, Quantity.FLOPS}

    @property
    def is_timed(self) -> bool:
        """Whether a clock is behind it."""
        return self.is_rate or self is Quantity.DURATION


class Bytes(int):
    """An argument that counts bytes, and is shown as a size."""


def format_number(value: float) -> str:
    """Give three significant digits, or every digit before the point."""
    rounded = Decimal(f"{value:.2e}")
    if not 1e-6 <= abs(value) < 1e15:
        return f"{value:.3g}"
    return f"{value:,.0f}" if abs(rounded) >= 100 else f"{rounded:f}"


def times(ratio: float) -> str:
    """Give `1.46×`."""
    return f"{format_number(ratio)}×"


def format_time(seconds: float) -> str:
    """Give a time in the largest unit that keeps it at 1 or more."""
    return format_value(Quantity.DURATION, seconds)


def _largest_unit(value: float, units: Sequence[tuple[str, float]]) -> tuple[str, float]:
    rounded = abs(float(f"{value:.2e}"))
    return next((each for each in units if rounded >= each[1]), units[-1])


def size_unit(size: float) -> tuple[str, int]:
    """Give the largest unit that keeps a size at 1 or more, and its bytes."""
    return next((each for each in _SIZE_UNITS if abs(size) >= each[1]), _SIZE_UNITS[-1])


def format_size(size: float) -> str:
    """Give a measured size, rounded."""
    return format_value(Quantity.SIZE, size)


def format_exact_size(size: int) -> str:
    """Give a requested size without rounding: to an allocator, 1 MiB + 1 B is not 1 MiB."""
    for unit, scale in _SIZE_UNITS:
        whole, excess = divmod(size, scale)
        if whole > 0 and excess * 128 < scale:
            return f"{whole:,} {unit}" + (f" + {format_exact_size(excess)}" if excess else "")
    return f"{size} B"


def format_value(quantity: Quantity, value: float) -> str:
    """Give a value with the unit that suits it."""
    spell, unit = unit_for(quantity, value)
    return spell(value) + unit


def unit_for(quantity: Quantity, value: float) -> tuple[Callable[[float], str], str]:
    """Give the unit that suits a value, after a function that spells numbers in it."""
    unit, size = unit_and_size(quantity, value)
    if quantity is Quantity.SHARE:
        return lambda share: f"{100 * share:.1f}", unit
    spell = format_number if quantity.is_timed or quantity is Quantity.ENERGY else _whole_or_rounded
    return lambda each: spell(each / size), unit and f" {unit}"


def unit_and_size(quantity: Quantity, value: float) -> tuple[str, float]:
    """Give the unit that suits a value, and how many base units it holds."""
    match quantity:
        case Quantity.BANDWIDTH:
            return "GB/s", GIGA
        case Quantity.RATE | Quantity.FLOPS:
            prefix, factor = _largest_unit(value, _PREFIXES)
            return prefix + ("FLOP/s" if quantity is Quantity.FLOPS else "/s"), factor
        case Quantity.DURATION:
            return _largest_unit(value, _TIME_UNITS)
        case Quantity.ENERGY:
            return _largest_unit(value, _ENERGY_UNITS)
        case Quantity.SIZE:
            return size_unit(value)
        case Quantity.SHARE:
            return "%", 0.01
        case Quantity.NUMBER:
            return "", 1


def _whole_or_rounded(value: float) -> str:
    return f"{value:,.0f}" if value % 1 == 0 and abs(value) < 1e15 else format_number(value)


def format_param(value: Param) -> str:
    """Give an argument's value, as a size where it is one."""
    return format_exact_size(value) if isinstance(value, Bytes) else str(value)


def describe(settings: Iterable[tuple[str, Param]]) -> str:
    """Spell settings as in a case's name, with readable sizes."""
    return ", ".join(f"{key}:{format_param(value)}" for key, value in settings)


def quantity_by_suffix(metric: str) -> Quantity:
    """Tell the quantity from the end of a name."""
    if metric.endswith("bytes_per_second"):
        return Quantity.BANDWIDTH
    if metric.endswith("flops_per_second"):
        return Quantity.FLOPS
    if metric.endswith(("_per_second", "_per_s")):
        return Quantity.RATE
    if metric.endswith("_s"):
        return Quantity.DURATION
    if metric.endswith("_bytes"):
        return Quantity.SIZE
    if metric.endswith("_share") or metric == "occupancy":
        return Quantity.SHARE
    return Quantity.NUMBER
