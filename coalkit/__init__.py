"""Infer the ancestry of a population sample from its DNA.

Every public name is listed in `__init__.pyi`, and its module is imported on first use.
"""

import lazy_loader

from coalkit.collector import collecting_rarely as _collecting_rarely

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = _collecting_rarely()(_load)
