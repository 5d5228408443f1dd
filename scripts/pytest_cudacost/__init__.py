"""cudacost's plug-in for pytest. Every test run loads it, so it imports cudacost only when used."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from cudacost import Bench
    from pytest_cudacost.recorder import Recorder

_RECORDER = "cudacost-recorder"


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add the one flag."""
    parser.getgroup("cudacost").addoption(
        "--cudacost-out",
        metavar="FILE",
        help="Save what cudacost_bench measures in a result file, for cudacost compare.",
    )


def pytest_sessionstart(session: pytest.Session) -> None:
    """Refuse a file that cannot be saved, before any test runs."""
    if session.config.getoption("cudacost_out") is not None:
        _recorder(session.config)


@pytest.fixture
def cudacost_bench(request: pytest.FixtureRequest) -> Iterator["Bench"]:
    """Time and verify a kernel, as the `bench` of a case does. With no GPU, the test is skipped."""
    yield from _recorder(request.config).bench_for(request.node)


def _recorder(config: pytest.Config) -> "Recorder":
    from pytest_cudacost.recorder import Recorder  # noqa: PLC0415

    recorder: Recorder | None = config.pluginmanager.get_plugin(_RECORDER)
    if recorder is None:
        recorder = Recorder(config)
        config.pluginmanager.register(recorder, _RECORDER)
    return recorder
