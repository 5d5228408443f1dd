"""Where a figure is going: its size, its type, and matplotlib's settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib as mpl
import matplotlib.style

MUTED = "#555555"
STRIPE = "#f2f2f2"
TITLE_PAD_EMS = 0.8  # To the baseline: descenders must clear a tick label at the very top.

_TEX_POINT = 1 / 72.27
# Both come with matplotlib, so a figure is the same on every machine.
_SANS, _TIMES = ("DejaVu Sans",), ("STIXGeneral", "DejaVu Sans")


@dataclass(frozen=True, slots=True)
class Style:
    """Widths and the height to aim for are in inches. A titled figure holds its own caption."""

    column: float
    page: float
    height: float
    points: float
    fonts: tuple[str, ...]
    dpi: int
    is_titled: bool

    @property
    def em(self) -> float:
        """The size of the type in inches, which is the unit of all spacing."""
        return self.points / 72

    @property
    def maths(self) -> str:
        """matplotlib's set of fonts for maths that suits the text."""
        return "stix" if self.fonts == _TIMES else "dejavusans"


STYLES: Mapping[str, Style] = {
    "screen": Style(7, 10, 12, 9, _SANS, 150, is_titled=True),
    # The \columnwidth and \textwidth of IEEEtran, and of acmart's sigconf.
    "ieee": Style(252 * _TEX_POINT, 516 * _TEX_POINT, 7.8, 8, _TIMES, 300, is_titled=False),
    "acm": Style(241 * _TEX_POINT, 506 * _TEX_POINT, 7.3, 7, _SANS, 300, is_titled=False),
    "slides": Style(40 / 3, 40 / 3, 7.5, 14, _SANS, 144, is_titled=True),
}


@contextmanager
def house_style(style: Style = STYLES["screen"]) -> Iterator[None]:
    """Apply a style, whatever the user's matplotlibrc says."""
    unit = style.points / 9
    with (
        matplotlib.style.context("default"),
        mpl.rc_context({
            "font.family": list(style.fonts),
            "font.size": style.points,
            "mathtext.fontset": style.maths,
            "text.hinting": "no_hinting",  # So that text is as wide in a PNG as in a PDF.
            "axes.titlesize": "medium",
            "axes.titlelocation": "left",
            "axes.titlepad": TITLE_PAD_EMS * style.points,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.linewidth": 0.7 * unit,
            "axes.grid": True,
            "axes.axisbelow": True,
            "grid.color": "#e3e3e3",
            "grid.linewidth": 0.6 * unit,
            "lines.linewidth": 1.2 * unit,
            "lines.markersize": 4.2 * unit,
            "lines.markeredgewidth": 0.8 * unit,
            "legend.frameon": False,
            "savefig.dpi": style.dpi,
            "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
            "ps.fonttype": 42,
            "svg.hashsalt": "cudacost",  # Else the ids are random, and every file differs.
        }),
    ):  # fmt: skip
        ticks = {"size": 2.7 * unit, "pad": 2.25 * unit, "width": 0.7 * unit}
        mpl.rc("xtick.major", **ticks)
        mpl.rc("ytick.major", **ticks)
        yield
