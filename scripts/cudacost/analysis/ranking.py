"""Putting the best result first."""

import math
from collections.abc import Callable, Sequence

from cudacost.analysis.baseline import Baseline, is_speed
from cudacost.analysis.results import Result
from cudacost.model.declarations import Better
from cudacost.model.errors import CudacostError
from cudacost.model.metrics import better_of

SPEED_UP = "speedup"


def by_metric(results: Sequence[Result], metric: str, asked: Better | None) -> list[Result]:
    """Rank in the direction that is asked for, or else in that which all the cases give."""
    having = [each.case for each in results if each.case.value(metric) is not None]
    directions = {asked} if asked else {x for case in having if (x := better_of(case, metric))}
    if len(directions) != 1:
        cause = "the cases disagree on" if directions else "no case declares"
        raise CudacostError(
            f"{cause} which way {metric} is better; write --sort {metric}:higher or {metric}:lower"
        )
    return _ranked(results, lambda each: each.case.value(metric), directions.pop())


def by_speed_up(
    results: Sequence[Result], baseline: Baseline | None, metric: str, asked: Better | None
) -> list[Result]:
    """Rank by the speed-up in `metric`. The baseline's own is 1."""
    if baseline is None:
        raise CudacostError(f"--sort {SPEED_UP} needs --baseline, such as --baseline impl=torch")
    if not is_speed(results, metric):
        raise CudacostError(f"{metric} is no time or rate, so it has no speed-up to sort by")

    def speed_up(result: Result) -> float | None:
        if baseline.holds(result):
            return 1
        return gain.value if (gain := baseline.gain(result, metric)) else None

    return _ranked(results, speed_up, asked or Better.HIGHER)


def _ranked(
    results: Sequence[Result], value_of: Callable[[Result], float | None], better: Better
) -> list[Result]:
    def badness(result: Result) -> float:
        # A time of zero is no measurement, and must not win.
        value = value_of(result) if result.is_measured and result.case.value() != 0 else None
        if value is None or math.isnan(value):
            return math.inf
        return value if better is Better.LOWER else -value

    return sorted(results, key=badness)
