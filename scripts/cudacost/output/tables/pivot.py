"""One metric by two keys. A cell is one case: whatever else differs gets a row of its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from cudacost.analysis.results import CASE_KEY, RUN_KEY, Result, check_keys
from cudacost.model.errors import CudacostError
from cudacost.model.metrics import quantity_of
from cudacost.model.names import Param, in_order
from cudacost.model.proofs import NOT_VERIFIED, assurance
from cudacost.model.records import Case
from cudacost.model.units import format_param, unit_for
from cudacost.output.table import Column, Entry, Table, filled
from cudacost.output.tables.cases import caveats, metric_cell
from cudacost.output.tables.gains import Gains

# Each column's heading, and its result in each row.
Body = Sequence[tuple[str, Sequence[Result | None]]]


class _Row(NamedTuple):
    case: str
    run: str
    value: Param


class Grid(NamedTuple):
    """Each row with one of its results, and each value of the columns' key with its results."""

    keys: tuple[str | None, str | None]
    rows: Mapping[_Row, Result]
    columns: Mapping[Param, Sequence[Result | None]]


def with_keys(results: Sequence[Result], keys: Sequence[str]) -> list[Result]:
    """Keep the results that have every key, and refuse keys that none has."""
    if len(set(keys)) < len(keys):
        raise CudacostError("--rows and --columns name the same key")
    check_keys(results, keys)
    kept = [each for each in results if each.keys.keys() >= set(keys)]
    if not kept:
        raise CudacostError(f"no case has both {' and '.join(keys)}")
    return kept


def pivot(grid: Grid, metric: str, gains: Gains | None, *, exact: bool, intervals: bool) -> Table:
    """Give a cell for each result, and then the gains."""
    (rows, columns), shown = grid.keys, str if exact else format_param

    def heading(head: Param) -> str:
        if columns is None:
            return metric
        return str(head) if columns in {RUN_KEY, CASE_KEY} else f"{columns}:{shown(head)}"

    def cell(result: Result | None) -> Entry:
        if result is None:
            return Entry()
        entry = metric_cell(result.case, metric)
        text = entry.text
        if intervals and (spread := result.spread(metric)) and spread.count > 1:
            spell, unit = unit_for(quantity_of(result.case, metric), spread.value)
            text = f"{spell(spread.value)} [{spell(spread.low)}, {spell(spread.high)}]{unit}"
        marks = ", ".join(_marks(result.case))
        return replace(entry, text=f"{text} ({marks})" if marks else text)

    body = [(heading(head), own) for head, own in grid.columns.items()]
    leading = filled(
        Column("case", [row.case for row in grid.rows]),
        Column("run", [row.run for row in grid.rows]),
        Column(rows or "", [shown(row.value) for row in grid.rows], is_quantity=True),
    )
    values = [Column(head, list(map(cell, own)), is_quantity=True) for head, own in body]
    for head, own in body:
        values += gains.columns(own, head if columns else "", exact=exact) if gains else []
    remarks = filled(*_remarks(body, metric, intervals)) if exact else []
    return Table([*leading, *values, *remarks])


def _marks(case: Case) -> list[str]:
    return [*caveats(case), *[NOT_VERIFIED] * (assurance(case) == NOT_VERIFIED)]


def _remarks(body: Body, metric: str, intervals: bool) -> Iterator[Column]:
    """Exact cells must stay numbers, so intervals and caveats follow in columns of their own."""
    for heading, results in body if intervals else ():
        spreads = [each.spread(metric) if each else None for each in results]
        yield Column(f"{heading} low", [x.low if x and x.count > 1 else None for x in spreads])
        yield Column(f"{heading} high", [x.high if x and x.count > 1 else None for x in spreads])
    notes = [
        "; ".join(
            f"{heading} {mark}"
            for (heading, _), result in zip(body, across, strict=True)
            for mark in (_marks(result.case) if result else ())
        )
        for across in zip(*(results for _, results in body), strict=True)
    ]
    yield Column("notes", notes)


def grid_of(
    results: Sequence[Result], rows: str | None, columns: str | None, *, is_ranked: bool
) -> Grid:
    """Lay out results that have both keys. If they are ranked, a row goes by its best."""
    pivoted = {rows, columns}
    runs_need_rows = len({each.run.label for each in results}) > 1 and RUN_KEY not in pivoted
    grid: dict[_Row, dict[Param, Result]] = {}
    for result in results:
        down, across = ("" if key is None else result.keys[key] for key in (rows, columns))
        rest = [
            str(value) if key == CASE_KEY else f"{_as_named(key, result)}:{value}"
            for key, value in result.keys.items()
            if key not in {*pivoted, RUN_KEY}
        ]
        row = _Row("/".join(rest), result.run.label if runs_need_rows else "", down)
        other = grid.setdefault(row, {}).setdefault(across, result)
        if other is not result:
            raise CudacostError(
                f"{other.case.name} and {result.case.name} would share a cell; "
                "choose one with --filter"
            )
    cases = {name: rank for rank, name in enumerate(dict.fromkeys(row.case for row in grid))}
    values = {value: rank for rank, value in enumerate(in_order([row.value for row in grid]))}
    order = (
        list(grid) if is_ranked else sorted(grid, key=lambda x: (cases[x.case], values[x.value]))
    )
    heads = in_order([head for row in order for head in grid[row]])
    return Grid(
        (rows, columns),
        {row: next(iter(grid[row].values())) for row in order},
        {head: [grid[row].get(head) for row in order] for head in heads},
    )


def _as_named(key: str, result: Result) -> str:
    """Take back the `_` that tells an argument called `gpu` from the run."""
    return key if key in result.case.params else key.removesuffix("_")
