"""Kernels so short that the GPU waits for the next launch."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.waste import Cure, Cured, Scenario
from cudacost.model.profiles import Activity, Library, Mask, Op, Prices

_SHORTEST_GRAPH = 4
_FEWEST_STEPS = 16
# A replay runs none of a step's Python, nor autograd's thread, so longer pauses go too.
_TIMES_THE_DISPATCH = 10
_CAPTURE_S_PER_NODE = 20e-6
_FRAMEWORK_CAPTURE_S = 0.1

_SAME = "A graph needs the same addresses in each step."
_ADVICE = {
    Library.PYTORCH: (
        "Capture a step with torch.cuda.graph, and replay it. Copy each batch into the same "
        "tensors, and give an Adam optimizer capturable=True."
    ),
    Library.JAX: "Put the whole step under one jax.jit, or many steps under jax.lax.scan.",
    Library.CUPY: f"Join the kernels with cupy.fuse, or capture a step with begin_capture. {_SAME}",
}


class Launches(Cure):
    """Launch them as a graph."""

    kind = "launches"
    label = "launches"
    margin = 0.3

    def prices_needed(self) -> set[str]:
        return {"between_kernels_in_graph"}

    @cached_property
    def _graphable(self) -> Mask:
        """Calls that a graph could hold, in steps that repeat with the same kernels and shapes."""
        calls, loop = self.profile.calls, self.patterns.loop
        if loop is None or (loop.count < _FEWEST_STEPS and not self.profile.is_excerpt):
            return np.zeros(len(calls), bool)
        fits = calls.did(Activity.KERNEL, Activity.FILL, Activity.OTHER_COPY)
        fits |= calls.are(Op.RECORD_EVENT, Op.WAIT_EVENT)
        return fits & loop.repeats & self.patterns.was_seen

    def occurrences(self) -> int:
        return int(np.count_nonzero(self.profile.calls.did(Activity.KERNEL)))

    def cost_s(self, _prices: Prices, /) -> float:
        steps = self.patterns.loop.steady if self.patterns.loop else 1
        nodes = np.count_nonzero(self._graphable) / steps
        return nodes * _CAPTURE_S_PER_NODE + _FRAMEWORK_CAPTURE_S * self.patterns.is_python

    def apply(self, scenario: Scenario) -> Cured:
        calls, prices, timeline = scenario.stretch.calls, scenario.prices, scenario.timeline
        fits, owners = scenario.among(self._graphable), calls.thread
        if self.patterns.is_python:
            owners = scenario.stretch.processes
            scenario = replace(scenario, dispatch_s=scenario.dispatch_s * _TIMES_THE_DISPATCH)
        # A graph is a run of such calls, with only calls that are gone between them.
        order = np.argsort(owners, kind="stable")
        is_new_owner = np.diff(owners[order].astype(int), prepend=-1) != 0
        graph = np.empty(len(calls), int)
        graph[order] = np.cumsum(~(fits | scenario.gone)[order] | is_new_owner)
        sizes = np.bincount(graph, weights=fits & timeline.has_work)
        chosen = fits & (sizes[graph] >= _SHORTEST_GRAPH)
        later = chosen.copy()
        later[np.flatnonzero(chosen)[np.unique(graph[chosen], return_index=True)[1]]] = False
        spacing = np.minimum(timeline.spacing, prices.between_kernels_in_graph)
        cured = scenario.without(later, timeline.work).where(later, spacing=spacing)
        return Cured(cured, chosen & timeline.has_work)

    def describe(self, count: int) -> tuple[str, str]:
        plain = f"Capture a step in a CUDA graph, and replay it; or fuse the kernels. {_SAME}"
        advice = _ADVICE.get(self.patterns.library(self._graphable), plain)
        return f"{count:,} launches that the GPU has to wait for", advice
