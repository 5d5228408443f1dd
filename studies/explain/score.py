"""Holds `cudacost explain` against known causes, and its counts against Nsight Compute's.

python score.py causes CAUSES.json EXPLAINED.json...
python score.py counts BINARY EXPLAINED.json

EXPLAINED.json is the output of `cudacost explain --format json`.
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

Case = dict[str, Any]

LEAST_SLOWDOWN = 1.2
# The hardware's counters of shared memory also count passes that lose a bank to L1's own traffic.
# This one is worked out for each instruction, as ours are.
BY_INSTRUCTION = "memory_l1_wavefronts_shared"
METRICS = {
    ("global_loads", "sectors"): "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    ("global_stores", "sectors"): "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    ("shared_loads", "passes"): "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    ("shared_stores", "passes"): "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
}


def cases_in(paths: Sequence[str]) -> dict[str, Case]:
    """Give each by its name."""
    return {x["name"]: x for path in paths for x in json.loads(Path(path).read_bytes())["cases"]}


def kinds_of(case: Case) -> list[str]:
    """Give the findings of its longest kernel."""
    return list(dict.fromkeys(x["kind"] for each in case["kernels"][:1] for x in each["findings"]))


def score(causes: dict[str, str], cases: dict[str, Case]) -> None:
    """Print a row for each pair. One whose cure gains too little is not counted."""
    counted = right = blamed = 0
    for name, cause in causes.items():
        slow, cured = (cases[f"pair/{name}/version:{x}"] for x in ("slow", "cured"))
        ratio = slow["seconds"] / cured["seconds"]
        print(f"{name:26} {ratio:6.2f}× {cause:15} {kinds_of(slow)} cured: {kinds_of(cured)}")
        if ratio >= LEAST_SLOWDOWN:
            counted += 1
            right += kinds_of(slow)[:1] == [cause]
            blamed += cause in kinds_of(cured)
    print(f"{counted} pairs: {right} with the cause first, {blamed} still blamed when cured")


def counted_by_ncu(command: Sequence[str | Path]) -> list[dict[str, int]]:
    """Give the metrics of each launch that `command` shows to the profiler."""
    flags = ["--nvtx", "--nvtx-include=once", "--clock-control=none", "--cache-control=none"]
    names = [*METRICS.values(), BY_INSTRUCTION]
    with tempfile.NamedTemporaryFile("r") as log:
        table = ["--csv", "--page=raw", "--print-units=base", f"--log-file={log.name}"]
        metrics = f"--metrics={','.join(names)}"
        subprocess.run(["ncu", *flags, *table, metrics, *command], check=True)
        _units, *rows = csv.DictReader(line for line in log if line.startswith('"'))
    return [{x: round(float(row[x].replace(",", ""))) for x in names} for row in rows]


def paired_counts(binary: str | Path, cases: Sequence[Case]) -> Iterator[tuple[str, str, int, int]]:
    """Give each case and metric, with our count and Nsight Compute's."""
    explain = [sys.executable, "-m", "cudacost", "explain", f"--binary={binary}", "--once"]
    launches = iter(counted_by_ncu(explain))
    for case in cases:
        theirs = [next(launches) for kernel in case["kernels"] for _ in range(kernel["launches"])]
        for (access, unit), metric in METRICS.items():
            ours = sum(kernel["counts"][access][unit] for kernel in case["kernels"])
            yield case["name"], access, ours, sum(each[metric] for each in theirs)
        passes = (
            x.get("passes", 0) for kernel in case["kernels"] for x in kernel["counts"].values()
        )
        yield case["name"], "shared", sum(passes), sum(each[BY_INSTRUCTION] for each in theirs)


if __name__ == "__main__":
    what, subject, *explained = sys.argv[1:]
    if what == "causes":
        score(json.loads(Path(subject).read_bytes()), cases_in(explained))
    else:
        for row in paired_counts(subject, list(cases_in(explained).values())):
            print(*row)
