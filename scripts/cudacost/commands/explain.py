"""`cudacost explain`."""

from pathlib import Path
from typing import Annotated

import typer

from cudacost.commands.options import CasesToRun, Output
from cudacost.commands.run import binary_flags
from cudacost.model.errors import MeasurementError
from cudacost.model.records import Status
from cudacost.output.render import Format, print_document
from cudacost.running.binary import find_binary
from cudacost.running.runner import Runner
from cudacost.running.signals import interruptible


def explain(
    flags: Annotated[
        list[str] | None,
        typer.Argument(metavar="-- FLAGS", help="Passed to the binary, such as --set or --device."),
    ] = None,
    *,
    binary: Annotated[
        Path,
        typer.Option(metavar="PATH", help="A program on the harness, or a Python file of cases."),
    ],
    pattern: CasesToRun = None,
    once: Annotated[
        bool,
        typer.Option("--once", help="Only call each case's work once, for Nsight Compute to see."),
    ] = False,
    output: Output = Format.TABLE,
) -> None:
    """Say why each case's kernels take as long as they do."""
    from cudacost.output.tables.explanations import explanation_document  # noqa: PLC0415
    from cudacost.running.explaining import explain_cases, run_for_profiler  # noqa: PLC0415

    runner = Runner([find_binary(binary)], binary_flags(None, pattern, flags or []))
    with interruptible():
        if once:
            status = run_for_profiler(runner)
            raise typer.Exit(status if status >= 0 else 1)
        cases = explain_cases(runner)
    print_document(explanation_document(cases, output), output)
    if any(case.status is Status.FAILED for case in cases):
        raise typer.Exit(1)
    if not any(case.kernels for case in cases):
        raise MeasurementError("no kernel ran, so nothing was explained")
