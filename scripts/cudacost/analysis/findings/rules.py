"""Every rule, and the order of their findings."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from cudacost.analysis.findings import (
    calls,
    compute,
    copies,
    health,
    hierarchy,
    memory,
    ratings,
    row_sum,
)
from cudacost.analysis.findings.finding import Finding, Kind
from cudacost.analysis.findings.measured import Measured
from cudacost.model.metrics import gpu_timers_of
from cudacost.model.records import Run

_Rule = Callable[[Measured], Iterator[Finding]]

_FOR_ANY_FILE: tuple[_Rule, ...] = (health.failures, health.doubts)
# Within a kind, what concerns most programs comes first.
_FOR_OUR_FILES: tuple[_Rule, ...] = (
    calls.cold_start,
    ratings.slow_memory,
    ratings.host_link,
    compute.power_limit,
    memory.stranded_memory,
    memory.retained_pool,
    copies.pinned_memory,
    calls.graphs,
    copies.peer_copies,
    copies.pipelining,
    calls.one_connection,
    row_sum.suggested_block,
    row_sum.libraries,
    row_sum.crossover,
    compute.ceilings,
    hierarchy.levels,
    hierarchy.in_flight,
)


def findings_of(run: Run) -> list[Finding]:
    """Give the run's findings, trouble first."""
    # The GPU's timers differ by microseconds on the same work, so a rule sees one at a time.
    timers = Counter(timer for case in run.cases for timer in sorted(gpu_timers_of(case)))
    views = [Measured(run, timer) for timer, _ in timers.most_common()] or [Measured(run, "")]
    rules = _FOR_ANY_FILE + (_FOR_OUR_FILES if run.context.is_ours else ())
    found = [finding for rule in rules for finding in _first_found(rule, views)]
    return sorted(found, key=lambda finding: list(Kind).index(finding.kind))


def _first_found(rule: _Rule, views: Sequence[Measured]) -> list[Finding]:
    return next((found for view in views if (found := list(rule(view)))), [])
