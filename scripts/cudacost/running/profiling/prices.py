"""What each cure and tracing itself cost on this machine, from our own cases."""

import hashlib
import json
import os
import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from cudacost.formats.files import version_of, write_whole
from cudacost.formats.profiles.price_cases import CASES, LARGE, SMALL, prices_of
from cudacost.formats.profiles.process import processes_in
from cudacost.formats.profiles.raw import merge
from cudacost.formats.reader import parse_run
from cudacost.model.errors import CudacostError
from cudacost.model.messages import say, warnings_of
from cudacost.model.profiles import NANOSECOND, Activity, Calls, Op, PlaceTable, Prices, Profile
from cudacost.model.records import Case
from cudacost.running.binary import execute
from cudacost.running.profiling.tracer import trace_folder, tracing_variables

_STARTS = {
    each: f"context/start/loading:lazy/connections:{each}/visible:all/gpu:idle"
    for each in ("default", "1")
}
_CALLS = {
    "launch": CASES["launch"],
    "round_trip": CASES["round_trip"],
    "copy": "api/copy/api:runtime",
    "two_calls": "api/allocate/api:runtime",
    "backlog": "api/backlog",
}


def priced(profile: Profile, gpu: Sequence[str], binary: Path, tracer: Path) -> Profile:
    """Add the prices of the GPU that the tracer noted, and why they are in doubt or missing."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    identity = [platform.node(), visible, *gpu, version_of(binary), version_of(tracer)]
    key = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cudacost")
    cache = folder / f"prices-{key}.json"
    with suppress(OSError, TypeError, ValueError):
        return replace(profile, prices=Prices(**json.loads(cache.read_bytes())))

    say("cudacost: measuring what each cure costs on this machine")
    bench = _Bench(binary, *gpu[:2])
    try:
        prices = _measure(bench, tracer)
    except (CudacostError, OSError) as error:
        return replace(profile, warnings=(*profile.warnings, f"pricing the cures failed: {error}"))
    if not bench.doubts:
        with suppress(OSError, CudacostError):
            folder.mkdir(parents=True, exist_ok=True)
            write_whole(cache, json.dumps(asdict(prices)).encode(), overwrite=True)
    doubts = (f"when the cures were priced: {doubt}" for doubt in bench.doubts)
    return replace(profile, prices=prices, warnings=(*profile.warnings, *doubts))


class _Bench:
    def __init__(self, binary: Path, device: str = "0", name: str = "") -> None:
        self._binary = binary
        self._device = device
        self._name = name
        self.doubts: dict[str, None] = {}

    def seconds(
        self, cases: Mapping[str, str], *flags: str, variables: Mapping[str, str] | None = None
    ) -> dict[str, float]:
        found = self.cases(cases, *flags, variables=variables)
        return {key: case.value() or 0 for key, case in found.items()}

    def cases(
        self, cases: Mapping[str, str], *flags: str, variables: Mapping[str, str] | None = None
    ) -> dict[str, Case]:
        chosen = f"--benchmark_filter=^({'|'.join(cases.values())})$"
        common = ["--suite=full", f"--device={self._device}", "--benchmark_format=json", chosen]
        finished = execute(self._binary, [*common, *flags], variables=variables)
        if not finished.output.strip():
            raise CudacostError(f"{self._binary.name} {finished.ending}")
        run = parse_run(finished.output, self._binary.name)
        measured = {case.name: case for case in run.cases}
        for name in cases.values():
            if name not in measured or measured[name].value() is None:
                why = measured[name].summary.message if name in measured else "it did not run"
                raise CudacostError(f"{name}: {why}")
        if self._name not in {"", run.context.gpu}:
            raise CudacostError(f"the program ran on {self._name}, and we got {run.context.gpu}")
        self.doubts |= dict.fromkeys(warnings_of(run))
        return {key: measured[name] for key, name in cases.items()}


def _measure(bench: _Bench, tracer: Path) -> Prices:
    repeated = "--benchmark_repetitions=3"
    usual, narrow = (
        {phase: case.value(f"{phase}_s") or 0 for phase in ("init", "context", "exit")}
        for case in bench.cases(_STARTS, "--benchmark_min_time=1x", repeated).values()
    )
    plain = bench.seconds(_CALLS | CASES, f"--set=bytes={SMALL},{LARGE}", repeated)
    with trace_folder() as folder:
        traced = bench.seconds(_CALLS, repeated, variables=tracing_variables(tracer, folder))
        processes = processes_in(folder)
        calls = merge(processes, PlaceTable(), [{} for _ in processes]).calls
    if not calls.did(Activity.KERNEL).any():
        raise CudacostError("our own cases could not be traced")

    def added(case: str, *ops: Op) -> float:
        return max(traced[case] - plain[case] - sum(_own_seconds(calls, op) for op in ops), 0)

    tiny_kernel = float(np.median(calls.work_took[calls.did(Activity.KERNEL)])) * NANOSECOND
    return Prices(
        driver_start=usual["init"],
        context=usual["context"],
        context_with_one_connection=narrow["context"],
        exit_spared_by_one_connection=max(usual["exit"] - narrow["exit"], 0),
        **prices_of(plain, tiny_kernel),
        between_kernels=max(plain["backlog"] - tiny_kernel, 0),
        tracing_call=added("two_calls", Op.ALLOCATE, Op.FREE) / 2,
        tracing_launch=added("launch", Op.LAUNCH),
        tracing_round_trip=added("round_trip", Op.SYNC_STREAM),
        tracing_copy=added("copy", Op.COPY),
        tracing_between_kernels=added("backlog"),
    )


def _own_seconds(calls: Calls, op: Op) -> float:
    own = calls.own[calls.are(op)]
    return float(np.median(own)) * NANOSECOND if own.size else 0
