import json
import signal
from types import SimpleNamespace

import pytest
from hypothesis import settings
from samples import document

from cudacost.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def cudacost(capsys, monkeypatch, tmp_path):
    """Run the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call


@pytest.fixture
def refusal(cudacost):
    """Run a command that must be refused, and give its one line."""

    def call(*arguments):
        result = cudacost(*arguments)
        assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), result.err
        return result.err

    return call


@pytest.fixture
def profiled(cudacost):
    """Give what `profile` says of a file, as JSON."""

    def call(path, *flags):
        result = cudacost("profile", path, "--format=json", *flags)
        assert result.status == 0, result.err
        return json.loads(result.out)

    return call


@pytest.fixture
def result_file(tmp_path):
    def write(rows, name="result.json", **context):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(document(rows, **context)))
        return path

    return write


@pytest.fixture
def sides(result_file):
    def write(base, new, **new_context):
        context = {"cudacost_processes": "5", "machine_id": "one"}
        return (
            result_file(base, "base.json", **context),
            result_file(new, "new.json", **context | new_context),
        )

    return write


@pytest.fixture
def compare(cudacost):
    def call(*arguments):
        result = cudacost("compare", *arguments, "--format=json")
        document = json.loads(result.out, parse_constant=pytest.fail)
        result.cases, result.warnings = document["cases"], "\n".join(document["warnings"])
        result.verdicts = {
            each["name" if each["metric"] == "time_s" else "metric"]: each["verdict"]
            for each in result.cases
        }
        return result

    return call
