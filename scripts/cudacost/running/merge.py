"""Several processes, or several programs, as one run with one context that is true of all."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cudacost.model.errors import CudacostError, MeasurementError
from cudacost.model.grouping import multimap
from cudacost.model.kernel_facts import WORD, LaunchedKernels, launched_in
from cudacost.model.names import without_suffixes
from cudacost.model.privacy import as_stored
from cudacost.model.records import (
    ADDED,
    NOTES,
    PARTIAL,
    UNKNOWN,
    WARNINGS,
    Case,
    Context,
    Repetition,
    Run,
)

_GPU_KEYS = ("gpu_name", "gpu_id", "driver_version")
_MUST_AGREE = (*_GPU_KEYS, "git_commit", "git_dirty", "cudacost_build_type")
_COMMIT = ("git_commit", "git_commit_date", "git_dirty")
_APART = "measure them in separate runs"


def merge_processes(processes: Sequence[Run]) -> Run:
    """Merge runs of one binary. Where a process repeated a case, its median stands for it."""
    by_name = multimap((case.name, case) for process in processes for case in process.cases)
    cases = tuple(
        replace(same[0], repetitions=tuple(_with_facts_once(same)), aggregate=None)
        for same in by_name.values()
    )
    context = _merged_context([process.context for process in processes])
    return replace(processes[0], context=context, cases=cases)


def _with_facts_once(same: Sequence[Case]) -> Iterator[Repetition]:
    """The kernels' facts are long, and nearly always the same in each process."""
    seen: list[LaunchedKernels | None] = []
    for each in (case.summary for case in same):
        word = each.tags.get(WORD, "")
        if (launched := launched_in(word)) and launched in seen:
            yield replace(each, label=each.label.replace(f" {WORD}={word}", ""))
        else:
            yield each
        seen.append(launched)


def anonymised(run: Run) -> Run:
    """Leave out the host's name."""
    run = as_stored(run)  # First, since it needs the name to find it in messages.
    entries = {key: value for key, value in run.context.entries.items() if key != "host_name"}
    return replace(run, context=Context(entries))


def marked_partial(run: Run, *reasons: str) -> Run:
    """Record why a run is incomplete, if there is a reason."""
    return replace(run, context=run.context.with_sentences(PARTIAL, *reasons))


def with_all_sentences(context: Context, others: Sequence[Context]) -> Context:
    """Keep every warning and note of the others."""
    for key in (WARNINGS, NOTES, PARTIAL, ADDED):
        context = context.with_sentences(key, *(x for each in others for x in each.sentences(key)))
    return context


def _merged_context(contexts: Sequence[Context]) -> Context:
    for key in _MUST_AGREE:
        values = dict.fromkeys(each.text(key) for each in contexts if key in each.entries)
        if len(values) > 1:
            raise MeasurementError(
                f"{key} changed between processes ({', '.join(values)}), so they cannot be merged"
            )
    # The first process may have crashed before it said where it ran.
    fullest = max(contexts, key=lambda each: sum(key in each.entries for key in _MUST_AGREE))
    first = fullest.with_entries({"cudacost_processes": str(len(contexts))})
    return with_all_sentences(first, contexts)


def shared_names(
    listings: Mapping[str, Sequence[str]], contexts: Mapping[str, Context]
) -> set[str]:
    """Give the listed names that would clash in one file, where ours lose their suffixes."""
    is_ours = any(context.is_ours for context in contexts.values())
    identities: list[dict[str, str]] = []
    for program, names in listings.items():
        loses_suffixes = is_ours and not contexts[program].is_ours
        own: dict[str, str] = {}
        for name in names:
            other = own.setdefault(without_suffixes(name) if loses_suffixes else name, name)
            if other != name:
                raise CudacostError(
                    f"{other} and {name} of {program} would be one case beside a program "
                    f"that uses cudacost's harness; {_APART}"
                )
        identities.append(own)
    counts = Counter(identity for own in identities for identity in own)
    return {name for own in identities for identity, name in own.items() if counts[identity] > 1}


def joined_context(contexts: Mapping[str, Context]) -> Context:
    """Give one context that is true of every program. Raises if they name different GPUs."""
    if len(contexts) == 1:
        return next(iter(contexts.values()))
    for key in _GPU_KEYS:
        stated = {name: x.text(key) for name, x in contexts.items() if x.text(key) != UNKNOWN}
        if len(set(stated.values())) > 1:
            each = ", ".join(f"{name} has {value}" for name, value in stated.items())
            raise CudacostError(f"one file cannot hold two values of {key} ({each}); {_APART}")
    ordered = sorted(contexts.values(), key=lambda context: not context.is_ours)
    entries: dict[str, object] = {}
    for context in ordered:
        entries |= {key: value for key, value in context.entries.items() if key not in entries}
    entries.pop("executable", None)
    entries["cudacost_programs"] = " | ".join(contexts)
    notes = []
    if len({context.commit for context in ordered}) > 1:
        entries |= {key: UNKNOWN for key in _COMMIT if key in entries}
        each = ", ".join(f"{name}: {context.commit}" for name, context in contexts.items())
        notes.append(f"The programs share no commit ({each}).")
    build_types = {context.text("cudacost_build_type") for context in ordered if context.is_ours}
    if len(build_types) > 1:
        entries["cudacost_build_type"] = UNKNOWN
    silent = [name for name, context in contexts.items() if "gpu_name" not in context.entries]
    if silent and entries.get("gpu_name", "none") != "none":
        notes.append(f"No GPU is recorded by {', '.join(silent)}.")
    return with_all_sentences(Context(entries), ordered).with_sentences(NOTES, *notes)
