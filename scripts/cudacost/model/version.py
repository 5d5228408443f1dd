"""The release. CMake and pip read it from here."""

__version__ = "0.2.0"
