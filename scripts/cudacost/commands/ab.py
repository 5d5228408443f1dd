"""`cudacost ab`."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from cudacost.analysis.comparison.findings import Comparison
from cudacost.analysis.comparison.outcome import PROVES_NOTHING, exit_status
from cudacost.commands.options import (
    Allowed,
    Anonymous,
    CasesToRun,
    Metrics,
    Output,
    RuleOut,
    Strict,
    Threshold,
    policy_of,
)
from cudacost.commands.rounds import AbSide, Trial, UnmeasurableError, decide
from cudacost.commands.run import binary_flags
from cudacost.model.errors import CudacostError, MeasurementError
from cudacost.model.messages import say, say_error
from cudacost.output.render import Format, print_document
from cudacost.output.tables.comparison import comparison_document
from cudacost.running.revisions.git import top_of
from cudacost.running.revisions.guard import own_runners
from cudacost.running.revisions.snapshots import resolve
from cudacost.running.revisions.trees import BuildError, Tree, locked_cache
from cudacost.running.saver import ResultSaver
from cudacost.running.signals import interruptible

_FILES = ("base.json", "base-again.json", "new.json", "new-again.json")
# For git bisect run: a commit that cannot be judged, and a wrong call, whose usual status of 2
# would mark every commit as bad.
_SKIP_COMMIT, ABORT_BISECT = 125, 128


def ab(
    base: Annotated[
        str, typer.Argument(metavar="REV1", help="A commit, or . for the working tree.")
    ],
    new: Annotated[str, typer.Argument(metavar="REV2", help="The one to judge against REV1.")],
    flags: Annotated[
        list[str] | None, typer.Argument(metavar="-- FLAGS", help="Passed to both binaries.")
    ] = None,
    *,
    build: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="A shell command, run at the top of each tree."),
    ] = None,
    binaries: Annotated[
        list[Path] | None,
        typer.Option(
            "--binary",
            metavar="PATH",
            help="The program that the build makes, or a Python file of cases, from the top of "
            "the tree. Repeatable. "
            "Default: build/cudacost-bench.",
        ),
    ] = None,
    bisect: Annotated[bool, typer.Option("--bisect", help="Exit as git bisect run needs.")] = False,
    suite: Annotated[str | None, typer.Option(metavar="S", help="Which suite to run.")] = None,
    pattern: CasesToRun = None,
    processes: Annotated[
        int, typer.Option(min=1, metavar="N", help="Processes for each side, in each round.")
    ] = 5,
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="How long to go on with undecided cases. Default: 4 first rounds, at most 120.",
        ),
    ] = None,
    metrics: Metrics = None,
    threshold: Threshold = None,
    strict: Strict = False,
    rule_out: RuleOut = None,
    allowed: Allowed = None,
    output: Output = Format.TABLE,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the measurements in this folder.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the files in DIR.")] = False,
    anonymous: Anonymous = False,
) -> None:
    """Build two commits apart from your tree, and measure them against each other."""
    from cudacost.commands.slowdowns import with_lines  # noqa: PLC0415  # It is slow to load.

    with _bisect_errors() if bisect else nullcontext(), interruptible():
        arguments = binary_flags(suite, pattern, flags or [])
        policy = policy_of(threshold, rule_out, allowed, metrics)
        if budget is not None and not 0 <= budget < math.inf:
            raise CudacostError(f"--budget {budget:g} is not a number of seconds, 0 or more")
        binaries = binaries or [Path("build/cudacost-bench")]
        for binary in binaries:
            if binary.is_absolute() or ".." in binary.parts:
                raise CudacostError(f"--binary {binary}: give a path from the top of the tree")
        try:
            root = top_of(Path.cwd())
        except CudacostError as error:
            raise CudacostError(f"ab must run inside a git checkout ({error})") from error
        revisions = {"base": resolve(root, base), "new": resolve(root, new)}
        with _savers(out, force=force, anonymous=anonymous) as savers, locked_cache(root) as cache:
            trees = [Tree(cache / side, each, build, binaries) for side, each in revisions.items()]
            runners = own_runners(root, trees, arguments)
            before = AbSide(revisions["base"].label, runners[0], *savers[:2])
            after = AbSide(revisions["new"].label, runners[1], *savers[2:])
            result = decide(Trial(before, after, processes, budget, policy))
            if not bisect:
                result = with_lines(result, *runners)
        print_document(comparison_document([result], output), output)
    raise typer.Exit(_bisect_status(result) if bisect else exit_status([result], strict=strict))


@contextmanager
def _savers(folder: Path | None, *, force: bool, anonymous: bool) -> Iterator[list[ResultSaver]]:
    """Give a saver for each of `_FILES`, and at the end say where the results are."""
    paths = [folder / name if folder else None for name in _FILES]
    savers = [ResultSaver(path, overwrite=force, anonymous=anonymous) for path in paths]
    try:
        with ExitStack() as stack:
            yield [stack.enter_context(saver) for saver in savers]
    finally:
        for name, saver in zip(_FILES, savers, strict=True):
            if saver.place:
                say(f"saved {saver.place}" + ("" if folder else f" ({name})"))
            elif folder and force and savers[0].place:
                # An earlier call's file would pass for this one's.
                (folder / name).unlink(missing_ok=True)


def _bisect_status(comparison: Comparison) -> int:
    """Call a commit good only when a regression has been ruled out."""
    status = exit_status([comparison], strict=True)
    is_unsure = comparison.policy.rule_out is None and any(
        each.may_exceed(each.threshold or 0) and not each.is_change for each in comparison.findings
    )
    if status == PROVES_NOTHING or (status == 0 and is_unsure):
        return _SKIP_COMMIT
    return status


@contextmanager
def _bisect_errors() -> Iterator[None]:
    """Give each error the status that keeps git from blaming a commit for it."""
    try:
        yield
    except (CudacostError, OSError) as error:
        say_error(error)
        is_the_commits = isinstance(error, BuildError | MeasurementError | UnmeasurableError)
        raise typer.Exit(_SKIP_COMMIT if is_the_commits else ABORT_BISECT) from error
