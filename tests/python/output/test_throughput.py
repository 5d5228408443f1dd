"""FLOP/s and items a second, in tables and figures."""

import re
from pathlib import Path

import pytest
from pictures import ticks
from samples import row

from cudacost import figure

UNITS = "flops_per_second:flops_per_second,items_per_second:per_second"
LABEL = f"timer=device depends=gpu counters={UNITS}"


def gemm(n, flops):
    return row(f"mine/gemm/n:{n}", label=LABEL, flops_per_second=flops, items_per_second=2.5e9)


@pytest.fixture
def path(result_file):
    namesake = row("mine/gemm_throughput/n:1", label="timer=device depends=gpu")
    return result_file([gemm(1, 9e12), gemm(2, 19.9e12), namesake])


def test_show_has_a_column_for_each(cudacost, path):
    headings, _, _, second, _ = cudacost("show", path).out.splitlines()
    assert headings.split() == ["case", "time", "throughput", "items", "timer", "notes"]
    assert re.split(r"  +", second)[2:4] == ["19.9 TFLOP/s", "2.50 G/s"]


@pytest.mark.parametrize(
    ("metric", "title", "tick", "value"),
    [
        ("flops_per_second", "Throughput (TFLOP/s)", "10", 1e13),
        ("items_per_second", "Throughput (G items/s)", "2", 2e9),
    ],
)
def test_an_axis_names_its_unit(path, metric, title, tick, value):
    (axes,) = figure(path, y=metric, filter="gemm/").axes
    assert (axes.get_ylabel(), ticks(axes.yaxis)[tick]) == (title, value)


def test_throughput_is_drawn_unasked_and_takes_no_other_figures_name(cudacost, path):
    out = cudacost("plot", path, "--out=figures", "--formats=svg").out
    drawn = [Path(line) for line in out.splitlines() if line.endswith(".txt")]
    assert [(each.stem, each.read_text().partition(". ")[0]) for each in drawn] == [
        ("mine_gemm", "Time of mine/gemm by n"),
        ("mine_gemm_throughput_2", "Throughput of mine/gemm by n"),
        ("mine_gemm_throughput", "Time of mine/gemm_throughput (n = 1)"),
    ]


def test_the_report_sorts_throughput_by_its_value(cudacost, path):
    cudacost("report", path, "--out=report.html")
    cell = re.search(r'data-key="([^"]+)">19.9 TFLOP/s<', Path("report.html").read_text())
    assert float(cell[1]) == 19.9e12


def test_bandwidth_is_drawn_unasked(cudacost, result_file):
    path = result_file([row(f"mine/copy/n:{n}", bytes_per_second=n * 1e12) for n in (1, 2)])
    cudacost("plot", path, "--out=figures", "--formats=svg")
    assert "(GB/s)" in Path("figures/mine_copy_bandwidth.svg").read_text()
