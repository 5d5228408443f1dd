"""A comparison as `compare` and `ab` print it. A page and a paper reuse its tables."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import geometric_mean

from cudacost.analysis.comparison.findings import (
    THE_TIME,
    CaseVerdict,
    Comparison,
    Verdict,
    no_speed_up,
    sides_of,
)
from cudacost.analysis.comparison.intervals import Estimate
from cudacost.analysis.comparison.noise import host_part
from cudacost.analysis.comparison.outcome import hiding_words, slowdown_words, warnings
from cudacost.analysis.comparison.sides import gpu_names
from cudacost.model.grouping import multimap
from cudacost.model.loads import burst_note
from cudacost.model.proofs import assurance
from cudacost.model.records import TIME, Case
from cudacost.model.text import counted
from cudacost.model.units import format_number, format_value, times
from cudacost.output.document import Block, Document, Fold, Remarks, Verbatim
from cudacost.output.render import Format
from cudacost.output.table import Column, Table, filled, record_table, table_of
from cudacost.output.tables.cases import caveats, metric_cell
from cudacost.output.tables.paper.comparison import paper_speed_ups, paper_verdicts


def comparison_document(
    comparisons: Sequence[Comparison], output: Format, remedies: Sequence[str] = ()
) -> Document:
    """Give the result. A format for people holds its own warnings, so they travel with it."""
    doubts = warnings(comparisons)
    if output is Format.JSON:
        cases = ",\n".join(f"  {json.dumps(entry)}" for entry in _entries(comparisons))
        lines = json.dumps([*doubts, *remedies], indent=2)
        return Document([Verbatim(f'{{"cases": [\n{cases}\n], "warnings": {lines}}}\n')])
    is_for_people = output in {Format.TABLE, Format.MARKDOWN}
    remarks = Remarks([f"warning: {line}" for line in doubts])
    opening = table_of(Column("warnings", doubts)) if is_for_people else remarks
    return Document([opening, *_tables(comparisons, output), Remarks(remedies)], is_comment=True)


def _tables(comparisons: Sequence[Comparison], output: Format) -> Iterator[Block]:
    """Give the speed-ups of other GPUs, and the verdicts of each side that has the base's."""
    if output is Format.CSV:
        yield record_table(_entries(comparisons))
        return
    alike = [each for each in comparisons if not each.has_other_gpus]
    if len(alike) < len(comparisons):
        tabulate = paper_speed_ups if output is Format.LATEX else speed_up_table
        yield tabulate(comparisons, list(comparisons[0].base.cases.values()))
    for number, each in enumerate(alike, start=1):
        families = family_table(each.findings)
        if output is Format.LATEX:
            yield from paper_verdicts(each, families, number)
            continue
        if len(comparisons) > 1:
            yield record_table([{"base": each.base.label, "new": each.new.label}])
        ordered = _with_skips_in_one(each.by_importance)
        if output is Format.MARKDOWN:
            yield from _folded(ordered, each.policy.rule_out)
        else:
            yield verdict_table(ordered)
        yield families


def _with_skips_in_one(findings: Sequence[CaseVerdict]) -> list[CaseVerdict]:
    """End with one finding for all the cases that neither side could run."""
    skips = [each for each in findings if each.is_skipped_on_both]
    if len(skips) > 1:
        skips = [replace(skips[0], name=counted(len(skips), "case"), note="on both sides")]
    return [each for each in findings if not each.is_skipped_on_both] + skips


def _folded(findings: Sequence[CaseVerdict], rule_out: float | None) -> Iterator[Block]:
    """Leave in sight all that could fail a gate."""
    shown: list[CaseVerdict] = []
    folds: dict[Verdict, list[CaseVerdict]] = {Verdict.INCONCLUSIVE: [], Verdict.SAME: []}
    for each in findings:
        is_open = rule_out is not None and each.may_exceed(rule_out)
        could_fail = is_open or each.obstacle or each.has_doubled_unjudged
        (shown if could_fail else folds.get(each.verdict, shown)).append(each)
    yield verdict_table(shown)
    if undecided := folds[Verdict.INCONCLUSIVE]:
        yield Fold(hiding_words(undecided), [verdict_table(undecided)])
    yield Fold("No change found", [verdict_table(folds[Verdict.SAME])])


