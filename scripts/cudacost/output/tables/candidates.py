"""What `cudacost.compare` found, for a terminal and for a notebook."""

from collections.abc import Collection

from markupsafe import Markup

from cudacost.analysis.comparison.candidates import Candidate
from cudacost.analysis.comparison.intervals import FAMILY_RISK
from cudacost.model.records import FLOPS, RATE, TIME, Status
from cudacost.output.renderers.terminal import render_table, wrap
from cudacost.output.table import Column, Table, table_of
from cudacost.output.tables.cases import caveats, metric_cell
from cudacost.output.tables.gains import factor_entry

_FIGURES = {TIME: "time", RATE: "rate", FLOPS: "throughput", "ceiling_share": "of ceiling"}


def candidates_text(candidates: Collection[Candidate], cache: str) -> str:
    """Give the table, and the method under it."""
    return render_table(_table(candidates)) + wrap(_method(candidates, cache))


def candidates_html(candidates: Collection[Candidate], cache: str) -> str:
    """Give the same as a fragment, which takes the notebook's own style."""
    table = _table(candidates)
    sides = ["right" if column.is_quantity else "left" for column in table.columns]
    cell = Markup('<{0} style="text-align: {1}">{2}</{0}>')
    rows = (
        Markup().join(cell.format("td" if at else "th", *x) for x in zip(sides, row, strict=True))
        for at, row in enumerate(table.texts())
    )
    body = Markup().join(map(Markup("<tr>{}</tr>").format, rows))
    return str(Markup("<table>{}</table><p>{}</p>").format(body, _method(candidates, cache)))


def _table(candidates: Collection[Candidate]) -> Table:
    cases = [each.case for each in candidates]
    time, *rates = (
        Column(
            heading,
            [metric_cell(x, metric) if x.status is Status.OK else "" for x in cases],
            is_quantity=True,
        )
        for metric, heading in _FIGURES.items()
    )
    gains = [factor_entry(x.speedup if x.low else None, x.low, x.high) for x in candidates]
    return table_of(
        Column("function", [case.name for case in cases]),
        time,
        Column("speedup", gains, is_quantity=True),
        Column("verdict", [each.verdict for each in candidates]),
        *rates,
        Column("notes", [", ".join([*caveats(each.case), each.message]) for each in candidates]),
    )


def _method(candidates: Collection[Candidate], cache: str) -> str:
    base = next(iter(candidates)).case
    return (
        f"{len(base.repetitions)} rounds, {base.timer} timer, {cache} cache, "
        f"{1 - FAMILY_RISK:.1%} confidence. The evidence comes from one process, so it "
        "misses what differs between processes; cudacost ab covers that."
    )
