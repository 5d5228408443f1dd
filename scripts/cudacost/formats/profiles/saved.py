"""A saved profile: a zip archive of one JSON document and a file for each column of calls."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict, astuple, fields, replace
from itertools import starmap
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from cudacost.formats.profiles import format_1
from cudacost.model.command_lines import names_in
from cudacost.model.errors import CudacostError
from cudacost.model.paths import without_folders
from cudacost.model.profiles import (
    BATCHES,
    COLUMN_TYPES,
    MAX_CALLS,
    MAX_SPANS,
    Activity,
    Calls,
    Doing,
    Integers,
    Library,
    Op,
    Place,
    Prices,
    Profile,
    Spans,
)
from cudacost.model.version import __version__

FORMAT = 2

_DOCUMENT = "profile.json"
_MAX_DOCUMENT_BYTES = 2**27
_SPAN_COLUMNS = [column.name for column in fields(Spans)]
_MAX_TIME = 2**56  # Two years.


class _Version(msgspec.Struct):
    """Read first, since a later format may differ in all else."""

    cudacost_profile_format: int


class _Document(_Version):
    command: tuple[str, ...]
    status: int
    wall: int
    date: str
    gpu: str
    variables: dict[str, str]
    calls: int
    process_of_thread: tuple[int, ...]
    places: list[tuple[str, str, bool, Library, Doing]]
    spans: int
    prices: dict[str, Annotated[float, msgspec.Meta(ge=0, lt=1e6)]] | None
    warnings: tuple[str, ...]
    stopped_early: bool
    cpus: Annotated[int, msgspec.Meta(ge=0, lt=2**20)]
    kernel_facts: dict[str, str] = {}


def is_saved(start: bytes) -> bool:
    """Tell the file by the name of its archive's first member."""
    return start.startswith(b"PK\x03\x04") and start.startswith(_DOCUMENT.encode(), 30)


def profile_bytes(profile: Profile) -> bytes:
    """Give the file's content."""
    profile = without_private(profile)
    document = {
        "cudacost_profile_format": FORMAT,
        "cudacost_version": __version__,
        **{
            field.name: getattr(profile, field.name)
            for field in fields(profile)
            if field.name != "foreign"
        },
        "calls": len(profile.calls),
        "places": list(map(astuple, profile.places)),
        "spans": len(profile.spans),
        "prices": profile.prices and asdict(profile.prices),
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_DOCUMENT, json.dumps(document))
        for name, kind in COLUMN_TYPES.items():
            column = getattr(profile.calls, name)
            stored = np.diff(column, prepend=0) if name == "start" else column
            archive.writestr(name, _planes(stored.astype(kind)))
        for name in _SPAN_COLUMNS:
            archive.writestr(f"spans/{name}", _planes(getattr(profile.spans, name).astype("<i8")))
    return content.getvalue()


