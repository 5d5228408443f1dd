"""The two runs behind an explanation: one that is timed, and one that is patched."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from cudacost.analysis.explanations.explain import ExplainedCase, explain_case
from cudacost.formats.accesses import accesses_in
from cudacost.model.accesses import CaseAccesses
from cudacost.model.errors import CudacostError
from cudacost.model.records import Status
from cudacost.running.binary import execute
from cudacost.running.program import Program, batches
from cudacost.running.runner import Runner

_FLAG = "--explain"


def explain_cases(runner: Runner, names: Collection[str] | None = None) -> list[ExplainedCase]:
    """Explain the cases that one program's flags select, or only some of them."""
    program = harness_of(runner)
    timed = replace(runner, flags=[*runner.flags, f"{_FLAG}=times"]).once(names)
    measured = [case.name for case in timed.cases if case.status is Status.OK]
    counts = {x.case: x for batch in batches(measured) for x in _counted(program, batch)}
    return [
        explain_case(case.name, case.summary, counts.get(case.name, CaseAccesses(case.name)))
        for case in timed.cases
    ]


def run_for_profiler(runner: Runner) -> int:
    """Call each case's work once, with no timer. Gives the program's exit status."""
    return harness_of(runner).start([*runner.flags, f"{_FLAG}=once"], lambda _: None).status


def harness_of(runner: Runner) -> Program:
    """Refuse a program that would not know the flag."""
    (path,) = runner.binaries
    if f"{_FLAG}=" not in execute(path, ["--help"], variables=runner.variables).text:
        raise CudacostError(
            f"{path.name} cannot be explained: it must be a Python file of cases, or a program "
            "that is built with this cudacost's harness. For any other, try cudacost profile"
        )
    return Program(path, path.name, runner.flags, runner.variables, runner.relay)


def _counted(program: Program, names: Sequence[str]) -> Iterator[CaseAccesses]:
    """After a crash, the journal keeps the next process off the cases that were started."""
    flags, left = [*program.flags_for(names), f"{_FLAG}=counts"], dict.fromkeys(names)
    with tempfile.NamedTemporaryFile("r", errors="replace", prefix="cudacost-") as journal:
        while left:
            ended = program.start(flags, lambda _: None, CUDACOST_JOURNAL=journal.name)
            found = accesses_in(ended.output)
            for name in [x for x in journal.read().splitlines() if x in left] or list(left):
                del left[name]
                yield found.get(name) or CaseAccesses(name, (), f"the patched run {ended.ending}")
