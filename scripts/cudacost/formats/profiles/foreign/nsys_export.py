"""The SQLite file that `nsys export` writes. Its tables of the environment are never read."""

import re
import shlex
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from cudacost.formats.profiles.foreign.events import HOST, WORK, Events, Launch, Rows, kind_of_copy
from cudacost.model.profiles import MAX_CALLS, Activity

_CALLS = "CUPTI_ACTIVITY_KIND_RUNTIME"
_KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"
_COPIES = "CUPTI_ACTIVITY_KIND_MEMCPY"
_FILLS = "CUPTI_ACTIVITY_KIND_MEMSET"
_GRAPHS = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"
_RANGES = "NVTX_EVENTS"

# The numbers of the export's own ENUM tables, which older versions lack.
_UPLOADS, _DOWNLOADS, _TO_GPU, _MIGRATIONS = {1, 3}, {2, 4}, 11, {11, 12, 13}
_PAGEABLE = 0
_RANGE_TYPES = "59, 60, 70, 71"
# A global thread's number is that of its process, and then this many bits.
_THREAD_BITS = 24
# Calls are numbered from a process's start, whenever recording begins.
_FIRST_CALLS = 1000
# Columns that some exports lack or leave empty, and that read as 0 then.
_OPTIONAL = re.compile(
    r"returnValue|correlationId|globalPid|smCount|\w+SharedMemory|registersPerThread"
)
# PyTorch's ranges, from `emit_nvtx` or `nsys profile --pytorch`.
_OPERATOR = re.compile(r"(aten|autograd|c10d|torch|prims?|inductor)::")
_COUNTERS = re.compile(rb", (?:seq|op_id|sizes) = ")


def is_export(start: bytes) -> bool:
    """Any database is taken for one, so that the message can say what it lacks."""
    return start.startswith(b"SQLite format 3\0")


def is_report(start: bytes) -> bool:
    """Tell an .nsys-rep or a .qdrep."""
    return start.startswith(b"NVIDIA Tegra Profiler Report")


def refuse_report(path: Path) -> NoReturn:
    """Only Nsight Systems can read its own format."""
    export = str(path.with_suffix(".sqlite"))
    raise ValueError(
        "Nsight Systems has to export its report first: "
        f"{shlex.join(['nsys', 'export', '--type', 'sqlite', '--output', export, str(path)])} && "
        f"{shlex.join(['cudacost', 'profile', export])}"
    )


def read_events(path: Path) -> Events:
    """Raises ValueError."""
    # An immutable database gets no lock and no journal beside it.
    address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            return _Export(database).events()
    except (sqlite3.Error, TypeError) as error:
        raise ValueError(f"not a whole export of Nsight Systems: {error}") from error


