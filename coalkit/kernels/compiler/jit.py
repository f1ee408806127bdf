"""Compile with numba, and keep the result in the user's cache folder."""

# numba has no usable types, and this module is made of its classes and decorators.
# mypy: allow-subclassing-any, allow-untyped-decorators, disable-error-code="attr-defined"

import functools
import importlib
import logging
import os
import tempfile
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import numba.core.caching
import numba.core.event
import numba.core.runtime
import numba.extending
import platformdirs

from coalkit.kernels.compiler.fingerprint import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

# Division by zero gives inf or NaN as in NumPy, and multiplications may fuse with additions.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_lock = threading.RLock()


@functools.cache
def cache_folder() -> Path:
    """Return `COALKIT_CACHE` or the user's cache folder; a temporary one if that is read-only."""
    folder = Path(os.environ.get("COALKIT_CACHE") or platformdirs.user_cache_dir("coalkit"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="coalkit-"))
    return folder


class _Announcer(numba.core.event.Listener):
    """Says, once, why the run has paused."""

    has_spoken = False

    def on_start(self, event: Any) -> None:
        if not self.has_spoken and hasattr(event.data["dispatcher"].py_func, "cache_key"):
            self.has_spoken = True
            logging.getLogger("coalkit").warning(
                "Compiling for this machine. It takes up to a minute, and is kept for later runs."
            )

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _Announcer())


class _Cache(numba.core.caching.FunctionCache):
    """Loads machine code without first importing all that numba would need to compile it."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # These two define the only symbols that machine code needs and a new context lacks.
        importlib.import_module("numba.cpython.hashing")
        numba.core.runtime.rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def cached_dispatcher(function: Any, *also_keyed_by: Any, **options: Any) -> Any:
    """Return numba's dispatcher for the function, cached under the digest of what goes into it."""
    key = fingerprint(function, also_keyed_by, sorted(options.items()))
    renamed: Any = types.FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    # Symbols are named after the function, and those of different caches must not collide.
    renamed.__qualname__ = f"{function.__name__}_{key}"
    renamed.cache_key = key
    with _lock:
        usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        try:
            dispatcher = numba.njit(nogil=True, **OPTIONS | options)(renamed)
            if Path(function.__code__.co_filename).exists():
                dispatcher._cache = _Cache(renamed)
            return dispatcher
        finally:
            numba.config.CACHE_DIR = usual_folder


def compiled(function: Function) -> Function:
    """Mark a function that Python calls. It is compiled on first use, and releases the GIL."""

    @functools.cache
    def dispatcher() -> Any:
        return cached_dispatcher(function)

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with _lock:
            machine_code = dispatcher()
        return machine_code(*arguments, **keywords)

    return cast(Function, call)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, any_order: bool) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, any_order: bool = False) -> Any:
    """Mark a function that compiled code calls. Called from Python, it runs as plain Python.

    With `any_order`, its sums may be reordered and its numbers are taken to be finite, which lets
    loops use vector instructions.
    """
    options = OPTIONS | {"fastmath": True} if any_order else OPTIONS
    register = numba.extending.register_jitable(**options)
    return register(function) if function else register
