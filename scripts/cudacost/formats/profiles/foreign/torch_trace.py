"""The Chrome trace that torch.profiler exports, gzipped or not."""

import codecs
import gzip
import re
import zlib
from array import array
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from cudacost.formats.profiles.foreign.events import HOST, WORK, Events, Launch, Rows, kind_of_copy
from cudacost.model.profiles import Activity

MAX_BYTES = 4 * 10**9

_GZIP = b"\x1f\x8b"
_KEYS = re.compile(rb'"(traceEvents|schemaVersion|deviceProperties)"\s*:')
# A result's context may have any key.
_RESULT_KEYS = re.compile(rb'"benchmarks"\s*:\s*\[')
_CHUNK_BYTES = 2**24
_ROCM = "this trace is from ROCm, and cudacost reads only CUDA's"
# Before PyTorch 1.12, each category had the capitalised name.
_ON_HOST = {
    **dict.fromkeys(("cuda_runtime", "cuda_driver", "Runtime"), "calls"),
    **dict.fromkeys(("cpu_op", "Operator"), "operators"),
    "user_annotation": "ranges",
    "python_function": "functions",
    "overhead": "overheads",
}
_ON_GPU = {"kernel", "Kernel", "gpu_memcpy", "Memcpy", "gpu_memset", "Memset"}

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class _Device(msgspec.Struct):
    id: int = 0
    name: str | None = None
    warp_size: int = msgspec.field(name="warpSize", default=32)
    multiprocessors: _Count = msgspec.field(name="numSms", default=0)


class _File(msgspec.Struct):
    # Decoded one at a time, since all at once they would take thrice the file's size.
    trace_events: list[msgspec.Raw] = msgspec.field(name="traceEvents")
    devices: list[_Device] = msgspec.field(name="deviceProperties", default=[])
    base_ns: float = msgspec.field(name="baseTimeNanoseconds", default=0)
    record_shapes: object = 0
    profile_memory: object = 0


class _Event(msgspec.Struct, gc=False):
    ph: str = ""
    cat: str = ""
    name: str = ""
    pid: int | str = 0
    tid: int | str = 0
    ts: float = 0
    dur: float = 0
    args: msgspec.Raw = msgspec.Raw(b"{}")


class _Arguments(msgspec.Struct, gc=False):
    correlation: int = 0
    device: _Count = 0
    stream: int = 0
    bytes: _Count = 0
    grid: tuple[_Count, ...] = ()
    block: tuple[_Count, ...] = ()
    registers: _Count = msgspec.field(name="registers per thread", default=0)
    shared_bytes: _Count = msgspec.field(name="shared memory", default=0)


def is_trace(start: bytes) -> bool:
    """Tell the file by the keys that it opens with."""
    if start.startswith(_GZIP):
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=31).decompress(start, len(start) + 2**20)
    is_object = start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    return is_object and bool(_KEYS.search(start)) and not _RESULT_KEYS.search(start)


def read_events(path: Path) -> Events:
    """Raises ValueError."""
    try:
        file = msgspec.json.decode(_content(path), type=_File, strict=False)
        return _Sorter(file).events()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"the gzip file is cut short or damaged ({error})") from error
    except msgspec.ValidationError as error:
        raise ValueError(f"not a trace as torch.profiler writes it: {error}") from error
    except msgspec.DecodeError as error:
        raise ValueError(f"the trace is cut short or damaged: {error}") from error


