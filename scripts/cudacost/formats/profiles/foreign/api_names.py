"""What a call of the runtime or the driver asks for, by its name."""

import re

from cudacost.model.profiles import Flag, Op

# The first that matches counts.
_OPS = {
    Op.LAUNCH_GRAPH: "GraphLaunch",
    Op.LAUNCH: "Launch(Cooperative)?(Kernel.*)?",
    Op.COPY: "Memcpy.*",
    Op.FILL: "Memset.*",
    Op.RECORD_EVENT: "EventRecord.*",
    Op.WAIT_EVENT: "StreamWaitEvent",
    Op.SYNC_STREAM: "StreamSynchronize",
    Op.SYNC_EVENT: "EventSynchronize",
    Op.SYNC_CONTEXT: "(Device|Ctx|Thread)Synchronize",
    Op.PIN: "MallocHost|HostAlloc|HostRegister|MemAllocHost|MemHostAlloc|MemHostRegister",
    Op.UNPIN: "FreeHost|HostUnregister|MemFreeHost|MemHostUnregister",
    Op.ALLOCATE_ASYNC: "(Malloc|MemAlloc)(FromPool)?Async",
    Op.FREE_ASYNC: "(Mem)?FreeAsync",
    Op.ALLOCATE: "(Malloc|MemAlloc)(Managed|Pitch|3D)?",
    Op.FREE: "(Mem)?Free",
    Op.MAP: "MemMap",
    Op.UNMAP: "MemUnmap",
    Op.LOAD_CODE: "(Module|Library)Load.*",
}


def plain_name(name: str) -> str:
    """Leave out the version and the mark of a per-thread stream."""
    return re.sub(r"(_v\d+|_pt(sz|ds))+$", "", name)


def op_of(name: str) -> Op:
    """Take a plain name."""
    verb = re.sub("^cu(da)?", "", name)
    return next((op for op, pattern in _OPS.items() if re.fullmatch(pattern, verb)), Op.OTHER)


def flags_of(name: str) -> int:
    """Give those that a plain name shows."""
    blocks = op_of(name) is Op.COPY and "Async" not in name
    return Flag.SYNCHRONOUS * blocks | Flag.MANAGED * name.endswith("Managed")