def _entries(comparisons: Sequence[Comparison]) -> list[Mapping[str, str | float | None]]:
    def finite(value: float) -> float | None:
        return value if math.isfinite(value) else None

    return [
        {
            "name": each.name,
            "metric": each.metric.name,
            "ratio": finite(each.estimate.ratio) if each.estimate else None,
            "low": finite(each.estimate.low) if each.estimate else None,
            "high": finite(each.estimate.high) if each.estimate else None,
            "verdict": str(each.verdict),
            "base": each.base,
            "new": each.new,
            "threshold": each.threshold,
            "base_processes": each.processes[0],
            "new_processes": each.processes[1],
            "side": comparison.new.path or comparison.new.label,
            "note": each.remark,
            "could_hide": None if each.is_change else finite(each.could_hide),
        }
        for comparison in comparisons
        for each in comparison.by_importance
    ]


def verdict_table(findings: Sequence[CaseVerdict]) -> Table:
    """List findings for people."""

    def shown(finding: CaseVerdict, value: float | None) -> str:
        return "" if value is None else format_value(finding.metric.quantity, value)

    def hidden(finding: CaseVerdict) -> str:
        return slowdown_words(finding.could_hide) if finding.verdict is Verdict.INCONCLUSIVE else ""

    found = [each.estimate for each in findings]
    return table_of(
        Column("verdict", [str(each.verdict) for each in findings]),
        Column("case", [each.name for each in findings]),
        Column("metric", ["" if f.metric == THE_TIME else f.metric.name for f in findings]),
        Column("base", [shown(each, each.base) for each in findings], is_quantity=True),
        Column("new", [shown(each, each.new) for each in findings], is_quantity=True),
        Column("ratio", [_ratio(each.ratio) if each else "" for each in found], is_quantity=True),
        Column("interval", [_interval(each, _ratio) for each in found], is_quantity=True),
        Column("could hide", list(map(hidden, findings)), is_quantity=True),
        Column("notes", [each.remark for each in findings]),
    )


def family_table(findings: Sequence[CaseVerdict]) -> Table:
    """Count each family's verdicts, beside the geometric mean of its time ratios."""
    families = multimap((each.name.partition("/")[0], each) for each in findings)
    tallies = [Counter(each.verdict for each in members) for members in families.values()]
    return table_of(
        Column("family", list(families)),
        Column("time ratio", [_mean_ratio(each) for each in families.values()], is_quantity=True),
        *(Column(str(x), [tally.get(x) for tally in tallies], is_quantity=True) for x in Verdict),
    )


def speed_up_table(
    comparisons: Sequence[Comparison], cases: Sequence[Case], *, intervals: bool = False
) -> Table:
    """Give the times of the base's `cases`, and for each other side how many times faster it is."""
    sides = sides_of(comparisons)
    first, *others = gpu_names(sides)

    def notes(case: Case) -> str:
        alike = [side.cases[case.name] for side in sides if case.name in side.cases]
        marks = (
            [*caveats(each), *filter(None, [burst_note(each), assurance(each)])] for each in alike
        )
        # Another GPU is usually in another host, whose speed would pass for the GPU's.
        host = filter(None, [host_part(case)])
        return ", ".join(dict.fromkeys([*host, *(mark for each in marks for mark in each)]))

    columns = [
        Column("case", [case.name for case in cases]),
        Column(first, [metric_cell(case, TIME) for case in cases], is_quantity=True),
    ]
    for gpu, comparison in zip(others, comparisons, strict=True):
        own = [comparison.times[case.name] for case in cases]
        cells = [times(each.speed_up.ratio) if each.speed_up else no_speed_up(each) for each in own]
        columns.append(Column(f"{gpu} speed-up", cells, is_quantity=True))
        if intervals:
            spans = [_interval(each.speed_up, format_number) for each in own]
            columns.append(Column("interval", spans, is_quantity=True))
    return Table(columns + filled(Column("notes", list(map(notes, cases)))))


def _interval(found: Estimate | None, spell: Callable[[float], str]) -> str:
    return f"{spell(found.low)} to {spell(found.high)}" if found else ""


def _mean_ratio(findings: Sequence[CaseVerdict]) -> str:
    ratios = [each.estimate.ratio for each in findings if each.estimate and each.metric == THE_TIME]
    usable = [ratio for ratio in ratios if 0 < ratio < math.inf]
    return _ratio(geometric_mean(usable)) if usable else ""


def _ratio(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 1000 else f"{value:.3g}"
