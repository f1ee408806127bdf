"""Keep the garbage collector from searching, again and again, the objects that imports make.

numba, SciPy and Matplotlib make a great many that live to the end. Searching them as they arrive,
and once more at exit, takes about a fifth of a short run.
"""

import atexit
import contextlib
import gc
from collections.abc import Iterator

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
