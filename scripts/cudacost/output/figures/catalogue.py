"""The figures by name: the designed ones, and an automatic one for any other kind of case."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import count

from cudacost.analysis.results import CASE_KEY, Result, grouped, results_of
from cudacost.model.grouping import multimap
from cudacost.model.records import FLOPS, RATE, Run
from cudacost.output.figures.designs import (
    api,
    compute,
    context,
    copy,
    hierarchy,
    memory,
    row_sum,
    timer,
)
from cudacost.output.figures.panels.panel import Plan
from cudacost.output.figures.view import View, parts_of
from cudacost.output.words import Words

DESIGNS: Mapping[str, Callable[[Sequence[Result], Words], Plan]] = {
    design.__name__: design
    for design in (
        context.start_phases,
        context.cold_warm,
        api.runtime_driver,
        api.launch_chain,
        memory.allocation,
        memory.waste,
        memory.fragmentation,
        copy.copy_bandwidth,
        copy.pipeline,
        copy.pair_matrix,
        row_sum.row_sum_block,
        row_sum.row_sum_width,
        row_sum.row_sum_end_to_end,
        timer.timer_error,
        hierarchy.memory_hierarchy,
        compute.roofline,
        compute.steady_load,
    )
}
_RATES = {FLOPS: "throughput", RATE: "bandwidth"}
_MOST_AUTOMATIC, _LONERS_IN_A_FIGURE, _LONGEST_NAME = 40, 30, 60


class Catalogue:
    """Every figure that can be asked of some runs. One with too many panels has `parts`."""

    def __init__(self, runs: Sequence[Run], words: Words) -> None:
        results = results_of(runs)
        self.plans: dict[str, Callable[[], Plan]] = {
            name: cache(partial(design, results, words)) for name, design in DESIGNS.items()
        }
        self.parts: dict[str, list[str]] = {}
        self._words = words
        self._taken = set(DESIGNS)
        self._foreign = self._add(
            [each for each in results if not each.case.declaration.is_built_in]
        )
        self._own = self._add([each for each in results if each.case.declaration.is_built_in])
        # Named last, so that none takes the name of a figure of time.
        self._rates = multimap(
            (name, self._register(f"{name}_{word}", counted, View(y=metric)))
            for metric, word in _RATES.items()
            for name, alike in (self._foreign | self._own).items()
            if (counted := _reporting(metric, alike))
        )

    def usual(self) -> tuple[list[str], list[str]]:
        """Give the figures to draw when none is named, and those left out for their number.

        Our own cases get automatic figures only where no designed one shows any of them.
        """
        plans = {name: self.plans[name]() for name in DESIGNS}
        filled = [name for name in DESIGNS if any(each.values() for each in plans[name].panels)]
        points = (x for name in filled for panel in plans[name].panels for x in panel.points)
        if any(point.result.case.declaration.is_built_in for point in points):
            designed, automatic = list(DESIGNS), list(self._foreign)
        else:
            designed, automatic = filled, [*self._foreign, *self._own]
        drawn, surplus = automatic[:_MOST_AUTOMATIC], automatic[_MOST_AUTOMATIC:]
        return designed + self._with_rates(drawn), self._with_rates(surplus)

    def in_parts(self, names: Sequence[str]) -> list[str]:
        """Put its parts in the place of each figure that has some."""
        return list(dict.fromkeys(part for name in names for part in self.parts.get(name, [name])))

    def _with_rates(self, names: Sequence[str]) -> list[str]:
        return [each for name in names for each in (name, *self._rates.get(name, ()))]

    def _add(self, results: Sequence[Result]) -> dict[str, list[Result]]:
        return {self._register(title, alike, View()): alike for title, alike in _kinds(results)}

    def _register(self, title: str, results: Sequence[Result], view: View) -> str:
        first, *more = parts_of(results, self._words, view)
        name = self._name(title, first)
        if more:
            numbered = enumerate([first, *more], 1)
            self.parts[name] = [
                self._name(f"{name[: _LONGEST_NAME - 7]}_part{n}", part) for n, part in numbered
            ]
        return name

    def _name(self, title: str, plan: Callable[[], Plan]) -> str:
        """Give a plan a name that is safe in a shell, in LaTeX and on a disk that ignores case."""
        base = re.sub(r"[^A-Za-z0-9]+", "_", title)[:_LONGEST_NAME].strip("_") or "case"
        names = (base if number == 1 else f"{base}_{number}" for number in count(1))
        name = next(name for name in names if name.lower() not in self._taken)
        self._taken.add(name.lower())
        self.plans[name] = plan
        return name


def _kinds(results: Sequence[Result]) -> Iterator[tuple[str, list[Result]]]:
    """Group by case. Those with no arguments go together, as each has only one number."""
    loners = []
    for (stem,), alike in grouped(results, CASE_KEY).items():
        if any(each.case.params for each in alike):
            yield str(stem), alike
        else:
            loners.append(alike)
    for start in range(0, len(loners), _LONERS_IN_A_FIGURE):
        batch = loners[start : start + _LONERS_IN_A_FIGURE]
        yield "cases", [each for alike in batch for each in alike]


def _reporting(metric: str, results: Sequence[Result]) -> list[Result]:
    """Keep each kind of case that reports a metric whole, so that a skipped one leaves a gap."""
    stems = {each.case.stem for each in results if each.case.value(metric) is not None}
    return [each for each in results if each.case.stem in stems]
