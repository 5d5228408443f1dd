"""A made-up run, written as torch.profiler or Nsight Systems would. Times are microseconds."""

import gzip
import json
import sqlite3
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

GPU = "Test GPU"
CALL, LATENCY = 10, 5
MAIN, OTHER = 101, 102
COPIES = {  # torch.profiler's name, and Nsight's copyKind, srcKind and dstKind.
    "upload": ("Memcpy HtoD (Pageable -> Device)", 1, 0, 2),
    "pinned upload": ("Memcpy HtoD (Pinned -> Device)", 1, 1, 2),
    "download": ("Memcpy DtoH (Device -> Pageable)", 2, 2, 0),
    "pinned download": ("Memcpy DtoH (Device -> Pinned)", 2, 2, 1),
}
_WORK = "start, end, globalPid, deviceId, streamId, correlationId"
_TABLES = {
    "StringIds": "id INTEGER PRIMARY KEY, value",
    "CUPTI_ACTIVITY_KIND_RUNTIME": "start, end, globalTid, correlationId, nameId, returnValue",
    "CUPTI_ACTIVITY_KIND_KERNEL": f"{_WORK}, demangledName, gridX, gridY, gridZ, blockX, blockY, "
    "blockZ, registersPerThread, staticSharedMemory, dynamicSharedMemory",
    "CUPTI_ACTIVITY_KIND_MEMCPY": f"{_WORK}, bytes, copyKind, srcKind, dstKind",
    "NVTX_EVENTS": "start, end, eventType, text, textId, globalTid",
    "TARGET_INFO_GPU": "id, name, smCount",
    "TARGET_INFO_SYSTEM_ENV": "name, value",
}


class Run:
    """One process, whose threads share a clock. A stream runs its work in order."""

    def __init__(self, process=7, first_call=5000):
        self.process, self.device, self.thread = process, 0, MAIN
        self.now, self.correlation = 1000, first_call
        self.calls, self.work, self.scopes = [], [], []
        self.busy_until = defaultdict(int)

    def think(self, took):
        self.now += took

    def call(self, name, took=CALL, status=0):
        self.correlation += 1
        self.calls.append((name, self.now, took, self.thread, self.correlation, status))
        self.now += took

    def queue(self, name, took, stream=7, size=0, block=256):
        start = max(self.now + LATENCY, self.busy_until[stream] + 1)
        self.busy_until[stream] = start + took
        self.work.append((name, start, took, self.device, stream, self.correlation, size, block))

    def launch(self, name, took, stream=7, block=256):
        self.call("cudaLaunchKernel")
        self.queue(name, took, stream, block=block)

    def copy(self, way, size, took):
        """As PyTorch makes a blocking one."""
        self.call("cudaMemcpyAsync", CALL if "pinned" in way else took + CALL)
        self.now, returned = self.calls[-1][1], self.now
        self.queue(way, took, size=size)
        self.now = returned
        self.wait()

    def wait(self, stream=7, name="cudaStreamSynchronize"):
        self.call(name, max(self.busy_until[stream] - self.now, 0) + CALL)

    @contextmanager
    def inside(self, name, category="user_annotation"):
        start, thread, at = self.now, self.thread, len(self.scopes)
        yield
        self.scopes.insert(at, (name, category, start, self.now - start, thread))

    def events(self):
        def event(category, name, start, took, pid, tid, **args):
            times = {"ts": start, "dur": took}
            return {
                "ph": "X",
                "cat": category,
                "name": name,
                "pid": pid,
                "tid": tid,
                "args": args,
            } | times

        for name, start, took, thread, correlation, _ in self.calls:
            yield event(
                "cuda_runtime", name, start, took, self.process, thread, correlation=correlation
            )
        for name, category, start, took, thread in self.scopes:
            yield event(category, name, start, took, self.process, thread)
        for name, start, took, device, stream, correlation, size, block in self.work:
            args = {"device": device, "stream": stream, "correlation": correlation}
            if name in COPIES:
                yield event(
                    "gpu_memcpy", COPIES[name][0], start, took, device, stream, bytes=size, **args
                )
            else:
                args |= {"grid": [500, 1, 1], "block": [block, 1, 1], "registers per thread": 32}
                yield event("kernel", name, start, took, device, stream, **args)


def as_torch(run, name="trace.json", **keys):
    devices = [{"id": 0, "name": GPU, "numSms": 100, "warpSize": 32}]
    document = {"deviceProperties": devices, "traceEvents": list(run.events()), **keys}
    content = json.dumps(document).encode()
    Path(name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return Path(name)


def as_nsys(run, name="report.sqlite", others=()):
    rows, strings = defaultdict(list), {}

    def string(text):
        return strings.setdefault(text, len(strings) + 40)

    for each in (run, *others):
        process = (1 << 24 | each.process) << 24
        for call, start, took, thread, correlation, status in each.calls:
            row = start * 1000, (start + took) * 1000, process | thread, correlation
            rows["CUPTI_ACTIVITY_KIND_RUNTIME"].append((*row, string(f"{call}_v3020"), status))
        for text, _, start, took, thread in each.scopes:
            times = start * 1000, (start + took) * 1000
            rows["NVTX_EVENTS"].append((*times, 59, text, None, process | thread))
        for what, start, took, device, stream, correlation, size, block in each.work:
            row = start * 1000, (start + took) * 1000, process, device, stream, correlation
            if what in COPIES:
                rows["CUPTI_ACTIVITY_KIND_MEMCPY"].append((*row, size, *COPIES[what][1:]))
            else:
                launch = 500, 1, 1, block, 1, 1, 32, 0, 0
                rows["CUPTI_ACTIVITY_KIND_KERNEL"].append((*row, string(what), *launch))
    rows["StringIds"] = [(number, text) for text, number in strings.items()]
    rows["TARGET_INFO_GPU"] = [(0, GPU, 100)]
    rows["TARGET_INFO_SYSTEM_ENV"] = [("DeviceEnvironment", "TOKEN=hunter2;USER=someone")]
    Path(name).unlink(missing_ok=True)
    with closing(sqlite3.connect(name)) as database, database:
        for table, its_rows in rows.items():
            database.execute(f"CREATE TABLE {table} ({_TABLES[table]})")
            marks = ", ".join("?" * len(its_rows[0]))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", its_rows)
    return Path(name)


def steps(body, count=20, **options):
    """Mark each as torch.profiler's step() does."""
    run = Run(**options)
    for number in range(count):
        with run.inside(f"ProfilerStep#{number}"):
            body(run)
    run.wait(name="cudaDeviceSynchronize")
    return run


def reads_each_loss(run):
    """The GPU idles for the host's 2 ms, which its 3 ms would hide."""
    run.think(2000)
    with run.inside("aten::mm", "cpu_op"):
        run.launch("product", 3000)
    with run.inside("aten::item", "cpu_op"):
        run.copy("pinned download", 4, 2)


def reads_no_loss(run):
    run.think(2000)
    with run.inside("aten::mm", "cpu_op"):
        run.launch("product", 3000)
