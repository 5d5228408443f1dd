"""`cudacost run`."""

import os
import secrets
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from cudacost.commands.options import Anonymous, CasesToRun
from cudacost.model.errors import CudacostError
from cudacost.model.messages import BestEffortStream, say
from cudacost.running.binary import find_binary
from cudacost.running.ranks.launchers import find_rank
from cudacost.running.runner import Runner
from cudacost.running.saver import ResultSaver
from cudacost.running.signals import interruptible

# These would replace the JSON that `run` reads, or have each process overwrite the last one's file.
_RESERVED_FLAGS = frozenset(
    {"--benchmark_format", "--benchmark_out", "--benchmark_list_tests", "--describe", "--help"}
)


def run(
    flags: Annotated[
        list[str] | None,
        typer.Argument(metavar="-- FLAGS", help="Passed to the binary, such as --set or --device."),
    ] = None,
    *,
    suite: Annotated[
        str | None,
        typer.Option(metavar="S", help="quick (the default), full or node."),
    ] = None,
    pattern: CasesToRun = None,
    processes: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many fresh processes to run.")
    ] = 5,
    binaries: Annotated[
        list[Path] | None,
        typer.Option(
            "--binary",
            metavar="PATH",
            help="A Google Benchmark or nvbench program, or a Python file of cases. Repeatable. "
            "Default: build/cudacost-bench, else the one on PATH.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Default: a new file under ./runs. With several ranks, a folder."
        ),
    ] = None,
    sustained: Annotated[
        bool,
        typer.Option(
            "--sustained",
            help="Also run each GPU-timed case for 2 s, for its steady time and energy.",
        ),
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    anonymous: Anonymous = False,
) -> None:
    """Run the benchmarks in fresh processes and merge them into one file.

    Under srun or mpirun, each rank takes a GPU of its own and writes a file of its own.
    """
    from cudacost.running.ranks.share import is_idle, measure_share, rank_path  # noqa: PLC0415
    from cudacost.running.repeat import repeat  # noqa: PLC0415

    arguments = binary_flags(suite, pattern, ["--sustained"] * sustained + (flags or []))
    programs = [find_binary(each) for each in binaries] if binaries else [find_binary(None)]
    rank = find_rank(os.environ)
    if rank and is_idle(rank, arguments):
        say(f"{rank}: leaves the node suite to the first rank of its node")
        return
    if rank:
        path = rank_path(rank, out, _unique_stamp(), anonymous=anonymous)
    else:
        path = out or new_result_path()
    saver = ResultSaver(path, overwrite=force, anonymous=anonymous, rank=rank)
    with interruptible(), saver.reporting(lambda x: BestEffortStream(sys.stdout).write(f"{x}\n")):
        if rank:
            measure_share(rank, programs, arguments, processes, saver)
        else:
            repeat(Runner(programs, arguments), processes, saver)
    # A launcher may answer any other status by killing the ranks that have not saved yet.
    if saver.has_failed and not rank:
        raise typer.Exit(1)


def binary_flags(suite: str | None, pattern: str | None, flags: list[str]) -> list[str]:
    """Give the binary's command line, refusing flags that would take its JSON away."""
    for flag in flags:
        if flag.partition("=")[0] in _RESERVED_FLAGS:
            raise CudacostError(f"{flag} cannot be passed through run; call the binary itself")
    own = {"--suite": suite, "--benchmark_filter": pattern}
    return [f"{flag}={value}" for flag, value in own.items() if value is not None] + flags


def new_result_path() -> Path:
    """Give the file for a result that the user did not name."""
    return Path("runs") / f"{_unique_stamp()}.json"


def _unique_stamp() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"
