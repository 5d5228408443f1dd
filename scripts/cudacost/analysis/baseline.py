"""Dividing each result by the one that differs from it only in the baseline's key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cudacost.analysis.comparison.intervals import Estimate
from cudacost.analysis.results import RUN_KEY, Result, check_keys
from cudacost.analysis.spread import Spread, processes_of, ratio_of
from cudacost.model.errors import CudacostError
from cudacost.model.loads import SUSTAINED
from cudacost.model.metrics import gpu_timers_of, quantity_of, shared_quantity
from cudacost.model.names import Param
from cudacost.model.records import CPU_TIME, TIME

_Others = frozenset[tuple[str, Param]]
_TIMES = {TIME, CPU_TIME, SUSTAINED}


@dataclass(frozen=True, slots=True)
class Baseline:
    """The results in which `key` has `value`, by their other keys."""

    key: str
    value: Param
    results: Mapping[_Others, Result]

    def holds(self, result: Result) -> bool:
        """Whether a result is part of the baseline."""
        return result.keys.get(self.key) == self.value

    def ratio(self, result: Result, metric: str) -> Spread | None:
        """Give None where either side has no value, or the baseline is not above zero."""
        partner = self.results.get(_others(result, self.key))
        new, base = result.spread(metric), partner.spread(metric) if partner else None
        if partner is None or new is None or base is None or base.low <= 0:
            return None
        timers = gpu_timers_of(result.case) | gpu_timers_of(partner.case)
        if len(timers) > 1 and quantity_of(result.case, metric).is_timed:
            raise CudacostError(
                f"{result.case.name} and its baseline have different timers "
                f"({' and '.join(sorted(timers))}); measure both with one, or use --filter"
            )
        before, after = (
            [
                x
                for each in processes_of(side.run, side.case)
                if (x := each.value(metric)) is not None
            ]
            for side in (partner, result)
        )
        found = ratio_of(before, after, [partner.case, result.case], metric)
        count = min(len(before), len(after))
        # The margin that is assumed for one process is no error bar.
        ends = (found.low, found.high) if count > 1 else (found.ratio, found.ratio)
        return Spread(found.ratio, *ends, count, of_processes=True, is_ratio=True)

    def gain(self, result: Result, metric: str) -> Spread | None:
        """Give the ratio, but for a time its inverse, the speed-up. The baseline has none."""
        found = None if self.holds(result) else self.ratio(result, metric)
        if found is None or metric not in _TIMES:
            return found
        faster = Estimate(found.value, found.low, found.high).inverse()
        return replace(found, value=faster.ratio, low=faster.low, high=faster.high)


def is_speed(results: Sequence[Result], metric: str) -> bool:
    """Whether a gain in this metric is a speed-up."""
    return metric in _TIMES or shared_quantity([each.case for each in results], metric).is_rate


def find_baseline(results: Sequence[Result], wanted: str) -> Baseline:
    """Take `KEY=VALUE`, or the path of one of the runs."""
    labels = {Path(each.run.source): each.run.label for each in results}
    named = (label for path, label in labels.items() if path.resolve() == Path(wanted).resolve())
    key, equals, text = (RUN_KEY, "=", run) if (run := next(named, "")) else wanted.partition("=")
    if not equals:
        raise CudacostError(f"--baseline {wanted} is neither KEY=VALUE nor one of the input files")
    check_keys(results, [key])
    values = {str(each.keys[key]): each.keys[key] for each in results if key in each.keys}
    if text not in values:
        raise CudacostError(f"no case has {key}:{text}; try {', '.join(values)}")
    own = [each for each in results if each.keys.get(key) == values[text]]
    if len(own) == len(results):
        raise CudacostError(f"every case has {key}:{text}, so none can be compared with it")
    return Baseline(key, values[text], {_others(each, key): each for each in own})


def _others(result: Result, key: str) -> _Others:
    return frozenset(item for item in result.keys.items() if item[0] != key)
