"""Profiles and allocation traces, each read by the reader that knows the start of its file."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from cudacost.formats.profiles import saved
from cudacost.formats.profiles.foreign import nsys_export, torch_trace
from cudacost.formats.profiles.foreign.assembly import profile_of
from cudacost.formats.profiles.foreign.events import Events
from cudacost.formats.profiles.price_cases import with_prices
from cudacost.formats.reader import read_run
from cudacost.formats.traces import rmm, snapshot
from cudacost.formats.traces.profile import trace_of
from cudacost.formats.traces.recording import MAX_FILE_BYTES, Trace, TraceError
from cudacost.model.errors import CudacostError
from cudacost.model.profiles import Profile
from cudacost.model.units import format_size

_Read = TypeVar("_Read")


@dataclass(frozen=True, slots=True)
class _Reader(Generic[_Read]):
    name: str
    knows: Callable[[bytes], bool]
    read: Callable[[Path], _Read]


def _foreign(read_events: Callable[[Path], Events]) -> Callable[[Path], Profile]:
    def read(path: Path) -> Profile:
        try:
            return profile_of(read_events(path), path.name)
        except (ValueError, OverflowError) as error:
            raise CudacostError(f"{path}: {error}") from error

    return read


# `replay` takes our own profile too.
_OWN = _Reader("a profile", saved.is_saved, saved.read_saved)
_PROFILES = (
    _OWN,
    _Reader("a trace of torch.profiler", torch_trace.is_trace, _foreign(torch_trace.read_events)),
    _Reader(
        "an export of Nsight Systems", nsys_export.is_export, _foreign(nsys_export.read_events)
    ),
    _Reader(
        "a report of Nsight Systems", nsys_export.is_report, _foreign(nsys_export.refuse_report)
    ),
)
_TRACES = (
    _Reader("a PyTorch snapshot", snapshot.is_pickle, snapshot.read_confined),
    _Reader("an RMM log", rmm.is_log, rmm.read_log),
)

_START_BYTES = 2**16
_PACKED = (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh", b"PK\x03\x04")
_ARCHIVES = {
    b"\x1f\x8b": "is compressed with gzip; unpack it first",
    b"PK\x03\x04": "is a zip archive, such as torch.save or a spreadsheet writes, not a trace",
}


def is_profile(path: Path) -> bool:
    """Tell a profile, even a damaged one."""
    return _reader_of(_start(path), _PROFILES) is not None


def read_profile(path: Path, prices: Path | None = None) -> Profile:
    """Read a profile, less the arguments and folders that another's file or an old one holds."""
    path.stat()
    run = prices and read_run(prices)
    if reader := _reader_of(start := _start(path), _PROFILES):
        profile = reader.read(path)
        return saved.without_private(with_prices(profile, run) if run else profile)
    if not start:
        cause = "is empty" if path.is_file() else "not a regular file; give one profile or trace"
        raise CudacostError(f"{path}: {cause}")
    if start.startswith(_PACKED):
        raise CudacostError(
            f"{path}: not a profile; if it holds one, unpack it first, since only "
            "torch.profiler's JSON is read gzipped"
        )
    raise CudacostError(
        f"{path}: not a profile, torch.profiler's JSON or Nsight Systems' SQLite export; "
        "`cudacost profile -- PROGRAM` makes a profile"
    )


def read_trace(path: Path) -> Trace:
    """Read a trace, or a profile's allocations."""
    try:
        return _read_trace(path)
    except TraceError as error:
        raise CudacostError(f"{path}: {error}") from error


def refuse_recording(path: Path, content: bytes) -> None:
    """Name the command for a profile or a trace that was given as a result file."""
    start = content[:_START_BYTES]
    for command, reader in (
        ("profile", _reader_of(start, _PROFILES)),
        ("replay", _reader_of(start, _TRACES)),
    ):
        if reader:
            call = shlex.join(("cudacost", command, str(path)))
            raise CudacostError(f"{path}: {reader.name}, not a result file; read it with `{call}`")


def _read_trace(path: Path) -> Trace:
    size, start = path.stat().st_size, _start(path)
    if not start:
        raise TraceError("is empty" if path.is_file() else "not a regular file")
    if size > MAX_FILE_BYTES:
        raise TraceError(f"is larger than the limit of {format_size(MAX_FILE_BYTES)}")
    if _OWN.knows(start):
        trace = trace_of(read_profile(path))
    elif foreign := _reader_of(start, _PROFILES):
        raise TraceError(f"is {foreign.name}, which `cudacost profile` reads, but not `replay`")
    elif reader := _reader_of(start, _TRACES):
        trace = reader.read(path)
    else:
        names = " nor ".join(each.name for each in (_OWN, *_TRACES))
        causes = (cause for magic, cause in _ARCHIVES.items() if start.startswith(magic))
        raise TraceError(next(causes, f"is neither {names} (CSV headed {rmm.HEADER})"))
    if not any(each.actions or each.segments for each in trace.devices.values()):
        cause = f"this {trace.source} records no allocation of device memory"
        raise TraceError("; ".join((cause, *trace.notes)))
    return replace(trace, devices=dict(sorted(trace.devices.items())))


def _start(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_START_BYTES)


def _reader_of(start: bytes, readers: Sequence[_Reader[_Read]]) -> _Reader[_Read] | None:
    return next((each for each in readers if each.knows(start)), None)
