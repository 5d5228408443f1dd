"""A process that runs a file of cases, as a benchmark program with the harness's flags."""

import importlib.util
import inspect
import signal
import sys
import traceback
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

from cudacost.model.errors import CudacostError
from cudacost.running.python import frameworks
from cudacost.running.python.bench import Bench
from cudacost.running.python.cases import Declared, declared
from cudacost.running.python.launch import import_folders
from cudacost.running.python.library import Callback, CannotRunError, call, library, strings
from cudacost.running.python.problems import LONGEST_REASON, is_skip, text_of
from cudacost.running.python.sources import Sources


def main() -> int:
    """Take the file, and then the flags, from the command line."""
    return run(sys.argv[1:])


def run(words: Sequence[str]) -> int:
    """Take the file, and then the flags. Gives the exit status."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    file = Path(words[0]).resolve()
    sys.argv, sys.stdout = [words[0]], sys.stderr  # The flags and the output are the harness's.
    try:
        harness = library().cudacost_run
    except CudacostError as error:
        print(f"{file.name}: {error}")
        return error.exit_status
    program = _Program(file)
    commit = strings(list(program.sources.commit.values()))
    return int(harness(len(words), strings(words), commit, Callback(program.add_cases)))


@cache
def extend_path(file: Path, root: Path | None) -> None:
    """Let the file import its neighbours and its project. A fork's server has done so already."""
    sys.path.insert(0, str(file.parent))
    sys.path += map(str, import_folders(root) if root else [])


class _Program:
    def __init__(self, file: Path) -> None:
        self.sources = Sources(file)
        self._file = file
        self._bodies: list[Callback] = []  # The harness holds only their addresses.

    def add_cases(self, suite: int) -> None:
        # Only now: the harness has looked at the GPUs from a fork, which CUDA allows only before.
        try:
            self._import()
        except BaseException as error:  # noqa: BLE001
            raise CudacostError(self._explained(error)) from None
        if not declared:
            raise CudacostError(
                "it declares no case; mark a function with @cudacost.case, "
                "or make the file executable if it is a benchmark program of its own"
            )
        for first, second in combinations(declared, 2):
            if first.overlaps(second):
                raise CudacostError(f"two cases are both called {first.name}")
        self.sources.refuse_stale_copies()
        for key, version in frameworks.versions().items():
            call("add_context", key, version)
        for each in declared:
            self._add(suite, each)

    def _import(self) -> None:
        extend_path(self._file, self.sources.root)
        spec = importlib.util.spec_from_file_location(self._file.stem, self._file)
        if spec and spec.loader:
            module = importlib.util.module_from_spec(spec)
            sys.modules.setdefault(spec.name, module)
            spec.loader.exec_module(module)

    def _add(self, suite: int, case: Declared) -> None:
        def describe(added: int) -> None:
            for axis in case.axes:
                call("add_axis", added, axis.key, axis.kind, ",".join(axis.values))
            for name, meaning in case.counters.items():
                call("add_counter", added, name, *meaning)

        body = Callback(lambda handle: self._run(case, handle))
        self._bodies.append(body)
        about = " ".join((inspect.getdoc(case.body) or "").partition("\n\n")[0].split())
        call("add_case", suite, case.name, about, case.timer, body, Callback(describe))

    def _run(self, case: Declared, handle: int) -> None:
        bench, problem = Bench(handle), None
        try:
            values = {x.key: x.value_of(call("word", handle, x.key)) for x in case.passed}
            case.body(bench, **values)
            self.sources.refuse_stale_copies()
        except BaseException as error:  # noqa: BLE001
            # A new exception, since this one's frames hold the case's arrays.
            problem = (CannotRunError if is_skip(error) else CudacostError)(self._explained(error))
        bench.close()
        frameworks.leave_no_trace()
        if problem:
            raise problem

    def _explained(self, error: BaseException) -> str:
        """Give one line. A longer message, such as a compiler's, is also printed whole."""
        if isinstance(error, CannotRunError):
            return str(error)
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(self._file)]
        where = f" ({self._file.name}:{lines[-1]})" if lines else ""
        if isinstance(error, CudacostError):
            return f"{error}{where}"
        text = text_of(error)
        if "\n" in text or len(text) > LONGEST_REASON or error.__cause__:
            traceback.print_exception(error)
        if isinstance(error, ModuleNotFoundError):
            where += f"; the file runs under {sys.executable}, so install it there"
        return " ".join(text.split())[:LONGEST_REASON] + where
