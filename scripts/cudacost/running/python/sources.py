"""The commit of a file of cases, and whether the code that it imports is that commit's."""

import filecmp
import sys
from collections import defaultdict
from pathlib import Path, PurePosixPath

from cudacost.model.errors import CudacostError
from cudacost.model.records import UNKNOWN
from cudacost.running.revisions.git import head_entries, listed, top_of

_NOT_THE_PROJECTS = {*sys.stdlib_module_names, "cudacost"}


class Sources:
    """The work tree that tracks a file, if one does."""

    def __init__(self, file: Path) -> None:
        self.root: Path | None = None
        self.commit = dict.fromkeys(("git_commit", "git_commit_date", "git_dirty"), UNKNOWN)
        self._tracked: dict[str, list[PurePosixPath]] = defaultdict(list)
        self._cleared: set[tuple[str, str]] = set()
        try:
            root = top_of(file.parent)
            names = listed(root, "ls-files", "-z", "*.py")
            commit = head_entries(root)
        except (CudacostError, OSError):
            return
        if file in (root / name for name in names):
            self.root, self.commit = root, commit
            for path in map(PurePosixPath, names):
                self._tracked[path.name].append(path)

    def refuse_stale_copies(self) -> None:
        """An installed copy of the project's own module would be timed under this commit's name."""
        if self.root is None:
            return
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if hasattr(module, "__dict__") else None
            if not isinstance(file, str) or (name, file) in self._cleared:
                continue
            if name.partition(".")[0] in _NOT_THE_PROJECTS:
                continue
            own = [self.root / path for path in self._counterparts(name, PurePosixPath(file))]
            if own and not any(each.is_file() and filecmp.cmp(file, each, False) for each in own):
                raise CudacostError(
                    f"{name} was imported from {file}, which differs from this commit's "
                    f"{own[0].relative_to(self.root)}; install the project again, or add its "
                    "folder to sys.path at the top of the benchmark file"
                )
            self._cleared.add((name, file))

    def _counterparts(self, name: str, file: PurePosixPath) -> list[PurePosixPath]:
        is_package = file.stem == "__init__"
        by_name = (
            (*name.split("."), file.name) if is_package else (*name.split(".")[:-1], file.name)
        )
        # A lone name says too little: benchmarks/triton/__init__.py is no copy of Triton's.
        is_telling = "." in name and not is_package
        return [
            path
            for path in self._tracked.get(file.name, ())
            if path.parts[-len(by_name) :] == by_name
            and (is_telling or file.parts[-len(path.parts) :] == path.parts)
        ]
