"""The arguments and options that several commands take."""

import math
from pathlib import Path
from typing import Annotated

import typer

from cudacost.analysis.comparison.findings import Policy
from cudacost.analysis.results import unaliased
from cudacost.model.declarations import Better
from cudacost.model.errors import CudacostError
from cudacost.model.text import pattern_of
from cudacost.output.render import Format

Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Result files, or folders of them.")
]
Labels = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="PATH=TEXT", help="What to call an input. Repeatable."),
]
Output = Annotated[Format, typer.Option("--format", help="How to print.")]
Filter = Annotated[
    str | None, typer.Option("--filter", metavar="RE", help="Only the cases that match.")
]
Force = Annotated[
    bool, typer.Option("--force", help="Also replace files that cudacost did not write.")
]

CasesToRun = Annotated[
    str | None, typer.Option("--filter", metavar="RE", help="Run only the cases that match.")
]
Binary = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Default: build/cudacost-bench, else the one on PATH."),
]
ResultFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Default: a new file under ./runs.")
]
Anonymous = Annotated[bool, typer.Option("--anonymous", help="Leave the host's name out.")]

PricesFile = Annotated[
    Path | None,
    typer.Option(
        "--prices",
        metavar="FILE",
        help="For another profiler's trace: a result of `cudacost run` on its machine.",
    ),
]

Threshold = Annotated[
    float | None,
    typer.Option(
        metavar="PERCENT", help="The least change that counts. Default: 1, or more for noisy cases."
    ),
]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 3 for two models of GPU, too.")]
RuleOut = Annotated[
    float | None,
    typer.Option(metavar="PERCENT", help="Exit with 3 unless every case is less than this slower."),
]
Allowed = Annotated[
    list[str] | None,
    typer.Option(
        "--allow", metavar="RE", help="Accept that these cases are slower or gone. Repeatable."
    ),
]
Metrics = Annotated[
    list[str] | None,
    typer.Option(
        "--metric",
        metavar="M",
        help="Also judge cpu_time or a counter. NAME:higher or NAME:lower says which is better. "
        "Repeatable.",
    ),
]


def share_of(flag: str, percent: float) -> float:
    """Turn a flag's percentage into a fraction of 1."""
    if not 0 <= percent < math.inf:
        raise CudacostError(f"{flag} {percent:g} is not a percentage of 0 or more")
    return percent / 100


def metric_of(text: str) -> tuple[str, Better | None]:
    """Read a `--metric`: a name, which may end in `:higher` or `:lower`."""
    name, _, word = text.rpartition(":")
    if name and word.lower() in set(Better):
        return unaliased(name), Better(word.lower())
    return unaliased(text), None


def policy_of(
    threshold: float | None,
    rule_out: float | None,
    allowed: list[str] | None,
    metrics: list[str] | None,
) -> Policy:
    """Check the flags that `compare` and `ab` share."""
    return Policy(
        threshold=None if threshold is None else share_of("--threshold", threshold),
        metrics=dict(map(metric_of, metrics or [])),
        # An unset variable in a workflow gives an empty pattern, which would accept everything.
        allowed=tuple(pattern_of("--allow", pattern) for pattern in allowed or [] if pattern),
        rule_out=None if rule_out is None else share_of("--rule-out", rule_out),
    )


def labelled(labels: list[str] | None) -> dict[Path, str]:
    """Turn each `--label` into a path and its text."""
    return dict(map(_split_label, labels or []))


def _split_label(label: str) -> tuple[Path, str]:
    """Split at the `=` that follows an existing path, since both halves may hold one."""
    for index, char in enumerate(label):
        if char == "=" and index > 0 and Path(label[:index]).exists():
            return Path(label[:index]), label[index + 1 :]
    raise CudacostError(f"--label {label} is not PATH=TEXT with a PATH that exists")
