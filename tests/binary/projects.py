"""A user's project: its files and its commits."""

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
