"""One GPU model's speed-ups over another, and what they amount to."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from statistics import median

from cudacost.analysis.comparison.findings import Comparison
from cudacost.analysis.comparison.intervals import Estimate
from cudacost.analysis.comparison.noise import host_part
from cudacost.analysis.findings.compute import arithmetic_name
from cudacost.analysis.findings.finding import Finding, Kind
from cudacost.analysis.machines import CARD_ALLOWANCE
from cudacost.analysis.results import Result
from cudacost.analysis.spread import ratio_of
from cudacost.model.declarations import Dependence
from cudacost.model.loads import JOULES
from cudacost.model.marks import spoiling_marks
from cudacost.model.records import Case
from cudacost.model.text import counted
from cudacost.model.units import times


class Scope(Enum):
    """What a case's time depends on, in the order that the page shows them."""

    GPU = auto()
    UNDECLARED = auto()
    HOST = auto()


_NOUNS = {Scope.GPU: "GPU-only case", Scope.UNDECLARED: "undeclared case"}


@dataclass(frozen=True, slots=True)
class SpeedUp:
    """How many times faster one of the base's results is on the other GPU."""

    base: Result
    estimate: Estimate
    scope: Scope

    @property
    def ratio(self) -> float:
        """The base's time over the other's."""
        return self.estimate.ratio

    @property
    def is_faster(self) -> bool:
        """Whether it gains more than another card of the same model might."""
        return self.estimate.low > CARD_ALLOWANCE

    @property
    def is_slower(self) -> bool:
        """Whether it loses more than another card of the same model might."""
        return self.estimate.high < 1 / CARD_ALLOWANCE


def speed_ups(comparison: Comparison) -> list[SpeedUp]:
    """Give those of the cases that both sides measured undisturbed, with one timer.

    The `timer/` family measures the clocks, and no work.
    """
    base, new, found = comparison.base, comparison.new, []
    for name, finding in comparison.times.items():
        if (estimate := finding.speed_up) and 0 < estimate.ratio < math.inf:
            cases = base.cases[name], new.cases[name]
            is_of_timer = cases[0].declaration.is_built_in and name.startswith("timer/")
            if not is_of_timer and not any(spoiling_marks(case.summary) for case in cases):
                found.append(SpeedUp(Result(base.runs[0], cases[0]), estimate, scope_of(*cases)))
    return found


def scope_of(*cases: Case) -> Scope:
    """Take a time for the GPU's own only if every side says that it is."""
    if any(map(host_part, cases)):
        return Scope.HOST
    return Scope.GPU if all(case.timer for case in cases) else Scope.UNDECLARED


def span_of(found: list[SpeedUp]) -> str:
    """Give `1.09× to 1.46×`, or one ratio where they are alike."""
    return _span([each.ratio for each in found])


def _span(ratios: list[float]) -> str:
    return " to ".join(dict.fromkeys([times(min(ratios)), times(max(ratios))]))


def findings_between(comparison: Comparison, found: list[SpeedUp]) -> Iterator[Finding]:
    """Say where the new side is faster, slower or neither, and what the host has a part in."""
    for scope, noun in _NOUNS.items():
        own = [each for each in found if each.scope is scope]
        yield from _differences(comparison, own, counted(len(own), noun))
    yield from _arithmetic(comparison, found)
    yield from _work_per_joule(comparison, found)
    if hosted := [each for each in found if each.scope is Scope.HOST]:
        yield _host(comparison, hosted)


def _differences(comparison: Comparison, found: list[SpeedUp], whole: str) -> Iterator[Finding]:
    new, base = comparison.new.label, comparison.base.label
    if faster := [each for each in found if each.is_faster]:
        best = max(faster, key=lambda each: each.ratio).base.case.name
        headline = f"{new} is faster than {base} in {len(faster)} of {whole}: {span_of(faster)}"
        yield _card("faster", Kind.GAIN, faster, headline, f"It gains most in {best}.")
    if slower := [each for each in found if each.is_slower]:
        worst = min(slower, key=lambda each: each.ratio).base.case.name
        headline = f"{new} is slower than {base} in {len(slower)} of {whole}: {span_of(slower)}"
        yield _card("slower", Kind.TRAP, slower, headline, f"It loses most in {worst}.")
    if rest := [each for each in found if not (each.is_faster or each.is_slower)]:
        headline = f"{new} shows no clear difference in {len(rest)} of {whole}: {span_of(rest)}"
        reason = (
            f"No gap of more than {CARD_ALLOWANCE - 1:.0%} is proved, "
            "and that much is allowed between two cards of one model."
        )
        yield _card("unclear", Kind.FACT, rest, headline, reason)


def _arithmetic(comparison: Comparison, found: list[SpeedUp]) -> Iterator[Finding]:
    if ceilings := [each for each in found if arithmetic_name(each.base.case)]:
        headline = f"{comparison.new.label} computes at {span_of(ceilings)} the rate, in bursts"
        each = "; ".join(f"{arithmetic_name(x.base.case)}, {times(x.ratio)}" for x in ceilings)
        yield _card("arithmetic", Kind.FACT, ceilings, headline, f"By type: {each}.")


def _work_per_joule(comparison: Comparison, found: list[SpeedUp]) -> Iterator[Finding]:
    """A case does the same work on both, so that is the ratio of its energies."""
    ratios = {}
    for case in (each.base.case for each in found if each.scope is Scope.GPU):
        before, after = case.values(JOULES), comparison.new.cases[case.name].values(JOULES)
        if before and after and min(*before, *after) > 0:
            ratios[case.name] = ratio_of(after, before, [case], JOULES).ratio
    if not ratios:
        return
    most, span = max(ratios, key=ratios.__getitem__), _span([*ratios.values()])
    headline = (
        f"{comparison.new.label} does {span} the work for a joule, in "
        f"{counted(len(ratios), 'case')} under steady load"
    )
    action = f"It does best in {most}. The energy is the whole card's."
    number = times(median(ratios.values()))
    yield Finding("gpus energy", Kind.FACT, number, headline, action, tag="per joule")


def _host(comparison: Comparison, found: list[SpeedUp]) -> Finding:
    headline = (
        f"{comparison.new.label} and its host run {counted(len(found), 'host-dependent case')} "
        f"at {span_of(found)} the speed"
    )
    reason = "These compare two whole machines, and not their GPUs."
    if cpu := [each for each in found if each.base.case.declaration.dependence is Dependence.CPU]:
        reason += f" The CPU alone, in {len(cpu)} of them, runs at {span_of(cpu)}."
    return _card("host", Kind.FACT, found, headline, reason)


def _card(tag: str, kind: Kind, found: list[SpeedUp], headline: str, action: str) -> Finding:
    number = times(median(each.ratio for each in found))
    return Finding(f"gpus {tag}", kind, number, headline, action, tag=tag)
