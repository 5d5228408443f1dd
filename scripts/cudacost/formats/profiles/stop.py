"""The file in which a traced process says that recording stopped: `Stop` in records.hpp.

It is apart from raw.py because it is made before the program starts, when NumPy must not be loaded.
"""

import struct
from dataclasses import dataclass
from pathlib import Path

PYTHON_FOLDER = "python"  # Holds the sampler, and what it writes.

_NAME = "stop"
_LAYOUT = struct.Struct("<qq")


@dataclass(frozen=True, slots=True)
class Stop:
    """When recording stopped, by the monotonic clock, and the `errno` that stopped it."""

    at_ns: int
    error: int


def allow_tracing(folder: Path) -> None:
    """Make the file, without which no process traces into a folder."""
    (folder / _NAME).write_bytes(bytes(_LAYOUT.size))


def stop_in(folder: Path) -> Stop | None:
    """Give what stopped the recording, if anything did."""
    stop = Stop(*_LAYOUT.unpack((folder / _NAME).read_bytes()))
    return stop if stop.at_ns else None
