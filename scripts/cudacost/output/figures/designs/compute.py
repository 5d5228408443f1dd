"""Figures of the `compute/` family, with the user's own cases on them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cudacost.analysis.results import CASE_KEY, Result, grouped
from cudacost.analysis.spread import Spread, median_interval
from cudacost.model.grouping import multimap
from cudacost.model.loads import SUSTAINED, curve_in, slowing_of
from cudacost.model.records import FLOPS, RATE, TIME
from cudacost.model.text import counted
from cudacost.output.figures.designs.selection import of_kind
from cudacost.output.figures.looks import Series
from cudacost.output.figures.panels.curves import Curves
from cudacost.output.figures.panels.panel import Plan, Point, Rule
from cudacost.output.figures.scales import AxisScale, share
from cudacost.output.words import Words

_INTENSITY = AxisScale("flops_per_byte", "Operations per byte", is_log=True)
_THROUGHPUT = AxisScale(FLOPS, "Throughput", is_log=True, unit="TFLOP/s", factor=1e12)
_LOAD = AxisScale("load_s", "Time under load", is_log=True, unit="ms", factor=1e-3)
_OF_BURST = share("burst_share", "Share of the burst's rate")
_MOST_KINDS, _MOST_LOADED = 8, 8
# These two have the same rate, so one line would hide the other.
_UNDRAWN = {"f16"}
_ROOFLINE_NOTE = (
    "The FMA line is measured at each point. A tensor-core line is the rate of a large product, "
    "and starts where the measured bandwidth would allow it."
)
_OWN_CEILING_NOTE = "Each hollow marker is the ceiling that the case under it was held against."


def roofline(results: Sequence[Result], words: Words) -> Plan:
    """Each GPU's ceilings, and the cases that declare both bytes and operations."""
    by_gpu = multimap((each.run.context.gpu, each) for each in results)
    panels, notes = [], []
    for gpu, own in by_gpu.items():
        users = [x for x in own if not x.case.declaration.is_built_in and _intensity(x)]
        kinds = list(grouped(users, CASE_KEY, "impl").items())
        points = [
            Point(each, _loose(key, rank, words), _intensity(each), FLOPS, each.spread(FLOPS))
            for rank, (key, alike) in enumerate(kinds[:_MOST_KINDS])
            for each in alike
        ]
        roofs = list(_roofs(own, max((float(x.x) for x in points), default=0), words))
        ceilings = [] if roofs else list(_own_ceilings(points))
        notes += [_ROOFLINE_NOTE] * bool(roofs) + [_OWN_CEILING_NOTE] * bool(ceilings)
        if more := len(kinds[_MOST_KINDS:]):
            notes.append(f"Left out: {counted(more, 'more kind')} of case.")
        if roofs or ceilings:
            title = words.escape(gpu) if len(by_gpu) > 1 else ""
            panels.append(Curves(title, _INTENSITY, _THROUGHPUT, [*roofs, *points, *ceilings]))
    note = " ".join(dict.fromkeys(notes))
    return Plan("Roofline", panels, note, is_wide=len(panels) > 1, is_overlaid=True)


def _intensity(result: Result) -> float:
    flops, moved = result.case.value(FLOPS), result.case.value(RATE)
    return flops / moved if flops and moved else 0


def _loose(key: Sequence[object], rank: int, words: Words) -> Series:
    name = ", ".join(str(part) for part in key if part != "")
    return Series((name,), name, words.escape(name), rank + 1, is_joined=False)


def _roofs(results: Sequence[Result], farthest: float, words: Words) -> Iterator[Point]:
    # Of several runs on one GPU, the last that has the family.
    sweeps = [x for x in of_kind(results, "compute/intensity") if x.is_measured]
    sweep = [each for each in sweeps if each.run is sweeps[-1].run]
    if not sweep:
        return
    plain = Series(("f32",), "f32", "FP32 FMA")
    yield from (Point(x, plain, _intensity(x), FLOPS, x.spread(FLOPS)) for x in sweep)
    bandwidth = max(each.case.value(RATE) or 0 for each in sweep)
    products = [
        (each, rate)
        for each in of_kind(results, "compute/matmul", "type")
        if each.run is sweep[0].run
        and each.keys["type"] not in _UNDRAWN
        and (rate := each.spread(FLOPS))
    ]
    if not (products and bandwidth):
        return
    highest = max(rate.value for _, rate in products)
    end, names = max(2 * farthest, 4 * highest / bandwidth), words.of_suite(sweep)
    first = min(sweep, key=_intensity)
    memory = Series(("memory",), "memory", "Memory", is_guide=True)
    for at in (_intensity(first), highest / bandwidth):
        yield Point(first, memory, at, FLOPS, _exactly(at * bandwidth), "bandwidth times x")
    for rank, (each, rate) in enumerate(products, 1):
        name = f"{each.keys['type']} tensor"
        label = f"{names.value('type', each.keys['type'])} tensor"
        series = Series((name,), name, label, _MOST_KINDS + rank, is_hollow=True)
        yield from (Point(each, series, at, FLOPS, rate) for at in (rate.value / bandwidth, end))


def _own_ceilings(points: Sequence[Point]) -> Iterator[Point]:
    series = Series(("ceiling",), "ceiling", "Its ceiling", is_hollow=True, is_joined=False)
    for point in points:
        if point.spread and (held := point.result.case.value("ceiling_share")):
            yield replace(point, series=series, spread=_exactly(point.spread.value / held))


def _exactly(value: float) -> Spread:
    return Spread(value, value, value, 0, of_processes=True)


def steady_load(results: Sequence[Result], words: Words) -> Plan:
    """The rate of the cases that slow most, as the load goes on."""
    loaded = [each for each in results if each.case.value(SUSTAINED) is not None]
    loaded.sort(key=lambda each: -slowing_of(each.case))
    names = list(dict.fromkeys(each.case.name for each in loaded))
    series = {x: Series((x,), x, words.escape(x), n) for n, x in enumerate(names[:_MOST_LOADED])}
    points = [
        Point(each, series[each.case.name], seconds, _OF_BURST.key, _of_burst(each, counter))
        for each in loaded
        if each.case.name in series
        for seconds, counter in curve_in(each.case.summary.metrics).items()
    ]
    note = "Calls run back to back. Each point is of those since the last."
    if more := len(names[_MOST_LOADED:]):
        note += f" Left out: {counted(more, 'case')} that slowed less."
    panel = Curves("", _LOAD, _OF_BURST, points, [Rule("burst", 1)])
    return Plan("Rate under steady load", [panel], note)


def _of_burst(result: Result, counter: str) -> Spread | None:
    rows = (each.metrics for each in result.case.repetitions)
    shares = [each[TIME] / each[counter] for each in rows if each.get(counter)]
    if not shares:
        return None
    return replace(median_interval(shares), of_processes=result.run.context.is_merged)
