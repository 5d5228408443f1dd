"""What `explain` found: for people, and for programs."""

import json
import linecache
from collections.abc import Iterator, Sequence

from cudacost.analysis.explanations.explain import ExplainedCase, ExplainedKernel
from cudacost.analysis.explanations.finding import KernelFinding
from cudacost.model.accesses import Space
from cudacost.model.text import excerpt, printable
from cudacost.model.units import format_time
from cudacost.output.document import Document, Remarks, Verbatim
from cudacost.output.render import Format
from cudacost.output.renderers.terminal import wrap
from cudacost.output.table import Cell, Entry, record_table
from cudacost.output.tables.kernel_facts import facts_json, facts_words

_LEAST_SHARE = 0.05
_COLUMNS = ("case", "kernel", "time", "of ceiling", "facts", "kind", "where", "what", "advice")
_NOTHING = "none of the causes that cudacost knows is likely to cost much"
_IF_COMPUTING = ". If it mostly computes, declare `computes` to hold it against that ceiling"


def explanation_document(cases: Sequence[ExplainedCase], output: Format) -> Document:
    """JSON has every kernel, and the other formats those that take a twentieth of the time."""
    if output is Format.JSON:
        return Document([Verbatim(json.dumps({"cases": list(map(_json, cases))}, indent=2) + "\n")])
    if output is Format.TABLE:
        return Document([Verbatim(explanation_text(case) + "\n") for case in cases])
    rows = [row for case in cases for row in _rows(case)]
    remarks = [f"{case.name}: {line}" for case in cases for line in case.remarks]
    return Document([record_table(rows, _COLUMNS), Remarks(remarks)])


def explanation_text(case: ExplainedCase) -> str:
    """A cure is too long for a terminal's row."""
    outcome = str(case.status) if case.seconds is None else format_time(case.seconds)
    lines = [f"{printable(case.name)}: {outcome}" if case.name else outcome]
    lines += (wrap(printable(each), "  ") for each in case.remarks)
    shown = _that_matter(case)
    for kernel in shown:
        launches = f" in {kernel.launches:,} launches" * (kernel.launches > 1)
        time = f"{format_time(kernel.seconds)}{launches}"
        lines.append(f"  {printable(kernel.name)}: {time}, {_ceiling(kernel)}")
        lines += (wrap(printable(text), f"{key:>18}  ") for key, text in _details(kernel) if text)
    if rest := case.kernels[len(shown) :]:
        lines.append(f"  {len(rest)} more: {format_time(sum(each.seconds for each in rest))}")
    return "\n".join(lines)


def _that_matter(case: ExplainedCase) -> Sequence[ExplainedKernel]:
    total = sum(each.seconds for each in case.kernels)
    return [x for x in case.kernels if x.seconds >= _LEAST_SHARE * total] or case.kernels[:1]


def _ceiling(kernel: ExplainedKernel) -> str:
    if kernel.ceiling_share is None:
        return "with no ceiling to hold it against"
    source = " for the bytes that it touched" * kernel.is_share_counted
    return f"{kernel.ceiling_share:.0%} of the {kernel.bound} ceiling{source}"


def _details(kernel: ExplainedKernel) -> Iterator[tuple[str, str]]:
    yield "facts", facts_words(kernel.facts)
    advised = set()
    for found in kernel.findings:
        yield found.kind.words, found.what
        yield "where", " ".join(filter(None, [found.where, _source(found)]))
        yield "cure", found.advice * (found.advice not in advised)
        advised.add(found.advice)
    if not kernel.findings and kernel.accesses and not kernel.accesses.unseen:
        yield "no finding", _NOTHING + _IF_COMPUTING * kernel.is_share_counted
    yield from (("not seen", limit) for limit in kernel.limits)


def _source(found: KernelFinding) -> str:
    text = "".join(linecache.getline(x.file, x.line) for x in found.frames[:1]).strip()
    return excerpt(text) if text else ""


def _rows(case: ExplainedCase) -> Iterator[dict[str, Cell]]:
    for kernel in _that_matter(case):
        share = kernel.ceiling_share
        about: dict[str, Cell] = {
            "case": case.name,
            "kernel": kernel.name,
            "time": Entry(format_time(kernel.seconds), kernel.seconds),
            "of ceiling": None if share is None else Entry(f"{share:.0%}", share),
            "facts": facts_words(kernel.facts),
        }
        limits = ({"kind": "not_seen", "what": limit} for limit in kernel.limits)
        yield from [{**about, **x} for x in (*map(_record, kernel.findings), *limits)] or [about]


def _record(found: KernelFinding) -> dict[str, str]:
    return {"kind": found.kind, "where": found.where, "what": found.what, "advice": found.advice}


def _counts(kernel: ExplainedKernel) -> dict[str, dict[str, int]] | None:
    if kernel.accesses is None:
        return None
    totals = {}
    for space, unit in ((Space.GLOBAL, "sectors"), (Space.SHARED, "passes")):
        for way, is_write in (("loads", False), ("stores", True)):
            sites = [x for x in kernel.accesses.sites if (x.space, x.is_write) == (space, is_write)]
            totals[f"{space.name.lower()}_{way}"] = {
                "requests": sum(each.requests for each in sites),
                unit: sum(each.cost for each in sites),
                f"ideal_{unit}": sum(each.ideal for each in sites),
            }
    return totals


def _json(case: ExplainedCase) -> dict[str, object]:
    kernels = [
        {
            "name": each.name,
            "seconds": each.seconds,
            "launches": each.launches,
            "ceiling_share": each.ceiling_share,
            "bound": each.bound or None,
            **facts_json(each.facts),
            "counts": _counts(each),
            "findings": list(map(_record, each.findings)),
            "not_seen": each.limits,
        }
        for each in case.kernels
    ]
    about = {"name": case.name, "status": case.status, "seconds": case.seconds}
    return {**about, "remarks": case.remarks, "kernels": kernels}
