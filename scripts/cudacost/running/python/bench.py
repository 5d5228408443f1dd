"""What the body of a case talks to. Its verbs are those of the C++ `Bench`."""

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NoReturn, TypedDict, TypeVar, Unpack, cast, get_args

from cudacost.model.errors import CudacostError
from cudacost.running.python import frameworks, torch_profiler
from cudacost.running.python.library import ELEMENTS, NO_CALLBACK, Callback, CannotRunError, call
from cudacost.running.python.plain_calls import PlainCalls

if TYPE_CHECKING:
    from cudacost.running.python.owned_inputs import Keys

WORD = re.compile(r"[\w.+-]+", re.ASCII)

Arithmetic = Literal["f32", "f64", "f64_tensor", "tf32", "f16", "bf16", "fp8"]

__tracebackhide__ = True

_T = TypeVar("_T")
_MOST = 2.0**63
_MOST_TIMES = 2**31


class Checks(TypedDict, total=False):
    """How the harness gets the work's inputs, and checks each call."""

    inputs: Callable[[], object]
    reference: Callable[..., object]
    in_place: "Keys"
    out: "Keys"
    rtol: float | None
    atol: float | None
    allow_trivial: bool


class Bench:
    """Measures once, and verifies."""

    def __init__(self, handle: int) -> None:
        self._handle: int | None = handle
        self._calls: PlainCalls | None = None

    def measure(
        self,
        work: Callable[..., _T],
        prepare: Callable[[], object] | None = None,
        **checks: Unpack[Checks],
    ) -> _T:
        """Time `work`, after an untimed `prepare` for each call. Gives the last call's result.

        With `inputs`, each call is `work(*inputs())`, and is checked against `reference`.
        """
        require_callable(work, prepare, checks)
        torch_profiler.refuse_while_recording()
        if checks.get("inputs"):
            return cast("_T", self._measure_checked(work, prepare, checks))
        calls = PlainCalls(work, prepare)
        stream = frameworks.current_stream()
        timed = Callback(calls.call), Callback(calls.before)
        try:
            self._call("measure", stream, *timed, _bare(work), _bare(prepare))
        finally:
            del calls.results[:-1]
        results = calls.last if isinstance(calls.last, tuple | list) else [calls.last]
        for name in {str(getattr(x, "dtype", "")).removeprefix("torch.") for x in results}:
            if name in ELEMENTS:
                self._tell("works_on", ELEMENTS.index(name))
        self._calls = calls
        return cast("_T", calls.last)

    def _measure_checked(
        self, work: Callable[..., object], prepare: Callable[[], object] | None, checks: Checks
    ) -> object:
        from cudacost.running.python.owned_inputs import OwnedInputs  # noqa: PLC0415

        written = checks.get("in_place", ()), checks.get("out", ())
        owned = OwnedInputs(work, checks["inputs"], checks.get("reference"), prepare, *written)
        steps = owned.renew, owned.refill, owned.others, owned.rewind, owned.answer, owned.spare
        callbacks = *map(Callback, (owned.call, owned.before, *steps)), _bare(prepare)
        tolerance = _tolerance(checks.get("rtol"), checks.get("atol"))
        stream, allows_trivial = frameworks.current_stream(), checks.get("allow_trivial", False)
        try:
            self._call("measure_checked", stream, *callbacks, *tolerance, allows_trivial)
        finally:
            owned.give_back()
        return owned.result

    def verify(
        self,
        result: object,
        reference: object,
        rtol: float | None = None,
        atol: float | None = None,
        *,
        allow_trivial: bool = False,
    ) -> None:
        """Fail the case unless each number is within `atol + rtol * abs(reference)`.

        The measured work then runs again on poisoned memory, to show that it wrote the result.
        """
        from cudacost.running.python.arrays import pairs_of  # noqa: PLC0415
        from cudacost.running.python.reruns import Reruns  # noqa: PLC0415

        tolerance = _tolerance(rtol, atol)
        if not (pairs := pairs_of(result, reference)):
            raise CudacostError("verify got no numbers; let the timed function return its result")
        if self._calls is None:

            def claim(givens: int) -> None:
                for pair in pairs:
                    pair.give(givens)

            nothing = [NO_CALLBACK] * 3
            self._call("verify", Callback(claim), *nothing, False, *tolerance, allow_trivial)
            return
        reruns = Reruns(self._calls, pairs, tolerance)
        steps = map(Callback, (reruns.claim, reruns.free_memory, reruns.before, reruns.rerun))
        present = frameworks.RandomState()
        try:
            self._call("verify", *steps, reruns.is_returned, *tolerance, allow_trivial)
        finally:
            present.restore()

    def close(self) -> None:
        """Let go of the work and its result, once the case has ended."""
        self._handle = self._calls = None

    def moves(self, nbytes: int) -> None:
        """State the bytes that one call reads and writes, for `bytes_per_second`."""
        self._tell("moves", nbytes)

    def computes(self, flops: float, kind: Arithmetic | None = None) -> None:
        """State one call's floating-point operations, for `flops_per_second`.

        With no `kind`, the ceiling is that of the inputs' type, or else of the result's.
        """
        require_amount("computes", flops)
        if kind is not None:
            require_one_of(kind, get_args(Arithmetic), "the kind of arithmetic")
        self._call("computes", float(flops), kind or "")

    def processes(self, items: float) -> None:
        """State one call's items, for `items_per_second`."""
        self._tell("processes", items)

    def repeats(self, count: int) -> None:
        """Say that the work repeats one thing this often. The result is for one of them."""
        self._tell("repeats", count, _MOST_TIMES)

    def wants_samples(self, count: int) -> None:
        """Ask for this many samples, as `p99_s` needs 100."""
        self._tell("wants_samples", count, _MOST_TIMES)

    def keep_cache_warm(self) -> None:
        """Do not flush L2 before each sample."""
        self._tell("keep_cache_warm", 0)

    def report(self, counter: str, value: float) -> None:
        """Add a counter. One that is reported several times gives its median."""
        self._call("report", require_word(counter, "a counter's name"), float(value))

    def note(self, key: str, value: object) -> None:
        """Add `key=value` to the label."""
        self._call("note", require_word(key, "a note's key"), word_of(str(value)))

    def skip(self, reason: str) -> NoReturn:
        """End the case, since it cannot run here."""
        raise CannotRunError(reason)

    def _tell(self, verb: str, amount: float, most: float = _MOST) -> None:
        require_amount(verb, amount, most)
        self._call("tell", verb, float(amount))

    def _call(self, name: str, *arguments: object) -> str:
        if self._handle is None:
            raise CudacostError("this bench belongs to a case that has ended")
        return call(name, self._handle, *arguments)


