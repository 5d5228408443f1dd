"""The driver, the context and the code that each process loads."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from cudacost.analysis.profiles.intervals import Cover
from cudacost.analysis.profiles.waste import Cure, Cured, Scenario
from cudacost.model.profiles import NANOSECOND, Activity, Mask, Op, Prices
from cudacost.model.units import format_time

_NOTABLE = 0.05  # The contexts' share of the run.


class StartUp(Cure):
    """Load code lazily, and ask for one connection."""

    kind = "start_up"
    label = "start-up"
    margin = 0.3
    needs_own_tracer = True  # For the variables and the exit.

    @property
    def is_shown_anyway(self) -> bool:
        return bool(self.profile.calls.took[self.counted].sum() > _NOTABLE * self.profile.wall)

    def cost_s(self, prices: Prices, /) -> float:
        """The exit, which no replay covers, gets quicker too."""
        is_cured = self._can_use_one_connection and self.profile.calls.are(Op.EXIT).any()
        return -prices.exit_spared_by_one_connection * bool(is_cured and self.counted.any())

    @cached_property
    def _can_use_one_connection(self) -> bool:
        """Whether no process has two streams to keep apart, and none has chosen a number."""
        calls = self.profile.calls
        has_work = ~calls.did(Activity.NONE)
        streams = np.count_nonzero(np.bincount(calls.stream[has_work]))
        contexts = np.count_nonzero(np.bincount(calls.context[has_work]))
        is_chosen = "CUDA_DEVICE_MAX_CONNECTIONS" in self.profile.variables
        return bool(streams <= contexts) and not is_chosen and not calls.did(Activity.GRAPH).any()

    @property
    def _loads_eagerly(self) -> bool:
        return self.profile.variables.get("CUDA_MODULE_LOADING") == "EAGER"

    @cached_property
    def counted(self) -> Mask:
        return self.profile.calls.are(Op.MAKE_CONTEXT)

    def occurrences(self) -> int:
        return super().occurrences() * (self._can_use_one_connection or self._loads_eagerly)

    def apply(self, scenario: Scenario) -> Cured:
        calls, prices = scenario.stretch.calls, scenario.prices
        cost = scenario.timeline.cost.copy()
        contexts = calls.are(Op.MAKE_CONTEXT)
        if self._loads_eagerly:
            cost[contexts] = np.minimum(cost[contexts], prices.context)
            cost[calls.are(Op.LOAD_CODE)] = 0
        if self._can_use_one_connection:
            spared = max(prices.context - prices.context_with_one_connection, 0)
            share = spared / prices.context if spared else 0
            cost[contexts] -= np.minimum(cost[contexts] * share, spared)
        return Cured(replace(scenario.timeline, cost=cost), contexts)

    def describe(self, _count: int) -> tuple[str, str]:
        profile, calls = self.profile, self.profile.calls
        contexts, loads = calls[self.counted], calls[calls.are(Op.LOAD_CODE)]
        others = Cover.of(profile.spans.only(Activity.COMPILING, Activity.TRACING))
        others_s = others.seconds_within(contexts.start, contexts.end).sum()
        context_s = contexts.took.sum() * NANOSECOND - others_s
        compiling = Cover.of(profile.spans.only(Activity.COMPILING))
        loading = Cover.of(profile.spans.only(Activity.LOADING)) | Cover(loads.start, loads.end)
        loading_s = ((loading | compiling).total - compiling.total) * NANOSECOND
        driver_s = Cover.of(profile.spans.only(Activity.DRIVER_START)).total * NANOSECOND
        times = {"driver about": driver_s, "context": context_s, "loading code": loading_s}
        parts = ", ".join(f"{part} {format_time(took)}" for part, took in times.items() if took > 0)
        advice = []
        if self._loads_eagerly:
            advice.append("Unset CUDA_MODULE_LOADING=EAGER, which loads kernels that never run.")
        if self._can_use_one_connection:
            advice.append(
                "With one stream, CUDA_DEVICE_MAX_CONNECTIONS=1 makes the context and the exit "
                "quicker."
            )
        rest = "The rest is" if advice else "This is"
        advice.append(
            f"{rest} paid once by each process: only a process that stays alive avoids it."
        )
        processes = len(set(profile.process_of_thread))
        whose = f" of {processes:,} processes" if processes > 1 else ""
        return f"start-up{whose}: {parts}".removesuffix(": "), " ".join(advice)
