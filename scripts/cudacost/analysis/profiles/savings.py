"""What each cure saves once those that save more have been made, so that none is counted twice."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from cudacost.analysis.profiles.patterns import Patterns
from cudacost.analysis.profiles.stretches import Stretch
from cudacost.analysis.profiles.waste import UNKNOWN_PLACE, Cure, Scenario, Waste, top_places
from cudacost.formats.profiles.price_cases import command_for
from cudacost.model.profiles import Floats, Integers, Prices
from cudacost.model.units import format_time

# Host times move this much from one process to the next, and so do prices.
_SWING = 1.3
_LEAST_SHARE = 0.01
# A short profile is mostly set-up, and the user's real run is mostly steps.
_LEAST_SHARE_OF_STEP = 0.05
# PyTorch and CuPy take 5 to 50 µs from one operation to the next.
_FRAMEWORK_DISPATCH_S = 100e-6


@dataclass(frozen=True, slots=True)
class _State:
    """Every stretch after some cures."""

    scenarios: Sequence[Scenario]
    replayed: Sequence[Floats]
    calls_by_place: Floats
    changed: Sequence[Integers] = ()

    @property
    def seconds(self) -> Floats:
        """Of the whole, and of the loop."""
        return sum(self.replayed, np.zeros(2))

    def after(self, cure: Cure) -> "_State":
        scenarios, replayed = list(self.scenarios), list(self.replayed)
        counts, changed = np.zeros_like(self.calls_by_place), []
        for index, before in enumerate(self.scenarios):
            cured, stretch = cure.apply(before), before.stretch
            np.add.at(counts, stretch.calls.place[cured.changed], stretch.weight)
            changed.append(stretch.part.start + np.flatnonzero(cured.changed))
            if cured.timeline.differs_from(before.timeline):
                replayed[index] = stretch.weight * stretch.seconds_of(cured.timeline)
            gone = before.gone | cured.removed
            scenarios[index] = replace(before, timeline=cured.timeline, gone=gone)
        return _State(scenarios, replayed, counts, changed)


def savings_of(
    cures: Sequence[Cure], patterns: Patterns, stretches: Sequence[Stretch], untraced_s: float
) -> Iterator[Waste]:
    """A saving that cannot be predicted is left out, and no other saving builds on that cure."""
    uncured = list(_uncured(patterns, stretches))
    unsure = {cure: remedy for cure in cures if (remedy := _remedy(cure))}
    sure = [cure for cure in cures if cure not in unsure]
    yield from _in_turn(sure, patterns, uncured, untraced_s)
    for cure, remedy in unsure.items():
        for found in _in_turn([cure], patterns, uncured, untraced_s, is_priced=False):
            yield replace(found, advice=f"{found.advice} {remedy}")


def _remedy(cure: Cure) -> str:
    """Say how to get a saving that another profiler's trace does not support."""
    if (foreign := cure.profile.foreign) is None:
        return ""
    if cure.needs_own_tracer:
        return "For a saving, record the program with `cudacost profile -- PROGRAM`."
    if missing := cure.prices_needed() & foreign.unpriced:
        command = command_for(missing)
        return f"For a saving, run `{command}` on that machine, and add `--prices machine.json`."
    return ""