def _content(path: Path) -> memoryview:
    content = bytearray()
    size = on_disk = path.stat().st_size
    with path.open("rb") as file:
        stream = gzip.open(file) if file.peek(2).startswith(_GZIP) else file  # noqa: SIM115
        while size <= MAX_BYTES and (chunk := stream.read(_CHUNK_BYTES)):
            content += chunk
            # A trace packs evenly, so its start shows one that is far too large.
            size = max(len(content), len(content) * on_disk // file.tell() // 2)
    if size > MAX_BYTES:
        raise ValueError(
            f"the trace is past the limit of {MAX_BYTES // 10**9} GB unpacked; record fewer steps, "
            "or leave out with_stack"
        )
    return memoryview(content)[len(codecs.BOM_UTF8) * content.startswith(codecs.BOM_UTF8) :]


class _Sorter:
    """Puts each event in its table. Times stay microseconds until their origin is known."""

    def __init__(self, file: _File) -> None:
        self._file = file
        self._tables: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self._names: dict[str, int] = defaultdict(count().__next__)
        self._threads: dict[str, int] = defaultdict(count().__next__)
        self._launches: dict[Launch, int] = defaultdict(count().__next__)
        self._callers: set[int | str] = set()
        self._arguments = msgspec.json.Decoder(_Arguments, strict=False).decode

    def events(self) -> Events:
        if any(device.warp_size == 64 for device in self._file.devices):
            raise ValueError(_ROCM)
        decode = msgspec.json.Decoder(_Event, strict=False).decode
        for raw in self._file.trace_events:
            # PyTorch can write a function's name as bytes that are not UTF-8.
            if (event := decode(str(raw, "utf-8", "replace"))).ph == "X":
                self._add(event)
        tables = {name: self._table(name, HOST) for name in set(_ON_HOST.values())}
        tables["work"] = self._table("work", WORK)
        origin = min((float(x[:, 0].min()) for x in tables.values() if len(x)), default=0)
        rows = {x: _rows(tables[x], origin, WORK if x == "work" else HOST) for x in tables}
        self._check(rows["calls"], rows["work"])
        used = rows["work"]["device"][:1].tolist()
        device = next((x for x in self._file.devices if x.id in used), _Device())
        return Events(
            profiler="torch.profiler",
            how_to_record="record it with ProfilerActivity.CUDA among the activities",
            date=_date(self._file.base_ns / 1e9 + origin / 1e6),
            gpu=device.name or "",
            multiprocessors=device.multiprocessors,
            is_from_the_start=False,
            details=bool(self._file.record_shapes) + bool(self._file.profile_memory),
            names=list(self._names),
            launches=list(self._launches),
            **rows,
        )

    def _add(self, event: _Event) -> None:
        times, name = (event.ts, event.dur, 0), event.name
        if table := _ON_HOST.get(event.cat):
            correlation = 0
            if table == "calls":
                if name.startswith("hip"):
                    raise ValueError(_ROCM)
                correlation = self._arguments(event.args).correlation
                self._callers.add(event.pid)
            elif table == "operators" and "::" not in name:
                table = "ranges"  # Older versions file record_function with the operators.
            thread = self._threads[str(event.tid)]
            self._tables[table].extend((*times, thread, self._names[name], correlation, 0))
        elif event.cat in _ON_GPU:
            its = self._arguments(event.args)
            launch = self._launches[Launch(its.grid, its.block, its.registers, its.shared_bytes)]
            where = its.device, its.stream, its.correlation
            what = _kind(event.cat, name), self._names[name], its.bytes, launch
            self._tables["work"].extend((*times, *where, *what))

    def _table(self, name: str, row: np.dtype[Any]) -> Rows:
        return np.frombuffer(self._tables.pop(name, array("d"))).reshape(-1, len(row.names or ()))

    def _check(self, calls: Rows, work: Rows) -> None:
        if len(work) and not work["correlation"].any():
            raise ValueError("this timeline is not torch.profiler's: no kernel has a correlation")
        if len(self._callers) > 1 and len(np.unique(calls["correlation"])) < len(calls):
            raise ValueError("it joins the traces of several processes; give one rank's own file")


@cache
def _kind(category: str, name: str) -> Activity:
    if category.lower() == "kernel":
        return Activity.KERNEL
    if category.lower().endswith("memset"):
        return Activity.FILL
    return kind_of_copy(
        is_upload=" HtoD" in name or " HtoA" in name,
        is_download=" DtoH" in name or " AtoH" in name,
        is_pageable="Pageable" in name,
    )


def _rows(table: Rows, origin: float, row: np.dtype[Any]) -> Rows:
    table[:, 0] = np.rint((table[:, 0] - origin) * 1000)
    table[:, 1] = table[:, 0] + np.rint(table[:, 1] * 1000)
    if not (np.abs(table) < 2**62).all():
        raise ValueError("an event's time is out of range")
    return table.astype(np.int64).view(row).ravel()


def _date(seconds: float) -> str:
    """Some versions count from the machine's start, and give no date."""
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}" if 1e9 < seconds < 1e10 else ""
