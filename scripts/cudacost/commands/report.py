"""`cudacost report`."""

from pathlib import Path
from typing import Annotated

import typer

from cudacost.commands.options import Force, Labels, Paths, PricesFile, labelled
from cudacost.formats.inputs import result_files
from cudacost.formats.outputs import check_outputs, write_outputs
from cudacost.model.errors import CudacostError
from cudacost.model.messages import say

_RESULT_SUFFIXES = frozenset({".json", ".csv"})


def report(
    paths: Paths,
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    labels: Labels = None,
    prices: PricesFile = None,
    force: Force = False,
) -> None:
    """Write one self-contained page of findings, figures and cases, and print its path."""
    # matplotlib, NumPy and Jinja would slow every other command's start.
    from cudacost.analysis.profiles.findings import diagnose  # noqa: PLC0415
    from cudacost.formats.recordings import is_profile, read_profile  # noqa: PLC0415
    from cudacost.output.renderers.html import render_html  # noqa: PLC0415
    from cudacost.output.report.page import page_of  # noqa: PLC0415
    from cudacost.output.report.selection import select  # noqa: PLC0415
    from cudacost.output.tables.profiles import profile_page  # noqa: PLC0415

    inputs = result_files(paths)
    # Such a file would be read as one of its folder's runs.
    if {out.suffix.lower(), out.resolve().suffix.lower()} & _RESULT_SUFFIXES:
        raise CudacostError(f"{out}: that is a result file's name; end --out in .html")
    check_outputs([out], [*inputs, *filter(None, [prices])], force=force)
    profile = next(filter(is_profile, paths), None)
    if profile and (paths[1:] or labels):
        raise CudacostError(f"{profile}: a profile has a report of its own; give it alone")
    if prices and not profile:
        raise CudacostError("--prices is for a trace of torch.profiler or Nsight Systems")
    if profile:
        page, digest = profile_page(diagnose(read_profile(profile, prices))), list[str]()
    else:
        page, digest = page_of(select(paths, labelled(labels)))
    write_outputs({out: render_html(page)}, force=force)
    for line in digest:
        say(line)
    typer.echo(out)
