"""scripts/lint: every linter, on the whole checkout or on the paths given."""

import argparse
import shutil
from pathlib import Path

from setup import environment, tidy, wheels
from setup.checkout import Checkout
from setup.process import Command, SetupError, capture, run, say

CPP_SUFFIXES = {".cpp", ".cu", ".cuh", ".h", ".hpp"}
# Its program is not in .venv/bin where the package is inherited.
_LINT_IMPORTS = "from importlinter.cli import lint_imports_command; lint_imports_command()"


def main(checkout: Checkout, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/lint",
        description="Runs clang-format, clang-tidy, ruff, mypy, import-linter, shellcheck "
        "and actionlint.",
    )
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders (default: all)")
    parser.add_argument("--fix", action="store_true", help="reformat, and apply ruff's safe fixes")
    options = parser.parse_args(arguments)

    files = list_files(checkout, options.paths)
    environment.prepare(checkout, checkout.requirements("dependency-groups", "typing"))
    pins = checkout.requirements("dependency-groups", "lint")
    programs = wheels.fetch(checkout, "linters", pins, "point pip at a copy of their wheels")

    cpp = [file for file in files if file.suffix in CPP_SUFFIXES]
    python = [file for file in files if file.suffix == ".py"]
    typed = [file for file in python if not file.is_relative_to(checkout.root / "tests")]
    shell = [file for file in files if _is_shell(file)]
    if shell and not shutil.which("shellcheck"):
        raise SetupError("shellcheck is missing. Install your distribution's package of it.")

    ruff = programs / "bin/ruff"
    clang_format = programs / "clang_format/data/bin/clang-format"
    linters: dict[str, tuple[Command, list[Path]]] = {
        "clang-format": ([clang_format, "--Werror", "-i" if options.fix else "--dry-run"], cpp),
        "ruff check": ([ruff, "check", "--fix" if options.fix else "--no-fix"], python),
        "ruff format": ([ruff, "format", *([] if options.fix else ["--diff"])], python),
        "mypy": ([checkout.python, "-m", "mypy"], typed),
        "shellcheck": (["shellcheck"], shell),
    }
    workflows = [file for file in files if file.suffix == ".yml"]
    if shutil.which("actionlint"):
        linters["actionlint"] = (["actionlint"], workflows)
    elif workflows:
        say("actionlint is not installed, so the workflows are not checked.")
    passed = {
        name: run([*command, *its_files], cwd=checkout.root) == 0
        for name, (command, its_files) in linters.items()
        if its_files
    }
    if any(file.is_relative_to(checkout.root / "scripts/cudacost") for file in python):
        layers: Command = [checkout.python, "-c", _LINT_IMPORTS, "--no-cache", "--no-logo"]
        passed["import-linter"] = run(layers, cwd=checkout.root) == 0
    if cpp:
        passed["clang-tidy"] = tidy.check(
            checkout, programs / "clang_tidy/data/bin/clang-tidy", cpp
        )
    if not passed:
        raise SetupError("None of these paths holds C++, CUDA, Python or shell.")
    for name, ok in passed.items():
        say(f"{name}: {'ok' if ok else 'FAILED'}")
    return 0 if all(passed.values()) else 1


def list_files(checkout: Checkout, paths: list[Path]) -> list[Path]:
    """The files under `paths` that git tracks or would track."""
    for path in paths:
        if not path.exists():
            raise SetupError(f"{path} does not exist.")
    git: Command = ["git", "-C", checkout.root, "ls-files", "-z", "-co", "--exclude-standard"]
    listing = capture([*git, "--", *(path.resolve() for path in paths)])
    if listing.returncode:
        raise SetupError(f"git could not list the files: {listing.stderr.strip()}")
    files = {checkout.root / name for name in listing.stdout.split("\0")}
    return sorted(file for file in files if file.is_file())


def _is_shell(file: Path) -> bool:
    if file.suffix:
        return file.suffix in {".sh", ".sbatch"}
    return file.read_bytes().partition(b"\n")[0].endswith((b"/sh", b"bash"))
