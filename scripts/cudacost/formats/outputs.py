"""Pages, figures and the files beside them, which replace only what cudacost wrote.

A file is known by its own content, so it is still known after a copy or a checkout.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from cudacost.formats.files import check_writable, write_whole
from cudacost.model.errors import CudacostError
from cudacost.model.text import counted

TEX_MARK = "% Made by cudacost, which replaces this file. To keep your changes, delete this line.\n"

_MOST_BYTES = 64 * 2**20
_PICTURES = (".pdf", ".svg", ".png")

# How matplotlib starts each format. A paper that includes a figure, or a figure that was saved from
# an editor, may hold the mark too, but starts otherwise.
_PDF = rb"%PDF-1\.\d\n%\xac\xdc \xab\xba"
_SVG = rb'<\?xml version="1.0" encoding="utf-8" standalone="no"\?>\s+<!DOCTYPE svg '
_PNG = rb"\x89PNG.{33}tEXtSoftware\0"
_DATA = rb"panel,run,series,x,metric,value,low,high,repetitions,status,name,notes\r?\n"
_MARKED = re.compile(
    b"|".join(
        (
            _PDF + rb".*/Creator\s\(cudacost\b",
            _SVG + rb".{,2000}<cc:Agent>\s*<dc:title>cudacost\b",
            _PNG + rb"cudacost\b",
            _DATA,
            rb'<!doctype html>.{,2000}<meta name="generator" content="cudacost ',
            rb"% Made by cudacost\b",
        )
    ),
    re.DOTALL,
)


def picture_mark(caption: bytes = b"") -> str:
    """Give a picture's creator. It vouches for the caption's file, which has no room for a mark."""
    digest = hashlib.sha256(caption.strip()).hexdigest()[:16]
    return f"cudacost, caption {digest}" if caption else "cudacost"


def refuse_inputs(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    """No flag lets a command write over what it reads."""
    sources = {path.resolve() for path in inputs}
    present = [path for path in sources if path.exists()]
    for path in paths:
        # One file can have two paths, as where the file system ignores case.
        if path.resolve() in sources or (path.exists() and any(map(path.samefile, present))):
            raise CudacostError(f"{path}: is one of the inputs; write somewhere else")


def check_outputs(paths: Collection[Path], inputs: Iterable[Path] = (), *, force: bool) -> None:
    """Refuse to replace an input, and without `force` any file that cudacost did not write."""
    refuse_inputs(paths, inputs)
    foreign = [] if force else [path for path in paths if path.is_file() and not _is_ours(path)]
    if foreign:
        names = ", ".join(map(str, foreign[:6]))
        more = f" and {counted(len(foreign) - 6, 'other file')}" if foreign[6:] else ""
        it = "them" if foreign[1:] else "it"
        raise CudacostError(
            f"{names}{more}: already there, with no sign that cudacost wrote {it}; "
            f"write somewhere else, or pass --force to replace {it}"
        )
    for path in paths:
        check_writable(path, overwrite=True)


def write_outputs(
    contents: Mapping[Path, bytes], inputs: Iterable[Path] = (), *, force: bool
) -> None:
    """Check every file, and only then write them, in order."""
    check_outputs([path for path in contents if _read(path) != contents[path]], inputs, force=force)
    for path, content in contents.items():
        write_whole(path, content, overwrite=True)


def _is_ours(path: Path) -> bool:
    content = _read(path)
    if path.stat().st_size == 0 or _MARKED.match(content):  # As from mktemp: nothing to lose.
        return True
    mark = picture_mark(content).encode()
    is_caption = path.suffix == ".txt" and bool(content)
    return is_caption and any(mark in _read(path.with_suffix(suffix)) for suffix in _PICTURES)


def _read(path: Path) -> bytes:
    """Give nothing for what is missing, unreadable, or no regular file."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(_MOST_BYTES)
    except OSError:
        return b""
