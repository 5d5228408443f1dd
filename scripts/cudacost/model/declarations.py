"""What a case is: what its time depends on, and what its metrics mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from cudacost.model.units import Quantity

# The label's words that are meant for the reader, and not for people.
WORDS = frozenset({"depends", "counters", "cause", "escaped", "kernel_facts"})


class Dependence(StrEnum):
    """What can move a case's time while its code stays the same."""

    GPU = "gpu"
    HOST_LINK = "host_link"
    PEER_LINK = "peer_link"
    HOST = "host"
    CPU = "cpu"  # It needs no GPU.
    UNKNOWN = "unknown"


class Better(StrEnum):
    """The direction in which a metric improves."""

    LOWER = "lower"
    HIGHER = "higher"


class Cause(StrEnum):
    """The skips that a command acts on."""

    CONTEXT_LOST = "context_lost"
    NO_PEER_ACCESS = "no_peer_access"
    DOES_NOT_FIT = "does_not_fit"


@dataclass(frozen=True, slots=True)
class Meaning:
    """What a metric measures. With no better direction, it is not judged."""

    quantity: Quantity
    better: Better | None = None


@dataclass(frozen=True, slots=True)
class Declaration:
    """What the reader found a case to be.

    A gauge reads one piece of hardware alone: a GPU, its link, or a named pair's. A loopback is a
    copy that stays on one GPU, and so says nothing about a link. `size_keys` count bytes.
    `is_stated` tells whether the case itself vouches for all this.
    """

    dependence: Dependence = Dependence.UNKNOWN
    metrics: Mapping[str, Meaning] = field(default_factory=dict)
    cause: Cause | None = None
    is_gauge: bool = False
    is_loopback: bool = False
    is_built_in: bool = False
    size_keys: frozenset[str] = frozenset()
    is_stated: bool = False
