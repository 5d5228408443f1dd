"""The comparisons of a page: between GPU models, and between the runs of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cudacost.analysis.comparison.findings import CaseVerdict, Comparison, Verdict
from cudacost.analysis.comparison.intervals import FAMILY_RISK
from cudacost.analysis.comparison.judge import compare_sides
from cudacost.analysis.comparison.outcome import (
    advice,
    changes_between_gpus,
    hiding_words,
    warnings,
)
from cudacost.analysis.comparison.sides import side_of
from cudacost.analysis.findings.gpus import Scope, SpeedUp, findings_between, scope_of, speed_ups
from cudacost.model.grouping import multimap
from cudacost.model.messages import warnings_of
from cudacost.model.records import Case, Run, Status
from cudacost.model.text import counted
from cudacost.model.units import times
from cudacost.output.document import Block, Cards, Fold, Heading, Paragraph, Remarks, Section
from cudacost.output.report.strips import ByGpu, strips
from cudacost.output.table import Column, Table
from cudacost.output.tables.comparison import family_table, speed_up_table, verdict_table

_HEADINGS = {
    Scope.GPU: "Where the GPU alone decides",
    Scope.UNDECLARED: "Where the cases do not say whether the host has a part",
    Scope.HOST: "Where the host has a part",
}
_OBVIOUS_SETTINGS = {"GPU", "card"}
_MOST_CHANGES = 200
_MOST_UNDECIDED = 10


def speed_up_section(runs: Sequence[Run]) -> Section:
    """Set each model's last run against that of the first model."""
    latest = {run.context.gpu: run for run in runs}.values()
    if len(latest) < 2:
        return Section("comparison", "Comparison", [])
    base, *others = [side_of(run.label, [_without_implied_keys(run)]) for run in latest]
    comparisons = compare_sides(base, others)
    found = {each.new.label: speed_ups(each) for each in comparisons}
    blocks = [block for each in comparisons for block in _outcome(each, found[each.new.label])]
    if opens_page := any(found.values()):
        blocks += [*_where(found, base.label), _every_case(comparisons)]
    doubts = [f"{x.label}: {line}" for x in (base, *others) for line in warnings_of(x.runs[0])]
    blocks += [*_settings(comparisons), Remarks(doubts)]
    return Section("comparison", f"Speed-ups over {base.label}", blocks, opens_page=opens_page)


def _without_implied_keys(run: Run) -> Run:
    """Give the GPUs of one nvbench file the same names for the same cases."""
    cases = (
        replace(case, name=re.sub(rf"/{case.implied_key}:\d+(?=/|$)", "", case.name))
        if case.implied_key
        else case
        for case in run.cases
    )
    return replace(run, cases=tuple(cases))


def _outcome(comparison: Comparison, found: list[SpeedUp]) -> Iterator[Block]:
    sides = comparison.base, comparison.new
    tried = {x.name for side in sides for x in side.cases.values() if x.status != Status.SKIPPED}
    text = f"{comparison.new.label}: {counted(len(found), 'case')} compared."
    before, after = (side.runs[0].context.size("gpu_peak_bytes_per_second") for side in sides)
    if before and after:
        text += f" Its memory is rated for {times(after / before)} the bandwidth."
    if left_out := len(tried) - len(found):
        text += (
            f" Left out: {counted(left_out, 'case')} missing, failed or disturbed on one side, "
            "timed in another way, or a test of the timers."
        )
    yield Paragraph(text)
    yield Cards(list(findings_between(comparison, found)), "abreast")


def _where(found: ByGpu, base: str) -> Iterator[Block]:
    scopes = {each.scope for own in found.values() for each in own}
    for scope in filter(scopes.__contains__, Scope):
        yield Heading(_HEADINGS[scope])
        yield strips(found, scope)
    yield Paragraph(
        f"Each dot is a case, and above 1× is faster than {base}. "
        "The large number on a card is the median of its cases."
    )


