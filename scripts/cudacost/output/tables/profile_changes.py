"""What changed between two profiles, for people and for programs."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import zip_longest

from cudacost.analysis.profiles.changes import Change, Outcome, ProfileChanges
from cudacost.model.units import format_number, format_time
from cudacost.output.document import Block, Document, Paragraph, Remarks, Verbatim
from cudacost.output.render import Format
from cudacost.output.table import Column, Table, record_table, table_of
from cudacost.output.tables.breakdown import KINDS, LONGEST_IN_TERMINAL, cut

_MOST_ROWS = 10
_LEAST_SHARE = 0.005
_ONE_RUN = (
    "One run a side proves little, so a small difference gets no verdict. Totals and savings are "
    "without tracing; parts and kernels are as traced."
)


def changes_document(changes: ProfileChanges, output: Format) -> Document:
    """Give the totals, the predictions, and then the parts and kernels that changed most."""
    remarks = Remarks(
        [
            *(f"no verdict: {each}" for each in changes.obstacles),
            *(f"warning: {each}" for each in changes.warnings),
        ]
    )
    if output is Format.JSON:
        return Document([Verbatim(json.dumps(_json(changes), indent=2, allow_nan=False) + "\n")])
    if output is Format.CSV:
        groups = {"total": changes.totals, "part": changes.parts, "kernel": changes.kernels}
        rows = [{"table": name, **asdict(x)} for name, group in groups.items() for x in group]
        return Document([record_table(rows), remarks])
    longest = LONGEST_IN_TERMINAL if output is Format.TABLE else 1000
    blocks: list[Block] = [Paragraph(_headline(changes)), _outcomes_table(changes.outcomes)]
    parts, kernels = _largest(changes.parts, changes), _largest(changes.kernels, changes)
    blocks.append(_table([*changes.totals, *parts], "what", longest))
    blocks += _table(kernels, "kernel", longest), Paragraph(_ONE_RUN)
    return Document([*blocks, remarks])


def _headline(changes: ProfileChanges) -> str:
    first, *others = map(_sentence, changes.totals)
    if predicted := changes.predicted:
        first += f" What is cured was predicted to save {_saving(predicted)}."
    return " ".join([first, *others])


def _sentence(total: Change) -> str:
    times = f"{format_time(total.before_s)} to {format_time(total.after_s)}"
    said = f"{total.name.capitalize()} went from {times}"
    if total.seconds:
        said += f", {format_time(abs(total.seconds))} {'more' if total.seconds > 0 else 'less'}"
    return f"{said}: {total.verdict or 'no verdict'}."


def _largest(rows: Sequence[Change], changes: ProfileChanges) -> list[Change]:
    total = changes.totals[0]
    least_s = _LEAST_SHARE * max(total.before_s, total.after_s)
    return [each for each in rows if max(each.before_s, each.after_s) > least_s][:_MOST_ROWS]


def _outcomes_table(outcomes: Sequence[Outcome]) -> Table:
    savings = [
        _saving(x.predicted) if x.predicted else "not predicted" * x.was_found for x in outcomes
    ]
    return table_of(
        Column("finding", [each.kind for each in outcomes]),
        Column("predicted saving", savings, is_quantity=True),
        Column(
            "count", [f"{x.before_count:,} → {x.after_count:,}" for x in outcomes], is_quantity=True
        ),
        Column("now", list(map(_state, outcomes))),
        Column("where", [each.where for each in outcomes]),
    )


def _state(outcome: Outcome) -> str:
    if not outcome.was_found:
        return "new"
    if outcome.is_cured:
        return "cured"
    return "still there" if outcome.is_still_found else "there, but costs little"


def _table(rows: Sequence[Change], heading: str, longest: int) -> Table:
    is_kernel = heading == "kernel"
    return table_of(
        Column("before", [_time(each.before_s) for each in rows], is_quantity=True),
        Column("after", [_time(each.after_s) for each in rows], is_quantity=True),
        Column("change", [_signed(each.seconds) for each in rows], is_quantity=True),
        Column("verdict", [each.verdict for each in rows]),
        Column("kind", [KINDS.get(x.kind, x.kind) * (not is_kernel) for x in rows]),
        Column("launches", [_counts(each) * is_kernel for each in rows], is_quantity=True),
        Column(heading, [cut(each.name, longest) for each in rows]),
        Column("where", [each.where for each in rows]),
    )


def _counts(change: Change) -> str:
    counts = change.before_count, change.after_count
    texts = (f"{x:,.0f}" if x == round(x) else format_number(x) for x in counts)
    return " → ".join(dict.fromkeys(texts))


def _time(seconds: float) -> str:
    return format_time(seconds) if seconds else "0"


def _signed(seconds: float) -> str:
    return ("+" if seconds > 0 else "-" if seconds else "") + _time(abs(seconds))


def _saving(seconds: Sequence[float]) -> str:
    likely, low, high = map(_time, seconds)
    return f"{likely} ({low} to {high})"


def _json(changes: ProfileChanges) -> dict[str, object]:
    def saving(seconds: Sequence[float] | None) -> dict[str, float | None]:
        return dict(zip_longest(("saving_s", "low_s", "high_s"), seconds or ()))

    def rows(group: Sequence[Change]) -> list[dict[str, object]]:
        return [asdict(each) | {"verdict": each.verdict or None} for each in group]

    counts = (
        "kind",
        "where",
        "before_count",
        "after_count",
        "was_found",
        "is_still_found",
        "is_cured",
    )
    return {
        "per_step": changes.is_per_step,
        "totals": rows(changes.totals),
        "predicted": saving(changes.predicted),
        "findings": [
            {key: getattr(each, key) for key in counts} | saving(each.predicted)
            for each in changes.outcomes
        ],
        "breakdown": rows(changes.parts),
        "kernels": rows(changes.kernels),
        "obstacles": changes.obstacles,
        "warnings": changes.warnings,
    }
