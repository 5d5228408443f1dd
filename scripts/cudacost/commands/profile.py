"""`cudacost profile`."""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer
from typer.core import TyperCommand

from cudacost.commands.options import PricesFile
from cudacost.commands.run import new_result_path
from cudacost.formats.files import check_writable, write_whole
from cudacost.formats.outputs import refuse_inputs
from cudacost.model.errors import CudacostError, MeasurementError
from cudacost.model.messages import BestEffortStream, say, say_error
from cudacost.output.render import Format, print_document
from cudacost.running.binary import find_binary
from cudacost.running.profiling.tracer import TracedRun, find_tracer, run_traced, trace_folder
from cudacost.running.signals import interruptible, uninterrupted

if TYPE_CHECKING:
    from cudacost.model.profiles import Profile

_PROGRAM = "cudacost.program"
_KILLED = 128
_TIMELINE = "perfetto"

_Shown = StrEnum("_Shown", [*(each.value for each in Format), _TIMELINE])  # type: ignore[misc]


class ProfileCommand(TyperCommand):
    """Keeps what follows `--` apart, which is how a program is told from a saved profile."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:  # noqa: ANN401
        if "--" in args:
            args, ctx.meta[_PROGRAM] = args[: args.index("--")], args[args.index("--") + 1 :]
        ctx.ignore_unknown_options = _PROGRAM not in ctx.meta  # They may be a program's.
        return super().parse_args(ctx, args)


def profile(
    context: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE | -- PROGRAM ARGS...",
            help="A saved profile, a trace of torch.profiler, an SQLite export of Nsight Systems, "
            "or a program.",
        ),
    ] = None,
    *,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="For a program's profile, or a timeline. Default: a new file under ./runs, or "
            "standard output.",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace --out if it exists.")] = False,
    within: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Keep only this NVTX range or record_function."),
    ] = None,
    prices: PricesFile = None,
    shown: Annotated[
        _Shown, typer.Option("--format", help="How to print. perfetto is a timeline.")
    ] = _Shown(Format.TABLE),  # noqa: B008
) -> None:
    """Find where your own program's time goes, and what each cure would save."""
    command: list[str] | None = context.meta.get(_PROGRAM)
    if command and not words:
        if shown == _TIMELINE or prices:
            given = "--prices" if prices else f"--format {_TIMELINE}"
            raise CudacostError(f"{given} is for a file, as in: cudacost profile FILE {given}")
        path = out or new_result_path().with_suffix(".profile")
        _check_place(path, overwrite=force)
        raise typer.Exit(_run(command, path, within, Format(shown), overwrite=force))
    if not words or command is not None:
        raise CudacostError("give either a saved profile, or `--` and then a program")

    from cudacost.formats.recordings import is_profile, read_profile  # noqa: PLC0415

    if flag := next((word for word in words[:1] if word.startswith("-")), None):
        raise CudacostError(f"No such option: {flag}")
    path = Path(words[0])
    if not is_profile(path) and (words[1:] or (path.is_file() and os.access(path, os.X_OK))):
        raise CudacostError(f"put `--` before a program: cudacost profile -- {shlex.join(words)}")
    if words[1:] or (out and shown != _TIMELINE):
        raise CudacostError(
            f"{words[1] if words[1:] else '--out'}: a saved profile is only read, alone"
        )
    if shown == _TIMELINE:
        _write_timeline(path, prices, within, out, overwrite=force)
    else:
        _show(read_profile(path, prices), within, Format(shown), sys.stdout)


def _write_timeline(
    path: Path, prices: Path | None, within: str | None, out: Path | None, *, overwrite: bool
) -> None:
    from cudacost.analysis.profiles.findings import diagnose  # noqa: PLC0415
    from cudacost.formats.recordings import read_profile  # noqa: PLC0415
    from cudacost.output.renderers.perfetto import timeline_json  # noqa: PLC0415

    if out:
        refuse_inputs([out], filter(None, (path, prices)))
        _check_place(out, overwrite=overwrite)
    diagnosis = diagnose(read_profile(path, prices), within)
    content = timeline_json(diagnosis)
    for warning in diagnosis.warnings:
        say(f"warning: {warning}")
    if out:
        check_writable(out, overwrite=overwrite)
        write_whole(out, content, overwrite=overwrite)
    typer.echo(out or content, nl=bool(out))


def _check_place(path: Path, *, overwrite: bool) -> None:
    """Refuse a path before the program runs, and leave no empty folder if nothing is recorded."""
    missing = [folder for folder in path.parents if not folder.exists()]
    check_writable(path, overwrite=overwrite)
    with suppress(OSError):
        for folder in missing:
            folder.rmdir()


def _run(
    command: Sequence[str], path: Path, within: str | None, output: Format, *, overwrite: bool
) -> int:
    """Give the program's status, or 1 if it succeeded and its profile went astray."""
    binary = find_binary(None)
    tracer = find_tracer(binary)
    with trace_folder() as folder:
        run = run_traced(command, tracer, folder)
        status = run.status if run.status >= 0 else _KILLED - run.status
        try:
            with interruptible():
                recorded = _record(command, run, folder, binary)
                try:
                    _save(recorded, path, overwrite=overwrite)
                finally:
                    _show(recorded, within, output, BestEffortStream(sys.stderr))
        except CudacostError as error:
            say_error(error)
            return status or int(isinstance(error, MeasurementError))
    return status


def _record(command: Sequence[str], run: TracedRun, folder: Path, binary: Path) -> "Profile":
    recorded = None
    try:
        with uninterrupted():
            # Only now, since NumPy's threads would have taken the program's signals.
            from cudacost.running.profiling.collect import collect  # noqa: PLC0415
            from cudacost.running.profiling.prices import priced  # noqa: PLC0415

            recorded, gpu = collect(command, run, folder)
            shutil.rmtree(folder, ignore_errors=True)  # On a full disk, this makes room.
        return priced(recorded, gpu, binary, find_tracer(binary))
    except KeyboardInterrupt:  # It skips the pricing, and loses no trace.
        if recorded is None:
            raise
        return recorded


def _save(recorded: "Profile", path: Path, *, overwrite: bool) -> None:
    from cudacost.formats.profiles.saved import profile_bytes  # noqa: PLC0415

    with uninterrupted():
        content = profile_bytes(recorded)
        try:
            check_writable(path, overwrite=overwrite)
            write_whole(path, content, overwrite=overwrite)
        except (CudacostError, OSError) as error:
            raise MeasurementError(f"{error}; {_rescue(content)}") from error
        say(f"profile: {path}")


def _rescue(content: bytes) -> str:
    """Keep a profile in the first folder that takes it, and say where."""
    name = f"cudacost-{new_result_path().stem}.profile"
    folders = (tempfile.gettempdir(), os.path.expanduser("~"), "/dev/shm")  # noqa: PTH111
    for path in (Path(folder, name) for folder in folders):
        with suppress(CudacostError, OSError):
            write_whole(path, content, overwrite=False)
            return (
                f"it was kept elsewhere, so open it with: cudacost profile {shlex.quote(str(path))}"
            )
    return f"nor could the profile be kept in {', '.join(folders)}"


def _show(
    recorded: "Profile", within: str | None, output: Format, stream: TextIO | BestEffortStream
) -> None:
    from cudacost.analysis.profiles.findings import diagnose  # noqa: PLC0415
    from cudacost.output.tables.profiles import profile_document  # noqa: PLC0415

    print_document(profile_document(diagnose(recorded, within), output), output, stream)
