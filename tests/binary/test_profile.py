"""`cudacost profile` with the real tracer, on the stand-in driver of tests/tracer."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from cudacost.formats.profiles import raw
from cudacost.formats.profiles.process import processes_in
from cudacost.formats.recordings import read_profile
from cudacost.model.profiles import Activity, Flag, Op, PlaceTable
from cudacost.running.profiling.tracer import trace_folder, tracing_variables

SOURCE = Path(__file__).resolve().parents[1] / "tracer/program.cpp"
PROFILE = ("profile", "--out=run.profile")
STEP = {Op.ALLOCATE: 1, Op.LAUNCH: 1, Op.SYNC_CONTEXT: 2, Op.FREE: 1}


@pytest.fixture
def program(binary, monkeypatch, tmp_path):
    path = binary.parent / "tests/tracer/cudacost-traced-program"
    if not path.is_file():
        pytest.skip("the build has no CUPTI, and so no tracer")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(path.parent), prepend=os.pathsep)
    monkeypatch.setenv("PATH", str(binary.parent), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return path


@pytest.fixture
def python(program):
    if b"__asan_init" in program.read_bytes():
        pytest.skip("Python cannot load a sanitized library")
    return sys.executable


@pytest.fixture
def trace(command, request):
    request.getfixturevalue("program")

    def call(*words, status=0):
        messages = command(*PROFILE, "--", *words, status=status).stderr
        return read_profile(Path("run.profile")), messages

    return call


def counts(profile):
    calls = profile.calls
    return Counter(map(Op, calls.op[~calls.are(Op.BEGIN, Op.EXIT)].tolist()))


def steps(count):
    return {op: count * each for op, each in STEP.items()}


def places(profile, op):
    return {profile.places[at].where for at in profile.calls.place[profile.calls.are(op)]}


def line(marker):
    lines = SOURCE.read_text().splitlines()
    return next(f"program.cpp:{at}" for at, text in enumerate(lines, 1) if text.endswith(marker))


def shown(command, *flags):
    return json.loads(command("profile", "run.profile", "--format=json", *flags).stdout)


def findings(command):
    return shown(command)["findings"]


def launched(command, *flags):
    return {each["name"]: each["count"] for each in shown(command, *flags)["kernels"]}


def test_each_call_has_its_work_and_its_line(trace, program):
    # Enough calls to fill several chunks of the tracer's files.
    profile, _ = trace(program, "plain", "20000")
    assert counts(profile) == steps(20000)
    launches = profile.calls[profile.calls.are(Op.LAUNCH)]
    assert launches.did(Activity.KERNEL).all()
    assert set(launches.work_took.tolist()) == {5000}
    assert {profile.places[at].name for at in launches.place} == {"scale<float>"}
    assert places(profile, Op.LAUNCH) == {f"launch ({line('// launch')})"}
    waits = {f"step ({line(marker)})" for marker in ("// first wait", "// second wait")}
    assert places(profile, Op.SYNC_CONTEXT) == waits
    (allocation,) = places(profile, Op.ALLOCATE)
    assert allocation.endswith(f"from step ({line('// scratch')})")


def test_threads_stay_apart(trace, program):
    profile, _ = trace(program, "threads", "500")
    launches = profile.calls.thread[profile.calls.are(Op.LAUNCH)]
    assert list(Counter(launches.tolist()).values()) == [500] * 4


def test_child_processes_are_traced_and_a_bare_fork_does_no_harm(trace, program):
    profile, _ = trace("sh", "-c", '"$0" plain 3 && "$0" fork 4', program)
    assert counts(profile) == steps(3 + 4)
    assert len(set(profile.process_of_thread)) == 2


def test_polling_is_one_wait(trace, program):
    assert counts(trace(program, "poll", "1")[0]) == steps(1) | {Op.SYNC_STREAM: 1}


def test_a_captured_launch_is_no_launch(trace, program):
    assert counts(trace(program, "capture", "1")[0]) == steps(1)


def test_a_kernel_that_is_handed_host_memory(trace, program):
    calls = trace(program, "host")[0].calls
    handed = calls[calls.have(Flag.HOST_ARGUMENT)]
    assert (handed.address.tolist(), handed.size.tolist()) == ([2], [2**20])


def test_a_thread_has_a_default_stream_on_each_gpu(trace, program):
    calls = trace(program, "two_gpus", "0")[0].calls
    assert len(set(calls.stream[calls.are(Op.LAUNCH)].tolist())) == 2


def test_calls_of_a_later_cuda_are_seen(trace, program, command):
    profile, messages = trace(program, "later", "1")
    assert counts(profile) == steps(1) | {Op.LAUNCH: 3, Op.SYNC_CONTEXT: 3, Op.OTHER: 1}
    assert launched(command) == {"scale<float>": 2, "unannounced": 1}
    assert len(set(profile.calls.stream[profile.calls.are(Op.LAUNCH)].tolist())) == 1
    (other,) = profile.calls.place[profile.calls.are(Op.OTHER)]
    assert profile.places[other].name == "cuStreamPonder"
    assert "2 launches and copies came from calls that this build" in messages


def test_a_graphs_kernels_are_named(trace, program, command):
    trace(program, "graph", "0")
    second, first = shown(command)["kernels"]
    assert first == {
        "name": "first",
        "seconds": pytest.approx(20 * 5e-6),
        "count": 20,
        "where": f"main ({line('// graph')})",
    }
    assert (second["name"], second["count"]) == ("second", 40)


def test_each_kind_of_nvtx_range_can_be_kept(trace, program, command):
    trace(program, "ranges", "1")
    for name, count in {"wide é": 5, "registered": 7, "twice": 8, "never ended": 20}.items():
        assert launched(command, f"--within={name}") == {"scale<float>": count}
    assert "it has 'twice', " in command("profile", "run.profile", "--within=twic", status=2).stderr


def test_a_wrong_range_loses_no_profile(program, command):
    assert "has no range" in command(*PROFILE, "--within=x", "--", program, "plain").stderr
    assert launched(command) == {"scale<float>": 10}


def test_only_what_the_program_asks_to_profile_is_analysed(trace, program, command):
    trace(program, "profiled", "2")
    assert launched(command) == {"scale<float>": 6}
    assert launched(command, "--within=") == {"scale<float>": 10}


@pytest.mark.parametrize(("packed_bytes", "seen"), [(0, 0), (4, 0), (8, 3), (12, 3), (4096, 3)])
def test_arguments_are_read_as_far_as_they_are_passed(trace, program, packed_bytes, seen):
    calls = trace(program, "packed", "1", str(packed_bytes))[0].calls
    assert calls.address[calls.have(Flag.HOST_ARGUMENT)].tolist() == [1] * seen
    assert calls.did(Activity.KERNEL).sum() == 1 + 3


@pytest.mark.parametrize(
    ("action", "cause"),
    [("descriptors", "ran out of file descriptors"), ("file_size", "limit on file size")],
)
def test_a_stop_has_its_cause_and_the_rest_is_in_no_share(trace, program, command, action, cause):
    profile, messages = trace("sh", "-c", f'"$0" {action}; "$0" plain; sleep 0.5', program)
    assert cause in messages
    assert "abruptly" not in messages
    assert len(profile.calls) == 2**14
    assert places(profile, Op.LAUNCH) == {f"launch ({line('// launch')})"}
    times = shown(command)
    assert times["wall_s"] < times["whole_run_s"] - 0.5


def test_all_processes_are_cut_at_one_moment_by_the_limit(program, monkeypatch):
    monkeypatch.setattr(raw, "MAX_CALLS", 77)
    with trace_folder() as folder:
        variables = tracing_variables(program.parents[2] / "libcudacost-tracer.so", folder)
        for _ in range(2):
            subprocess.run([program, "plain"], env=os.environ | variables, check=True)
        merged = raw.merge(processes_in(folder), PlaceTable(), [{}, {}])
    assert Counter(merged.calls.thread.tolist()) == {0: 52, 1: 25}
    assert merged.left_out == 27


def test_a_stop_before_the_first_call_has_its_cause(command, program):
    script = 'ulimit -f 0; "$0" plain'
    messages = command(*PROFILE, "--", "sh", "-c", script, program, status=1).stderr
    assert "nothing was recorded" in messages
    assert "limit on file size" in messages


def test_a_program_may_close_every_descriptor(trace, program):
    assert counts(trace(program, "close")[0]) == steps(5010)


@pytest.fixture
def release(tmp_path):
    yield
    (tmp_path / "done").touch()


@pytest.mark.usefixtures("release")
def test_a_child_that_outlives_the_program(trace, program):
    # The pipe ends when the child has done its steps.
    profile, messages = trace("sh", "-c", '("$0" linger &) | cat', program)
    assert "a child process outlived the program" in messages
    assert "abruptly" not in messages
    assert (counts(profile), profile.stopped_early) == (steps(10), True)


@pytest.mark.usefixtures("program", "release")
def test_a_child_that_has_yet_to_start_cuda(command):
    script = "(until [ -e done ]; do sleep 0.05; done) >/dev/null 2>&1 &"
    assert "outlived the program" in command(*PROFILE, "--", "sh", "-c", script, status=1).stderr


@pytest.mark.parametrize(
    ("mischief", "status"),
    [("echo mine >out/run.profile", 1), ("rmdir out; echo mine >out; exit 7", 7)],
)
def test_a_profile_that_cannot_be_saved_is_kept(command, program, monkeypatch, mischief, status):
    Path("out").mkdir()
    Path("spare room").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("spare room").resolve()))
    words = ("--out=out/run.profile", "--", "sh", "-c", f'"$0" plain; {mischief}', program)
    messages = command("profile", *words, status=status).stderr
    (kept,) = Path("spare room").resolve().iterdir()
    assert messages.endswith(shlex.join(["cudacost", "profile", str(kept)]) + "\n")
    assert counts(read_profile(kept)) == steps(10)
    assert Path("out/run.profile" if status == 1 else "out").read_text() == "mine\n"


def test_a_trace_that_was_removed_is_no_success(command, program):
    script = '"$0" plain; rm -r "${CUDACOST_TRACE_FOLDER:?}"'
    assert "was removed" in command(*PROFILE, "--", "sh", "-c", script, program, status=1).stderr


@pytest.mark.usefixtures("program")
def test_the_default_place_is_checked_before_the_program_runs(command):
    Path("runs").touch()
    assert "runs is not a folder" in command("profile", "--", "touch", "ran", status=2).stderr
    assert not Path("ran").exists()


def test_no_argument_path_or_variable_is_stored(trace, program, monkeypatch):
    monkeypatch.setenv("CUDA_LICENSE_TOKEN", "hunter2")
    trace("env", "KEY=hunter2", program, "plain", "1", "--token=hunter2")
    stored = zipfile.ZipFile("run.profile").read("profile.json").decode()
    assert json.loads(stored)["command"] == ["env", program.name]
    assert "hunter2" not in stored
    assert not re.search(r"(?<!\w)/\w", stored)


def test_what_came_before_a_kill_is_analysed(trace, program, command):
    profile, messages = trace(program, "full", status=128 + signal.SIGKILL)
    assert counts(profile) == steps(10) | {Op.ALLOCATE: 11}
    assert "killed by signal 9" in messages
    first = findings(command)[0]
    assert (first["kind"], first["where"]) == ("out_of_memory", f"main ({line('// too much')})")
    assert "3 GiB" in command("replay", "run.profile", "--analyse-only").stdout


def test_a_python_program_gets_its_own_line(trace, python):
    Path("wait.py").write_text(
        "import ctypes\n"
        "cuda = ctypes.CDLL('libcuda.so.1')\n"
        "def pause():\n"
        "    cuda.cuCtxSynchronize()\n"
        "cuda.cuInit(0)\n"
        "pause()\n"
    )
    profile, _ = trace(python, "wait.py")
    assert places(profile, Op.SYNC_CONTEXT) == {"pause (wait.py:4)"}


def test_pythons_own_time_is_sampled_and_its_start_up_is_kept(trace, python, command, monkeypatch):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("theirs = True")
    Path("site/site-packages").mkdir()
    Path("site/site-packages/slow.py").write_text("from time import sleep; sleep(0.3)")
    monkeypatch.setenv("PYTHONPATH", "site:site/site-packages", prepend=os.pathsep)
    Path("wait.py").write_text(
        "import ctypes, sitecustomize, threading, time\n"
        "import slow\n"
        "cuda = ctypes.CDLL('libcuda.so.1'); cuda.cuInit(0); cuda.cuCtxSynchronize()\n"
        "time.sleep(0.3)\n"
        "cuda.cuCtxSynchronize()\n"
        "assert sitecustomize.theirs and threading.active_count() == 1\n"
    )
    trace(python, "wait.py")
    parts = {(each["kind"], each["name"], each["where"]) for each in shown(command)["breakdown"]}
    assert ("before_cuda", "imports", "<module> (wait.py:2)") in parts
    assert ("host", "this line", "<module> (wait.py:4)") in parts


def test_pytorchs_ranges_and_batches_are_timed(trace, python):
    package = Path("torch/autograd")
    package.mkdir(parents=True)
    (package / "profiler.py").write_text(
        "class record_function:\n"
        "    def __init__(self, name): self.name = name\n"
        "    def __enter__(self): return self\n"
        "    def __exit__(self, *error): return False\n"
    )
    Path("train.py").write_text(
        "import ctypes, queue, time\n"
        "from torch.autograd.profiler import record_function\n"
        "while not hasattr(record_function.__exit__, '__wrapped__'): time.sleep(0.01)\n"
        "cuda = ctypes.CDLL('libcuda.so.1'); cuda.cuInit(0)\n"
        "class Loader:\n"
        "    _num_workers, _data_queue = 3, queue.Queue()\n"
        "    def next(self):\n"
        "        with record_function('enumerate(DataLoader)#x'): self._data_queue.put(1)\n"
        "Loader().next(); Loader().next()\n"
        "with record_function('step') as it: assert it.name; cuda.cuCtxSynchronize()\n"
    )
    profile, _ = trace(python, "train.py")
    spans = profile.spans.only(Activity.RANGE, Activity.BATCH, Activity.READY_BATCH)
    assert spans.kind.tolist() == [Activity.BATCH, Activity.READY_BATCH, Activity.RANGE]
    assert spans.amount.tolist() == [3, 3, 0]
    wait = profile.calls[profile.calls.are(Op.SYNC_CONTEXT)]
    assert spans.start[-1] < wait.start[0] <= wait.end[0] < spans.end[-1]


def test_a_program_that_runs_pytorchs_profiler_is_told_so(trace, python):
    script = Path("torch/autograd/profiler.py")
    script.parent.mkdir(parents=True)
    script.write_text(
        "import ctypes; c = ctypes.CDLL('libcuda.so.1'); c.cuInit(0); c.cuCtxSynchronize()"
    )
    assert "warning: the program ran torch.profiler" in trace(python, script)[1]


@pytest.mark.usefixtures("command")
def test_the_program_keeps_its_streams_arguments_and_status(program):
    script = '"$0" plain; cat; echo "$1"; echo complaint >&2; exit 7'
    words = [
        sys.executable,
        "-m",
        "cudacost",
        *PROFILE,
        "--",
        "sh",
        "-c",
        script,
        program,
        "--out *",
    ]
    result = subprocess.run(words, input="typed\n", capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (7, "typed\n--out *\n")
    assert result.stderr.startswith("complaint\n")
    assert "without tracing" in result.stderr


@pytest.mark.usefixtures("command")
@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_reaches_the_program(program, sent):
    waiter = (
        "import signal, subprocess, sys\n"
        f"signal.pthread_sigmask(signal.SIG_BLOCK, [{sent:d}])\n"
        "subprocess.run([sys.argv[1], 'plain'])\n"
        "print(flush=True)\n"
        f"sys.exit(signal.sigtimedwait([{sent:d}], 60).si_signo)\n"
    )
    words = [
        sys.executable,
        "-m",
        "cudacost",
        *PROFILE,
        "--",
        sys.executable,
        "-c",
        waiter,
        program,
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.send_signal(sent)
    assert process.returncode == sent
    assert counts(read_profile(Path("run.profile"))) == steps(10)


def test_a_failure_to_price_is_said(trace, program):
    profile, messages = trace(program, "plain")
    assert "pricing the cures failed" in messages
    assert profile.prices is None


def test_nothing_to_record_gets_one_line_and_keeps_the_status(command, program):
    for words, status, cause in [
        (["sh", "-c", "exit 5"], 5, "sh never started CUDA"),
        ([program, "rival"], 0, "another profiler"),
    ]:
        messages = command(*PROFILE, "--", *words, status=status).stderr
        assert cause in messages
        assert messages.count("\n") == 1
    assert not Path("run.profile").exists()


@pytest.mark.usefixtures("program")
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--", "./absent"], "no such program"),
        (["--", "notes.py"], "-- python notes.py"),
        (["touch", "ran"], "put `--` before a program"),
        (["--out=notes.py", "--", "touch", "ran"], "--force"),
        (["notes.py"], "not a profile"),
        (["--"], "give either"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(command, words, cause):
    Path("notes.py").write_text("mine")
    assert cause in command("profile", *words, status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["notes.py"]
    assert Path("notes.py").read_text() == "mine"


@pytest.mark.usefixtures("program")
def test_a_profiler_that_is_already_attached(command, monkeypatch):
    monkeypatch.setenv("CUDA_INJECTION64_PATH", "/opt/nsight/libToolsInjection64.so")
    assert "libToolsInjection64.so" in command("profile", "--", "true", status=2).stderr
