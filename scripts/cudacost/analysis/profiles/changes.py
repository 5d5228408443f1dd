"""What changed between two profiles of a program, beside what was predicted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cudacost.analysis.comparison.findings import Verdict
from cudacost.analysis.comparison.outcome import PROVES_NOTHING, REGRESSION
from cudacost.analysis.profiles.breakdown import TRACING
from cudacost.analysis.profiles.findings import Diagnosis
from cudacost.analysis.profiles.tally import Part
from cudacost.analysis.profiles.waste import Waste
from cudacost.analysis.profiles.wastes.start_up import StartUp
from cudacost.model.grouping import multimap

# How far one run's time may lie from the next one's, as a share of the shorter.
_NOISE = {"kernel": 0.1, "copy": 0.3, "calls": 0.3, "host": 0.3}
_NOISE_OF_START_AND_EXIT = 1
_LEAST_SHARE = 0.01
# From this share of a run, the noise of its start-up and exit can hide a change in the rest.
_HIDING_SHARE = 0.05


@dataclass(frozen=True, slots=True)
class Change:
    """The verdict is empty where two runs of one program could differ as much."""

    kind: str
    name: str
    where: str
    before_s: float
    after_s: float
    before_count: float
    after_count: float
    verdict: str

    @property
    def seconds(self) -> float:
        """Negative for a saving."""
        return self.after_s - self.before_s


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of the findings of one kind. A saving is given with its low and high ends."""

    kind: str
    where: str
    before_count: int
    after_count: int
    was_found: bool
    is_still_found: bool
    predicted: tuple[float, float, float] | None

    @property
    def is_cured(self) -> bool:
        """Whether most of it is gone. A finding also goes when the same calls cost less."""
        return self.was_found and 2 * self.after_count < self.before_count


@dataclass(frozen=True, slots=True)
class ProfileChanges:
    """The totals are without tracing, and the first is what all else is a part of.

    `obstacles` say why the totals have no verdict, whatever their difference.
    """

    is_per_step: bool
    totals: Sequence[Change]
    parts: Sequence[Change]
    kernels: Sequence[Change]
    outcomes: Sequence[Outcome]
    obstacles: Sequence[str]
    warnings: Sequence[str]

    @property
    def predicted(self) -> tuple[float, ...] | None:
        """The saving of all that was cured, if each part of it was predicted."""
        savings = [each.predicted for each in self.outcomes if each.is_cured]
        known = [each for each in savings if each]
        return tuple(map(sum, zip(*known, strict=True))) if known and known == savings else None

    @property
    def status(self) -> int:
        """The command's."""
        if self.obstacles:
            return PROVES_NOTHING
        return REGRESSION if any(each.verdict == Verdict.SLOWER for each in self.totals) else 0


def changes_between(before: Diagnosis, after: Diagnosis) -> ProfileChanges:
    """Excerpts of a run are compared step for step, since their lengths are a matter of choice."""
    sides = before, after
    steps = [each.step for each in sides if each.step]
    has_same_count = len(steps) == 2 and _are_alike(steps[0].count, steps[1].count)
    are_excerpts = all(each.profile.is_excerpt for each in sides)
    is_per_step = are_excerpts and _have_one_loop(before, after)
    obstacles = list(_obstacles(before, after))
    if are_excerpts and not is_per_step and not _are_alike(*map(_launches, sides)):
        obstacles.append(
            "the traces share no loop and launch different numbers of kernels, so they may hold "
            "different amounts of work; mark the steps, as torch.profiler's step() does"
        )
    first, second = (_Side(each, is_per_step=is_per_step) for each in sides)
    totals = [_total(first, second, is_judged=not obstacles)]
    if not is_per_step and any(x.ends_s > _HIDING_SHARE * x.total_s for x in (first, second)):
        totals.append(_total(first, second, is_judged=not obstacles, with_ends=False))
    warnings = [f"{x}: {text}" for x, each in _named(before, after) for text in each.warnings]
    if has_same_count and not is_per_step:
        in_step = (_Side(each, is_per_step=True) for each in sides)
        totals.append(_total(*in_step, is_judged=not obstacles))
    elif len(steps) == 2 and not is_per_step:
        warnings.append(
            f"the loop has {steps[0].count:,} steps before and {steps[1].count:,} after, so "
            "check that both runs did the same work"
        )
    least_s = None if obstacles else _LEAST_SHARE * max(first.total_s, second.total_s)
    return ProfileChanges(
        is_per_step,
        totals,
        _changes(first.parts(), second.parts(), least_s),
        _changes(first.kernels(), second.kernels(), least_s),
        list(_outcomes(before, after, is_per_step=is_per_step)),
        obstacles,
        warnings,
    )


@dataclass(frozen=True, slots=True)
class _Amount:
    seconds: float = 0
    count: float = 0
    where: str = ""


_Amounts = dict[tuple[str, str], _Amount]


