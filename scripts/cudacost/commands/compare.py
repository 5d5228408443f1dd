"""`cudacost compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cudacost.analysis.comparison.judge import check_metrics, compare_sides
from cudacost.analysis.comparison.outcome import advice, exit_status
from cudacost.analysis.comparison.sides import Side, aligned, load_side
from cudacost.commands.options import (
    Allowed,
    Filter,
    Labels,
    Metrics,
    Output,
    PricesFile,
    RuleOut,
    Strict,
    Threshold,
    labelled,
    policy_of,
)
from cudacost.formats.inputs import name_filter
from cudacost.model.errors import CudacostError
from cudacost.model.privacy import shown_sources
from cudacost.output.render import Format, print_document
from cudacost.output.tables.comparison import comparison_document


def compare(
    base: Annotated[
        Path, typer.Argument(metavar="BASE", help="A result file, a folder, or a profile.")
    ],
    others: Annotated[
        list[Path], typer.Argument(metavar="NEW...", help="Each file or folder is one side.")
    ],
    *,
    pattern: Filter = None,
    metrics: Metrics = None,
    threshold: Threshold = None,
    strict: Strict = False,
    rule_out: RuleOut = None,
    allowed: Allowed = None,
    labels: Labels = None,
    prices: PricesFile = None,
    output: Output = Format.TABLE,
) -> None:
    """Give each case's ratio to BASE, with a verdict, or what changed between two profiles."""
    from cudacost.formats.recordings import is_profile  # noqa: PLC0415

    if profile := next(filter(is_profile, [base, *others]), None):
        given = {
            "--filter": pattern,
            "--metric": metrics,
            "--threshold": threshold,
            "--strict": strict or None,
            "--rule-out": rule_out,
            "--allow": allowed,
            "--label": labels,
        }
        if flag := next((flag for flag, value in given.items() if value is not None), None):
            raise CudacostError(f"{flag} is for result files, and {profile} is a profile")
        raise typer.Exit(_compare_profiles([base, *others], prices, output))
    if prices:
        raise CudacostError("--prices is for traces of torch.profiler or Nsight Systems")
    policy = policy_of(threshold, rule_out, allowed, metrics)
    sides = _labelled_sides([base, *others], labelled(labels))
    first, *rest = _filtered(sides, pattern) if pattern else sides
    check_metrics(first, policy)
    comparisons = compare_sides(first, rest, policy)
    remedies = [line for each in comparisons for line in advice(each)]
    print_document(comparison_document(comparisons, output, remedies), output)
    raise typer.Exit(exit_status(comparisons, strict=strict))


def _compare_profiles(paths: Sequence[Path], prices: Path | None, output: Format) -> int:
    from cudacost.analysis.profiles.changes import changes_between  # noqa: PLC0415
    from cudacost.analysis.profiles.findings import diagnose  # noqa: PLC0415
    from cudacost.formats.recordings import read_profile  # noqa: PLC0415
    from cudacost.output.tables.profile_changes import changes_document  # noqa: PLC0415

    if len(paths) != 2:
        raise CudacostError("give two profiles: the one before a change, and the one after")
    changes = changes_between(*(diagnose(read_profile(path, prices)) for path in paths))
    print_document(changes_document(changes, output), output)
    return changes.status


def _labelled_sides(paths: Sequence[Path], labels: Mapping[Path, str]) -> list[Side]:
    for path in labels:
        if path.resolve() not in map(Path.resolve, paths):
            raise CudacostError(f"--label names {path}, which is not one of the sides")
    texts = {path.resolve(): text for path, text in labels.items()}
    sides = {str(path): load_side(path) for path in paths}
    shown = shown_sources({path: side.contexts for path, side in sides.items()})

    def named(path: Path) -> Side:
        text = texts.get(path.resolve())
        return replace(
            sides[str(path)], label=text or shown[str(path)], path="" if text else str(path)
        )

    return aligned(list(map(named, paths)))


def _filtered(sides: Sequence[Side], pattern: str) -> list[Side]:
    matches = name_filter(pattern)
    # A case that matches on one side stays on all, however they spell it.
    names = {name for side in sides for name, case in side.cases.items() if matches(case)}
    if not names:
        raise CudacostError(f"--filter {pattern} matches no case")
    return [
        replace(side, cases={name: case for name, case in side.cases.items() if name in names})
        for side in sides
    ]
