"""What a result file holds: a run has cases, and a case has repetitions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property, lru_cache
from statistics import median

from cudacost.model.declarations import Declaration
from cudacost.model.kernel_facts import WORD as KERNEL_FACTS
from cudacost.model.kernels import Kernels, kernels_in
from cudacost.model.names import Param, ParsedName, parse_name, unescaped

FORMAT = 1
TIME = "time_s"
CPU_TIME = "cpu_time"
RATE = "bytes_per_second"
FLOPS = "flops_per_second"
ITEMS = "items_per_second"
UNITS_PER_SECOND = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1.0}
# Google Benchmark before 1.8 can only report errors, so a skip is an error that starts like this.
SKIP_PREFIX = "skipped:"
SENTENCE_SEPARATOR = " | "
UNKNOWN = "unknown"
# A row with this key has its case's identity as its name, and the program's spelling here.
REPORTED_NAME = "cudacost_reported_name"
# The word in a label which says that the case's name is percent-encoded.
ESCAPED_NAME = "escaped=name"
# The context keys that `run` filled in, where the program itself recorded none.
ADDED = "cudacost_added"
# The context keys that hold sentences for people.
WARNINGS, NOTES, PARTIAL = "cudacost_warnings", "cudacost_notes", "cudacost_partial"
NVBENCH_VERSION = "nvbench_version"


class Status(StrEnum):
    """How a case or a repetition ended."""

    OK = "ok"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Repetition:
    """One row of a file. `metrics` holds `time_s` and the counters, and is empty unless ok."""

    status: Status
    metrics: Mapping[str, float] = field(default_factory=dict)
    cpu_time_s: float | None = None
    iterations: int = 1
    label: str = ""
    message: str = ""

    def value(self, metric: str) -> float | None:
        """Give one of `metrics`, or `cpu_time`, which is shown only where it is asked for."""
        return self.cpu_time_s if metric == CPU_TIME else self.metrics.get(metric)

    @property
    def tags(self) -> Mapping[str, str]:
        """The label's `key=value` words."""
        return _tags_in(self.label)

    @property
    def disturbances(self) -> tuple[str, ...]:
        """What may have spoilt the measurement, such as `throttled`."""
        return tuple(filter(None, self.tags.get("disturbed", "").split(",")))


@dataclass(frozen=True)
class Case:
    """Every repetition of one benchmark in one run.

    `name` is the case's identity and `reported_name` is as its program spells it. `aggregate` is
    the file's own median or mean, used only where the file has no measured repetition.
    `implied_key` is an argument of the name that says no more than which run the case is in.
    """

    name: str
    reported_name: str
    repetitions: tuple[Repetition, ...]
    aggregate: Repetition | None = None
    time_unit: str = "ns"
    implied_key: str | None = None
    declaration: Declaration = field(default_factory=Declaration)

    @cached_property
    def stem(self) -> str:
        """The name up to its first argument, such as `copy/upload`."""
        return self._parsed().stem

    @cached_property
    def params(self) -> Mapping[str, Param]:
        """The name's arguments."""
        return {key: x for key, x in self._parsed().params.items() if key != self.implied_key}

    def _parsed(self) -> ParsedName:
        is_escaped = "%" in self.name and any(ESCAPED_NAME in x.label for x in self.repetitions)
        return unescaped(parse_name(self.name)) if is_escaped else parse_name(self.name)

    @cached_property
    def summary(self) -> Repetition:
        """The one repetition that stands for all: the first failure, or else their median."""
        failed = [each for each in self.repetitions if each.status is Status.FAILED]
        if failed:
            return failed[0]
        measured = [each for each in self.repetitions if each.status is Status.OK]
        if measured:
            return _median_of(measured)
        return self.aggregate or self.repetitions[0]

    @property
    def status(self) -> Status:
        """Failed if any repetition failed, skipped if none was measured."""
        return self.summary.status

    @cached_property
    def tags(self) -> Mapping[str, str]:
        """The words of the first measured label, which is quicker to find than `summary`."""
        measured = (each for each in self.repetitions if each.status is Status.OK)
        return (next(measured, None) or self.summary).tags

    @property
    def timer(self) -> str:
        """The timer's name, which is empty in other projects' files."""
        return self.tags.get("timer", "")

    @cached_property
    def kernels(self) -> Kernels:
        """What the kernel timer saw. Under another timer, such counters are the user's own."""
        return kernels_in(self.summary.metrics if self.timer == "kernel" else {})

    @property
    def kernel_facts(self) -> tuple[str, ...]:
        """The label's word about the kernels, from each process in which it is another."""
        words = (each.tags.get(KERNEL_FACTS) for each in self.repetitions or [self.summary])
        return tuple(dict.fromkeys(filter(None, words)))

    def value(self, metric: str = TIME) -> float | None:
        """Give the median of `time_s`, `cpu_time` or a counter, or None if it was not measured."""
        return self.summary.value(metric)

    def values(self, metric: str = TIME) -> tuple[float, ...]:
        """Give the metric in each repetition that measured it. A failed case has none."""
        if self.status is not Status.OK:
            return ()
        return tuple(
            value for each in self.repetitions if (value := each.value(metric)) is not None
        )


