"""From the folder that a traced program left, to its profile."""

import errno
import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from cudacost.formats.profiles.kernel_names import kernel_name
from cudacost.formats.profiles.own_lines import with_own_lines
from cudacost.formats.profiles.process import Process, processes_in
from cudacost.formats.profiles.raw import Merged, merge
from cudacost.formats.profiles.stop import Stop, stop_in
from cudacost.model.errors import CudacostError, MeasurementError
from cudacost.model.profiles import MAX_CALLS, MAX_SPANS, Op, PlaceTable, Profile, Spans
from cudacost.running.profiling.annotations import annotations_of
from cudacost.running.profiling.stacks import places_of
from cudacost.running.profiling.tracer import TracedRun

_OBSTACLES = {
    "no_cupti": "{} was not found; install CUPTI, and add its folder to LD_LIBRARY_PATH",
    "rival": "another profiler had CUPTI first; run without it",
    "refused": "CUPTI answered {}; it may not support this GPU or driver",
}
_STOPS = {
    errno.EMFILE: "the program ran out of file descriptors; raise `ulimit -n`",
    errno.ENFILE: "the system ran out of file descriptors",
    errno.EBADF: "the program closed a file descriptor that the tracer was using",
    errno.EFBIG: "the trace reached the program's limit on file size; raise `ulimit -f`",
    errno.ENOSPC: "the disk of the temporary folder was full; set TMPDIR to another",
    errno.EDQUOT: "the quota of the temporary folder was used up; set TMPDIR to another",
    errno.ENOMEM: "the program had no memory left to map the trace",
    errno.EOVERFLOW: f"a process reached the limit of {MAX_CALLS:,} records",
}
_DOUBTS = {
    "untimed": "some records came without times, as when the GPU has no memory left for them",
    "no_migrations": "migrations of managed memory cannot be recorded here: CUPTI answered {}",
}
_UNSEEN = "never started CUDA, or did so without our variables, as under sudo, docker or env -i"
_TORCH_PROFILER = "torch/autograd/profiler.py"


def collect(command: Sequence[str], run: TracedRun, folder: Path) -> tuple[Profile, Sequence[str]]:
    """Give the profile without prices, and the tracer's note of its GPU. Raises if it is empty."""
    try:
        stop = stop_in(folder)
    except FileNotFoundError as error:
        raise MeasurementError(
            f"the trace was lost: {folder} was removed while the program ran; set TMPDIR to a "
            "folder that nothing clears"
        ) from error
    processes = processes_in(folder)
    places, renumbered = places_of(processes)
    merged = merge(processes, places, renumbered, stop.at_ns if stop else run.watched_ns)
    losses = list(_losses(stop, run, merged.left_out))
    obstacles = list(dict.fromkeys(_obstacles(processes)))
    if merged.calls.are(Op.BEGIN, Op.EXIT, Op.OTHER).all():
        if losses and not obstacles:
            raise MeasurementError(f"nothing was recorded: {losses[0]}")
        unused = "made no CUDA context" if processes else _UNSEEN
        cause = obstacles[0] if obstacles else f"{command[0]} {unused}"
        raise CudacostError(f"nothing was recorded: {cause}")
    is_open = merged.calls.are(Op.BEGIN).sum() > merged.calls.are(Op.EXIT).sum()
    gpus = [gpu for process in processes for gpu in process.notes["gpu"]]
    variables = (note for process in processes for note in process.notes["variable"])
    spans = _spans(processes, places, merged, run)
    merged.calls.start[:] -= run.start_ns
    profile = Profile(
        command=tuple(command),
        status=run.status,
        # A child may have outlived the program.
        wall=max(run.end_ns - run.start_ns, int(merged.calls.end.max())),
        date=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        gpu=gpus[0][1] if gpus else "",
        variables={note[0]: note[-1] for note in variables},
        calls=merged.calls,
        process_of_thread=tuple(process for process, _ in merged.threads),
        places=tuple(places),
        spans=spans,
        prices=None,
        warnings=(*obstacles, *losses, *_doubts(processes, merged)),
        stopped_early=bool(stop or merged.left_out or (run.survivors and is_open)),
        cpus=len(os.sched_getaffinity(0)),
        kernel_facts=_kernel_facts(processes),
    )
    return with_own_lines(profile), gpus[0] if gpus else ()


def _kernel_facts(processes: Sequence[Process]) -> dict[str, str]:
    """Several symbols or processes can share a name. The longest launch stands for it."""
    notes = [
        (int(took), kernel_name(process.names[int(number)]), facts)
        for process in processes
        for number, took, facts in process.notes["facts"]
    ]
    return {name: facts for _, name, facts in sorted(notes)}


def _spans(
    processes: Sequence[Process], places: PlaceTable, merged: Merged, run: TracedRun
) -> Spans:
    counts = np.bincount(merged.calls.thread, minlength=len(merged.threads)).tolist()
    parts = [merged.spans]
    for index, process in enumerate(processes):
        pairs = zip(merged.threads, counts, strict=True)
        calls_by_thread = {number: count for (owner, number), count in pairs if owner == index}
        rows = annotations_of(process, places, calls_by_thread, run.end_ns)
        parts.append(Spans.of((kind, index, *rest) for kind, *rest in rows))
    spans = Spans.joined(parts)[:MAX_SPANS]
    spans.start[:] -= run.start_ns
    spans.end[:] -= run.start_ns
    return spans


def _doubts(processes: Sequence[Process], merged: Merged) -> Iterator[str]:
    if merged.unknown:
        yield (
            f"{merged.unknown:,} launches and copies came from calls that this build of cudacost "
            "does not know; they are counted from the GPU's own records"
        )
    for word, sentence in _DOUBTS.items():
        if notes := [note for process in processes for note in process.notes[word]]:
            yield sentence.format(*notes[0])


def _losses(stop: Stop | None, run: TracedRun, left_out: int) -> Iterator[str]:
    if left_out:
        yield f"{left_out:,} calls past the limit of {MAX_CALLS:,} were left out"
    if stop:
        other = f"the trace could not be written: {os.strerror(stop.error)}"
        yield f"recording stopped early: {_STOPS.get(stop.error, other)}"
    if run.survivors:
        who = "a child process" if run.survivors == 1 else f"{run.survivors:,} child processes"
        yield (
            f"{who} outlived the program, and later calls are not recorded; "
            "make the program wait for its children"
        )


def _obstacles(processes: Sequence[Process]) -> Iterator[str]:
    for process in processes:
        # It starts CUDA before it asks for CUPTI, so the tracer is always first.
        if any(
            field.endswith(_TORCH_PROFILER) for note in process.notes["python"] for field in note
        ):
            yield (
                "the program ran torch.profiler, which saw no GPU work since CUPTI takes one "
                "profiler at a time; its own cost is in these times, so run without it"
            )
        for word, sentence in _OBSTACLES.items():
            yield from (sentence.format(*note) for note in process.notes[word])
