"""The lines of JSON that a patched process prints, among whatever its cases print."""

from urllib.parse import unquote

import msgspec

from cudacost.model.accesses import CaseAccesses
from cudacost.model.text import each_text

_START = b'{"case":"'


def accesses_in(output: bytes) -> dict[str, CaseAccesses]:
    """Give each case's. A line that a crash cut short is left out."""
    found = {}
    for line in output.splitlines():
        if not line.startswith(_START):
            continue
        try:
            case = msgspec.convert(each_text(msgspec.json.decode(line), unquote), CaseAccesses)
        except msgspec.DecodeError:
            continue
        found[case.case] = case
    return found
