"""`show --baseline` and `--sort`: which configuration is best, and by how much."""

import csv
import json
import re

import pytest
from samples import failed, processes, row, skipped

LABEL = "timer=kernel depends=gpu"
MICROSECONDS = {("torch", 1): 100, ("mine", 1): 50, ("torch", 2): 400, ("mine", 2): 500}


@pytest.fixture
def path(result_file):
    rows = [failed("f/impl:wrong/n:1"), skipped("f/impl:large/n:1")]
    for (impl, n), us in MICROSECONDS.items():
        counters = {"bytes_per_second": n * 1e13 / us, "scratch": us}
        rows += processes(f"f/impl:{impl}/n:{n}", us * 1e3, label=LABEL, **counters)
    return result_file(rows, cudacost_processes="5")


@pytest.fixture
def shown(cudacost, path):
    def shown(*flags):
        cases = json.loads(cudacost("show", path, "--format=json", *flags).out)
        return {each["name"].removeprefix("f/impl:"): each for each in cases}

    return shown


@pytest.mark.parametrize("metric", ["time", "bytes_per_second"])
def test_a_speed_up_is_above_one_for_the_faster_in_any_metric(shown, metric):
    cases = shown("--baseline=impl=torch", f"--metric={metric}")
    gains = {name: each["speedup"] for name, each in cases.items() if each["speedup"]}
    assert gains == pytest.approx({"mine/n:1": 2, "mine/n:2": 0.8})


def test_several_processes_give_an_interval(shown):
    case = shown("--baseline=impl=torch")["mine/n:1"]
    assert 1.8 < case["speedup_low"] < 2 < case["speedup_high"] < 2.2


def test_another_counter_gets_a_plain_ratio(shown):
    case = shown("--baseline=impl=torch", "--metric=scratch")["mine/n:1"]
    assert ("speedup" in case, case["ratio"]) == (False, pytest.approx(0.5))


@pytest.mark.parametrize(
    ("key", "order"),
    [
        ("time", "mine/n:1 torch/n:1 torch/n:2 mine/n:2"),
        ("bytes_per_second", "mine/n:1 torch/n:1 torch/n:2 mine/n:2"),
        ("scratch:higher", "mine/n:2 torch/n:2 torch/n:1 mine/n:1"),
        ("speedup:lower", "mine/n:2 torch/n:1 torch/n:2 mine/n:1"),
    ],
)
def test_the_best_is_first_and_what_has_no_number_last(shown, key, order):
    names = list(shown(f"--sort={key}", "--baseline=impl=torch"))
    assert names == [*order.split(), "wrong/n:1", "large/n:1"]


def test_a_time_of_zero_does_not_win(cudacost, result_file):
    path = result_file([row("f/n:1", 0), row("f/n:2", 9), row("f/n:3", 5)])
    cases = json.loads(cudacost("show", path, "--sort=time", "--format=json").out)
    assert [each["params"]["n"] for each in cases] == [3, 2, 1]


def test_each_format_has_the_speed_up_and_the_order(cudacost, path):
    flags = "show", path, "--baseline=impl=torch", "--sort=speedup"
    first, second = cudacost(*flags).out.splitlines()[2:4]
    assert re.search(r"mine/n:1 .* 2\.000× \[1\.\d+, 2\.\d+\]", first)
    assert "baseline" in second
    assert "[" not in cudacost(*flags, "--no-intervals").out
    first, *_ = csv.DictReader(cudacost(*flags, "--format=csv").out.splitlines())
    assert (first["name"], float(first["speedup"])) == ("f/impl:mine/n:1", pytest.approx(2))
    assert re.findall(r"2\.000|0\.800", cudacost(*flags, "--format=latex").out) == [
        "2.000",
        "0.800",
    ]


def test_a_pivot_ranks_its_rows_by_their_best_cell(cudacost, path):
    flags = "--rows=n", "--columns=impl", "--baseline=impl=torch", "--sort=time:higher"
    rows = csv.DictReader(cudacost("show", path, *flags, "--format=csv").out.splitlines())
    found = [(each["n"], float(each["impl:mine speedup"])) for each in rows]
    assert found == [("2", pytest.approx(0.8)), ("1", pytest.approx(2))]


def test_a_baseline_with_no_partner_says_so(cudacost, path):
    assert "no measured case has a partner" in cudacost("show", path, "--baseline=impl=wrong").err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--sort=speedup", "needs --baseline"),
        ("--sort=scratch", "scratch:higher or scratch:lower"),
        ("--sort=tiem", "no measured case has the metric tiem"),
        ("--baseline=impl=Torch", "try wrong, large, torch, mine"),
        ("--baseline=impl=torch --sort=speedup --metric=scratch", "no time or rate"),
    ],
)
def test_a_wrong_call_names_its_cause(refusal, path, flags, cause):
    assert cause in refusal("show", path, *flags.split())
