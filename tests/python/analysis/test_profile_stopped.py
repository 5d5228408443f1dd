"""Shares of a run whose recording stopped early."""

import json
import zipfile
from dataclasses import replace

import pytest
from machine import MS, Machine
from places import RECORDED

from cudacost.analysis.profiles.findings import diagnose
from cudacost.formats.profiles.saved import profile_bytes
from cudacost.model.profiles import Activity

SECOND = 10**9


def stopped():
    """The GPU works for 3 ms of every 4, and the first 4 s of 10 are recorded."""
    gpu = Machine()
    for _ in range(1000):
        gpu.compute(MS)
        gpu.launch(3 * MS)
        gpu.wait()
    whole = gpu.profile()
    return replace(whole, calls=whole.calls[:-1], wall=10 * SECOND, stopped_early=True)


def test_every_format_gives_shares_of_the_recorded_part(tmp_path, cudacost):
    (tmp_path / "a.profile").write_bytes(profile_bytes(stopped()))
    shown = json.loads(cudacost("profile", "a.profile", "--format=json").out)
    figures = [shown[key] for key in ("gpu_busy_share", "wall_s", "whole_run_s")]
    assert figures == pytest.approx([0.75, 4, 10], rel=0.01)
    cudacost("report", "a.profile", "--out=a.html")
    texts = [cudacost("profile", "a.profile", f"--format={x}").out for x in ("table", "markdown")]
    for text in (*texts, (tmp_path / "a.html").read_text()):
        assert "75% of the recorded part" in " ".join(text.split())
        assert "of the run" not in text


def test_launches_whose_records_had_not_arrived_are_not_idle_time():
    profile = stopped()
    late = profile.calls[1001:]
    late.kind[:], late.work_after[:], late.work_took[:] = Activity.NONE, 0, 0
    diagnosis = diagnose(profile)
    assert (diagnosis.share_of("kernel"), diagnosis.wall_s) == pytest.approx((0.75, 2), rel=0.01)
    assert not diagnosis.warnings


def test_work_that_runs_past_the_stop_counts_up_to_it():
    gpu = Machine()
    gpu.compute(1)
    gpu.launch(100)
    gpu.compute(3)
    gpu.malloc()
    whole = gpu.profile()
    profile = replace(whole, calls=whole.calls[:-2], stopped_early=True)
    assert diagnose(profile).share_of("kernel") == pytest.approx(0.75, rel=0.01)


def test_an_older_profile_says_it_only_in_a_warning(tmp_path, cudacost):
    with (
        zipfile.ZipFile(RECORDED / "profiles/forecast.profile") as whole,
        zipfile.ZipFile(tmp_path / "old.profile", "w") as old,
    ):
        document = json.loads(whole.read("profile.json"))
        document.pop("stopped_early", None)
        document["warnings"] = ["recording stopped early: No space left on device"]
        old.writestr("profile.json", json.dumps(document))
        for name in whole.namelist()[1:]:
            old.writestr(name, whole.read(name))
    assert json.loads(cudacost("profile", "old.profile", "--format=json").out)["stopped_early"]
