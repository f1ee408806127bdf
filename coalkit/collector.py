"""Keep the garbage collector from searching, again and again, the objects that imports make.

numba, SciPy and Matplotlib make a great many that live to the end. Searching them as they arrive
takes about a sixth of a short run.
"""

import contextlib
import gc
from collections.abc import Iterator

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    """Raise the collector's threshold for a block, or for each call of a function that it marks.

    Only the block that raised it puts it back, so blocks may nest, or overlap in threads.
    """
    usual = gc.get_threshold()
    if not 0 < usual[0] < _OBJECTS_BETWEEN_COLLECTIONS:
        yield
        return
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
