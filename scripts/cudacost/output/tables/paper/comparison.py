"""A comparison as a paper's tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cudacost.analysis.comparison.findings import (
    THE_TIME,
    CaseVerdict,
    Comparison,
    no_speed_up,
    sides_of,
)
from cudacost.analysis.comparison.intervals import FAMILY_RISK
from cudacost.analysis.comparison.noise import host_part
from cudacost.analysis.comparison.sides import gpu_names
from cudacost.analysis.results import Result
from cudacost.model.loads import which_time
from cudacost.model.records import Case, Status
from cudacost.model.text import counted
from cudacost.model.units import Quantity
from cudacost.output.table import Column, Entry, Table
from cudacost.output.tables.paper.cells import (
    ON_HOST,
    caveat_notes,
    ratio_entry,
    scale_of,
    sentence,
)
from cudacost.output.tables.paper.keys import keys_of, latex

_MOST_FOOTNOTES = 8
_FAMILY_METHOD = (
    "A time ratio is the geometric mean of new over base. The other columns count verdicts."
)


def paper_speed_ups(comparisons: Sequence[Comparison], every: Sequence[Case]) -> Table:
    """Give the times of the base's cases, and for each other side how many times faster it is."""
    if not every:
        return Table([])
    cases = [case for case in every if case.status is not Status.SKIPPED] or every
    keys = keys_of([Result(comparisons[0].base.runs[0], case) for case in cases])
    first, *others = map(latex, gpu_names(sides_of(comparisons)))
    scale = scale_of((Quantity.DURATION, case.value()) for case in cases)

    def time(case: Case) -> Entry:
        value = case.value()
        return Entry(str(case.status)) if value is None else scale.entry(Quantity.DURATION, value)

    def speed_up(comparison: Comparison, case: Case) -> Entry:
        if (found := comparison.times[case.name].speed_up) is None:
            return Entry(no_speed_up(comparison.times[case.name]))
        notes = [ON_HOST] if host_part(case) else []
        notes += caveat_notes([case, comparison.new.cases[case.name]])
        return replace(ratio_entry(found, "×"), notes=notes)

    columns = [
        *keys.columns,
        Column(first, list(map(time, cases)), is_quantity=True, span=scale.heading("Time")),
        *(
            Column(name, [speed_up(each, x) for x in cases], is_quantity=True, span="Speed-up")
            for name, each in zip(others, comparisons, strict=True)
        ),
    ]
    what = f"Speed-up of {others[0]} over {first}" if len(others) == 1 else f"Speed-up over {first}"
    method = _method("A speed-up", comparisons, len(every) - len(cases))
    return Table(columns, keys.caption(what), keys.label("speed_ups"), method, len(keys.columns))


def paper_verdicts(comparison: Comparison, families: Table, number: int) -> Iterator[Table]:
    """Give the verdicts of one side, and the plain table of its `families` if there are several."""
    pairing = latex(f"{comparison.new.label} (new) with {comparison.base.label} (base)")
    what = "Comparison of " + pairing.replace("/", r"/\allowbreak{}")
    if comparison.findings:
        yield _verdicts(comparison, what, f"tab:verdicts{number}")
    if len(families.rows) > 1:
        columns = [
            Column(x.heading.capitalize(), [latex(each.text) for each in x.entries], x.is_quantity)
            for x in families.columns
        ]
        yield Table(columns, f"{what}, by family.", f"tab:families{number}", _FAMILY_METHOD, keys=1)


def _verdicts(comparison: Comparison, what: str, label: str) -> Table:
    base, new, every = comparison.base, comparison.new, comparison.by_importance
    findings = [each for each in every if not each.is_skipped_on_both] or every
    sides = [base if each.name in base.cases else new for each in findings]
    keys = keys_of(
        [Result(x.runs[0], x.cases[f.name]) for x, f in zip(sides, findings, strict=True)]
    )
    leading = [Column("Verdict", [str(each.verdict) for each in findings]), *keys.columns]
    is_time = all(each.metric == THE_TIME for each in findings)
    if not is_time:
        leading.append(Column("Metric", [keys.words.noun(x.metric.name) for x in findings]))
    scale = scale_of((f.metric.quantity, x) for f in findings for x in (f.base, f.new))
    span = scale.heading("Time" if is_time else "Value")
    before = [scale.entry(each.metric.quantity, each.base) for each in findings]
    after = [scale.entry(each.metric.quantity, each.new) for each in findings]
    values = [
        Column("Base", before, is_quantity=True, span=span),
        Column("New", after, is_quantity=True, span=span),
    ]
    method = _method("A ratio", [comparison], len(every) - len(findings))
    return Table(
        leading + values + _ratios(findings), keys.caption(what), label, method, len(leading)
    )


def _ratios(findings: Sequence[CaseVerdict]) -> list[Column]:
    """Remarks are footnotes, unless so many differ that they need a column."""
    ratios = [ratio_entry(each.estimate) if each.estimate else Entry() for each in findings]
    remarks = [each.remark for each in findings]
    if len(set(remarks)) > _MOST_FOOTNOTES:
        notes = Column("Notes", list(map(latex, remarks)))
        return [Column("New over base", ratios, is_quantity=True), notes]
    marked = [
        replace(entry, notes=[sentence(remark)] if remark else [])
        for entry, remark in zip(ratios, remarks, strict=True)
    ]
    return [Column("New over base", marked, is_quantity=True)]


def _method(subject: str, comparisons: Sequence[Comparison], skipped: int) -> str:
    counts = {n for each in comparisons for x in each.findings if x.estimate for n in x.processes}
    sentences = [
        f"Values are medians. {subject} compares geometric means over processes.",
        f"The confidence intervals hold together at {1 - FAMILY_RISK:.1%}.",
        "With one process on a side, an interval is an assumed margin." * (1 in counts),
        which_time(x for each in comparisons for x in each.new.cases.values()),
        f"Left out: {counted(skipped, 'skipped case')}." * bool(skipped),
    ]
    return latex(" ".join(filter(None, sentences)))
