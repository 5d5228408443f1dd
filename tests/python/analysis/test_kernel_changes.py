"""A verdict says what changed in the kernels, in `compare` and in `history`."""

import json
from urllib.parse import quote

import pytest
from histories import make_commits
from hypothesis import given
from hypothesis import strategies as st
from samples import processes, row

from cudacost.analysis.explanations.changes import kernel_changes
from cudacost.model.kernel_facts import launched_in

USUAL = {"launches": 1, "grid": 4096, "block": 128, "registers": 64, "local": 0, "shared": 16}


def entry(name="ln_fwd", resident=8, code="0123abcd", variants="", **changed):
    numbers = ":".join(map(str, (USUAL | changed).values()))
    return f"{quote(name, safe='')}:{numbers}:{resident}:registers:64:132::{code}:{variants}"


SPILLING = entry(registers=255, local=680, resident=2, code="ffff0000")


def label(word):
    return f"timer=kernel depends=gpu kernel_facts={word}"


@pytest.mark.parametrize(
    ("after", "said"),
    [
        (entry(), "same machine code and launch"),
        (SPILLING, "ln_fwd now spills 680 B, registers 64 → 255, occupancy 50% → 12%"),
        (entry(block=1024, resident=1), "ln_fwd block 128 → 1024"),
        (entry(launches=2), "ln_fwd launches 1 → 2"),
        (entry(grid="64x64"), "ln_fwd grid 4,096 → 64×64"),
        (entry(code="1"), "ln_fwd has other machine code, with the same resources and launch"),
        (entry(code=""), "ln_fwd has the same launch, and its machine code was not seen"),
        (entry(variants="77"), "ln_fwd differs in its smaller launches"),
        (f"{entry('copy<a, b>')},{entry()}", "one more kernel: copy<a, b>"),
        (entry("ln_v2", registers=60), "ln_v2 replaces ln_fwd: registers 64 → 60"),
    ],
)
def test_each_change_is_named(after, said):
    assert kernel_changes([entry()], [after]) == said


def test_the_same_code_is_claimed_only_where_it_was_seen_in_every_process_and_kernel():
    assert "not seen" in kernel_changes([entry(code="")], [entry(code="")])
    assert "autotuning" in kernel_changes([entry()], [entry(), entry(block=256)])
    assert kernel_changes([], [entry()]) == ""
    cut_short = [f"{entry(name)},*:99:{rest}" for name, rest in ("a1", "b1", "a2")]
    assert kernel_changes(cut_short[:1], cut_short[:2]) == "same machine code and launch"
    assert kernel_changes(cut_short[:1], cut_short[2:]) == "a change in its shorter kernels"


def test_the_order_of_the_kernels_is_no_change():
    one, other = entry("a"), entry("b")
    assert kernel_changes([f"{one},{other}"], [f"{other},{one}"]) == "same machine code and launch"


@given(st.integers(0, 12), st.text("019x*:,-p٣", max_size=12))
def test_a_damaged_word_is_read_or_left_out(place, text):
    fields = entry().split(":")
    fields[place] = text
    word = ":".join(fields)
    said = kernel_changes([entry()], [word])
    assert bool(said) == (launched_in(word) is not None)


@pytest.mark.parametrize("output", ["table", "markdown", "json"])
def test_compare_names_the_cause_of_a_change_only(cudacost, sides, output):
    base = [*processes("norm", label=label(entry())), *processes("other", label=label(entry()))]
    new = [
        *processes("norm", 4e5, label=label(SPILLING)),
        *processes("other", label=label(SPILLING)),
    ]
    shown = cudacost("compare", *sides(base, new), f"--format={output}").out
    assert shown.count("now spills 680 B") == 1


def test_show_gives_the_facts_as_json_and_keeps_them_out_of_the_notes(cudacost, result_file):
    path = result_file([row("norm", label=label(entry()))])
    (case,) = json.loads(cudacost("show", path, "--format=json").out)
    (kernel,) = case["kernels"]
    assert (kernel["occupancy"], kernel["waves"]) == (0.5, pytest.approx(4096 / 8 / 132))
    assert "0123abcd" not in cudacost("show", path).out


def test_a_step_in_the_history_names_its_cause(cudacost, result_file, tmp_path):
    for index, commit in enumerate(make_commits(tmp_path, "abcdefgh")):
        ns, word = (4e5, SPILLING) if index >= 4 else (1e5, entry())
        rows = [row("norm", ns + index, label=label(word))]
        result_file(rows, f"runs/{index}.json", git_commit=commit)
    (step,) = json.loads(cudacost("history", "runs", "--format=json").out)["steps"]
    assert step["kernels"].startswith("ln_fwd now spills 680 B")
    assert "now spills" in cudacost("history", "runs").out
