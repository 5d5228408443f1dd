"""Ceilings and steady load, in tables, figures, the report and the gate."""

import re

import pytest
from pictures import legend, lines, words
from samples import (
    CEILING,
    COMPUTING,
    JITTER,
    arithmetic,
    computing,
    processes,
    row,
    run_of,
    spins,
    under_load,
)

from cudacost.output.figures.request import FigureRequest
from cudacost.output.figures.style import STYLES

MINE = f"bound=memory {COMPUTING}"
OURS = {"cudacost_families": "compute | timer", "cudacost_processes": "5"}


def draw(name, rows):
    return FigureRequest([run_of(rows, **OURS)], STYLES["screen"]).drawing(name).figure


def own_kernel():
    rates = {"bytes_per_second": 1.5e12, "flops_per_second": 3e12}
    return row("softmax/cols:1024", ceiling_share=0.5, label=MINE, **rates)


def loaded(slowing, name="gemm", **extra):
    rows = (row(name, 1e6 * x, **under_load(1e-3 * x, slowing), **extra) for x in JITTER)
    return [each | {"label": COMPUTING} for each in rows]


def in_processes(rows):
    scaled = ("real_time", "sustained_s", "joules")
    return [
        each | {key: each[key] * factor for key in scaled if key in each}
        for each in rows
        for factor in JITTER
    ]


def test_the_roofline_has_the_measured_sweep_each_product_and_the_users_case():
    (axes,) = draw("roofline", [*arithmetic(), own_kernel()]).axes
    drawn = lines(axes)
    assert drawn["FP32 FMA"] == [(x, min(x * CEILING, 60e12)) for x in (0.25, 4, 16, 32, 256)]
    assert drawn["BF16 tensor"][0] == pytest.approx((8e14 / CEILING, 8e14))
    assert drawn["Memory"][-1] == pytest.approx((16e14 / CEILING, 16e14))
    assert drawn["softmax"] == [(2, 3e12)]


def test_without_the_family_each_case_is_drawn_under_its_own_ceiling():
    (axes,) = draw("roofline", [own_kernel()]).axes
    assert lines(axes) == {"softmax": [(2, 3e12)], "Its ceiling": [(2, 6e12)]}


def test_the_rate_under_load_is_a_share_of_the_bursts():
    figure = draw("steady_load", [*loaded(1.25), *loaded(1, "steady")])
    assert lines(figure.axes[0])["gemm"] == [
        (seconds, pytest.approx(share))
        for seconds, share in ((0.03, 1), (0.06, 1), (0.12, 0.8), (0.25, 0.8))
    ]
    assert "steady" not in legend(figure)


def test_a_figure_of_times_says_that_they_are_bursts_only_where_it_matters():
    assert re.search("in bursts.*1 case by 20%", words(draw("roofline", arithmetic())))
    steady = [each for each in arithmetic() if "sustained_s" not in each]
    assert "burst" not in words(draw("roofline", steady))


def test_a_sustained_time_is_not_credited_to_the_cases_timer(cudacost, result_file, tmp_path):
    path = result_file(loaded(1.25))
    table = cudacost("show", path, "--metric=sustained_s", "--format=latex").out
    cudacost("plot", path, "--y=sustained_s", "--formats=svg", "--out=drawn")
    (caption,) = (tmp_path / "drawn").glob("*.txt")
    for text in (table, caption.read_text()):
        assert "Measured under steady load." in text
        assert "CUDA events" not in text


def test_show_gives_both_times_and_what_binds(cudacost, result_file):
    listed = cudacost("show", result_file([*loaded(1.25, joules=0.7), own_kernel()])).out
    assert re.search(r"gemm .*1\.00 ms.*1\.25 ms.*700 mJ", listed)
    assert re.search(r"softmax.*50\.?0?%.*memory", listed)
    assert "load:" not in listed


@pytest.mark.parametrize(
    ("before", "after", "verdict", "status"),
    [(1.1, 1.4, "slower", 1), (1, 1.3, "slower", 1), (1.3, 1, "faster", 0)],
)
def test_the_gate_judges_the_sustained_time_too(compare, sides, before, after, verdict, status):
    result = compare(*sides(loaded(before), loaded(after)))
    (judged,) = (each for each in result.cases if each["metric"] == "sustained_s")
    assert (judged["verdict"], result.status) == (verdict, status)
    assert judged["ratio"] == pytest.approx(after / before)


def test_a_long_load_meets_a_brief_one_at_the_brief_ones_end(compare, sides):
    longer = [x | {"load:2000": 1.3e-3, "sustained_s": 1.3e-3} for x in loaded(1.2)]
    result = compare(*sides(loaded(1.2), longer))
    (judged,) = (each for each in result.cases if each["metric"] == "sustained_s")
    assert (judged["ratio"], result.status) == (pytest.approx(1), 0)


def test_a_load_on_one_side_only_is_named(cudacost, sides):
    unloaded = processes("gemm", 1e6, label=COMPUTING)
    for rows, side in (((loaded(1.2), unloaded), "base"), ((unloaded, loaded(1.2)), "new side")):
        assert f"not judged: only the {side} ran under" in cudacost("compare", *sides(*rows)).out


def test_a_table_of_two_gpus_marks_its_bursts(cudacost, sides):
    rows = [*loaded(1.2), *loaded(1, "steady")]
    table = cudacost("compare", *sides(rows, rows, gpu_name="Other")).out
    assert re.findall(r"^(\w+) .*a burst", table, re.MULTILINE) == ["gemm"]


def test_crossing_the_three_percent_is_no_change(compare, sides):
    result = compare(*sides(loaded(1.029), loaded(1.031)))
    assert result.status == 0
    assert not {"slower", "faster"} & set(result.verdicts.values())


def test_the_report_gives_the_ceilings_and_the_case_that_slows(report, result_file):
    path = result_file(in_processes(arithmetic()), **OURS)
    text = report(path).page.sections["findings"]
    assert "bf16 on tensor cores reaches 800 TFLOP/s" in text
    assert "under 267 operations for each byte" in text
    assert re.search(r"Steady load slows 1 case.*bf16.*1\.25 ms to 1\.50 ms", text)


def test_gpus_are_compared_in_arithmetic_and_energy_and_not_by_their_timers(report, result_file):
    def gpu(name, scale, joules):
        clocks = [each | {"real_time": each["real_time"] / scale**4} for each in spins()]
        work = [*arithmetic(scale), computing("gemm", 1e14, joules=joules)]
        rows = [*in_processes([*work, *clocks]), *processes("copy", label=COMPUTING)]
        return result_file(rows, f"{name}.json", gpu_name=name, **OURS)

    text = report(gpu("Old", 1, 6), gpu("New", 2, 4)).page.sections["comparison"]
    assert "New computes at 2.00× the rate, in bursts" in text
    assert "New does 1.50× the work for a joule" in text
    assert "timer/" not in text.partition("Every case")[0]
