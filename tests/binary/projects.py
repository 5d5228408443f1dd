"""A user's project: its files, its commits, and the commands run in it."""

import subprocess
from pathlib import Path

HEAD = "import cudacost\nfrom fake_framework import *\n"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *identity, *arguments], text=True).strip()


def commit():
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "Change")
    return git("rev-parse", "HEAD")


def caller(*program):
    def call(*arguments, status=0, stdout=subprocess.PIPE):
        result = subprocess.run(
            [*program, *arguments],
            check=False,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            timeout=300,
        )
        assert result.returncode == status, f"{result.stdout}{result.stderr}"
        return result

    return call
