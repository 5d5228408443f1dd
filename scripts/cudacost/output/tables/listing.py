"""One row for each case of each run."""

import json
import math
from collections.abc import Sequence

from cudacost.analysis.results import Result, plain
from cudacost.model import proofs
from cudacost.model.declarations import WORDS
from cudacost.model.grouping import multimap
from cudacost.model.kernel_facts import launched_in
from cudacost.model.loads import JOULES, SUSTAINED, is_of_curve
from cudacost.model.metrics import quantity_of
from cudacost.model.records import FLOPS, ITEMS, RATE, TIME, Case, Status
from cudacost.model.units import format_time, format_value
from cudacost.output.table import Cell, Column, Table, table_of
from cudacost.output.tables.cases import caveats, metric_cell
from cudacost.output.tables.gains import Gains
from cudacost.output.tables.kernel_facts import facts_json

_HEADLINES = {
    TIME: "time",
    RATE: "rate",
    FLOPS: "throughput",
    "ceiling_share": "of ceiling",
    ITEMS: "items",
    SUSTAINED: "sustained",
    JOULES: "energy",
}
_ROUTINE_COUNTERS = {*_HEADLINES, "samples", "verified", "p99_s", "host_s"}


def side_by_side(results: Sequence[Result]) -> list[Result]:
    """Put the same case of different runs together."""
    by_name = multimap((each.case.name, each) for each in results)
    return [each for same in by_name.values() for each in same]


def readable_list(
    results: Sequence[Result], metric: str | None, gains: Gains | None = None
) -> Table:
    """List the cases for people, with `metric` alone or else the headline figures."""
    cases = [each.case for each in results]
    has_runs = len({each.run.label for each in results}) > 1
    first, *others = [metric] if metric else _HEADLINES
    has_sustained = any(case.value(SUSTAINED) for case in cases)
    return table_of(
        Column("case", [case.name for case in cases]),
        Column("run", [each.run.label if has_runs else "" for each in results]),
        Column(
            metric or ("burst" if has_sustained else "time"),
            [metric_cell(case, first) for case in cases],
            is_quantity=True,
        ),
        Column("spread", [_spread(case, first) for case in cases], is_quantity=True),
        *(gains.columns(results) if gains else ()),
        *(Column(_HEADLINES[x], [_value(c, x) for c in cases], is_quantity=True) for x in others),
        Column("timer", [case.timer for case in cases]),
        Column("notes", [_notes(case, in_detail=not metric) for case in cases]),
    )


def exact_list(results: Sequence[Result], metric: str | None, gains: Gains | None) -> Table:
    """List the cases for programs: bare numbers in base units, and an empty cell for none."""
    cases = [each.case for each in results]
    metrics = [metric] if metric else [TIME, *sorted({key for x in cases for key in _counters(x)})]
    columns = [
        Column("name", [case.name for case in cases]),
        Column("run", [each.run.label for each in results]),
        Column("commit", [each.run.context.commit for each in results]),
        Column("status", [str(case.status) for case in cases]),
        Column("repetitions", [len(case.values()) for case in cases]),
        *(Column(key, [case.value(key) for case in cases]) for key in metrics),
        *(gains.columns(results, exact=True) if gains else ()),
        Column("label", [case.summary.label for case in cases]),
        Column("notes", [_notes(case, in_detail=False) for case in cases]),
    ]
    return Table(columns)


def json_list(results: Sequence[Result], metric: str | None, gains: Gains | None) -> str:
    """List everything about each case, one case a line."""
    entries = [_json_entry(each, metric) | _json_gain(each, gains) for each in results]
    return "[\n" + ",\n".join(f"  {json.dumps(entry)}" for entry in entries) + "\n]\n"


def _json_entry(result: Result, metric: str | None) -> dict[str, object]:
    run, case = result.run, result.case
    return {
        "name": case.name,
        "params": {key: plain(x) for key, x in result.arguments.items()},
        "status": case.status,
        "time_s": case.value(),
        "samples": len(case.values()),
        "counters": _counters(case, metric),
        "times_s": case.values(),
        "label": case.summary.label,
        "message": case.summary.message,
        "loopback": case.declaration.is_loopback,
        "file": run.source,
        "gpu": run.context.text("gpu_name"),
        "commit": run.context.text("git_commit"),
        **_kernels(case),
    }


def _json_gain(result: Result, gains: Gains | None) -> dict[str, object]:
    """JSON has no infinity."""
    numbers = gains.numbers(result) if gains else {}
    return {key: x if x is not None and math.isfinite(x) else None for key, x in numbers.items()}


def _kernels(case: Case) -> dict[str, object]:
    if not (case.kernel_facts and (launched := launched_in(case.kernel_facts[0]))):
        return {}
    named = launched.by_name.values()
    return {
        "kernels": [{"name": x.name, "launches": x.launches, **facts_json(x.facts)} for x in named]
    }


def _counters(case: Case, asked: str | None = None) -> dict[str, float]:
    keys = [*case.summary.metrics, asked or TIME]
    return {key: value for key in keys if key != TIME and (value := case.value(key)) is not None}


def _value(case: Case, metric: str) -> Cell:
    return metric_cell(case, metric) if case.status is Status.OK else ""


def _spread(case: Case, metric: str) -> str:
    values, middle = case.values(metric), case.value(metric)
    return f"{(max(values) - min(values)) / abs(middle):.1%}" if len(values) > 1 and middle else ""


def _notes(case: Case, *, in_detail: bool) -> str:
    if case.status is not Status.OK:
        return case.summary.message
    notes = [*caveats(case), proofs.assurance(case)]
    if in_detail:
        notes += [
            f"{key}={value}"
            for key, value in case.summary.tags.items()
            if key not in {"timer", "disturbed", *WORDS, *proofs.WORDS} and value != "loopback"
        ]
        notes += [
            f"{key} {format_value(quantity_of(case, key), value)}"
            for key, value in sorted(case.summary.metrics.items())
            if key not in _ROUTINE_COUNTERS
            and key not in case.kernels.counters
            and not is_of_curve(key)
        ]
        if "host_bound" in case.summary.disturbances:
            notes.append(f"host_s {format_time(case.value('host_s') or 0)}")
        notes.append(_kernel_note(case))
    return ", ".join(filter(None, notes))


def _kernel_note(case: Case) -> str:
    """Name each kernel and kind of copy, the longest first, and repeat no time."""
    kernels, whole = case.kernels, format_time(case.summary.metrics[TIME])
    busy, count = kernels.busy_s, kernels.count
    times = {name: format_time(seconds) for name, seconds in kernels.seconds.items()}
    lone = [*times.values()] if len(times) == 1 else []
    totals = [f"{count:,.10g} kernels"] if count > 1 else []
    if busy is not None and format_time(busy) not in {whole, *lone}:
        totals.append(f"busy {format_time(busy)}")
    parts = [name if lone == [whole] else f"{name} {time}" for name, time in times.items()]
    # A name may hold commas.
    return ": ".join(filter(None, [", ".join(totals), "; ".join(parts)]))
