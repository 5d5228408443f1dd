"""Where a profiled run's time went, as the few rows that a person reads."""

from collections.abc import Callable, Sequence

from cudacost.analysis.profiles.findings import Diagnosis
from cudacost.analysis.profiles.tally import Part
from cudacost.model.grouping import multimap
from cudacost.model.profiles import Profile
from cudacost.model.units import format_time
from cudacost.output.table import Column, Entry, Table, table_of
from cudacost.output.tables.kernel_facts import facts_columns

KINDS = {
    "kernel": "kernel",
    "copy": "copy",
    "host": "host",
    "calls": "calls",
    "before_cuda": "before CUDA",
    "start_up": "start-up",
    "exit": "exit",
}
LONGEST_IN_TERMINAL = 40

_MOST_NAMED = 8
_MOST_NAMED_IN_STEP = 4
_LEAST_SHARE = 0.01
_LEAST_SHARE_OF_STEP = 0.05


def main_parts(diagnosis: Diagnosis) -> list[Part]:
    """Give the largest parts of the run and of a step, and then the rest of each kind as one."""
    parts = diagnosis.breakdown
    named = {
        *_largest(parts, lambda part: part.seconds, _MOST_NAMED, _LEAST_SHARE),
        *_largest(parts, lambda part: part.loop_s, _MOST_NAMED_IN_STEP, _LEAST_SHARE_OF_STEP),
    }
    others = multimap((part.kind, part) for part in parts if part not in named).values()
    rest = sorted(map(_together, others), key=lambda part: -part.seconds)
    return [part for part in parts if part in named] + rest


def breakdown_table(diagnosis: Diagnosis, parts: Sequence[Part], longest: int = 1000) -> Table:
    """Names are cut to the `longest`."""
    steps = diagnosis.step.steady if diagnosis.step else 1
    return table_of(
        Column("time", [_time(part.seconds) for part in parts], is_quantity=True),
        Column("share", [share(x.seconds / diagnosis.wall_s) for x in parts], is_quantity=True),
        Column("a step", [_time(part.loop_s / steps) for part in parts], is_quantity=True),
        Column("kind", [KINDS[part.kind] for part in parts]),
        Column("what", [cut(part.name, longest) for part in parts]),
        Column("where", list(map(where_of, parts))),
    )


def kernels_table(kernels: Sequence[Part], profile: Profile) -> Table:
    """Give each with its time, whether or not others overlapped it, and its longest launch."""
    columns = [
        Column("kernel", [each.name for each in kernels]),
        Column("time", [_time(each.seconds) for each in kernels], is_quantity=True),
        Column("launches", [Entry(f"{x.count:,}", x.count) for x in kernels], is_quantity=True),
        Column("each", [_time(each.seconds / each.count) for each in kernels], is_quantity=True),
        *facts_columns([profile.facts_of(each.name) for each in kernels]),
        Column("where", list(map(where_of, kernels))),
    ]
    return Table(columns, is_searchable=True)


def facts_table(diagnosis: Diagnosis, longest: int = 1000) -> Table:
    """Give the facts of the few kernels that take a good part of the time."""
    profile, step = diagnosis.profile, diagnosis.step
    least = _LEAST_SHARE_OF_STEP * (step.seconds * step.steady if step else diagnosis.wall_s)
    large = (x.name for x in diagnosis.kernels[:_MOST_NAMED_IN_STEP] if x.seconds >= least)
    facts = {name: found for name in large if (found := profile.facts_of(name))}
    names = Column("kernel", [cut(name, longest) for name in facts])
    return table_of(names, *facts_columns(list(facts.values())))


def where_of(part: Part) -> str:
    """Name the place with the most time, and count the others."""
    return part.where + f" and {part.other_places:,} more" * bool(part.where and part.other_places)


def share(fraction: float) -> str:
    """A share that is small is still not none."""
    return "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def cut(name: str, longest: int) -> str:
    """A kernel's namespaces go first."""
    if len(name) > longest:
        outer, bracket, arguments = name.partition("<")
        name = outer.rpartition("::")[2] + bracket + arguments
    return name if len(name) <= longest else name[: longest - 1] + "…"


def _largest(
    parts: Sequence[Part], time_of: Callable[[Part], float], most: int, least: float
) -> list[Part]:
    total = sum(map(time_of, parts))
    return [x for x in sorted(parts, key=time_of)[-most:] if time_of(x) > least * total]


def _together(parts: Sequence[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    seconds, loop_s = sum(each.seconds for each in parts), sum(each.loop_s for each in parts)
    return Part(parts[0].kind, f"{len(parts):,} smaller parts", "", seconds, len(parts), loop_s, 0)


def _time(seconds: float) -> Entry:
    return Entry(format_time(seconds), seconds) if seconds else Entry()
