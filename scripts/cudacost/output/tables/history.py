"""Lasting steps across commits, as `history` prints them and on a page."""

import json
from collections.abc import Iterator, Mapping, Sequence

from cudacost.analysis.history.readings import Reading
from cudacost.analysis.history.search import History, search_history
from cudacost.analysis.history.series import Search, Step
from cudacost.model.declarations import Better
from cudacost.model.errors import CudacostError
from cudacost.model.records import TIME
from cudacost.model.text import counted
from cudacost.model.units import Quantity, format_value
from cudacost.output.document import Block, Document, Paragraph, Picture, Remarks, Section, Verbatim
from cudacost.output.render import Format
from cudacost.output.table import Column, Entry, Table, table_of
from cudacost.running.repository import ask_git

# The defaults of `cudacost history`.
_SEARCH = Search(TIME, Quantity.DURATION, Better.LOWER, threshold=0.01, lasting=3)
_MOST_STEPS = 200


def history_document(history: History, output: Format) -> Document:
    """Say what was searched and what is in doubt, and tabulate the steps."""
    warnings = [f"warning: {each}" for each in history.warnings]
    blocks: list[Block] = [Remarks([*_summaries(history), *warnings])]
    if output is Format.JSON:
        blocks.append(Verbatim(_json(history)))
    elif history.steps or output is not Format.TABLE:
        blocks.append(Table(_columns(history.steps, history.search.quantity)))
    return Document(blocks)


def history_section(readings: Sequence[Reading]) -> Section:
    """Search each GPU's commits for steps, or say why that cannot be done."""
    from cudacost.output.figures.history import history as draw  # noqa: PLC0415  # Slow to load.

    ancestry = ask_git({each.context.text("git_commit") for each in readings})
    try:
        history = search_history(readings, ancestry, _SEARCH)
    except CudacostError as error:
        return Section("history", "History", [Paragraph(f"There is no history. {error}.")])
    tracks, steps, lasting = history.tracks, history.steps, _SEARCH.lasting
    searchable = {track.gpu for track in tracks if track.searchable(lasting)}
    if not searchable:
        counts = [f"{track.gpu}: {counted(len(track.points), 'commit')}" for track in tracks]
        why = f"Too few commits: a history needs a case measured at {2 * lasting} on one GPU."
        return Section("history", "History", [Paragraph(why), Remarks(counts)])

    blocks: list[Block] = [Remarks([*_summaries(history), *history.warnings])]
    figure = draw([case for case in history.cases if case.track.gpu in searchable])
    caption = "The cases with the largest steps, or the first cases where none has a step."
    blocks.append(Picture("history", "Times across commits", caption, figure))
    if len(steps) > _MOST_STEPS:
        blocks.append(Paragraph(f"The {_MOST_STEPS} largest steps; cudacost history has them all."))
    largest = sorted(steps, key=lambda step: -step.size)[:_MOST_STEPS]
    blocks.append(table_of(*_columns(largest, Quantity.DURATION)))
    slower = {step.name for step in steps if step.ratio > 1}
    alert = f"The history has a lasting step to slower in {counted(len(slower), 'case')}"
    return Section("history", "History", blocks, [alert] if slower else [])


def direction(ratio: float, quantity: Quantity) -> str:
    """Give `slower` or `faster` for a time or a rate, and else `higher` or `lower`."""
    rose = ratio > 1
    if quantity.is_rate:
        return "faster" if rose else "slower"
    if quantity is Quantity.DURATION:
        return "slower" if rose else "faster"
    return "higher" if rose else "lower"


def changes_in_words(changes: Mapping[str, tuple[str, str]]) -> str:
    """Spell the old and the new value of each setting."""
    return "; ".join(f"{word} changed from {old} to {new}" for word, (old, new) in changes.items())


def _summaries(history: History) -> Iterator[str]:
    """Say what was searched on each GPU, and what was found."""
    lasting = history.search.lasting
    for track in history.tracks:
        runs = sum(len(point.contexts) for point in track.points)
        searched = track.searchable(lasting)
        found = counted(sum(step.gpu == track.gpu for step in history.steps), "step")
        line = (
            f"{track.gpu}: {counted(runs, 'run')} of {counted(len(track.points), 'commit')}, "
            f"{track.points[0].label} to {track.points[-1].label}: "
            f"{found} in {counted(searched, 'case')}"
        )
        if others := len(track.names) - searched:
            line += f"; {counted(others, 'case')} not searched, with under {2 * lasting} commits"
        yield line


def _columns(steps: Sequence[Step], quantity: Quantity) -> list[Column]:
    def level(value: float) -> Entry:
        return Entry(format_value(quantity, value), value)

    return [
        Column("gpu", [step.gpu for step in steps]),
        Column("case", [step.name for step in steps]),
        Column("before", [Entry(step.before.label, step.before.commit) for step in steps]),
        Column("after", [Entry(step.after.label, step.after.commit) for step in steps]),
        Column("old", [level(step.old) for step in steps], is_quantity=True),
        Column("new", [level(step.new) for step in steps], is_quantity=True),
        Column("ratio", [Entry(f"{s.ratio:.3f}", s.ratio) for s in steps], is_quantity=True),
        Column("change", [direction(step.ratio, quantity) for step in steps]),
        Column("lasted", [step.lasted for step in steps], is_quantity=True),
        Column("note", [changes_in_words(step.also_changed) for step in steps]),
        Column("kernels", [step.in_kernels for step in steps]),
    ]


def _json(history: History) -> str:
    """Spell the steps, and the commits of each GPU in order."""
    search, tracks, warnings = history.search, history.tracks, history.warnings
    entries = [
        {
            "gpu": step.gpu,
            "name": step.name,
            "metric": search.metric,
            "before": step.before.commit,
            "after": step.after.commit,
            "old": step.old,
            "new": step.new,
            "ratio": step.ratio,
            "change": direction(step.ratio, search.quantity),
            "lasted": step.lasted,
            "also_changed": step.also_changed,
            "kernels": step.in_kernels,
        }
        for step in history.steps
    ]
    gpus = [{"gpu": t.gpu, "commits": [point.commit for point in t.points]} for t in tracks]
    return json.dumps({"steps": entries, "gpus": gpus, "warnings": warnings}, indent=2) + "\n"
