"""Where a profiled run's time went, and how much of it the cures would save."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cudacost.analysis.profiles.findings import Diagnosis
from cudacost.analysis.profiles.tally import Part
from cudacost.model.text import printable
from cudacost.model.units import format_time
from cudacost.output.figures.looks import COLOURS
from cudacost.output.figures.style import STYLES, house_style
from cudacost.output.tables.breakdown import KINDS, cut, main_parts, share, where_of

_STYLE = STYLES["screen"]
_COLOUR_OF = dict(zip(KINDS, (*COLOURS[:2], *COLOURS[3:6], "#777777", "#bbbbbb"), strict=True))
_SAVED = COLOURS[2]
_ROW_INCHES = 0.24
_WIDTH = 1.5  # Columns.
_ROOM_FOR_WORDS = 1.3  # Times the longest bar.
_LONGEST_NAME, _LONGEST_PLACE = 32, 64


class _Bar(NamedTuple):
    label: str
    seconds: float
    colour: str


@house_style(_STYLE)
def time_spent(diagnosis: Diagnosis) -> Figure:
    """Draw the parts of the run, those of a step, and the savings. Each bar says its time."""
    parts, step = main_parts(diagnosis), diagnosis.step
    whole = [_Bar(_label(part), part.seconds, _COLOUR_OF[part.kind]) for part in parts]
    panels = [(diagnosis.extent.capitalize(), whole, diagnosis.wall_s)]
    if step:
        in_step = sorted((x for x in parts if x.loop_s), key=lambda x: (not x.where, -x.loop_s))
        bars = [_Bar(_label(x), x.loop_s / step.steady, _COLOUR_OF[x.kind]) for x in in_step]
        panels.append(("One step of the loop", bars, step.seconds))
    # Or else the largest cure could be missing from the picture, for want of a price.
    cures = [x for x in diagnosis.findings if x.label and x.saving_s != 0]
    if any(x.saving_s for x in cures):
        saved = [_Bar(x.label, x.saving_s or 0, _SAVED) for x in cures]
        panels.append(("What each cure would save", saved, diagnosis.untraced_wall_s))
    panels = [panel for panel in panels if panel[1]]

    rows = [len(bars) for _, bars, _ in panels]
    size = _WIDTH * _STYLE.column, _ROW_INCHES * (sum(rows) + 2 * len(rows) + 2)
    figure = Figure(figsize=size, layout="constrained")
    all_axes = figure.subplots(len(rows), height_ratios=rows, squeeze=False)[:, 0]
    for axes, panel in zip(all_axes, panels, strict=True):
        _draw(axes, *panel)
    kinds = [kind for kind in KINDS if any(part.kind == kind for part in parts)]
    swatches = [Patch(color=_COLOUR_OF[kind], label=KINDS[kind]) for kind in kinds]
    figure.legend(handles=swatches, loc="outside lower center", ncols=len(swatches), frameon=False)
    return figure


def _label(part: Part) -> str:
    lines = re.sub(r"\S+ \(([^()]+:\d+)\)", r"\1", where_of(part))
    words = cut(part.name, _LONGEST_NAME), cut(lines, _LONGEST_PLACE) * (f"{lines}()" != part.name)
    return printable(", ".join(filter(None, words))).replace("$", r"\$")


def _draw(axes: Axes, title: str, bars: Sequence[_Bar], total_s: float) -> None:
    labels, seconds, colours = zip(*bars, strict=True)
    drawn = axes.barh(range(len(bars)), seconds, 0.7, color=colours, tick_label=labels)
    words = [
        f"{format_time(each)}, {share(each / total_s)}" if each else "not predicted"
        for each in seconds
    ]
    axes.bar_label(drawn, words, padding=3)
    axes.set(xlim=(0, max(seconds) * _ROOM_FOR_WORDS), ylim=(len(bars) - 0.5, -0.5), xticks=[])
    axes.set_title(title, weight="bold")
    axes.spines["bottom"].set_visible(False)
    axes.grid(visible=False)
