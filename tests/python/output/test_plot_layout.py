"""Text as the renderer measures it: inside the figure, large enough, and clear of all else."""

from dataclasses import replace
from string import ascii_lowercase

import pytest
from pictures import faults
from places import RECORDED
from samples import MIB, copy, failed, row, run_of, skipped

from cudacost.formats.inputs import load_runs
from cudacost.output.figures.catalogue import DESIGNS
from cudacost.output.figures.request import FigureRequest
from cudacost.output.figures.style import STYLES

LONG = "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition, with WWWWWWWWWWWWWWWWWWWWWWWW"


@pytest.fixture(scope="module")
def recorded():
    """With another run's cases of `compute/`, which they lack."""
    runs = load_runs([RECORDED / "h100/full.json", RECORDED / "h100/quick.json"])
    more = load_runs([RECORDED / "h200/compute.json"])[0].cases
    return [replace(run, cases=(*run.cases, *more)) for run in runs]


# Each style once, and each arrangement: a page, a column, two runs, and the most runs across.
@pytest.mark.parametrize(("name", "count"), [("screen", 1), ("acm", 1), ("ieee", 2), ("slides", 6)])
def test_recorded_runs_fit(name, count, recorded):
    style = STYLES[name]
    runs = [replace(recorded[index % 2], label=f"{LONG} {index}") for index in range(count)]
    drawn = list(FigureRequest(runs, style).usual_drawings())
    assert [each.name for each in drawn] == list(DESIGNS)
    for each in drawn:
        width, height = each.figure.get_size_inches()
        assert list(faults(each.figure, style)) == [], each.name
        assert width == (style.page if each.spans_page else style.column)
        letters = [axes.get_title()[:3] for axes in each.figure.axes]
        assert len(letters) == 1 or letters == [f"({x})" for x in ascii_lowercase[: len(letters)]]
        assert style.is_titled or height <= style.height + 0.4, each.name


def test_a_wide_title_clears_a_tick_at_the_very_top(recorded):
    style = STYLES["slides"]
    runs = [replace(recorded[1], label=f"{LONG} {index}") for index in range(6)]
    figure = FigureRequest(runs, style).drawing("row_sum_end_to_end").figure
    figure.axes[0].set_ylim(top=0.1)
    assert list(faults(figure, style)) == []


@pytest.mark.parametrize(("name", "gpus", "count"), [("ieee", 8, 1), ("acm", 16, 6)])
def test_a_large_pair_matrix_fits(name, gpus, count):
    pair = "between/path:peer/src:{}/dst:{}"
    rows = [copy(pair.format(a, b), MIB, 3e11) for a in range(1, gpus) for b in range(gpus)]
    rows += [
        kind(f"copy/{pair.format(0, b)}/bytes:{MIB}") for b, kind in enumerate((failed, skipped))
    ]
    runs = [replace(run_of(rows), label=str(index)) for index in range(count)]
    drawn = FigureRequest(runs, STYLES[name]).drawing("pair_matrix")
    assert list(faults(drawn.figure, STYLES[name])) == []


@pytest.mark.parametrize("name", STYLES)
def test_long_names_of_cases_fit(name):
    kinds = [f"Sort<{'std::vector<int>, ' * count}{count}>" for count in (1, 5, 40)]
    rows = [row(kind, 10**index) for index, kind in enumerate(kinds)]
    rows += [
        row(f"fill/kind:{kind}/size:{size}", size) for kind in kinds for size in (1, 10, 10**9)
    ]
    drawn = list(FigureRequest([run_of(rows)], STYLES[name]).usual_drawings())
    assert {each.name: list(faults(each.figure, STYLES[name])) for each in drawn} == {
        "fill": [],
        "cases": [],
    }