def _bare(function: Callable[[], object] | None) -> object:
    """For a steady load, in which no result is kept."""
    return Callback(lambda _: function()) if function else NO_CALLBACK


def require_amount(verb: str, amount: float, most: float = _MOST) -> None:
    """Refuse what is no count of bytes, operations or calls."""
    is_array = bool(getattr(amount, "shape", ()))
    if is_array or isinstance(amount, str | tuple | list) or not 0 <= amount < most:
        got = "an array" if is_array else repr(amount)
        raise CudacostError(f"{verb} takes a number from 0 to {most:.0e}, and got {got}")


def require_one_of(chosen: object, choices: tuple[str, ...], what: str) -> None:
    """Name the choices where a word is none of them."""
    if chosen not in choices:
        raise CudacostError(f"{what} must be one of {', '.join(choices)}, and is {chosen!r}")


def require_callable(work: object, prepare: object, checks: Checks) -> None:
    """Catch a call's result that was passed in place of the call, and options that do nothing."""
    if unknown := checks.keys() - Checks.__annotations__.keys():
        known = ", ".join(Checks.__annotations__)
        raise CudacostError(f"there is no argument {min(unknown)}; a check takes {known}")
    inputs, reference = checks.get("inputs"), checks.get("reference")
    for what, each, example in (
        ("the work", work, "lambda: x.sum()"),
        ("prepare", print if prepare is None else prepare, "lambda: y.zero_()"),
        ("inputs", print if inputs is None else inputs, "lambda: (torch.randn(n, device='cuda'),)"),
        ("reference", print if reference is None else reference, "lambda x: x.sum()"),
    ):
        if not callable(each):
            raise CudacostError(
                f"{what} must be a function, such as `{example}`, and is a {type(each).__name__}"
            )
    given = {name for name, value in checks.items() if value is not None}
    if given and inputs is None:
        raise CudacostError(
            f"{min(given)} needs inputs, a function that makes the work's arguments"
        )
    if reference is None and (idle := given & {"rtol", "atol", "allow_trivial"}):
        raise CudacostError(f"{min(idle)} needs a reference, a function that gives the answer")


def _tolerance(rtol: float | None, atol: float | None) -> tuple[float, float]:
    """NaNs ask the harness to derive one."""
    if rtol is None and atol is None:
        return math.nan, math.nan
    if not all(0 <= (each or 0) < math.inf for each in (rtol, atol)):
        raise CudacostError("a tolerance must be a finite number of 0 or more")
    return float(rtol or 0), float(atol or 0)


def require_word(text: str, what: str) -> str:
    """Refuse text that would break a name or a label."""
    if not (isinstance(text, str) and WORD.fullmatch(text)):
        raise CudacostError(f"{what} may hold ASCII letters, digits and _.+- only, not {text!r}")
    return text


def word_of(text: str) -> str:
    """Join with `_` what may stand in a name or a label."""
    return "_".join(WORD.findall(text))
