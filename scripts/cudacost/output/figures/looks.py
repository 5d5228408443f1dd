"""The colour, marker and line of a series, which are the same wherever it appears."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import count

from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cudacost.output.figures.style import MUTED

# Okabe and Ito's colours for colour-blind readers, less the yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
# In greyscale, the marker alone tells series apart.
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p", "d")
SWATCH = "swatch"
_CROSSES = ("P", "X")  # At the others' size, they would pass for a diamond and a square.
_LINES = ("-", "--", ":")
_DASHES = (*_LINES, "-.")
MOST_SERIES = len(_MARKERS) * len(_LINES)
MOST_OF_FACTORS = (len(COLOURS), len(_MARKERS))

# Names that can share a panel stand in the same row, and so never share a look.
_FAMILIES = (
    ("warm", "cold"),
    ("runtime", "driver"),
    ("graph", "launches"),
    ("cudaMalloc", "async", "retained", "vmm", "managed", "pinned", "registered"),
    ("", "pageable", "write_combined", "", "", "", "CPU"),  # And the last three above.
    ("peer", "staged", "pipelined", "push", "pull", "peer_off", "staged_pageable"),
    ("1", "2", "4", "8"),
    ("tuned", "thread", "warp", "block"),
    ("tuned", "cub", "cublas", "torch", "torch_compile"),
)
_SLOTS = {name: slot for family in _FAMILIES for slot, name in enumerate(family) if name}
_VARIANT_LINES = {"kernel": 1, "prefetch": 1}


@dataclass(frozen=True, slots=True)
class Series:
    """`key` names it in the CSV, and `label` in the legend.

    `names` choose the look: the first its colour and marker, and a second its line. A name that is
    not the suite's takes the look of its `rank`. A series of two keys has two `factors` instead,
    one for its colour and one for its marker and line. A hollow one shows what lies under it.
    A guide is a muted line with no markers.
    """

    names: tuple[str, ...]
    key: str
    label: str
    rank: int = 0
    factors: "tuple[Series, Series] | None" = None
    is_hollow: bool = False
    is_joined: bool = True
    is_guide: bool = False


@dataclass(frozen=True, slots=True)
class Look:
    """How one series is drawn. Markers differ in their `fill`, so that lone points differ too."""

    colour: str
    marker: str
    line: str
    fill: str

    def artist(self, label: str, *, joined: bool) -> Line2D:
        """Make a line with no points yet."""
        line = self.line if joined else "none"
        artist = Line2D([], [], c=self.colour, marker=self.marker, mfc=self.fill, ls=line)
        artist.set_label(label)
        if self.marker in _CROSSES:
            artist.set(ms=1.45 * artist.get_markersize(), mew=0.4 * artist.get_markeredgewidth())
        return artist


def looks_of(series: Iterable[Series]) -> dict[Series, Look]:
    """Give each series its usual look, or the next free one where two would share a marker."""
    every = list(series)
    crossed = {each: each.factors for each in every if each.factors}
    if not crossed:
        return {each: _usual_look(each, *place) for each, place in _slots(every).items()}
    hues, shapes = (_slots(factors) for factors in zip(*crossed.values(), strict=True))
    return {
        each: _crossed_look(hues[a][0], shapes[b][0], b.rank) for each, (a, b) in crossed.items()
    }


def samples_of(looks: Mapping[Series, Look], *, joined: bool) -> dict[str, Artist]:
    """Give a legend's entries. Two keys get one for each value, and not for each pair."""
    swatches: dict[str, Artist] = {}
    lines = {}
    for series, look in looks.items():
        if series.factors:
            colour, shape = series.factors
            swatches[colour.label] = Patch(fc=look.fill, ec=look.colour, gid=SWATCH)
            lines[shape.label] = replace(look, colour=MUTED, fill=MUTED)
        elif series.label:
            lines[series.label] = look
    return swatches | {label: look.artist(label, joined=joined) for label, look in lines.items()}


def _usual_look(series: Series, slot: int, line: int) -> Look:
    colour = COLOURS[slot % len(COLOURS)]
    look = Look(colour, _MARKERS[slot], _LINES[line], (colour, "white", "#bbbbbb")[line])
    if series.is_guide:
        return Look(MUTED, "", _LINES[1], "none")
    if series.is_hollow:
        look = replace(look, line=_LINES[(line + 1) % len(_LINES)], fill="none")
    return look if series.is_joined else replace(look, line="none")


def _crossed_look(hue: int, shape: int, dash: int) -> Look:
    """Every other colour is hollow, so that it shows what lies under it, and in greyscale too."""
    colour = COLOURS[hue % len(COLOURS)]
    return Look(colour, _MARKERS[shape], _DASHES[dash % len(_DASHES)], (colour, "none")[hue % 2])


def _slots(series: Iterable[Series]) -> dict[Series, tuple[int, int]]:
    """Give each its place among the markers and among the lines."""
    slots: dict[Series, tuple[int, int]] = {}
    for each in sorted(
        set(series), key=lambda s: (s.names[0] not in _SLOTS, s.rank, s.names, s.key)
    ):
        name, *variant = each.names
        usual = _SLOTS.get(name, each.rank)
        usual_line = _VARIANT_LINES.get(variant[0], 0) if variant else 0
        for step in count():
            laps, slot = divmod(step, len(_MARKERS))
            place = _nth_slot_from(usual, slot), (usual_line + laps) % len(_LINES)
            if place not in slots.values() or step >= MOST_SERIES:
                break
        slots[each] = place
    return slots


def _nth_slot_from(usual: int, nth: int) -> int:
    """Go round the colours before any is used twice."""
    return (usual + nth) % len(COLOURS) if nth < len(COLOURS) else nth
