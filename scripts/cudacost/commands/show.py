"""`cudacost show`."""

from typing import Annotated

import typer

from cudacost.analysis.results import known_metric, results_of, runs_of
from cudacost.analysis.spread import explain
from cudacost.commands.options import Filter, Labels, Output, Paths, labelled
from cudacost.formats.inputs import filtered, load_runs
from cudacost.model.loads import which_time
from cudacost.model.messages import say, warn_about
from cudacost.model.records import FLOPS, ITEMS, RATE, TIME
from cudacost.model.text import counted
from cudacost.output.document import Block, Document, Verbatim
from cudacost.output.render import Format, print_document
from cudacost.output.tables.listing import exact_list, json_list, readable_list
from cudacost.output.tables.paper.results import TableRequest, results_table
from cudacost.output.tables.pivot import pivot, with_keys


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
    intervals: Annotated[
        bool, typer.Option(help="Whether a pivot or a LaTeX table gives confidence intervals.")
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
    runs = runs_of(results)

    for run in runs:
        if run.context.is_ours:
            say(f"{run.source}: recorded on {run.context.provenance}")
    warn_about(runs)
    if left_out := len(every) - len(results):
        say(f"note: left out {counted(left_out, 'case')} without {' and '.join(keys)}")
    exact = output is Format.CSV
    block: Block
    if output is Format.JSON:
        block = Verbatim(json_list(runs, metric))
    elif output is Format.LATEX:
        request = TableRequest(
            rows=rows, columns=columns, metric=metric or TIME, intervals=intervals
        )
        rates = [key for key in (RATE, FLOPS, ITEMS) if any(x.spread(key) for x in results)]
        block = results_table(results, request, beside=[] if keys or metric else rates)
    elif keys:
        block = pivot(results, rows, columns, metric or TIME, exact=exact, intervals=intervals)
        if intervals and (method := explain(x for r in results if (x := r.spread(metric or TIME)))):
            say(f"note: {method}")
        if which := which_time([each.case for each in results], metric or TIME):
            say(f"note: {which}")
    else:
        block = (exact_list if exact else readable_list)(runs, metric)
    print_document(Document([block]), output)
