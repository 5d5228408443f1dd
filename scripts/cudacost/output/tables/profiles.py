"""A profile's findings: for people, for programs and as a page."""

import json
import shlex
from dataclasses import asdict

from cudacost.analysis.findings.finding import Finding, Kind
from cudacost.analysis.profiles.findings import Diagnosis
from cudacost.analysis.profiles.tally import Part
from cudacost.analysis.profiles.waste import Waste
from cudacost.model.profiles import NANOSECOND
from cudacost.model.text import printable
from cudacost.model.units import format_time
from cudacost.output.document import (
    Block,
    Cards,
    Document,
    Fold,
    Paragraph,
    Picture,
    Remarks,
    Section,
    Verbatim,
)
from cudacost.output.render import Format
from cudacost.output.renderers.terminal import wrap
from cudacost.output.table import Cell, Column, Table, record_table
from cudacost.output.tables.breakdown import (
    LONGEST_IN_TERMINAL,
    breakdown_table,
    facts_table,
    kernels_table,
    main_parts,
    share,
)
from cudacost.output.tables.kernel_facts import facts_json

_FIELDS = (
    "kind",
    "saving_s",
    "low_s",
    "high_s",
    "count",
    "what",
    "where",
    "advice",
    "step_saving_s",
)
_CAPTION = (
    "The parts of {}, as traced, which add up to all of it. The host is charged only for time in "
    "which the GPU was idle. The savings come from replaying the run with each cure and without "
    "tracing. Each panel has its own scale."
)
_MOST_KERNELS_ON_PAGE = 500
_NO_FINDING = "No cure that cudacost knows would save enough of {} to be worth making."


def profile_document(diagnosis: Diagnosis, output: Format) -> Document:
    """Give where the time went, the findings, and then the warnings."""
    if output is Format.JSON:
        return Document([Verbatim(json.dumps(_json(diagnosis), indent=2, allow_nan=False) + "\n")])
    blocks: list[Block] = [Paragraph(_headline(diagnosis))]
    if output is Format.CSV:
        blocks = [record_table(list(map(_record, diagnosis.findings)), _FIELDS)]
    elif output is Format.TABLE:
        blocks.append(breakdown_table(diagnosis, main_parts(diagnosis), LONGEST_IN_TERMINAL))
        blocks.append(facts_table(diagnosis, LONGEST_IN_TERMINAL))
        blocks += [_paragraph(each, diagnosis) for each in diagnosis.findings] or _none(diagnosis)
    else:
        blocks += breakdown_table(diagnosis, main_parts(diagnosis)), facts_table(diagnosis)
        blocks += [_findings_table(diagnosis)] if diagnosis.findings else _none(diagnosis)
    return Document([*blocks, Remarks([f"warning: {each}" for each in diagnosis.warnings])])


def profile_page(diagnosis: Diagnosis) -> Document:
    """Show where the time went, the findings, and the kernels."""
    from cudacost.output.figures.profile import time_spent  # noqa: PLC0415  # It is slow to load.

    profile, caption = diagnosis.profile, _CAPTION.format(diagnosis.extent)
    when = f", {profile.date[:10]}" * bool(profile.date)
    origin = f"Recorded on {profile.gpu or 'an unknown GPU'}{when}."
    time: list[Block] = [
        Paragraph(f"{_headline(diagnosis)} {origin}"),
        Remarks([f"Warning: {each}." for each in diagnosis.warnings]),
        Picture("parts", "The largest parts", caption, time_spent(diagnosis)),
        Fold("As a table", [breakdown_table(diagnosis, main_parts(diagnosis))]),
    ]
    cards = Cards([_card(each, diagnosis) for each in diagnosis.findings], "ranked")
    sections = [
        Section("time", "Where the time went", time),
        Section("cures", "Findings", [cards] if diagnosis.findings else _none(diagnosis)),
    ]
    if kernels := diagnosis.kernels[:_MOST_KERNELS_ON_PAGE]:
        count = Paragraph(f"The longest {len(kernels):,} of {len(diagnosis.kernels):,}.")
        cut_short = [count] * (len(kernels) < len(diagnosis.kernels))
        table = kernels_table(kernels, profile)
        sections.append(Section("kernels", "Kernels", [*cut_short, table]))
    return Document([], sections, shlex.join(profile.command))


def _none(diagnosis: Diagnosis) -> list[Block]:
    return [Paragraph(_NO_FINDING.format(diagnosis.extent))] * bool(diagnosis.profile.prices)


def _headline(diagnosis: Diagnosis) -> str:
    """Say how long the program ran, how much of that the GPU worked, and what its loop is."""
    profile, traced = diagnosis.profile, format_time(diagnosis.wall_s)
    untraced = f"about {format_time(diagnosis.untraced_wall_s)} without tracing"
    whole = format_time(profile.wall * NANOSECOND) + " or more" * profile.stopped_early
    ran, extent = f"Ran {traced}, {untraced}.", "the traced run"
    if profile.foreign:
        ran, extent = f"The trace of {profile.profiler} covers {traced}, {untraced}.", "it"
    if diagnosis.within:
        name, extent = printable(diagnosis.within), diagnosis.extent
        ran = f"{'The trace covers' if profile.foreign else 'Ran'} {whole}."
        ran += f" All below is of the range {name!r}, which took {traced}, {untraced}."
    elif profile.stopped_early:
        extent = diagnosis.extent
        ran = f"Ran {whole}. All below is of the first {traced}, as recorded, {untraced}."
    kernels, copies = diagnosis.share_of("kernel"), diagnosis.share_of("copy")
    worked = (
        f"The GPU worked for {share(kernels + copies)} of {extent}: {share(kernels)} in kernels "
        f"and {share(copies)} in copies."
    )
    if (step := diagnosis.step) is None:
        return f"{ran} {worked}"
    start = f" through {printable(step.where)}" * bool(step.where)
    each = f"After {format_time(step.set_up_s)} of set-up and warm-up, each"
    return (
        f"{ran} {worked} {'Each' if profile.is_excerpt else each} of the "
        f"{step.count:,} steps of the loop{start} takes {format_time(step.seconds)}, about "
        f"{format_time(step.untraced_s)} without tracing."
    )


