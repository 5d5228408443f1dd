"""Which finding a kernel's facts and counts lead to, and when they lead to none."""

import json
from dataclasses import replace

import pytest
from machine import MS, Machine

from cudacost.analysis.explanations.explain import explain_case, new_finding
from cudacost.analysis.profiles.findings import diagnose
from cudacost.formats.profiles.saved import profile_bytes
from cudacost.model.accesses import CaseAccesses, KernelAccesses, Site, Space
from cudacost.model.records import TIME, Repetition, Status
from cudacost.output.render import Format, render
from cudacost.output.tables.explanations import explanation_document, explanation_text

BYTES, RATE = 2**28, 3e12
WARPS = BYTES // 2 // 128
LINE = (("/src/mine.cu", 12),)
FINE = "65536:256:32:0:0:8:warps:64:132::aa"


def site(space=Space.GLOBAL, times=1, requests=WARPS, lines=LINE, idle=0):
    ideal = requests * (4 if space is Space.GLOBAL else 1)
    extra = requests * (times * 4 - 1) if space is Space.GLOBAL and times > 1 else 0
    return Site(lines, space, False, requests, ideal * times, ideal * (times - 1), extra, idle)


def explained(slowdown, facts=FINE, sites=(), counters=None, **counted):
    """A kernel that moves `BYTES`, and takes so many times as long as reading them."""
    seconds = slowdown * BYTES / RATE
    reads = {f"explain:read:{size}": size / RATE for size in (2**14, 2**30)}
    metrics = {
        TIME: seconds,
        "busy:k": seconds,
        "explain:clock_hz": 2e9,
        **reads,
        **(counters or {}),
    }
    timed = Repetition(Status.OK, metrics, label=f"timer=kernel kernel_facts=k:1:{facts}:")
    usual = KernelAccesses("k", "aa", LINE, 1, BYTES, BYTES // 32, (), 1000, (), (site(), *sites))
    return explain_case("case", timed, CaseAccesses("case", (replace(usual, **counted),)))


def kinds(case):
    return [each.kind for each in case.kernels[0].findings]


@pytest.mark.parametrize(
    ("kind", "facts", "sites"),
    [
        ("uncoalesced", FINE, [site(times=8)]),
        ("bank_conflicts", FINE, [site(Space.SHARED, 32)]),
        ("partial_warps", FINE, [site(Space.SHARED, requests=9 * WARPS, idle=9 * WARPS * 30)]),
        ("partial_warps", "65536:16:32:0:0:32:blocks:64:132::aa", []),
        ("spills", "65536:256:255:680:0:1:registers:64:132::aa", []),
        ("small_grid", "8:256:32:0:0:8:warps:64:132::aa", []),
        ("occupancy", "65536:128:32:0:100000:2:shared:64:132::aa", []),
        ("occupancy", "524288:32:16:0:0:32:blocks:64:132::aa", []),
        ("occupancy", "16384:1024:32:0:64:2:warps:64:132::aa", [site(Space.SHARED)]),
    ],
)
def test_a_slow_kernel_gets_its_cause_and_one_at_the_ceiling_no_advice(kind, facts, sites):
    assert kinds(explained(3, facts, sites)) == [kind]
    (found,) = explained(1.1, facts, sites).kernels[0].findings
    assert (found.kind, found.advice) == ("at_ceiling", "")


def test_the_costlier_fault_is_first_and_gives_its_share_of_the_traffic():
    case = explained(6, sites=[site(times=8), site(Space.SHARED, 32, 3 * WARPS)])
    assert kinds(case) == ["bank_conflicts", "uncoalesced"]
    assert "takes 32 sectors, where 4 would do. They are 89% of" in case.kernels[0].findings[1].what


def test_what_costs_little_is_not_blamed():
    assert kinds(explained(3, sites=[site(times=8, requests=WARPS // 100)])) == []
    assert kinds(explained(3, "65536:256:32:32:0:8:warps:64:132::aa")) == []
    assert kinds(explained(3, "1056:256:200:0:0:1:registers:64:132:p:aa")) == []


def test_a_few_spills_in_a_long_kernel_are_not_blamed():
    facts = "512:256:254:120:0:1:registers:64:132:p:aa"
    assert kinds(explained(50, facts, instructions=4000, local_instructions=((LINE, 40),))) == []
    assert kinds(explained(50, facts, local_instructions=((LINE, 100),))) == ["spills"]


def test_a_triton_kernel_gets_tritons_cure():
    (found,) = explained(3, sites=[site(times=8)], entry=(("/src/k.py", 3),)).kernels[0].findings
    assert "tl.arange" in found.advice


def test_the_declared_ceiling_comes_before_the_counted_bytes():
    assert explained(4).kernels[0].ceiling_share == pytest.approx(0.25)
    assert kinds(explained(4, sites=[site(times=8)], counters={"ceiling_share": 0.9})) == [
        "at_ceiling"
    ]


def test_a_line_is_the_users_innermost_and_then_the_kernels():
    header = "/usr/local/cuda-13.0/bin/../targets/x86_64-linux/include/a.hpp"
    lines = ((header, 134), ("/src/load.cuh", 4), ("/src/load.cuh", 9), *LINE)
    (found,) = explained(3, sites=[site(times=8, lines=lines)]).kernels[0].findings
    assert found.where == "load.cuh:4, inlined at mine.cu:12"


def test_a_kernel_with_unseen_accesses_is_never_called_clean():
    assert "no finding" in explanation_text(explained(3))
    case = explained(1, unseen=("bulk_copy", "wgmma"))
    text = explanation_text(case)
    assert (case.kernels[0].ceiling_share, kinds(case)) == (None, [])
    assert "no finding" not in text
    assert "the accesses of its bulk copies and wgmma, which no patch sees" in text


def test_the_counts_of_other_machine_code_are_not_used():
    (kernel,) = explained(3, sites=[site(times=8)], code="bb").kernels
    assert (kernel.findings, kernel.accesses) == ([], None)
    assert "launched it otherwise" in kernel.limits[0]


def test_a_slowdown_is_put_down_only_to_a_finding_that_grew():
    conflicting = site(Space.SHARED, 32)
    before, after = explained(3, sites=[conflicting]), explained(5, sites=[conflicting])
    assert new_finding(before, after) == ""
    after = explained(5, sites=[conflicting, site(times=8)])
    assert new_finding(before, after).startswith("uncoalesced at mine.cu:12: each of")


@pytest.mark.parametrize("output", [Format.CSV, Format.MARKDOWN, Format.LATEX, Format.JSON])
def test_each_format_has_the_finding(output):
    document = explanation_document([explained(3, sites=[site(times=8)])], output)
    assert "mine.cu:12" in render(document.blocks[0], output)


def test_a_profile_keeps_the_facts_and_finds_thin_blocks(cudacost, tmp_path):
    machine = Machine()
    for _ in range(20):
        machine.launch(MS, name="fan")
    machine.wait()
    thin = replace(machine.profile(), kernel_facts={"fan": "512x512:4x4:16:0:0:32:blocks:64:132::"})
    (tmp_path / "run.profile").write_bytes(profile_bytes(thin))
    shown = json.loads(cudacost("profile", "run.profile", "--format=json").out)
    assert (shown["kernels"][0]["block"], shown["kernels"][0]["occupancy"]) == ([4, 4], 0.5)
    assert [each["kind"] for each in shown["findings"]] == ["partial_warps"]
    assert "4×4" in cudacost("profile", "run.profile").out
    assert diagnose(replace(thin, kernel_facts={"fan": FINE})).findings == []
