"""`explain` and the kernels' facts through real processes: on the fake GPU, and on a real one."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from projects import HEAD, commit, write

from explain import score

CASES = """
@cudacost.case("scale")
def scale(bench):
    bench.measure(lambda: launch_grid({} * US, "scale", registers={}))

@cudacost.case("call", timer="host")
def call(bench):
    bench.measure(lambda: launch(US))
"""


def explained(command, *flags, status=0):
    result = command("explain", "--binary=bench.py", "--format=json", *flags, status=status)
    return {case["name"]: case for case in json.loads(result.stdout)["cases"]}


@pytest.mark.usefixtures("project")
def test_a_case_gets_its_facts_counts_and_findings(command):
    write("bench.py", HEAD + CASES.format(20, 32))
    (case,) = explained(command).values()
    (kernel,) = case["kernels"]
    assert (kernel["grid"], kernel["block"], kernel["registers"]) == ([4096], [256], 32)
    assert kernel["seconds"] == pytest.approx(20e-6)
    loads = {"requests": 2**15, "sectors": 2**20, "ideal_sectors": 2**17}
    assert kernel["counts"]["global_loads"] == loads
    assert kernel["findings"][0]["kind"] == "uncoalesced"
    assert "-lineinfo" in kernel["not_seen"][0]


@pytest.mark.usefixtures("project")
def test_a_crash_in_the_patched_run_loses_only_that_cases_counts(command):
    source = """
import os
@cudacost.case("each", n=[1, 2])
def each(bench, n):
    if n == 1 and b"--explain=counts" in open("/proc/self/cmdline", "rb").read():
        os.abort()
    bench.measure(lambda: launch_grid(20 * US))
"""
    write("bench.py", HEAD + source)
    first, second = explained(command).values()
    assert "the patched run was killed by signal 6" in first["remarks"][-1]
    assert first["kernels"][0]["counts"] is None
    assert second["kernels"][0]["counts"]


@pytest.mark.usefixtures("project")
def test_once_calls_the_work_and_times_nothing(command):
    write("bench.py", HEAD + CASES.format(20, 32))
    result = command("explain", "--binary=bench.py", "--once")
    assert (result.stdout, result.stderr.splitlines()[-1]) == ("", "scale: ran once")


@pytest.mark.usefixtures("project")
def test_what_cannot_be_explained_is_refused_with_the_reason(command):
    write("bench.py", HEAD + CASES.format(20, 32))
    host = command("explain", "--binary=bench.py", "--filter=call", status=2)
    assert "only a case with the kernel timer or the device timer" in host.stderr
    assert "try cudacost profile" in command("explain", "--binary=/bin/true", status=2).stderr


@pytest.mark.usefixtures("project")
def test_a_file_holds_the_facts_once_and_ab_names_what_changed(command):
    write("bench.py", HEAD + CASES.format(20, 32))
    commit()
    write("bench.py", HEAD + CASES.format(40, 255))
    flags = "--binary=bench.py", "--filter=scale", "--processes=3", "--out=../kept"
    result = command("ab", "HEAD", ".", *flags, status=1)
    assert "scale registers 32 → 255" in result.stdout
    assert "explaining 1 slower case" in result.stderr
    assert Path("../kept/new.json").read_text().count("kernel_facts=") == 1


@pytest.mark.usefixtures("project")
def test_a_function_is_counted_in_another_process_on_a_copy():
    source = """
import threading
print(cudacost.explain(lambda: launch_grid(20 * US)))
lock = threading.Lock()
print(cudacost.explain(lambda: (lock, launch_grid(20 * US, threads=8))))
"""
    python = [sys.executable, "-c", HEAD + source]
    text = " ".join(subprocess.check_output(python, text=True).split())
    assert "uncoalesced each of 32,768 loads by a warp takes 32 sectors, where 4 would do" in text
    assert "cannot be copied to another process" in text
    assert "a block of 8 threads leaves 75% of the lanes" in text


def test_on_a_gpu_the_counts_are_nsight_computes(binary, command, monkeypatch):
    program = binary.parent / "tests/gpu/cudacost-access-patterns"
    if not (program.is_file() and shutil.which("ncu") and shutil.which("nvidia-smi")):
        pytest.skip("it needs a GPU and Nsight Compute")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    cases = json.loads(command("explain", f"--binary={program}", "--format=json").stdout)["cases"]
    # The hardware counts what cp.async writes apart from other stores.
    pairs = (x for x in score.paired_counts(program, cases) if "pattern" in x[0] or "loads" in x[1])
    assert [each for each in pairs if each[2] != each[3]] == []
