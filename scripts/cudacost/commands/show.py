"""`cudacost show`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from cudacost.analysis.baseline import Baseline, find_baseline
from cudacost.analysis.ranking import SPEED_UP, by_metric, by_speed_up
from cudacost.analysis.results import Result, known_metric, results_of, runs_of
from cudacost.analysis.spread import explain
from cudacost.commands.options import Filter, Labels, Output, Paths, labelled, metric_of
from cudacost.formats.inputs import filtered, load_runs
from cudacost.model.loads import which_time
from cudacost.model.messages import say, warn_about
from cudacost.model.records import FLOPS, ITEMS, RATE, TIME, Run
from cudacost.model.text import counted
from cudacost.model.units import describe
from cudacost.output.document import Block, Document, Verbatim
from cudacost.output.render import Format, print_document
from cudacost.output.tables.gains import Gains, gains_over
from cudacost.output.tables.listing import exact_list, json_list, readable_list, side_by_side
from cudacost.output.tables.paper.results import TableRequest, results_table
from cudacost.output.tables.pivot import grid_of, pivot, with_keys


def show(
    paths: Paths,
    *,
    pattern: Filter = None,
    rows: Annotated[
        str | None, typer.Option(metavar="KEY", help="Pivot: a row for each value of this key.")
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(metavar="KEY|gpu", help="Pivot: a column for each value, or for each run."),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="M", help="time_s, cpu_time, or a counter such as bytes_per_second."),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="KEY=VALUE|PATH", help="Add each speed-up over these results."),
    ] = None,
    sort: Annotated[
        str | None,
        typer.Option(
            metavar="M",
            help="The best first, by a metric or by speedup. It may end in :higher or :lower.",
        ),
    ] = None,
    intervals: Annotated[
        bool, typer.Option(help="Whether speed-ups, pivots and LaTeX give confidence intervals.")
    ] = True,
    labels: Labels = None,
    output: Output = Format.TABLE,
) -> None:
    """Print results, as a list or a pivot table."""
    runs = load_runs(paths, labelled(labels))
    if pattern is not None:
        runs = filtered(runs, pattern)
    keys = [key for key in (rows, columns) if key is not None]
    every = results_of(runs)
    results = with_keys(every, keys)
    metric = None if metric is None else known_metric(results, metric)
    base = None if baseline is None else find_baseline(results, baseline)
    runs = runs_of(results)
    if not (keys or output is Format.LATEX) or output is Format.JSON:
        results = side_by_side(results)
    if sort is not None:
        results = _best_first(results, sort, base, metric or TIME)
    gains = gains_over(base, results, metric or TIME, intervals=intervals) if base else None

    _say_provenance(runs)
    if left_out := len(every) - len(results):
        say(f"note: left out {counted(left_out, 'case')} without {' and '.join(keys)}")
    exact, is_ranked = output is Format.CSV, sort is not None
    block: Block
    if output is Format.JSON:
        block = Verbatim(json_list(results, metric, gains))
    elif output is Format.LATEX:
        request = TableRequest(
            rows, columns, metric or TIME, intervals, baseline, is_ranked=is_ranked
        )
        rates = [key for key in (RATE, FLOPS, ITEMS) if any(x.spread(key) for x in results)]
        block = results_table(results, request, beside=[] if keys or metric else rates)
    elif keys:
        grid = grid_of(results, rows, columns, is_ranked=is_ranked)
        block = pivot(grid, metric or TIME, gains, exact=exact, intervals=intervals)
        _say_method(results, metric or TIME, intervals=intervals)
    else:
        block = (exact_list if exact else readable_list)(results, metric, gains)
    if gains and output is not Format.LATEX:
        _say_gains(results, gains)
    print_document(Document([block]), output)


def _best_first(
    results: Sequence[Result], sort: str, baseline: Baseline | None, shown: str
) -> list[Result]:
    name, better = metric_of(sort)
    # A program may have a counter of that name.
    is_counter = any(each.case.value(name) is not None for each in results)
    if name == SPEED_UP and (baseline or not is_counter):
        return by_speed_up(results, baseline, shown, better)
    return by_metric(results, known_metric(results, name), better)


def _say_provenance(runs: list[Run]) -> None:
    for run in runs:
        if run.context.is_ours:
            say(f"{run.source}: recorded on {run.context.provenance}")
    warn_about(runs)


def _say_method(results: Sequence[Result], metric: str, *, intervals: bool) -> None:
    if intervals and (method := explain(x for each in results if (x := each.spread(metric)))):
        say(f"note: {method}")
    if which := which_time([each.case for each in results], metric):
        say(f"note: {which}")


def _say_gains(results: Sequence[Result], gains: Gains) -> None:
    over = describe([(gains.baseline.key, gains.baseline.value)])
    if found := [x for each in results if (x := gains.of(each))]:
        say(f"note: {gains.name} is of {gains.metric}, over {over}. {explain(found)}")
    else:
        say(f"note: no measured case has a partner with {over} and its other keys the same")
