"""A paper's table of results."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from cudacost.analysis.baseline import Baseline, find_baseline, is_speed
from cudacost.analysis.comparison.intervals import Estimate
from cudacost.analysis.comparison.noise import host_part
from cudacost.analysis.machines import hosts_differ
from cudacost.analysis.results import RUN_KEY, Result, known_metric, results_of
from cudacost.analysis.spread import RATIO_METHOD, explain
from cudacost.model.errors import CudacostError
from cudacost.model.loads import is_load_time, which_time
from cudacost.model.metrics import TIMERS, quantity_of
from cudacost.model.privacy import file_name
from cudacost.model.records import CPU_TIME, TIME, Run
from cudacost.model.text import enumerated
from cudacost.output.renderers.floats import floats
from cudacost.output.table import Column, Entry, Table, filled
from cudacost.output.tables.paper.cells import ON_HOST, caveat_notes, ratio_entry, scale_of
from cudacost.output.tables.paper.keys import in_latex, keys_of, latex
from cudacost.output.tables.pivot import Body, grid_of, with_keys
from cudacost.output.words import Words


@dataclass(frozen=True, slots=True)
class TableRequest:
    """What an author asks for. `caption`, `label` and their own `words` are LaTeX, left as it is.

    rows       the key that changes from row to row. Other keys that differ get a column before it,
               and those that do not go to the caption.
    columns    the key whose values head the columns, such as `gpu`.
    intervals  whether each value is followed by its interval.
    baseline   `KEY=VALUE` or the path of a run. It adds columns of speed-ups over that, or of
               plain ratios where the metric is no time or rate.
    words      `own_keys` and `own_values` rename any key, metric or value. A run is a value of the
               key `gpu`, shown as its label. `escape` is ignored.
    caption    replaces the one that is made from the results. The method stays under the table.
    label      as `tab:width`. The default is made from the name of the cases.
    is_wide    a `table*` or a `table`. The default is a `table` if that fits IEEE's column.
    is_ranked  whether the rows keep the order of the results, and not that of their keys.
    """

    rows: str | None = None
    columns: str | None = None
    metric: str = TIME
    intervals: bool = True
    baseline: str | None = None
    words: Words = field(default_factory=Words)
    caption: str | None = None
    label: str | None = None
    is_wide: bool | None = None
    is_ranked: bool = False


def paper_table(runs: Sequence[Run], request: TableRequest) -> str:
    """Give a float with its caption and label, continued in more floats if a page is too small.

    A key, metric or baseline that the runs lack raises `CudacostError`, naming those that
    they have. Cases without the row key or the column key are left out.
    """
    keys = [key for key in (request.rows, request.columns) if key is not None]
    results = with_keys(results_of(runs), keys)
    table = results_table(results, replace(request, metric=known_metric(results, request.metric)))
    return floats(table, is_wide=request.is_wide)


def results_table(
    results: Sequence[Result], request: TableRequest, beside: Sequence[str] = ()
) -> Table:
    """Tabulate results that are already chosen. `beside` has further metrics, for a plain list."""
    if not results:
        raise CudacostError("there is no case to put in a table")
    words, columns = in_latex(request.words, results), request.columns
    grid = grid_of(results, request.rows, columns, is_ranked=request.is_ranked)
    body = [(words.setting(columns, x) if columns else "", own) for x, own in grid.columns.items()]
    keys = keys_of(list(grid.rows.values()), words, last=request.rows, without=columns)
    cells = _Cells(results, words, request.intervals)
    values = [*cells.values(body, request.metric)]
    for metric in beside:
        values += cells.values(body, metric, is_noted=False)
    method = cells.method(request.metric)
    if request.baseline is not None:
        values += cells.ratios(body, request.metric, find_baseline(results, request.baseline))
        if any(each.run.context.is_merged for each in results):
            method += " " + latex(RATIO_METHOD)
    what = enumerated([words.title(request.metric), *dict.fromkeys(map(words.noun, beside))])
    # A file that names no GPU goes by its own name, which means nothing to a paper's reader.
    is_file = results[0].run.label == file_name(results[0].run)
    shared = {key: x for key, x in keys.shared.items() if not (key == RUN_KEY and is_file)}
    caption = request.caption or keys._replace(shared=shared, words=words).caption(what, "of")
    label = keys.label() if request.label is None else request.label
    return Table([*keys.columns, *values], caption, label, method, len(keys.columns))


class _Cells:
    """Spells the cells of one table, and knows which remarks hold for only some of them."""

    def __init__(self, results: Sequence[Result], words: Words, has_intervals: bool) -> None:
        self._measured = [each for each in results if each.is_measured]
        self._words, self._has_intervals = words, has_intervals
        self._timers = {each.case.timer for each in self._measured}
        contexts = {each.run.source: [each.run.context] for each in results}
        self._hosts_differ = any(hosts_differ(*two) for two in combinations(contexts.values(), 2))

    def values(self, body: Body, metric: str, *, is_noted: bool = True) -> Iterator[Column]:
        scale = scale_of(
            (quantity_of(x.case, metric), x.case.value(metric)) for x in self._measured
        )

        def entry(result: Result | None) -> Entry:
            if result is None or (spread := result.spread(metric)) is None:
                is_told = result and is_noted and not result.is_measured
                return Entry(str(result.case.status) if result and is_told else "")
            bounds = (spread.low, spread.high) if self._has_intervals and spread.count > 1 else None
            shown = scale.entry(quantity_of(result.case, metric), spread.value, bounds)
            return replace(shown, notes=self._notes(result, metric) if is_noted else ())

        title = scale.heading(self._words.title(metric))
        return (_column(title, heading, list(map(entry, own))) for heading, own in body)

    def ratios(self, body: Body, metric: str, baseline: Baseline) -> list[Column]:
        def entry(result: Result | None) -> Entry:
            if not (result and (found := baseline.gain(result, metric))):
                return Entry()
            shown = ratio_entry(Estimate(found.value, found.low, found.high), "×")
            interval = shown.interval if self._has_intervals and found.count > 1 else ""
            return replace(shown, interval=interval, notes=self._notes(result, metric))

        base = self._words.setting(baseline.key, baseline.value)
        title = f"Speed-up over {base}" if is_speed(self._measured, metric) else f"Ratio to {base}"
        return filled(*(_column(title, heading, list(map(entry, own))) for heading, own in body))

    def method(self, metric: str) -> str:
        spreads = [spread for each in self._measured if (spread := each.spread(metric))]
        text = explain(spreads)
        if not self._has_intervals and any(each.count > 1 for each in spreads):
            reach = max(
                (max(x.high - x.value, x.value - x.low) / abs(x.value) for x in spreads if x.value),
                default=0,
            )
            percent = math.ceil(1000 * reach) / 10
            text += f" No interval reaches more than {percent:,.1f}% from its median."
        timed = self._timed(self._measured[0], metric) if len(self._timers) == 1 else []
        which = which_time([each.case for each in self._measured], metric)
        return " ".join(filter(None, [latex(text), *timed, latex(which)]))

    def _notes(self, result: Result, metric: str) -> list[str]:
        is_timed = quantity_of(result.case, metric).is_timed
        return [
            *([ON_HOST] if self._hosts_differ and is_timed and host_part(result.case) else []),
            *(self._timed(result, metric) if len(self._timers) > 1 else []),
            *caveat_notes([result.case]),
        ]

    @staticmethod
    def _timed(result: Result, metric: str) -> list[str]:
        timer = TIMERS.get(result.case.timer)
        has_own_clock = metric == CPU_TIME or is_load_time(metric)
        is_timed = not has_own_clock and quantity_of(result.case, metric).is_timed
        return [latex(f"Timed with {timer.words}.")] if timer and is_timed else []


def _column(title: str, heading: str, entries: Sequence[Entry]) -> Column:
    return Column(heading or title, entries, is_quantity=True, span=title if heading else "")
