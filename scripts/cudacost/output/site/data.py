"""Commits, GPUs and cases, as the site's scripts read them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median

import numpy as np

from cudacost.analysis.history.order import Ancestry
from cudacost.analysis.history.series import CaseHistory, Regression, Search, Step
from cudacost.analysis.history.tracks import CommitRuns, Track
from cudacost.analysis.machines import stated
from cudacost.model.context_keys import CONTEXT_KEYS
from cudacost.model.declarations import Better
from cudacost.model.names import parse_name
from cudacost.model.text import counted
from cudacost.model.units import format_value, unit_and_size
from cudacost.output.tables.history import changes_in_words, direction
from cudacost.running.repository import LoggedCommit, Remote

Json = Mapping[str, object]

# Other settings, such as a container's host name, can differ in every run.
_NOTED = ("driver_version", "gpu_id", "cuda_runtime_version")
_THUMBNAIL_POINTS = 48
# A thumbnail spans at least this ratio, so that a steady case looks steady.
_LEAST_THUMBNAIL_SPAN = math.log(1.1)


@dataclass(frozen=True, slots=True)
class Commits:
    """What git knows. Other commits get no link, since they may be another project's."""

    ancestry: Ancestry
    log: Mapping[str, LoggedCommit]
    remote: Remote | None

    def described(self, tracks: Sequence[Track]) -> list[Json]:
        """Give the commits of all GPUs in order."""
        points = {point.place: point for track in tracks for point in track.points}
        return [self._described(points[place]) for place in sorted(points)]

    def shortfalls(self, tracks: Sequence[Track]) -> list[str]:
        """Say why any commits have no subject or no link."""
        commits = {point.clean_commit for track in tracks for point in track.points}
        notes = []
        if unknown := commits - self.log.keys():
            notes.append(
                f"no subject or link for {counted(len(unknown), 'commit')} that git does not know; "
                "build the site inside a full clone of the measured project"
            )
        if self.log and not self.remote:
            notes.append("commits have no links, since the repository has no remote on the web")
        return notes

    def span(self, step: Step) -> Json:
        """Give a step's two commits, whether the second alone lies between, and their page."""
        before, after = step.before.clean_commit, step.after.clean_commit
        is_known = before in self.log and after in self.log
        is_clean = (before, after) == (step.before.commit, step.after.commit)
        is_one = is_known and is_clean and self.log[after].parents[:1] == (before,)
        url = None
        if self.remote and is_known:
            url = self.remote.commit(after) if is_one else self.remote.between(before, after)
        return {"before": step.before.place, "after": step.after.place, "isOne": is_one, "url": url}

    def _described(self, point: CommitRuns) -> Json:
        commit = point.clean_commit
        entry = self.log.get(commit)
        return {
            "id": point.commit,
            "label": point.label,
            "date": self._date(point),
            "subject": entry.subject if entry else "",
            "tags": entry.tags if entry and commit == point.commit else (),
            "url": self.remote.commit(commit) if entry and self.remote else None,
        }

    def _date(self, point: CommitRuns) -> str:
        recorded = (point.contexts[0].timestamp(key) for key in ("git_commit_date", "date"))
        times = (self.ancestry.times.get(point.clean_commit), *recorded)
        time = next((each for each in times if each is not None), None)
        if time is None:
            return "unknown date"
        return datetime.fromtimestamp(time, UTC).date().isoformat()


def gpu_of(track: Track) -> Json:
    """Give a GPU's commits, and those where its driver, card or toolkit is not the last known."""
    noted = []
    known: dict[str, str] = {}
    for point in track.points:
        values = {CONTEXT_KEYS[x].setting: " and ".join(stated(point.contexts, x)) for x in _NOTED}
        now = {word: value for word, value in values.items() if value}
        changes = {
            word: (known[word], new) for word, new in now.items() if known.get(word, new) != new
        }
        known |= now
        if changes:
            note = changes_in_words(changes)
            noted.append({"place": point.place, "what": list(changes), "note": note})
    return {"name": track.gpu, "places": [point.place for point in track.points], "changes": noted}


def summary_of(lines: Sequence[CaseHistory], commits: Commits) -> Json:
    """Describe one case, of which `lines` holds a series for each GPU and timer."""
    name, quantity = parse_name(lines[0].name), lines[0].search.quantity
    newest = [line.values[column] for line in lines for column in line.measured[-1:]]
    unit, factor = unit_and_size(quantity, median(newest or [1]))
    return {
        "name": lines[0].name,
        "family": name.stem,
        "keys": [[key, str(value)] for key, value in name.params.items()],
        "factor": factor,
        "unit": unit,
        "lines": [_line(line, commits) for line in lines],
    }


def values_of(line: CaseHistory) -> list[float | None]:
    """Give a value for each commit of the GPU, to more digits than the site shows."""
    return [float(f"{each:.6g}") if each > 0 else None for each in line.values.tolist()]


def _line(line: CaseHistory, commits: Commits) -> Json:
    points = line.track.points
    last = next(reversed(line.measured), None)
    jump, regression = line.jump(), line.regression()
    return {
        "gpu": line.track.gpu,
        "timer": line.track.timers[line.row],
        "isSearched": line.is_searched,
        "newest": None if last is None else format_value(line.search.quantity, line.values[last]),
        "last": None if last is None else points[last].place,
        "failures": [points[column].place for column in line.failures],
        "failingSince": next((points[column].place for column in line.failing), None),
        "thumbnail": _thumbnail(line, jump),
        "steps": [_step(step, line, commits) for step in line.steps],
        "jump": _step(jump, line, commits) if jump else None,
        "regression": _regression(regression, line.search) if regression else None,
    }


def _step(step: Step, line: CaseHistory, commits: Commits) -> Json:
    return {
        **_change(step, line.search),
        **commits.span(step),
        "levels": [step.old, step.new],
        "lasted": step.lasted,
        "note": changes_in_words(step.also_changed),
        "kernels": step.in_kernels,
        "isExcused": step.is_excused,
        "isSharp": line.is_sharp(step),
    }


def _regression(regression: Regression, search: Search) -> Json:
    return {
        **_change(regression, search),
        "causes": regression.causes,
        "hasExcusedStep": regression.has_excused_step,
        "mayBeCard": regression.may_be_card,
    }


def _change(change: Step | Regression, search: Search) -> Json:
    is_worse = (change.ratio > 1) == (search.better is Better.LOWER)
    return {
        "old": format_value(search.quantity, change.old),
        "new": format_value(search.quantity, change.new),
        "ratio": change.ratio,
        "size": change.size,
        "word": direction(change.ratio, search.quantity),
        "tone": "worse" if is_worse else "better",
    }


def _thumbnail(line: CaseHistory, jump: Step | None) -> list[int]:
    """Give heights from 0 to 99, each the median of neighbouring commits on one level."""
    columns = line.measured
    if not len(columns):
        return []
    logs = np.log(line.values[columns]).tolist()
    even = np.linspace(0, len(logs), _THUMBNAIL_POINTS + 1).astype(int)
    cuts = np.searchsorted(columns, [step.columns[1] for step in (*line.steps, jump) if step])
    heights = [median(logs[start:end]) for start, end in pairwise(sorted({*even, *cuts}))]
    low, high = min(heights), max(heights)
    span = max(high - low, _LEAST_THUMBNAIL_SPAN)
    return [round(49.5 + 99 * (height - (low + high) / 2) / span) for height in heights]
