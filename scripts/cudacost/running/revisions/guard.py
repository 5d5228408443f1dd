"""Having each side run its own code, or refusing.

Each side runs once under the watcher, untimed. What it and its build opened is the evidence.
"""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cudacost.model.errors import CudacostError
from cudacost.model.messages import Relay, say
from cudacost.model.records import Status
from cudacost.running import watcher
from cudacost.running.program import FILTER
from cudacost.running.python.forks import current
from cudacost.running.python.launch import import_folders
from cudacost.running.revisions.git import git
from cudacost.running.revisions.strays import Opened, Stray, StrayFinder, import_folder
from cudacost.running.revisions.trees import BuildError, Tree
from cudacost.running.runner import Runner


@dataclass(frozen=True, slots=True)
class _Rehearsal:
    """One watched run. It has failed if it measured nothing."""

    variables: Mapping[str, str]
    opened: Opened
    has_failed: bool


def own_runners(root: Path, trees: Sequence[Tree], flags: Sequence[str]) -> list[Runner]:
    """Build two trees, and give for each a runner that was seen to use that tree's code."""
    for tree in trees:  # Both before a build, during which the user may go on editing.
        tree.fill()
    for tree in trees:
        tree.build()
    finders = [StrayFinder(root, *trees), StrayFinder(root, *reversed(trees))]
    for finder in finders:
        _check_submodules(finder.own, finder.other)
        if strays := finder.strays(Opened.from_log(finder.own.opened_by_builds)):
            finder.own.discard()
            raise _refusal(f"the build of {finder.own.revision.label}", strays)
    here = Path.cwd().relative_to(root) if Path.cwd().is_relative_to(root) else Path()
    folders = [tree.top / here for tree in trees]
    if not all(map(Path.is_dir, folders)):
        folders = [tree.top for tree in trees]
    flags = [_anchored(flag, root, folders) for flag in flags]
    say("checking which files each side uses")
    rehearsals = [_settled(*side, flags) for side in zip(finders, folders, strict=True)]
    if all(each.has_failed for each in rehearsals):
        _check_missing(finders[0], rehearsals[0].opened)
    elif not any(each.opened.read for each in rehearsals):
        raise CudacostError(
            "ab cannot see which files a side uses, because ptrace is forbidden here or ab is "
            "itself being traced; allow ptrace, or record each side with `run` and use `compare`"
        )
    relay = Relay()
    return [
        Runner(x.programs, flags, relay=relay, stamp=x.revision.stamp, variables=each.variables)
        for x, each in zip(trees, rehearsals, strict=True)
    ]


def _check_submodules(own: Tree, other: Tree) -> None:
    """One that is absent, and the same on both sides, can hide nothing."""
    theirs = {place: each.commit for place, each in other.revision.files.walk()}
    for place, each in own.revision.files.walk():
        if each.store is None and theirs.get(place, each.commit) != each.commit:
            with suppress(CudacostError, OSError):
                if git(own.top / place, "rev-parse", "HEAD") == each.commit:
                    continue  # The build fetched it.
            raise BuildError(
                f"{own.revision.label} needs commit {each.commit[:10]} of the submodule {place}, "
                "which your checkout lacks; run git submodule update --init, and git fetch in it"
            )


def _anchored(flag: str, root: Path, folders: Sequence[Path]) -> str:
    """Keep a path to something that only the user has, such as ignored data, pointing at it."""
    name, equals, value = flag.rpartition("=")
    looks_like_path = "/" in value or "." in value
    if name == FILTER or not looks_like_path or not os.path.exists(value):  # noqa: PTH110
        return flag
    path = Path(value).absolute()
    is_inside = Path(os.path.normpath(path)).is_relative_to(root)
    if is_inside and any((folder / value).exists() for folder in folders):
        return flag
    return f"{name}{equals}{os.path.join(Path.cwd(), value)}"  # noqa: PTH118 (keeps a last slash)


def _settled(finder: StrayFinder, folder: Path, flags: Sequence[str]) -> _Rehearsal:
    """Give a rehearsal in which the side used its own files."""
    tree = finder.own
    variables = {"PWD": str(folder)}
    if any(program.suffix == ".py" for program in tree.programs):
        variables |= _searching("PYTHONPATH", import_folders(tree.top), variables)
    rehearsal = _rehearse(tree, flags, variables)
    if strays := finder.strays(rehearsal.opened):
        variables |= _redirection(tree, strays, variables)
        rehearsal = _rehearse(tree, flags, variables)
        left = finder.strays(rehearsal.opened)
        if left or rehearsal.has_failed:
            raise _refusal(tree.revision.label, left or strays)
    return rehearsal


def _rehearse(tree: Tree, flags: Sequence[str], variables: Mapping[str, str]) -> _Rehearsal:
    with tempfile.NamedTemporaryFile(prefix="cudacost-") as log:
        watched = {**variables, watcher.LOG: log.name}
        # The timed processes will give the same messages.
        runner = Runner(tree.programs, flags, lambda _: None, tree.revision.stamp, watched)
        try:
            has_failed = all(case.status is not Status.OK for case in runner.once().cases)
        except CudacostError:
            has_failed = True
        for forks in current:
            forks.end_watch(log.name)
        return _Rehearsal(variables, Opened.from_log(Path(log.name)), has_failed)


def _redirection(
    tree: Tree, strays: Sequence[Stray], variables: Mapping[str, str]
) -> dict[str, str]:
    """Have Python and the loader look first where the side's own files are."""
    paths = [each.instead_of for each in strays if each.instead_of]
    libraries = [tree.top / path.parent for path in paths if ".so" in path.suffixes]
    folders = (import_folder(tree.top / path) for path in paths)
    imports = [folder for folder in folders if folder.is_relative_to(tree.top)]
    python = _searching("PYTHONPATH", imports, variables)
    return python | _searching("LD_LIBRARY_PATH", libraries, variables)


def _searching(name: str, folders: Iterable[Path], variables: Mapping[str, str]) -> dict[str, str]:
    entries = [*dict.fromkeys(map(str, folders)), variables.get(name) or os.environ.get(name)]
    return {name: os.pathsep.join(filter(None, entries))} if entries[:-1] else {}


def _check_missing(finder: StrayFinder, opened: Opened) -> None:
    """Explain a failure that comes of a file which only the user's tree has."""
    own, other = finder.own, finder.other
    for file in sorted(Path(os.path.normpath(each)) for each in opened.missing):
        if file.is_relative_to(own.top):
            path = file.relative_to(own.top)
            is_in_a_tree = file.exists() or (other.top / path).exists()
            if (finder.root / path).exists() and not is_in_a_tree:
                raise CudacostError(
                    f"{own.revision.label} failed after looking for {path}, which git does not "
                    "track, so neither side has it; have --build make it, or if it is data, "
                    "name it by its absolute path or have --build link to it"
                )


def _refusal(who: str, strays: Sequence[Stray]) -> CudacostError:
    used = f"{who} used {strays[0].file}"
    if path := strays[0].instead_of:
        return CudacostError(
            f"{used} in place of its own {path}, so a change could go unseen; have it reach that "
            "file by a relative path, and have --build make any compiled code inside the tree"
        )
    return CudacostError(
        f"{used}, which is this project's compiled code but not that side's build, so a change "
        "could go unseen; have --build make it inside the tree, and load it from there"
    )