def _in_turn(
    cures: Sequence[Cure],
    patterns: Patterns,
    uncured: Sequence[_State],
    untraced_s: float,
    *,
    is_priced: bool = True,
) -> Iterator[Waste]:
    """Make the cure that saves the most, again and again, while one is worth making."""
    state, *others = uncured
    least_s, least_in_loop_s = _LEAST_SHARE * untraced_s, _LEAST_SHARE_OF_STEP * state.seconds[1]
    left, alone, made = list(cures), dict[Cure, float](), list[Cure]()
    stake_s, longer_s = math.inf, float(others[-1].seconds[0] - state.seconds[0])
    while left:
        tried = {cure: state.after(cure) for cure in left}
        gains = {cure: _saved(state, after, cure) for cure, after in tried.items()}
        in_loop = {cure: state.seconds[1] - after.seconds[1] for cure, after in tried.items()}
        alone = alone or gains
        worthwhile = [
            cure
            for cure, gain in gains.items()
            if gain > least_s or (gain > least_s / 10 and in_loop[cure] > least_in_loop_s > 0)
        ] or [cure for cure in left if cure.is_shown_anyway]
        if not worthwhile:
            break
        best = max(worthwhile, key=gains.__getitem__)
        cured = [each.after(best) for each in others]
        ends = [gains[best], *(_saved(*pair, best) for pair in zip(others, cured, strict=True))]
        # A cure that an earlier one has made possible must not rank above it.
        stake_s = min(stake_s, gains[best])
        found = _finding(best, tried[best], stake_s)
        if patterns.profile.prices and is_priced:
            steps = patterns.loop.steady if patterns.loop else 0
            # Less is the rounding of the replay's sums.
            is_in_steps = steps and in_loop[best] > 1e-6 * state.seconds[0]
            yield replace(
                found,
                advice=found.advice + _proviso(made, gains[best], alone[best]) + _once(best, state),
                saving_s=gains[best],
                low_s=max(min(ends), 0) * (1 - best.margin),
                high_s=min(max(ends) * (1 + best.margin), untraced_s + longer_s),
                step_saving_s=float(in_loop[best] / steps) if is_in_steps else None,
            )
        else:
            yield found
        state, others = tried[best], cured
        left.remove(best)
        made.append(best)


def _finding(cure: Cure, cured: _State, stake_s: float) -> Waste:
    weights = counts = cured.calls_by_place
    calls = np.concatenate(cured.changed)
    if (chosen := cure.counted) is not None:
        calls = np.flatnonzero(chosen)
        at, took = cure.profile.calls.place[chosen], cure.weights()[chosen]
        counts = np.bincount(at, minlength=len(counts)).astype(float)
        weights = np.bincount(at, took + 1, minlength=len(counts)).astype(float)
    places, count = top_places(cure.profile, counts, weights), cure.count(round(counts.sum()))
    if cure.where or count != round(counts.sum()):
        places = ((cure.where or places[0][0], count),)
    what, advice = cure.describe(count)
    where = places[0][0] if places else UNKNOWN_PLACE
    return Waste(
        cure.kind, what, count, where, advice, stake_s, places=places, label=cure.label, calls=calls
    )


def _proviso(made: Sequence[Cure], saving_s: float, alone_s: float) -> str:
    """Name the earlier cures, if the saving depends on them."""
    given = " and ".join(each.label for each in made if each.kind != "start_up")
    if not given or math.isclose(saving_s, alone_s, rel_tol=0.2):
        return ""
    alone = format_time(alone_s) if alone_s > 1e-6 else "nothing"
    return f" This saving assumes that the {given} are cured; alone, it saves {alone}."


def _saved(before: _State, after: _State, cure: Cure) -> float:
    cost_s = 0 if cure.profile.is_excerpt else cure.cost_s(after.scenarios[0].prices)
    return float(before.seconds[0] - after.seconds[0] - cost_s)


def _once(cure: Cure, state: _State) -> str:
    if not (cure.profile.is_excerpt and (cost_s := cure.cost_s(state.scenarios[0].prices))):
        return ""
    return f" That costs about {format_time(cost_s)} once, which is not deducted."


def _uncured(patterns: Patterns, stretches: Sequence[Stretch]) -> Iterator[_State]:
    """Give the run under the likely assumptions, the worst and the best."""
    likely = patterns.profile.prices or Prices()
    dispatch_s = _FRAMEWORK_DISPATCH_S if patterns.is_python else likely.launch
    timelines = zip(*((each.untraced, *each.bounds) for each in stretches), strict=True)
    factors = (1, 1), (_SWING, 1 / 4), (1 / _SWING, 4)
    for (factor, dispatch_factor), untraced in zip(factors, timelines, strict=True):
        prices = Prices(*(price * factor for price in astuple(likely)))
        assumed = prices, dispatch_s * dispatch_factor
        pairs = list(zip(stretches, untraced, strict=True))
        scenarios = [
            Scenario(each, *assumed, timeline, np.zeros(len(each.calls), bool))
            for each, timeline in pairs
        ]
        replayed = [
            x.weight * (x.seconds if timeline is x.untraced else x.seconds_of(timeline))
            for x, timeline in pairs
        ]
        yield _State(scenarios, replayed, np.zeros(len(patterns.profile.places)))