@dataclass(frozen=True, slots=True)
class Context:
    """Where a run was recorded. `entries` is the file's whole `context`, kept to be rewritten."""

    entries: Mapping[str, object]

    def text(self, key: str) -> str:
        """Give an entry as text, or `unknown`."""
        value = self.entries.get(key)
        return UNKNOWN if value is None or value == "" else str(value)

    def count(self, key: str) -> int | None:
        """Give an entry that is a small whole number, such as a rank."""
        return self._whole_number(key, most_digits=7)

    def size(self, key: str) -> int | None:
        """Give an entry that counts bytes, or bytes a second."""
        return self._whole_number(key, most_digits=19)

    def _whole_number(self, key: str, most_digits: int) -> int | None:
        text = self.text(key)
        return int(text) if text.isdecimal() and len(text) <= most_digits else None

    def timestamp(self, key: str) -> float | None:
        """Read an ISO 8601 date, as UTC if it names no zone."""
        try:
            date = datetime.fromisoformat(self.text(key))
        except ValueError:
            return None
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()

    def sentences(self, key: str) -> tuple[str, ...]:
        """Split an entry such as `cudacost_warnings`."""
        return tuple(filter(None, str(self.entries.get(key) or "").split(SENTENCE_SEPARATOR)))

    def with_entries(self, entries: Mapping[str, object]) -> "Context":
        """Add entries, or replace those of the same key."""
        return Context({**self.entries, **entries})

    def with_sentences(self, key: str, *sentences: str) -> "Context":
        """Add to an entry such as `cudacost_notes` what it does not say yet."""
        text = SENTENCE_SEPARATOR.join(dict.fromkeys([*self.sentences(key), *sentences]))
        return self.with_entries({key: text}) if text else self

    @property
    def warnings(self) -> tuple[str, ...]:
        """The reasons to doubt the whole run that were recorded with it."""
        partial = (f"partial run: {why}" for why in self.sentences(PARTIAL))
        return (*self.sentences(WARNINGS), *partial)

    @property
    def is_ours(self) -> bool:
        """Whether cudacost's harness wrote the file."""
        return "cudacost_format" in self.entries

    @property
    def is_nvbench(self) -> bool:
        """Whether an nvbench program measured the cases, or some of them."""
        return NVBENCH_VERSION in self.entries

    @property
    def is_merged(self) -> bool:
        """Whether each repetition is a process of its own."""
        return "cudacost_processes" in self.entries

    @property
    def names_its_gpu(self) -> bool:
        """Whether the program itself recorded a GPU, or that it had none."""
        return "gpu_name" in self.entries and "gpu_name" not in self.sentences(ADDED)

    @property
    def gpu(self) -> str:
        """The GPU's name, in words that can stand alone."""
        name = self.text("gpu_name")
        return {"none": "no GPU", UNKNOWN: "unknown GPU"}.get(name, name)

    @property
    def commit(self) -> str:
        """The short commit, marked if the tree had changes."""
        dirty = self.text("git_dirty").lower() == "true"
        return self.text("git_commit")[:10] + ("-dirty" if dirty else "")

    @property
    def provenance(self) -> str:
        """The GPU, the driver and the commit."""
        return f"{self.gpu}, driver {self.text('driver_version')}, commit {self.commit}"


@dataclass(frozen=True, slots=True)
class Run:
    """One result file. `label` tells it from the other runs in a table or a figure."""

    source: str
    label: str
    context: Context
    cases: tuple[Case, ...]


@lru_cache(maxsize=2**10)  # Few labels differ.
def _tags_in(label: str) -> Mapping[str, str]:
    words = (word.partition("=") for word in label.split())
    return {key: value for key, equals, value in words if equals}


def _median_of(measured: Sequence[Repetition]) -> Repetition:
    if len(measured) == 1:
        return measured[0]
    keys = dict.fromkeys(key for each in measured for key in each.metrics)
    cpu_times = [each.cpu_time_s for each in measured if each.cpu_time_s is not None]
    return Repetition(
        Status.OK,
        metrics={
            key: median(each.metrics[key] for each in measured if key in each.metrics)
            for key in keys
        },
        cpu_time_s=median(cpu_times) if cpu_times else None,
        iterations=measured[0].iterations,
        label=_label_with_every_disturbance(measured),
    )


def _label_with_every_disturbance(measured: Sequence[Repetition]) -> str:
    marks = dict.fromkeys(mark for each in measured for mark in each.disturbances)
    if not marks:
        return measured[0].label
    words = [word for word in measured[0].label.split() if not word.startswith("disturbed=")]
    return " ".join([*words, "disturbed=" + ",".join(marks)])