class _Export:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        self._tables = {name for (name,) in listed}
        self._names: dict[str, int] = defaultdict(count().__next__)
        self._launches: dict[Launch, int] = defaultdict(count().__next__)

    def events(self) -> Events:
        if "StringIds" not in self._tables:
            raise ValueError("this database is no export of Nsight Systems: it has no StringIds")
        for table in (_CALLS, _KERNELS, _COPIES, _FILLS, _RANGES):
            if sum(last or 0 for (last,) in self._select(table, "max(rowid) - min(rowid)")) >= (
                MAX_CALLS
            ):
                raise ValueError(
                    f"{table} is past the limit of {MAX_CALLS:,} rows; export a part of the run, "
                    "with `nsys export --times`"
                )
        calls = self._on_host(_CALLS, "correlationId, returnValue")
        named = _table(self._ranges(), HOST)
        overheads = self._on_host("PROFILER_OVERHEAD", "0, 0")
        work = _table(chain(self._kernels(), self._copies(), self._others()), WORK)
        is_operator = np.array([bool(_OPERATOR.match(name)) for name in self._names], bool)
        gpu, multiprocessors = self._gpu()
        numbers = calls["correlation"][calls["correlation"] > 0]
        dates = self._select("TARGET_INFO_SESSION_START_TIME", "date(utcTime)")
        return Events(
            profiler="Nsight Systems",
            how_to_record="record it with `nsys profile --trace cuda,nvtx`",
            date=next((date for (date,) in dates if date), ""),
            gpu=gpu,
            multiprocessors=multiprocessors,
            is_from_the_start=bool((numbers < _FIRST_CALLS).any()),
            details=0,
            names=list(self._names),
            launches=list(self._launches),
            calls=calls,
            work=work,
            operators=named[is_operator[named["name"]]],
            ranges=named[~is_operator[named["name"]]],
            functions=named[:0],
            # What its own threads do delays no call.
            overheads=overheads[np.isin(overheads["thread"], calls["thread"])],
        )

    def _on_host(self, table: str, numbers: str) -> Rows:
        columns = f"start, end, globalTid >> {_THREAD_BITS}, globalTid, nameId, {numbers}"
        return self._named(_table(self._select(table, columns, "globalTid NOT NULL"), HOST))

    def _named(self, rows: Rows) -> Rows:
        """Turn the export's numbers of strings into ours."""
        numbers, which = np.unique(rows["name"], return_inverse=True)
        ours = [self._names[self._string(number)] for number in numbers.tolist()]
        rows["name"] = np.array(ours, np.int64)[which]
        return rows

    def _string(self, number: int) -> str:
        return next((text for (text,) in self._select("StringIds", "value", f"id = {number}")), "")

    def _ranges(self) -> Iterator[tuple[int, ...]]:
        text = "coalesce(text, (SELECT value FROM StringIds WHERE id = textId), '')"
        columns = f"start, end, globalTid, CAST({text} AS BLOB)"
        whole = f"eventType IN ({_RANGE_TYPES}) AND end NOT NULL AND globalTid NOT NULL"
        number_of = cache(lambda name: self._names[name.decode(errors="replace")])
        for start, end, thread, name in self._select(_RANGES, columns, whole):
            number = number_of(_COUNTERS.split(name, 1)[0])
            yield start, end, thread >> _THREAD_BITS, thread, number, 0, 0

    def _kernels(self) -> Iterator[tuple[int, ...]]:
        shape = "gridX, gridY, gridZ, blockX, blockY, blockZ"
        resources = "registersPerThread, staticSharedMemory + dynamicSharedMemory"
        name_of = cache(lambda string: self._names[_as_gcc_demangles(self._string(string))])
        launch_of = cache(lambda row: self._launches[Launch(row[:3], row[3:6], *row[6:])])
        for row in self._work(_KERNELS, f"demangledName, {shape}, {resources}"):
            yield *row[:6], Activity.KERNEL, name_of(row[6]), 0, launch_of(row[7:])

    def _copies(self) -> Iterator[tuple[int, ...]]:
        name, launch = self._names[""], self._launches[Launch()]
        for *where, size, way, source, target in self._work(
            _COPIES, "bytes, copyKind, srcKind, dstKind"
        ):
            kind = kind_of_copy(
                is_upload=way in _UPLOADS,
                is_download=way in _DOWNLOADS,
                is_pageable=_PAGEABLE in {source, target},
            )
            if way == _TO_GPU or way not in _MIGRATIONS:
                yield *where, Activity.MIGRATION if way == _TO_GPU else kind, name, size, launch

    def _others(self) -> Iterator[tuple[int, ...]]:
        name, launch = self._names[""], self._launches[Launch()]
        for table, kind, size in ((_FILLS, Activity.FILL, "bytes"), (_GRAPHS, Activity.GRAPH, "0")):
            for *where, amount in self._work(table, size):
                yield *where, kind, name, amount, launch

    def _work(self, table: str, columns: str) -> Iterator[Any]:
        where = f"start, end, globalPid >> {_THREAD_BITS}, deviceId, streamId, correlationId"
        return self._select(table, f"{where}, {columns}")

    def _gpu(self) -> tuple[str, int]:
        """A process has its own numbers for the GPUs, so a machine with two models names none."""
        models = set(self._select("TARGET_INFO_GPU", "name, smCount", "name NOT NULL"))
        return models.pop() if len(models) == 1 else ("", 0)

    def _select(self, table: str, columns: str, where: str = "1") -> Iterator[Any]:
        """An export leaves out the tables that would be empty."""
        if table not in self._tables:
            return iter(())
        known = {row[1] for row in self._database.execute(f"PRAGMA table_info({table})")}
        columns = _OPTIONAL.sub(lambda x: f"ifnull({x[0]}, 0)" if x[0] in known else "0", columns)
        return self._database.execute(f"SELECT {columns} FROM {table} WHERE {where}")


def _as_gcc_demangles(name: str) -> str:
    """So that a kernel has one name, whichever profiler saw it."""
    name = re.sub(r"\[lambda(\([^][]*\)) \(instance (\d+)\)\]", r"{lambda\1#\2}", name)
    return name.replace("operator ()", "operator()").replace("<unnamed>", "(anonymous namespace)")


def _table(rows: Iterable[tuple[int, ...]], row: np.dtype[Any]) -> Rows:
    return np.fromiter(chain.from_iterable(rows), np.int64).view(row)
