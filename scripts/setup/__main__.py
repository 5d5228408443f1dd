"""Runs one of the commands, and turns a dead end into a message."""

import sys
from pathlib import Path

from setup import bench, lint, release, test
from setup.checkout import Checkout
from setup.process import SetupError, say

COMMANDS = {"bench": bench.main, "test": test.main, "lint": lint.main, "wheel": release.main}


def main(command: str, *arguments: str) -> int:
    try:
        return COMMANDS[command](Checkout(Path(__file__).resolve().parents[2]), list(arguments))
    except (SetupError, OSError) as error:
        say(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
