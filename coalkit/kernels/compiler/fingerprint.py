"""A digest of everything that goes into a compiled function.

numba's own cache notices edits only in the file of the function that it compiled. This follows
the names that the function uses, so it also notices callees, constants and closures.
"""

import enum
import functools
import hashlib
import pickle
import sys
import types
from pathlib import Path
from typing import Any

import numba
import numpy as np

_PLAIN_VALUES = (bool, int, float, complex, str, bytes, type(None), np.generic, enum.Enum)
_LIBRARIES = frozenset({"numpy", "numba", "scipy", "llvmlite", *sys.stdlib_module_names})


def fingerprint(*objects: Any) -> str:
    """Return a digest that changes with the objects, with what they refer to, and with versions."""
    parts = [_toolchain()]
    seen: set[int] = set()
    for each in objects:
        _describe(each, parts, seen)
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:24]


@functools.cache
def _toolchain() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    versions = (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK)
    return f"{versions}{hashlib.sha256(sources).hexdigest()}"


def _is_library(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] in _LIBRARIES


def _describe(value: Any, parts: list[str], seen: set[int]) -> None:
    value = getattr(value, "py_func", value)
    if isinstance(value, _PLAIN_VALUES):
        parts.append(repr(value))
    elif isinstance(value, np.ndarray):
        parts.append(hashlib.sha256(pickle.dumps(value)).hexdigest())
    elif isinstance(value, tuple | list | frozenset):
        for item in sorted(value, key=repr) if isinstance(value, frozenset) else value:
            _describe(item, parts, seen)
        parts.append(f"{type(value).__name__} of {len(value)}")
    elif isinstance(value, types.CodeType):
        parts.append(f"{value.co_code.hex()}{value.co_names}{value.co_exceptiontable.hex()}")
        _describe(value.co_consts, parts, seen)
    elif isinstance(value, enum.EnumType):
        _describe(tuple(value), parts, seen)
    elif isinstance(value, numba.types.Type | np.dtype):
        parts.append(str(value))
    else:
        parts.append(
            getattr(value, "__qualname__", getattr(value, "__name__", type(value).__name__))
        )
        is_own = isinstance(value, types.FunctionType) and not _is_library(value.__module__)
        if is_own and id(value) not in seen:
            seen.add(id(value))
            _describe((value.__code__, value.__defaults__, *_referents(value)), parts, seen)


def _names_in(code: types.CodeType) -> list[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, types.CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _referents(function: types.FunctionType) -> list[Any]:
    """Return the globals and closure cells that a function uses, and what it takes from modules."""
    names = _names_in(function.__code__)
    found = [function.__globals__[name] for name in names if name in function.__globals__]
    found += [cell.cell_contents for cell in function.__closure__ or ()]
    for each in found:  # The list grows, which reaches `package.module.name` too.
        if isinstance(each, types.ModuleType) and not _is_library(each.__name__):
            members = (getattr(each, name) for name in names if hasattr(each, name))
            found += [member for member in members if not any(member is old for old in found)]
    return found
