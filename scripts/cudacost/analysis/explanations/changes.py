"""What differs between the kernels of two runs of a case."""

from collections.abc import Iterable, Iterator, Sequence

from cudacost.model.kernel_facts import KernelFacts, LaunchedKernels, NamedKernel, launched_in
from cudacost.model.text import some
from cudacost.model.units import format_size

_MOST_KERNELS = 3


def kernel_changes(before: Iterable[str], after: Iterable[str]) -> str:
    """Each side is the label's word in each process. With none on either side, nothing is said."""
    olds, news = _distinct(before), _distinct(after)
    if not (olds and news):
        return ""
    if len(olds) > 1 or len(news) > 1:
        return "its kernels differ from one process to the next, as after autotuning"
    old, new = olds[0], news[0]
    if old.rest == new.rest and (old.rest or old == new):
        has_code = all(each.facts.code for each in new.by_name.values())
        return "same machine code and launch" if has_code else "same launch; machine code not seen"
    changes = list(_changes(old, new)) or ["a change in its shorter kernels"]
    more = len(changes) - _MOST_KERNELS
    return "; ".join(changes[:_MOST_KERNELS] + [f"and {more} more"] * (more > 0))


def _distinct(words: Iterable[str]) -> list[LaunchedKernels]:
    found: list[LaunchedKernels] = []
    for launched in filter(None, map(launched_in, dict.fromkeys(words))):
        # Which kernels a partial list holds depends on their times.
        if not any(x == launched or (x.rest and x.rest == launched.rest) for x in found):
            found.append(launched)
    return found


def _changes(old: LaunchedKernels, new: LaunchedKernels) -> Iterator[str]:
    is_whole = not (old.rest or new.rest)
    gone = [x for name, x in old.by_name.items() if is_whole and name not in new.by_name]
    added = [x for name, x in new.by_name.items() if is_whole and name not in old.by_name]
    if len(gone) == len(added) == 1:
        details = ", ".join(_differences(gone[0], added[0]))
        yield f"{added[0].name} replaces {gone[0].name}" + f": {details}" * bool(details)
    else:
        yield from _listed(added, "more")
        yield from _listed(gone, "fewer")
    if not is_whole and old.launches != new.launches:
        yield f"launches {old.launches:,} → {new.launches:,}"
    for name, kernel in new.by_name.items():
        if (earlier := old.by_name.get(name)) and earlier != kernel:
            yield f"{name} {', '.join(_differences(earlier, kernel)) or _unlisted(earlier, kernel)}"


def _listed(kernels: Sequence[NamedKernel], how: str) -> Iterator[str]:
    if kernels:
        count = f"one {how} kernel" if len(kernels) == 1 else f"{len(kernels)} {how} kernels"
        yield f"{count}: {some((each.name for each in kernels), _MOST_KERNELS)}"


def _unlisted(before: NamedKernel, after: NamedKernel) -> str:
    old, new = before.facts, after.facts
    if not (old.code and new.code):
        return "has the same launch, and its machine code was not seen"
    if old.code != new.code:
        return "has other machine code, with the same resources and launch"
    return "differs in its smaller launches" if before.variants != after.variants else "is the same"


def _differences(before: NamedKernel, after: NamedKernel) -> Iterator[str]:
    old, new = before.facts, after.facts
    if old.local_bytes is not None and new.local_bytes is not None:
        yield from _spilling(old.local_bytes, new.local_bytes)
    earlier, later = (_spelt(x.facts) | {"launches": f"{x.launches:,}"} for x in (before, after))
    yield from (f"{key} {x} → {later[key]}" for key, x in earlier.items() if x != later.get(key, x))


def _spilling(old: int, new: int) -> Iterator[str]:
    if old and new and old != new:
        yield f"spills {old:,} → {new:,} B"
    elif old != new:
        yield f"now spills {new:,} B" if new else "no longer spills"


def _spelt(facts: KernelFacts) -> dict[str, str]:
    words = {
        "registers": str(facts.registers),
        "block": "×".join(map(str, facts.block)),
        "grid": "×".join(f"{each:,}" for each in facts.grid),
        "shared memory": format_size(facts.shared_bytes),
    }
    return words | ({"occupancy": f"{facts.occupancy:.0%}"} if facts.occupancy else {})
