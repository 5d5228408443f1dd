"""The lines of JSON that a patched process prints, among whatever its cases print."""

from dataclasses import replace
from urllib.parse import unquote

import msgspec

from cudacost.model.accesses import CaseAccesses

_START = b'{"case":"'


def accesses_in(output: bytes) -> dict[str, CaseAccesses]:
    """Give each case's. A line that a crash cut short is left out."""
    found = {}
    for line in output.splitlines():
        if not line.startswith(_START):
            continue
        try:
            raw = msgspec.json.decode(line, type=CaseAccesses)
        except msgspec.DecodeError:
            continue
        kernels = tuple(replace(each, name=unquote(each.name)) for each in raw.kernels)
        found[unquote(raw.case)] = CaseAccesses(unquote(raw.case), kernels, unquote(raw.obstacle))
    return found
