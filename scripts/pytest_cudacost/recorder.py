"""The tests that use `cudacost_bench`, as the cases of a run."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from cudacost import Bench, CudacostError
from cudacost.analysis.results import results_of
from cudacost.formats.declarations import with_declarations
from cudacost.formats.files import check_writable, write_whole
from cudacost.formats.writer import run_to_json
from cudacost.model.records import PARTIAL, TIME, Case, Context, Repetition, Run, Status
from cudacost.output.renderers.terminal import render_table
from cudacost.output.tables.listing import readable_list
from cudacost.running.python.library import CannotRunError, library
from cudacost.running.python.lone_bench import LoneBench, lone_bench, own_context
from cudacost.running.python.problems import is_skip, row_of
from cudacost.running.python.sources import Sources
from cudacost.running.python.timing import warn_about_time
from pytest_cudacost.names import name_of, parameters_of

_FIXTURE = "cudacost_bench"
_FLAG = "--cudacost-out"


class Recorder:
    """A plug-in that is registered at first use. A test's outcome is its case's status."""

    def __init__(self, config: pytest.Config) -> None:
        self._out = _checked_path(config)
        self._lone: LoneBench | None = None
        self._measured: Repetition | None = None
        self._sources: Sources | None = None
        self._tests: dict[str, str] = {}
        self._rows: dict[str, Repetition] = {}
        self._outcome = ""

    def bench_for(self, test: pytest.Function) -> Iterator[Bench]:
        """Give a bench for as long as the test runs."""
        name = name_of(test)
        if self._tests.setdefault(name, test.nodeid) != test.nodeid and self._out:
            pytest.fail(
                f"this test and {self._tests[name]} would both be saved as {name}; "
                "parametrize them over different words",
                pytrace=False,
            )
        try:
            library()
        except CudacostError as error:  # An installation that only reads results.
            pytest.skip(str(error))
        with ExitStack() as stack:
            try:
                self._lone = stack.enter_context(lone_bench("kernel"))
            except CannotRunError as error:
                pytest.skip(str(error))
            stack.callback(setattr, self, "_lone", None)
            if str(parameters_of(test).get("cache")) == "warm":
                self._lone.bench.keep_cache_warm()
            yield self._lone.bench

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        """Read the bench within the test, so that what it finds can fail that."""
        try:
            result = yield
        except Exception as error:
            if self._lone and is_skip(error):
                pytest.skip(row_of(error).message)
            raise
        if self._lone:
            _, self._measured = self._lone.read()
            warn_about_time(self._measured)
            if self._out:
                self._sources_of(item).refuse_stale_copies()
        return result

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Keep a time only from a test that passed, in its set-up and its teardown too."""
        report = yield
        measured, self._measured = self._measured, None
        if not (isinstance(item, pytest.Function) and (measured or _uses_bench(item))):
            return report
        name = name_of(item)
        self._sources_of(item)
        if not report.passed:
            reason = row_of(call.excinfo.value).message if call.excinfo else report.outcome
            status = Status.FAILED if report.failed or measured else Status.SKIPPED
            self._rows[name] = Repetition(status, message=reason.removeprefix("Skipped: "))
        elif measured:
            self._rows[name] = measured
        return report

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        """Save the file."""
        if self._out is None:
            return
        try:
            self._save(self._out, is_partial=exitstatus > 1 or bool(session.shouldfail))
            self._outcome = f"saved {self._out}"
        except (CudacostError, FileExistsError) as error:
            self._outcome = f"nothing was saved: {error}"
            session.exitstatus = exitstatus or pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        """List the times."""
        cases = [case for case in self._cases() if case.status is Status.OK]
        if cases or self._outcome:
            terminalreporter.section("cudacost")
        if cases:
            results = results_of([with_declarations(Run("", "", Context({}), tuple(cases)))])
            terminalreporter.write(render_table(readable_list(results, TIME)))
        if self._outcome:
            terminalreporter.line(self._outcome)

    def _cases(self) -> tuple[Case, ...]:
        return tuple(Case(name, name, (row,)) for name, row in self._rows.items())

    def _sources_of(self, item: pytest.Item) -> Sources:
        self._sources = self._sources or Sources(item.path.resolve())
        return self._sources

    def _save(self, path: Path, *, is_partial: bool) -> None:
        if self._sources is None:
            raise CudacostError(f"no test that ran uses {_FIXTURE}")
        context = own_context(self._sources.commit)
        if is_partial:
            context = context.with_sentences(PARTIAL, "pytest stopped before the last test.")
        run = Run(path.name, path.name, context, self._cases())
        write_whole(path, run_to_json(run).encode(), overwrite=False)


def _checked_path(config: pytest.Config) -> Path | None:
    if (given := config.getoption("cudacost_out")) is None:
        return None
    path = config.invocation_params.dir / Path(given).expanduser()
    if config.getoption("numprocesses", None):
        raise pytest.UsageError(f"{_FLAG}: workers would disturb each other's times; pass -n 0")
    if path.is_file():
        raise pytest.UsageError(f"{_FLAG}: {given} already exists; remove it, or name another")
    try:
        library()
        check_writable(path, overwrite=False)
    except CudacostError as error:
        raise pytest.UsageError(f"{_FLAG}: {error}") from None
    return path


def _uses_bench(test: pytest.Function) -> bool:
    return _FIXTURE in test.fixturenames
