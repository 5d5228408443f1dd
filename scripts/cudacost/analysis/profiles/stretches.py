"""The stretches of a profile that are replayed, with tracing's own cost taken out."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.batches import paced
from cudacost.analysis.profiles.intervals import Cover
from cudacost.analysis.profiles.patterns import Patterns
from cudacost.analysis.profiles.timeline import NOTHING, Timeline, timeline_of
from cudacost.model.profiles import (
    NANOSECOND,
    WORK_OPS,
    Activity,
    Calls,
    Floats,
    Integers,
    Mask,
    Prices,
    Spans,
)

MOST_REPLAYED = 300_000
_STRETCH = 10_000
# Another profiler's cost is not measured in its run, and may be this many times our estimate.
_TRACING_ERRORS = (2, 1 / 2)


@dataclass(frozen=True)
class Stretch:
    """Some consecutive calls, which stand for `weight` times their own duration."""

    part: slice
    weight: float
    calls: Calls
    processes: Integers
    in_loop: Mask
    traced: Timeline
    untraced: Timeline
    bounds: tuple[Timeline, ...]  # With the most and the least that tracing may have added.

    def seconds_of(self, timeline: Timeline) -> Floats:
        """Replay it, and give the time of the whole and of the loop's steady steps."""
        added = timeline.replay()
        return np.array([added.sum(), added[self.in_loop].sum()])

    @cached_property
    def seconds(self) -> Floats:
        """Those two times without tracing."""
        return self.seconds_of(self.untraced)

    @property
    def tracing(self) -> Floats:
        """What tracing added to them."""
        return self.seconds_of(self.traced) - self.seconds


def stretches_of(patterns: Patterns) -> list[Stretch]:
    """Give the whole profile, or a sample of a long one in which time decides the odds."""
    profile, batches = patterns.profile, patterns.batches
    prices = profile.prices or Prices()
    nodes = np.bincount(patterns.nodes[1], minlength=len(profile.calls))
    stretches = []
    for part, weight in _sample(profile.calls):
        calls, processes = profile.calls[part], patterns.processes[part]
        traced = timeline_of(calls, processes, patterns.collectives[part], prices)
        traced = paced(traced, calls, batches.among(part))
        tracing = profile.spans.only(Activity.TRACING)
        untraced, *bounds = (
            without_spans(
                _without_tracing(traced, calls, nodes[part], prices, factor),
                calls,
                processes,
                tracing,
            )
            for factor in (1, *_TRACING_ERRORS * bool(profile.foreign))
        )
        timelines = traced, untraced, tuple(bounds) or (untraced, untraced)
        stretches.append(
            Stretch(part, weight, calls, processes, patterns.in_loop[part], *timelines)
        )
    return stretches


def without_spans(timeline: Timeline, calls: Calls, processes: Integers, spans: Spans) -> Timeline:
    """Take spans out of the calls and gaps that they lie in."""
    end = calls.end
    before = np.array([each[0] if each else call for call, each in enumerate(timeline.host_order)])
    gap_start = np.minimum(end[before], calls.start)
    in_gap, in_call = np.zeros(len(calls)), np.zeros(len(calls))
    for process in np.unique(spans.process):
        own, chosen = Cover.of(spans[spans.process == process]), processes == process
        in_gap[chosen] = own.seconds_within(gap_start[chosen], calls.start[chosen])
        in_call[chosen] = own.seconds_within(calls.start[chosen], end[chosen])
    return _shortened(replace(timeline, gap=np.maximum(timeline.gap - in_gap, 0)), in_call)


def _sample(calls: Calls) -> Iterator[tuple[slice, float]]:
    if len(calls) <= MOST_REPLAYED:
        yield slice(0, len(calls)), 1
        return
    edges = np.append(calls.start[::_STRETCH], calls.start[-1] + calls.took[-1] + 1)
    # Evenly spaced moments choose the stretches, so none that lasts long is left out.
    step = (edges[-1] - edges[0]) / (MOST_REPLAYED // _STRETCH)
    moments = np.arange(edges[0] + step / 2, edges[-1], step)
    for index in np.unique(np.searchsorted(edges, moments, side="right") - 1).tolist():
        weight = max(step / (edges[index + 1] - edges[index]), 1)
        yield slice(index * _STRETCH, (index + 1) * _STRETCH), float(weight)


def _without_tracing(
    timeline: Timeline, calls: Calls, nodes: Integers, prices: Prices, factor: float
) -> Timeline:
    tracing = {x: factor * price for x, price in asdict(prices).items() if x.startswith("tracing_")}
    prices = replace(prices, **tracing)
    waits = timeline.awaits == np.arange(len(calls))
    queues = calls.are(*WORK_OPS)
    added = np.select(
        [queues & waits, queues], [prices.tracing_copy, prices.tracing_launch], prices.tracing_call
    )
    # CUPTI works on both sides of the tracer's clock, and never makes a call twice as slow.
    inside = np.where(waits & queues, added, np.minimum(added, calls.took * NANOSECOND / 2))
    # It prepares each node of a graph as it does a launch.
    of_nodes = np.minimum(nodes * prices.tracing_launch, calls.took * NANOSECOND - prices.launch)
    added, inside = (np.maximum(each, of_nodes * (nodes > 0)) for each in (added, inside))
    after = np.append(factor * calls.own * NANOSECOND + added - inside, 0)
    previous = [each[0] if each else NOTHING for each in timeline.host_order]
    later_start = max(prices.tracing_round_trip - prices.tracing_launch - prices.tracing_call, 0)
    return replace(
        _shortened(timeline, inside),
        gap=np.maximum(timeline.gap - after[previous], 0),
        latency=timeline.latency - np.where(waits, inside, later_start),
        work=np.maximum(timeline.work - nodes * prices.tracing_between_kernels, timeline.work / 2),
        spacing=np.minimum(
            timeline.spacing,
            np.maximum(timeline.spacing - prices.tracing_between_kernels, prices.between_kernels),
        ),
    )


def _shortened(timeline: Timeline, seconds: Floats) -> Timeline:
    """Take time out of each call, from whichever part of it is the host's own work."""
    waits = timeline.awaits == np.arange(len(seconds))
    before_work = waits & timeline.has_work
    from_tail = np.where(waits & ~before_work, np.minimum(seconds, timeline.tail.clip(0)), 0)
    return replace(
        timeline,
        cost=np.maximum(timeline.cost - seconds, 0),
        latency=timeline.latency - np.where(before_work, seconds, 0),
        tail=timeline.tail - from_tail,
    )
