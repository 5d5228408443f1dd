"""Short names for C++ functions and kernels."""

import re
from functools import cache

_LONGEST_FUNCTION = 60
_LONGEST_KERNEL = 100


def bare_name(signature: str) -> str:
    """Give a C++ function's name without its result, template arguments and parameters."""
    return _qualified(signature)[-_LONGEST_FUNCTION:]


@cache
def kernel_name(signature: str) -> str:
    """Keep the start of the template arguments, which say what a library's generic kernel does."""
    name = _qualified(signature)
    short = name.rpartition("::")[2]
    arguments = signature.partition(f"{short}<")[2].replace("(anonymous namespace)::", "")
    while (shorter := re.sub(r"\([^()]*\)( const)?", "", arguments)) != arguments:
        arguments = shorter
    arguments = re.sub(r"::\{lambda#\d+\}(::operator)?", "", arguments)
    arguments = re.sub(r"\w*::", "", arguments.replace(">::", ">.")).replace(" >", ">")
    name = re.sub(r"\w+_SM_\w+::|_V_\w+::|detail::", "", name) + f"<{arguments}" * bool(arguments)
    return name if len(name) <= _LONGEST_KERNEL else name[: _LONGEST_KERNEL - 1] + "…"


def _qualified(signature: str) -> str:
    name = signature.replace("(anonymous namespace)::", "").replace("operator()", "operator")
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)( const)?|\[[^][]*\]", "", name)) != name:
        name = shorter
    name = re.sub(r"\{lambda#\d+\}(::operator)?", "lambda", name).strip()
    return re.sub(r"\boperator$", "operator()", name).rpartition(" ")[2]
