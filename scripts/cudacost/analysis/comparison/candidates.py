"""Judging functions that took turns in one process against the first of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from cudacost.analysis.comparison.findings import Verdict, verdict_of
from cudacost.analysis.comparison.noise import noise_of
from cudacost.analysis.spread import ratio_of
from cudacost.model.proofs import advice_for, assurance, is_verified
from cudacost.model.records import TIME, Case, Status

BASELINE = "baseline"


@dataclass(frozen=True, slots=True)
class Candidate:
    """`speedup` is the baseline's time over this one's, and lies between `low` and `high`."""

    case: Case
    verdict: str
    speedup: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def seconds(self) -> float | None:
        """The median over the rounds. A function that failed has none."""
        return self.case.value()

    @property
    def verified(self) -> bool:
        """Whether each call matched the reference."""
        return is_verified(self.case)

    @property
    def message(self) -> str:
        """Why it failed or was skipped, or else how far it is verified."""
        parts = self.case.summary.message or assurance(self.case), advice_for(self.case)
        return ": ".join(filter(None, parts))


def judge_candidates(cases: Sequence[Case]) -> dict[str, Candidate]:
    """Take a repetition for each round. All the intervals share one risk."""
    base, *others = cases
    judged = {case.name: _judged(base, case, len(others)) for case in others}
    return {base.name: Candidate(base, BASELINE, 1.0), **judged}


def _judged(base: Case, case: Case, choices: int) -> Candidate:
    if case.status is not Status.OK:
        return Candidate(case, Verdict(case.status).value)
    found = ratio_of(base.values(), case.values(), [base, case], choices=choices)
    threshold = max(noise_of(each, TIME).threshold for each in (base, case))
    faster = found.inverse()
    return Candidate(
        case, verdict_of(found, threshold).value, faster.ratio, faster.low, faster.high
    )
