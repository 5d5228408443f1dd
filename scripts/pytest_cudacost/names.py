"""A test as the name of a case."""

from collections.abc import Mapping

import pytest

from cudacost.model.errors import CudacostError
from cudacost.running.python.axes import axis_of
from cudacost.running.python.bench import word_of


def parameters_of(test: pytest.Function) -> Mapping[str, object]:
    """Give what `parametrize` has chosen for it."""
    return test.callspec.params if hasattr(test, "callspec") else {}


def name_of(test: pytest.Function) -> str:
    """Give its file, class and function, and then its parameters as a case's axes."""
    file, *scopes = test.nodeid.removesuffix(test.name).split("::")
    parts = [*file.removesuffix(".py").split("/"), *scopes, test.originalname]
    try:
        axes = [axis_of(key, [value]) for key, value in parameters_of(test).items()]
        settings = [f"{axis.key}:{word}" for axis in axes for word in axis.values]
    except CudacostError:  # Such as a lambda, which has no name of its own.
        settings = [f"id:{word_of(test.callspec.id)}"]
    return "/".join([*filter(None, map(word_of, parts)), *settings])
