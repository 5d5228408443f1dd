"""What a comparison holds, and the rule that turns an interval into a verdict."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from cudacost.analysis.comparison.intervals import Estimate
from cudacost.analysis.comparison.sides import Side
from cudacost.analysis.machines import gpus_differ
from cudacost.model.declarations import Better
from cudacost.model.loads import SUSTAINED
from cudacost.model.records import TIME
from cudacost.model.units import Quantity


class Verdict(StrEnum):
    """In the order that tables list them."""

    FAILED = "failed"
    SLOWER = "slower"
    FASTER = "faster"
    REMOVED = "removed"
    ADDED = "added"
    INCONCLUSIVE = "inconclusive"
    SKIPPED = "skipped"
    SAME = "same"


class Obstacle(StrEnum):
    """Why a case can be neither blamed nor cleared."""

    TIMER = "another timer than the base's"
    MEANING = "a counter that is declared otherwise than in the base"
    ZERO = "a time of zero, which is no measurement"
    UNSOUND = "a time that may leave out some of the work"
    UNCONFIRMED = "a slowdown in the first round that the later ones left open"


@dataclass(frozen=True, slots=True)
class Metric:
    """A time or a counter, as it is judged."""

    name: str
    quantity: Quantity
    better: Better


THE_TIME = Metric(TIME, Quantity.DURATION, Better.LOWER)
SUSTAINED_TIME = Metric(SUSTAINED, Quantity.DURATION, Better.LOWER)


@dataclass(frozen=True, slots=True)
class CaseVerdict:
    """One metric of one case. Only a case that both sides measured has an estimate.

    `base_range` is the largest value of a process of the base over the smallest.
    """

    name: str
    verdict: Verdict
    metric: Metric = THE_TIME
    base: float | None = None
    new: float | None = None
    estimate: Estimate | None = None
    threshold: float | None = None
    processes: tuple[int, int] = (0, 0)
    note: str = ""
    is_newly_failing: bool = False
    is_lost: bool = False
    is_skipped_on_both: bool = False
    is_allowed: bool = False
    owes_to_host: bool = False
    base_range: float = 1.0
    obstacle: Obstacle | None = None

    @property
    def is_regression(self) -> bool:
        """Whether this should stop a merge."""
        return (self.verdict is Verdict.SLOWER and not self.is_allowed) or self.is_newly_failing

    @property
    def worsening(self) -> float:
        """How many times worse it came out. Below 1, it came out better."""
        return self._worse(self.estimate.ratio) if self.estimate else 1.0

    @property
    def could_hide(self) -> float:
        """The largest slowdown that the evidence leaves room for, as a fraction of 1."""
        if self.estimate is None or self.owes_to_host:
            return math.inf
        return max(self._worse(self.estimate.low), self._worse(self.estimate.high), 1) - 1

    @property
    def has_doubled_unjudged(self) -> bool:
        """Whether the median is twice as bad or more, and yet nothing is proved."""
        if self.verdict is not Verdict.INCONCLUSIVE or self.is_allowed or not self.estimate:
            return False
        # A case that runs at two speeds can double its median by the luck of one process.
        if self.base_range >= 2 > self.worsening:
            return False
        return bool(self.base) and self._worse((self.new or 0) / (self.base or 1)) >= 2

    @property
    def speed_up(self) -> Estimate | None:
        """Base over new, where the times can be compared."""
        return self.estimate.inverse() if self.estimate and not self.obstacle else None

    @property
    def remark(self) -> str:
        """All that is said beside the verdict."""
        needs_it = self.verdict in {Verdict.SLOWER, Verdict.INCONCLUSIVE, Verdict.REMOVED}
        return "; ".join(filter(None, ["allowed" * (self.is_allowed and needs_it), self.note]))

    def may_exceed(self, share: float) -> bool:
        """Whether it was measured, and a slowdown of this much that counts is not ruled out."""
        return self.estimate is not None and not self.is_allowed and self.could_hide > share

    def _worse(self, ratio: float) -> float:
        if self.metric.better is Better.LOWER:
            return ratio
        return 1 / ratio if ratio > 0 else math.inf

    @property
    def is_change(self) -> bool:
        """Whether this is called slower or faster."""
        return self.verdict in {Verdict.SLOWER, Verdict.FASTER}


@dataclass(frozen=True, slots=True)
class Policy:
    """What the caller asks of a comparison. `threshold` and `rule_out` are fractions of 1.

    `metrics` are judged besides the usual, each with its better direction if the caller gave one.
    """

    threshold: float | None = None
    metrics: Mapping[str, Better | None] = field(default_factory=dict)
    allowed: tuple[re.Pattern[str], ...] = ()
    rule_out: float | None = None

    def allows(self, name: str) -> bool:
        """Whether a slowdown in this case, or its removal, is accepted."""
        return any(pattern.search(name) for pattern in self.allowed)


@dataclass(frozen=True)
class Comparison:
    """One side against the base."""

    base: Side
    new: Side
    findings: tuple[CaseVerdict, ...]
    policy: Policy

    @property
    def has_other_gpus(self) -> bool:
        """Whether the sides name different models of GPU."""
        return gpus_differ(self.base.contexts, self.new.contexts)

    @property
    def by_importance(self) -> list[CaseVerdict]:
        """Failures and changes first, and under each verdict the largest first."""

        def place(finding: CaseVerdict) -> tuple[bool, int, float]:
            sizes = {Verdict.FASTER: finding.worsening, Verdict.SAME: 0}
            size = sizes.get(finding.verdict, -finding.worsening)
            return finding.is_skipped_on_both, list(Verdict).index(finding.verdict), size

        return sorted(self.findings, key=place)

    @cached_property
    def times(self) -> Mapping[str, CaseVerdict]:
        """The finding about each case's time, by the case's name."""
        return {each.name: each for each in self.findings if each.metric == THE_TIME}


def sides_of(comparisons: Sequence[Comparison]) -> list[Side]:
    """Give the base, and then each side that is set against it."""
    return [comparisons[0].base, *(each.new for each in comparisons)]


def no_speed_up(finding: CaseVerdict) -> str:
    """Say why there is no speed-up, unless it is the base that has no time."""
    if finding.obstacle:
        words = {Obstacle.TIMER: "another timer", Obstacle.ZERO: "no time"}
        return words.get(finding.obstacle, "not sound")
    if finding.verdict is Verdict.REMOVED:
        return "not run"
    return "" if finding.new is not None else str(finding.verdict)


def verdict_of(estimate: Estimate, threshold: float, better: Better = Better.LOWER) -> Verdict:
    """Call a change only if it is both certain and large enough. `slower` means worse."""
    rise, fall = Verdict.SLOWER, Verdict.FASTER
    if better is Better.HIGHER:
        rise, fall = fall, rise
    limit = 1 + threshold
    if estimate.low > 1 and estimate.ratio > limit:
        return rise
    if estimate.high < 1 and estimate.ratio < 1 / limit:
        return fall
    if 1 / limit <= estimate.low and estimate.high <= limit:
        return Verdict.SAME
    return Verdict.INCONCLUSIVE
