"""The `cudacost` command: its subcommands, and how errors become exit statuses."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from cudacost.commands.ab import ABORT_BISECT, ab
from cudacost.commands.check import check
from cudacost.commands.compare import compare
from cudacost.commands.explain import explain
from cudacost.commands.history import history
from cudacost.commands.plot import plot
from cudacost.commands.profile import ProfileCommand, profile
from cudacost.commands.replay import replay
from cudacost.commands.report import report
from cudacost.commands.run import run
from cudacost.commands.show import show
from cudacost.model.errors import CudacostError
from cudacost.model.messages import BestEffortStream, say, say_error
from cudacost.model.version import __version__
from cudacost.running.installation import publish_wheels
from cudacost.running.python.forks import forking

_INTERRUPTED = 130
# Typer does not export its usage error, which is Click's in some versions and its own in others.
_UsageError: type[Exception] = typer.BadParameter.__bases__[0]

_app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_app.command(cls=ProfileCommand)(profile)
for _command in (run, explain, show, compare, check, history, plot, report, replay, ab):
    _app.command()(_command)


@_app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    *,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Measure what CUDA costs, and turn the results into tables and figures."""
    if version:
        typer.echo(f"cudacost {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(CudacostError.exit_status)
    publish_wheels()
    if context.invoked_subcommand in {"run", "ab"}:
        context.with_resource(forking())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and give its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # An ASCII locale has no µ.
    command = typer.main.get_command(_app)
    try:
        status = command.main(arguments, prog_name="cudacost", standalone_mode=False)
    except (CudacostError, OSError) as error:
        say_error(error)
        return error.exit_status if isinstance(error, CudacostError) else CudacostError.exit_status
    except _UsageError as error:
        say(f"cudacost: {error.format_message()}")  # type: ignore[attr-defined]
        is_bisecting = {"ab", "--bisect"} <= set(sys.argv if arguments is None else arguments)
        return ABORT_BISECT if is_bisecting else CudacostError.exit_status
    except (KeyboardInterrupt, typer.Abort):
        BestEffortStream(sys.stdout).flush()  # The same signal may have ended its reader.
        return _INTERRUPTED
    return status if isinstance(status, int) else 0
