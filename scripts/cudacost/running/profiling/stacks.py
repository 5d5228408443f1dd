"""From the stacks in the tracer's notes to the places in the user's own code."""

import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from cudacost.formats.profiles.kernel_names import bare_name, kernel_name
from cudacost.formats.profiles.process import Process
from cudacost.model.grouping import multimap
from cudacost.model.places import Frame
from cudacost.model.profiles import Doing, Library, Place, PlaceTable
from cudacost.model.python_stacks import library_of, place_in

_Address = tuple[str, int]

_PATIENCE_S = 60
_NVIDIA_LIBRARY = re.compile(
    r"/lib(cuda|cupti|cudacost-tracer|cu(blas|dnn|fft|rand|solver|sparse|tensor)|nccl|npp)"
    r"[^/]*\.so[^/]*$|/libcudart[^/]*$"
)
_RUNTIME_FUNCTION = re.compile(r"(__)?cuda[A-Z]|libcudart_|cudart::|__device_stub_|__wrapper__")
_LIBRARY_FUNCTION = re.compile(r"(thrust|cub|std|cuda|__gnu_cxx|rmm)::|cu(blas|dnn|fft)[A-Z]")
_LIBRARY_HEADER = re.compile(r"/include/(c\+\+|cccl|thrust|cub|crt|cuda)[/_]")
_SYSTEM_LIBRARY = re.compile(
    r"/(lib(c|pthread|stdc\+\+|gomp)|ld)[.-][^/]*$|/(site|dist)-packages/|/(lib)?python3[^/]*$"
)
_THRUST = re.compile(r"^thrust::|/include/(cccl/)?thrust/")


def places_of(processes: Sequence[Process]) -> tuple[PlaceTable, list[dict[int, int]]]:
    """Give the distinct places, and each process's own numbers for them."""
    stacks = [_addresses(note[2:]) for process in processes for note in process.notes["native"]]
    frames = _look_up(address for stack in stacks for address in stack)
    places = PlaceTable()
    renumbered: list[dict[int, int]] = []
    for process in processes:
        renumbered.append({})
        framework = framework_of(process)
        for number, name, *fields in process.notes["python"]:
            place = place_in(_python_frames(fields), kernel_name(process.names[int(name)]))
            renumbered[-1][int(number)] = places.number(replace(place, library=framework))
        for number, name, *fields in process.notes["native"]:
            stack = [frame for each in _addresses(fields) for frame in frames[each]]
            place = _place_in_native(stack, process.names[int(name)], framework)
            renumbered[-1][int(number)] = places.number(place)
    return places, renumbered


def framework_of(process: Process) -> Library:
    """Tell it by the frames of the calls, or else by those of the samples."""
    of_calls = {field for note in process.notes["python"] for field in note}
    of_samples = {field for note in process.python_notes["frame"] for field in note}
    return library_of("\n".join(of_calls)) or library_of("\n".join(of_samples))


def _place_in_native(frames: Sequence[Frame], signature: str, framework: Library) -> Place:
    is_thrust = any(_THRUST.search(f"{frame.function} {frame.file}") for frame in frames)
    # PyTorch's other threads run Python, so this one is autograd's.
    is_backward = any("/libtorch_" in frame.file for frame in frames) and bool(framework)
    return Place(
        where=native_place(frames, bare_name(signature)),
        name=kernel_name(signature),
        library=Library.THRUST if is_thrust else framework,
        doing=Doing.BACKWARD if is_backward else Doing.UNKNOWN,
    )


def native_place(frames: Sequence[Frame], kernel: str) -> str:
    """Name the innermost frame that is the user's own, and a helper's caller too."""
    inside_cuda = [at for at, frame in enumerate(frames) if _RUNTIME_FUNCTION.match(frame.function)]
    own = [
        frame
        for frame in frames[max(inside_cuda, default=-1) + 1 :]
        if not _is_librarys(frame) and not (kernel and frame.function == kernel)
    ]
    if not own:
        return ""
    caller = next((frame for frame in own if not _is_helper(frame)), own[0])
    return str(caller) if caller is own[0] else f"{own[0]} from {caller}"


def _is_librarys(frame: Frame) -> bool:
    patterns = (_NVIDIA_LIBRARY, _SYSTEM_LIBRARY, _LIBRARY_HEADER)
    is_known_file = any(pattern.search(frame.file) for pattern in patterns)
    return is_known_file or _LIBRARY_FUNCTION.match(frame.function) is not None


def _is_helper(frame: Frame) -> bool:
    *scope, name = frame.function.split("::")
    is_constructor = scope[-1:] == [name.removeprefix("~")]
    return is_constructor or PurePosixPath(frame.file).suffix in {".h", ".hpp", ".cuh"}


def _python_frames(fields: Sequence[str]) -> list[Frame]:
    triples = zip(fields[::3], fields[1::3], fields[2::3], strict=False)
    return [
        Frame(name, file, max(int(line), 0)) for name, file, line in triples if line.isdecimal()
    ]


def _addresses(fields: Sequence[str]) -> list[_Address]:
    pairs = zip(fields[::2], fields[1::2], strict=False)
    return [(module, int(offset)) for module, offset in pairs if offset.isdecimal()]


def _look_up(addresses: Iterable[_Address]) -> Mapping[_Address, Sequence[Frame]]:
    """Give the frames at each address: several where functions were inlined."""
    frames: dict[_Address, Sequence[Frame]] = {}
    for module, wanted in multimap(set(addresses)).items():
        is_ours = not _NVIDIA_LIBRARY.search(module) and not _SYSTEM_LIBRARY.search(module)
        found = _addr2line(module, wanted) if is_ours else {}
        frames |= {(module, each): found.get(each) or [Frame("", module)] for each in wanted}
    return frames


def _addr2line(module: str, offsets: Iterable[int]) -> dict[int, list[Frame]]:
    found: dict[int, list[Frame]] = {}
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.run(
            ["addr2line", "--addresses", "--functions", "--inlines", "--demangle", "-e", module],
            # At the first asking, it calls an inlined static function by its caller's name.
            input="".join(f"{offset:#x}\n" * 2 for offset in offsets),
            capture_output=True,
            errors="replace",
            timeout=_PATIENCE_S,
            check=True,
        )
        _, *parts = re.split(r"^(0x[0-9a-f]+)\n", listing.stdout, flags=re.MULTILINE)
        for address, text in zip(parts[::2], parts[1::2], strict=True):
            lines = text.splitlines()
            pairs = zip(lines[::2], lines[1::2], strict=False)
            found[int(address, 16)] = [_frame(name, spot, module) for name, spot in pairs]
    return found


def _frame(signature: str, spot: str, module: str) -> Frame:
    name = "" if signature == "??" else bare_name(signature)
    source = re.match(r"(.+):([1-9][0-9]*)", spot)
    return Frame(name, source[1], int(source[2])) if source else Frame(name, module)
