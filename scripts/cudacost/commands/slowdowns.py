"""Naming the line behind each slowdown that `ab` has found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cudacost.analysis.comparison.findings import THE_TIME, CaseVerdict, Comparison, Verdict
from cudacost.analysis.explanations.explain import ExplainedCase, new_finding
from cudacost.model.errors import CudacostError
from cudacost.model.messages import say
from cudacost.model.text import counted
from cudacost.running.explaining import explain_cases
from cudacost.running.runner import Runner

_MOST_CASES = 10


def with_lines(comparison: Comparison, base: Runner, new: Runner) -> Comparison:
    """Explain the slowest cases on both sides. No verdict changes, whatever goes wrong."""
    sides = comparison.base, comparison.new
    names = [
        each.name
        for each in comparison.by_importance
        if _is_slower(each) and all(side.cases[each.name].kernel_facts for side in sides)
    ][:_MOST_CASES]
    if not names:
        return comparison
    say(f"explaining {counted(len(names), 'slower case')}")
    before, after = _explained(base, names), _explained(new, names)

    def noted(finding: CaseVerdict) -> CaseVerdict:
        if not (_is_slower(finding) and finding.name in before.keys() & after.keys()):
            return finding
        reason = new_finding(before[finding.name], after[finding.name])
        return replace(finding, note="; ".join(filter(None, [finding.note, reason])))

    return replace(comparison, findings=tuple(map(noted, comparison.findings)))


def _is_slower(finding: CaseVerdict) -> bool:
    return finding.verdict is Verdict.SLOWER and finding.metric == THE_TIME


def _explained(runner: Runner, names: Sequence[str]) -> Mapping[str, ExplainedCase]:
    found: dict[str, ExplainedCase] = {}
    for binary in runner.binaries:
        try:
            found |= {x.name: x for x in explain_cases(replace(runner, binaries=[binary]), names)}
        except CudacostError as error:
            say(f"not explained: {error or binary.name}")
    return found
