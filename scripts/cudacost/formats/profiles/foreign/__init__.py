"""Traces of other profilers. Each reader gives `Events`, which `assembly` makes a profile."""
