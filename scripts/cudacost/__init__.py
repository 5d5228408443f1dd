"""What CUDA costs on your GPU. The names below are the whole of the Python interface."""

from cudacost.model.errors import CudacostError
from cudacost.model.version import __version__
from cudacost.notebook import Candidates, Explanation, compare, explain, figure, load
from cudacost.running.python.bench import Bench
from cudacost.running.python.cases import case
from cudacost.running.python.timing import Timing, time

__all__ = [
    "Bench",
    "Candidates",
    "CudacostError",
    "Explanation",
    "Timing",
    "__version__",
    "case",
    "compare",
    "explain",
    "figure",
    "load",
    "time",
]