def _every_case(comparisons: Sequence[Comparison]) -> Fold:
    """List the GPU's own cases first, and under each scope the largest speed-up first."""

    def place(case: Case) -> tuple[bool, int, float]:
        ratios = [x.ratio for each in comparisons if (x := each.times[case.name].speed_up)]
        return not ratios, scope_of(case).value, -max(ratios, default=0)

    cases = sorted(comparisons[0].base.cases.values(), key=place)
    table = replace(speed_up_table(comparisons, cases, intervals=True), is_searchable=True)
    method = (
        "Times are medians. A speed-up compares geometric means over processes, and the "
        f"confidence intervals hold together at {1 - FAMILY_RISK:.1%}. With one process on a side, "
        "an interval is an assumed margin."
    )
    return Fold("Every case, with its interval", [Paragraph(method), table])


def _settings(comparisons: Sequence[Comparison]) -> Iterator[Fold]:
    changes = list(map(changes_between_gpus, comparisons))
    base = {
        key: old for x in changes for key, (old, _) in x.items() if key not in _OBVIOUS_SETTINGS
    }
    columns = [Column("setting", list(base)), Column(comparisons[0].base.label, [*base.values()])]
    for each, own in zip(comparisons, changes, strict=True):
        values = [own[key][1] if key in own else "no difference known" for key in base]
        columns.append(Column(each.new.label, values))
    if base:
        yield Fold(f"What else differs: {', '.join(base)}", [Table(columns)])


def verdict_section(runs: Sequence[Run]) -> Section:
    """Judge each of a page's runs against the first of its model."""
    models = multimap((run.context.gpu, side_of(run.label, [run])) for run in runs)
    judged = [each for base, *later in models.values() for each in compare_sides(base, later)]
    blocks = [block for each in judged for block in _verdicts(each)]
    alerts = [
        f"{each.new.label} is worse than {each.base.label} in {counted(len(worse), 'case')}"
        for each in judged
        if (worse := _worse(each))
    ]
    if len(models) > 1:  # The page's comparison is then that of the models.
        return Section("verdicts", "Runs of one model", blocks, alerts)
    return Section("comparison", "Comparison", blocks, alerts)


def _worse(judged: Comparison) -> set[str]:
    # A failure that the base never measured is a finding of its own run, not a change.
    return {each.name for each in judged.findings if each.is_regression and each.base is not None}


def _verdicts(judged: Comparison) -> Iterator[Block]:
    ordered = judged.by_importance
    changes = [each for each in ordered if each.is_change or each.verdict is Verdict.FAILED]
    lead = "No result is clearly slower or faster, and no case failed."
    if changes:
        lead = f"{counted(len(changes), 'result')} changed or failed. A ratio is new over base."
    if len(changes) > _MOST_CHANGES:
        lead += f" The first {_MOST_CHANGES} follow; cudacost compare has them all."
    undecided = [each for each in ordered if each.verdict is Verdict.INCONCLUSIVE]
    yield Heading(f"{judged.new.label} (new) against {judged.base.label} (base)")
    yield Paragraph(lead)
    yield verdict_table(changes[:_MOST_CHANGES])
    yield Remarks(_doubts(judged, undecided))
    if own := [each for each in undecided if not each.owes_to_host]:
        cut = f" These {_MOST_UNDECIDED} could hide the most:" if own[_MOST_UNDECIDED:] else ""
        yield Paragraph(f"{hiding_words(own)}.{cut}")
        yield _first_undecided(sorted(own, key=lambda each: -each.could_hide))
    if hosted := [each for each in undecided if each.owes_to_host]:
        summary = f"{counted(len(hosted), 'result')} inconclusive because the hosts differ"
        summary += "; a slowdown of any size could be hiding"
        note = Paragraph(f"These {_MOST_UNDECIDED} came out worst:")
        table = _first_undecided(hosted)
        yield Fold(summary, [note, table] if hosted[_MOST_UNDECIDED:] else [table])
    yield Paragraph("Each family's verdicts, beside the geometric mean of its time ratios:")
    yield family_table(judged.findings)


def _doubts(judged: Comparison, undecided: Sequence[CaseVerdict]) -> list[str]:
    """Leave the runs' long names to the heading, and the inconclusive results to their tables."""
    base, new = replace(judged.base, label="base"), replace(judged.new, label="new")
    short = replace(judged, base=base, new=new)
    lines = [*warnings([short]), *advice(short)]
    return [line for line in lines if not (undecided and hiding_words(undecided) in line)]


def _first_undecided(findings: Sequence[CaseVerdict]) -> Table:
    _verdict, *rest = verdict_table(findings[:_MOST_UNDECIDED]).columns
    return Table(rest)