def _findings_table(diagnosis: Diagnosis) -> Table:
    findings = diagnosis.findings
    shares = [_share(each, diagnosis) for each in findings]
    columns = [
        Column("saves", [_saving(each) for each in findings], is_quantity=True),
        Column(f"of {diagnosis.extent}", shares, is_quantity=True),
        Column("range", [_range(each) for each in findings], is_quantity=True),
        Column("a step", [_step(each, diagnosis) for each in findings], is_quantity=True),
        Column("what", [each.what for each in findings]),
        Column("where", [_places(each) for each in findings]),
        Column("cure", [each.advice for each in findings]),
    ]
    return Table(columns)


def _paragraph(found: Waste, diagnosis: Diagnosis) -> Verbatim:
    """A cure is too long for a terminal's row."""
    figure = f"saves {_saving(found)}" if found.saving_s else ""
    details = {"where": _places(found), "cure": found.advice, "range": _range(found)}
    details["a step"] = _step(found, diagnosis)
    lines = [
        f"{figure:<13} {_share(found, diagnosis):>4}  {printable(found.what)}",
        *(wrap(printable(text), f"{label:>18}  ") for label, text in details.items() if text),
    ]
    return Verbatim("\n".join(lines) + "\n")


def _card(found: Waste, diagnosis: Diagnosis) -> Finding:
    sentences = [f"Where: {_places(found)}.", found.advice]
    if found.saving_s:
        saved = f"{_share(found, diagnosis)} of {diagnosis.extent} ({_range(found)})"
        in_step = _step(found, diagnosis)
        sentences.append(f"It would save {saved}{f', and {in_step} in each step' * bool(in_step)}.")
    return Finding(
        topic=found.kind,
        kind=found.shown_as or (Kind.GAIN if found.saving_s else Kind.FACT),
        number=format_time(found.saving_s) if found.saving_s else "",
        headline=found.what,
        action=" ".join(sentences),
    )


def _saving(finding: Waste) -> str:
    if finding.saving_s is None:
        return "not predicted"
    return format_time(finding.saving_s) if finding.saving_s else "nothing"


def _share(finding: Waste, diagnosis: Diagnosis) -> str:
    return share(finding.saving_s / diagnosis.untraced_wall_s) if finding.saving_s else ""


def _step(finding: Waste, diagnosis: Diagnosis) -> str:
    if not finding.step_saving_s or diagnosis.step is None:
        return ""
    return f"{format_time(finding.step_saving_s)} of {format_time(diagnosis.step.untraced_s)}"


def _range(finding: Waste) -> str:
    """Give the least and the most that a cure may save."""
    if finding.low_s is None or not finding.high_s:
        return ""
    return f"{format_time(finding.low_s) if finding.low_s else 0} to {format_time(finding.high_s)}"


def _places(finding: Waste) -> str:
    """Name the place, or each of several with its count."""
    if len(finding.places) < 2:
        return finding.where
    rest = finding.count - sum(count for _, count in finding.places)
    named = [f"{count:,} in {where}" for where, count in finding.places]
    return "; ".join(named + [f"{rest:,} elsewhere"] * (rest > 0))


def _record(finding: Waste) -> dict[str, Cell]:
    return {key: getattr(finding, key) for key in _FIELDS}


def _about(part: Part) -> dict[str, Cell]:
    return {key: getattr(part, key) for key in ("name", "seconds", "count", "where")}


def _kernel(part: Part, diagnosis: Diagnosis) -> dict[str, object]:
    facts = diagnosis.profile.facts_of(part.name)
    return {**_about(part), **(facts_json(facts) if facts else {})}


def _json(diagnosis: Diagnosis) -> dict[str, object]:
    step = diagnosis.step
    return {
        "profiler": diagnosis.profile.profiler,
        "within": diagnosis.within or None,
        "stopped_early": diagnosis.profile.stopped_early,
        "whole_run_s": diagnosis.profile.wall * NANOSECOND,
        "wall_s": diagnosis.wall_s,
        "untraced_wall_s": diagnosis.untraced_wall_s,
        "gpu_busy_share": diagnosis.share_of("kernel", "copy"),
        "kernel_share": diagnosis.share_of("kernel"),
        "copy_share": diagnosis.share_of("copy"),
        "step": step and asdict(step),
        "breakdown": [
            {"kind": part.kind, **_about(part), "step_s": step and part.loop_s / step.steady}
            for part in diagnosis.breakdown
        ],
        "kernels": [_kernel(each, diagnosis) for each in diagnosis.kernels],
        "findings": [
            {**_record(each), "places": [{"where": at, "count": n} for at, n in each.places]}
            for each in diagnosis.findings
        ],
        "warnings": list(diagnosis.warnings),
    }
