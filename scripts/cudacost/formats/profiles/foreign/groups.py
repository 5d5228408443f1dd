"""Rows that share a thread, a stream or another key."""

import numpy as np

from cudacost.model.profiles import Integers, Mask

NONE = -1


def numbered(*columns: Integers) -> Integers:
    """Number the distinct rows from 0, in order. It is far quicker than NumPy's unique rows."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        values = np.unique(column, return_inverse=True)[1]
        numbers = np.unique(numbers << 31 | values, return_inverse=True)[1]
    return numbers


def by_group(groups: Integers, rows: Integers) -> list[Integers]:
    """Split some rows by their group. Each part keeps their order."""
    rows = rows[np.argsort(groups[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(groups[rows])) + 1)


def neighbours(groups: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """Pair each of some rows with the next of them in its group."""
    rows = rows[np.argsort(groups[rows], kind="stable")]
    is_pair = np.diff(groups[rows]) == 0
    return rows[:-1][is_pair], rows[1:][is_pair]


def nearest(groups: Integers, chosen: Mask, *, is_later: bool = False) -> Integers:
    """Give the last chosen row of each row's group, or the next. It may be that row, or NONE."""
    order = np.argsort(groups, kind="stable")[:: -1 if is_later else 1]
    at = np.maximum.accumulate(np.where(chosen[order], np.arange(len(order)), NONE))
    found = np.empty(len(order), np.int64)
    found[order] = np.where((at != NONE) & (groups[order[at]] == groups[order]), order[at], NONE)
    return found
