"""PTX that the driver compiles while the program waits."""

from cudacost.analysis.profiles.intervals import Cover
from cudacost.analysis.profiles.stretches import without_spans
from cudacost.analysis.profiles.waste import Cure, Cured, Scenario
from cudacost.model.profiles import NANOSECOND, Activity
from cudacost.model.units import format_time


class Jit(Cure):
    """Compile ahead of time."""

    kind = "jit"
    label = "JIT compilation"

    def occurrences(self) -> int:
        return len(self.profile.spans.only(Activity.COMPILING))

    def apply(self, scenario: Scenario) -> Cured:
        stretch, spans = scenario.stretch, self.profile.spans.only(Activity.COMPILING)
        cured = without_spans(scenario.timeline, stretch.calls, stretch.processes, spans)
        return Cured(cured, cured.cost < scenario.timeline.cost)

    def describe(self, _count: int) -> tuple[str, str]:
        compiling = Cover.of(self.profile.spans.only(Activity.COMPILING)).total * NANOSECOND
        return (
            f"{format_time(compiling)} of compiling PTX",
            (
                "Build the kernels for this GPU, as with nvcc -arch=native. If this was a first "
                "run, the next may find them in the cache: check CUDA_CACHE_DISABLE and "
                "CUDA_CACHE_MAXSIZE."
            ),
        )
