"""`cudacost.time`: one callable, in the user's own process."""

import statistics
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, Unpack, get_args

from cudacost.model.errors import CudacostError
from cudacost.model.kernels import kernels_in
from cudacost.model.loads import CLOCK, JOULES, NO_ENERGY, SUSTAINED
from cudacost.model.marks import explained
from cudacost.model.proofs import advice_on
from cudacost.model.records import FLOPS, RATE, Repetition
from cudacost.model.units import Quantity, format_time, format_value
from cudacost.running.python.bench import Checks, require_callable, require_one_of
from cudacost.running.python.lone_bench import lone_bench

Timer = Literal["kernel", "device", "host"]
Cache = Literal["cold", "warm"]

_BURST = "this is a burst; the power limit may slow a long run, which sustained=True measures"


@dataclass(frozen=True, slots=True, repr=False)
class Timing:
    """Times in seconds. `kernels` has each name's time in one call, the longest first."""

    samples: tuple[float, ...]
    kernels: Mapping[str, float]
    timer: Timer
    cache: Cache
    disturbed: tuple[str, ...]
    host_seconds: float = 0.0
    verified: bool = False
    max_error: float | None = None
    bytes_per_second: float | None = None
    flops_per_second: float | None = None
    ceiling_share: float | None = None
    bound: str = ""  # "memory", or the kind of arithmetic.
    may_be_burst: bool = False
    sustained_seconds: float | None = None
    sustained_mhz: float | None = None
    joules: float | None = None
    no_energy: str = ""  # Why there are no joules.

    @property
    def seconds(self) -> float:
        """The median of the samples."""
        return statistics.median(self.samples)

    @property
    def spread(self) -> float:
        """The samples' interquartile range, over their median."""
        low, _, high = statistics.quantiles(self.samples, method="inclusive")
        return (high - low) / self.seconds

    def __repr__(self) -> str:
        method = f"{self.timer} timer, {self.cache} cache, {len(self.samples)} samples"
        method += ", verified" if self.verified else ""
        lines = [f"{format_time(self.seconds)}, spread {self.spread:.1%} ({method})"]
        lines += (f"  {format_time(took):>8}  {name}" for name, took in self.kernels.items())
        lines += (f"  {each}" for each in (self._rates(), self._load()) if each)
        lines += (f"  disturbed: {explained(mark)}" for mark in self.disturbed)
        return "\n".join(lines)

    def _rates(self) -> str:
        rates = {Quantity.BANDWIDTH: self.bytes_per_second, Quantity.FLOPS: self.flops_per_second}
        text = " and ".join(format_value(kind, rate) for kind, rate in rates.items() if rate)
        if self.ceiling_share is None:
            return text
        what = "memory" if self.bound == "memory" else f"{self.bound} arithmetic"
        return f"{text}: {self.ceiling_share:.0%} of the ceiling, bound by {what}"

    def _load(self) -> str:
        if self.sustained_seconds is None:
            return _BURST if self.may_be_burst else ""
        clock = f" at {self.sustained_mhz:,.0f} MHz" if self.sustained_mhz else ""
        energy = f"no energy, since {self.no_energy}"
        if self.joules is not None:
            energy = f"{format_value(Quantity.ENERGY, self.joules)} a call"
        return f"sustained: {format_time(self.sustained_seconds)}{clock}, {energy}"


@dataclass(frozen=True, slots=True)
class Work:
    """What to measure, and what one call of it moves and computes."""

    call: Callable[..., object]
    prepare: Callable[[], object] | None
    moves: int | None
    computes: float | None
    checks: Checks


def time(
    fn: Callable[..., object],
    *,
    cache: Cache | None = None,
    timer: Timer = "kernel",
    prepare: Callable[[], object] | None = None,
    moves: int | None = None,
    computes: float | None = None,
    sustained: bool = False,
    **checks: Unpack[Checks],
) -> Timing:
    """Time the GPU work that `fn` queues, after an untimed `prepare` for each call.

    The cache is cold unless you ask for a warm one, or use the host timer. With `inputs`, each call
    is `fn(*inputs())`, and is checked against `reference`. The bytes that a call `moves` and the
    operations that it `computes` give its share of the ceiling. `sustained` adds 2 s of load.
    """
    cache = cache_for(timer, cache)
    if sustained and timer == "host":
        raise CudacostError('sustained needs a timer on the GPU; use timer="kernel"')
    work = Work(fn, prepare, moves, computes, checks)
    samples, measured = measure(work, timer, cache, sustained=sustained)
    warn_about_time(measured)
    return _timing_of(samples, measured, timer, cache)


def warn_about_time(measured: Repetition) -> None:
    """Warn the caller's caller of what casts doubt on a time."""
    for mark in _marks_of(measured):
        warnings.warn(f"this time is disturbed: {explained(mark)}", RuntimeWarning, stacklevel=3)
    if advice := advice_on(measured):
        warnings.warn(f"this time is not verified: {advice}", RuntimeWarning, stacklevel=3)


def measure(
    work: Work, timer: Timer, cache: Cache, *, sustained: bool = False, explains: bool = False
) -> tuple[tuple[float, ...], Repetition]:
    """Give the samples, and the row that a case would have."""
    require_callable(work.call, work.prepare, work.checks)
    require_one_of(cache, get_args(Cache), "cache")
    with lone_bench(timer, sustained=sustained, explains=explains) as lone:
        if cache == "warm":
            lone.bench.keep_cache_warm()
        if work.moves is not None:
            lone.bench.moves(work.moves)
        if work.computes is not None:
            lone.bench.computes(work.computes)
        lone.bench.measure(work.call, work.prepare, **work.checks)
        return lone.read()


def cache_for(timer: Timer, asked: Cache | None) -> Cache:
    """Give the timer's default, or refuse what it cannot do."""
    require_one_of(timer, get_args(Timer), "timer")
    if asked is None:
        return "warm" if timer == "host" else "cold"
    if (timer, asked) == ("host", "cold"):
        raise CudacostError('the host timer does not flush the cache; use timer="kernel"')
    return asked


def _marks_of(measured: Repetition) -> tuple[str, ...]:
    return measured.disturbances + (("unchecked_streams",) if "streams" in measured.tags else ())


def _timing_of(
    samples: tuple[float, ...], labelled: Repetition, timer: Timer, cache: Cache
) -> Timing:
    counters = labelled.metrics
    return Timing(
        samples=samples,
        kernels=kernels_in(counters).seconds,
        timer=timer,
        cache=cache,
        disturbed=_marks_of(labelled),
        host_seconds=counters["host_s"],
        verified="verified" in counters,
        max_error=counters.get("max_error"),
        bytes_per_second=counters.get(RATE),
        flops_per_second=counters.get(FLOPS),
        ceiling_share=counters.get("ceiling_share"),
        bound=labelled.tags.get("ceiling") or labelled.tags.get("bound", ""),
        may_be_burst="load" in labelled.tags,
        sustained_seconds=counters.get(SUSTAINED),
        sustained_mhz=counters.get(CLOCK),
        joules=counters.get(JOULES),
        no_energy=NO_ENERGY.get(labelled.tags.get("no_energy", ""), ""),
    )
