"""A file's first imports are made once, and a fork differs in nothing else from a fresh process."""

import json
import os
import textwrap
from pathlib import Path

import pytest
from projects import HEAD, commit, write

pytestmark = pytest.mark.usefixtures("project")

COUNTS = "import os\nwith open({!r}, 'a') as log: print(os.getpid(), file=log)\n"
CASE = """
@cudacost.case(timer={timer!r})
def mine(bench):
    import os
    bench.report("process", os.getpid())
    bench.measure(lambda: launch({us} * US))
"""


def module(name, source=""):
    write(f"{name}.py", COUNTS.format(str(Path(f"../{name}.log").resolve())) + source)


def imports_of(name):
    return Path(f"../{name}.log").read_text().split()


def cases(opening, us="10", timer="kernel"):
    write("bench.py", HEAD + textwrap.dedent(opening) + CASE.format(us=us, timer=timer))


def run(command, status=0):
    result = command("run", "--binary=bench.py", "--processes=3", "--out=out.json", status=status)
    rows = json.loads(Path("out.json").read_bytes())["benchmarks"] if status == 0 else []
    return rows, result.stderr


def test_one_import_serves_every_process_and_its_server_ends(command):
    module("heavy", "import numpy; print('a banner')")
    cases("import heavy")
    rows, messages = run(command)
    (server,) = imports_of("heavy")
    assert len({each["process"] for each in rows} - {int(server)}) == 3
    assert "a banner" in messages
    with pytest.raises(ProcessLookupError):
        os.kill(int(server), 0)


@pytest.mark.parametrize(
    "source",
    [
        "import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()",
        "held = open(__file__)",
        "import bench",
    ],
    ids=["a thread", "an open file", "the file itself"],
)
def test_an_import_that_a_fork_would_spoil_is_made_in_each_process(command, source):
    module("heavy")
    module("stateful", source)
    cases("import heavy\nimport stateful")
    rows, _ = run(command)
    assert {str(each["process"]) for each in rows} < set(imports_of("stateful"))
    assert len(imports_of("heavy")) == 2


def test_triton_hashes_its_own_files_once_for_all_processes(command):
    hashing = textwrap.indent(COUNTS.format(str(Path("../hash.log").resolve())), "    ")
    write(
        "triton/runtime/cache.py",
        f"import functools\n@functools.cache\ndef triton_key():\n{hashing}",
    )
    cases("import triton.runtime.cache\ntriton.runtime.cache.triton_key()")
    run(command)
    assert len(imports_of("hash")) == 1


def test_a_variable_that_is_set_before_an_import_reaches_it(command):
    module("tuned", "US_EACH = int(os.environ.get('US_EACH', 1))")
    cases("import os\nos.environ['US_EACH'] = '70'\nimport tuned", us="tuned.US_EACH")
    assert [each["busy_s"] for each in run(command)[0]] == pytest.approx([70e-6] * 3)


def test_what_an_import_cleans_up_at_exit_lasts_for_all_and_is_then_gone(command):
    source = "import pathlib, tempfile; kept = tempfile.TemporaryDirectory(prefix='made', dir='.')"
    module("built", source + "; file = pathlib.Path(kept.name, 'us'); file.write_text('30')")
    own = "import tempfile; own = tempfile.TemporaryDirectory(prefix='made', dir='.')"
    cases(f"import built\n{own}", us="int(built.file.read_text())")
    assert [each["busy_s"] for each in run(command)[0]] == pytest.approx([30e-6] * 3)
    assert list(Path().glob("made*")) == []


def test_a_fork_loses_nothing_at_its_exit(command):
    cases("import atexit\nlog = open('log', 'a'); log.write('a'); atexit.register(log.write, 'b')")
    run(command)
    written = Path("log").read_text()
    assert written.count("ab") == len(written) / 2 >= 3


def test_host_times_come_from_processes_that_share_no_layout(command):
    module("heavy")
    cases("import heavy", timer="host")
    _, *later = run(command)[0]
    assert [str(each["process"]) for each in later] == imports_of("heavy")[1:]


@pytest.mark.parametrize(
    ("source", "cause"),
    [("import missing", "No module named 'missing' (bench.py:3)"), ("os.abort()", "signal 6")],
)
def test_an_import_that_fails_is_reported_as_from_a_fresh_process(command, source, cause):
    module("broken", source)
    cases("import broken")
    assert cause in run(command, status=1)[1]


def test_a_killed_server_is_an_error(command):
    cases("import os", us="(os.kill(os.getppid(), 9) or os._exit(0))")
    assert "imports was killed" in run(command, status=1)[1]


def test_each_side_of_ab_forks_from_its_own_code(command):
    module("kernel", "US_EACH = 100")
    cases("import kernel", us="kernel.US_EACH")
    commit()
    module("kernel", "US_EACH = 200")
    assert "2.000" in command("ab", "HEAD", ".", "--binary=bench.py", status=1).stdout
    assert len(imports_of("kernel")) == 2


def test_ab_times_no_process_under_its_watcher(command):
    tracer = "int(open('/proc/self/status').read().split('TracerPid:')[1].split()[0])"
    cases(f"import os\nprint({tracer}, file=open({str(Path('../tracers').resolve())!r}, 'a'))")
    commit()
    command("ab", "HEAD", ".", "--binary=bench.py", "--budget=0")
    watched = [each != "0" for each in Path("../tracers").read_text().split()]
    assert watched[0]
    assert watched == sorted(watched, reverse=True)
    assert watched.count(False) >= 10
