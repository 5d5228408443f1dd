"""Samples a traced Python program's stacks, and times its `record_function` ranges.

The program imports a copy of this as `sitecustomize`. So it needs nothing of cudacost, and imports
only what Python has built in. A sampler outside the process would need the right to trace it.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import atexit
import os
import sys
from time import monotonic_ns, sleep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, ModuleType
    from typing import Any

# Each sample takes the interpreter's lock from the program for some tens of microseconds.
_PERIOD_S = 0.02
_SAMPLES_IN_A_WRITE = 10
_MOST_THREADS = 8
_MOST_BYTES = 2**29
_FOLDER = os.path.dirname(__file__)  # noqa: PTH120


class _Sampler:
    def __init__(self) -> None:
        self.entries: list[tuple[object, ...]] = [("main", _thread.get_ident())]
        self.is_on = True
        self._frames: dict[tuple[str, str, int], int] = {}
        # A process id alone would come again after exec.
        self._path = f"{_FOLDER}/{monotonic_ns()}-{os.getpid()}.notes"
        self._writing = _thread.allocate_lock()
        self._written = 0

    def run(self) -> None:
        has_ranges, since_ns, count = False, monotonic_ns(), 0
        while self.is_on:
            sleep(_PERIOD_S)
            now_ns = monotonic_ns()
            self._sample(since_ns, now_ns)
            since_ns, count = now_ns, count + 1
            has_ranges = has_ranges or self._time_ranges(sys.modules.get("torch.autograd.profiler"))
            if count % _SAMPLES_IN_A_WRITE == 0:
                self._write()

    def end(self) -> None:
        self.entries.append(("exit", monotonic_ns()))
        self._write()
        self.stop()

    def stop(self) -> None:
        self.is_on = False

    def _sample(self, since_ns: int, now_ns: int) -> None:
        frames = sys._current_frames()
        frames.pop(_thread.get_ident(), None)
        # The oldest threads come last.
        for thread in list(frames)[-_MOST_THREADS:]:
            self.entries.append(("sample", since_ns, now_ns, thread, *self._stack(frames[thread])))

    def _stack(self, frame: FrameType | None) -> list[int]:
        numbers = []
        while frame is not None:
            key = (frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno or 0)
            if key not in self._frames:
                self._frames[key] = len(self._frames)
                self.entries.append(("frame", self._frames[key], *key))
            numbers.append(self._frames[key])
            frame = frame.f_back
        return numbers

    def _write(self) -> None:
        if self.is_on:
            with self._writing:
                self._append()

    def _append(self) -> None:
        count = len(self.entries)
        text = "".join("\x1f".join(map(str, each)) + "\x1e" for each in self.entries[:count])
        del self.entries[:count]
        try:
            # Not held open, since a program may close descriptors that it does not know.
            with open(self._path, "ab") as file:  # noqa: PTH123
                self._written += file.write(text.encode(errors="replace"))
        except OSError:
            self.stop()
        self.is_on &= self._written < _MOST_BYTES

    def _time_ranges(self, profiler: ModuleType | None) -> bool:
        """PyTorch tells nobody of a range unless its own profiler runs."""
        manager = getattr(profiler, "record_function", None)
        if manager is None:
            return False
        enter, leave = manager.__enter__, manager.__exit__
        # The two below get PyTorch's globals, and so cannot see ours.
        clock, caller, about_loader = monotonic_ns, sys._getframe, _about_loader
        begun = {}

        def timed_enter(it: Any) -> object:  # noqa: ANN401
            is_batch = str(it.name).startswith("enumerate(DataLoader)")
            batch = about_loader(caller(1).f_locals.get("self")) if is_batch else ("", "")
            begun[id(it)] = clock(), *batch
            return enter(it)

        def timed_exit(it: Any, *error: object) -> object:  # noqa: ANN401
            if (beginning := begun.pop(id(it), None)) and self.is_on:
                self.entries.append(("range", clock(), *beginning, it.name))
            return leave(it, *error)

        manager.__enter__ = _disguised(timed_enter, enter)
        manager.__exit__ = _disguised(timed_exit, leave)
        return True


def _about_loader(batches: Any) -> tuple[int, int]:  # noqa: ANN401
    """Give its workers, and whether they have a batch ready."""
    try:
        is_ready = not batches._data_queue.empty()
    except (AttributeError, OSError, ValueError):  # It has no workers, or they have ended.
        is_ready = False
    return getattr(batches, "_num_workers", 0), int(is_ready)


def _disguised(wrapper: Callable[..., object], original: Any) -> object:  # noqa: ANN401
    """torch.compile skips a function by its file, and TorchScript reads its source and globals."""
    code = wrapper.__code__.replace(co_filename=original.__code__.co_filename)
    twin = type(original)(code, original.__globals__, original.__name__, None, wrapper.__closure__)
    twin.__wrapped__ = original
    return twin


def _start() -> None:
    sampler = _Sampler()
    atexit.register(sampler.end)
    os.register_at_fork(after_in_child=sampler.stop)
    # The program's own threads must get all of its signals.
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
    try:
        _thread.start_new_thread(sampler.run, ())
    finally:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)


def _give_way() -> None:
    """Import the `sitecustomize` that this one hides, if there is one."""
    sys.path[:] = [each for each in sys.path if each != _FOLDER]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    _start()
    _give_way()
