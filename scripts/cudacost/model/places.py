"""The place in a user's program that a call stack points to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

# Files that are installed, or that a framework wrote: `<string>`, or Inductor's and JAX's caches.
_NOT_THE_USERS = re.compile(
    r"/(site|dist)-packages/|/lib/python3\.\d+/|^<(?!stdin>|ipython|python-input)"
    r"|/torchinductor_|(^|/)c[a-z2-7]{51}\.py$|/\.triton/|/huggingface/modules/|/sitecustomize.py$"
)


@dataclass(frozen=True, slots=True)
class Frame:
    """One level of a call stack. With no symbols, the file is the program and the line is 0."""

    function: str
    file: str
    line: int = 0

    def __str__(self) -> str:
        spot = PurePosixPath(self.file).name + (f":{self.line}" if self.line else "")
        return f"{self.function} ({spot})" if self.function else spot


def is_users(frame: Frame) -> bool:
    """Tell whether a Python frame is in a file that the user can edit."""
    return not _NOT_THE_USERS.search(frame.file)


def python_place(frames: Sequence[Frame]) -> str:
    """Name the innermost line that is the user's own. The frames come innermost first."""
    return str(next(filter(is_users, frames), frames[0])) if frames else ""
