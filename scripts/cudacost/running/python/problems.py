"""What a user's exception means for a case."""

from cudacost.model.errors import CudacostError
from cudacost.model.records import Repetition, Status
from cudacost.running.python import frameworks
from cudacost.running.python.library import CannotRunError

LONGEST_REASON = 300


def is_skip(error: BaseException) -> bool:
    """Whether the work cannot run here, which is no fault of its own."""
    return isinstance(error, CannotRunError) or frameworks.does_not_fit(error)


def text_of(error: BaseException) -> str:
    """Name the kind of any exception but ours."""
    if isinstance(error, CudacostError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def row_of(error: BaseException) -> Repetition:
    """Give the row of a case that ended so."""
    status = Status.SKIPPED if is_skip(error) else Status.FAILED
    return Repetition(status, message=" ".join(text_of(error).split())[:LONGEST_REASON])
