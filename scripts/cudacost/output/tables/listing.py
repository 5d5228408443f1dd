"""One row for each case of each run."""

import json
from collections.abc import Sequence

from cudacost.analysis.results import Result, plain
from cudacost.model import proofs
from cudacost.model.declarations import WORDS
from cudacost.model.grouping import multimap
from cudacost.model.kernel_facts import launched_in
from cudacost.model.loads import JOULES, SUSTAINED, is_of_curve
from cudacost.model.metrics import quantity_of
from cudacost.model.records import FLOPS, ITEMS, RATE, TIME, Case, Run, Status
from cudacost.model.units import format_time, format_value
from cudacost.output.table import Cell, Column, Table, table_of
from cudacost.output.tables.cases import caveats, metric_cell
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


def readable_list(runs: Sequence[Run], metric: str | None) -> Table:
    """List the cases for people, with `metric` alone or else the headline figures."""
    entries = _entries(runs)
    cases = [case for _, case in entries]
    first, *others = [metric] if metric else _HEADLINES
    has_sustained = any(case.value(SUSTAINED) for case in cases)
    return table_of(
        Column("case", [case.name for case in cases]),
        Column("run", [run.label if len(runs) > 1 else "" for run, _ in entries]),
        Column(
            metric or ("burst" if has_sustained else "time"),
            [metric_cell(case, first) for case in cases],
            is_quantity=True,
        ),
        Column("spread", [_spread(case, first) for case in cases], is_quantity=True),
        *(Column(_HEADLINES[x], [_value(c, x) for c in cases], is_quantity=True) for x in others),
        Column("timer", [case.timer for case in cases]),
        Column("notes", [_notes(case, in_detail=not metric) for case in cases]),
    )


def exact_list(runs: Sequence[Run], metric: str | None) -> Table:
    """List the cases for programs: bare numbers in base units, and an empty cell for none."""
    entries = _entries(runs)
    cases = [case for _, case in entries]
    metrics = [metric] if metric else [TIME, *sorted({key for x in cases for key in _counters(x)})]
    columns = [
        Column("name", [case.name for case in cases]),
        Column("run", [run.label for run, _ in entries]),
        Column("commit", [run.context.commit for run, _ in entries]),
        Column("status", [str(case.status) for case in cases]),
        Column("repetitions", [len(case.values()) for case in cases]),
        *(Column(key, [case.value(key) for case in cases]) for key in metrics),
        Column("label", [case.summary.label for case in cases]),
        Column("notes", [_notes(case, in_detail=False) for case in cases]),
    ]
    return Table(columns)


def json_list(runs: Sequence[Run], metric: str | None) -> str:
    """List everything about each case, one case a line."""
    entries = [
        {
            "name": case.name,
            "params": {key: plain(x) for key, x in Result(run, case).arguments.items()},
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
        for run, case in _entries(runs)
    ]
    return "[\n" + ",\n".join(f"  {json.dumps(entry)}" for entry in entries) + "\n]\n"


def _kernels(case: Case) -> dict[str, object]:
    if not (case.kernel_facts and (launched := launched_in(case.kernel_facts[0]))):
        return {}
    named = launched.by_name.values()
    return {
        "kernels": [{"name": x.name, "launches": x.launches, **facts_json(x.facts)} for x in named]
    }


def _entries(runs: Sequence[Run]) -> list[tuple[Run, Case]]:
    """Put the same case of different runs side by side."""
    by_name = multimap((case.name, (run, case)) for run in runs for case in run.cases)
    return [entry for same in by_name.values() for entry in same]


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
