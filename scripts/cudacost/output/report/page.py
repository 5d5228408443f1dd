"""The whole page, and the sections that describe its runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from cudacost.analysis.results import results_of
from cudacost.model.context_keys import CONTEXT_KEYS, VARIABLES
from cudacost.model.grouping import multimap
from cudacost.model.messages import warnings_of
from cudacost.model.privacy import file_name
from cudacost.model.proofs import NOT_VERIFIED, assurance
from cudacost.model.records import UNKNOWN, Context, Run, Status
from cudacost.model.text import some
from cudacost.model.units import format_value
from cudacost.output.document import Block, Document, Heading, Paragraph, Picture, Remarks, Section
from cudacost.output.figures.request import FigureRequest
from cudacost.output.figures.style import STYLES
from cudacost.output.report.comparison import speed_up_section, verdict_section
from cudacost.output.report.selection import Selection
from cudacost.output.report.summary import finding_blocks, summarise, terminal_lines
from cudacost.output.table import Column, Table, table_of
from cudacost.output.tables.fleet import fleet_section
from cudacost.output.tables.history import history_section
from cudacost.output.tables.listing import readable_list, side_by_side

# A browser still sorts that many in a few seconds.
_MOST_ROWS = 18_000
_MOST_NAMED = 200


def page_of(selection: Selection) -> tuple[Document, list[str]]:
    """Gather the findings and each section that has something to say, with a terminal's digest."""
    runs, note = selection.runs, selection.note
    sections = [each for each in _sections(selection) if each.blocks]
    summaries = summarise(runs, is_fleet=selection.is_fleet)
    title = runs[0].label if selection.count == 1 else f"{selection.count:,} runs"
    digest = [*filter(None, [note]), *terminal_lines(summaries, sections)]
    return Document(list(finding_blocks(summaries)), sections, title, note), digest


def _sections(selection: Selection) -> Iterator[Section]:
    runs = selection.runs
    # The files of a fleet are not a before and an after, so only their models are compared.
    compared = list({run.context.gpu: run for run in runs}.values()) if selection.is_fleet else runs
    yield speed_up_section(compared)
    if selection.verdict:
        yield fleet_section(selection.verdict)
    yield from (_machine(runs), _warnings(runs), verdict_section(compared))
    if len(selection.readings) > 1:
        yield history_section(selection.readings)
    yield from (_figures(runs), _cases(runs), _unmeasured(runs))


def _machine(runs: Sequence[Run]) -> Section:
    """Tabulate the contexts, with a column for each run. An unknown key could hold anything."""
    present = {
        key
        for run in runs
        for key, value in run.context.entries.items()
        if not isinstance(value, list | dict) and run.context.text(key) != UNKNOWN
    }
    titles = {key: each.title for key, each in CONTEXT_KEYS.items()} | dict(VARIABLES)
    keys = [key for key in titles if key in present - {"host_name"}]
    names = Column("run", ["File", *(titles[key] for key in keys)])
    columns = [
        Column(run.label, [file_name(run), *(_entry(run.context, key) for key in keys)])
        for run in runs
    ]
    return Section("machine", "Machine", [Table([names, *columns])])


def _entry(context: Context, key: str) -> str:
    if key == "executable":
        return PureWindowsPath(context.text(key)).name  # Either slash.
    quantity, size = CONTEXT_KEYS[key].quantity if key in CONTEXT_KEYS else None, context.size(key)
    return format_value(quantity, size) if quantity and size is not None else context.text(key)


def _warnings(runs: Sequence[Run]) -> Section:
    """List each run's warnings and notes."""
    blocks: list[Block] = []
    for run in runs:
        notes = [f"note: {note}" for note in run.context.sentences("cudacost_notes")]
        if unverified := [case.name for case in run.cases if assurance(case) == NOT_VERIFIED]:
            notes.insert(0, f"{NOT_VERIFIED}: {some(unverified, _MOST_NAMED)}")
        if lines := [*warnings_of(run), *notes]:
            blocks += [Heading(run.label), Remarks(lines)]
    return Section("warnings", "Warnings", blocks)


def _figures(runs: Sequence[Run]) -> Section:
    """Draw every figure that has data, leaving titles and captions to the page."""
    pictures = [
        Picture(each.name, each.title, each.caption.removeprefix(f"{each.title}. "), each.figure)
        for each in FigureRequest(runs, replace(STYLES["screen"], is_titled=False)).usual_drawings()
    ]
    return Section("figures", "Figures", pictures)


def _cases(runs: Sequence[Run]) -> Section:
    """List the cases as `cudacost show` does."""
    limit = _MOST_ROWS // len(runs)
    shown = [replace(run, cases=run.cases[:limit]) for run in runs]
    if not any(run.cases for run in shown):
        return Section("cases", "Cases", [])
    note = (
        "Times are medians of a case's repetitions. Spread is the highest less the lowest, over "
        "the median. A loopback has one GPU at both ends, and says nothing about a link."
    )
    if any(len(run.cases) > limit for run in runs):
        note += f" Only the first {limit:,} cases of a run are listed; cudacost show has them all."
    table = replace(readable_list(side_by_side(results_of(shown)), None), is_searchable=True)
    return Section("cases", "Cases", [Paragraph(note), table])


def _unmeasured(runs: Sequence[Run]) -> Section:
    """Give the reasons for failures and for skips, each with its cases."""
    blocks: list[Block] = []
    for status in (Status.FAILED, Status.SKIPPED):
        groups = multimap(
            ((run.label, case.summary.message), case.name if status is Status.FAILED else case.stem)
            for run in runs
            for case in run.cases
            if case.status is status
        )
        if groups:
            table = table_of(
                Column("run", [label if len(runs) > 1 else "" for label, _ in groups]),
                Column("why", [why or "no reason given" for _, why in groups]),
                Column("count", [len(names) for names in groups.values()], is_quantity=True),
                Column("cases", [some(names, _MOST_NAMED) for names in groups.values()]),
            )
            blocks += [Heading(status.capitalize()), table]
    nothing = [Paragraph("No case was skipped, and none failed.")]
    return Section("unmeasured", "Skipped and failed", blocks or nothing)
