"""From sides to findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cudacost.analysis.comparison.evidence import Evidence
from cudacost.analysis.comparison.findings import (
    SUSTAINED_TIME,
    CaseVerdict,
    Comparison,
    Metric,
    Obstacle,
    Policy,
    Verdict,
    verdict_of,
)
from cudacost.analysis.comparison.intervals import FAMILY_RISK
from cudacost.analysis.comparison.pairs import Pair, measured_part, pairs_of
from cudacost.analysis.comparison.sides import Side
from cudacost.analysis.explanations.changes import kernel_changes
from cudacost.model.declarations import Better
from cudacost.model.errors import CudacostError
from cudacost.model.loads import SUSTAINED, burst_note
from cudacost.model.metrics import TIMERS, TIMES
from cudacost.model.proofs import VERIFIED, assurance, is_verified
from cudacost.model.records import CPU_TIME, TIME, Case, Status
from cudacost.model.units import Quantity

_VERIFIED = Metric(VERIFIED, Quantity.NUMBER, Better.HIGHER)
_DEFAULT_POLICY = Policy()


def check_metrics(base: Side, policy: Policy) -> None:
    """Refuse a metric that the base lacks, since a gate on it could never fail."""
    known = {name for case in base.cases.values() for name in case.summary.metrics}
    for metric in policy.metrics:
        if known and all(case.value(metric) is None for case in base.cases.values()):
            raise CudacostError(
                f"--metric {metric}: no case of {base.label} has it; "
                f"try {', '.join(sorted({*known, CPU_TIME} - {metric}))}"
            )


def compare_sides(
    base: Side, others: Sequence[Side], policy: Policy = _DEFAULT_POLICY
) -> list[Comparison]:
    """Judge each side against the base. All of their intervals share one risk."""
    pairs = (pair for new in others for pair in pairs_of(base, new, policy.metrics).values())
    risk = FAMILY_RISK / max(sum(len(pair.metrics) for pair in pairs), 1)
    return [judge(base, new, policy, risk) for new in others]


def judge(base: Side, new: Side, policy: Policy, risk: float) -> Comparison:
    """Judge one side, with the given risk for each interval."""
    pairs = pairs_of(base, new, policy.metrics)
    evidence = Evidence(base, new, pairs.values(), risk)
    findings = []
    for name in {**base.cases, **new.cases}:
        if (pair := pairs.get(name)) is None:
            findings.append(_unmeasured(name, base.cases.get(name), new.cases.get(name), policy))
            continue
        findings += (
            _incomparable(pair, metric, policy) or _measured(pair, metric, policy, evidence)
            for metric in pair.metrics
        )
        findings += (*_lost_check(pair), *_one_sided_load(pair))
    return Comparison(base, new, tuple(findings), policy)


def _incomparable(pair: Pair, metric: Metric, policy: Policy) -> CaseVerdict | None:
    before, after = pair.before.value(metric.name), pair.after.value(metric.name)
    finding = CaseVerdict(pair.before.name, Verdict.INCONCLUSIVE, metric, before, after)
    if after is None:
        return replace(finding, verdict=Verdict.REMOVED, note="no longer reported", is_lost=True)
    if metric.name in TIMES and 0 in pair.before.values(metric.name):
        # Otherwise nothing could accept the change that repairs the benchmark.
        obstacle = None if policy.allows(finding.name) else Obstacle.ZERO
        return replace(finding, note="a time of zero in the base", obstacle=obstacle)
    if metric.name in TIMES and 0 in pair.after.values(metric.name):
        return replace(finding, note="a time of zero", obstacle=Obstacle.ZERO)
    if metric.name == CPU_TIME and pair.common_timer:
        return replace(finding, note="different statistics", obstacle=Obstacle.TIMER)
    if metric.quantity.is_timed and len(pair.timers) > 1:
        note = f"different timers: {' and '.join(pair.timers)}"
        return replace(finding, note=note, obstacle=Obstacle.TIMER)
    if pair.is_redeclared(metric.name):
        return replace(finding, note="another unit or direction", obstacle=Obstacle.MEANING)
    return None


def _lost_check(pair: Pair) -> Iterator[CaseVerdict]:
    if is_verified(pair.before) and not is_verified(pair.after):
        note = "its result is no longer verified"
        yield CaseVerdict(pair.before.name, Verdict.REMOVED, _VERIFIED, 1, note=note, is_lost=True)


def _one_sided_load(pair: Pair) -> Iterator[CaseVerdict]:
    before, after = pair.before.value(SUSTAINED), pair.after.value(SUSTAINED)
    if bool(before) != bool(after) and all(each.name != SUSTAINED for each in pair.metrics):
        note = f"not judged: only the {'base' if before else 'new side'} ran under steady load"
        yield CaseVerdict(
            pair.before.name, Verdict.INCONCLUSIVE, SUSTAINED_TIME, before, after, note=note
        )


def _measured(pair: Pair, metric: Metric, policy: Policy, evidence: Evidence) -> CaseVerdict:
    before, after = pair.before, pair.after
    limit = evidence.noise(pair, metric).threshold if policy.threshold is None else policy.threshold
    found = evidence.interval(pair, metric)
    marks = dict.fromkeys((*before.summary.disturbances, *after.summary.disturbances))
    notes = [f"disturbed: {', '.join(marks)}"] if marks else []
    if pair.common_timer and metric.name == TIME:
        notes.append(f"both timed by {TIMERS[pair.common_timer].words}")
    if metric.name == TIME:
        notes += filter(None, [burst_note(after), assurance(after)])
    verdict = verdict_of(found, limit, metric.better)
    if metric.name == TIME and verdict in {Verdict.SLOWER, Verdict.FASTER}:
        notes += filter(None, [kernel_changes(before.kernel_facts, after.kernel_facts)])
    values = before.values(metric.name)
    finding = CaseVerdict(
        before.name,
        verdict,
        metric,
        base=before.value(metric.name),
        new=after.value(metric.name),
        estimate=found,
        threshold=limit,
        base_range=max(values) / min(values) if min(values) > 0 else 1.0,
        processes=(len(values), len(after.values(metric.name))),
        note="; ".join(notes),
        is_allowed=policy.allows(before.name),
    )
    if excuse := evidence.excuse(pair, metric):
        # The other host could explain all of a change, so stretch the interval to reach 1.
        return replace(
            finding,
            verdict=Verdict.INCONCLUSIVE,
            estimate=replace(found, low=min(found.low, 1.0), high=max(found.high, 1.0)),
            note=f"{excuse}, on different hosts",
            owes_to_host=True,
        )
    # No base makes an impossible rate possible.
    old_flaws = _flaws(before) - {"above_peak"}
    flaws = _flaws(after) - old_flaws if metric.quantity.is_timed else set()
    if flaws and finding.verdict is not Verdict.SLOWER:
        which = "both sides are" if flaws <= _flaws(before) else "only the new side is"
        note = f"{which} marked {' and '.join(sorted(flaws))}"
        return replace(
            finding,
            verdict=Verdict.INCONCLUSIVE,
            estimate=None,
            note=note,
            obstacle=Obstacle.UNSOUND,
        )
    return finding


def _flaws(case: Case) -> set[str]:
    """Give the marks which say that work may have escaped the timer."""
    marks = {"above_peak", "host_bound"}.intersection(case.summary.disturbances)
    return marks | {"streams=unchecked"} if case.tags.get("streams") == "unchecked" else marks


def _unmeasured(name: str, before: Case | None, after: Case | None, policy: Policy) -> CaseVerdict:
    was, value = (before.status, before.value()) if before else (None, None)
    had_time, has_time = (
        case is not None and measured_part(case).status is Status.OK for case in (before, after)
    )
    if after is None:
        is_allowed = policy.allows(name)
        is_lost = was is not Status.SKIPPED and not is_allowed
        return CaseVerdict(
            name, Verdict.REMOVED, base=value, is_lost=is_lost, is_allowed=is_allowed
        )
    if after.status is Status.FAILED:
        again = "also in the base: " if was is Status.FAILED else ""
        verdict, note = Verdict.FAILED, again + after.summary.message
    elif after.status is Status.SKIPPED:
        verdict, note = Verdict.SKIPPED, after.summary.message
    elif before and was is Status.SKIPPED:
        verdict, note = Verdict.SKIPPED, f"in the base: {before.summary.message}"
    else:
        verdict, note = Verdict.ADDED, "failed in the base" if before else ""
    return CaseVerdict(
        name,
        verdict,
        base=value,
        new=after.value(),
        note=note,
        is_newly_failing=verdict is Verdict.FAILED
        and (was is not Status.FAILED or (had_time and not has_time)),
        is_lost=(was in {Status.OK, Status.FAILED} and verdict is Verdict.SKIPPED)
        or (was is Status.FAILED and had_time),
        is_skipped_on_both=was is Status.SKIPPED and after.status is was,
    )
