"""One case as both sides measured it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cudacost.analysis.comparison.findings import SUSTAINED_TIME, THE_TIME, Metric
from cudacost.analysis.comparison.sides import Side
from cudacost.model.declarations import Better
from cudacost.model.errors import CudacostError
from cudacost.model.loads import SUSTAINED, load_seconds, time_after
from cudacost.model.metrics import TIMERS, better_of, directions_of, quantity_of
from cudacost.model.records import TIME, Case, Repetition, Status


@dataclass(frozen=True)
class Pair:
    """A case of the base, the same case of the new side, and the metrics that were asked for.

    `common_timer` is set where the sides' own timers differ, and both hold this one's time too.
    """

    before: Case
    after: Case
    asked: Mapping[str, Better | None]
    common_timer: str = ""

    @property
    def declaring(self) -> Case:
        """The side whose word counts: the new one, unless only the base vouches for itself."""
        return self.declared[-1]

    @property
    def declared(self) -> list[Case]:
        """The sides that vouch for what they are, or else the new one."""
        return [x for x in (self.before, self.after) if x.declaration.is_stated] or [self.after]

    @cached_property
    def timers(self) -> tuple[str, ...]:
        """Each timer behind a time of either side, the base's first."""
        return tuple(
            dict.fromkeys(
                each.tags.get("timer", "unnamed")
                for case in (self.before, self.after)
                for each in case.repetitions
                if each.status is Status.OK
            )
        )

    @cached_property
    def metrics(self) -> list[Metric]:
        """The time and the judged counters that the base has.

        A change cannot pass by deleting the declaration of a counter that it makes worse.
        """
        declared = {
            name: Metric(name, quantity_of(case, name), better)
            for case in (self.before, self.after, self.declaring)
            for name, better in directions_of(case).items()
        }
        if all(case.value(SUSTAINED) for case in (self.before, self.after)):
            declared.setdefault(SUSTAINED, SUSTAINED_TIME)
        held = (x for x in {**self.asked, **declared} if self.before.value(x) is not None)
        counters = (self._asked(x) if x in self.asked else declared[x] for x in held)
        return [THE_TIME, *(each for each in counters if each.name != TIME)]

    def is_redeclared(self, counter: str) -> bool:
        """Whether the sides give a counter different units or directions."""
        meanings = {
            (quantity_of(case, counter), directions_of(case)[counter])
            for case in self.declared
            if counter in directions_of(case)
        }
        return len(meanings) > 1

    def _asked(self, name: str) -> Metric:
        cases = (self.declaring, self.after, self.before)
        case = next((each for each in cases if better_of(each, name)), self.declaring)
        better = settled_direction(name, better_of(case, name), self.asked[name])
        return Metric(name, quantity_of(case, name), better)


def settled_direction(metric: str, known: Better | None, asked: Better | None) -> Better:
    """Give the way in which a metric improves. A guess could pass a regression as a gain."""
    if known and asked and known is not asked:
        raise CudacostError(f"--metric {metric}:{asked}: the files say that {known} is better")
    if better := known or asked:
        return better
    raise CudacostError(
        f"--metric {metric}: the files do not say which way is better; "
        f"write {metric}:higher or {metric}:lower"
    )


def pairs_of(base: Side, new: Side, asked: Mapping[str, Better | None]) -> dict[str, Pair]:
    """Give the cases that both sides measured. A failure in the base spoils only its process."""
    pairs = (
        Pair(measured_part(case), new.cases[name], asked)
        for name, case in base.cases.items()
        if name in new.cases
    )
    measured = (pair for pair in pairs if pair.before.status is pair.after.status is Status.OK)
    return {pair.before.name: _under_load(_on_common_timer(pair)) for pair in measured}


def _under_load(pair: Pair) -> Pair:
    """Fill in `sustained_s` where a process did not slow, to catch a case that begins to."""
    cases = pair.before, pair.after
    if not any(case.value(SUSTAINED) for case in cases):
        return pair
    loads = {load_seconds(each.metrics) for case in cases for each in case.repetitions} - {0}

    def filled(each: Repetition) -> Repetition:
        # The time changes with the length of the load, so unlike loads meet at the shortest.
        own = each.metrics.get(SUSTAINED) if len(loads) == 1 else None
        steady = own or time_after(min(loads, default=0), each.metrics)
        return replace(each, metrics={**each.metrics, SUSTAINED: steady}) if steady else each

    before, after = (replace(x, repetitions=tuple(map(filled, x.repetitions))) for x in cases)
    return replace(pair, before=before, after=after)


def _on_common_timer(pair: Pair) -> Pair:
    if len(pair.timers) == 1:
        return pair
    measured = [x for x in (*pair.before.repetitions, *pair.after.repetitions) if x.metrics]
    timer = next((name for name in TIMERS if all(name in _times(each) for each in measured)), None)
    if timer is None:
        return pair

    def retimed(each: Repetition) -> Repetition:
        label = each.label.replace(f"timer={each.tags['timer']}", f"timer={timer}")
        return replace(each, metrics={**each.metrics, TIME: _times(each)[timer]}, label=label)

    before, after = (
        replace(case, repetitions=tuple(retimed(x) for x in case.repetitions if x.metrics))
        for case in (pair.before, pair.after)
    )
    return Pair(before, after, pair.asked, timer)


def _times(repetition: Repetition) -> Mapping[str, float]:
    """Give the time by each timer that the repetition holds."""
    own = repetition.tags.get("timer", "")
    counters = {own: TIME, **TIMERS[own].others} if own in TIMERS else {}
    return {
        timer: repetition.metrics[x] for timer, x in counters.items() if x in repetition.metrics
    }


def measured_part(case: Case) -> Case:
    """Leave out the processes in which a case failed, unless none measured it."""
    measured = tuple(each for each in case.repetitions if each.status is Status.OK)
    return (
        replace(case, repetitions=measured) if measured and case.status is Status.FAILED else case
    )