def read_saved(path: Path) -> Profile:
    """Read a saved profile. It holds only numbers and text."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _profile_in(archive, path)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise CudacostError(f"{path}: the profile is cut short or damaged ({error})") from error
    except KeyError as error:
        raise CudacostError(f"{path}: the profile is incomplete: {error.args[0]}") from error
    except (msgspec.ValidationError, ValueError, OverflowError) as error:
        raise CudacostError(f"{path}: not a valid profile: {error}") from error


def without_private(profile: Profile) -> Profile:
    """Leave out arguments and folders."""
    return replace(
        profile,
        command=names_in(profile.command),
        places=tuple(
            replace(x, where=without_folders(x.where), name=without_folders(x.name))
            for x in profile.places
        ),
        kernel_facts={without_folders(name): x for name, x in profile.kernel_facts.items()},
        warnings=tuple(map(without_folders, profile.warnings)),
    )


def _profile_in(archive: zipfile.ZipFile, path: Path) -> Profile:
    if archive.getinfo(_DOCUMENT).file_size > _MAX_DOCUMENT_BYTES:
        raise ValueError(f"{_DOCUMENT} is past the limit of {_MAX_DOCUMENT_BYTES // 2**20} MiB")
    # msgspec's own parser refuses the lone surrogates of a name that is not UTF-8.
    parsed = json.loads(archive.read(_DOCUMENT))
    version = msgspec.convert(parsed, _Version).cudacost_profile_format
    if version not in {1, FORMAT}:
        raise CudacostError(
            f"{path}: profile format {version!r:.20} needs a newer cudacost than {__version__}"
        )
    is_first = version == 1
    document = msgspec.convert(format_1.document_of(parsed) if is_first else parsed, _Document)
    count, prices = document.calls, document.prices
    if not 0 < count <= MAX_CALLS:
        raise ValueError(f"it has {count:,} calls, and must have 1 to {MAX_CALLS:,}")
    if not 0 <= document.spans <= MAX_SPANS:
        raise ValueError(f"it has {document.spans:,} spans, and the limit is {MAX_SPANS:,}")
    columns = {
        name: _column(archive, name, kind, count)
        for name, kind in COLUMN_TYPES.items()
        if not (is_first and name == "shape")
    }
    columns["start"] = np.cumsum(columns["start"])
    spans = (_column(archive, f"spans/{name}", "<i8", document.spans) for name in _SPAN_COLUMNS)
    profile = Profile(
        command=document.command,
        status=document.status,
        wall=document.wall,
        date=document.date,
        gpu=document.gpu,
        variables=document.variables,
        calls=Calls(**{"shape": np.zeros(count, COLUMN_TYPES["shape"])} | columns),
        process_of_thread=document.process_of_thread,
        places=tuple(starmap(Place, document.places)),
        spans=format_1.spans_of(parsed) if is_first else Spans(*spans),
        prices=None if prices is None else Prices(*(prices[x.name] for x in fields(Prices))),
        warnings=document.warnings,
        stopped_early=document.stopped_early,
        cpus=document.cpus,
        kernel_facts=document.kernel_facts,
    )
    _check(profile)
    return format_1.completed(profile) if is_first else profile


def _planes(column: Integers) -> bytes:
    """All first bytes, then all second bytes, and so on: the later ones are mostly alike."""
    return column.view(np.uint8).reshape(-1, column.itemsize).T.tobytes()


def _column(archive: zipfile.ZipFile, name: str, layout: str, count: int) -> Integers:
    kind = np.dtype(layout)
    if archive.getinfo(name).file_size != count * kind.itemsize:
        raise ValueError(f"the column {name} does not have {count:,} rows")
    planes = np.frombuffer(archive.read(name), np.uint8).reshape(kind.itemsize, count)
    return planes.T.copy().view(kind).ravel()


def _check(profile: Profile) -> None:
    calls, spans = profile.calls, profile.spans
    threads = len(profile.process_of_thread)
    for kernel in profile.kernel_facts:
        profile.facts_of(kernel)
    ranges: dict[str, tuple[Any, int, int]] = {
        "the run's time": (profile.wall, max(calls.start[-1], 1), _MAX_TIME),
        "a call's start": (np.diff(calls.start, prepend=0), 0, _MAX_TIME),
        "a call's time": (calls.took, 0, _MAX_TIME),
        "a work's start": (calls.work_after, -_MAX_TIME, _MAX_TIME),
        "a work's time": (calls.work_took, 0, _MAX_TIME),
        "a call's kind": (calls.op, min(Op), max(Op)),
        "a work's kind": (calls.kind, Activity.NONE, Activity.FILL),
        "a thread": (calls.thread, 0, threads - 1),
        "a stream": (calls.stream, 0, MAX_CALLS),
        "a context": (calls.context, 0, MAX_CALLS),
        "a process": (profile.process_of_thread, 0, 2**22),
        "a place": (calls.place, 0, len(profile.places) - 1),
        "a span's start": (spans.start, -_MAX_TIME, _MAX_TIME),
        "a span": (spans.end - spans.start, 0, _MAX_TIME),
        "a span's kind": (spans.kind, Activity.KERNEL, Activity.READY_BATCH),
        "a span's place": (spans.place, 0, len(profile.places) - 1),
        "a span's process": (spans.process, 0, 2**22),
        "a loader's workers": (spans.amount[np.isin(spans.kind, BATCHES)], 0, 2**16),
        "a span's amount": (spans.amount, 0, _MAX_TIME),
    }
    for what, (values, least, most) in ranges.items():
        if np.size(values) and (np.min(values) < least or np.max(values) > most):
            raise ValueError(f"{what} is out of range")
