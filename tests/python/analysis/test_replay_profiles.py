import io
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from cudacost.formats.profiles.saved import profile_bytes
from cudacost.model.profiles import COLUMN_TYPES, Calls, Flag, Op, Place, Profile, Spans

MIB = 2**20
BASE = 0x7F00_0000_0000
SITES = ("", "load (a.cu:1)", "cache (a.cu:2)", "scratch (a.cu:3)", "output (a.cu:4)")
LOAD, CACHE, SCRATCH, OUTPUT = range(1, 5)


@dataclass(frozen=True)
class Call:
    """`at` and `size` are MiB. Each thread is a process."""

    op: Op
    at: float = 0
    size: float = 0
    place: int = 0
    flags: int = 0
    thread: int = 0
    device: int = 0
    took: int = 1


def fail(size, free, op=Op.ALLOCATE, **rest):
    return Call(op, free - BASE / MIB, size, OUTPUT, Flag.OUT_OF_MEMORY, **rest)


def content_of(*calls, warnings=(), processes=(0, 1, 2)):
    columns = {name: [getattr(call, name, 0) for call in calls] for name in COLUMN_TYPES}
    columns["start"] = [1000 * number for number in range(len(calls))]
    columns["address"] = [BASE + int(call.at * MIB) for call in calls]
    columns["size"] = [int(call.size * MIB) for call in calls]
    profile = Profile(
        command=("./a",),
        status=0,
        wall=10**9,
        date="2026-01-01T00:00:00Z",
        gpu="A GPU",
        variables={},
        calls=Calls(**{name: np.array(columns[name], kind) for name, kind in COLUMN_TYPES.items()}),
        process_of_thread=processes,
        places=tuple(map(Place, SITES)),
        spans=Spans.of([]),
        prices=None,
        warnings=warnings,
    )
    return profile_bytes(profile)


def saved(content):
    Path("a.profile").write_bytes(content)
    return "a.profile"


@pytest.fixture
def analysed(cudacost):
    def call(*calls, flags=(), **rest):
        path = saved(content_of(*calls, **rest))
        result = cudacost("replay", path, "--analyse-only", "--format=json", *flags)
        assert result.status == 0, result.err
        return json.loads(result.out)

    return call


def in_mib(rows, key):
    return [(row["at"], row["site"], row["blocks"], row[key] / MIB) for row in rows]


# Thirty pages, each half cache and half scratch. The scratch is freed.
CHECKERBOARD = (
    Call(Op.BEGIN),
    Call(Op.ALLOCATE, 1000, 400, LOAD),
    *(Call(Op.ALLOCATE, at, 1, SCRATCH if at % 2 else CACHE) for at in range(60)),
    *(Call(Op.FREE, at) for at in range(1, 60, 2)),
    fail(20, 5),
    Call(Op.EXIT),
)


def test_who_holds_who_pins_and_the_cure(analysed):
    found = analysed(*CHECKERBOARD)
    assert (found["source"], found["allocations"], found["frees"]) == ("profile", 61, 30)
    assert in_mib(found["holders"], "live_bytes") == [
        ("peak", SITES[LOAD], 1, 400),
        ("peak", SITES[CACHE], 30, 30),
        ("peak", SITES[SCRATCH], 30, 30),
        ("failure", SITES[LOAD], 1, 400),
        ("failure", SITES[CACHE], 30, 30),
    ]
    assert in_mib(found["pins"], "pinned_bytes") == [("failure", SITES[CACHE], 30, 30)]
    assert found["cures"] == [
        {"event": 92, "cure": "pool", "gives_back_bytes": 30 * MIB, "is_enough": True}
    ]
    (advice,) = found["advice"]
    assert advice["site"] == SITES[OUTPUT]
    assert advice["what"] == "20 MiB failed with 35 MiB free in pieces"


def test_the_profile_command_gives_the_same_advice(analysed, cudacost):
    (advice,) = analysed(*CHECKERBOARD)["advice"]
    assert advice["advice"] in cudacost("profile", "a.profile", "--format=json").out


def test_a_full_gpu_needs_less_data(analysed):
    found = analysed(Call(Op.ALLOCATE, 0, 400, LOAD), fail(100, 31))
    assert found["failures"][0]["cause"] == "size"
    assert [(c["cure"], c["gives_back_bytes"]) for c in found["cures"]] == [("less data", 70 * MIB)]


def test_free_bytes_that_were_not_recorded(analysed):
    (failure,) = analysed(Call(Op.ALLOCATE, 0, 400, LOAD), fail(100, -1))["failures"]
    assert (failure["device_free_bytes"], failure["cause"]) == (None, "unknown")


