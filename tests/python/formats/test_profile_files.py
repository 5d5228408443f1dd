"""Saved profiles: whole, damaged and foreign."""

import io
import json
import zipfile
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from machine import MIB, US, run
from places import RECORDED

from cudacost.formats.profiles.saved import profile_bytes
from cudacost.formats.recordings import read_profile
from cudacost.model.profiles import Activity, Place

REUSING_FIXTURES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def program(gpu, _cures):
    for _ in range(10):
        for kind in (Activity.COMPILING, Activity.BATCH, Activity.SAMPLE, Activity.MIGRATION):
            with gpu.span(kind, amount=1):
                gpu.compute(300 * US)
        gpu.graph([US], ["node"])
        gpu.malloc()
        gpu.copy(Activity.PAGEABLE_UPLOAD, MIB)
        gpu.launch(10 * US)
        gpu.free()


PROFILE = run(program, traced=True)
CONTENT = profile_bytes(PROFILE)
with zipfile.ZipFile(io.BytesIO(CONTENT)) as whole:
    MEMBERS = {name: whole.read(name) for name in whole.namelist()}
DOCUMENT = json.loads(MEMBERS["profile.json"])


@pytest.fixture
def saved(tmp_path):
    def write(document=None, **members):
        path = tmp_path / "saved.profile"
        changed = {"profile.json": json.dumps(DOCUMENT | (document or {}))}
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (MEMBERS | changed | members).items():
                archive.writestr(name, content)
        return path

    return write


def test_a_profile_reads_back_whole(saved):
    read = read_profile(saved())
    assert replace(read, calls=None, spans=None) == replace(PROFILE, calls=None, spans=None)
    assert all(map(np.array_equal, astuple(read.spans), astuple(PROFILE.spans)))
    assert all(map(np.array_equal, astuple(read.calls), astuple(PROFILE.calls)))


def test_a_name_that_is_not_utf_8_reads_back(saved):
    assert read_profile(saved({"command": ["caf\udce9"]})).command == ("caf\udce9",)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"cudacost_profile_format": 3}, "needs a newer cudacost"),
        ({"calls": 10**12}, "20,000,000"),
        ({"calls": 3}, "does not have 3 rows"),
        ({"places": []}, "a place is out of range"),
        ({"prices": DOCUMENT["prices"] | {"launch": float("nan")}}, ">= 0.0 - at `$.prices"),
        ({"prices": {"launch": 1e-6}}, "incomplete: driver_start"),
        ({"places": [["a", 1, False, "", ""]]}, "Expected `str`, got `int` - at `$.places[0][1]`"),
    ],
)
def test_a_wrong_document_is_refused_by_its_cause(saved, refusal, document, cause):
    assert cause in refusal("profile", saved(document))


@REUSING_FIXTURES
@given(st.integers(0, len(CONTENT) - 1))
def test_a_profile_cut_anywhere_is_refused(tmp_path, refusal, length):
    (tmp_path / "cut.profile").write_bytes(CONTENT[:length])
    assert "cut.profile" in refusal("profile", "cut.profile")


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=5,
)


def is_shown_or_refused(result):
    if result.status == 0:
        return "findings" in json.loads(result.out, parse_constant=pytest.fail)
    return (result.status, result.err.count("\n")) == (2, 1)


@REUSING_FIXTURES
@given(st.sampled_from(list(DOCUMENT)), VALUES)
def test_any_value_is_read_or_refused(saved, cudacost, key, value):
    assert is_shown_or_refused(cudacost("profile", saved({key: value}), "--format=json"))


@REUSING_FIXTURES
@given(st.sampled_from(list(MEMBERS)[1:]), st.randoms(use_true_random=False))
def test_any_byte_of_a_column_is_read_or_refused(saved, cudacost, name, random):
    column = bytearray(MEMBERS[name])
    column[random.randrange(len(column))] = random.randrange(256)
    assert is_shown_or_refused(cudacost("profile", saved(**{name: column}), "--format=json"))


@REUSING_FIXTURES
@given(st.sampled_from(["places", "spans", "prices", "warnings", "calls"]), VALUES)
def test_any_value_in_format_1_is_read_or_refused(tmp_path, cudacost, key, value):
    with (
        zipfile.ZipFile(RECORDED / "profiles/shipped_as_ptx.profile") as old,
        zipfile.ZipFile(tmp_path / "old.profile", "w") as changed,
    ):
        changed.writestr(
            "profile.json", json.dumps(json.loads(old.read("profile.json")) | {key: value})
        )
        for name in old.namelist()[1:]:
            changed.writestr(name, old.read(name))
    assert is_shown_or_refused(cudacost("profile", "old.profile", "--format=json"))


def test_a_place_stays_text_in_every_format(tmp_path, cudacost):
    name = "<b>=a_b|\x1b[2J"
    named = replace(PROFILE, places=(Place(name),) * len(PROFILE.places), command=(name,))
    (tmp_path / "named.profile").write_bytes(profile_bytes(named))

    def shown(output):
        return cudacost("profile", "named.profile", f"--format={output}").out

    assert json.loads(shown("json"))["kernels"][0]["where"] == name
    assert "\x1b" not in shown("table")
    assert r"a\_b" in shown("latex")
    assert "<b>" not in shown("markdown").replace(r"\<", "")
    assert cudacost("report", "named.profile", "--out=page.html").status == 0
    page = (tmp_path / "page.html").read_text()
    assert "&lt;b&gt;=a_b" in page
    assert "<b>=" not in page
