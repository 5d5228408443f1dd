"""A report on several GPUs, and its table of inconclusive results."""

import re

import pytest
from samples import processes, row

ON_GPU = "timer=device depends=gpu"
ON_HOST = "timer=host depends=host"
ON_CPU = "timer=host depends=cpu"
LABELS = {"cpu/a": ON_CPU, "call/a": ON_HOST} | {f"kernel/{x}": ON_GPU for x in "abcde"}


@pytest.fixture
def gpu(result_file):
    def write(name, speed_ups, labels=LABELS, **context):
        rows = [
            each
            for case, label in labels.items()
            for each in processes(case, 1e6 / speed_ups.get(case, 1), label=label)
        ]
        context = {"gpu_name": name, "cudacost_processes": "5"} | context
        return result_file(rows, f"{name}{context.get('gpu_id', '')}.json", **context)

    return write


def test_the_page_opens_with_what_the_gpu_gains_and_keeps_the_host_apart(report, gpu):
    gains = {"kernel/a": 2, "kernel/b": 3, "kernel/c": 0.5, "kernel/d": 1.05}
    result = report(
        gpu("Old", {}, gpu_peak_bytes_per_second="2000", driver_version="1"),
        gpu("New", gains | {"cpu/a": 8, "call/a": 4}, gpu_peak_bytes_per_second="3000"),
    )
    assert list(result.page.sections)[:2] == ["comparison", "findings"]
    assert result.err.splitlines()[:4] == [
        "New is faster than Old in 2 of 5 GPU-only cases: 2.00× to 3.00×",
        "New is slower than Old in 1 of 5 GPU-only cases: 0.500×",
        "New shows no clear difference in 2 of 5 GPU-only cases: 1.00× to 1.05×",
        "New and its host run 2 host-dependent cases at 4.00× to 8.00× the speed",
    ]
    text = result.page.sections["comparison"]
    assert "rated for 1.50× the bandwidth" in text
    assert re.search("2.50× +faster.*gains most in kernel/b.*CPU alone.* 8.00×", text)
    assert re.search("GPU alone.*kernel/b.*kernel/a.*kernel/c.*host has a part.*cpu.*call", text)
    listed = re.findall(r"\w+/\w\b", text.partition("Every case")[2])
    assert listed == [*(f"kernel/{x}" for x in "badec"), "cpu/a", "call/a"]
    assert re.search("What else differs: driver .* 1 +580.1", text)
    assert "GPU differs" not in text


def test_dots_stand_on_a_logarithmic_axis(report, gpu):
    page = report(gpu("Old", {}), gpu("New", {"kernel/a": 3, "kernel/b": 0.6})).page
    dots = {attrs["style"] for _, attrs in page.tags if attrs.get("class") == "dot"}
    # From 0.5 to 4 are three doublings.
    assert dots == {"left: 8.8%", "left: 33.3%", "left: 86.2%"}


def test_each_further_gpu_is_set_against_the_first(report, gpu):
    err = report(gpu("A", {}), gpu("B", {"kernel/a": 2}), gpu("C", {"kernel/a": 5})).err
    assert re.findall(r"(\w) is faster than A .*: (.*)", err) == [("B", "2.00×"), ("C", "5.00×")]


@pytest.mark.parametrize("label", [f"{ON_GPU} disturbed=shared", "timer=kernel depends=gpu"])
def test_a_time_that_cannot_be_compared_is_no_gain(label, report, gpu):
    result = report(gpu("Old", {}), gpu("New", {"kernel/a": 9}, LABELS | {"kernel/a": label}))
    assert "is faster" not in result.err
    assert re.search("6 cases compared. Left out: 1 case", result.page.sections["comparison"])


def test_a_case_that_names_no_timer_is_not_called_the_gpus_own(report, gpu):
    err = report(gpu("Old", {}, {"a": ""}), gpu("New", {"a": 4}, {"a": ""})).err
    assert "faster than Old in 1 of 1 undeclared case" in err


def test_gpus_with_no_case_in_common_leave_the_top_to_the_findings(report, result_file):
    files = [result_file([row(name)], f"{name}.json", gpu_name=name) for name in "ab"]
    sections = report(*files).page.sections
    assert next(iter(sections)) == "findings"
    assert "0 cases compared" in sections["comparison"]


def test_a_regression_stays_above_the_comparison(report, gpu):
    before = gpu("A", {}).rename("before.json")
    page = report(before, gpu("A", {"kernel/a": 0.5}), gpu("B", {})).page
    classes = page.values("class")
    assert classes.index("alert") < classes.index("opening")
    assert re.search("slower +kernel/a", page.sections["verdicts"])


def test_the_hosts_results_do_not_crowd_out_the_other_inconclusive_ones(report, gpu):
    labels = {f"call/{n}": ON_HOST for n in range(12)} | {"kernel/a": ON_GPU}
    slower = dict.fromkeys(labels, 0.5) | {"kernel/a": 0.95}
    files = gpu("A", {}, labels, gpu_id="1"), gpu("A", slower, labels, gpu_id="2")
    text = report(*files).page.sections["comparison"]
    own, _, hosts = text.partition("12 results inconclusive because the hosts differ")
    assert re.search("1 result inconclusive; a slowdown of up to 17% .* kernel/a", own)
    assert "call/" not in own.partition("1 result inconclusive")[2]
    assert hosts.count("call/") == 10


@pytest.mark.parametrize("other", ["New", "unknown"])
def test_another_commit_is_named_beside_the_speed_ups(report, gpu, other):
    page = report(gpu("Old", {}, git_commit="a" * 40), gpu(other, {}, git_commit="b" * 40)).page
    assert re.search("What else differs: commit .* a{10} +b{10}", page.sections["comparison"])
