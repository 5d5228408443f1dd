"""Planning or compiling that the host does again for each new shape."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.steps import NO_STEP
from cudacost.analysis.profiles.waste import Cure, Cured, Scenario
from cudacost.model.profiles import NANOSECOND, Doing, Integers, Library, Mask, Op
from cudacost.model.units import format_time

_LONG_S = 1e-3
_FEWEST_ROUNDS = 5
_TIMES_THE_USUAL = 10

_ATTENTION = (
    "cuDNN's attention makes a plan for each sequence length. Turn it off with "
    "torch.backends.cuda.enable_cudnn_sdp(False), or pad to a few lengths."
)
_PAD = "Pad the inputs to one shape, or to a few."
_ADVICE = {
    Library.PYTORCH: f"{_PAD} With torch.compile, pass dynamic=True. Leave cudnn.benchmark off.",
    Library.JAX: f"jax.jit compiles for each shape and each static argument. {_PAD}",
    Library.CUPY: f"{_PAD} Pass sizes to a kernel as arguments, and keep them out of its source.",
}


class NewShapes(Cure):
    """Use one shape, or a routine that takes any."""

    kind = "new_shapes"
    label = "new shapes"
    margin = 0.3

    @cached_property
    def _rounds(self) -> Integers:
        """Each call's step. With no loop, a round lasts while the calls come from one line."""
        if loop := self.patterns.loop:
            return loop.step
        return np.cumsum(np.diff(self.patterns.sites, prepend=-1) != 0)

    @cached_property
    def counted(self) -> Mask:
        """The calls after a long pause that brought new code or a new shape, in many rounds."""
        patterns, calls = self.patterns, self.profile.calls
        is_long = patterns.pause * NANOSECOND > _LONG_S
        is_long[patterns.batches.call] = False
        loads = calls.are(Op.LOAD_CODE)
        chosen = is_long & (loads | loads[patterns.previous] | self._new_shapes(is_long))
        chosen &= self._rounds != NO_STEP
        for site in np.unique(patterns.sites[chosen]):
            own = chosen & (patterns.sites == site)
            rounds = np.unique(self._rounds[own])
            # The first plan has to be made anyway.
            chosen[own] = (len(rounds) >= _FEWEST_ROUNDS) & (self._rounds[own] != rounds[0])
        return chosen

    def _new_shapes(self, is_long: Mask) -> Mask:
        """Launches of a new shape, at places where a known shape needs no such pause."""
        calls, pause = self.profile.calls, self.patterns.pause
        chosen = np.zeros(len(calls), bool)
        counts = np.bincount(calls.place[is_long & calls.are(Op.LAUNCH)])
        for place in np.flatnonzero(counts >= _FEWEST_ROUNDS):
            own = np.flatnonzero((calls.place == place) & calls.are(Op.LAUNCH))
            is_new = np.zeros(len(own), bool)
            is_new[np.unique(calls.shape[own], return_index=True)[1]] = True
            if not is_new.all() and is_long[own[is_new]].mean() > 1 / 2:
                chosen[own] = is_new & (
                    pause[own] > _TIMES_THE_USUAL * np.median(pause[own[~is_new]])
                )
        return chosen

    def apply(self, scenario: Scenario) -> Cured:
        chosen = self.counted[scenario.stretch.part]
        loads = chosen & scenario.stretch.calls.are(Op.LOAD_CODE)
        timeline = scenario.timeline.where(chosen, gap=0)
        return Cured(replace(timeline, cost=np.where(loads, 0, timeline.cost)), chosen)

    def weights(self) -> Integers:
        return self.patterns.pause

    def count(self, _calls: int) -> int:
        return len(np.unique(self._rounds[self.counted]))

    def describe(self, count: int) -> tuple[str, str]:
        profile, sites = self.profile, self.patterns.sites
        each = self.patterns.pause[self.counted].sum() * NANOSECOND / count
        site = np.bincount(sites[self.counted], self.patterns.pause[self.counted]).argmax()
        there = [profile.places[at] for at in np.unique(profile.calls.place[sites == site])]
        advice = _ADVICE.get(self.patterns.library(self.counted), f"{_PAD} Keep each plan.")
        is_attention = any("sdpa" in x.name or "_fprop_w" in x.name for x in there)
        if is_attention and not any(x.doing is Doing.COMPILING for x in there):
            advice = _ATTENTION
        what = f"{count:,} pauses of {format_time(each)} each, to plan or compile for a new shape"
        return what, advice
