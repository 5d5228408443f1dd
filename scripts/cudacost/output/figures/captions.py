"""The sentences of a caption that follow from what is drawn."""

import re
from collections.abc import Sequence
from itertools import combinations

from cudacost.analysis.comparison.noise import host_part
from cudacost.analysis.machines import cpus_differ, hosts_differ
from cudacost.analysis.results import RUN_KEY, Result
from cudacost.analysis.spread import explain
from cudacost.model.grouping import multimap
from cudacost.model.loads import is_load_time, which_time
from cudacost.model.metrics import TIMERS, quantity_of
from cudacost.model.records import UNKNOWN, Run
from cudacost.model.text import enumerated, printable
from cudacost.output.figures.markup import as_plain
from cudacost.output.figures.panels.panel import Point
from cudacost.output.words import Words


def method_of(points: Sequence[Point]) -> str:
    """Say what the points and their error bars are, and which clock is behind them."""
    bursts = [x for x in points if not is_load_time(x.metric.removesuffix("_ratio"))]
    used = {each.case.timer for each in timed(bursts)}
    timers = [timer.words for name, timer in TIMERS.items() if name in used]
    timing = f" Timed by {', or by '.join(timers)}." if timers else ""
    spreads = [point.spread for point in points if point.spread and point.spread.count]
    bars = " Error bars may be smaller than the markers."
    by_metric = multimap((x.metric.removesuffix("_ratio"), x.result.case) for x in points)
    which = dict.fromkeys(which_time(cases, metric) for metric, cases in by_metric.items())
    timing += "".join(f" {each}" for each in which if each)
    return explain(spreads) + bars * any(each.count > 1 for each in spreads) + timing


def timed(points: Sequence[Point]) -> list[Result]:
    """Give the results of the points that a clock is behind."""

    def is_timed(point: Point) -> bool:
        own = point.metric.removesuffix("_ratio")  # A ratio to a baseline.
        return quantity_of(point.result.case, own).is_timed or own == "ceiling_share"

    return [point.result for point in points if is_timed(point)]


def host_warning(results: Sequence[Result], runs: Sequence[Run]) -> str:
    """Keep a difference between hosts from being read as one between GPUs."""
    on_host = [bool(host_part(each.case)) for each in results]
    pairs = list(combinations(([run.context] for run in runs), 2))
    if not any(on_host) or not any(hosts_differ(*pair) for pair in pairs):
        return ""
    differ = "differ" if any(cpus_differ(*pair) for pair in pairs) else "may differ"
    which = "these results" if all(on_host) else "some of these results"
    return f"The hosts {differ}, and {which} depend on the host as well as on the GPU."


def provenance_of(runs: Sequence[Run], words: Words) -> str:
    """Say where each run was recorded, and why to doubt it."""

    def origin(run: Run) -> str:
        context, label = run.context, words.value(RUN_KEY, run.label)
        doubts = [printable(each.rstrip(".")) for each in context.warnings]
        if not context.is_ours:
            date = printable(context.text("date"))
            where = label if date == UNKNOWN else f"{label}, dated {date}"
        elif all(
            re.search(rf"(?<!\w){re.escape(part)}(?!\w)", context.provenance)
            for part in as_plain(label).split(", ")
        ):
            where = printable(context.provenance)
        else:
            where = f"{printable(context.provenance)} ({label})"
        return where + "".join(f" ({each})" for each in doubts)

    lead = "Recorded on" if all(run.context.is_ours for run in runs) else "From"
    origins = list(map(origin, runs))
    if origins[1:] and any("," in each for each in origins):
        return f"{lead} {'; '.join(origins[:-1])}; and {origins[-1]}."
    return f"{lead} {enumerated(origins)}."
