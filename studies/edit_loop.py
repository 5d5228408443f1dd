"""Times the loop from an edit to a verdict, and counts its false alarms on identical code.

It needs a GPU, git, PyTorch and Triton, and prints a Markdown table for the cudacost that Python
imports. For another version's figures, run it again with that one on the same machine.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import torch

import cudacost

EXAMPLE = Path(__file__).parents[1] / "examples/triton_softmax.py"
ONE_CASE = "impl:triton/dtype:float32/cols:1000"
ALARMS = ("slower", "faster")
POWERS = (10, 16, 20, 24)

Rows = Iterator[tuple[str, str]]


def python_in(folder: Path, *arguments: str) -> tuple[float, str]:
    """Give a Python command's seconds and output. One that prints verdicts may have any status."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True, check=False
    )
    if done.returncode != 0 and '"verdict"' not in done.stdout:
        sys.exit(f"python {' '.join(arguments)} failed")
    return time.perf_counter() - start, done.stdout


def commands(folder: Path, repeats: int, flags: list[str]) -> Rows:
    """Run `run` and `ab` on the example, in a repository of its own with nothing changed."""
    folder.mkdir()
    shutil.copy(EXAMPLE, folder)
    git = ["git", "-c", "user.name=study", "-c", "user.email=study@example.invalid"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the example"]):
        subprocess.run([*git, *words], cwd=folder, check=True)

    def command(*words: str) -> tuple[float, str]:
        return python_in(folder, "-m", "cudacost", *words, "--binary", EXAMPLE.name)

    imports, _ = python_in(folder, "-c", "import torch, triton")
    yield "Importing PyTorch and Triton", f"{imports:.1f} s"
    yield "`run`, the whole file", f"{command('run', '--out', '../run.json')[0]:.1f} s"
    for what, chosen in (("one case", ["--filter", ONE_CASE]), ("the whole file", [])):
        call = "ab", "HEAD", ".", "--format", "json", *chosen, *flags
        runs = [command(*call) for _ in range(repeats)]
        verdicts = [case["verdict"] for _, text in runs for case in json.loads(text)["cases"]]
        yield f"`ab`, {what}", ", ".join(f"{seconds:.1f} s" for seconds, _ in runs)
        yield f"Verdicts of `ab`, {what}", tally(verdicts)


def comparisons(count: int) -> Rows:
    """Compare a function with itself, at several sizes."""
    arrays = [torch.rand(2**power, device="cuda") for power in POWERS]
    seconds, verdicts = [], []
    for number in range(count):
        work = partial(torch.mul, arrays[number % len(arrays)], 2)
        start = time.perf_counter()
        verdicts.append(cudacost.compare({"one": work, "other": work})["other"].verdict)
        seconds.append(time.perf_counter() - start)
    yield "`cudacost.compare` of two, median", f"{statistics.median(seconds):.2f} s"
    yield "Verdicts of `cudacost.compare`", tally(verdicts)
    softmax, checked = partial(torch.softmax, dim=1), []
    inputs = partial(torch.randn, 4096, 1024, device="cuda")
    for _ in range(3):
        start = time.perf_counter()
        cudacost.compare({"one": softmax, "other": softmax}, inputs=inputs, reference=softmax)
        checked.append(time.perf_counter() - start)
    yield "`cudacost.compare` of two, verified, median", f"{statistics.median(checked):.2f} s"


def tally(verdicts: list[str]) -> str:
    """Count the false alarms, and name what else there was."""
    others = ", ".join(sorted(set(verdicts) - set(ALARMS)))
    return f"{sum(each in ALARMS for each in verdicts)} false alarms in {len(verdicts)} ({others})"


def main() -> None:
    """Print each row as it is measured."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2, help="of each ab")
    parser.add_argument("--comparisons", type=int, default=300)
    parser.add_argument("flags", nargs="*", help="for ab, after --")
    options = parser.parse_args()
    print("| What | Result |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        # The commands come first, since a context in this process would mark their GPU as shared.
        rows = chain(
            commands(Path(folder, "project"), options.repeats, options.flags),
            comparisons(options.comparisons),
        )
        for what, result in rows:
            print(f"| {what} | {result} |", flush=True)


if __name__ == "__main__":
    main()
