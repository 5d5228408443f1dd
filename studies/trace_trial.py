"""Holds the savings predicted from other profilers' traces against ours, and against the cures.

python trace_trial.py record BUILD_FOLDER OUT_FOLDER    needs a GPU, PyTorch and nsys
python trace_trial.py table OUT_FOLDER

BUILD_FOLDER is a build of examples/profile.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

from profile_trial import EXAMPLES

CUDACOST = (sys.executable, "-m", "cudacost")
# Each program, and the kind of finding whose cure saves it most.
PROGRAMS = {
    "forecast": "pageable_copy",
    "row_by_row": "small_copies",
    "scratch_per_frame": "allocation",
    "train_classifier.py": "pageable_copy",
    "serve_requests.py": "launches",
}
PRICED = "(load/host:p|pinned/heap:e).*bytes:(4096|16777216)(/|$)|graph/kernels:1000"
NSYS = ("nsys", "profile", "--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none")
PAIRS = 3
# One process, since importing PyTorch takes longer than the programs do.
IN_PYTHON = """
import runpy, sys, torch
main, (_, _, cure, trace, pairs) = runpy.run_path(sys.argv[1])["main"], sys.argv
for cures in [set(), {cure}] * int(pairs):
    main(cures)
with torch.profiler.profile() as profiler:
    main(set())
profiler.export_chrome_trace(trace)
"""


def printed(folder: Path, *command: str | Path) -> str:
    """Run a command, and give its output."""
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def record(build: Path, out: Path) -> None:
    """Leave each program's two recordings, and its times without and with the cure, in turn."""
    out.mkdir(parents=True, exist_ok=True)
    cases = "--suite=full", f"--filter={PRICED}", "--processes=1"
    printed(out, *CUDACOST, "run", "--anonymous", *cases, "--out=machine.json")
    for name, cure in PROGRAMS.items():
        if name.endswith(".py"):
            folder, command = EXAMPLES, [sys.executable, name]
            words = IN_PYTHON, name, cure, out / f"{name}.json", str(PAIRS)
            times = printed(folder, sys.executable, "-c", *words).split()[: 2 * PAIRS]
        else:
            folder, command = build, [f"./{name}"]
            times = [printed(folder, *command, *x).split()[-1] for x in [[], [cure]] * PAIRS]
            printed(folder, *NSYS, "--export=sqlite", f"--output={out / name}", *command)
        printed(folder, *CUDACOST, "profile", f"--out={out / name}.profile", "--", *command)
        (out / f"{name}.times").write_text(" ".join(times))


def predicted(out: Path, kind: str, *words: str) -> str:
    """Give the saving of one kind of finding, with its range and its rank."""
    report = json.loads(printed(out, *CUDACOST, "profile", *words, "--format=json"))
    findings = [each for each in report["findings"] if each["kind"] != "start_up"]
    for rank, found in enumerate(findings, 1):
        if found["kind"] == kind and found["saving_s"]:
            likely, low, high = (round(1e3 * found[x]) for x in ("saving_s", "low_s", "high_s"))
            return f"{likely} ({low} to {high})" + f", ranked {rank}" * (rank > 1)
    return "no saving" if any(each["kind"] == kind for each in findings) else "not found"


def table(out: Path) -> None:
    """Print milliseconds."""
    print("| Program | Cure | Measured | cudacost | The trace alone | With `--prices` |")
    print("| --- " * 6 + "|")
    for name, cure in PROGRAMS.items():
        times = list(map(float, (out / f"{name}.times").read_text().split()))
        saved = f"{1e3 * (median(times[::2]) - median(times[1::2])):.0f}"
        trace = name + (".json" if name.endswith(".py") else ".sqlite")
        ways = [f"{name}.profile"], [trace], [trace, "--prices=machine.json"]
        cells = f"`{name}`", f"`{cure}`", saved, *(predicted(out, cure, *way) for way in ways)
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    action, *folders = sys.argv[1:]
    if action == "record":
        record(*(Path(each).absolute() for each in folders))
    else:
        table(Path(*folders))