class _Side:
    def __init__(self, diagnosis: Diagnosis, *, is_per_step: bool) -> None:
        self._diagnosis, self._step = diagnosis, diagnosis.step if is_per_step else None
        self.name = "a step" if self._step else diagnosis.extent
        self.total_s = self._step.untraced_s if self._step else diagnosis.untraced_wall_s

    def parts(self) -> _Amounts:
        return self._amounts(self._diagnosis.breakdown)

    def kernels(self) -> _Amounts:
        return self._amounts(self._diagnosis.kernels)

    @property
    def ends_s(self) -> float:
        """The time before CUDA, in start-up and in the exit, without tracing."""
        parts = self.parts().items()
        return sum(x.seconds for (kind, name), x in parts if kind not in _NOISE and name != TRACING)

    def seconds_by_kind(self) -> dict[str, float]:
        by_kind = multimap((kind, each.seconds) for (kind, _), each in self.parts().items())
        return {kind: sum(times) for kind, times in by_kind.items()}

    def _amounts(self, parts: Sequence[Part]) -> _Amounts:
        """An edit moves lines, so the parts of one name are one, wherever they are."""
        amounts = {}
        for key, alike in multimap(((x.kind, x.name), x) for x in parts).items():
            seconds, count = sum(x.seconds for x in alike), float(sum(x.count for x in alike))
            if step := self._step:
                seconds = sum(x.loop_s for x in alike) / step.steady
                count = sum(x.loop_count for x in alike) / step.steady
            if seconds:
                amounts[key] = _Amount(seconds, count, alike[0].where)
        return amounts


def _total(before: _Side, after: _Side, *, is_judged: bool, with_ends: bool = True) -> Change:
    old, new = before.seconds_by_kind(), after.seconds_by_kind()
    name, times = before.name, (before.total_s, after.total_s)
    noise = {kind: _noise(kind) * min(old[kind], new[kind]) for kind in old.keys() & new.keys()}
    if not with_ends:
        name = f"{name} without start-up and exit"
        times = max(before.total_s - before.ends_s, 0), max(after.total_s - after.ends_s, 0)
        # An edit can move the host's work from one side of the first call to the other.
        moved_s = abs(new.get("before_cuda", 0) - old.get("before_cuda", 0))
        noise |= {"before_cuda": moved_s, "start_up": 0, "exit": 0}
    least_s = max(sum(noise.values()), _NOISE["kernel"] * min(times), _LEAST_SHARE * before.total_s)
    verdict = _verdict(times[1] - times[0], least_s) if is_judged else ""
    return Change("total", name, "", *times, 1, 1, verdict)


def _changes(before: _Amounts, after: _Amounts, least_s: float | None) -> list[Change]:
    """Give the largest change first. With no `least_s`, none gets a verdict."""
    changes = []
    for kind, name in before | after:
        old, new = (each.get((kind, name), _Amount()) for each in (before, after))
        noise_s = _noise(kind) * min(old.seconds, new.seconds)
        verdict = (
            "" if least_s is None else _verdict(new.seconds - old.seconds, max(noise_s, least_s))
        )
        times, counts = (old.seconds, new.seconds), (old.count, new.count)
        where = max(new, old, key=lambda amount: amount.seconds).where
        changes.append(Change(kind, name, where, *times, *counts, verdict))
    return sorted(changes, key=lambda change: -abs(change.seconds))


def _noise(kind: str) -> float:
    return _NOISE.get(kind, _NOISE_OF_START_AND_EXIT)


def _verdict(change_s: float, least_s: float) -> str:
    if abs(change_s) <= least_s:
        return ""
    return Verdict.SLOWER if change_s > 0 else Verdict.FASTER


def _outcomes(before: Diagnosis, after: Diagnosis, *, is_per_step: bool) -> Iterator[Outcome]:
    # What is left is counted as if both sides had as many steps.
    scale = (
        before.step.count / after.step.count if is_per_step and before.step and after.step else 1
    )
    old, new = ({x.kind: x for x in reversed(each.findings)} for each in (before, after))
    for kind in dict.fromkeys(each.kind for each in (*before.findings, *after.findings)):
        predicted = _predicted(old[kind], is_per_step=is_per_step) if kind in old else None
        counts = before.occurrences.get(kind, 0), round(after.occurrences.get(kind, 0) * scale)
        if kind == StartUp.kind and before.profile.variables == after.profile.variables:
            # Its cure is a variable. A graph or a second stream only rules that cure out.
            if not counts[0]:
                continue
            counts = counts[0], counts[0]
        yield Outcome(kind, (new | old)[kind].where, *counts, kind in old, kind in new, predicted)


def _predicted(found: Waste, *, is_per_step: bool) -> tuple[float, float, float] | None:
    if not found.saving_s or found.low_s is None or found.high_s is None:
        return None
    scale = (found.step_saving_s or 0) / found.saving_s if is_per_step else 1
    return found.saving_s * scale, found.low_s * scale, found.high_s * scale


def _obstacles(before: Diagnosis, after: Diagnosis) -> Iterator[str]:
    gpus = before.profile.gpu, after.profile.gpu
    if all(gpus) and gpus[0] != gpus[1]:
        yield f"the GPUs differ: {gpus[0]} before, and {gpus[1]} after"
    if before.profile.profiler != after.profile.profiler:
        yield f"{before.profile.profiler} recorded one, and {after.profile.profiler} the other"
    if before.within != after.within:
        yield "only one of them calls cudaProfilerStart"
    for name, side in _named(before, after):
        if side.profile.stopped_early:
            yield f"{name}, recording stopped early"
        if side.profile.status:
            yield f"{name}, the program failed"


def _named(before: Diagnosis, after: Diagnosis) -> tuple[tuple[str, Diagnosis], ...]:
    return ("before", before), ("after", after)


def _have_one_loop(before: Diagnosis, after: Diagnosis) -> bool:
    if not (before.step and after.step):
        return False
    in_step = (
        sum(x.loop_count for x in each.kernels) / each.step.steady
        for each in (before, after)
        if each.step
    )
    return before.step.where == after.step.where or _are_alike(*in_step)


def _launches(diagnosis: Diagnosis) -> float:
    return sum(each.count for each in diagnosis.kernels)


def _are_alike(first: float, second: float) -> bool:
    return abs(first - second) <= max(first / 50, 1)
