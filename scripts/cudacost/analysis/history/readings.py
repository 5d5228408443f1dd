"""Each run cut down to one number a case as it is read, so that thousands fit in memory."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from numpy.typing import NDArray

from cudacost.formats.inputs import name_filter
from cudacost.formats.parallel import each_read
from cudacost.formats.reader import read_run
from cudacost.model.declarations import Better
from cudacost.model.errors import CudacostError
from cudacost.model.metrics import better_of, quantity_of
from cudacost.model.privacy import shown_sources
from cudacost.model.records import Case, Context, Status
from cudacost.model.units import Quantity

Floats = NDArray[np.float64]

# Runs times distinct cases. It bounds both what is read and the grids that are built from it.
MAX_CELLS = 20_000_000


@dataclass(frozen=True, slots=True)
class Reading:
    """One run. Each of `names` has a timer, and a median or NaN where nothing was measured.

    `name` is what to call the file in public: with no absolute path or host name.
    `failed` holds places in `names`. `meanings` holds what the measured cases say of the metric.
    """

    source: str
    name: str
    context: Context
    names: tuple[str, ...]
    timers: tuple[str, ...]
    values: Floats
    meanings: frozenset[tuple[Quantity, Better | None]]
    failed: tuple[int, ...]
    has_disturbance: bool
    kernel_facts: tuple[str, ...]  # For each name, its words with spaces between.


def read_all(files: Sequence[Path], metric: str, pattern: str) -> list[Reading]:
    """Read the files, keeping one metric of the cases that match."""
    readings = []
    names: set[str] = set()
    with each_read(partial(_reading, metric=metric, pattern=pattern), files) as results:
        for reading in results:
            texts = reading.names, reading.timers, reading.kernel_facts
            own, timers, facts = (tuple(map(sys.intern, each)) for each in texts)
            readings.append(replace(reading, names=own, timers=timers, kernel_facts=facts))
            names.update(reading.names)
            if len(files) * len(names) > MAX_CELLS:
                raise CudacostError(
                    f"{len(files):,} runs of {len(names):,} cases pass the limit of "
                    f"{MAX_CELLS:,} results; give fewer runs, or use --filter"
                )
    shown = shown_sources({each.source: [each.context] for each in readings})
    return [replace(each, name=shown[each.source]) for each in readings]


def meaning_in(
    readings: Sequence[Reading], metric: str, asked: Better | None
) -> tuple[Quantity, Better]:
    """Give what the metric measures, and the way it improves: as `asked`, or as all cases say."""
    quantities = {quantity for each in readings for quantity, _ in each.meanings}
    directions = {better for each in readings for _, better in each.meanings if better}
    if asked is None and len(directions) != 1:
        cause = "the cases disagree on" if directions else "no case declares"
        raise CudacostError(
            f"{cause} which way {metric} is better; "
            f"write --metric {metric}:higher or {metric}:lower"
        )
    better = asked or directions.pop()
    quantity = quantities.pop() if len(quantities) == 1 else Quantity.NUMBER
    # A rate that should fall, or a duration that should rise, is no speed.
    is_reversed = quantity.is_rate if better is Better.LOWER else quantity is Quantity.DURATION
    return Quantity.NUMBER if is_reversed else quantity, better


def _reading(file: Path, metric: str, pattern: str) -> Reading:
    matches = name_filter(pattern)
    run = read_run(file)
    cases = list(filter(matches, run.cases)) if pattern else run.cases
    failed = [Status.FAILED in [each.status for each in case.repetitions] for case in cases]
    values = [
        math.nan if has_failed else _median(case, metric)
        for case, has_failed in zip(cases, failed, strict=True)
    ]
    names = tuple(case.name for case in cases)
    by_label = {each.label: each for case in cases for each in case.repetitions}  # Few differ.
    disturbed = any(each.disturbances for each in by_label.values())
    measured = (case for case, value in zip(cases, values, strict=True) if not math.isnan(value))
    declaring = {tuple(case.tags.items()): case for case in measured}
    meanings = frozenset(
        (quantity_of(case, metric), better_of(case, metric)) for case in declaring.values()
    )
    is_timed = any(quantity.is_timed for quantity, _ in meanings)
    # A size is the same under any timer.
    timers = tuple(case.timer if is_timed else "" for case in cases)
    places = tuple(place for place, has_failed in enumerate(failed) if has_failed)
    return Reading(
        run.source,
        file.name,
        run.context,
        names,
        timers,
        np.array(values),
        meanings,
        places,
        disturbed,
        tuple(" ".join(case.kernel_facts) for case in cases),
    )


def _median(case: Case, metric: str) -> float:
    # `Case.value` would take the median of every other counter too.
    values = [value for each in case.repetitions if (value := each.value(metric)) is not None]
    if not values and (value := case.value(metric)) is not None:
        values = [value]
    if 0 in values and quantity_of(case, metric) is Quantity.DURATION:
        values = [value for value in values if value]  # A time of zero is no measurement.
    return median(values) if values else math.nan