def test_pools_and_mappings_count_and_host_memory_does_not(analysed):
    found = analysed(
        Call(Op.ALLOCATE_ASYNC, 0, 2),
        *(Call(Op.MAP, at, 4) for at in (100, 104, 108)),
        Call(Op.ALLOCATE, 200, 50, flags=Flag.MANAGED),
        Call(Op.PIN, 300, 70),
        fail(900, 0, Op.PIN),
        Call(Op.UNMAP, 100, 8),
        Call(Op.FREE_ASYNC, 0),
        Call(Op.FREE, 200),
        warnings=("recording stopped early",),
    )
    assert (found["requested_peak_bytes"], found["final_live_bytes"]) == (14 * MIB, 4 * MIB)
    assert (found["allocations"], found["frees"], found["failures"]) == (4, 3, [])
    for words in ("managed memory", "failures to pin", "recording stopped early"):
        assert words in str(found["notes"])


def test_an_address_that_another_thread_takes_during_its_free(analysed):
    found = analysed(
        Call(Op.ALLOCATE, 0, 2),
        Call(Op.ALLOCATE, 0, 6, thread=1, took=2500),
        Call(Op.FREE, 0, took=9000),
        processes=(0, 0),
    )
    assert (found["requested_peak_bytes"], found["final_live_bytes"]) == (6 * MIB, 6 * MIB)


def test_the_last_exit_frees_nothing_even_before_a_destructor(analysed):
    blocks = (Call(Op.ALLOCATE, 0, 2), Call(Op.ALLOCATE, 2, 6))
    found = analysed(*blocks, Call(Op.EXIT), Call(Op.FREE, 0))
    assert (found["frees"], found["final_live_bytes"]) == (1, 6 * MIB)


@pytest.mark.parametrize(
    ("ending", "peak", "note"),
    [([Call(Op.EXIT)], 30, "exit counts as a free"), ([], 50, "no recorded exit")],
)
def test_processes_that_use_one_address(ending, peak, note, analysed):
    second = (Call(Op.ALLOCATE, 0, 30, thread=1), Call(Op.EXIT, thread=1))
    found = analysed(Call(Op.ALLOCATE, 0, 20), *ending, *second)
    assert (found["requested_peak_bytes"], found["final_live_bytes"]) == (peak * MIB, peak * MIB)
    assert note in str(found["notes"])


def test_a_block_is_freed_on_the_device_that_holds_it(analysed):
    calls = (Call(Op.ALLOCATE, 0, 2), Call(Op.ALLOCATE, 8, 6, device=1), Call(Op.FREE, 8))
    on_one, on_zero = analysed(*calls), analysed(*calls, flags=["--trace-device=0"])
    assert (on_one["device"], on_one["final_live_bytes"]) == (1, 0)
    assert on_zero["final_live_bytes"] == 2 * MIB


def test_a_failure_on_a_quieter_device_is_pointed_to(analysed):
    calls = (Call(Op.ALLOCATE, 0, 2), Call(Op.ALLOCATE, 2, 2), fail(200, 10, device=1))
    note = "device 1 ran out of memory; see why with --trace-device 1"
    assert note in analysed(*calls)["notes"]
    assert note not in analysed(*calls, flags=["--trace-device=1"])["notes"]


def without(member):
    content = io.BytesIO()
    whole = zipfile.ZipFile(io.BytesIO(content_of(*CHECKERBOARD)))
    with zipfile.ZipFile(content, "w") as archive:
        for name in whole.namelist():
            if name != member:
                archive.writestr(name, whole.read(name))
    return content.getvalue()


REFUSED = {
    "no allocation": (content_of(Call(Op.LAUNCH)), "records no allocation of device memory"),
    "only managed": (content_of(Call(Op.ALLOCATE, 0, 2, flags=Flag.MANAGED)), "managed memory"),
    "cut": (content_of(*CHECKERBOARD)[:-200], "cut short or damaged"),
    "no column": (without("address"), "incomplete"),
    "wild size": (content_of(Call(Op.ALLOCATE, 0, -1)), "not a valid profile"),
    "other zip": (without("profile.json"), "is a zip archive"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_bad_profiles_get_one_line(name, refusal):
    content, cause = REFUSED[name]
    line = refusal("replay", saved(content))
    assert line.startswith("cudacost: a.profile: ")
    assert cause in line


@pytest.mark.parametrize(
    "command",
    [["show"], ["plot", "--out=a.png"], ["history"], ["check"]],
)
def test_commands_that_read_results_point_to_profile(command, refusal):
    line = refusal(*command, saved(content_of(*CHECKERBOARD)))
    assert "a profile, not a result file; read it with `cudacost profile a.profile`" in line
