"""Telling a file of cases from a program, and starting it."""

import os
import re
import sys
from pathlib import Path

_PACKAGES = Path(__file__).resolve().parents[3]
# This very cudacost, wherever it is installed and whatever the tree under test holds.
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); "
    "from {} import main; del sys.path[0]; sys.exit(main())"
)
_DECLARES_CASES = re.compile(rb"^\s*(import|from) .*\bcudacost\b(?s:.*)\bcase\b", re.MULTILINE)


def is_file_of_cases(path: Path) -> bool:
    """An executable Python script may instead be a wrapper around some benchmark program."""
    if path.suffix != ".py" or not path.is_file():
        return False
    return not os.access(path, os.X_OK) or _DECLARES_CASES.search(path.read_bytes()) is not None


def command_for(path: Path) -> list[str | Path]:
    """Give the words that start a program, or a file of cases under this Python."""
    if is_file_of_cases(path):
        return [*python_calling("cudacost.running.python.program"), path]
    return [path]


def python_calling(module: str) -> list[str | Path]:
    """Give the words that call `main` of one of our modules, under this Python."""
    return [sys.executable, "-P", "-c", _START.format(module), _PACKAGES]


def import_folders(root: Path) -> list[Path]:
    """Give the folders of a work tree in which a project usually keeps its packages."""
    return [root, root / "src"]
